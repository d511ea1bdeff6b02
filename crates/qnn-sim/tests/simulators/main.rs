//! The simulators against dense simulation, against reference values, and against one another.

mod bands;
mod every;
mod exact_plans;
mod references;
mod truncation;

use std::sync::Arc;

use qnn_circuit::{Bound, Init, Model};
use qnn_sim::Resources;

/// The model on so many seeded rows of angles from 0 to π/2.
fn bind(model: &Model, rows: u64) -> Arc<Bound> {
    let angles = "uniform:0:1.5708".parse::<Init>().unwrap();
    let rows = Vec::from_iter((0..rows).map(|row| angles.draw(model.features(), 9, row).unwrap()));
    Arc::new(model.bind(&rows).unwrap())
}

fn keeping(words: usize) -> Resources {
    Resources { words: Some(words), ..Resources::default() }
}

fn all_rows(bound: &Bound) -> Vec<usize> {
    (0..bound.rows()).collect()
}

fn rms_distance(a: &[f64], b: &[f64]) -> f64 {
    (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / a.len() as f64).sqrt()
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
