//! The outputs of networks before and after their training, with the errors of any truncation.

use qnn_sim::{Accuracy, Wanted};
use qnn_train::{Criterion, NetworkLoss, Objective, Point};

use super::task::Goal;
use super::trainer::{Group, Trained, Trainer};
use crate::{Mat, Result};

/// Derivatives of the outputs, as shares of the labels. No optimiser leaves a start whose are below the
/// first, and a trained network whose are below the second owes nothing to its circuit.
const FLAT_AT_THE_START: f64 = 1e-13;
const FLAT_AT_THE_END: f64 = 1e-6;

/// The trained networks of all starts.
#[derive(Debug)]
pub(crate) struct Finished {
    /// For each start, test rows × outputs.
    pub(crate) outputs: Vec<Mat<f64>>,
    pub(crate) accuracy: Accuracy,
    /// The most by which truncation made a start's last loss seem other than it is, over the size of its losses.
    pub(crate) misjudged: f64,
}

impl Trainer<'_> {
    /// What is to be reported of each start, whose loss is from here on that of its parameters on all
    /// its rows. Where the simulator truncates, both come from a fresh and larger tape.
    pub(crate) fn finish(&self, starts: &mut [Trained]) -> Result<Finished> {
        self.check_in_reach(starts.iter().map(|start| Ok(start.theta.clone())), FLAT_AT_THE_END)?;
        self.finish_by(starts, |theta, rows| {
            let found = self.learner.evaluate(theta, rows, Wanted::ValuesAfterTraining)?;
            Ok((found.values, found.accuracy))
        })
    }

    /// The same with no wait for larger tapes, and so with an unknown error if it truncates.
    pub(super) fn finish_at_once(&self, starts: &mut [Trained]) -> Result<Finished> {
        let unknown =
            Accuracy { error: None, gradient_error: None, is_precise: false, ..Accuracy::EXACT };
        let accuracy = if self.learner.is_exact() { Accuracy::EXACT } else { unknown };
        self.finish_by(starts, |theta, rows| Ok((self.as_training_sees(theta, rows)?, accuracy)))
    }

    fn as_training_sees(&self, theta: &[f64], rows: &[usize]) -> Result<Mat<f64>> {
        Ok(NetworkLoss::new(&self.learner, rows, Criterion::Outputs).values(theta)?)
    }

    /// `evaluate` gives the outputs of a start on some rows.
    fn finish_by(
        &self,
        starts: &mut [Trained],
        evaluate: impl Fn(&[f64], &[usize]) -> Result<(Mat<f64>, Accuracy)> + Sync,
    ) -> Result<Finished> {
        let (task, networks) = (self.task, 0..self.networks());
        let has_seen_the_loss = task.batch.is_none() && task.validation.is_empty();
        let knows_the_loss = has_seen_the_loss && self.learner.is_exact();
        let numbered = Vec::from_iter(starts.iter().enumerate());
        let found = self.each(&numbered, |&(number, start)| {
            let train = if knows_the_loss { &[] } else { task.rows_of(number) };
            let (values, accuracy) = evaluate(&start.theta, &[train, &task.test].concat())?;
            let (on_train, on_test) = values.split_at_row(train.len());
            let loss = self.loss(&networks, train);
            let [right, seen] = match (knows_the_loss, has_seen_the_loss) {
                (true, _) => [start.loss; 2],
                (false, true) => [loss.of_values(on_train)?, start.loss],
                (false, false) => [loss.of_values(on_train)?, loss.cost(&start.theta)?],
            };
            Ok((on_test.to_owned(), accuracy, right, seen))
        })?;
        let mut finished =
            Finished { outputs: Vec::new(), accuracy: Accuracy::EXACT, misjudged: 0.0 };
        for ((outputs, accuracy, loss, seen), start) in found.into_iter().zip(starts) {
            finished.outputs.push(outputs);
            finished.accuracy = finished.accuracy.covering(accuracy);
            let size = start.losses[0].abs().max(loss.abs()).max(f64::MIN_POSITIVE);
            finished.misjudged = finished.misjudged.max((loss - seen).abs() / size);
            start.loss = loss;
            if let Some(last) = start.losses.last_mut().filter(|_| task.validation.is_empty()) {
                *last = loss;
            }
        }
        Ok(finished)
    }

    /// Refuses starts that truncation cannot follow, and that are too flat to be left. Others get a try,
    /// since training often leads from outputs that do not settle to some that do.
    pub(super) fn check_starts(&self) -> Result<()> {
        self.check_in_reach(self.groups.iter().map(|group| self.start(group)), FLAT_AT_THE_START)
    }

    /// Lets the simulator refuse the first of some networks, unless one of them is worth reporting: that
    /// is, has a derivative by the circuit above the share `flat` of the labels, or of an energy's largest term.
    fn check_in_reach(
        &self,
        thetas: impl Iterator<Item = Result<Vec<f64>>>,
        flat: f64,
    ) -> Result<()> {
        if self.learner.is_exact() {
            return Ok(());
        }
        let (shape, rows, mut first) = (self.shape(), &self.task.train, None);
        let terms = self.estimator.model().observables()[0].all_terms();
        let size = match self.task.goal {
            Goal::Energy => terms.map(|(coefficient, _)| coefficient.abs()).fold(0.0, f64::max),
            _ => self.task.labels.norm_max(),
        };
        let least = flat * size * rows.len() as f64;
        for theta in thetas {
            let Point { theta, gradient, .. } =
                NetworkLoss::new(&self.learner, rows, Criterion::Outputs).at(theta?)?;
            let mut by_circuit =
                gradient.chunks(shape.parameters()).flat_map(|network| &network[..shape.circuit]);
            if by_circuit.any(|derivative| derivative.abs() > least) {
                return Ok(());
            }
            first.get_or_insert(theta);
        }
        first.map(|theta| self.learner.evaluate(&theta, rows, Wanted::Values)).transpose()?;
        Ok(())
    }

    /// How well the first start's outputs on the training rows can be simulated, unless they are out of reach.
    pub(crate) fn initial_accuracy(&self) -> Result<Accuracy> {
        if self.learner.is_exact() {
            return Ok(Accuracy::EXACT);
        }
        let theta = self.start(&Group { start: 0, networks: 0..1 })?;
        Ok(self.learner.evaluate(&theta, &self.task.train, Wanted::Values)?.accuracy)
    }

    /// The outputs of a start before training, as all rows × outputs.
    pub(crate) fn initial_outputs(&self, start: usize) -> Result<Mat<f64>> {
        let theta = self.start(&Group { start, networks: 0..self.networks() })?;
        let rows = Vec::from_iter(0..self.task.inputs.nrows());
        Ok(self.learner.evaluate(&theta, &rows, Wanted::Values)?.values)
    }
}
