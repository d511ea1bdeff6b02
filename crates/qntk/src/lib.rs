//! What a wide quantum neural network would learn, computed without a quantum computer.
