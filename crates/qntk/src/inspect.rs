mod plateau;
mod shots;

use gp_mean::Process;
use ntk_estimate::{ConeSize, Status, tiling};
use qntk_kernel::context::{Context, Stage};
use qntk_kernel::solve::{Meter, System};
use serde::Serialize;

use self::shots::Shots;
use crate::warning::{of_estimate, some_of};
use crate::{
    Estimate, Estimator, Header, MatRef, Method, PredictOptions, Result, Warning, WarningKind,
};

/// The most rows whose standard errors are looked at.
const STDERR_ROWS: usize = 1024;

/// Whether a circuit will train on these inputs, and what its kernel costs.
///
/// The settings' ε and δ are those of the sample counts. They start no long run.
///
/// # Errors
/// If the method does not suit the circuit or the inputs, or the kernel is too large.
pub fn inspect(estimator: &Estimator, inputs: MatRef<'_, f64>) -> Result<InspectReport> {
    let mut settings = estimator.settings().clone();
    let defaults = PredictOptions::default();
    let (epsilon, delta) = (settings.epsilon.take().unwrap_or(defaults.epsilon), settings.delta);
    defaults.with_epsilon(epsilon).with_delta(delta).check()?;
    let estimator = estimator.clone().with_settings(settings);
    let (model, rows) = (estimator.model(), inputs.nrows());

    let (estimate, diagnosis) = estimator.estimate_and_diagnose(inputs)?;
    let (of_kernel, underflows) =
        (of_estimate(&estimate, estimator.settings())?, estimate.underflow().is_some());
    let (header, samples) = (Header::of(&estimate), estimate.samples());
    let kernel_error = Some(estimate.precision()?).filter(|error| error.is_finite());
    let sample_counts = SampleCounts::new(&estimate, estimator.context(), epsilon, delta)?;
    let shots = Shots::new(&estimator, inputs, &estimate, &diagnosis)?;
    let meter = Meter::new(
        &estimator.context_beside(&estimate),
        Stage::Solve,
        "the matrices of this spectrum",
    );
    let (mut eigenvalues, mut constant, size) = (Vec::new(), None, estimate.rows());
    let (estimate, is_unknown) = (estimate.clone().magnified(), estimate.has_unknown_error());
    // An underflow whose size is not known has no spectrum either.
    let is_lost = estimate.underflow().is_some();
    for group in if is_lost { Vec::new() } else { estimate.into_groups(rows)? } {
        let own = System::new(&*group.prior, &meter)?.eigenvalues()?;
        constant = constant.or(match own.len() {
            0 => Some(gp_mean::Warning::ConstantKernel),
            1 => Process::new(&*group.prior)?.warning()?,
            _ => None,
        });
        eigenvalues.extend(own);
    }
    eigenvalues.sort_by(|a, b| b.total_cmp(a));
    let (rank, ends) =
        (eigenvalues.len(), eigenvalues.first().copied().zip(eigenvalues.last().copied()));
    eigenvalues.resize(size, 0.0);

    let mut warnings = Vec::new();
    if rank == 0 && samples == 0 && !is_lost {
        warnings.push(zero_kernel());
    } else if !is_lost && !is_unknown {
        warnings.extend(Warning::about_kernel(samples, rank == 0, constant));
        warnings.extend((constant.is_none() && rank < size).then(|| singular(rank, size, samples)));
    }
    warnings.extend(of_kernel);
    warnings.extend(plateau::warning(&estimator, &diagnosis));
    warnings.extend(stationary(&diagnosis.status));
    warnings.extend(dead(model.circuit().parameter_names(), &diagnosis.status));
    Ok(InspectReport {
        is_off_plateau: plateau::is_ruled_out(model, &diagnosis),
        header,
        outputs: estimator.outputs(),
        terms: diagnosis.cones.len(),
        rows,
        kernel_error,
        cones: diagnosis.cones,
        variance_method: diagnosis.variance_method,
        variance_samples: diagnosis.variance_samples,
        parameter_names: model.circuit().parameter_names().to_vec(),
        gradient_variance: diagnosis.gradient_variance,
        gradient_variance_stderr: diagnosis.gradient_variance_stderr,
        log10_gradient_variance: diagnosis.log10_gradient_variance,
        gradient_mean_square: diagnosis.gradient_mean_square,
        gradient_mean_square_stderr: diagnosis.gradient_mean_square_stderr,
        log10_gradient_mean_square: diagnosis.log10_gradient_mean_square,
        status: diagnosis.status,
        layers: diagnosis.layers,
        shots: shots.each,
        shots_per_step: shots.a_step,
        eigenvalues: if underflows { vec![0.0; size] } else { eigenvalues },
        rank,
        condition_number: ends.map(|(largest, smallest)| largest / smallest),
        max_learning_rate: ends
            .map(|(largest, _)| 2.0 / largest)
            .filter(|rate| rate.is_finite() && !underflows),
        fluctuation: diagnosis.fluctuation,
        fluctuation_stderr: diagnosis.fluctuation_stderr,
        sample_counts,
        warnings,
    })
}

/// The trainability of a circuit on some inputs.
#[derive(Clone, Debug, Serialize, derive_more::Deref)]
#[non_exhaustive]
pub struct InspectReport {
    /// Where the kernel comes from.
    #[deref]
    #[serde(flatten, serialize_with = "Header::class_first")]
    pub header: Header,
    /// The number of outputs of the kernel.
    pub outputs: usize,
    /// The number of different terms in the observables.
    pub terms: usize,
    /// The number of inputs.
    pub rows: usize,
    /// The rms error of the kernel over its rms entry, which the spectrum inherits. It is `None` if
    /// no sample saw anything, or an error is unknown.
    pub kernel_error: Option<f64>,
    /// The light cone of each term.
    pub cones: Vec<ConeSize>,
    /// The method that gave the gradient variances. They may have to be sampled where the kernel
    /// is exact.
    pub variance_method: Method,
    /// Their samples over all inputs, or 0 for the exact method and the tensor train.
    pub variance_samples: u64,
    /// The parameters, in the order declared. The next nine lists follow it.
    pub parameter_names: Vec<String>,
    /// The variance of each derivative over the initialisation, averaged over the inputs and
    /// the outputs.
    pub gradient_variance: Vec<f64>,
    /// Its standard error.
    pub gradient_variance_stderr: Vec<f64>,
    /// Its logarithm, or `None` if it is zero. That also holds one that is too small for a double.
    pub log10_gradient_variance: Vec<Option<f64>>,
    /// The mean square of each derivative, averaged likewise: its variance plus its squared mean.
    pub gradient_mean_square: Vec<f64>,
    /// Its standard error.
    pub gradient_mean_square_stderr: Vec<f64>,
    /// Its logarithm, or `None` if it is zero.
    pub log10_gradient_mean_square: Vec<Option<f64>>,
    /// Whether that mean square is positive, too small to resolve, provably zero, or vanishes only
    /// at this start.
    pub status: Vec<Status>,
    /// The layer of each parameter.
    pub layers: Vec<usize>,
    /// The shots of each shifted circuit at which the noise of a parameter-shift estimate equals
    /// the derivative's rms. It is `None` unless the parameter is alive and its angles affine.
    pub shots: Vec<Option<f64>>,
    /// The shots of one gradient on all rows, or `None` if a parameter that is not dead has no count.
    pub shots_per_step: Option<f64>,
    /// The eigenvalues of the kernel, one for each input and output, and largest first.
    pub eigenvalues: Vec<f64>,
    /// The number of them that can be told from zero.
    pub rank: usize,
    /// The largest over the smallest that is not zero, or `None` at rank zero.
    pub condition_number: Option<f64>,
    /// 2/λ_max, below which gradient descent is stable, or `None` at rank zero.
    pub max_learning_rate: Option<f64>,
    /// How far the empirical kernel of one network lies from K, relative to K. It is `None` if
    /// the light cones are too wide to simulate.
    pub fluctuation: Option<f64>,
    /// Its standard error. It comes from the state vectors of 32 networks, whatever the method.
    pub fluctuation_stderr: Option<f64>,
    /// What it costs to sample the kernel.
    pub sample_counts: SampleCounts,
    /// Reasons why the circuit may not train.
    pub warnings: Vec<Warning>,
    /// Whether some gradient is known to be larger than those of a barren plateau.
    #[serde(skip)]
    pub(crate) is_off_plateau: bool,
}

/// The samples that an accuracy takes. A count is `None` if it is not finite.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SampleCounts {
    /// The accuracy ε.
    pub epsilon: f64,
    /// The probability δ of missing it.
    pub delta: f64,
    /// The corrected Theorem 3, for one entry.
    pub entry: Option<f64>,
    /// Theorem 5, for the whole matrix in operator norm.
    pub operator_norm: Option<f64>,
    /// The samples that bring the largest standard error to ε, judged from this run's first
    /// 1,024 rows. It is `None` if the kernel is exact, or an error is unknown.
    pub standard_error: Option<f64>,
}

impl SampleCounts {
    fn new(estimate: &Estimate, context: &Context, epsilon: f64, delta: f64) -> Result<Self> {
        let (scale, rows) = (estimate.scale(), estimate.rows());
        let mut standard_error = None;
        if estimate.samples() > 0 {
            let some = 0..rows.min(STDERR_ROWS);
            let mut largest = 0.0;
            tiling::visit_tiles(context, estimate, [some.clone(), some], |tile| {
                largest = tile.stderr.norm_max().max(largest);
                Ok::<_, crate::Error>(())
            })?;
            let samples = estimate.samples() as f64 * (largest / epsilon).powi(2);
            standard_error = samples.is_finite().then(|| samples.ceil().max(1.0));
        }
        Ok(Self {
            epsilon,
            delta,
            entry: scale.entry_samples(epsilon, delta).ok(),
            operator_norm: scale.operator_samples(rows, epsilon, delta).ok(),
            standard_error,
        })
    }
}

fn zero_kernel() -> Warning {
    let message = "the kernel is zero: no parameter changes the output at this start, so nothing will \
                   train; check that the rotations act on the state, and that the observable sees them";
    Warning::new(WarningKind::Solve(gp_mean::WarningKind::ConstantKernel), message.into())
}

fn singular(rank: usize, rows: usize, samples: u64) -> Warning {
    let more = if samples > 0 { ", and so may more samples" } else { "" };
    let message = format!(
        "the kernel has rank {rank} on {rows} rows, so some labels cannot be fitted; a richer \
         encoding or a deeper circuit raises the rank{more}"
    );
    Warning::new(WarningKind::SingularKernel, message)
}

fn stationary(status: &[Status]) -> Option<Warning> {
    let message = "the start is at or near a stationary point: the gradient vanishes there, but not \
                   elsewhere, so training starts slowly or not at all; widen the setting `init`, or \
                   move the setting `centre`";
    let is_stuck = status.contains(&Status::Stationary) && !status.contains(&Status::Alive);
    is_stuck.then(|| Warning::new(WarningKind::StationaryStart, message.into()))
}

fn dead(names: &[String], status: &[Status]) -> Option<Warning> {
    let dead = names.iter().zip(status).filter(|(_, status)| matches!(status, Status::Dead));
    let dead: Vec<&str> = dead.map(|(name, _)| name.as_str()).collect();
    let message = format!(
        "no gradient reaches {} of the {} parameters ({}); remove them, or measure an observable \
         that they act on",
        dead.len(),
        names.len(),
        some_of(&dead)
    );
    (!dead.is_empty()).then(|| Warning::new(WarningKind::DeadParameters, message))
}
