use ntk_engines::Method;
use qnn_circuit::bound::{Angles, Breadth, Step};
use qnn_circuit::{Bound, Class};

use crate::Draws;

/// What an estimate says about its model and its run.
#[derive(Clone, Debug)]
pub(crate) struct Metadata {
    pub(crate) method: Method,
    pub(crate) class: Class,
    pub(crate) seed: u64,
    pub(crate) qubits: usize,
    pub(crate) parameters: usize,
    pub(crate) rows: usize,
    /// Σ over the parameters of (Σ |s|)², which is the paper's L. It is infinite if an angle is not
    /// affine, as nothing then bounds its derivative.
    pub(crate) weight: f64,
    /// ‖c‖₁.
    pub(crate) norm: f64,
    /// Checkpoints do not hold it.
    pub(crate) breadth: Option<Breadth>,
    /// See [`Estimate::method_to_go_on`](crate::Estimate::method_to_go_on).
    pub(crate) method_to_go_on: Option<Method>,
    /// Those of each group of outputs, unless the method and the samples say it all.
    pub(crate) draws: Vec<Draws>,
}

impl Metadata {
    pub(crate) fn new(bound: &Bound, method: Method, seed: u64) -> Self {
        let mut scales = vec![0.0; bound.parameters()];
        for (parameter, scale) in bound.steps().iter().filter_map(Step::parameter) {
            scales[parameter] += scale.largest();
        }
        Self {
            method,
            class: bound.class(),
            seed,
            qubits: bound.qubits(),
            parameters: bound.parameters(),
            rows: bound.rows(),
            weight: match bound.facts().angles {
                Angles::Affine => scales.iter().map(|scale| scale * scale).sum(),
                Angles::Formula(_) => f64::INFINITY,
            },
            breadth: Some(Breadth::of(bound)),
            norm: bound.measured().one_norm(),
            method_to_go_on: None,
            draws: Vec::new(),
        }
    }
}
