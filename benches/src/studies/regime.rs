//! The verdict on a prediction, against real training.

mod case;
mod family;

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use qntk::Regime as Verdict;
use qntk::qntk_kernel::context::Stage;
use qntk_plot::{Figure, Series};
use serde::{Deserialize, Serialize};

use super::flags::at_least;
use crate::lab::Lab;
use crate::panel::{chart, guide};
use crate::table::{Table, row};
use case::Case;
use family::Family;

/// A real mean is close to the prediction if the gap is at most this share of the rms label.
const CLOSE: f64 = 0.15;

/// The cases from which the verdict's constants were set begin at 0, and the others here.
const FIRST_HELD_OUT: usize = 1200;

/// The verdict has been shaped by so many small-angle cases from there on too, so they count as tuning.
const SPENT_SMALL_ANGLES: usize = 48;

/// Within a set, each family has so many numbers.
const A_FAMILY: usize = 300;

/// No case with wide cones has shaped the verdict. They begin here.
const FIRST_WIDE: usize = 2 * FIRST_HELD_OUT;

/// A case is given up if it needs this many times the steps that its budget was made for.
const STIFFNESS: u64 = 30;

#[derive(Args, Debug, Default)]
pub struct Regime {
    /// The general cases in each of the two sets; each other family adds half as many or more [default: 96]
    #[arg(long, value_parser = at_least(1))]
    cases: Option<usize>,
    /// Leave out the held-out set, as one must while the verdict is being tuned
    #[arg(long)]
    tuning_only: bool,
    /// Only the cases whose light cones are too wide for state vectors
    #[arg(long, conflicts_with = "tuning_only")]
    wide_only: bool,
    /// Keep each measured gap in this file, and train only the cases that it lacks
    #[arg(long, value_name = "FILE.json")]
    gaps: Option<PathBuf>,
}

/// What real training found for one case.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
struct Measured {
    starts: usize,
    /// All three are missing if the training was too stiff to follow. That counts as not close.
    distance: Option<f64>,
    gap: Option<f64>,
    noise: Option<f64>,
}

impl Regime {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let cases = lab.choose(self.cases, 96, 12).min(A_FAMILY);
        let sets = [("tuning", false), ("held out", true)];
        let mut known = self.gaps.as_deref().map_or(Ok(BTreeMap::new()), read_gaps)?;
        let (mut table, mut scores) = (Table::default(), Table::default());
        for (set, is_held_out) in sets.into_iter().take(if self.tuning_only { 1 } else { 2 }) {
            let mut outcomes = Vec::new();
            let is_wanted =
                |(family, _): &(Family, usize)| !self.wide_only || *family == Family::WideCones;
            for (family, number) in numbers(cases, is_held_out).into_iter().filter(is_wanted) {
                let case = Case::new(family, number)?;
                let measured = match known.get(&number) {
                    Some(measured) => *measured,
                    None => measure(number, &case)?,
                };
                if let (None, Some(path)) = (known.insert(number, measured), &self.gaps) {
                    fs::write(path, serde_json::to_string(&known)?)
                        .with_context(|| format!("cannot write {}", path.display()))?;
                }
                let verdict = judge([set, family.name()], number, &case, measured, &mut table)?;
                outcomes.push((family, verdict, measured.gap.unwrap_or(f64::INFINITY)));
            }
            for family in Family::ALL.map(Some).into_iter().chain([None]) {
                let own =
                    outcomes.iter().filter(|each| family.is_none_or(|family| each.0 == family));
                let own = Vec::from_iter(own.map(|&(_, verdict, gap)| (verdict, gap)));
                if !own.is_empty() {
                    score([set, family.map_or("all", Family::name)], &own, &mut scores);
                }
            }
        }
        lab.table("regime-cases", &table)?;
        lab.table("regime", &scores)?;
        let note =
            "Gaps are rms distances from the predicted to the real mean, over the rms label.";
        lab.figure("regime", figure(&table), note)
    }
}

/// The cases of one set, of which so many are `general`.
fn numbers(general: usize, is_held_out: bool) -> Vec<(Family, usize)> {
    let mut all = Vec::new();
    for (family, first) in Family::ALL.into_iter().zip((0..).step_by(A_FAMILY)) {
        let count = if family == Family::General { general } else { general / 2 };
        let spent = if family == Family::SmallAngles { SPENT_SMALL_ANGLES } else { 0 };
        let own =
            |start: usize, count: usize| (start..start + count).map(|number| (family, number));
        if family == Family::WideCones {
            all.extend(own(FIRST_WIDE, if is_held_out { count } else { 0 }));
        } else if is_held_out {
            all.extend(own(FIRST_HELD_OUT + first + spent, count));
        } else {
            all.extend(own(first, count).chain(own(FIRST_HELD_OUT + first, count.min(spent))));
        }
    }
    all
}

fn read_gaps(path: &Path) -> Result<BTreeMap<usize, Measured>> {
    if !path.exists() {
        return Ok(BTreeMap::new());
    }
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(path)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn measure(number: usize, case: &Case) -> Result<Measured> {
    let Case { circuit, observable, training, starts, .. } = case;
    let qubits = case.estimator.model().qubits();
    eprintln!(
        "case {number}: {qubits} qubits, {circuit}, {observable}, {training}, {starts} starts"
    );
    let options = case.options.clone().with_check(*starts);
    let most_steps = STIFFNESS * case.steps_a_start * *starts as u64;
    let estimator = case.estimator.clone().with_progress(move |progress| {
        match progress.stage == Stage::Training && progress.total > most_steps {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    });
    let check = match qntk::predict(&estimator, case.split()?, &options) {
        Err(error) if error.is_cancelled() => None,
        Err(qntk::Error::Training(refusal)) => {
            eprintln!("{refusal}");
            None
        }
        report => report?.check,
    };
    Ok(Measured {
        starts: *starts,
        distance: check.as_ref().map(|check| check.distance),
        gap: check.as_ref().and_then(|check| check.gap),
        noise: check.and_then(|check| check.gap_noise),
    })
}

/// The verdict of a prediction that knows nothing of the real training.
fn judge(
    [set, family]: [&str; 2],
    number: usize,
    case: &Case,
    real: Measured,
    table: &mut Table,
) -> Result<Verdict> {
    let report =
        qntk::predict(&case.estimator, case.split()?, &case.options.clone().with_check(0))?;
    let signals = report.signals.context("a circuit has signals")?;
    table.push(row![
        "set" => set,
        "family" => family,
        "case" => number,
        "qubits" => report.qubits,
        "circuit" => case.circuit.as_str(),
        "observable" => case.observable.as_str(),
        "rows" => report.train_rows,
        "labels" => case.labels.as_str(),
        "training" => case.training.as_str(),
        "angle" => signals.angle,
        "crowding" => signals.crowding,
        "cones" => signals.cones,
        "change" => signals.change,
        "overreach" => signals.overreach,
        "instability" => signals.instability,
        "expected gap" => signals.expected_gap,
        "regime" => report.regime.to_string(),
        "starts" => real.starts,
        "distance" => real.distance,
        "gap" => real.gap,
        "noise" => real.noise,
    ]);
    Ok(report.regime)
}

fn score([set, family]: [&str; 2], outcomes: &[(Verdict, f64)], table: &mut Table) {
    let all_close = outcomes.iter().filter(|(_, gap)| *gap <= CLOSE).count();
    for verdict in [Verdict::Lazy, Verdict::Doubtful, Verdict::Outside] {
        let called = outcomes.iter().filter(|(called, _)| *called == verdict);
        let mut gaps: Vec<f64> = called.map(|(_, gap)| *gap).collect();
        gaps.sort_by(f64::total_cmp);
        let close = gaps.iter().filter(|&&gap| gap <= CLOSE).count();
        let share = |of: usize| (of > 0).then(|| close as f64 / of as f64);
        table.push(row![
            "set" => set,
            "family" => family,
            "regime" => verdict.to_string(),
            "cases" => gaps.len(),
            "within 0.15" => close,
            "share of these cases" => share(gaps.len()),
            "share of all within 0.15" => share(all_close),
            "median gap" => gaps.get(gaps.len() / 2).copied(),
            "largest gap" => gaps.last().copied(),
        ]);
    }
}

fn figure(table: &Table) -> Figure {
    /// Smaller and larger gaps are drawn at the edge.
    const DRAWN: [f64; 2] = [0.003, 3.0];

    let drawn = |gap: f64| gap.clamp(DRAWN[0], DRAWN[1]);
    let mut figure = Figure::new();
    for set in table.values("set") {
        let mut chart = chart(&format!("Cases: {set}"), "expected gap", "real gap").log_x();
        for (colour, verdict) in ["lazy", "doubtful", "outside"].into_iter().enumerate() {
            let points =
                table.only("set", &set).only("regime", verdict).points("expected gap", "gap");
            let points = points.into_iter().map(|(expected, real)| (drawn(expected), drawn(real)));
            chart = chart.series(Series::points(verdict, points).colour(colour));
        }
        figure = figure.chart(guide(chart, "0.15", DRAWN.map(|end| (end, CLOSE)).to_vec()));
    }
    figure
}
