//! Definitions of the gates that stdgates.inc lacks.

use clifford_sim::Gate;
use pauli::{Letter, PauliWord};
use rustc_hash::FxHashMap;

/// A rotation about a longer word is numbered, not spelled out.
const LONGEST_SPELLED: usize = 16;

/// Each is exact up to the global phase.
const CLIFFORDS: [(Gate, &str); 4] = [
    (Gate::Sxdg, "gate sxdg a { s a; h a; s a; }\n"),
    (Gate::ISwap, "gate iswap a, b { cz a, b; s a; s b; swap a, b; }\n"),
    (Gate::Ecr, "gate ecr a, b { s a; sx b; cx a, b; x a; }\n"),
    (Gate::Dcx, "gate dcx a, b { cx a, b; cx b, a; }\n"),
];

#[derive(Default)]
pub(super) struct Definitions {
    pub(super) text: String,
    cliffords: Vec<Gate>,
    /// The name of the rotation about each string of letters.
    rotations: FxHashMap<String, String>,
}

/// Whether a definition could get this name.
pub(super) fn is_rotation_name(name: &str) -> bool {
    name.strip_prefix('r')
        .is_some_and(|rest| rest.chars().all(|next| matches!(next, 'x' | 'y' | 'z' | '0'..='9')))
}

impl Definitions {
    pub(super) fn need_gate(&mut self, gate: Gate) {
        if !self.cliffords.contains(&gate) {
            self.cliffords.push(gate);
            self.text.extend(
                CLIFFORDS.iter().filter(|(known, _)| *known == gate).map(|&(_, text)| text),
            );
        }
    }

    /// The name of the gate that rotates about the letters of `axis`.
    pub(super) fn need_rotation(&mut self, axis: &PauliWord) -> &str {
        let letters: String =
            axis.iter().map(|(_, letter)| letter.to_string().to_lowercase()).collect();
        let number = self.rotations.len();
        self.rotations.entry(letters).or_insert_with_key(|letters| {
            let name = if letters.len() <= LONGEST_SPELLED {
                format!("r{letters}")
            } else {
                format!("r{number}")
            };
            if letters.len() > 1 {
                self.text += &rotation(&name, axis);
            }
            name
        })
    }
}

/// Turns each letter into Z, gathers the parity on the last qubit, rotates it, and undoes the rest.
fn rotation(name: &str, axis: &PauliWord) -> String {
    let last = axis.weight() - 1;
    let (mut before, mut after) = (String::new(), Vec::new());
    for (place, (_, letter)) in axis.iter().enumerate() {
        let gates: &[_] = match letter {
            Letter::X => &[("h", "h")],
            Letter::Y => &[("sdg", "s"), ("h", "h")],
            _ => &[],
        };
        for (gate, inverse) in gates {
            before += &format!("{gate} a{place}; ");
            after.push(format!("{inverse} a{place}; "));
        }
    }
    for place in 0..last {
        let gate = format!("cx a{place}, a{last}; ");
        before += &gate;
        after.push(gate);
    }
    let after: String = after.into_iter().rev().collect();
    let qubits = (0..=last).map(|place| format!("a{place}")).collect::<Vec<_>>().join(", ");
    format!("gate {name}(turn) {qubits} {{ {before}rz(turn) a{last}; {after}}}\n")
}
