use super::summary::cells;
use super::{Column, Report, Sheet, Summary, facts};
use crate::wording::{count, list, power_of_ten, rough, value};
use crate::{BaselineScore, CandidateScore, CompareReport, Decay, DecayKind, Mat, Metric, Recipe};

/// What stands in a summary for a figure that is unknown.
const UNKNOWN: &str = "?";

/// An error below this share of a figure lies beyond the digits that are shown.
const UNSEEN_ERROR: f64 = 1e-6;

impl Report for CompareReport {
    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        let mut tied = self.scored().filter(|row| row.tied_with_best).map(|row| row.name.as_str());
        summary.fact("best", tied.next().unwrap_or_default());
        if self.scored().count() > 1 {
            summary.fact("tied with it", list(&Vec::from_iter(tied)));
        }
        summary.fact("score", self.describe_score());
        if let Some(recipe) = &self.training {
            summary.fact("training", describe_recipe(recipe));
        }
        if let Some(decay) = &self.decay {
            summary.fact("decay", decay.describe());
        }
        summary.fact("work", format!("{} s of one core, as counted", rough(self.core_seconds)));
        if self.metric != Metric::Gradient {
            self.add_scores(&mut summary);
        }
        self.add_costs(&mut summary);
        self.add_baselines(&mut summary);
        summary
    }

    fn sheet(&self) -> Sheet<'_> {
        type Cell<T> = fn(&CandidateScore) -> T;

        let rows = &self.candidates;
        let text = |cell: Cell<Option<String>>| {
            Column::Text(rows.iter().map(|row| cell(row).unwrap_or_default()).collect())
        };
        let numbers = |cell: Cell<Option<f64>>| Column::Optional(rows.iter().map(cell).collect());
        let counts = |cell: Cell<Option<usize>>| {
            Column::Optional(rows.iter().map(|row| Some(cell(row)? as f64)).collect())
        };
        let mut sheet = Sheet::default();
        for (name, column) in [
            ("name", text(|row| Some(row.name.clone()))),
            ("score", numbers(|row| row.score)),
            ("score_stderr", numbers(|row| row.score_stderr)),
            ("basis", text(|row| Some(row.basis?.to_string()))),
            ("starts", counts(|row| row.starts)),
            ("tied_with_best", Column::Truths(rows.iter().map(|row| row.tied_with_best).collect())),
            ("ridge", numbers(|row| row.ridge)),
            ("regime", text(|row| Some(row.regime?.to_string()))),
            ("test_score", numbers(|row| row.test_score)),
            ("test_score_stderr", numbers(|row| row.test_score_stderr)),
            ("qubits", counts(|row| row.qubits)),
            ("parameters", counts(|row| row.parameters)),
            ("two_qubit_gates", counts(|row| row.two_qubit_gates)),
            ("gradient", numbers(|row| row.gradient)),
            ("gradient_stderr", numbers(|row| row.gradient_stderr)),
            ("log10_gradient", numbers(|row| row.log10_gradient)),
            ("shots_per_step", numbers(|row| row.shots_per_step)),
            ("error", text(|row| row.error.clone())),
        ] {
            sheet.add(name, column);
        }
        sheet
    }

    /// The score and its error, for each candidate that has one. An unknown error is infinite.
    fn array(&self) -> Mat<f64> {
        let rows = Vec::from_iter(self.scored().map(|row| [row.score, row.score_stderr]));
        Mat::from_fn(rows.len(), 2, |row, column| rows[row][column].unwrap_or(f64::INFINITY))
    }
}

impl CompareReport {
    pub(crate) fn scored(&self) -> impl Iterator<Item = &CandidateScore> + Clone {
        self.candidates.iter().filter(|row| row.score.is_some())
    }

    pub(crate) fn metric_name(&self) -> &'static str {
        match self.metric {
            Metric::Accuracy => "accuracy",
            Metric::Rmse => "rms error",
            Metric::Gradient => "mean square gradient",
        }
    }

    pub(crate) fn describe_score(&self) -> String {
        let name = self.metric_name();
        match self.folds {
            Some(folds) => format!(
                "{name} of one network, on {folds} folds of {}, seed {}",
                count(self.rows, "training row"),
                self.seed
            ),
            None => format!("{name} at the start, averaged over the parameters that are not dead"),
        }
    }

    fn has_test_scores(&self) -> bool {
        self.candidates.iter().any(|row| row.test_score.is_some())
    }

    fn add_scores(&self, summary: &mut Summary) {
        let has_own_ridges = self.training.is_some_and(|recipe| recipe.ridge.is_none());
        let mut header = cells!["", self.metric_name(), "tied", "basis", "starts", "regime"];
        header.extend(has_own_ridges.then(|| "ridge".into()));
        header.extend(self.has_test_scores().then(|| "on test rows".into()));
        let row = |row: &CandidateScore| {
            if row.score.is_none() {
                return cells![row.name, "refused"];
            }
            let mut cells = cells![
                row.name,
                with_error(row.score, row.score_stderr),
                yes_or_no(row.tied_with_best),
                or_unknown(row.basis),
                row.starts.map_or(String::new(), |starts| starts.to_string()),
                or_unknown(row.regime)
            ];
            cells.extend(has_own_ridges.then(|| or_unknown(row.ridge.map(value))));
            cells.extend(
                self.has_test_scores().then(|| with_error(row.test_score, row.test_score_stderr)),
            );
            cells
        };
        let rows = [header].into_iter().chain(self.candidates.iter().map(row));
        summary.table("Candidates, best first", rows);
    }

    fn add_costs(&self, summary: &mut Summary) {
        let header =
            cells!["", "qubits", "parameters", "two-qubit gates", "gradient", "shots a step"];
        let row = |row: &CandidateScore| {
            let gradient = match (row.gradient, row.log10_gradient) {
                (Some(size), Some(log10)) if !size.is_normal() => power_of_ten(log10),
                (size, _) => with_error(size, row.gradient_stderr),
            };
            cells![
                row.name,
                or_unknown(row.qubits),
                or_unknown(row.parameters),
                or_unknown(row.two_qubit_gates),
                gradient,
                or_unknown(row.shots_per_step.map(rough))
            ]
        };
        let title = match self.metric {
            Metric::Gradient => "Candidates, largest gradient first",
            _ => "Costs",
        };
        summary.table(title, [header].into_iter().chain(self.scored().map(row)));
    }

    fn add_baselines(&self, summary: &mut Summary) {
        let name = |row: &BaselineScore| match &row.encoding_of[..] {
            [] => row.kernel.to_owned(),
            [only] => format!("{}, encoding of {only}", row.kernel),
            [first, rest @ ..] => {
                format!("{}, encoding of {first} and {} more", row.kernel, rest.len())
            }
        };
        let mut header = cells!["", self.metric_name(), "against the best"];
        header.extend(self.has_test_scores().then(|| "on test rows".into()));
        let scored = self.baselines.iter().filter(|row| row.score.is_some()).map(|row| {
            let score = with_error(row.score, row.score_stderr);
            let standing = match (row.score > self.candidates[0].score, self.metric) {
                _ if row.tied_with_best => "tied",
                (true, Metric::Accuracy) | (false, Metric::Rmse) => "better",
                _ => "worse",
            };
            let mut cells = cells![name(row), score, standing];
            cells.extend(
                self.has_test_scores().then(|| with_error(row.test_score, row.test_score_stderr)),
            );
            cells
        });
        let rows = Vec::from_iter([header].into_iter().chain(scored));
        if rows.len() > 1 {
            summary.table("Kernel methods on the same folds", rows);
        }
        for pair in
            self.baselines.chunk_by(|a, b| (&a.encoding_of, &a.error) == (&b.encoding_of, &b.error))
        {
            if let ([first @ .., last], Some(error)) = (pair, &pair[0].error) {
                let others =
                    String::from_iter(first.iter().map(|row| format!("{} and ", row.kernel)));
                summary.remark(format!("Not computed: {others}{}: {error}", name(last)));
            }
        }
    }
}

impl Decay {
    pub(crate) fn describe(&self) -> String {
        let step = match self.against {
            "qubits" => "qubit",
            "layers" => "layer",
            _ => "unit of size",
        };
        let exponential = self.exponential.map(|fit| {
            format!(
                "a factor of {} for each {step}",
                with_error(Some(fit.rate), Some(fit.rate_stderr))
            )
        });
        let polynomial = self.polynomial.map(|fit| {
            format!(
                "{} to the power {}",
                self.against,
                with_error(Some(fit.rate), Some(fit.rate_stderr))
            )
        });
        match (self.kind, exponential, polynomial) {
            (DecayKind::Exponential, Some(law), _) => format!("exponential: {law}"),
            (DecayKind::Polynomial, _, Some(law)) => format!("polynomial: {law}"),
            (DecayKind::None, ..) => {
                format!("none: the gradient does not fall with the {}", self.against)
            }
            (_, Some(exponential), Some(polynomial)) if self.sizes.len() > 2 => format!(
                "cannot tell {exponential} from {polynomial}, or from neither; add more sizes, further apart"
            ),
            _ => "cannot tell; it takes three sizes above 0 whose gradients are resolved".into(),
        }
    }
}

fn describe_recipe(recipe: &Recipe) -> String {
    let steps = facts::steps(recipe.steps, recipe.optimizer, recipe.learning_rate);
    let batches = recipe.batch.map_or(String::new(), |batch| format!(" in batches of {batch}"));
    let ridge = recipe.ridge.map_or("chosen for each".into(), |ridge| value(ridge).to_string());
    format!("up to {steps}{batches}, {} loss, ridge {ridge}", recipe.objective)
}

fn with_error(number: Option<f64>, stderr: Option<f64>) -> String {
    match (number, stderr) {
        (None, _) => UNKNOWN.into(),
        (Some(number), Some(stderr)) if stderr <= UNSEEN_ERROR * number.abs() => {
            value(number).to_string()
        }
        (Some(number), _) => format!("{} ± {}", value(number), or_unknown(stderr.map(rough))),
    }
}

fn or_unknown(figure: Option<impl ToString>) -> String {
    figure.map_or(UNKNOWN.into(), |figure| figure.to_string())
}

fn yes_or_no(truth: bool) -> &'static str {
    if truth { "yes" } else { "no" }
}
