//! The kinds of network in the regime study.

use anyhow::Result;
use qntk::ansatz::{self, Encoding};
use qntk::pauli::{Letter, Observable, PauliSum, PauliWord};
use qntk::qnn_circuit::Expr;
use qntk::{Circuit, Init, Model};
use test_support::wide;

use super::case::Dice;

/// The most qubits of a state vector.
const WIDEST_STATE: usize = 24;

const WIDTHS: [usize; 12] = [4, 6, 8, 10, 16, 32, 64, 64, 128, 128, 256, 512];

/// Global observables and ladders put the whole register into one light cone, so they stop here.
const WIDEST_CONE: usize = 10;

/// Kernels that need state vectors stop here.
const WIDEST_SAMPLED: usize = 64;

/// The outputs of a network that has several.
pub const OUTPUTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// One observable, and mostly a uniform start.
    General,
    /// Small angles at the start, where many of the circuits are stationary.
    SmallAngles,
    /// Several observables, or a readout.
    Outputs,
    /// A bias beside a small kernel.
    SmallKernel,
    /// Light cones that are too wide for state vectors.
    WideCones,
}

/// A model, with its start and its description.
pub struct Design {
    pub circuit: String,
    pub observable: String,
    pub model: Model,
    pub init: Init,
    /// About the size of an output.
    pub size: f64,
    /// Whether the inputs are 0 or π, which leaves a state of the basis.
    pub takes_bits: bool,
}

impl Family {
    pub const ALL: [Self; 5] =
        [Self::General, Self::SmallAngles, Self::Outputs, Self::SmallKernel, Self::WideCones];

    pub fn name(self) -> &'static str {
        match self {
            Self::General => "general",
            Self::SmallAngles => "small angles",
            Self::Outputs => "several outputs",
            Self::SmallKernel => "small kernel, bias",
            Self::WideCones => "wide cones",
        }
    }

    /// The design of the case with this `number`.
    pub fn design(self, number: usize, dice: &mut Dice) -> Result<Design> {
        let widest = if self == Self::SmallAngles { WIDEST_SAMPLED } else { usize::MAX };
        let widths = &WIDTHS[..WIDTHS.partition_point(|&width| width <= widest)];
        let mut design = match self {
            Self::WideCones => with_wide_cones(dice)?,
            _ => plain(dice, widths[number % widths.len()])?,
        };
        match self {
            Self::General if design.model.qubits() <= WIDEST_SAMPLED && dice.chance(0.15) => {
                design.init = Init::Normal(dice.pick(&[0.3, 1.0]));
            }
            Self::General | Self::WideCones => {}
            Self::SmallAngles => design.start_from_small_angles(dice)?,
            Self::Outputs => design.measure_several(dice)?,
            Self::SmallKernel => design.shrink_beside_a_bias(dice)?,
        }
        if design.init != Init::Uniform {
            design.circuit += &format!(", {}", design.init);
        }
        if design.model.has_bias() {
            design.observable += ", bias";
        }
        Ok(design)
    }
}

impl Design {
    /// At θ = 0, a Z has no gradient in a state of the basis, and none by an RX in a real state.
    fn start_from_small_angles(&mut self, dice: &mut Dice) -> Result<()> {
        self.init = Init::Normal(dice.pick(&[0.001, 0.01, 0.03, 0.1]));
        match dice.pick(&["bits", "rx", "as it is"]) {
            "bits" => (self.takes_bits, self.circuit) = (true, format!("{}, bits", self.circuit)),
            "rx" => {
                let circuit = cz_bricks(self.model.qubits(), 2, false, &[Letter::X]);
                self.model = Model::new(circuit, self.model.observables()[0].clone())?;
                self.circuit = "rx bricks 2".into();
            }
            _ => {}
        }
        self.model = self.model.clone().with_bias(dice.chance(0.5));
        Ok(())
    }

    fn measure_several(&mut self, dice: &mut Dice) -> Result<()> {
        let qubits = self.model.qubits();
        let kind = dice.pick(&[
            "interleaved sums",
            "interleaved sums",
            "overlapping sums",
            "three zs",
            "readout",
        ]);
        let sets: Vec<Vec<usize>> = match kind {
            "interleaved sums" => {
                (0..OUTPUTS).map(|first| (first..qubits).step_by(OUTPUTS).collect()).collect()
            }
            "overlapping sums" => {
                (0..OUTPUTS).map(|at| (at * qubits / 4..(at + 2) * qubits / 4).collect()).collect()
            }
            "three zs" => (0..OUTPUTS).map(|at| vec![at * qubits / OUTPUTS]).collect(),
            _ => (0..qubits.min(WIDEST_SAMPLED)).map(|qubit| vec![qubit]).collect(),
        };
        let sum = |set: &Vec<usize>| {
            let coefficient = (set.len() as f64).sqrt().recip();
            Ok(PauliSum::new(set.iter().map(|&qubit| (coefficient, PauliWord::z(qubit))))?.into())
        };
        let observables = sets.iter().map(sum).collect::<Result<Vec<Observable>>>()?;
        let model = Model::measuring_each(self.model.circuit().clone(), observables)?;
        self.model = model.with_readout(kind == "readout").with_bias(dice.chance(0.5));
        (self.observable, self.size) = (kind.into(), 1.0);
        Ok(())
    }

    fn shrink_beside_a_bias(&mut self, dice: &mut Dice) -> Result<()> {
        let qubits = self.model.qubits();
        let observable = if qubits <= WIDEST_CONE && dice.chance(0.5) {
            (self.observable, self.size) = ("all-zero".into(), (-(qubits as f64)).exp2());
            Observable::all_zero(qubits)
        } else {
            let factor = dice.pick(&[1e-1, 1e-3, 1e-6, 1e-15]);
            (self.observable, self.size) =
                (format!("{factor:e} {}", self.observable), factor * self.size);
            let terms = self.model.observables()[0].words().terms().iter();
            PauliSum::new(terms.map(|(coefficient, word)| (factor * coefficient, word.clone())))?
                .into()
        };
        self.model = Model::new(self.model.circuit().clone(), observable)?.with_bias(true);
        Ok(())
    }
}

/// One observable, from a uniform start.
fn plain(dice: &mut Dice, qubits: usize) -> Result<Design> {
    let (name, circuit) = circuit(dice, qubits)?;
    let (observable, terms) = observable(dice, qubits)?;
    Ok(Design {
        circuit: name,
        observable: observable.into(),
        size: terms.terms().iter().map(|term| term.0 * term.0).sum::<f64>().sqrt(),
        model: Model::new(circuit, terms)?,
        init: Init::Uniform,
        takes_bits: false,
    })
}

/// Draws until a light cone is too wide for a state vector.
fn with_wide_cones(dice: &mut Dice) -> Result<Design> {
    loop {
        let design = on_a_line(dice)?;
        let bound = design.model.bind(&[vec![0.3; design.model.qubits()]])?;
        if bound.cone_sizes().iter().any(|cone| cone.qubits > WIDEST_STATE) {
            return Ok(design);
        }
    }
}

/// Ladders, rings and parities, which exact tapes train at any width.
fn on_a_line(dice: &mut Dice) -> Result<Design> {
    let (qubits, depth) = (dice.pick(&[32, 48, 64, 128]), dice.pick(&[1, 2]));
    let kind = dice.pick(&["ladder", "ladder", "ring", "crx rings", "brickwork"]);
    let circuit = match kind {
        "ladder" => wide::ladder(qubits, depth),
        "ring" => wide::ring(qubits, depth),
        "crx rings" => wide::crx_rings(qubits, depth),
        _ => wide::brickwork(qubits, depth),
    };
    let is_global = kind == "brickwork" || kind == "ladder" && dice.chance(0.3);
    let (observable, terms) = match is_global {
        true => ("parity", PauliSum::from(zs(0..qubits))),
        false => ("sum-z", PauliSum::sum_z(qubits)),
    };
    let init = dice.pick(&[Init::Uniform, Init::Uniform, Init::Normal(0.1), Init::Normal(0.3)]);
    let model = Model::new(circuit.circuit().clone(), terms)?.with_bias(dice.chance(0.5));
    let circuit = format!("{kind} {depth}");
    Ok(Design { circuit, observable: observable.into(), model, init, size: 1.0, takes_bits: false })
}

fn zs(qubits: std::ops::Range<usize>) -> PauliWord {
    let mut word = PauliWord::identity();
    qubits.for_each(|qubit| word.set(qubit, Letter::Z));
    word
}

fn circuit(dice: &mut Dice, qubits: usize) -> Result<(String, Circuit)> {
    let mut kinds = vec!["brickwork", "brickwork", "cz bricks"];
    kinds.extend((qubits <= WIDEST_CONE).then_some("ladder"));
    kinds.extend((qubits <= WIDEST_SAMPLED).then_some("re-uploading"));
    let depths: &[usize] = match qubits {
        ..=32 => &[1, 2, 3, 4],
        33..=128 => &[1, 2, 3],
        _ => &[1, 2],
    };
    let (kind, depth) = (dice.pick(&kinds), dice.pick(depths));
    let circuit = match kind {
        "brickwork" => ansatz::brickwork(qubits, depth, Encoding::Angle)?,
        "ladder" => ansatz::hardware_efficient(qubits, depth, Encoding::Angle)?,
        _ => cz_bricks(qubits, depth, kind == "re-uploading", &[Letter::X, Letter::Y]),
    };
    Ok((format!("{kind} {depth}"), circuit))
}

/// Rotations about these `axes` on every qubit, between bricks of CZ. The data may enter before every layer.
fn cz_bricks(qubits: usize, depth: usize, reuploads: bool, axes: &[Letter]) -> Circuit {
    let mut circuit = Circuit::new(qubits, qubits);
    for layer in 0..=depth {
        for qubit in 0..qubits {
            if layer == 0 || reuploads {
                circuit.ry(Expr::input(qubit), qubit);
            }
            for &axis in axes {
                let mut word = PauliWord::identity();
                word.set(qubit, axis);
                circuit.trainable(word);
            }
        }
        for first in (layer % 2..qubits - 1).step_by(2).filter(|_| layer < depth) {
            circuit.cz(first, first + 1);
        }
    }
    circuit
}

fn observable(dice: &mut Dice, qubits: usize) -> Result<(&'static str, PauliSum)> {
    let mut kinds = vec!["sum-z", "sum-z", "sum-z", "mean z", "zz pairs", "a quarter", "one z"];
    kinds.extend(["parity"; 3].into_iter().filter(|_| qubits <= WIDEST_CONE));
    let kind = dice.pick(&kinds);

    let words: Vec<PauliWord> = match kind {
        "zz pairs" => (0..qubits - 1).step_by(2).map(|first| zs(first..first + 2)).collect(),
        "a quarter" => (0..qubits / 4).map(PauliWord::z).collect(),
        "one z" => vec![PauliWord::z(qubits / 2)],
        "parity" => vec![zs(0..qubits)],
        _ => (0..qubits).map(PauliWord::z).collect(),
    };
    let coefficient = (words.len() as f64).powf(if kind == "mean z" { -1.0 } else { -0.5 });
    Ok((kind, PauliSum::new(words.into_iter().map(|word| (coefficient, word)))?))
}
