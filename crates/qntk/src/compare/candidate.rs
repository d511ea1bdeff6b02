use std::collections::HashSet;

use super::CandidateScore;
use crate::wording::{count, quote};
use crate::{Error, Estimator, Mat, MatRef, Result};

/// One of the models that [`compare`](crate::compare) ranks.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub(super) name: String,
    /// Or else the reason why there is none.
    estimator: Result<Estimator, String>,
    inputs: Option<Mat<f64>>,
    pub(super) size: Option<f64>,
}

impl Candidate {
    /// The estimator's model. Its settings give the starts and the simulator.
    pub fn new(name: impl Into<String>, estimator: Estimator) -> Self {
        Self { name: name.into(), estimator: Ok(estimator), inputs: None, size: None }
    }

    /// One that could not be read, and is to stand in the report with this `reason`.
    pub fn refused(name: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { name: name.into(), estimator: Err(reason.into()), inputs: None, size: None }
    }

    /// Gives it a form of the rows of its own, such as other columns or another scale. With labels, these
    /// are the training rows and then the test rows.
    #[must_use]
    pub fn with_inputs(self, inputs: Mat<f64>) -> Self {
        Self { inputs: Some(inputs), ..self }
    }

    /// Gives it the size against which a [decay](crate::Decay) is fitted, in place of its qubits or layers.
    #[must_use]
    pub fn with_size(self, size: f64) -> Self {
        Self { size: Some(size), ..self }
    }

    pub(super) fn estimator(&self) -> Result<&Estimator> {
        self.estimator.as_ref().map_err(|reason| Error::Data(reason.clone()))
    }

    pub(super) fn own_inputs(&self) -> Option<MatRef<'_, f64>> {
        self.inputs.as_ref().map(Mat::as_ref)
    }
}

/// The first estimator, once the `candidates` are checked.
pub(super) fn leader(candidates: &[Candidate]) -> Result<&Estimator> {
    let mut names = HashSet::new();
    for Candidate { name, size, .. } in candidates {
        let fault = match size {
            _ if !names.insert(name) => "stands twice; give each once, under a name of its own",
            Some(size) if !(size.is_finite() && *size >= 0.0) => {
                "has a size that is negative or not finite; give a number from 0 up"
            }
            _ => continue,
        };
        return Err(Error::Data(format!("the candidate {} {fault}", quote(name))));
    }
    let mut refused = Vec::new();
    for candidate in candidates {
        match candidate.estimator() {
            Ok(estimator) => return Ok(estimator),
            Err(error) => refused.push(CandidateScore::refused(candidate, error)?),
        }
    }
    Err(all_refused(&refused))
}

/// The error of a comparison that has only these candidates.
pub(super) fn all_refused(refused: &[CandidateScore]) -> Error {
    let Some(first) = refused.first() else {
        return Error::Data("there is no candidate; give at least one".into());
    };
    let reasons = match &first.error {
        Some(reason) if refused.iter().all(|other| other.error == first.error) => {
            format!(" {reason}")
        }
        _ => String::from_iter(
            refused.iter().filter_map(CandidateScore::reason).map(|it| format!("\n  {it}")),
        ),
    };
    Error::Data(format!("no score for {}:{reasons}", count(refused.len(), "candidate")))
}
