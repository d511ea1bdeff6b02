//! The gradients of drawn networks as explicit features: one for each draw and each parameter.

use std::fmt::Debug;
use std::sync::Arc;

use qnn_sim::Evaluation;
use qntk_kernel::Mat;
use qntk_kernel::solve::entrywise::row_products;
use rayon::prelude::*;
use smallvec::smallvec;

use super::ranges::live_ranges;
use crate::anchor::Anchor;
use crate::features::explicit::terms::{Batching, Correction, Term, Terms};
use crate::features::explicit::{Basis, ExplicitKernel, operations_of_solve};
use crate::{Cost, Problem, Result, Solution};

/// So many times the features that are kept are worth drawing, since thinning leaves those of more networks.
const SURPLUS: usize = 4;

/// The draws that show how large each parameter's derivative is. No kernel has fewer by default.
const FEWEST_DRAWS: u64 = 16;

/// A solve evaluates its features about so many times.
const PASSES: f64 = 2.0;

/// The value or a derivative of one network.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantity {
    pub(crate) sample: u64,
    /// There is none for the value.
    pub(crate) parameter: Option<usize>,
}

/// The networks of a sampler, on the joint circuit of an anchor.
pub(crate) trait Networks: Debug + Send + Sync {
    /// The samples that it takes side by side.
    fn width(&self) -> u64 {
        1
    }

    /// Some quantities of one such block of samples, as rows × quantities.
    fn evaluate(&self, quantities: &[Quantity], rows: &[usize]) -> Result<Mat<f64>>;

    /// The operations of one sample on one row.
    fn operations(&self) -> f64;
}

/// The `quantities` of one network from its evaluation on each row.
pub(crate) fn pick(quantities: &[Quantity], rows: &[Evaluation]) -> Mat<f64> {
    Mat::from_fn(rows.len(), quantities.len(), |row, place| match quantities[place].parameter {
        Some(parameter) => rows[row].gradient[parameter],
        None => rows[row].value,
    })
}

/// Feature number sample × (parameters + 1) + parameter, where the last of each sample is its value.
#[derive(Debug)]
struct Gradients<N> {
    networks: N,
    places: Arc<[usize]>,
    parameters: usize,
    /// The features that are kept of one sample, on average.
    kept: f64,
}

impl<N: Networks> Gradients<N> {
    fn feature(&self, sample: u64, parameter: Option<usize>) -> usize {
        sample as usize * (self.parameters + 1) + parameter.unwrap_or(self.parameters)
    }

    fn quantity(&self, feature: usize) -> Quantity {
        let (sample, place) = (feature / (self.parameters + 1), feature % (self.parameters + 1));
        Quantity { sample: sample as u64, parameter: (place < self.parameters).then_some(place) }
    }

    fn on_joint_rows(&self, features: &[usize], rows: &[usize]) -> Result<Mat<f64>> {
        let quantities = Vec::from_iter(features.iter().map(|&feature| self.quantity(feature)));
        let block = |quantity: &Quantity| quantity.sample / self.networks.width();
        let (mut values, mut parts) = (Mat::zeros(rows.len(), features.len()), Vec::new());
        let mut rest = values.as_mut();
        for quantities in quantities.chunk_by(|a, b| block(a) == block(b)) {
            let own;
            (own, rest) = rest.split_at_col_mut(quantities.len());
            parts.push((own, quantities));
        }
        parts.into_par_iter().try_for_each(|(mut own, quantities)| {
            self.networks.evaluate(quantities, rows).map(|found| own.copy_from(found))
        })?;
        Ok(values)
    }

    /// The sum of each `live` parameter's squared derivatives over a few draws and rows.
    fn squares(&self, anchor: &Anchor, live: &[usize], samples: u64) -> Result<Vec<f64>> {
        let (mut squares, (rows, _)) = (vec![0.0; self.parameters], anchor.steering_rows());
        let of_sample =
            |sample| live.iter().map(move |&parameter| self.feature(sample, Some(parameter)));
        let features = Vec::from_iter((0..samples.min(FEWEST_DRAWS)).flat_map(of_sample));
        let values = self.on_joint_rows(&features, &rows)?;
        for (&parameter, square) in
            live.iter().cycle().zip(row_products(values.transpose(), values.transpose()))
        {
            squares[parameter] += square;
        }
        Ok(squares)
    }
}

impl<N: Networks> Basis for Gradients<N> {
    fn values(&self, features: &[usize], rows: &[usize]) -> Result<Mat<f64>> {
        self.on_joint_rows(features, &Vec::from_iter(rows.iter().map(|&row| self.places[row])))
    }

    fn operations(&self) -> f64 {
        self.networks.operations() / self.kept.max(1.0)
    }
}

/// The `cost` of a sample on the tallied rows, and with it that of its features, if a gradient takes
/// so many operations for `a_row`.
pub(crate) fn with_features(problem: &Problem, mut cost: Cost, a_row: f64) -> Cost {
    if problem.wants_features() {
        cost.operations += PASSES * a_row * problem.bound.rows() as f64;
    }
    cost
}

/// What the features of one sample add to the effort of a kernel, as each takes a place in the solve.
pub(crate) fn effort_of_features(problem: &Problem) -> f64 {
    if problem.wants_features() {
        problem.bound.derivatives() as f64 * operations_of_solve(problem)
    } else {
        0.0
    }
}

/// See [`Engine::useful_samples`](crate::Engine::useful_samples).
pub(crate) fn useful_samples(problem: &Problem) -> u64 {
    let samples = |most: usize| (SURPLUS * most / problem.bound.derivatives().max(1)) as u64;
    problem.most_features().map_or(u64::MAX, |most| samples(most).max(FEWEST_DRAWS))
}

/// The terms of so many samples, which two kernels of the same draws can share.
pub(crate) struct Drawn {
    terms: Terms,
    samples: u64,
    /// The exact mean, which the networks take off their values. Without one it is sampled.
    mean: Option<Vec<f64>>,
}

impl Drawn {
    pub(crate) fn new(
        problem: &Problem,
        networks: impl Networks,
        samples: u64,
        mean: Option<Vec<f64>>,
    ) -> Result<Self> {
        let (basis, batching) = (gradients(problem, networks, 0.0), Batching(samples));
        let ranges = live_ranges(&problem.steering()?)?;
        let live = Vec::from_iter((0..ranges.len()).filter(|&parameter| ranges[parameter] > 0.0));
        Terms::check_memory(problem, samples.saturating_mul(live.len() as u64 + 1), 0)?;

        let weight = (samples as f64).recip();
        let term = |sample: u64, parameter: Option<usize>| {
            let (ntk, covariance) = if parameter.is_some() { (weight, 0.0) } else { (0.0, weight) };
            let noise = smallvec![(Batching::batch(sample), batching.noise(1.0))];
            Term { feature: basis.feature(sample, parameter), ntk, covariance, noise }
        };
        let derivatives = |sample| live.iter().map(move |&parameter| term(sample, Some(parameter)));
        let mut terms = Terms {
            trained: (0..samples).flat_map(derivatives).collect(),
            shares: batching.shares(),
            correction: Correction::Factor(samples as f64 / (samples as f64 - 1.0).max(1.0)),
            ..Terms::default()
        };
        *if mean.is_some() { &mut terms.untrained } else { &mut terms.of_mean } =
            (0..samples).map(|sample| term(sample, None)).collect();
        if problem.most_features().is_some() {
            let squares = basis.squares(problem.anchor(), &live, samples)?;
            terms.thin(problem, |feature| {
                basis.quantity(feature).parameter.map_or(1.0, |parameter| squares[parameter])
            });
        }
        Ok(Self { terms, samples, mean })
    }

    /// The kernel of these `networks`, which was `found` on the tallied rows.
    pub(crate) fn kernel(
        &self,
        problem: &Problem,
        networks: impl Networks + 'static,
        found: &dyn Solution,
    ) -> Result<Arc<dyn Solution>> {
        let basis = Arc::new(gradients(
            problem,
            networks,
            self.terms.trained.len() as f64 / self.samples as f64,
        ));
        let exact = self.mean.clone().unwrap_or_else(|| vec![0.0; problem.bound.rows()]);
        Ok(Arc::new(ExplicitKernel::new(problem, basis, self.terms.clone(), exact, Some(found))?))
    }
}

fn gradients<N>(problem: &Problem, networks: N, kept: f64) -> Gradients<N> {
    Gradients {
        networks,
        places: Arc::clone(&problem.anchor().places),
        parameters: problem.bound.parameters(),
        kept,
    }
}
