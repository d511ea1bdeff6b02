//! OpenQASM 2 and 3, and observables as text, to and from quantum neural networks.
