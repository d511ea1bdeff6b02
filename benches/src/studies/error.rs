//! True errors, from the exact method, beside the standard errors and the bounds.

use anyhow::{Result, ensure};
use clap::Args;
use qntk::{
    Estimator, Labels, Method, PredictJob, PredictOptions, PredictReport, Prediction, Settings,
    Split,
};
use qntk_plot::{Figure, Series};

use super::flags::at_least;
use crate::lab::Lab;
use crate::panel::{chart, curve, guide};
use crate::statistics::{differences, entries, largest, mean, power_law, rms};
use crate::table::{Table, row};
use crate::workload::{OwnModel, Workload, alternating_labels};

#[derive(Args, Debug, Default)]
pub struct Error {
    /// [default: 32]
    #[arg(long, value_parser = at_least(1), conflicts_with = "circuit")]
    qubits: Option<usize>,
    /// [default: 3]
    #[arg(long, conflicts_with = "circuit")]
    depth: Option<usize>,
    /// Distinct inputs. Half train, with labels ±1 in turn, and half are predicted [default: 16]
    #[arg(long, value_parser = at_least(2))]
    rows: Option<usize>,
    /// [default: 256,1024,4096,16384,65536,262144,1048576]
    #[arg(long, value_delimiter = ',', value_parser = at_least(1))]
    samples: Vec<usize>,
    /// Targets of the guarantee [default: 0.3,0.1,0.03,0.01,0.003]
    #[arg(long, value_delimiter = ',')]
    epsilons: Vec<f64>,
    /// Runs for each number of samples [default: 32]
    #[arg(long, value_parser = at_least(1))]
    seeds: Option<usize>,
    #[command(flatten)]
    own: OwnModel,
}

/// A kernel and a prediction from one run, with their standard errors.
struct Outcome {
    kernel: qntk::KernelReport,
    prediction: PredictReport,
}

impl Error {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let workload = match self.own.load()? {
            Some(own) => own,
            None => Workload::brickwork(self.qubits.unwrap_or(32), self.depth.unwrap_or(3))?,
        };
        let workload = workload.distinct_rows().first_rows(self.rows.unwrap_or(16));
        ensure!(workload.inputs.nrows() >= 2, "this study needs two distinct inputs or more");
        let sampling = Settings::default().with_method(Method::Sample);
        let exact = Settings::default().with_method(Method::Exact);
        let truth = outcome(&workload, exact.clone())?;
        let (true_kernel, true_mean) =
            (entries(truth.kernel.ntk.as_ref()), entries(truth.prediction.mean.as_ref()));

        let mut errors = Table::default();
        let full = [256, 1024, 4096, 16_384, 65_536, 262_144, 1_048_576];
        for samples in lab.sizes(&self.samples, &full, &full[..5]) {
            eprintln!("{}: {samples} samples", workload.name);
            let seeds = 0..lab.choose(self.seeds, 32, 8) as u64;
            let settings = |seed| sampling.clone().with_samples(samples as u64).with_seed(seed);
            let runs =
                seeds.map(|seed| outcome(&workload, settings(seed))).collect::<Result<Vec<_>>>()?;
            let all = |pick: fn(&Outcome) -> &qntk::Mat<f64>| -> Vec<_> {
                runs.iter().map(|run| entries(pick(run).as_ref())).collect()
            };
            let (kernels, means) = (all(|run| &run.kernel.ntk), all(|run| &run.prediction.mean));
            let typical = |values: &[Vec<f64>], truth| {
                rms(values.iter().flat_map(|each| differences(each, truth)))
            };
            let worst = |values: &[Vec<f64>], truth| {
                mean(values.iter().map(|each| largest(differences(each, truth))))
            };
            errors.push(row![
                "samples" => samples,
                "K: rms error" => typical(&kernels, &true_kernel),
                "K: rms stderr" => rms(all(|run| &run.kernel.stderr).concat()),
                "K: largest error" => worst(&kernels, &true_kernel),
                "μ∞: rms error" => typical(&means, &true_mean),
                "μ∞: rms stderr" => rms(all(|run| &run.prediction.stderr).concat()),
                "μ∞: largest error" => worst(&means, &true_mean),
            ]);
        }

        let mut bounds = Table::default();
        for epsilon in lab.sizes(&self.epsilons, &[0.3, 0.1, 0.03, 0.01, 0.003], &[0.3, 0.1, 0.03])
        {
            let kernel = outcome(&workload, sampling.clone().with_epsilon(epsilon))?.kernel;
            let guarantee =
                kernel.guarantee.ok_or_else(|| anyhow::anyhow!("the run gave no guarantee"))?;
            let theorem_4 = predict(&workload, exact.clone(), guarantee.epsilon)?.prediction.bound;
            bounds.push(row![
                "ε asked" => epsilon,
                "ε reached" => guarantee.epsilon,
                "samples" => kernel.samples,
                "K: largest error" => largest(differences(&entries(kernel.ntk.as_ref()), &true_kernel)),
                "Theorem 3's samples" => guarantee.paper_samples,
                "Theorem 4's samples" => theorem_4.map(|bound| bound.pointwise_samples),
            ]);
        }
        lab.table("error", &errors)?;
        lab.table("error-bounds", &bounds)?;
        let note = format!("{} on {} inputs; δ = 0.05.", workload.name, workload.inputs.nrows());
        lab.figure("error", figure(&errors, &bounds), &note)
    }
}

fn outcome(workload: &Workload, settings: Settings) -> Result<Outcome> {
    predict(workload, settings, PredictOptions::default().epsilon)
}

/// `epsilon` is the accuracy for which Theorem 4 counts its samples.
fn predict(workload: &Workload, settings: Settings, epsilon: f64) -> Result<Outcome> {
    let inputs = workload.inputs.as_ref();
    let (train, test) = inputs.split_at_row(inputs.nrows() / 2);
    let labels = Labels::values(&alternating_labels(train.nrows()));
    let estimator = Estimator::new(workload.model.clone(), settings);
    let estimate = estimator.estimate(inputs)?;
    let kernel = qntk::KernelReport::new(&estimate)?;
    let options = PredictOptions::default().with_epsilon(epsilon).with_ridge(0.0).with_check(0);
    let job = PredictJob::new(&estimator, Split::new(train, &labels, test)?)
        .with_estimate(Some(estimate));
    match job.run(&options)?.prediction {
        Prediction::Whole(prediction) => Ok(Outcome { kernel, prediction: *prediction }),
        Prediction::Mean(_) => anyhow::bail!("the prediction has no errors"),
    }
}

fn figure(errors: &Table, bounds: &Table) -> Figure {
    let column = |name: &str| errors.points("samples", name);
    let panel = |title, of: &str| {
        let chart = chart(title, "samples", "error").log_x();
        let chart =
            chart.series(Series::line("rms standard error", column(&format!("{of}: rms stderr"))));
        let chart = chart
            .series(Series::points("rms error", column(&format!("{of}: rms error"))).colour(0));
        let largest = column(&format!("{of}: largest error"));
        guide(
            curve(chart, "largest error", largest.clone(), 1),
            "1/√samples",
            power_law(&largest, -0.5),
        )
    };
    let kernel =
        curve(panel("The kernel", "K"), "our guarantee", bounds.points("samples", "ε reached"), 2);

    let mut needed = chart("Samples for an error", "error", "samples").log_x();
    needed = curve(needed, "K, measured", errors.points("K: largest error", "samples"), 1);
    needed = curve(needed, "K, our guarantee", bounds.points("ε reached", "samples"), 2);
    needed = curve(needed, "K, Theorem 3", bounds.points("ε reached", "Theorem 3's samples"), 3);
    needed = curve(needed, "μ∞, measured", errors.points("μ∞: largest error", "samples"), 5);
    needed = curve(needed, "μ∞, Theorem 4", bounds.points("ε reached", "Theorem 4's samples"), 6);
    Figure::new().chart(kernel).chart(panel("The prediction μ∞", "μ∞")).chart(needed)
}
