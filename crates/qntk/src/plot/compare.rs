use std::f64::consts::LN_10;

use qntk_plot::{Chart, Figure, Series};

use super::Plot;
use crate::{CandidateScore, CompareReport, Decay, Metric};

/// A fitted law is drawn in so many steps.
const STEPS: u32 = 32;

impl Plot for CompareReport {
    fn figure(&self) -> Figure {
        let note = format!("The {}.", self.describe_score());
        if let Some(decay) = &self.decay {
            let note = format!("{note} Decay: {}.", decay.describe());
            return Figure::new().chart(self.against_size(decay)).footnote(note);
        }
        let by_gates = self.against("two-qubit gates", |row| Some(row.two_qubit_gates? as f64));
        let mut figure = Figure::new().chart(by_gates.whole_x());
        if self.scored().any(|row| row.shots_per_step > Some(0.0)) {
            figure =
                figure.chart(self.against("shots of one step", |row| row.shots_per_step).log_x());
        }
        figure.footnote(format!("{note} Bars are standard errors, and numbers are ranks."))
    }
}

impl CompareReport {
    /// The score of each candidate against a `cost`, and that of the best baseline of each kind.
    fn against(&self, name: &str, cost: fn(&CandidateScore) -> Option<f64>) -> Chart {
        let mut chart =
            Chart::new(format!("Score against {name}")).x_label(name).y_label(self.metric_name());
        for (rank, row) in (1..).zip(self.scored()) {
            let dot = Series::points(format!("{rank} {}", row.name), cost(row).zip(row.score));
            chart = chart.series(dot.errors(row.score_stderr).tag(rank.to_string()));
        }
        let costs = || self.scored().filter_map(cost);
        let ends = [costs().reduce(f64::min), costs().reduce(f64::max)];
        for kernel in ["linear", "rbf", "fidelity", "projected"] {
            let own = self.baselines.iter().filter(|row| row.kernel == kernel);
            let better = if self.metric == Metric::Rmse { f64::min } else { f64::max };
            if let Some(score) = own.filter_map(|row| row.score).reduce(better) {
                let line = ends.into_iter().flatten().map(|cost| (cost, score));
                chart = chart.series(Series::dashed(format!("{kernel} kernel"), line));
            }
        }
        if self.metric == Metric::Gradient { chart.log_y() } else { chart }
    }

    /// In logarithms, which hold also the gradients that are too small for a double.
    fn against_size(&self, decay: &Decay) -> Chart {
        let points = self.scored().filter_map(|row| row.size.zip(row.log10_gradient));
        let error = |row: &CandidateScore| Some(row.gradient_stderr? / row.gradient? / LN_10);
        let errors = self.scored().map(|row| error(row).unwrap_or(0.0));
        let mut chart = Chart::new("Decay of the gradient")
            .x_label(decay.against)
            .y_label("log₁₀ of the mean square gradient")
            .series(Series::points("candidates", points).errors(errors));
        let [least, .., largest] = decay.sizes[..] else { return chart };
        let curve = |law: &dyn Fn(f64) -> f64| {
            let size = |step| least + (largest - least) * f64::from(step) / f64::from(STEPS);
            Vec::from_iter((0..=STEPS).map(size).map(|size| (size, law(size) / LN_10)))
        };
        if let Some(fit) = decay.exponential {
            let law = |size: f64| fit.intercept + fit.rate.ln() * size;
            chart = chart.series(Series::dashed("exponential fit", curve(&law)));
        }
        if let Some(fit) = decay.polynomial {
            let law = |size: f64| fit.intercept + fit.rate * size.ln();
            chart = chart.series(Series::dashed("polynomial fit", curve(&law)));
        }
        chart
    }
}
