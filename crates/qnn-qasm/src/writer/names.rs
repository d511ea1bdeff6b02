//! Names for the inputs that are valid OpenQASM, and that read back in the same roles and order.

use qnn_circuit::{Circuit, Expr, Operation, Token};
use rustc_hash::FxHashSet;

use super::definitions::is_rotation_name;
use crate::family::member_number;
use crate::syntax::is_name;
use crate::{Options, functions};

const REAL: &str = "float[64]";
/// Of a name that has to be changed, this much is kept: enough to recognise it.
const KEPT_CHARACTERS: usize = 50;
/// The keywords, constants and gates of a written file, and its register.
const TAKEN: &str = "OPENQASM include defcalgrammar def cal defcal gate extern box let break continue if \
    else end return for while in switch case default nop pragma input output const readonly mutable \
    qreg qubit creg bool bit int uint float angle complex array void duration stretch gphase inv pow \
    ctrl negctrl durationof delay reset measure barrier true false im pi π tau τ euler ℇ mod popcount \
    rotl rotr real imag sizeof U CX p x y z h s sdg t tdg sx sxdg cx cy cz cp crx cry crz ch swap \
    ccx cswap cu phase cphase id u1 u2 u3 iswap ecr dcx q";

pub(super) struct Names {
    pub(super) parameters: Vec<String>,
    pub(super) features: Vec<String>,
    /// The type with which each feature is declared.
    pub(super) types: Vec<String>,
}

impl Names {
    pub(super) fn new(circuit: &Circuit) -> Self {
        let family = Options::default().data;
        Self {
            parameters: parameters(circuit.parameter_names(), &family),
            features: features(circuit.feature_names(), &family),
            types: types(circuit),
        }
    }

    pub(super) fn declarations(&self) -> String {
        let features = self.features.iter().zip(self.types.iter().map(String::as_str));
        let inputs = features.chain(self.parameters.iter().map(|name| (name, REAL)));
        inputs.map(|(name, declared)| format!("input {declared} {name};\n")).collect()
    }
}

/// `theta[3]` as Qiskit spells it, `_theta_3_`.
fn identifier(name: &str) -> String {
    if is_name(name) {
        return name.into();
    }
    let kept = name
        .chars()
        .take(KEPT_CHARACTERS)
        .map(|next| if next.is_alphanumeric() { next } else { '_' });
    std::iter::once('_').chain(kept).collect()
}

/// Features keep their numbers if those rise within the family. Otherwise they count from 0.
fn features(names: &[String], family: &str) -> Vec<String> {
    let numbers: Option<Vec<_>> = names.iter().map(|name| member_number(name, family)).collect();
    let numbered = |number| format!("_{family}_{number}_");
    match numbers.filter(|numbers| numbers.is_sorted_by(|a, b| a < b)) {
        Some(numbers) => {
            let spell = |(name, number): (&String, _)| {
                if is_name(name) && name != family { name.clone() } else { numbered(number) }
            };
            names.iter().zip(numbers).map(spell).collect()
        }
        None => (0..names.len() as u64).map(numbered).collect(),
    }
}

fn parameters(names: &[String], family: &str) -> Vec<String> {
    let mut taken: FxHashSet<String> = TAKEN.split_whitespace().map(String::from).collect();
    let mut spare = (0..).map(|number| format!("_parameter_{number}_"));
    let spell = |name: &String| {
        let mut free = |name: &String| {
            let reserved = is_rotation_name(name) || functions::from_name(name).is_some();
            !reserved
                && is_name(name)
                && member_number(name, family).is_none()
                && taken.insert(name.clone())
        };
        let own = [identifier(name), identifier(name) + "_"];
        own.into_iter().chain(&mut spare).find(&mut free).unwrap_or_default()
    };
    names.iter().map(spell).collect()
}

/// A feature is a bit or an integer if it is only ever read as one.
fn types(circuit: &Circuit) -> Vec<String> {
    let mut readings = vec![None; circuit.feature_names().len()];
    for instruction in circuit.instructions() {
        let Operation::Rotation(_, angle) = &instruction.operation else { continue };
        for &token in angle.parts().flat_map(Expr::tokens) {
            if let Some(column) = token.column()
                && let Some(reading) = readings.get_mut(column)
                && *reading.get_or_insert(token) != token
            {
                *reading = Some(Token::Input(column));
            }
        }
    }
    let declared = |reading| match reading {
        Some(Token::Bit(_)) => "bool".into(),
        Some(Token::Integer { signed, width, .. }) => {
            format!("{}int[{}]", if signed { "" } else { "u" }, width.unwrap_or(64))
        }
        _ => REAL.into(),
    };
    readings.into_iter().map(declared).collect()
}
