//! A comparison without labels.

use std::collections::BTreeSet;

use qnn_circuit::{Instruction, Operation};

use super::ledger::{LEAST_FOR_A_KERNEL, Ledger};
use super::losses::Gap;
use super::profile::{Gradient, Profile};
use super::{
    Basis, Candidate, CandidateScore, CompareOptions, CompareReport, Decay, Metric, candidate,
};
use crate::{Circuit, Error, MatRef, Result};

/// Exact gradients that differ by less than this share are equal but for rounding.
const ROUNDING: f64 = 1e-9;

struct Inspected<'a> {
    candidate: &'a Candidate,
    circuit: &'a Circuit,
    profile: Profile,
    gradient: Gradient,
}

/// Ranks candidates by the size of their gradients at the start, and fits the [`Decay`] of those if
/// they are one ansatz at several sizes. Of the `options`, only the budget counts.
///
/// A circuit with fewer data symbols than the `inputs` have columns takes the first ones. One with none
/// needs no rows.
///
/// ```
/// use qntk::pauli::{PauliSum, PauliWord};
/// use qntk::{Candidate, Circuit, DecayKind, Estimator, Mat, Model};
///
/// let candidate = |qubits: usize| {
///     let mut circuit = Circuit::new(qubits, 0);
///     (0..qubits).for_each(|qubit| _ = circuit.trainable(PauliWord::x(qubit)));
///     let model = Model::new(circuit, PauliSum::mean_z(qubits))?;
///     let estimator = Estimator::new(model, Default::default());
///     Ok(Candidate::new(format!("{qubits} qubits"), estimator))
/// };
/// let candidates = [2, 4, 8, 16].map(candidate).into_iter().collect::<qntk::Result<Vec<_>>>()?;
/// let report = qntk::compare_trainability(&candidates, Mat::new().as_ref(), &Default::default())?;
/// assert_eq!(report.decay.map(|decay| decay.kind), Some(DecayKind::Polynomial));
/// # Ok::<(), qntk::Error>(())
/// ```
///
/// # Errors
/// If the budget is not positive, two candidates have one name, or every candidate is refused.
pub fn compare_trainability(
    candidates: &[Candidate],
    inputs: MatRef<'_, f64>,
    options: &CompareOptions,
) -> Result<CompareReport> {
    options.check()?;
    let leader = candidate::leader(candidates)?;
    let ledger = Ledger::new(leader.context(), options.budget);
    ledger.plan(ledger.budget);
    let (mut inspected, mut refused) = (Vec::new(), Vec::new());
    for (place, candidate) in candidates.iter().enumerate() {
        let share = (ledger.left() / (candidates.len() - place) as f64).max(LEAST_FOR_A_KERNEL);
        match Inspected::new(candidate, inputs, &ledger, share) {
            Ok(own) => inspected.push(own),
            Err(error) => refused.push(CandidateScore::refused(candidate, error)?),
        }
    }
    inspected.sort_by(|a, b| b.gradient.logarithm.total_cmp(&a.gradient.logarithm));
    let Some(best) = inspected.first().map(|best| best.gradient) else {
        return Err(candidate::all_refused(&refused));
    };

    let (mut scores, mut warnings) = (Vec::new(), Vec::new());
    for Inspected { candidate, profile, gradient, .. } in &inspected {
        let mut score = CandidateScore::of(candidate);
        score.add_profile(profile);
        let errors = [gradient.relative_error, best.relative_error, ROUNDING];
        let variance = errors.iter().map(|error| error * error).sum();
        let gap =
            Gap { size: best.logarithm - gradient.logarithm, variance, freedom: f64::INFINITY };
        scores.push(CandidateScore {
            score: score.gradient,
            score_stderr: score.gradient_stderr,
            basis: Some(Basis::Predicted),
            tied_with_best: gap.may_be_chance(inspected.len() - 1),
            ..score
        });
        warnings.extend(profile.warnings.iter().map(|warning| warning.about(&candidate.name)));
    }
    let decay = sizes(&inspected).map(|(unit, sizes)| {
        scores.iter_mut().zip(&sizes).for_each(|(score, &size)| score.size = Some(size));
        Decay::fit(unit, sizes.into_iter().zip(inspected.iter().map(|own| own.gradient)))
    });
    warnings.extend(refused.iter().filter_map(CandidateScore::refusal));
    scores.extend(refused);
    Ok(CompareReport {
        metric: Metric::Gradient,
        candidates: scores,
        baselines: Vec::new(),
        decay,
        rows: inputs.nrows(),
        folds: None,
        training: None,
        seed: leader.settings().seed,
        core_seconds: ledger.core_seconds(),
        warnings,
    })
}

impl<'a> Inspected<'a> {
    /// With so many `operations` for its estimate.
    fn new(
        candidate: &'a Candidate,
        shared: MatRef<'_, f64>,
        ledger: &Ledger,
        operations: f64,
    ) -> Result<Self> {
        let estimator = candidate.estimator()?;
        let inputs = candidate.own_inputs().unwrap_or(match estimator.model().columns() {
            Some(0) => MatRef::from_column_major_slice(&[], 1, 0),
            Some(columns) => shared.subcols(0, columns.min(shared.ncols())),
            None => shared,
        });
        let limited = estimator.clone().with_context(ledger.context().with_work_limit(operations));
        let profile = Profile::new(&limited, inputs, inputs.nrows())?;
        let gradient = profile.gradient.ok_or_else(|| {
            Error::Data(match profile.is_dead {
                true => "no parameter moves its output; measure an observable that they act on",
                false => "no gradient was seen, so it is zero at this start or too small to resolve; \
                          let inspect tell which, or raise the setting `budget`",
            }
            .into())
        })?;
        Ok(Self { candidate, circuit: estimator.model().circuit(), profile, gradient })
    }

    /// The kinds of its gates, which the sizes of one ansatz share. That of a rotation is its letters.
    fn gates(&self) -> BTreeSet<String> {
        let kind = |instruction: &Instruction| match &instruction.operation {
            Operation::Gate(gate, _) => Some(gate.name().to_owned()),
            Operation::Rotation(axis, _) => {
                let letters =
                    BTreeSet::from_iter(axis.iter().map(|(_, letter)| letter.to_string()));
                Some(format!("{letters:?} {}", axis.weight() > 1))
            }
            _ => None,
        };
        self.circuit.instructions().iter().filter_map(kind).collect()
    }
}

/// What is counted, and the size of each, if all are one ansatz at different sizes.
fn sizes(all: &[Inspected<'_>]) -> Option<(&'static str, Vec<f64>)> {
    let given = all.iter().map(|own| own.candidate.size).collect::<Option<Vec<_>>>();
    // The smallest may lack the gates that entangle.
    let gates = Vec::from_iter(all.iter().map(Inspected::gates));
    let most = gates.iter().max_by_key(|own| own.len())?;
    let whole = gates.iter().filter(|&own| own == most).count();
    let is_one_ansatz = gates.iter().all(|own| own.is_subset(most)) && whole + 1 >= all.len();
    let qubits = Vec::from_iter(all.iter().map(|own| own.circuit.qubits() as f64));
    let (unit, sizes) = match given {
        Some(sizes) => ("size", sizes),
        None if !is_one_ansatz => return None,
        None if qubits.iter().any(|&own| own != qubits[0]) => ("qubits", qubits),
        None => ("layers", all.iter().map(|own| own.profile.layers as f64).collect()),
    };
    let distinct = BTreeSet::from_iter(sizes.iter().map(|size| size.to_bits())).len();
    (distinct == sizes.len() && distinct > 1).then_some((unit, sizes))
}
