//! The variance and the standard error of a prediction, from solves alone.

use qntk_kernel::dense::{add_product, check_size, strips};
use qntk_kernel::solve::entrywise::{row_products, scale_columns, scale_rows};
use qntk_kernel::solve::{Cost, Stream, System, Untrained, checked_deviations};
use qntk_kernel::{Covariance, Error as KernelError, Mat, MatRef};

use super::flow::{self, Flow};
use super::job::Job;
use crate::Result;
use crate::linearisation::{Batches, SamplingError};
use crate::prediction::{checked_variance, trained_variance};

/// The test rows whose variance is found at a time.
const STRIP: usize = 512;

/// A sampled kernel has about this many batches.
const BATCHES: usize = 64;

/// The numbers that the noise of the outputs takes on all rows, unless the kernel is exact.
pub(super) fn noise_numbers(Job { system, residuals, .. }: Job<'_, '_>) -> Result<f64> {
    /// The deviations, their sum with the mean's, and two stages of the solve.
    const COPIES: f64 = 4.0;
    let rows = system.feature_side().map_or(system.prior.mean().len(), |_| system.size());
    let is_exact = system.features().is_some() && !system.is_sampled()?;
    Ok(if is_exact { 0.0 } else { COPIES * (rows * BATCHES * residuals.ncols()) as f64 })
}

/// What [`variance`] and [`sampling_error`] take.
pub(super) fn cost(job: Job<'_, '_>) -> Result<Cost> {
    /// A strip, and what a series makes of it.
    const STRIPS: f64 = 4.0;
    let Job { task, system, residuals } = job;
    let (size, test) = (system.size() as f64, task.prior.shape().1);
    let noise = noise_numbers(job)?;
    let changes = if noise > 0.0 { BATCHES * residuals.ncols() } else { 0 };
    let mut flops = 2.0 * size * size * (flow::solves(&task.training) * test + changes) as f64;
    if system.feature_side().is_none() {
        let strips = test.div_ceil(STRIP) as f64;
        flops += 2.0 * (strips * system.pass(test.min(STRIP)) + system.pass(changes));
    }
    let mut numbers = noise.max(STRIPS * size * test.min(STRIP) as f64);
    if let Some(untrained) = system.features().and_then(|features| features.untrained.as_ref()) {
        let vectors = system.feature_side().map_or(test, |_| system.size());
        flops += untrained.train.pass(vectors) + untrained.test.pass(system.size());
        if system.feature_side().is_some() {
            numbers = numbers.max(STRIPS * size * untrained.scales.len() as f64);
        }
    }
    Ok(Cost { flops, numbers })
}

/// K₀ as matrices, unless features give it or the initial output is not random.
pub(super) fn covariance(system: &System<'_>) -> Result<Option<Covariance>> {
    if system.features().is_some() {
        return Ok(None);
    }
    let ((train, test), covariance) = (system.prior.shape(), system.prior.covariance()?);
    if let Some(covariance) = &covariance {
        KernelError::check_shape(
            "training rows of the covariance",
            train,
            covariance.train.nrows(),
        )?;
        KernelError::check_shape("test variances", test, covariance.test.len())?;
    }
    Ok(covariance)
}

/// The diagonal of (2.21) on the test rows.
pub(super) fn variance(flow: &Flow<'_, '_>, covariance: Option<&Covariance>) -> Result<Vec<f64>> {
    let system = flow.job.system;
    let mut variance = vec![0.0; system.prior.shape().1];
    if let Some(features) = system.feature_side() {
        // Training leaves (1 − G g(G)) ψ(x) of a row's features.
        let spreads = features.spreads();
        for block in features.test.blocks() {
            let (rows, block) = block?;
            let rest = flow.remainder(features.scaled(block.transpose()).as_ref())?;
            add_squares(&mut variance[rows], scale_rows(&spreads, rest.as_ref()).transpose());
        }
        if let Some(untrained) = &features.untrained {
            let moments = features.scaled(untrained.moments(features)?.0.as_ref());
            let learnt = features.scaled(flow.gain(moments.as_ref())?.as_ref());
            untrained.add_variance(features, learnt.as_ref(), &mut variance)?;
        }
    } else {
        for rows in strips(0..variance.len(), STRIP) {
            let influence = system.leave(flow.gain(system.against(rows.clone())?.as_ref())?);
            let (influence, variance) = (influence.transpose(), &mut variance[rows.clone()]);
            if let Some(features) = system.features() {
                let roots =
                    Vec::from_iter(features.covariance_weights.iter().map(|weight| weight.sqrt()));
                add_feature_variance(
                    [&features.train, &features.test],
                    &roots,
                    rows.clone(),
                    influence,
                    variance,
                )?;
                if let Some(Untrained { train, test, scales }) = &features.untrained {
                    add_feature_variance([train, test], scales, rows, influence, variance)?;
                }
            } else if let Some(initial) = covariance {
                variance.copy_from_slice(&trained_variance(initial, rows, influence)?);
            }
        }
    }
    checked_variance(variance)
}

/// Training leaves φ(x) − H Φ of the features of some test `rows`, for their `influence` H. The
/// `roots` are those of their weights in K₀.
fn add_feature_variance(
    [train, test]: [&Stream<'_>; 2],
    roots: &[f64],
    rows: std::ops::Range<usize>,
    influence: MatRef<'_, f64>,
    variance: &mut [f64],
) -> Result<()> {
    for part in train.parts() {
        let (columns, part) = part?;
        let mut rest = -test.piece(rows.clone(), columns.clone())?;
        add_product(&mut rest, influence, part.as_ref())?;
        add_squares(variance, scale_columns(rest.as_ref(), &roots[columns]).as_ref());
        train.meter.add_product(rows.len(), part.nrows(), part.ncols())?;
    }
    Ok(())
}

fn add_squares(sums: &mut [f64], rows: MatRef<'_, f64>) {
    sums.iter_mut().zip(row_products(rows, rows)).for_each(|(sum, square)| *sum += square);
}

/// What the noise of the kernel does to the mean at infinite time, or `None` if it is exact.
/// `learnt` are the coefficients, and `norm` is that of g(K)^½ (Y − m).
pub(super) fn sampling_error(
    flow: &Flow<'_, '_>,
    learnt: MatRef<'_, f64>,
    norm: f64,
) -> Result<Option<SamplingError>> {
    let (system, outputs) = (flow.job.system, learnt.ncols());
    let overlap =
        |a: &Mat<f64>, b: &Mat<f64>| row_products(a.as_ref(), b.as_ref()).iter().sum::<f64>();
    let (stderr, squared_noise) = if let Some(features) = system.feature_side() {
        // A batch scales each feature's coefficient by δw/w, and training undoes most of that.
        let deviations = features.relative_deviations()?;
        let Some(batches) = Batches::new(deviations.ncols(), outputs) else { return Ok(None) };
        check_size(system.size(), batches.columns())?;
        let direct = batches
            .matrix(system.size(), |i, batch, output| deviations[(i, batch)] * learnt[(i, output)]);
        let rest = flow.remainder(direct.as_ref())?;
        let change = features.scaled(rest.as_ref());
        let of_mean = features.mean_deviations()?.map(|[train, test]| {
            Result::Ok(test - system.reach(flow.gain(system.enter(train)?.as_ref())?.as_ref())?)
        });
        let stderr =
            batches.spread_of_features(&features.test, change.as_ref(), of_mean.transpose()?)?;
        (stderr, overlap(&direct, &direct) - overlap(&direct, &rest))
    } else {
        let (train, test) = system.prior.shape();
        let deviations =
            checked_deviations(system.prior, system.leave(learnt.to_owned()).as_ref())?;
        let Some(batches) = Batches::new(deviations.len(), outputs) else { return Ok(None) };
        let pull = batches.matrix(train, |i, batch, output| deviations[batch].product[(i, output)]);
        let offsets = Mat::from_fn(train, deviations.len(), |i, batch| deviations[batch].mean[i]);
        let (pull, offsets) = (system.enter(pull.as_ref())?, system.enter(offsets.as_ref())?);
        let (gained, offsets) = (flow.gain(pull.as_ref())?, flow.gain(offsets.as_ref())?);
        let (refit, offsets) = (system.reach(gained.as_ref())?, system.reach(offsets.as_ref())?);
        let direct = batches.matrix(test, |i, batch, output| {
            let deviation = &deviations[batch];
            deviation.product[(train + i, output)] + deviation.mean[train + i] - offsets[(i, batch)]
        });
        (batches.spread((direct - refit).as_ref()), overlap(&pull, &gained))
    };
    let noise = if norm > 0.0 { squared_noise.max(0.0).sqrt() / norm } else { 0.0 };
    Ok(Some(SamplingError { stderr, noise }))
}
