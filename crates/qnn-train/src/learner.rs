//! One whole network: a circuit, its observables, and any readout and bias.

use std::borrow::Cow;
use std::sync::Arc;

use qnn_circuit::bound::Cutter;
use qnn_circuit::{Bound, Model};
use qnn_sim::{
    Accuracy, Resources, Simulator, SimulatorChoice, Statevector, Together, Trail, Wanted,
};
use qntk_kernel::dense::{check_finite, product};
use qntk_kernel::{Context, Mat, MatRef};

use crate::Result;
use crate::shape::{Parts, Shape};

/// Values alone take about this share of the work of a gradient.
const VALUES_OF_GRADIENT: f64 = 1.0 / 3.0;

/// A model at some inputs, ready to be trained. Its parameters have a [`Shape`].
#[derive(Debug)]
pub struct Learner {
    /// One for each observable.
    simulators: Vec<Arc<dyn Simulator>>,
    /// For each of those that holds only a part of the circuit, the number in the whole of each parameter.
    parameters: Arc<[Option<Vec<usize>>]>,
    /// What serves a loss in their place, where that is cheaper.
    together: Option<Arc<Together>>,
    /// If the inputs are open: the rows at hand, one after the other.
    open_inputs: Vec<f64>,
    shape: Shape,
    context: Context,
}

/// What [`Learner::evaluate`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outputs {
    /// Rows × outputs, one network beside the other.
    pub values: Mat<f64>,
    /// If they were wanted, for each network: a row for each row × outputs + output, and a column for
    /// each parameter, followed by one for each column of any [open](Learner::open) inputs.
    pub gradients: Vec<Mat<f64>>,
    /// The largest errors of any output.
    pub accuracy: Accuracy,
}

impl Learner {
    /// The model on the simulators of a `choice`. A readout has so many `outputs`.
    /// The context of the `resources` counts the work of every evaluation.
    ///
    /// # Errors
    /// If the model does not take the inputs, no simulator takes it, or it does not fit in memory.
    pub fn new(
        model: &Model,
        inputs: MatRef<'_, f64>,
        outputs: usize,
        choice: SimulatorChoice,
        resources: &Resources,
    ) -> Result<Self> {
        let cutter = (model.observables().len() > 1).then(|| Cutter::new(model));
        let bind_part = |observable: usize| {
            let part = cutter.as_ref()?.of(&[observable])?;
            Some((part.bind(&inputs).ok()?, part.parameters))
        };
        Self::bound_by(model, |model| model.bind(&inputs), bind_part, outputs, choice, resources)
    }

    /// The same with the inputs left [open](Model::bind_open), so that gradients are also by those.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn open(
        model: &Model,
        inputs: MatRef<'_, f64>,
        outputs: usize,
        choice: SimulatorChoice,
        resources: &Resources,
    ) -> Result<Self> {
        qntk_kernel::Error::check_enough("input rows", 1, inputs.nrows())?;
        let bind = |model: &Model| model.bind_open(inputs.ncols());
        let mut learner = Self::bound_by(model, bind, |_| None, outputs, choice, resources)?;
        check_finite("the inputs", inputs)?;
        learner.set_inputs(&[inputs]);
        Ok(learner)
    }

    fn bound_by(
        model: &Model,
        bind: impl Fn(&Model) -> Result<Bound, qnn_circuit::Error>,
        bind_part: impl Fn(usize) -> Option<(Bound, Vec<usize>)>,
        outputs: usize,
        choice: SimulatorChoice,
        resources: &Resources,
    ) -> Result<Self> {
        let context = &resources.context;
        let simulator = |observable: usize| -> Result<(Arc<dyn Simulator>, _)> {
            // A refusal comes from the whole circuit, whose qubits have the caller's numbers.
            if let Some((bound, parameters)) = bind_part(observable)
                && let Ok(simulator) = choice.prepare(&Arc::new(bound), resources)
            {
                return Ok((simulator.into(), Some(parameters)));
            }
            Ok((
                choice.prepare(&Arc::new(bind(&model.select(&[observable]))?), resources)?.into(),
                None,
            ))
        };
        let (simulators, parameters): (_, Vec<_>) =
            (0..model.observables().len()).map(simulator).collect::<Result<_>>()?;
        let mut learner = Self {
            simulators,
            parameters: parameters.into(),
            together: None,
            open_inputs: Vec::new(),
            shape: Shape::new(model, outputs),
            context: context.clone(),
        };
        context.memory().check(learner.simulators[0].cost().held, learner.bytes())?;
        let allows_state_vectors =
            choice != SimulatorChoice::Propagation && resources.words.is_none();
        let is_for_a_loss = resources.rows_at_once > 1;
        if allows_state_vectors
            && is_for_a_loss
            && learner.simulators.len() > 1
            && learner.is_exact()
        {
            let pays = |together: &Together| {
                let cost = together.cost();
                (1.0 + VALUES_OF_GRADIENT) * cost.operations < learner.operations()
                    && cost.bytes <= context.memory().beside(learner.bytes()).left()
            };
            learner.together = Together::new(model, bind, resources).filter(pays).map(Arc::new);
        }
        Ok(learner)
    }

    /// Replaces the open inputs by the rows of some finite `tables`, one below the other.
    pub(crate) fn set_inputs(&mut self, tables: &[MatRef<'_, f64>]) {
        self.open_inputs.clear();
        for table in tables {
            self.open_inputs.extend(table.row_iter().flat_map(|row| row.iter()));
        }
    }

    /// What its simulators take as θ.
    pub(crate) fn point<'a>(&self, parts: Parts<'a>) -> Cow<'a, [f64]> {
        match self.open_inputs[..] {
            [] => parts.circuit.into(),
            _ => [parts.circuit, &self.open_inputs].concat().into(),
        }
    }

    /// What the simulator of an `observable` takes of such a `point`.
    fn own_point<'a>(&self, observable: usize, point: &'a [f64]) -> Cow<'a, [f64]> {
        self.parameters[observable]
            .as_ref()
            .map_or(point.into(), |own| own.iter().map(|&at| point[at]).collect())
    }

    /// Adds a gradient from the simulator of an `observable` to a `sum`, which may be empty.
    fn add_gradient(&self, observable: usize, own: &[f64], sum: &mut Vec<f64>) {
        sum.resize(own.len().max(self.shape.circuit), 0.0);
        match &self.parameters[observable] {
            Some(places) => places.iter().zip(own).for_each(|(&at, own)| sum[at] += own),
            None => sum.iter_mut().zip(own).for_each(|(sum, own)| *sum += own),
        }
    }

    /// One for each observable. With open inputs, each holds the whole circuit.
    pub(crate) fn simulators(&self) -> &[Arc<dyn Simulator>] {
        &self.simulators
    }

    /// Where its parameters stand.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Whether its simulators drop nothing.
    pub fn is_exact(&self) -> bool {
        self.simulators.iter().all(|simulator| simulator.is_exact())
    }

    /// The name of its simulator. If the observables have several, it is that of one that truncates,
    /// or else of the one that does the most work.
    pub fn simulator(&self) -> &'static str {
        if self.together.is_some() {
            return Statevector::NAME;
        }
        let rank = |simulator: &&Arc<dyn Simulator>| {
            (!simulator.is_exact(), simulator.cost().operations as u64)
        };
        self.simulators.iter().max_by_key(rank).map_or("", |simulator| simulator.name())
    }

    /// The operations that each row takes of a loss's gradient.
    pub fn operations(&self) -> f64 {
        match &self.together {
            Some(together) => (1.0 + VALUES_OF_GRADIENT) * together.cost().operations,
            None => self.simulators.iter().map(|simulator| simulator.cost().operations).sum(),
        }
    }

    /// The same for one descent of one network on these rows, with any [follower](Simulator::follower)
    /// in place of a simulator. Those go on from the `trails`, if there are any.
    pub(crate) fn following(&self, rows: &[usize], trails: &[Trail]) -> Self {
        let follow = |(place, simulator): (usize, &Arc<dyn Simulator>)| {
            let follower = simulator.follower(rows, trails.get(place).unwrap_or(&Trail::default()));
            follower.map_or_else(|| Arc::clone(simulator), Arc::from)
        };
        Self {
            simulators: self.simulators.iter().enumerate().map(follow).collect(),
            parameters: Arc::clone(&self.parameters),
            together: self.together.clone(),
            open_inputs: self.open_inputs.clone(),
            shape: self.shape,
            context: self.context.clone(),
        }
    }

    /// The trail of each simulator.
    pub(crate) fn trails(&self) -> Vec<Trail> {
        self.simulators.iter().map(|simulator| simulator.trail()).collect()
    }

    /// Whether one row alone keeps the threads busy.
    pub fn fills_threads(&self) -> bool {
        self.simulators.iter().any(|simulator| simulator.cost().fills_threads)
    }

    /// The memory that its simulators keep.
    pub fn bytes(&self) -> u64 {
        let together = self.together.iter().map(|together| together.cost());
        self.simulators
            .iter()
            .map(|simulator| simulator.cost())
            .chain(together)
            .map(|cost| cost.bytes)
            .sum()
    }

    /// The outputs to report, with their errors, for networks whose parameters stand one after the other.
    ///
    /// # Errors
    /// If θ or a row does not suit the model.
    pub fn evaluate(&self, theta: &[f64], rows: &[usize], wanted: Wanted) -> Result<Outputs> {
        let (networks, Shape { outputs, .. }) = (self.networks(theta)?, self.shape);
        let values = Mat::zeros(rows.len(), networks.len() * outputs);
        let mut found = Outputs { values, gradients: Vec::new(), accuracy: Accuracy::EXACT };
        for (network, parts) in networks.map(|theta| self.shape.split(theta)).enumerate() {
            let (point, mut measured) = (self.point(parts), Vec::new());
            for (at, simulator) in self.simulators.iter().enumerate() {
                // One that truncates counts its own work.
                let share = if wanted == Wanted::Gradients { 1.0 } else { VALUES_OF_GRADIENT };
                let operations = share * simulator.cost().operations * rows.len() as f64;
                self.context.spend(if simulator.is_exact() { operations } else { 0.0 });
                let mut own = simulator.estimate(&self.own_point(at, &point), rows, wanted)?;
                for row in own.rows.iter_mut().filter(|_| wanted == Wanted::Gradients) {
                    self.add_gradient(at, &std::mem::take(&mut row.gradient), &mut row.gradient);
                }
                measured.push(own);
            }
            let values =
                Mat::from_fn(rows.len(), measured.len(), |row, at| measured[at].rows[row].value);
            found
                .values
                .subcols_mut(network * outputs, outputs)
                .copy_from(self.read_out(parts, values.as_ref()));
            for output in 0..outputs {
                let terms = parts.mixture(output, measured.len()).into_iter();
                let own =
                    Accuracy::of_sum(terms.map(|(weight, at)| (weight, measured[at].accuracy)));
                found.accuracy = found.accuracy.covering(own);
            }
            if wanted == Wanted::Gradients {
                found.gradients.push(self.shape.jacobian(parts, &measured)?);
            }
        }
        Ok(found)
    }

    /// The parameters of each network, where they stand one after the other.
    pub(crate) fn networks<'t>(&self, theta: &'t [f64]) -> Result<std::slice::Chunks<'t, f64>> {
        let (each, found) = (self.shape.parameters(), theta.len());
        qntk_kernel::Error::check_shape("parameters", found.max(1).next_multiple_of(each), found)?;
        Ok(theta.chunks(each))
    }

    /// Rows × outputs of one network, as its loss sees them.
    pub(crate) fn values(&self, theta: &[f64], rows: &[usize]) -> Result<Mat<f64>> {
        let parts = self.shape.split(theta);
        Ok(self.read_out(parts, self.measure(parts, rows)?.as_ref()))
    }

    /// The values of one network, and the gradient of a loss whose derivative by each `derivative` makes
    /// from the place of a row, an output and its value.
    pub(crate) fn values_and_gradient(
        &self,
        theta: &[f64],
        rows: &[usize],
        derivative: impl Fn(usize, usize, f64) -> f64 + Sync,
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        let parts = self.shape.split(theta);
        let derivatives_at = |values: &Mat<f64>| {
            Mat::from_fn(rows.len(), values.ncols(), |row, at| {
                derivative(row, at, values[(row, at)])
            })
        };
        if parts.weights.is_empty() && self.together.is_none() {
            // Each observable is an output, so one pass gives its values and its gradient.
            let (measured, mut gradient) = self.pull_back(parts, rows, |row, at, value| {
                derivative(row, at, value + parts.bias(at))
            })?;
            let values = self.read_out(parts, measured.as_ref());
            gradient.extend(by_biases(parts, derivatives_at(&values).as_ref()));
            return Ok((values, gradient));
        }
        let measured = self.measure(parts, rows)?;
        let values = self.read_out(parts, measured.as_ref());
        let gradient =
            self.gradient(parts, rows, measured.as_ref(), derivatives_at(&values).as_ref())?;
        Ok((values, gradient))
    }

    /// The gradient of a loss with these `derivatives` by the outputs, and then that by any open inputs of
    /// each row. Only a readout needs what was `measured`.
    pub(crate) fn gradient(
        &self,
        parts: Parts<'_>,
        rows: &[usize],
        measured: MatRef<'_, f64>,
        derivatives: MatRef<'_, f64>,
    ) -> Result<Vec<f64>> {
        let (mut gradient, mut behind) = (Vec::new(), Vec::new());
        if parts.weights.is_empty() {
            gradient.extend(self.weighted_gradient(parts, rows, derivatives)?);
        } else {
            let by_observable = product(derivatives, self.weights(parts))?;
            gradient.extend(self.weighted_gradient(parts, rows, by_observable.as_ref())?);
            let by_weight = product(derivatives.transpose(), measured)?;
            behind.extend(by_weight.row_iter().flat_map(|output| output.iter().copied()));
        }
        behind.extend(by_biases(parts, derivatives));
        gradient.splice(self.shape.circuit..self.shape.circuit, behind);
        Ok(gradient)
    }

    /// Rows × observables.
    pub(crate) fn measure(&self, parts: Parts<'_>, rows: &[usize]) -> Result<Mat<f64>> {
        let point = self.point(parts);
        if let Some(together) = &self.together {
            self.context.spend(VALUES_OF_GRADIENT * together.cost().operations * rows.len() as f64);
            return Ok(together.values(&point, rows)?);
        }
        let column = |(at, simulator): (usize, &Arc<dyn Simulator>)| {
            self.context
                .spend(VALUES_OF_GRADIENT * simulator.cost().operations * rows.len() as f64);
            Ok(simulator.values(&self.own_point(at, &point), rows)?)
        };
        let columns = self.simulators.iter().enumerate().map(column);
        let columns = columns.collect::<Result<Vec<_>>>()?;
        Ok(Mat::from_fn(rows.len(), columns.len(), |row, at| columns[at][row]))
    }

    /// The circuit's gradient for these `derivatives` by each of those.
    fn weighted_gradient(
        &self,
        parts: Parts<'_>,
        rows: &[usize],
        derivatives: MatRef<'_, f64>,
    ) -> Result<Vec<f64>> {
        let Some(together) = &self.together else {
            return Ok(self.pull_back(parts, rows, |row, at, _| derivatives[(row, at)])?.1);
        };
        self.context.spend(together.cost().operations * rows.len() as f64);
        Ok(together.weighted_gradient(&self.point(parts), rows, derivatives)?)
    }

    /// Both at once, for a `derivative` by each observable that depends on its value alone.
    fn pull_back(
        &self,
        parts: Parts<'_>,
        rows: &[usize],
        derivative: impl Fn(usize, usize, f64) -> f64 + Sync,
    ) -> Result<(Mat<f64>, Vec<f64>)> {
        let mut measured = Mat::zeros(rows.len(), self.simulators.len());
        let (point, mut gradient) = (self.point(parts), Vec::new());
        for (at, simulator) in self.simulators.iter().enumerate() {
            self.context.spend(simulator.cost().operations * rows.len() as f64);
            let derivative = |row, value| derivative(row, at, value);
            let own =
                simulator.weighted_gradient(&self.own_point(at, &point), rows, &derivative)?;
            measured.col_as_slice_mut(at).copy_from_slice(&own.values);
            self.add_gradient(at, &own.gradient, &mut gradient);
        }
        Ok((measured, gradient))
    }

    /// Outputs × observables.
    fn weights<'a>(&self, parts: Parts<'a>) -> MatRef<'a, f64> {
        MatRef::from_row_major_slice(parts.weights, self.shape.outputs, self.simulators.len())
    }

    pub(crate) fn read_out(&self, parts: Parts<'_>, measured: MatRef<'_, f64>) -> Mat<f64> {
        let mixed = |row: usize, output: usize| match parts.weights {
            [] => measured[(row, output)],
            _ => self.weights(parts).row(output) * measured.row(row).transpose(),
        };
        Mat::from_fn(measured.nrows(), self.shape.outputs, |row, output| {
            mixed(row, output) + parts.bias(output)
        })
    }
}

/// The derivative by each bias, from those by the outputs of each row.
fn by_biases(parts: Parts<'_>, derivatives: MatRef<'_, f64>) -> impl Iterator<Item = f64> {
    derivatives.col_iter().take(parts.biases.len()).map(|output| output.sum())
}
