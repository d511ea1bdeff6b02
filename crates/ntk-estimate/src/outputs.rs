//! Models with several outputs, a readout or a bias, by engines that know one observable.
//!
//! The outputs fall into groups with no kernel between them. Each group is a [`Problem`] of its
//! own, with a row for each input and output. A readout becomes part of the circuit, and a bias is
//! added afterwards. The groups' [solutions](solution), [samples](tally) and [diagnoses](diagnosis)
//! are then joined.

mod diagnosis;
pub(crate) mod solution;
pub(crate) mod tally;

use std::sync::{Arc, OnceLock};

use qnn_circuit::bound::Survey;
use qnn_circuit::{Init, Model};
use qntk_kernel::{MatRef, Prior};
use solution::Joined;

use crate::estimate::header::Header;
use crate::job::{self, Finished};
use crate::problem::{Problem, Setup};
use crate::{Diagnosis, Error, Estimate, Guarantee, Method};

/// Outputs that have no kernel with any others, and their prior.
#[derive(Debug)]
#[non_exhaustive]
pub struct OutputGroup {
    /// The numbers of the outputs, lowest first.
    pub outputs: Vec<usize>,
    /// It has the row *input × outputs + output*, where both count within the group.
    pub prior: Box<dyn Prior>,
}

/// How the results of the groups make that of the model.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Grouping {
    /// The outputs of each group. Each output is in one.
    pub(crate) groups: Vec<Vec<usize>>,
    pub(crate) has_bias: bool,
}

impl Grouping {
    pub(crate) fn outputs(&self) -> usize {
        self.groups.iter().map(Vec::len).sum()
    }
}

/// A model that is not plain, at some inputs.
#[derive(Debug)]
pub(crate) struct Outputs {
    pub(crate) grouping: Grouping,
    /// One for each group.
    pub(crate) problems: Vec<Problem>,
    /// The setup of the whole, of whose memory and δ each problem has a share.
    pub(crate) setup: Setup,
    survey: Survey,
    has_readout: bool,
}

impl Outputs {
    pub(crate) fn new(
        model: &Model,
        setup: &Setup,
        inputs: MatRef<'_, f64>,
    ) -> Result<Self, Error> {
        let ((rows, columns), entry) = (inputs.shape(), |row, column| inputs[(row, column)]);
        let survey = Survey::new(model, rows, columns, entry)?;
        let mut shared = setup.clone();
        let (groups, problems) = if model.has_readout() {
            let whole = model.readout_in_circuit()?;
            shared.settings = shared.settings.with_family(Model::READOUT_FAMILY, Init::Uniform);
            if let Some(centre) = &mut shared.settings.centre {
                centre.resize(whole.parameters(), 0.0);
            }
            (vec![vec![0]], vec![Problem::new(whole.bind_with(rows, columns, entry)?, shared)?])
        } else {
            let laws = setup.settings.laws(model.circuit().parameter_names())?;
            let groups = survey.groups(|at| laws[at].is_full_turn());
            shared.context = setup.context.divided(groups.len() as u64);
            shared.settings.memory = shared.context.memory().limit();
            shared.settings.delta /= groups.len() as f64;
            let problem = |group: &Vec<usize>| {
                let bound = model.select(group).bind_with(rows, columns, entry)?;
                Problem::new(bound, shared.clone())
            };
            let problems = groups.iter().map(problem).collect::<Result<_, Error>>()?;
            (groups, problems)
        };
        Ok(Self {
            grouping: Grouping { groups, has_bias: model.has_bias() },
            problems,
            setup: setup.clone(),
            survey,
            has_readout: model.has_readout(),
        })
    }

    pub(crate) fn estimate_and_diagnose(&self) -> Result<(Estimate, Diagnosis), Error> {
        let finished = job::finish_each(&self.problems, None)?;
        let estimate = self.join(&finished);
        let diagnosis = diagnosis::of_groups(self, &finished, estimate.method())?;
        Ok((estimate, diagnosis))
    }

    /// The model's estimate, which names the method and the samples of the group that took most.
    pub(crate) fn join(&self, finished: &[Finished]) -> Estimate {
        let parts = || finished.iter().map(|finished| &finished.estimate);
        let effort = |part: &Estimate| (part.samples, part.method() != Method::Exact);
        let hardest = parts().fold(&finished[0].estimate, |hardest, part| {
            if effort(part) > effort(hardest) { part } else { hardest }
        });
        let worst = |a: Option<Guarantee>, b: Option<Guarantee>| {
            a.zip(b).map(|(a, b)| Guarantee {
                epsilon: a.epsilon.max(b.epsilon),
                delta: self.setup.settings.delta,
                operator_norm: a.operator_norm.max(b.operator_norm),
            })
        };
        let solutions = parts().map(|part| Arc::clone(&part.solution)).collect();
        let mut joined = Joined::new(self.grouping.clone(), solutions);
        joined.mixes_methods = parts().any(|part| part.method() != hardest.method());
        let measured = parts().try_fold(0.0, |worst, part| Some(part.precision.get()?.max(worst)));
        Estimate {
            precision: measured.map_or_else(OnceLock::new, OnceLock::from),
            header: self.header(hardest.method()),
            guarantee: parts().map(Estimate::guarantee).fold(hardest.guarantee, worst),
            solution: Arc::new(joined),
            samples: hardest.samples,
        }
    }

    /// It has the model's own sizes, and a row for each input and output.
    pub(crate) fn header(&self, method: Method) -> Header {
        let header = |bound| Header::new(bound, method, self.setup.settings.seed);
        let parts = Vec::from_iter(self.problems.iter().map(|problem| header(&problem.bound)));
        Header {
            rows: parts.iter().map(|part| part.rows).sum(),
            weight: parts.iter().map(|part| part.weight).fold(0.0, f64::max),
            norm: parts.iter().map(|part| part.norm).fold(0.0, f64::max),
            breadth: Some(self.survey.breadth()),
            ..header(&self.survey.bound)
        }
    }
}
