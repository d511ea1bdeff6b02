//! Micro-benchmarks: `cargo bench -p benches`. Stim's rows include a call from Python.

use std::hint::black_box;
use std::time::Duration;

use benches::{Peer, Tool};
use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, Throughput};
use qntk::ansatz::{Encoding, brickwork};
use qntk::clifford_sim::{Clifford, Gate, Tableau};
use qntk::pauli::{PauliString, PauliSum};
use qntk::qnn_circuit::Grid;
use qntk::qntk_kernel::{Rbf, Spectrum};
use qntk::{Estimator, Kernel, Mat, Method, Model, Settings};
use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, index};
use rand::{RngExt, SeedableRng};
use serde_json::json;

fn string(rng: &mut ChaCha8Rng, qubits: usize) -> PauliString {
    let [z, x] = [(); 2].map(|()| (0..qubits).map(|_| rng.random::<bool>()).collect());
    PauliString::from_parts(false, false, &z, &x).unwrap()
}

/// Enough random gates to make every image dense.
fn tableau(rng: &mut ChaCha8Rng, qubits: usize) -> Tableau {
    let step = |_| {
        let gate = *Gate::ALL.choose(rng).unwrap();
        Clifford::gate(gate, &index::sample(rng, qubits, gate.arity()).into_vec()).unwrap()
    };
    Tableau::from_circuit(qubits, &(0..100 * qubits).map(step).collect::<Vec<_>>()).unwrap()
}

/// The same `task` in Stim, which keeps its own time.
fn in_stim(
    group: &mut BenchmarkGroup<'_, WallTime>,
    stim: &mut Option<Peer>,
    task: &str,
    qubits: usize,
) {
    let Some(stim) = stim else { return };
    group.bench_function(BenchmarkId::new("Stim", qubits), |bencher| {
        bencher.iter_custom(|runs| {
            let seconds = stim.ask(task, json!({"qubits": qubits, "runs": runs})).unwrap();
            Duration::from_secs_f64(seconds.expect("Stim takes any Pauli string"))
        });
    });
}

fn pauli_algebra(criterion: &mut Criterion, rng: &mut ChaCha8Rng) {
    let stim = Peer::start(Tool::Stim).inspect_err(|error| eprintln!("Stim is skipped: {error:#}"));
    let mut stim = stim.ok();

    let mut group = criterion.benchmark_group("product");
    for qubits in [1_000, 100_000] {
        let (mut left, right) = (string(rng, qubits), string(rng, qubits));
        group.throughput(Throughput::Elements(qubits as u64));
        group.bench_function(BenchmarkId::new("qntk", qubits), |bencher| {
            bencher.iter(|| *black_box(&mut left) *= black_box(&right));
        });
        in_stim(&mut group, &mut stim, "product", qubits);
    }
    group.finish();

    let mut group = criterion.benchmark_group("conjugation");
    for qubits in [100, 1_000] {
        let (tableau, string) = (tableau(rng, qubits), string(rng, qubits));
        group.bench_function(BenchmarkId::new("qntk", qubits), |bencher| {
            bencher.iter(|| tableau.image(black_box(&string)).unwrap());
        });
        in_stim(&mut group, &mut stim, "conjugation", qubits);
    }
    group.finish();
}

/// One gradient, and the whole sampler, on 100 qubits.
fn sweep(criterion: &mut Criterion, rng: &mut ChaCha8Rng) {
    const SAMPLES: u64 = 8192;
    let mut group = criterion.benchmark_group("sweep");
    for depth in [4, 10] {
        let model =
            Model::new(brickwork(100, depth, Encoding::Basis).unwrap(), PauliSum::sum_z(100))
                .unwrap();
        let bound = model.bind(&[[0.0; 100]]).unwrap();
        let grid = Grid::new(&bound).unwrap();
        let point: Vec<u8> = (0..model.parameters()).map(|_| rng.random_range(0..4)).collect();
        group.throughput(Throughput::Elements(1));
        group.bench_function(BenchmarkId::new("one gradient", depth), |bencher| {
            bencher.iter(|| grid.gradient(black_box(&point), 0).unwrap());
        });

        let inputs = Mat::from_fn(16, 100, |_, _| f64::from(rng.random::<bool>()));
        let settings = Settings::default().with_method(Method::Sample).with_samples(SAMPLES);
        let estimator = Estimator::new(model, settings);
        group.throughput(Throughput::Elements(SAMPLES));
        group.bench_function(BenchmarkId::new("samples", depth), |bencher| {
            bencher.iter(|| estimator.estimate(inputs.as_ref()).unwrap());
        });
    }
    group.finish();
}

fn solves(criterion: &mut Criterion, rng: &mut ChaCha8Rng) {
    let mut group = criterion.benchmark_group("solve");
    for rows in [200, 1_000] {
        let inputs = Mat::from_fn(rows, 10, |_, _| rng.random::<f64>());
        let gram = Rbf::new(1.0).unwrap().gram(inputs.as_ref()).unwrap();
        group.bench_function(BenchmarkId::new("spectrum", rows), |bencher| {
            bencher.iter(|| Spectrum::new(gram.as_ref()).unwrap());
        });
        let spectrum = Spectrum::new(gram.as_ref()).unwrap();
        group.bench_function(BenchmarkId::new("ten outputs", rows), |bencher| {
            bencher.iter(|| spectrum.solve(inputs.as_ref(), 0.1).unwrap());
        });
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    // One thread, as the rates are for one core.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    pool.expect("no pool exists yet");
    for group in [pauli_algebra, sweep, solves] {
        group(&mut criterion, &mut rng);
    }
    criterion.final_summary();
}
