use super::summary::{SHOWN, cells};
use super::{Report, Sheet, Summary, facts};
use crate::wording::{count, rough, value};
use crate::{EvaluateReport, Mat};

impl Report for EvaluateReport {
    fn summary(&self) -> Summary {
        let (mut summary, (rows, outputs)) = (Summary::default(), self.values.shape());
        summary.fact(
            "model",
            format!("{}, {}", count(self.qubits, "qubit"), count(self.parameters, "parameter")),
        );
        if self.networks > 1 {
            summary.fact("networks", format!("{}, one for each output", self.networks));
        }
        summary.fact(
            "simulator",
            facts::simulation(self.simulator, self.words, self.simulation_error),
        );
        if let Some(error) = self.gradient_error.filter(|_| self.words.is_some()) {
            summary.fact(
                "gradient error",
                error.map_or("unknown".into(), |error| format!("about {}", rough(error))),
            );
        }
        let shown = [rows, outputs].map(|all| all.min(SHOWN));
        let lengths =
            [("gradient length", &self.gradients), ("data gradient length", &self.data_gradients)];
        let lengths = Vec::from_iter(
            lengths.into_iter().filter_map(|(name, all)| Some((name, all.as_ref()?))),
        );
        let mut header = cells!["row"];
        header.extend((0..shown[1]).map(|output| self.with_output("value", output)));
        header.extend(lengths.iter().map(|(name, _)| name.to_string()));
        let line = |row: usize| {
            let values = (0..shown[1]).map(|output| self.values[(row, output)]);
            let lengths =
                lengths.iter().map(|(_, all)| all.subrows(row * outputs, outputs).norm_l2());
            [row.to_string()]
                .into_iter()
                .chain(values.chain(lengths).map(|number| value(number).to_string()))
                .collect()
        };
        let part = (shown != [rows, outputs])
            .then(|| format!("{} of {}", shown[0] * shown[1], rows * outputs));
        summary.excerpt("Outputs", part, [header].into_iter().chain((0..shown[0]).map(line)));
        summary
    }

    /// A row for each input. Each output has a column, and then one for each of its derivatives.
    fn sheet(&self) -> Sheet<'_> {
        let (mut sheet, (rows, outputs)) = (Sheet::default(), self.values.shape());
        for output in 0..outputs {
            sheet.numbers(self.with_output("value", output), self.values.col_as_slice(output));
        }
        for (names, gradients) in
            [(&self.weight_names, &self.gradients), (&self.data_names, &self.data_gradients)]
        {
            let Some(gradients) = gradients else { continue };
            for output in 0..outputs {
                for (column, name) in names.iter().enumerate() {
                    let derivatives =
                        (0..rows).map(|row| gradients[(row * outputs + output, column)]);
                    sheet.numbers(
                        format!("{}/d_{name}", self.with_output("d_value", output)),
                        Vec::from_iter(derivatives),
                    );
                }
            }
        }
        sheet
    }

    fn array(&self) -> Mat<f64> {
        self.values.clone()
    }
}

impl EvaluateReport {
    /// A name, with the number of an output where there are several.
    pub(crate) fn with_output(&self, name: &str, output: usize) -> String {
        if self.values.ncols() > 1 { format!("{name}_{output}") } else { name.into() }
    }
}
