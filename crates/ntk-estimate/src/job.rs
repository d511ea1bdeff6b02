//! A model at some inputs, as the tasks that the engines can take.
//!
//! An engine knows one observable. The outputs of a model fall into groups with no kernel between
//! them, and each group is a [`Task`], with a row for each input and output. A readout becomes part
//! of the circuit, and a bias is added when the groups' solutions are joined.

use std::sync::{Arc, OnceLock};

use ntk_engines::Method;
use qnn_circuit::Model;
use qnn_circuit::bound::Survey;
use qntk_kernel::MatRef;

use crate::estimate::joined::{Grouping, Joined};
use crate::estimate::metadata::Metadata;
use crate::task::{Setup, Task};
use crate::{Estimate, Guarantee, Result, Settings};

#[derive(Clone, Debug)]
pub(crate) struct Job {
    /// One for each group of outputs.
    pub(crate) tasks: Vec<Task>,
    /// The setup of the whole, of whose memory and δ each task has a share.
    pub(crate) setup: Setup,
    /// There are none for a model that is just the expectation of one observable.
    pub(crate) outputs: Option<Arc<Outputs>>,
}

#[derive(Debug)]
pub(crate) struct Outputs {
    pub(crate) grouping: Grouping,
    pub(crate) survey: Survey,
    pub(crate) has_readout: bool,
}

impl From<Task> for Job {
    fn from(task: Task) -> Self {
        Self { setup: task.setup.clone(), tasks: vec![task], outputs: None }
    }
}

impl Job {
    pub(crate) fn new(model: &Model, setup: &Setup, inputs: MatRef<'_, f64>) -> Result<Self> {
        setup.settings.check(model.circuit().parameter_names())?;
        let task = |model: &Model, setup| Task::new(model.bind(&inputs)?, setup);
        let last_layer = setup.settings.last_layer(model)?;
        let mut shared = setup.clone();
        shared.settings.centre.iter_mut().for_each(|centre| centre.truncate(model.parameters()));
        if model.is_plain() {
            return Ok(task(model, shared)?.into());
        }
        let survey = Survey::new(model, &inputs)?;
        let (groups, tasks) = if model.has_readout() {
            let (whole, init) = last_layer.readout_in_circuit(model)?;
            let whole = last_layer.with_mean_biases(whole)?;
            shared.settings = shared.settings.with_family(Model::READOUT_FAMILY, init);
            if let Some(centre) = &mut shared.settings.centre {
                centre.resize(whole.parameters(), 0.0);
            }
            (vec![(0..whole.outputs()).collect()], vec![task(&whole, shared)?])
        } else {
            let distributions = setup.settings.distributions(model.circuit().parameter_names())?;
            let groups = survey.groups(|at| distributions[at].is_full_turn());
            shared.context = setup.context.divided(groups.len() as u64);
            shared.settings.memory = shared.context.memory().limit();
            shared.settings.delta /= groups.len() as f64;
            let shifted = last_layer.with_mean_biases(model.clone())?;
            let tasks = groups.iter().map(|group| task(&shifted.select(group), shared.clone()));
            let tasks = tasks.collect::<Result<_>>()?;
            (groups, tasks)
        };
        let grouping = Grouping {
            groups,
            bias_variance: model.has_bias().then(|| last_layer.bias_variance()),
        };
        let outputs = Outputs { grouping, survey, has_readout: model.has_readout() };
        Ok(Self { tasks, setup: setup.clone(), outputs: Some(Arc::new(outputs)) })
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
        let mut joined = Joined::new(outputs.grouping.clone(), solutions);
        joined.mixes_methods = parts().any(|part| part.method() != hardest.method());
        let method_to_go_on = parts().find_map(Estimate::method_to_go_on);
        let measured = parts().try_fold(0.0, |worst, part| Some(part.precision.get()?.max(worst)));
        Estimate {
            precision: measured.map_or_else(OnceLock::new, OnceLock::from),
            metadata: Metadata { method_to_go_on, ..self.metadata(hardest.method()) },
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
