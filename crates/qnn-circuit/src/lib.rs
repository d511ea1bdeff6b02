//! Quantum neural networks of Clifford gates and Pauli rotations: values, gradients and light cones.
