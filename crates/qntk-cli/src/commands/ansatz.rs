use anyhow::{Result, bail};
use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};
use qntk::{ansatz, qnn_qasm};

use crate::usage::Usage;
use crate::{console, flags};

#[derive(Args)]
pub(crate) struct Ansatz {
    /// The kind of circuit
    name: Name,
    /// The number of qubits, each of which takes one column of data
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    qubits: usize,
    /// The number of entangling layers; there is one more layer of rotations
    #[arg(long, value_name = "D")]
    depth: usize,
    /// How the data enters [default: basis, or angle with --scale]
    #[arg(long)]
    encoding: Option<Encoding>,
    /// The factor on real-valued data, as in ry(S*x), such as 0.1 or pi/32 [default: 1]
    #[arg(long, value_name = "S", value_parser = flags::scale, allow_hyphen_values = true)]
    scale: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    /// RY and RZ, with CX on alternating pairs of neighbours
    Brickwork,
    /// RY and RZ, with a ladder of CX
    HardwareEfficient,
    /// RY, with a ladder of CX
    RealAmplitudes,
}

#[derive(Clone, Copy, ValueEnum)]
enum Encoding {
    /// rx(pi*x), for bits
    Basis,
    /// ry(x), for real numbers
    Angle,
    /// rx(x) before every layer of rotations
    Reuploading,
    /// Qiskit's ZZ feature map, with linear entanglement and two repetitions
    Zz,
}

impl Ansatz {
    pub(super) fn run(self) -> Result<()> {
        let encoding = match (self.encoding, self.scale) {
            (None | Some(Encoding::Basis), None) => ansatz::Encoding::Basis,
            (Some(Encoding::Angle), None) => ansatz::Encoding::Angle,
            (None | Some(Encoding::Angle), Some(scale)) => ansatz::Encoding::ScaledAngle(scale),
            (Some(Encoding::Reuploading), scale) => {
                ansatz::Encoding::Reuploading(scale.unwrap_or(1.0))
            }
            (Some(Encoding::Zz), scale) => ansatz::Encoding::Zz(scale.unwrap_or(1.0)),
            (Some(Encoding::Basis), Some(_)) => {
                bail!(Usage(
                    "--scale is for real data, as with --encoding angle; the basis encoding has none".into()
                ))
            }
        };
        let build = match self.name {
            Name::Brickwork => ansatz::brickwork,
            Name::HardwareEfficient => ansatz::hardware_efficient,
            Name::RealAmplitudes => ansatz::real_amplitudes,
        };
        let text = qnn_qasm::write_circuit(&build(self.qubits, self.depth, encoding)?)?;
        console::print(|out| out.write_all(text.as_bytes()))
    }
}
