//! A model at some inputs, as the tasks that the engines can take.
//!
//! An engine knows one observable. The outputs of a model fall into groups with no kernel between
//! them, and each group is a [`Task`], with a row for each input and output. A readout becomes part
//! of the circuit, and a bias is added when the groups' solutions are joined.

use std::sync::{Arc, OnceLock};

use ntk_engines::{Form, Method};
use qnn_circuit::Model;
use qnn_circuit::bound::{Cutter, Survey};
use qntk_kernel::MatRef;

use crate::anchor::Joint;
use crate::estimate::joined::{Grouping, Joined};
use crate::estimate::metadata::Metadata;
use crate::task::{Setup, Task};
use crate::{Estimate, Guarantee, Result, Settings};

/// The sums for all pairs of so many rows take most of the default memory.
const MOST_SUMMED_ROWS: usize = 2500;

#[derive(Clone, Debug)]
pub(crate) struct Job {
    /// One for each group of outputs.
    pub(crate) tasks: Vec<Task>,
    /// The setup of the whole, of whose memory and δ each task has a share.
    pub(crate) setup: Setup,
    /// There are none for a model that is just the expectation of one observable.
    pub(crate) outputs: Option<Arc<Outputs>>,
    /// For an anchored job that is saved: the same job with no anchor, by which a checkpoint knows it.
    pub(crate) unanchored: Option<Box<Self>>,
}

#[derive(Debug)]
pub(crate) struct Outputs {
    pub(crate) grouping: Grouping,
    pub(crate) survey: Survey,
    /// For each task that holds only a part of the circuit, the number in the whole of each parameter.
    pub(crate) parameters: Vec<Option<Vec<usize>>>,
    pub(crate) has_readout: bool,
}

impl From<Task> for Job {
    fn from(task: Task) -> Self {
        Self { setup: task.setup.clone(), tasks: vec![task], outputs: None, unanchored: None }
    }
}

impl Job {
    pub(crate) fn new(model: &Model, setup: &Setup, inputs: MatRef<'_, f64>) -> Result<Self> {
        setup.settings.check(model.circuit().parameter_names())?;
        let joint = Self::joint(model, setup, inputs)?;
        let inputs = joint.as_ref().map_or(inputs, |joint| joint.rows.as_ref());
        let task = |model: &Model, setup: Setup| {
            let distributions = setup.settings.distributions(model.circuit().parameter_names())?;
            Task::new(model.bind(&inputs)?, distributions, setup, joint.as_ref())
        };
        let last_layer = setup.settings.last_layer(model)?;
        let mut shared = setup.clone();
        shared.settings.centre.iter_mut().for_each(|centre| centre.truncate(model.parameters()));
        if model.is_plain() {
            return Ok(task(model, shared)?.into());
        }
        let survey = Survey::new(model, &inputs)?;
        let mut parameters = Vec::new();
        let (groups, tasks) = if model.has_readout() {
            let (whole, init) = last_layer.readout_in_circuit(model)?;
            let whole = last_layer.with_mean_biases(whole)?;
            shared.settings = shared.settings.with_family(Model::READOUT_FAMILY, init);
            if let Some(centre) = &mut shared.settings.centre {
                centre.resize(whole.parameters(), 0.0);
            }
            parameters.push(None);
            (vec![(0..whole.outputs()).collect()], vec![task(&whole, shared)?])
        } else {
            let distributions = setup.settings.distributions(model.circuit().parameter_names())?;
            let groups = survey.groups(|at| distributions[at].is_full_turn());
            shared.context = setup.context.divided(groups.len() as u64);
            shared.settings.memory = shared.context.memory().limit();
            shared.settings.delta /= groups.len() as f64;
            shared.tasks = groups.len();
            let shifted = last_layer.with_mean_biases(model.clone())?;
            let (cutter, centre) = (Cutter::new(&shifted), shared.settings.centre.take());
            let tasks = groups.iter().enumerate().map(|(number, group)| {
                let mut own = Setup {
                    context: shared.context.for_group(number, groups.len()),
                    ..shared.clone()
                };
                if let Some(draws) =
                    setup.draws.get(number).filter(|_| setup.draws.len() == groups.len())
                {
                    draws.apply_to(&mut own.settings);
                }
                let Some(part) = (groups.len() > 1).then(|| cutter.of(group)).flatten() else {
                    parameters.push(None);
                    own.settings.centre.clone_from(&centre);
                    return task(&shifted.select(group), own);
                };
                own.settings.centre = centre.as_ref().map(|centre| part.select(centre));
                let task = Task::new(
                    part.bind(&inputs)?,
                    part.select(&distributions),
                    own,
                    joint.as_ref(),
                );
                parameters.push(Some(part.parameters));
                task
            });
            let tasks = tasks.collect::<Result<_>>()?;
            (groups, tasks)
        };
        let grouping = Grouping {
            groups,
            bias_variance: model.has_bias().then(|| last_layer.bias_variance()),
        };
        let outputs = Outputs { grouping, survey, parameters, has_readout: model.has_readout() };
        Ok(Self { tasks, setup: setup.clone(), outputs: Some(Arc::new(outputs)), unanchored: None })
    }

    /// The same job with its samples as the sums that a checkpoint holds.
    pub(crate) fn for_saving(
        model: &Model,
        setup: &Setup,
        inputs: MatRef<'_, f64>,
    ) -> Result<Self> {
        let setup = Setup { form: Form::Sums, ..setup.clone() };
        let unanchored = setup
            .anchor
            .as_ref()
            .map(|_| Self::new(model, &Setup { anchor: None, ..setup.clone() }, inputs));
        Ok(Self {
            unanchored: unanchored.transpose()?.map(Box::new),
            ..Self::new(model, &setup, inputs)?
        })
    }

    /// The rows of an anchored job. One that is no fit is anchored to all its rows if they are too many for
    /// sums, or features are asked for.
    fn joint(model: &Model, setup: &Setup, inputs: MatRef<'_, f64>) -> Result<Option<Joint>> {
        let training = match &setup.anchor {
            Some(training) => training.as_ref().as_ref(),
            None if setup.form == Form::Cheapest
                && (inputs.nrows() > MOST_SUMMED_ROWS || setup.settings.max_features.is_some()) =>
            {
                inputs
            }
            None => return Ok(None),
        };
        // Binding the inputs says what is wrong with them.
        let suits =
            inputs.nrows() > 0 && training.nrows() > 0 && training.ncols() == inputs.ncols();
        suits.then(|| Joint::new(model, inputs, training)).transpose()
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.setup.settings
    }

    /// The model's estimate, which names the method and the samples of the group that took most.
    pub(crate) fn join(&self, parts: &[Estimate]) -> Estimate {
        let Some(outputs) = &self.outputs else { return parts[0].clone() };
        let parts = || parts.iter();
        let effort = |part: &&Estimate| (part.samples, part.method() != Method::Exact);
        // Of equal ones this is the first.
        let hardest = parts().rev().max_by_key(effort).expect("there is a group");
        let worst = |a: Option<Guarantee>, b: Option<Guarantee>| {
            a.zip(b).map(|(a, b)| Guarantee {
                epsilon: a.epsilon.max(b.epsilon),
                delta: self.setup.settings.delta,
                operator_norm: a.operator_norm.max(b.operator_norm),
            })
        };
        let solutions = parts().map(|part| Arc::clone(&part.solution)).collect();
        let joined = Joined::new(outputs.grouping.clone(), solutions);
        let method_to_go_on = parts().find_map(Estimate::method_to_go_on);
        let draws = parts().flat_map(Estimate::draws).collect();
        let measured = parts().try_fold(0.0, |worst, part| Some(part.precision.get()?.max(worst)));
        Estimate {
            precision: measured.map_or_else(OnceLock::new, OnceLock::from),
            metadata: Metadata { method_to_go_on, draws, ..self.metadata(hardest.method()) },
            guarantee: parts().map(Estimate::guarantee).fold(hardest.guarantee, worst),
            solution: Arc::new(joined),
            samples: hardest.samples,
        }
    }

    /// It has the model's own sizes, and a row for each input and output.
    pub(crate) fn metadata(&self, method: Method) -> Metadata {
        let metadata = |bound| Metadata::new(bound, method, self.setup.settings.seed);
        let Some(outputs) = &self.outputs else { return metadata(self.tasks[0].bound()) };
        let parts = Vec::from_iter(self.tasks.iter().map(|task| metadata(task.bound())));
        Metadata {
            rows: parts.iter().map(|part| part.rows).sum(),
            weight: parts.iter().map(|part| part.weight).fold(0.0, f64::max),
            norm: parts.iter().map(|part| part.norm).fold(0.0, f64::max),
            breadth: Some(outputs.survey.breadth()),
            ..metadata(&outputs.survey.bound)
        }
    }
}
