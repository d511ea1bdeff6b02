use super::summary::cells;
use super::{Report, Sheet, Summary, facts};
use crate::wording::{count, rough, value};
use crate::{Describe, Mat, MeanReport, PredictReport};

impl<H: Describe> Report for PredictReport<H> {
    fn summary(&self) -> Summary {
        let mean = MeanReport::from(self);
        let mut summary = mean.opening(Some(self.rank));
        let error =
            self.training_loss_stderr.map(|error| format!(" ± {}, an estimate", rough(error)));
        summary.fact(
            "training loss",
            format!("{}{}", value(self.training_loss), error.unwrap_or_default()),
        );
        mean.add_classes(&mut summary);
        if mean.is_sampled() && self.mean.nrows() > 0 {
            summary.fact("sampling", facts::errors("standard errors", self.stderr.norm_max()));
        }
        facts::add_guarantee(&mut summary, self.guarantee.as_ref());
        mean.add_score(&mut summary);
        self.add_real_score(&mut summary);
        self.add_regime(&mut summary);
        self.add_baselines(&mut summary);
        let mut headings = cells!["stderr", "network sd"];
        headings.extend(self.probabilities.is_some().then(|| "share of networks".into()));
        mean.add_predictions(&mut summary, headings, |row, output| self.spreads(row, output));
        summary
    }

    fn sheet(&self) -> Sheet<'_> {
        let mean = MeanReport::from(self);
        let mut sheet = mean.sheet_of([("mean", &self.mean), ("stderr", &self.stderr)]);
        sheet.numbers("variance", &self.variance);
        for (quantity, matrix) in
            [("variance", &self.output_variance), ("probability", &self.probabilities)]
        {
            let Some(matrix) = matrix else { continue };
            for (output, name) in mean.names().iter().enumerate() {
                sheet.numbers(format!("{quantity}_{name}"), matrix.col_as_slice(output));
            }
        }
        sheet
    }

    fn array(&self) -> Mat<f64> {
        self.mean.clone()
    }
}

impl<H: Describe> PredictReport<H> {
    /// What really trained networks score, in words, if they have a score.
    pub(crate) fn real_score(&self) -> Option<String> {
        let real = match self.check.as_ref()?.scores()? {
            [only] => format!("{} for 1 start", value(*only)),
            scores => format!("{}, over {}", facts::spread(scores), count(scores.len(), "start")),
        };
        let predicted = self.accuracy.or(self.rmse).filter(|_| self.disagrees());
        Some(
            real + &predicted
                .map(|score| format!(", and not the predicted {}", value(score)))
                .unwrap_or_default(),
        )
    }

    /// Whether real networks score otherwise than was predicted.
    pub(crate) fn disagrees(&self) -> bool {
        self.check.as_ref().is_some_and(|check| check.disagrees)
    }

    fn add_real_score(&self, summary: &mut Summary) {
        let label = if self.classes.is_some() { "real accuracy" } else { "real rms error" };
        match self.real_score() {
            Some(score) if self.disagrees() => summary.lead(label, score),
            Some(score) => summary.fact(label, score),
            None => {}
        }
    }

    fn add_regime(&self, summary: &mut Summary) {
        summary.fact("regime", self.regime.describe());
        if let Some(unchecked) = &self.unchecked {
            summary.fact("real training", format!("none: {unchecked}"));
        }
        let Some(check) = &self.check else { return };
        let (starts, steps) =
            (count(check.starts, "start"), facts::steps(check.steps, check.optimizer, None));
        let mut real = format!("{starts}, {steps}, loss {}", value(check.training_loss));
        real.extend(
            check
                .accuracy
                .map(|accuracy| format!("; their mean output has accuracy {accuracy:.4}")),
        );
        real.extend(
            check.rmse.map(|rmse| format!("; their mean output has rms error {}", value(rmse))),
        );
        summary.fact("real training", real);
        summary.fact(
            "simulator",
            super::facts::simulation(check.simulator, check.words, check.simulation_error),
        );
        let mut distance = format!("{} of the rms label", rough(check.distance));
        if let Some((gap, noise)) = check.gap.zip(check.gap_noise) {
            distance += &format!(
                "; {} ± {} after allowing for the random starts",
                rough(gap),
                rough(noise)
            );
        }
        summary.fact("distance", distance);
    }

    fn add_baselines(&self, summary: &mut Summary) {
        let Some(baselines) = &self.baselines else { return };
        let score = if self.classes.is_some() { "accuracy" } else { "rms error" };
        let or_dash =
            |number: Option<f64>| number.map_or("-".into(), |number| value(number).to_string());
        let rows = baselines.iter().map(|baseline| {
            let (ridge, error) = (rough(baseline.ridge), value(baseline.leave_one_out_error));
            cells![
                baseline.kernel,
                ridge,
                error,
                or_dash(baseline.label_alignment),
                or_dash(baseline.accuracy.or(baseline.rmse)),
                baseline.score_stderr.map_or("-".into(), |error| rough(error).to_string())
            ]
        });
        let header = cells!["kernel", "ridge", "leave-one-out", "alignment", score, "stderr"];
        summary.table("Baselines, each with its own best ridge", [header].into_iter().chain(rows));
    }

    /// The cells of the summary that follow the mean of a row's output.
    fn spreads(&self, row: usize, output: usize) -> Vec<String> {
        let stderr = self.stderr[(row, output)];
        let stderr = if stderr.is_finite() { rough(stderr).to_string() } else { "unknown".into() };
        let mut cells = cells![stderr, rough(self.deviation(row, output))];
        cells.extend(
            self.probabilities.iter().map(|shares| format!("{:.2}", shares[(row, output)])),
        );
        cells
    }

    /// The standard deviation of one trained network.
    pub(crate) fn deviation(&self, row: usize, output: usize) -> f64 {
        self.output_variance.as_ref().map_or(self.variance[row], |each| each[(row, output)]).sqrt()
    }
}
