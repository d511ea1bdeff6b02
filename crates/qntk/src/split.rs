use qnn_circuit::bound::{Breadth, Survey};
use qnn_train::Shape;
use qntk_kernel::dense::check_finite;

use crate::labels::Targets;
use crate::{Error, Labels, Mat, MatRef, Model, Result, stack};

/// Training rows with their labels, and the test rows on which to predict.
#[derive(Clone, Copy, Debug)]
pub struct Split<'a> {
    pub(crate) train: MatRef<'a, f64>,
    pub(crate) labels: &'a Labels,
    pub(crate) test: MatRef<'a, f64>,
    pub(crate) test_labels: Option<&'a Labels>,
}

impl<'a> Split<'a> {
    /// Checks that the parts fit together. `test` may have no rows.
    ///
    /// # Errors
    /// If there is no training row, the shapes disagree, or a number is not finite.
    pub fn new(train: MatRef<'a, f64>, labels: &'a Labels, test: MatRef<'a, f64>) -> Result<Self> {
        if train.nrows() == 0 {
            return Err(gp_mean::Error::NoRows.into());
        }
        labels.check("training", train.nrows())?;
        if train.ncols() != test.ncols() {
            return Err(Error::Data(format!(
                "the training rows have {} columns and the test rows {}; give both the same columns",
                train.ncols(),
                test.ncols()
            )));
        }
        check_finite("the training set", train)?;
        check_finite("the test set", test)?;
        Ok(Self { train, labels, test, test_labels: None })
    }

    /// Adds the true labels of the test rows, against which predictions are scored.
    ///
    /// # Errors
    /// Unless there is one for each test row, of the same kind as the training labels.
    pub fn with_test_labels(self, labels: &'a Labels) -> Result<Self> {
        labels.check("test", self.test.nrows())?;
        if labels.outputs() != self.labels.outputs() {
            let kind = |labels: &Labels| match labels.outputs() {
                None => "classes".to_owned(),
                Some(1) => "one number a row".to_owned(),
                Some(outputs) => format!("{outputs} numbers a row"),
            };
            return Err(Error::Data(format!(
                "the training labels are {} and the test labels are {}; give both the same form",
                kind(self.labels),
                kind(labels)
            )));
        }
        Ok(Self { test_labels: Some(labels), ..self })
    }

    /// The training rows and then the test rows: the inputs of the estimate that
    /// a [`PredictJob`](crate::PredictJob) takes.
    ///
    /// # Errors
    /// If they are too many for one matrix.
    pub fn inputs(&self) -> Result<Mat<f64>> {
        stack(self.train, self.test)
    }

    /// How many networks of this model [`train`](crate::train) trains from each start.
    ///
    /// # Errors
    /// If the labels do not suit the model's outputs.
    pub fn networks(&self, model: &Model) -> Result<usize> {
        let columns = Targets::new(self.labels, model)?.matrix.ncols();
        Ok(columns / Shape::new(model, columns).outputs)
    }

    /// The breadth of a model at those inputs.
    pub(crate) fn breadth(&self, model: &Model) -> Result<Breadth> {
        let inputs = self.inputs()?;
        Ok(match model.is_plain() {
            true => Breadth::of(&model.bind(&inputs)?),
            false => Survey::new(model, &inputs)?.breadth(),
        })
    }
}
