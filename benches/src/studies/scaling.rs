//! How time and memory grow with one size at a time.

use anyhow::Result;
use clap::Args;
use qntk::pauli::{PauliSum, PauliWord};
use qntk_plot::{Figure, Series};

use super::flags::at_least;
use crate::lab::Lab;
use crate::machine;
use crate::panel::{chart, curve, guide};
use crate::statistics::{exponent, power_law};
use crate::table::{Table, row};
use crate::workload::{OwnModel, ROWS, Workload, similar_bits};

/// The sizes that stay fixed while another varies.
const QUBITS: usize = 256;
const DEPTH: usize = 4;

/// Each size, and its exponent in the paper's O(N L² m n²) for one entry. Here L and m grow with
/// the qubits, and L with the depth. Each input needs its own gradient.
const AXES: [(&str, Option<f64>); 5] = [
    ("qubits", Some(5.0)),
    ("depth", Some(2.0)),
    ("terms", Some(1.0)),
    ("inputs", Some(1.0)),
    ("threads", None),
];

#[derive(Args, Debug, Default)]
pub struct Scaling {
    /// [default: 10,30,100,300,1000,3000,10000]
    #[arg(long, value_delimiter = ',', value_parser = at_least(1), conflicts_with = "circuit")]
    qubits: Vec<usize>,
    /// [default: 1,2,4,8,16,32]
    #[arg(long, value_delimiter = ',', value_parser = at_least(1), conflicts_with = "circuit")]
    depths: Vec<usize>,
    /// How many of the observable's terms to keep [default: 1,4,16,64,256]
    #[arg(long, value_delimiter = ',', value_parser = at_least(1))]
    terms: Vec<usize>,
    /// How many inputs [default: 4,16,64,256,1024]
    #[arg(long, value_delimiter = ',', value_parser = at_least(1))]
    rows: Vec<usize>,
    /// [default: the powers of two up to the number of cores]
    #[arg(long, value_delimiter = ',', value_parser = at_least(1))]
    threads: Vec<usize>,
    /// [default: 65536]
    #[arg(long, value_parser = at_least(1))]
    samples: Option<usize>,
    #[command(flatten)]
    own: OwnModel,
}

impl Scaling {
    pub fn run(self, lab: &Lab) -> Result<()> {
        let samples = lab.choose(self.samples, 65_536, 8_192);
        let mut table = Table::default();
        let mut measure = |axis: &str, size: usize, workload: &Workload| {
            let threads = if axis == "threads" { size } else { 1 };
            let flags = format!("--method sample --samples {samples} --threads {threads}");
            let (reading, _) = lab.kernel(workload, &flags)?;
            let (seconds, megabytes) = (reading.seconds, reading.megabytes);
            table.push(
                row!["varied" => axis, "size" => size, "seconds" => seconds, "MB" => megabytes],
            );
            anyhow::Ok(())
        };

        let rows = lab.sizes(&self.rows, &[4, 16, 64, 256, 1024], &[4, 32, 256]);
        let (base, pool, note) = match self.own.load()? {
            Some(own) => (own.clone(), own.inputs, own.name),
            None => {
                let full = [10, 30, 100, 300, 1000, 3000, 10_000];
                for qubits in lab.sizes(&self.qubits, &full, &[10, 100, 1000, 10_000]) {
                    measure("qubits", qubits, &Workload::brickwork(qubits, DEPTH)?)?;
                }
                for depth in lab.sizes(&self.depths, &[1, 2, 4, 8, 16, 32], &[1, 4, 16]) {
                    measure("depth", depth, &Workload::brickwork(QUBITS, depth)?)?;
                }
                let base = Workload::brickwork(QUBITS, DEPTH)?;
                let note = format!("{} on {ROWS} inputs", base.name);
                (base, similar_bits(rows.iter().copied().fold(1, usize::max), QUBITS), note)
            }
        };
        let terms = base.model.observables()[0].words().terms();
        for count in
            capped(lab.sizes(&self.terms, &[1, 4, 16, 64, 256], &[1, 16, 256]), terms.len())
        {
            measure("terms", count, &base.clone().with_observable(spread(terms, count)?)?)?;
        }
        for count in capped(rows, pool.nrows()) {
            let workload = Workload { inputs: pool.clone(), ..base.clone() };
            measure("inputs", count, &workload.first_rows(count))?;
        }
        let powers: Vec<_> = (0..=machine::cores().ilog2()).map(|power| 1 << power).collect();
        for threads in lab.sizes(&self.threads, &powers, &powers) {
            measure("threads", threads, &base)?;
        }

        lab.table("scaling", &table)?;
        lab.table("scaling-exponents", &exponents(&table))?;
        let note = format!("One size of {note} varies at a time; {samples} samples.");
        lab.figure("scaling", figure(&table), &note)
    }
}

/// The distinct sizes, in order, once those above `most` are lowered to it.
fn capped(sizes: Vec<usize>, most: usize) -> Vec<usize> {
    let sizes = sizes.into_iter().map(|size| size.min(most));
    std::collections::BTreeSet::from_iter(sizes).into_iter().collect()
}

/// `count` of the terms, evenly spaced.
fn spread(terms: &[(f64, PauliWord)], count: usize) -> Result<PauliSum> {
    let chosen = (0..count).map(|k| terms[(2 * k + 1) * terms.len() / (2 * count)].clone());
    Ok(PauliSum::new(chosen)?)
}

fn exponents(table: &Table) -> Table {
    let mut fits = Table::default();
    for (axis, paper) in AXES {
        let [time, memory] =
            ["seconds", "MB"].map(|y| table.only("varied", axis).points("size", y));
        if !time.is_empty() {
            fits.push(row![
                "varied" => axis,
                "time exponent" => exponent(upper_half(&time)),
                "memory exponent" => exponent(upper_half(&memory)),
                "paper's time exponent" => paper,
                "time for the last tenfold" => last_tenfold(&time),
                "memory for the last tenfold" => last_tenfold(&memory),
            ]);
        }
    }
    fits
}

/// The larger sizes, where the start of the program no longer counts.
fn upper_half(points: &[(f64, f64)]) -> &[(f64, f64)] {
    &points[points.len().saturating_sub(1) / 2..]
}

/// How much the cost grew from a tenth of the last size, if that was measured.
fn last_tenfold(points: &[(f64, f64)]) -> Option<f64> {
    let (size, cost) = points.last()?;
    points.iter().find(|point| point.0 * 10.0 == *size).map(|point| cost / point.1)
}

fn figure(table: &Table) -> Figure {
    let mut memory = chart("Peak memory", "size", "MB").log_x();
    let mut figure = Figure::new();
    for (colour, (axis, paper)) in AXES.into_iter().enumerate() {
        let rows = table.only("varied", axis);
        let time = rows.points("size", "seconds");
        if time.is_empty() {
            continue;
        }
        let fit =
            exponent(upper_half(&time)).map_or(String::new(), |p| format!(", exponent {p:.2}"));
        let empty = chart(&format!("Time against {axis}"), axis, "seconds").log_x();
        let mut chart = curve(empty, &format!("measured{fit}"), time.clone(), colour);
        if let Some(paper) = paper {
            let mut law = power_law(&time, paper);
            law.truncate(if paper > 2.0 { 2 } else { law.len() });
            chart = guide(chart, &format!("paper, exponent {paper}"), law);
        }
        if axis == "threads" {
            chart = guide(chart, "ideal", power_law(&time, -1.0));
        }
        figure = figure.chart(chart);
        memory = memory.series(Series::line(axis, rows.points("size", "MB")).colour(colour));
    }
    figure.chart(memory)
}
