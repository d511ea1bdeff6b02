//! Reading OpenQASM should take time in proportion to its gates.

use anyhow::{Result, ensure};
use clap::Args;
use qntk::qnn_qasm::{Options, read_circuit};
use qntk_plot::Figure;

use super::flags::at_least;
use crate::lab::Lab;
use crate::meter::best_time;
use crate::panel::{chart, curve, guide};
use crate::statistics::power_law;
use crate::table::{Table, row};
use crate::workload::Workload;

const QUBITS: usize = 1000;

#[derive(Args, Debug, Default)]
pub struct Reading {
    /// Gates in a file, to the nearest layer of 2,500 [default: 10000,100000,1000000]
    #[arg(long, value_delimiter = ',', value_parser = at_least(1))]
    gates: Vec<usize>,
}

impl Reading {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let mut table = Table::default();
        for gates in lab.sizes(&self.gates, &[10_000, 100_000, 1_000_000], &[10_000, 100_000]) {
            let layers = (gates as f64 / (2.5 * QUBITS as f64)).round() as usize;
            let Workload { qasm, model, .. } =
                Workload::brickwork(QUBITS, layers.saturating_sub(1))?;
            let gates = model.circuit().instructions().len();
            let (seconds, circuit) = best_time(0.0, || read_circuit(&qasm, &Options::default()))?;
            ensure!(circuit.instructions().len() == gates, "the reader lost or added gates");
            table.push(row![
                "gates" => gates,
                "file (MB)" => qasm.len() as f64 / 1e6,
                "seconds" => seconds,
                "µs a gate" => seconds * 1e6 / gates as f64,
            ]);
        }
        lab.table("reading", &table)?;
        let points = table.points("gates", "seconds");
        let chart = guide(
            chart("Reading OpenQASM", "gates", "seconds").log_x(),
            "linear",
            power_law(&points, 1.0),
        );
        lab.figure(
            "reading",
            Figure::new().chart(curve(chart, "measured", points, 0)),
            "The best of three.",
        )
    }
}
