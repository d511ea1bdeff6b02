//! What is to be made small, on which rows, and from where.

use qnn_sim::{Resources, SimulatorChoice};
use qnn_train::{Criterion, Learner, Link, Margin, Poles, Shape};
use qntk_kernel::dense::check_finite;

use super::{Loss, TrainOptions};
use crate::labels::{Targets, gives_probabilities};
use crate::{Error, Labels, Mat, MatRef, Model, Result, Ridge, Split, stack};

/// With validation rows, training stops by default once this many steps have gained nothing there, and
/// this many passes over the training rows.
const PATIENT_STEPS: usize = 50;
const PATIENT_PASSES: usize = 5;

/// A [`Criterion`] without its labels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Goal {
    Square,
    CrossEntropy(Link),
    Margin(Margin, Poles),
    Energy,
}

#[derive(Clone, Debug)]
pub(crate) struct Task {
    /// The training rows, the validation rows and the test rows.
    pub(crate) inputs: Mat<f64>,
    /// For the first two kinds of row, with a column for each output of each network.
    pub(crate) labels: Mat<f64>,
    pub(crate) goal: Goal,
    pub(crate) train: Vec<usize>,
    pub(crate) validation: Vec<usize>,
    pub(crate) test: Vec<usize>,
    /// For each start, the training rows that it takes, unless that is all.
    pub(crate) own_rows: Vec<Vec<usize>>,
    /// It is less than the training rows.
    pub(crate) batch: Option<usize>,
    pub(crate) patience: Option<usize>,
    pub(crate) starts: usize,
    /// Those of one start or of each, unless they are to be drawn.
    pub(crate) weights: Vec<Vec<f64>>,
}

impl Task {
    /// Fits the `targets` of a split.
    pub(crate) fn fitting(
        model: &Model,
        split: Split<'_>,
        targets: &Targets,
        options: &TrainOptions,
    ) -> Result<Self> {
        let is_unbounded = model.has_bias() || model.has_readout();
        if options.loss == Loss::Linear && is_unbounded && options.ridge == Ridge::Fixed(0.0) {
            return Err(Error::Training(
                "with a bias or a readout, the linear loss has no least value; take the setting \
                 `loss = hinge`, or give a ridge"
                    .into(),
            ));
        }
        let (mut inputs, mut labels) = (split.train.to_owned(), targets.matrix.clone());
        if let Some((rows, truth)) = &options.validation {
            check_validation(rows.as_ref(), truth, split.train.ncols())?;
            inputs = stack(split.train, rows.as_ref())?;
            labels = stack(labels.as_ref(), targets.like_matrix("validation", truth)?.as_ref())?;
        }
        let (train, labelled) = (split.train.nrows(), labels.nrows());
        let batch = options.batch.filter(|&batch| batch < train);
        let patient = PATIENT_STEPS.max(PATIENT_PASSES * train.div_ceil(batch.unwrap_or(train)));
        let task = Self {
            inputs: stack(inputs.as_ref(), split.test)?,
            goal: goal(options.loss, model, targets, labels.as_ref())?,
            labels,
            train: (0..train).collect(),
            validation: (train..labelled).collect(),
            test: (labelled..labelled + split.test.nrows()).collect(),
            own_rows: Vec::new(),
            batch,
            patience: options.patience.or(options.validation.is_some().then_some(patient)),
            starts: options.starts,
            weights: Vec::new(),
        };
        task.starting_from(model, options, targets.classes.as_deref())
    }

    /// Makes the one output of a model without data small.
    pub(crate) fn minimising(model: &Model, options: &TrainOptions) -> Result<Self> {
        let task = Self {
            inputs: Mat::zeros(1, 0),
            labels: Mat::zeros(1, 1),
            goal: Goal::Energy,
            train: vec![0],
            validation: Vec::new(),
            test: Vec::new(),
            own_rows: Vec::new(),
            batch: None,
            patience: options.patience,
            starts: options.starts,
            weights: Vec::new(),
        };
        task.starting_from(model, options, None)
    }

    fn starting_from(
        mut self,
        model: &Model,
        options: &TrainOptions,
        classes: Option<&[String]>,
    ) -> Result<Self> {
        let Some(weights) = &options.weights else { return Ok(self) };
        let shape = Shape::new(model, self.labels.ncols());
        self.weights = weights.starts(shape, self.labels.ncols() / shape.outputs, classes)?;
        match self.weights.len() {
            1 => Ok(self),
            starts if [1, starts].contains(&self.starts) => Ok(Self { starts, ..self }),
            starts => Err(Error::Training(format!(
                "the weights hold {starts} starts, and training goes on from each; leave out the \
                 setting `starts`"
            ))),
        }
    }

    /// The training rows of a start.
    pub(crate) fn rows_of(&self, start: usize) -> &[usize] {
        self.own_rows.get(start).unwrap_or(&self.train)
    }

    pub(crate) fn rows_a_step(&self) -> usize {
        self.batch.unwrap_or(self.rows_of(0).len())
    }

    /// Whether the networks of a start must take their steps together.
    pub(super) fn ties_networks(&self) -> bool {
        matches!(self.goal, Goal::CrossEntropy(_)) || !self.validation.is_empty()
    }

    /// For these `labels`, which are some columns of its own.
    pub(super) fn criterion<'a>(&self, labels: MatRef<'a, f64>) -> Criterion<'a> {
        match self.goal {
            Goal::Square => Criterion::Square(labels),
            Goal::CrossEntropy(link) => Criterion::CrossEntropy(labels, link),
            Goal::Margin(margin, poles) => Criterion::Margin(labels, margin, poles),
            Goal::Energy => Criterion::Outputs,
        }
    }

    pub(crate) fn learner(
        &self,
        model: &Model,
        simulator: SimulatorChoice,
        resources: &Resources,
    ) -> Result<Learner> {
        Ok(Learner::new(model, self.inputs.as_ref(), self.labels.ncols(), simulator, resources)?)
    }
}

fn check_validation(rows: MatRef<'_, f64>, labels: &Labels, columns: usize) -> Result<()> {
    labels.check("validation", rows.nrows())?;
    check_finite("the validation set", rows)?;
    if rows.nrows() == 0 || rows.ncols() != columns {
        return Err(Error::Data(format!(
            "there are {} validation rows of {} columns; give at least one, with the {columns} columns of \
             the training rows",
            rows.nrows(),
            rows.ncols()
        )));
    }
    Ok(())
}

/// The `labels` are those of the `targets`, and of any validation rows.
fn goal(loss: Loss, model: &Model, targets: &Targets, labels: MatRef<'_, f64>) -> Result<Goal> {
    let refuse = |cause: &str| {
        Err(Error::Training(format!(
            "{cause}; add the setting `classify`, or take the square loss"
        )))
    };
    let (has_classes, are_probabilities) = (targets.classes.is_some(), gives_probabilities(model));
    let margin = match loss {
        Loss::Square => return Ok(Goal::Square),
        Loss::CrossEntropy if !has_classes => {
            return refuse("the cross-entropy needs classes, and these labels are numbers");
        }
        Loss::CrossEntropy => {
            return Ok(Goal::CrossEntropy(match (targets.levels, are_probabilities) {
                (None, false) => Link::Softmax,
                (None, true) => Link::Shares,
                (Some(levels), false) => {
                    Link::Logistic { threshold: levels.threshold(), margin: levels.margin() }
                }
                (Some(_), true) => Link::Probability,
            }));
        }
        Loss::Hinge => Margin::Hinge,
        Loss::Linear => Margin::Linear,
    };
    if !has_classes
        && labels.col_iter().flat_map(|column| column.iter()).any(|label| label.abs() != 1.0)
    {
        return refuse(&format!(
            "the {loss} loss needs classes or labels of -1 and 1, and these are other numbers"
        ));
    }
    let negative = match targets.levels {
        Some(levels) => levels.first,
        None if has_classes && are_probabilities => 0.0,
        None => -1.0,
    };
    Ok(Goal::Margin(margin, Poles { negative, positive: 1.0 }))
}
