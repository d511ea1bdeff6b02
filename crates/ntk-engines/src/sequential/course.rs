//! The way that every population takes through the circuit.

use pauli::{Letter, PauliWord};
use qnn_circuit::Bound;

use crate::features::feature::{Feature, Member};
use crate::features::visible::{axis, expectation, of_site};
use crate::turns::{Angle, Turn, Turns};

/// Terms that anticommute with the same rotations, and so take the same path.
#[derive(Clone, Debug)]
pub(super) struct WalkerGroup {
    pub(super) leader: PauliWord,
    members: Vec<Member>,
    /// The sum of the squared coefficients.
    pub(super) size: f64,
}

impl WalkerGroup {
    /// The sum of words that the group ends in if its leader ends in `end`, up to a sign.
    pub(super) fn feature(&self, end: &PauliWord) -> Feature {
        self.members.iter().map(|member| member.along(end)).collect()
    }
}

/// A rotation on one wire, which only others of that kind precede.
#[derive(Clone, Debug)]
pub(super) struct FrontTurn {
    pub(super) wire: usize,
    pub(super) axis: Letter,
    pub(super) angle: Angle,
    /// By the code of the letter behind it, the mean square of what that will be seen as.
    pub(super) guide: [f64; 4],
}

/// The mean square of a letter that the typical rows do not show, although others may.
const UNSEEN_LETTER: f64 = 0.01;

#[derive(Debug)]
pub(super) struct Course {
    pub(super) groups: Vec<WalkerGroup>,
    /// The mean of each row, from the terms that no rotation turns.
    pub(super) mean: Vec<f64>,
    /// The rotations between two resamplings, latest first. There is at least one stage.
    pub(super) stages: Vec<Vec<Turn>>,
    /// The rotations after the last stage, latest first.
    pub(super) front: Vec<FrontTurn>,
    /// For each wire, the guiding function of the letters that reach the front.
    pub(super) guide: Vec<[f64; 4]>,
    /// The wires that a path can reach.
    pub(super) wires: Vec<usize>,
}

impl Course {
    /// The course is guided by the states of the `typical` rows.
    pub(super) fn new(turns: &Turns, typical: &Turns, bound: &Bound) -> Self {
        let (groups, mean) = groups(turns, bound);
        let mut reached = vec![false; turns.states.len()];
        for wire in groups.iter().flat_map(|group| group.leader.support()) {
            reached[wire] = true;
        }
        let mut within = Vec::new();
        for turn in &turns.turns {
            let changes_words = !matches!(turn.angle, Angle::Quarters(2));
            if changes_words && turn.axis.support().any(|wire| reached[wire]) {
                turn.axis.support().for_each(|wire| reached[wire] = true);
                within.push(turn);
            }
        }
        let wires: Vec<usize> = (0..reached.len()).filter(|&wire| reached[wire]).collect();

        let mut guide = visibility(typical, &groups);
        let (mut front, mut body, mut linked) =
            (Vec::new(), Vec::new(), vec![false; reached.len()]);
        for turn in within.into_iter().rev() {
            match turn.axis.as_single().filter(|&(wire, _)| !linked[wire]) {
                Some((wire, axis)) => {
                    let step = FrontTurn { wire, axis, angle: turn.angle, guide: guide[wire] };
                    guide[wire] = [0, 1, 2, 3].map(|code| step.ways(code).iter().sum());
                    front.push(step);
                }
                None => {
                    turn.axis.support().for_each(|wire| linked[wire] = true);
                    body.push(turn);
                }
            }
        }
        front.reverse();

        // A stage has about one gate between wires for each wire: a layer of a grid or a line.
        let (mut stages, mut links) = (vec![Vec::new()], 0);
        for turn in body.into_iter().rev() {
            if turn.axis.weight() > 1 && 2 * links >= wires.len() {
                stages.push(Vec::new());
                links = 0;
            }
            links += usize::from(turn.axis.weight() > 1);
            let last = stages.len() - 1;
            stages[last].push(turn.clone());
        }
        Self { groups, mean, stages, front, guide, wires }
    }

    /// Whether each of so many parameters has a rotation on the course.
    pub(super) fn reaches(&self, parameters: usize) -> Vec<bool> {
        let mut reached = vec![false; parameters];
        let angles = self.stages.iter().flatten().map(|turn| turn.angle);
        for angle in
            angles.chain(self.front.iter().filter(|turn| turn.can_matter()).map(|turn| turn.angle))
        {
            if let Angle::Uniform { parameter, .. } = angle {
                reached[parameter] = true;
            }
        }
        reached
    }

    /// The letters of all axes in the stages.
    pub(super) fn length(&self) -> usize {
        self.stages.iter().flatten().map(|turn| turn.axis.weight()).sum()
    }
}

impl FrontTurn {
    /// Whether a word that it splits can be seen.
    fn can_matter(&self) -> bool {
        (0..4).any(|held| self.clashes(held) && self.guide[usize::from(held)] > 0.0)
    }

    pub(super) fn clashes(&self, held: u8) -> bool {
        !self.axis.commutes_with(Letter::from_code(held))
    }

    /// The probability times the prospect of keeping the letter `held`, and of turning it.
    pub(super) fn ways(&self, held: u8) -> [f64; 2] {
        let [kept, turned] =
            [held, held ^ self.axis.code()].map(|code| self.guide[usize::from(code)]);
        match self.angle {
            _ if !self.clashes(held) => [kept, 0.0],
            Angle::Quarters(_) => [0.0, turned],
            Angle::Uniform { .. } => [kept / 2.0, turned / 2.0],
        }
    }
}

fn groups(turns: &Turns, bound: &Bound) -> (Vec<WalkerGroup>, Vec<f64>) {
    let sorted = turns.sort(bound, bound.observable());
    let group = |terms: Vec<&(f64, PauliWord)>| {
        let leader = terms[0].1.clone();
        // The product of two such terms commutes with every axis, so it takes the straight path.
        let member = |(coefficient, word): &&(f64, PauliWord)| {
            let mut product = word.clone();
            let phase = product.multiply_left(&leader);
            let (sign, shift) = turns.straight(&product);
            Member::new(coefficient * sign, phase, shift)
        };
        let members = terms.iter().map(member).collect();
        WalkerGroup { members, size: terms.iter().map(|term| term.0 * term.0).sum(), leader }
    };
    (sorted.groups.into_iter().map(group).collect(), sorted.steady)
}

/// For each wire, the mean square of each letter's expectation. Where the terms of a group end in
/// different letters, the leader's says nothing, and all count alike.
fn visibility(turns: &Turns, groups: &[WalkerGroup]) -> Vec<[f64; 4]> {
    let mean_squares = |state| {
        [0, 1, 2, 3].map(|code| {
            let letter = Letter::from_code(code);
            let square = |row| expectation(state, letter, row).powi(2);
            let is_visible = letter == Letter::I || of_site(state)[axis(letter)];
            match (0..turns.rows).map(square).sum::<f64>() / turns.rows as f64 {
                0.0 if is_visible => UNSEEN_LETTER,
                square => square,
            }
        })
    };
    let mut visibility: Vec<[f64; 4]> = turns.states.iter().map(mean_squares).collect();
    let shifts =
        groups.iter().flat_map(|group| &group.members).flat_map(|member| member.shift.support());
    shifts.for_each(|wire| visibility[wire] = [1.0; 4]);
    visibility
}
