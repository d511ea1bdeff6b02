//! A [`Measure`] by Lanczos quadrature, where only a factor of M + s is at hand.
//!
//! The leading modes are found one by one, and their weights are exact. For the others, a few
//! random draws of the initial output stand for its variance, and random signs count the modes.
//! Those vectors and the labels grow into a subspace, by M for the large eigenvalues and by
//! (M + s)⁻¹ for the small ones. The modes within it are the nodes.
//!
//! The modes of biases that dominate M would hide the others in their rounding. They are kept out of
//! all this, and count exactly.

use qntk_kernel::dense::product;
use qntk_kernel::faer::concat;
use qntk_kernel::solve::entrywise::{products, row_products, scale_rows};
use qntk_kernel::solve::{BiasModes, Cholesky, Cost, Krylov, Modes, Signs, System};
use qntk_kernel::{Covariance, Error as KernelError, Mat, MatRef};

use super::flow::Flow;
use super::job::Job;
use crate::measure::Measure;
use crate::{Result, Solver, Training};

/// The draws of the initial output, and the vectors of signs.
const DRAWS: usize = 16;
const COUNTERS: usize = 4;

/// The loss is looked at after so many steps of each kind.
const LOOKS: [usize; 6] = [3, 5, 8, 12, 18, 27];
const USUAL_STEPS: usize = LOOKS[2];

/// It has settled if, since the last look, it has moved by less than this share at every time.
const SETTLED: f64 = 1e-3;

/// K₀ gets this share of its trace on its diagonal, so that it has a factor.
const JITTER: f64 = 1e-13;

fn vectors(job: Job<'_, '_>, steps: usize) -> usize {
    let has_untrained = job.system.features().is_some_and(|features| features.untrained.is_some());
    let draws = if has_untrained { 2 * DRAWS } else { DRAWS };
    let all = Modes::USUAL + (job.residuals.ncols() + draws + COUNTERS) * (2 * steps + 1);
    all.min(job.system.size())
}

pub(super) fn cost(job: Job<'_, '_>) -> Cost {
    let (system, size) = (job.system, job.system.size() as f64);
    let (usual, most) =
        (vectors(job, USUAL_STEPS) as f64, vectors(job, LOOKS[LOOKS.len() - 1]) as f64);
    let draws = match system.features() {
        Some(features) => Cost {
            flops: 2.0 * system.pass(DRAWS),
            numbers: (3 * DRAWS * features.scales.len()) as f64,
        },
        None => Cholesky::cost(system.size()) + Cost { flops: 0.0, numbers: size * size },
    };
    let flops = (3.0 * size + 10.0 * usual) * size * usual + 30.0 * usual.powi(3);
    draws + Cost { flops, numbers: (size + 5.0 * most) * most }
}

/// M and (M + s)⁻¹, on the vectors that have no part along the modes of the biases.
#[derive(Clone, Copy)]
pub(super) struct Operator<'o> {
    pub(super) factor: &'o Cholesky,
    pub(super) biases: Option<&'o BiasModes>,
}

impl Operator<'_> {
    fn restrict(self, vectors: MatRef<'_, f64>) -> Mat<f64> {
        self.biases.map_or_else(|| vectors.to_owned(), |biases| biases.remove_from(vectors))
    }

    fn times(self, vectors: MatRef<'_, f64>) -> std::result::Result<Mat<f64>, KernelError> {
        Ok(self.restrict(self.factor.times(self.restrict(vectors).as_ref())?.as_ref()))
    }

    fn solve(self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.restrict(self.factor.solve(self.restrict(vectors).as_ref())?.as_ref()))
    }
}

/// Modes whose weights are exact.
struct Known {
    values: Vec<f64>,
    /// The square of each [target](targets) along each, unless the nodes account for it.
    squares: Mat<f64>,
    /// The variance of the initial output along each.
    variances: Vec<f64>,
}

/// The measure, for `labels` in the coordinates of M, and the size of which the eigenvalues'
/// rounding is a share. That is the largest, unless biases dominate.
pub(super) fn measure(
    flow: &Flow<'_, '_>,
    operator: Operator<'_>,
    labels: MatRef<'_, f64>,
    covariance: Option<&Covariance>,
) -> Result<(Measure, f64)> {
    let (job, size, mut signs) = (flow.job, operator.factor.size(), Signs::default());
    let times = |vectors: MatRef<'_, f64>| operator.times(vectors);
    let leading = Modes::leading(size, &mut signs, times).map_err(|error| match error {
        KernelError::NoConvergence => {
            Solver::Cholesky.unsuited("a largest eigenvalue that stands apart")
        }
        other => other.into(),
    })?;
    Solver::Cholesky.needs("a kernel that is not zero", !leading.values.is_empty())?;
    let (mut values, mut exact) = (leading.values.clone(), leading.vectors.clone());
    let (targets, wholes) = targets(job, labels, &mut signs)?;
    let (mut squares, mut scale) = (Mat::zeros(values.len(), targets.ncols()), values[0]);
    if let Some(BiasModes { modes, norm, .. }) = operator.biases {
        let along = product(modes.vectors.transpose(), targets.as_ref())?;
        squares = concat![[squares], [products(along.as_ref(), along.as_ref())]];
        values.extend(&modes.values);
        (exact, scale) = (concat![[exact, modes.vectors]], scale.max(*norm));
    }
    let (draws, variances) = initial_output(job.system, covariance, exact.as_ref(), &mut signs)?;
    let known = Known { values, squares, variances };
    let others = |vectors: Mat<f64>| {
        let along = product(leading.vectors.transpose(), vectors.as_ref())?;
        Result::Ok(vectors - product(leading.vectors.as_ref(), along.as_ref())?)
    };
    let start = concat![[targets, others(draws)?, others(signs.draw(size, COUNTERS))?]];
    let start = operator.restrict(start.as_ref());

    let mut krylov = Krylov::new(size, vectors(job, LOOKS[LOOKS.len() - 1]), times);
    krylov.extend(leading.vectors.as_ref())?;
    let (mut small, mut large) = krylov.extend(start.as_ref())?;
    let (training, mut before) = (job.task.training, Vec::new());
    let times = probing_times(&training, leading.values[0], flow.shift);
    for step in 1..=LOOKS[LOOKS.len() - 1] {
        small = krylov.extend(operator.solve(small.as_ref())?.as_ref())?.0;
        large = krylov.extend(large.as_ref())?.1;
        if LOOKS.contains(&step) {
            let modes = krylov.modes()?;
            let along = product(krylov.basis().transpose(), start.as_ref())?;
            let along = product(modes.vectors.transpose(), along.as_ref())?;
            let measure = weigh(job, &modes.values, along.as_ref(), &known, &wholes, scale);
            let loss = measure.loss(&training, &times)?;
            let has_settled = |(now, before): (&f64, &f64)| (now - before).abs() <= SETTLED * now;
            if !before.is_empty() && loss.iter().zip(&before).all(has_settled) {
                let unsettled = (loss[loss.len() - 1] - before[loss.len() - 1]).abs();
                return Ok((Measure { unsettled, ..measure }, scale));
            }
            before = loss;
        }
    }
    Err(Solver::Cholesky.unsuited("a larger ridge for its loss curve to settle"))
}

/// What training must fit, in the coordinates of M, and the square of each on the training rows. These
/// *targets* are the `labels`, and then draws of any part of the initial output that has no features in K.
fn targets(
    job: Job<'_, '_>,
    labels: MatRef<'_, f64>,
    signs: &mut Signs,
) -> Result<(Mat<f64>, Vec<f64>)> {
    let squares = |matrix: MatRef<'_, f64>| row_products(matrix.transpose(), matrix.transpose());
    let Some(untrained) = job.system.features().and_then(|features| features.untrained.as_ref())
    else {
        return Ok((labels.to_owned(), squares(job.residuals)));
    };
    let draws = untrained.draws(DRAWS, signs)?;
    let wholes = [squares(job.residuals), squares(draws.as_ref())].concat();
    Ok((concat![[labels, job.system.enter(draws.as_ref())?]], wholes))
}

/// Times in doublings, from the lifetime of the fastest mode to the end of training.
fn probing_times(training: &Training, largest: f64, shift: f64) -> Vec<f64> {
    /// After so many lifetimes nothing changes.
    const LIFETIMES: f64 = 32.0;
    let lifetime = |value: f64| (training.learning_rate() * value).recip();
    let end = training.time().min(LIFETIMES * lifetime(shift));
    let times = std::iter::successors(Some(lifetime(largest + shift)), |time| Some(2.0 * time));
    times.take_while(|&time| 0.0 < time && time < end).chain([training.time()]).collect()
}

/// Draws of the initial output in the coordinates of M, and its variance along some `modes`.
///
/// Among the features the draws are the coefficients that give the output, so their squares lack a
/// factor λ.
fn initial_output(
    system: &System<'_>,
    covariance: Option<&Covariance>,
    modes: MatRef<'_, f64>,
    signs: &mut Signs,
) -> Result<(Mat<f64>, Vec<f64>)> {
    let (size, on_rows) = (system.size(), system.leave(modes.to_owned()));
    if let Some(features) = system.features() {
        let spreads = features.spreads();
        let draws = scale_rows(&spreads, signs.draw(spreads.len(), DRAWS).as_ref());
        if system.feature_side().is_none() {
            let draws = system.enter(features.outputs(draws.as_ref())?.as_ref())?;
            return Ok((draws, features.initial_variances(on_rows.as_ref())?));
        }
        let spread = scale_rows(&spreads, modes);
        return Ok((draws, row_products(spread.transpose(), spread.transpose())));
    }
    let Some(initial) = covariance.map(|all| &all.train).filter(|train| train.norm_max() > 0.0)
    else {
        return Ok((Mat::zeros(size, DRAWS), vec![0.0; modes.ncols()]));
    };
    let mut factor = Cholesky::new(initial.clone(), &system.meter);
    let has_factor = factor.factorise(JITTER * factor.trace())?;
    Solver::Cholesky.needs("a positive semidefinite covariance", has_factor)?;
    let variances = row_products(on_rows.transpose(), factor.times(on_rows.as_ref())?.transpose());
    Ok((system.enter(factor.colour(signs.draw(size, DRAWS).as_ref()).as_ref())?, variances))
}

/// The measure on the `nodes` and the `known` modes. `along` holds the targets, the draws and the
/// counters along each node, and `wholes` the squares of the targets.
fn weigh(
    job: Job<'_, '_>,
    nodes: &[f64],
    along: MatRef<'_, f64>,
    known: &Known,
    wholes: &[f64],
    scale: f64,
) -> Measure {
    let (rows, outputs) = job.residuals.shape();
    let squares = products(along, along);
    let (targets, rest) = squares.split_at_col(wholes.len());
    let (draws, counters) = rest.split_at_col(DRAWS);
    let zero = job.system.zero_share() * scale;
    let seen = nodes.partition_point(|&value| value > zero);
    let values = [&nodes[..seen], &known.values].concat();
    // Among the features, a unit vector stands for outputs whose square is its eigenvalue.
    let is_on_rows = job.system.feature_side().is_none();
    let unit = |j: usize| if is_on_rows { 1.0 } else { values[j] };

    let on_modes = |j: usize, target: usize| match j.checked_sub(seen) {
        None => targets[(j, target)] / unit(j),
        Some(known_mode) => known.squares[(known_mode, target)] / unit(j),
    };
    let in_null_space = |target: usize| match is_on_rows {
        true => targets.get(seen.., target).sum(),
        false => {
            (wholes[target] - (0..values.len()).map(|j| on_modes(j, target)).sum::<f64>()).max(0.0)
        }
    };
    let squares =
        (0..values.len()).map(|j| (0..outputs).map(|target| on_modes(j, target)).sum()).collect();
    let mut counts: Vec<f64> = (0..seen).map(|j| counters.row(j).sum() / COUNTERS as f64).collect();
    counts.resize(values.len(), 1.0);
    let mut variances = Mat::from_fn(values.len() + 1, DRAWS, |j, draw| match j {
        _ if j < seen => unit(j) * draws[(j, draw)],
        _ if j < values.len() => unit(j) * known.variances[j - seen],
        _ if is_on_rows => draws.get(seen.., draw).sum(),
        _ => 0.0,
    });
    for (draw, target) in (outputs..wholes.len()).enumerate() {
        (0..values.len()).for_each(|j| variances[(j, draw)] += on_modes(j, target));
        variances[(values.len(), draw)] += in_null_space(target);
    }
    let null_square = (0..outputs).map(in_null_space).sum();
    let variances = (0..DRAWS).map(|draw| variances.col_as_slice(draw).to_vec()).collect();
    Measure { values, counts, squares, variances, null_square, unsettled: 0.0, rows, outputs }
}
