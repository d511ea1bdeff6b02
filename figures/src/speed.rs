//! The RF kernel at the paper's size, against NumPy on the same threads.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use feature_ntk::data::Synthetic;
use feature_ntk::{Activation, Kernel, RandomFeatures, Weights};

/// The rows N and the columns d.
const SIZE: usize = 1000;
/// The unit of the times in /proc.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// A Python that has NumPy.
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// The threads of each side [default: all].
    #[arg(long)]
    threads: Option<usize>,
    /// The number of neurons k.
    #[arg(long, default_value_t = 100_000)]
    width: usize,
    /// The runs of each side, in turns. The fastest counts.
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
}

#[derive(Clone, Copy, Debug)]
struct Cost {
    wall: f64,
    cpu: f64,
    megabytes: f64,
    /// The kernel's mean entry over k, which shows that both sides did the same job.
    mean_entry: f64,
}

pub(crate) fn compare(options: &Options) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.unwrap_or(0)).build()?;
    let (threads, width) = (pool.current_num_threads(), options.width);
    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..options.repeats {
        runs[1].push(numpy(options, threads)?);
        runs[0].push(pool.install(|| own(width))?);
    }
    let [own, numpy] = runs.map(|runs| {
        let better = |best: Cost, run: &Cost| Cost {
            wall: best.wall.min(run.wall),
            cpu: best.cpu.min(run.cpu),
            megabytes: best.megabytes.max(run.megabytes),
            ..best
        };
        runs.iter().fold(runs[0], better)
    });

    println!("Gram matrix of ReLU features: k = {width}, d = N = {SIZE}, {threads} threads\n");
    println!("| | Wall time | CPU time | Peak memory |\n|---|---|---|---|");
    for (name, Cost { wall, cpu, megabytes, .. }) in [("feature-ntk", own), ("NumPy", numpy)] {
        println!("| {name} | {wall:.2} s | {cpu:.2} s | {megabytes:.0} MB |");
    }
    let (wall, cpu) = (numpy.wall / own.wall, numpy.cpu / own.cpu);
    println!("\nNumPy takes {wall:.2} times the wall time and {cpu:.2} times the CPU time.");
    let entries = [own.mean_entry, numpy.mean_entry];
    ensure!((entries[0] / entries[1] - 1.0).abs() < 0.02, "the kernels differ: means {entries:?}");
    ensure!(own.megabytes < 1000.0, "the kernel took more than 1 GB");
    Ok(())
}

fn own(width: usize) -> Result<Cost> {
    let (inputs, _) = Synthetic::new(SIZE, 0, 0)?.sample(0..SIZE)?;
    let (start, cpu) = (Instant::now(), cpu_seconds()?);
    let model = RandomFeatures::new(Weights::gaussian(width, SIZE, 0)?, Activation::relu());
    let gram = model.gram(inputs.as_ref())?;
    let (wall, cpu) = (start.elapsed().as_secs_f64(), cpu_seconds()? - cpu);
    let mean_entry = gram.sum() / (SIZE * SIZE * width) as f64;
    Ok(Cost { wall, cpu, megabytes: peak_megabytes()?, mean_entry })
}

fn numpy(options: &Options, threads: usize) -> Result<Cost> {
    let output = Command::new(&options.python)
        .args(["-c", include_str!("../rf_numpy.py")])
        .args([options.width, SIZE].map(|size| size.to_string()))
        .envs(
            ["OPENBLAS", "OMP", "MKL"]
                .map(|name| (format!("{name}_NUM_THREADS"), threads.to_string())),
        )
        // These would keep OpenBLAS from its best kernels for the processor.
        .env_remove("OPENBLAS_CORETYPE")
        .env_remove("OPENBLAS_L2_SIZE")
        .output()
        .with_context(|| format!("cannot run {}; set --python", options.python.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let numbers: Vec<f64> = text.split_whitespace().map_while(|word| word.parse().ok()).collect();
    match numbers[..] {
        [wall, cpu, megabytes, mean_entry] => Ok(Cost { wall, cpu, megabytes, mean_entry }),
        _ => bail!("NumPy failed: {}", String::from_utf8_lossy(&output.stderr)),
    }
}

fn cpu_seconds() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat").context("this benchmark needs Linux")?;
    // User and system time are the 12th and 13th fields after the program's name.
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
    Ok(fields.map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
}

fn peak_megabytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kibibytes = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
    Ok(kibibytes.context("Linux reports no peak memory")?.parse::<f64>()? * 1024e-6)
}
