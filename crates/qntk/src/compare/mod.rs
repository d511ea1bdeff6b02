//! Which of several circuits to use.
//!
//! With labels, a [race] shares a budget among the [entrants](entrant). Each is scored on the same
//! [folds], and so are the [baselines]; the [losses] of each row give the errors and the ties. Without
//! labels, the [profile] of each gives its gradient, and those give the [decay].

mod baselines;
mod candidate;
mod decay;
mod encoding;
mod entrant;
mod folds;
mod ledger;
mod losses;
mod options;
mod profile;
mod race;
mod report;
mod trainability;

pub use candidate::Candidate;
pub use decay::{Decay, DecayFit, DecayKind};
pub use options::CompareOptions;
pub use report::{BaselineScore, Basis, CandidateScore, CompareReport, Metric, Recipe};
pub use trainability::compare_trainability;

use crate::labels::Targets;
use crate::{Labels, Result, Split, Warning, WarningKind};
use entrant::Entrant;
use folds::Folds;
use ledger::Ledger;
use profile::Profile;

/// Ranks candidates by what their real networks score on rows that they were not trained on.
///
/// The scores come from folds of the training rows. Any test rows are scored afterwards, and change
/// nothing else. The first candidate that has a model gives its [context](crate::Context) to all, and its seed
/// to the folds.
///
/// ```
/// use qntk::{Candidate, CompareOptions, Estimator, Labels, Mat, Split};
///
/// let candidate = |name: &str, gates: &str| {
///     let qasm = format!("OPENQASM 3; input float x; input float t; qubit q; {gates}");
///     let model = qntk::read_model(&qasm, "Z0")?;
///     Ok::<_, qntk::Error>(Candidate::new(name, Estimator::new(model, Default::default())))
/// };
/// let candidates =
///     [candidate("double", "ry(2*x) q; ry(t) q;")?, candidate("single", "ry(x) q; ry(t) q;")?];
/// let rows = Mat::from_fn(20, 1, |row, _| 0.3 * row as f64);
/// let labels = Labels::Values(Mat::from_fn(20, 1, |row, _| rows[(row, 0)].sin()));
/// let split = Split::new(rows.as_ref(), &labels, rows.subrows(0, 0))?;
/// let report = qntk::compare(&candidates, split, &CompareOptions::default())?;
/// assert_eq!(report.candidates[0].name, "single");
/// assert!(!report.candidates[1].tied_with_best);
/// # Ok::<(), qntk::Error>(())
/// ```
///
/// # Errors
/// If an option is out of range, the different rows are fewer than the folds or all of one class, two candidates have one name, or
/// every candidate is refused. One that is refused among others gets its reason in the report.
pub fn compare(
    candidates: &[Candidate],
    split: Split<'_>,
    options: &CompareOptions,
) -> Result<CompareReport> {
    options.check()?;
    let leader = candidate::leader(candidates)?;
    let (ledger, seed) = (&Ledger::new(leader.context(), options.budget), leader.settings().seed);
    let folds = &Folds::new(split, options.folds, seed)?;
    let metric =
        if matches!(split.labels, Labels::Classes(_)) { Metric::Accuracy } else { Metric::Rmse };

    let (mut entrants, mut refused) = (Vec::new(), Vec::new());
    for candidate in candidates {
        match Entrant::new(candidate, split, folds, options, ledger) {
            Ok(entrant) => entrants.push(entrant),
            Err(error) => refused.push(CandidateScore::refused(candidate, error)?),
        }
    }
    let entrants = race::run(entrants, options.starts, ledger, &mut refused)?;
    let Some(best) = entrants.first() else { return Err(candidate::all_refused(&refused)) };

    let (mut scores, mut warnings) = (Vec::new(), Vec::new());
    for entrant in &entrants {
        let mut doubts = entrant.warnings.clone();
        let tested = entrant.on_test_rows(&mut doubts)?.map(|losses| losses.score(metric));
        let mut score = CandidateScore::of(entrant.candidate);
        match entrant.profile() {
            Ok(profile) => score.add_profile(&profile),
            Err(error) => doubts.push(Profile::missing(error)?),
        }
        let (own, rivals) = (entrant.losses.score(metric), entrants.len() - 1);
        scores.push(CandidateScore {
            score: Some(own.value),
            score_stderr: own.stderr,
            basis: Some(entrant.basis),
            starts: (entrant.basis == Basis::Trained).then(|| entrant.losses.starts()),
            tied_with_best: entrant.losses.is_tied_with(&best.losses, rivals),
            regime: Some(entrant.regime),
            ridge: entrant.ridge,
            test_score: tested.map(|tested| tested.value),
            test_score_stderr: tested.and_then(|tested| tested.stderr),
            parameters: Some(entrant.parameters),
            ..score
        });
        warnings.extend(doubts.iter().map(|doubt| doubt.about(&entrant.candidate.name)));
    }
    let contest = baselines::Contest::new(split, folds, ledger)?;
    let baselines = contest.run(&entrants, metric, &mut warnings)?;
    if split.test.nrows() > 0 && split.test_labels.is_none() {
        let message = "the test rows are not scored, as they have no labels; add those, or leave the rows out";
        warnings.push(Warning::new(WarningKind::FigureSkipped, message.into()));
    }
    warnings.extend(Targets::with_levels(split.labels, None)?.unseen_classes(split.test_labels));
    warnings.extend(refused.iter().filter_map(CandidateScore::refusal));
    scores.extend(refused);
    Ok(CompareReport {
        metric,
        candidates: scores,
        baselines,
        decay: None,
        rows: split.train.nrows(),
        folds: Some(folds.count()),
        training: Some(Recipe::of(options)),
        seed,
        core_seconds: ledger.core_seconds(),
        warnings,
    })
}
