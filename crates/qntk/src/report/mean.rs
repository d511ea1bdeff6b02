//! The mean of a prediction. The whole report begins with the same facts and columns.

use super::summary::{SHOWN, cells};
use super::{Column, Report, Sheet, Summary, facts};
use crate::wording::{count, list, value};
use crate::{Describe, Labels, Mat, MeanReport};

impl<H: Describe> Report for MeanReport<H> {
    fn summary(&self) -> Summary {
        let mut summary = self.opening(None);
        self.add_classes(&mut summary);
        if self.is_sampled() {
            summary.fact("sampling", "standard errors unknown, as only the mean was asked for");
        }
        facts::add_guarantee(&mut summary, self.guarantee.as_ref());
        self.add_score(&mut summary);
        self.add_predictions(&mut summary, Vec::new(), |_, _| Vec::new());
        summary
    }

    fn sheet(&self) -> Sheet<'_> {
        self.sheet_of([("mean", &self.mean)])
    }

    fn array(&self) -> Mat<f64> {
        self.mean.clone()
    }
}

impl<H: Describe> MeanReport<H> {
    pub(super) fn is_sampled(&self) -> bool {
        self.header.of_circuit().is_some_and(|header| header.samples > 0)
    }

    /// The name of each column of the mean.
    pub(crate) fn names(&self) -> &[String] {
        self.classes.as_ref().unwrap_or(&self.output_names)
    }

    /// The column of the mean that belongs to a class.
    pub(crate) fn output_of(&self, name: &str) -> Option<usize> {
        self.names().iter().position(|class| class == name)
    }

    /// The method, the model and the training, with the kernel's `rank` if that is known.
    pub(super) fn opening(&self, rank: Option<usize>) -> Summary {
        let mut summary = facts::begin(&self.header);
        let time = self.time.map_or("to convergence".into(), |time| {
            format!("for time {} at rate {}", value(time), value(self.learning_rate))
        });
        let rank = rank.map(|rank| format!("rank {rank}, ")).unwrap_or_default();
        summary.fact("training", format!("{}, {rank}{time}", count(self.train_rows, "row")));
        let choice = self
            .leave_one_out_error
            .map(|error| format!(", for the least leave-one-out error, {}", value(error)));
        summary.fact("ridge", format!("{}{}", value(self.ridge), choice.unwrap_or_default()));
        summary
    }

    pub(super) fn add_classes(&self, summary: &mut Summary) {
        if let Some(classes) = &self.classes {
            summary.fact("classes", format!("{}: {}", classes.len(), list(classes)));
        }
    }

    pub(super) fn add_score(&self, summary: &mut Summary) {
        let rows = self.mean.nrows();
        if let Some(accuracy) = self.accuracy {
            let right = (accuracy * rows as f64).round();
            summary.fact("accuracy", format!("{accuracy:.4} ({right} of {rows})"));
        }
        if let Some(rmse) = self.rmse {
            summary.fact("rms error", format!("{} on {}", value(rmse), count(rows, "test row")));
        }
    }

    /// The first test rows, each with its winning class or its first output. More columns have these
    /// `headings`, and `more` gives their cells for a row and an output.
    pub(super) fn add_predictions(
        &self,
        summary: &mut Summary,
        headings: Vec<String>,
        more: impl Fn(usize, usize) -> Vec<String>,
    ) {
        let rows = self.mean.nrows();
        if rows == 0 {
            return;
        }
        let mut header = match &self.classes {
            Some(_) => cells!["row", "predicted", "output"],
            None => cells!["row", format!("mean of {}", self.output_names[0])],
        };
        header
            .extend(headings.into_iter().chain(self.test_labels.is_some().then(|| "label".into())));
        let line = |row: usize| {
            let predicted = self.predicted.as_ref().map(|predicted| &predicted[row]);
            let output = predicted.and_then(|class| self.output_of(class)).unwrap_or(0);
            let mut cells = cells![row];
            cells.extend(predicted.cloned());
            cells.push(value(self.mean[(row, output)]).to_string());
            cells.extend(more(row, output));
            cells.extend(self.test_labels.as_ref().map(|labels| match labels {
                Labels::Classes(classes) => classes[row].clone(),
                Labels::Values(values) => value(values[(row, 0)]).to_string(),
            }));
            cells
        };
        let part = (rows > SHOWN).then(|| format!("first {SHOWN} of {rows}"));
        summary.excerpt(
            "Predictions",
            part,
            [header].into_iter().chain((0..rows.min(SHOWN)).map(line)),
        );
    }

    /// The predicted classes, and a column for each output of each of these quantities.
    pub(super) fn sheet_of<'a>(
        &self,
        quantities: impl IntoIterator<Item = (&'a str, &'a Mat<f64>)>,
    ) -> Sheet<'a> {
        let mut sheet = Sheet::default();
        if let Some(predicted) = &self.predicted {
            sheet.add("predicted", Column::Text(predicted.clone()));
        }
        for (quantity, matrix) in quantities {
            let alone = matrix.ncols() == 1 && self.classes.is_none();
            for (output, name) in self.names().iter().enumerate() {
                let name = if alone { quantity.into() } else { format!("{quantity}_{name}") };
                sheet.numbers(name, matrix.col_as_slice(output));
            }
        }
        sheet
    }
}
