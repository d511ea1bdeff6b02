//! Writes a run of fixed gates on one qubit with as few rotations that are not Clifford as it can.
//!
//! A transpiler multiplies such a run out and gives its Euler angles about fixed axes. Two T gates
//! about different axes then show as three non-Clifford angles, which cancel against nothing. About
//! the right axes they are two again, and [merging](super::merge) can take them on.

use std::f64::consts::FRAC_PI_2;

use pauli::{Letter, PauliWord};

use super::column::{Column, quarters};
use super::preparation::rotate;
use super::step::{Placed, Step};

const AXES: [Letter; 3] = [Letter::X, Letter::Y, Letter::Z];
const UNITS: [[f64; 3]; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// A vector this close to an axis has no direction about it. New angles must also give the run's
/// rotation to within this, which is the tolerance of a Clifford angle.
const TOLERANCE: f64 = 1e-9;

/// A rotation of the Bloch sphere about X, Y or Z, which are numbered from 0.
#[derive(Clone, Copy)]
struct Spin {
    axis: usize,
    angle: f64,
}

/// The steps with every run rewritten that gains by it, if there is any.
pub(super) fn shorten(placed: &[Placed], qubits: usize) -> Option<Vec<Placed>> {
    let is_non_clifford =
        |step: &Step| matches!(step, Step::Rotation { angle, .. } if angle.as_constant().is_some());
    placed.iter().filter(|placed| is_non_clifford(&placed.step)).nth(1)?;

    // For each qubit, the steps of its runs so far. The last run is still open.
    let mut runs: Vec<Vec<Vec<usize>>> = vec![vec![Vec::new()]; qubits];
    for (index, Placed { step, .. }) in placed.iter().enumerate() {
        let belongs = spins(step).is_some();
        for qubit in step.qubits() {
            match runs[qubit].last_mut() {
                Some(run) if belongs => run.push(index),
                Some(run) if run.is_empty() => {}
                _ => runs[qubit].push(Vec::new()),
            }
        }
    }

    let mut replacements: Vec<Option<Vec<Placed>>> = vec![None; placed.len()];
    for (qubit, run) in
        runs.iter().enumerate().flat_map(|(qubit, runs)| runs.iter().map(move |run| (qubit, run)))
    {
        let non_clifford: Vec<usize> =
            run.iter().copied().filter(|&index| is_non_clifford(&placed[index].step)).collect();
        if non_clifford.len() < 2 {
            continue;
        }
        let old: Vec<Spin> =
            run.iter().filter_map(|&index| spins(&placed[index].step)).flatten().collect();
        let best = decompositions(&old).min_by_key(non_clifford_angles);
        let is_shorter = |best: &[Spin; 3]| non_clifford_angles(best) < non_clifford.len();
        let Some(best) = best.filter(is_shorter) else { continue };
        let new = best.map(|Spin { axis, angle }| Placed {
            step: Step::rotation(PauliWord::single(qubit, AXES[axis]), Column::constant(angle)),
            origin: placed[non_clifford[0]].origin.clone(),
        });
        run.iter().for_each(|&index| replacements[index] = Some(Vec::new()));
        replacements[non_clifford[0]] = Some(new.into());
    }
    replacements.iter().any(Option::is_some).then(|| {
        let steps = placed.iter().zip(replacements);
        steps.flat_map(|(old, new)| new.unwrap_or_else(|| vec![old.clone()])).collect()
    })
}

/// What a step does to the Bloch sphere, if it acts on one qubit and alike for all inputs.
fn spins(step: &Step) -> Option<Vec<Spin>> {
    let spin = |axis: &PauliWord, angle: f64| {
        let (_, letter) = axis.iter().next()?;
        Some(Spin { axis: AXES.iter().position(|&other| other == letter)?, angle })
    };
    match step {
        _ if step.qubits().count() != 1 => None,
        Step::Clifford(clifford) => {
            let turns = clifford.turns().into_iter();
            turns.map(|(axis, quarters)| spin(&axis, f64::from(quarters) * FRAC_PI_2)).collect()
        }
        Step::Rotation { axis, angle } => Some(vec![spin(axis, angle.as_constant()?)?]),
        Step::Trainable { .. } | Step::Formula { .. } | Step::Noise(_) => None,
    }
}

fn non_clifford_angles(spins: &[Spin; 3]) -> usize {
    spins.iter().filter(|spin| quarters(spin.angle).is_none()).count()
}

fn apply(spins: &[Spin], vector: [f64; 3]) -> [f64; 3] {
    spins.iter().fold(vector, |vector, spin| rotate(vector, AXES[spin.axis], spin.angle))
}

/// The same rotation as three, about each of the twelve orders of axes.
fn decompositions(run: &[Spin]) -> impl Iterator<Item = [Spin; 3]> {
    let others = |axis: usize| [1, 2].map(|step| (axis + step) % 3);
    let pairs = (0..3).flat_map(move |first| others(first).map(|middle| (first, middle)));
    let orders =
        pairs.flat_map(move |(first, middle)| others(middle).map(|last| [first, middle, last]));
    let is_right = |new: &[Spin; 3]| {
        let close = |(a, b): (f64, f64)| (a - b).abs() <= TOLERANCE;
        UNITS.iter().all(|&unit| apply(new, unit).into_iter().zip(apply(run, unit)).all(close))
    };
    orders.map(|axes| euler_angles(run, axes)).filter(is_right)
}

/// The first rotation leaves its own axis alone, so where that axis ends up gives the other two.
fn euler_angles(run: &[Spin], [first, middle, last]: [usize; 3]) -> [Spin; 3] {
    let image = apply(run, UNITS[first]);
    let across = image[(last + 1) % 3].hypot(image[(last + 2) % 3]);
    let angle = if last == first {
        across.atan2(image[last])
    } else {
        let towards_last = rotate(UNITS[first], AXES[middle], FRAC_PI_2)[last];
        (towards_last * image[last]).atan2(across)
    };
    let tilt = Spin { axis: middle, angle };
    let swing = Spin { axis: last, angle: angle_about(last, apply(&[tilt], UNITS[first]), image) };
    let undo = [swing, tilt].map(|spin| Spin { angle: -spin.angle, ..spin });
    let twisted = apply(&undo, apply(run, UNITS[middle]));
    [Spin { axis: first, angle: angle_about(first, UNITS[middle], twisted) }, tilt, swing]
}

/// The angle about an axis that leads `from` one vector `to` another.
fn angle_about(axis: usize, from: [f64; 3], to: [f64; 3]) -> f64 {
    let (a, b) = ((axis + 1) % 3, (axis + 2) % 3);
    if to[a].hypot(to[b]) <= TOLERANCE {
        return 0.0;
    }
    (from[a] * to[b] - from[b] * to[a]).atan2(from[a] * to[a] + from[b] * to[b])
}
