//! The qntk command line: kernels, predictions and audits of quantum neural networks.
