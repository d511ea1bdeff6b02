//! Neural tangent kernels of quantum neural networks, exact or with error bars.
