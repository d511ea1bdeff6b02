//! A 784-qubit network on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017), where rows far outnumber
//! what a kernel matrix could hold.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use flate2::read::GzDecoder;
use qntk_plot::Figure;
use serde::Deserialize;

use super::flags::at_least;
use crate::lab::Lab;
use crate::meter;
use crate::panel::costs;
use crate::table::{Table, row};
use crate::workload::Workload;

pub const SIDE: usize = 28;
const PIXELS: usize = SIDE * SIDE;

#[derive(Args, Debug)]
pub struct Fashion {
    /// The folder of the four IDX files, such as train-images-idx3-ubyte.gz
    #[arg(long, value_name = "FOLDER")]
    images: PathBuf,
    /// Training images. A sixth as many are predicted [default: 6000,20000,60000]
    #[arg(long, value_delimiter = ',', value_parser = at_least(6))]
    rows: Vec<usize>,
    /// [default: 2]
    #[arg(long)]
    depth: Option<usize>,
    /// [default: 0.1]
    #[arg(long)]
    ridge: Option<f64>,
}

/// What `qntk predict --json` prints.
#[derive(Deserialize)]
struct Prediction {
    method: String,
    rank: usize,
    accuracy: f64,
}

impl Fashion {
    pub fn new(images: PathBuf) -> Self {
        Self { images, rows: Vec::new(), depth: None, ridge: None }
    }

    pub fn run(self, lab: &Lab) -> Result<()> {
        let workload = Workload::brickwork(PIXELS, self.depth.unwrap_or(2))?;
        let flags = format!("--classify --check 0 --ridge {}", self.ridge.unwrap_or(0.1));
        let mut table = Table::default();
        for rows in lab.sizes(&self.rows, &[6000, 20_000, 60_000], &[120, 1200]) {
            let mut command = lab.command("predict", &workload, &flags)?;
            for (flag, set, rows) in [("--train", "train", rows), ("--test", "t10k", rows / 6)] {
                command
                    .arg(flag)
                    .arg(lab.file(&format!("{set}.csv"), csv(&self.images, set, rows)?)?);
            }
            eprintln!("{}: qntk predict {flags} on {rows} images", workload.name);
            let reading = meter::measure(&command, lab.scratch())?;
            let Prediction { method, rank, accuracy } = serde_json::from_str(&reading.output)?;
            table.push(row![
                "training rows" => rows,
                "test rows" => rows / 6,
                "method" => method,
                "rank" => rank,
                "accuracy" => accuracy,
                "seconds" => reading.seconds,
                "MB" => reading.megabytes,
            ]);
        }
        lab.table("fashion", &table)?;
        let [time, memory] = costs(&table, "training rows").map(|chart| chart.log_x());
        let note = format!("{} on Fashion-MNIST, on all cores.", workload.name);
        lab.figure("fashion", Figure::new().chart(time).chart(memory), &note)
    }
}

/// The first images of a set, as bits from grey level 128 up, each with its label last.
fn csv(folder: &Path, set: &str, rows: usize) -> Result<Vec<u8>> {
    let (images, labels) = read_set(folder, set, rows)?;
    let mut text = Vec::new();
    for (image, label) in images.chunks(PIXELS).zip(labels) {
        text.extend(image.iter().flat_map(|&grey| if grey >= 128 { b"1," } else { b"0," }));
        text.extend(format!("{label}\n").bytes());
    }
    Ok(text)
}

/// The grey levels and the labels of the first images of a set.
pub fn read_set(folder: &Path, set: &str, rows: usize) -> Result<(Vec<u8>, Vec<u8>)> {
    let images = idx(&folder.join(format!("{set}-images-idx3-ubyte.gz")), &[SIDE as u32; 2], rows)?;
    Ok((images, idx(&folder.join(format!("{set}-labels-idx1-ubyte.gz")), &[], rows)?))
}

/// The first items of a gzipped IDX file of bytes, whose items must have this shape.
fn idx(path: &Path, shape: &[u32], items: usize) -> Result<Vec<u8>> {
    let read = || {
        let mut file = GzDecoder::new(File::open(path)?);
        let mut word = || {
            let mut bytes = [0; 4];
            file.read_exact(&mut bytes).map(|()| u32::from_be_bytes(bytes))
        };
        ensure!(word()? == 0x801 + shape.len() as u32, "it is no IDX file of the right kind");
        let count = word()? as usize;
        ensure!(items <= count, "it holds only {count} items, not {items}");
        for &side in shape {
            ensure!(word()? == side, "its images are not 28 × 28");
        }
        let mut bytes = vec![0; items * shape.iter().product::<u32>() as usize];
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
