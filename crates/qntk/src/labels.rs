mod levels;

use std::collections::{BTreeSet, HashMap};

pub(crate) use levels::{Levels, gives_probabilities};
use qntk_kernel::dense::{check_finite, check_size};

use crate::warning::some_of;
use crate::wording::{count, list, quote};
use crate::{Error, Estimator, Mat, MatRef, Model, Result, Warning, WarningKind};

/// What a network should output on each row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Labels {
    /// Numbers, as rows × outputs.
    Values(Mat<f64>),
    /// The name of each row's class. Classes go in numeric order if all names are numbers, and else
    /// in the order of the text.
    ///
    /// One observable tells two classes apart by itself: they stand at −1 and 1, or at 0 and 1 if it
    /// is a probability. Otherwise they are fitted one-hot, with an output for each class.
    Classes(Vec<String>),
}

impl Labels {
    /// One number for each row.
    pub fn values(values: &[f64]) -> Self {
        Self::Values(Mat::from_fn(values.len(), 1, |row, _| values[row]))
    }

    /// One class for each row.
    pub fn classes(names: impl IntoIterator<Item = impl ToString>) -> Self {
        Self::Classes(names.into_iter().map(|name| name.to_string()).collect())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self {
            Self::Values(values) => values.nrows(),
            Self::Classes(names) => names.len(),
        }
    }

    /// Those of some rows.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::Values(values) => Self::Values(crate::matrix::select_rows(values.as_ref(), rows)),
            Self::Classes(names) => Self::classes(rows.iter().map(|&row| &names[row])),
        }
    }

    /// Checks that these are labels for so many `rows` of the `kind` named.
    pub(crate) fn check(&self, kind: &str, rows: usize) -> Result<()> {
        if self.rows() != rows {
            return Err(Error::Data(format!(
                "there are {rows} {kind} rows and {} labels; give one label for each row",
                self.rows()
            )));
        }
        match self {
            Self::Values(values) if values.ncols() == 0 => Err(gp_mean::Error::NoOutputs.into()),
            Self::Values(values) => Ok(check_finite("the label matrix", values.as_ref())?),
            Self::Classes(_) => Ok(()),
        }
    }

    /// The number of outputs, or `None` for classes.
    pub(crate) fn outputs(&self) -> Option<usize> {
        match self {
            Self::Values(values) => Some(values.ncols()),
            Self::Classes(_) => None,
        }
    }
}

/// The distinct names in the order of the outputs, and the output of each row.
pub(crate) fn number_classes(names: &[String]) -> (Vec<String>, Vec<usize>) {
    let mut classes: Vec<&String> = BTreeSet::from_iter(names).into_iter().collect();
    let number = |name: &str| name.parse::<f64>().unwrap_or(f64::NAN);
    if classes.iter().all(|name| number(name).is_finite()) {
        classes.sort_by(|a, b| number(a).total_cmp(&number(b)));
    }
    let outputs: HashMap<&String, usize> = classes.iter().copied().zip(0..).collect();
    (classes.into_iter().cloned().collect(), names.iter().map(|name| outputs[name]).collect())
}

/// The matrix for rows of these of so many `classes`: one column at the `levels`, or else one-hot.
fn class_matrix(of_rows: &[usize], classes: usize, levels: Option<Levels>) -> Mat<f64> {
    match levels {
        Some(Levels { first, second }) => {
            Mat::from_fn(of_rows.len(), 1, |i, _| [first, second][of_rows[i]])
        }
        None => Mat::from_fn(of_rows.len(), classes, |i, j| (of_rows[i] == j).into()),
    }
}

/// The place of the largest value, and the first of them in a tie.
pub(crate) fn largest(values: impl Iterator<Item = f64>) -> usize {
    let larger = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values.enumerate().reduce(larger).map_or(0, |(place, _)| place)
}

/// The standard error of an `accuracy` on so many `rows`. With two more right and two more wrong rows, a
/// perfect score has an error too.
pub(crate) fn accuracy_stderr(accuracy: f64, rows: f64) -> f64 {
    let (right, rows) = (accuracy * rows + 2.0, rows + 4.0);
    (right / rows * (1.0 - right / rows) / rows).sqrt()
}

/// Training labels as the matrix that is fitted.
#[derive(Clone, Debug)]
pub(crate) struct Targets {
    pub(crate) matrix: Mat<f64>,
    pub(crate) classes: Option<Vec<String>>,
    /// Where the classes stand, if there are two and the matrix has one column.
    pub(crate) levels: Option<Levels>,
}

/// How well outputs match test labels. Classes have an accuracy, and values an error.
#[derive(Default)]
pub(crate) struct Score {
    pub(crate) accuracy: Option<f64>,
    pub(crate) rmse: Option<f64>,
}

/// The same for each of several networks.
pub(crate) struct Scores {
    pub(crate) accuracies: Option<Vec<f64>>,
    pub(crate) rmses: Option<Vec<f64>>,
}

impl Targets {
    /// The labels as this `model` fits them.
    pub(crate) fn new(labels: &Labels, model: &Model) -> Result<Self> {
        let targets = Self::with_levels(labels, Levels::of(model))?;
        targets.check_count(model.outputs()).map(|()| targets)
    }

    /// The same for a stored fit of so many `columns`, which may have a network for each of two classes.
    pub(crate) fn as_fitted(labels: &Labels, model: &Model, columns: usize) -> Result<Self> {
        let targets = Self::with_levels(labels, Levels::of(model).filter(|_| columns == 1))?;
        targets.check_count(model.outputs()).map(|()| targets)
    }

    /// Two classes stand at the `levels`, if those are given. All other classes are one-hot.
    pub(crate) fn with_levels(labels: &Labels, levels: Option<Levels>) -> Result<Self> {
        let names = match labels {
            Labels::Values(values) => {
                return Ok(Self { matrix: values.clone(), classes: None, levels: None });
            }
            Labels::Classes(names) => names,
        };
        let (classes, outputs) = number_classes(names);
        check_size(names.len(), classes.len())?;
        let levels = levels.filter(|_| classes.len() == 2);
        let matrix = class_matrix(&outputs, classes.len(), levels);
        Ok(Self { matrix, classes: Some(classes), levels })
    }

    /// Labels of other rows, in the form of the matrix.
    pub(crate) fn like_matrix(&self, kind: &str, labels: &Labels) -> Result<Mat<f64>> {
        match (labels, &self.classes) {
            (Labels::Values(values), None) if values.ncols() == self.matrix.ncols() => {
                Ok(values.clone())
            }
            (Labels::Classes(names), Some(classes)) => {
                let outputs: HashMap<&String, usize> = classes.iter().zip(0..).collect();
                let output = |name: &String| {
                    outputs.get(name).copied().ok_or_else(|| {
                        Error::Data(format!(
                            "the {kind} rows hold the class {}, which no training row has; check that \
                             both sets spell their classes alike",
                            quote(name)
                        ))
                    })
                };
                let outputs = names.iter().map(output).collect::<Result<Vec<_>>>()?;
                Ok(class_matrix(&outputs, classes.len(), self.levels))
            }
            _ => Err(Error::Data(format!(
                "the training labels and the {kind} labels differ in form; give both as classes, or \
                 as the same number of columns"
            ))),
        }
    }

    /// Outputs as a report gives them, with a column for each class. One output for two classes is
    /// the second column, and the first is its mirror image about the threshold.
    pub(crate) fn reported(&self, outputs: MatRef<'_, f64>) -> Mat<f64> {
        let Some(levels) = self.levels else { return outputs.to_owned() };
        let both = |output: f64| [2.0 * levels.threshold() - output, output];
        Mat::from_fn(outputs.nrows(), 2, |row, class| both(outputs[(row, 0)])[class])
    }

    /// The same for their `errors`, which a mirror image shares.
    pub(crate) fn for_each_reported(&self, errors: MatRef<'_, f64>) -> Mat<f64> {
        match self.levels {
            Some(_) => Mat::from_fn(errors.nrows(), 2, |row, _| errors[(row, 0)]),
            None => errors.to_owned(),
        }
    }

    /// Checks that they suit the outputs of an estimator's kernel.
    pub(crate) fn check_outputs(&self, estimator: &Estimator) -> Result<()> {
        let columns = self.matrix.ncols();
        if columns > 1 && estimator.settings().last_layer(estimator.model())?.couples_outputs() {
            return Err(Error::Data(format!(
                "a readout whose weights do not have the mean 0 couples the {columns} outputs; give it \
                 the mean 0 in the setting `init`, and the means of all its weights in the setting `centre`"
            )));
        }
        self.check_count(estimator.outputs())
    }

    /// One output serves any number of columns.
    fn check_count(&self, outputs: usize) -> Result<()> {
        let columns = self.matrix.ncols();
        if outputs == 1 || outputs == columns {
            return Ok(());
        }
        let (kind, found) = match &self.classes {
            Some(classes) => ("class", format!("{} ({})", count(columns, "class"), list(classes))),
            None => ("column", count(columns, "column")),
        };
        Err(Error::Data(format!(
            "the model has {outputs} outputs, but the training labels have {found}; give one \
             observable for each {kind}, or add the setting `readout`"
        )))
    }

    /// The size of a typical label.
    pub(crate) fn rms(&self) -> f64 {
        crate::matrix::rms(self.matrix.as_ref())
    }

    /// The class of each row's largest reported output, and the first of them in a tie.
    pub(crate) fn decide(&self, outputs: MatRef<'_, f64>) -> Option<Vec<String>> {
        let (classes, outputs) = (self.classes.as_ref()?, self.reported(outputs));
        Some(outputs.row_iter().map(|row| classes[largest(row.iter().copied())].clone()).collect())
    }

    pub(crate) fn score(&self, outputs: MatRef<'_, f64>, truth: Option<&Labels>) -> Result<Score> {
        let (mut score, rows) = (Score::default(), outputs.nrows() as f64);
        match truth.filter(|truth| truth.rows() > 0) {
            Some(Labels::Classes(names)) => {
                score.accuracy = self.decide(outputs).map(|decided| {
                    decided.iter().zip(names).filter(|(a, b)| a == b).count() as f64 / rows
                });
            }
            Some(Labels::Values(values)) => {
                let rmse = (outputs - values).norm_l2() / (rows * outputs.ncols() as f64).sqrt();
                check_finite("the test error", crate::rows(&[rmse], 1)?)?;
                score.rmse = Some(rmse);
            }
            None => {}
        }
        Ok(score)
    }

    /// The score of each of several sets of `outputs`.
    pub(crate) fn scores(&self, outputs: &[Mat<f64>], truth: Option<&Labels>) -> Result<Scores> {
        let each = outputs.iter().map(|outputs| self.score(outputs.as_ref(), truth));
        let each = each.collect::<Result<Vec<_>>>()?;
        Ok(Scores {
            accuracies: each.iter().map(|score| score.accuracy).collect(),
            rmses: each.iter().map(|score| score.rmse).collect(),
        })
    }

    /// A warning if the test labels hold classes that the training labels lack.
    pub(crate) fn unseen_classes(&self, truth: Option<&Labels>) -> Option<Warning> {
        let Labels::Classes(names) = truth? else { return None };
        let known = BTreeSet::from_iter(self.classes.as_ref()?);
        let names = BTreeSet::from_iter(names);
        let unseen = Vec::from_iter(names.difference(&known).map(|name| name.as_str()));
        let message = format!(
            "the test rows hold classes that no training row has ({}), and those rows count as \
             wrong; check that both sets spell their classes alike",
            some_of(&unseen)
        );
        (!unseen.is_empty()).then(|| Warning::new(WarningKind::UnseenClass, message))
    }
}
