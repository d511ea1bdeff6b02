//! Runs the examples of release 0.1, and the programs in its crates' READMEs.

#[cfg(test)]
mod examples {
    mod audit;
    mod encoding;
    mod predict;
    #[cfg(feature = "linfa")]
    mod svm;
}

#[cfg(doctest)]
mod readmes {
    #[doc = include_str!("readmes/clifford-sim.md")]
    mod clifford_sim {}
    #[doc = include_str!("readmes/feature-ntk.md")]
    mod feature_ntk {}
    #[doc = include_str!("readmes/gp-mean.md")]
    mod gp_mean {}
    #[doc = include_str!("readmes/ntk-estimate.md")]
    mod ntk_estimate {}
    #[doc = include_str!("readmes/pauli.md")]
    mod pauli {}
    #[doc = include_str!("readmes/qnn-circuit.md")]
    mod qnn_circuit {}
    #[doc = include_str!("readmes/qnn-qasm.md")]
    mod qnn_qasm {}
    #[doc = include_str!("readmes/qntk-kernel.md")]
    mod qntk_kernel {}
    #[doc = include_str!("readmes/qntk-plot.md")]
    mod qntk_plot {}
    #[doc = include_str!("readmes/qntk.md")]
    mod qntk {}
}
