//! Several outputs, a bias and a readout, against dense simulation.

use std::f64::consts::TAU;

use ntk_estimate::{Estimate, Estimator, Method, Settings, Shard, Status};
use qnn_circuit::ansatz::{self, Encoding};
use qnn_circuit::pauli::{PauliSum, PauliWord};
use qnn_circuit::{Circuit, Expr, Init, Model};
use qntk_kernel::{Mat, dense::gram};

use crate::random::{self, Kind};
use crate::{angles, by, complete, dense, matrices, matrix, scores};

const OUTPUTS: usize = 3;

/// A random model whose terms are dealt out to three observables, and its inputs.
fn dealt(kind: Kind, seed: u64, parameters: usize) -> (Model, Vec<Vec<f64>>) {
    let (model, inputs) = random::model(kind, seed, 2 + seed as usize % 2, parameters);
    let observable = |output: usize| {
        let terms = model.observables()[0].words().terms().iter().skip(output).step_by(OUTPUTS);
        PauliSum::new(terms.cloned()).unwrap().into()
    };
    (Model::measuring_each(model.circuit().clone(), (0..OUTPUTS).map(observable)).unwrap(), inputs)
}

fn each_z(circuit: Circuit, qubits: &[usize]) -> Model {
    let z = |&qubit: &usize| PauliSum::from(PauliWord::z(qubit)).into();
    Model::measuring_each(circuit, qubits.iter().map(z)).unwrap()
}

struct Truth {
    mean: Vec<f64>,
    ntk: Mat<f64>,
    covariance: Mat<f64>,
}

/// Averages over equally likely `starts`, each with the value and the gradient of every row.
fn average(starts: impl Iterator<Item = Vec<(f64, Vec<f64>)>>) -> Truth {
    let starts = Vec::from_iter(starts);
    let (rows, count, size) = (starts[0].len(), starts.len(), starts[0][0].1.len());
    let mean = |row: usize| starts.iter().map(|start| start[row].0).sum::<f64>() / count as f64;
    let mean = Vec::from_iter((0..rows).map(mean));
    let values = Mat::from_fn(rows, count, |row, at| starts[at][row].0 - mean[row]);
    let derivatives =
        Mat::from_fn(rows, count * size, |row, at| starts[at / size][row].1[at % size]);
    let [ntk, covariance] =
        [derivatives, values].map(|all| gram(all.as_ref()).unwrap() / count as f64);
    Truth { mean, ntk, covariance }
}

/// A grid of so many `points` on a full turn for each parameter.
fn grid(parameters: usize, points: usize) -> Vec<Vec<f64>> {
    let angle = |step: usize| 0.4 + TAU * (step % points) as f64 / points as f64;
    let point = |at: usize| (0..parameters as u32).map(|p| angle(at / points.pow(p))).collect();
    (0..points.pow(parameters as u32)).map(point).collect()
}

/// Differentiates the whole network, with its readout and bias. Weights of ±1/√m have the two
/// moments of the normal ones that matter.
fn truth(model: &Model, inputs: &[Vec<f64>], thetas: &[Vec<f64>]) -> Truth {
    let count = model.observables().len();
    let each = Vec::from_iter((0..count).map(|at| model.select(&[at])));
    let starts = thetas.iter().flat_map(|theta| {
        let at = |(input, one): (&Vec<f64>, &Model)| {
            (dense::value(one, theta, input), dense::gradient(one, theta, input))
        };
        let pairs = inputs.iter().flat_map(|input| each.iter().map(move |one| (input, one)));
        let measured = Vec::from_iter(pairs.map(at));
        if !model.has_readout() {
            return vec![measured];
        }
        let start = |signs: usize| measured.chunks(count).map(|row| read_out(row, signs)).collect();
        (0..1 << count).map(start).collect()
    });
    average(starts.map(|mut rows| {
        for (row, (_, gradient)) in rows.iter_mut().enumerate() {
            let is_own = |output| model.has_bias() && output == row % model.outputs();
            gradient.extend((0..model.outputs()).map(|output| f64::from(is_own(output))));
        }
        rows
    }))
}

fn read_out(measured: &[(f64, Vec<f64>)], signs: usize) -> (f64, Vec<f64>) {
    let (mut value, mut gradient) = (0.0, vec![0.0; measured[0].1.len()]);
    for (at, (own, derivatives)) in measured.iter().enumerate() {
        let weight = [1.0, -1.0][signs >> at & 1] / (measured.len() as f64).sqrt();
        value += weight * own;
        gradient
            .iter_mut()
            .zip(derivatives)
            .for_each(|(sum, derivative)| *sum += weight * derivative);
        gradient.push(*own);
    }
    (value, gradient)
}

fn estimate(model: &Model, settings: Settings, inputs: &[Vec<f64>]) -> Estimate {
    Estimator::new(model.clone(), settings).estimate(matrix(inputs).as_ref()).unwrap()
}

#[track_caller]
fn assert_exact(found: &Estimate, truth: &Truth, case: &str) {
    let matrices = found.matrices().unwrap();
    assert!((matrices.ntk - &truth.ntk).norm_max() < 1e-8, "{case}");
    assert!((matrices.covariance - &truth.covariance).norm_max() < 1e-9, "{case}");
    assert!(found.mean().iter().zip(&truth.mean).all(|(a, b)| (a - b).abs() < 1e-9), "{case}");
}

#[test]
fn exact_blocks_equal_dense_simulation_with_any_bias_and_readout() {
    let mut group_counts = [0; OUTPUTS + 1];
    for (kind, points) in [(Kind::Flips, 3), (Kind::ProductAndCliffords, 3), (Kind::General, 3)]
        .into_iter()
        .chain([(Kind::Shared, 7)])
    {
        for seed in 0..if kind == Kind::Shared { 6 } else { 32 } {
            let (model, inputs) = dealt(kind, seed, 3);
            let model = model.with_bias(seed % 3 == 0).with_readout(seed % 4 == 1);
            let found = estimate(&model, by(Method::Exact), &inputs);
            let truth = truth(&model, &inputs, &grid(3, points));
            assert_exact(&found, &truth, &format!("{kind:?} {seed}"));
            group_counts[found.into_groups(1).unwrap().len()] += 1;
        }
    }
    assert!(group_counts[1..].iter().all(|&count| count >= 5), "{group_counts:?}");
}

#[test]
fn a_fixed_start_keeps_its_blocks_and_its_readout_random() {
    for seed in 0..12 {
        let (model, inputs) = dealt(Kind::General, seed, 4);
        let (model, centre) = (model.with_readout(seed % 2 == 0), vec![0.3, -1.1, 2.0, 0.7]);
        let settings = by(Method::Exact).with_init(Init::Normal(0.0)).with_centre(centre.clone());
        let found = estimate(&model, settings, &inputs);
        assert_exact(&found, &truth(&model, &inputs, &[centre]), &seed.to_string());
    }
}

#[test]
fn samples_scatter_about_the_blocks_by_their_error_bars() {
    for (method, kind, samples) in [
        (Method::Sample, Kind::Product, 50_000),
        (Method::Sample, Kind::Cliffords, 2000),
        (Method::Statevector, Kind::Amplitudes, 300),
    ] {
        let mut all = Vec::new();
        for seed in 0..24 {
            let (model, inputs) = dealt(kind, seed, 4);
            let model = model.with_bias(seed % 3 == 0).with_readout(seed % 2 == 0);
            let settings = by(method).with_samples(samples).with_seed(seed);
            let found = matrices(&model, settings, &matrix(&inputs));
            let truth = truth(&model, &inputs, &grid(4, 3));
            all.extend(scores(&found.ntk, &found.stderr, &truth.ntk));
            all.extend(scores(&found.covariance, &found.covariance_stderr, &truth.covariance));
        }
        // Entries that are zero for certain have no scatter.
        all.retain(|&score| score > 1e-3);
        let rms = (all.iter().map(|score| score * score).sum::<f64>() / all.len() as f64).sqrt();
        assert!((0.75..1.25).contains(&rms), "{method} on {kind:?}: {rms}");
        assert!(all.iter().all(|&score| score < 5.0), "{method} on {kind:?}");
    }
}

#[test]
fn outputs_part_behind_uniform_rotations_or_where_their_cones_do() {
    let model = each_z(ansatz::brickwork(12, 2, Encoding::Reuploading(1.0)).unwrap(), &[0, 11, 1]);
    let groups = |init| {
        let settings = Settings::default().with_init(init).with_samples(8);
        let estimate = Estimator::new(model.clone(), settings).estimate(angles(2, 12).as_ref());
        let groups = estimate.unwrap().into_groups(1).unwrap();
        Vec::from_iter(groups.into_iter().map(|group| group.outputs))
    };
    assert_eq!(groups(Init::Uniform), [[0], [1], [2]]);
    assert_eq!(groups(Init::Normal(0.3)), [vec![0, 2], vec![1]]);
}

/// Outputs 0 and 2 are coupled, and output 1 stands alone.
fn mixed() -> Model {
    let circuit = ansatz::brickwork(4, 2, Encoding::Angle).unwrap();
    let z = |qubits: &[usize]| {
        PauliSum::new(qubits.iter().map(|&qubit| (1.0, PauliWord::z(qubit)))).unwrap().into()
    };
    Model::measuring_each(circuit, [z(&[0]), z(&[3]), z(&[0, 1])]).unwrap().with_bias(true)
}

#[test]
fn blocks_and_priors_are_parts_of_the_whole() {
    let estimator = Estimator::new(mixed(), by(Method::Sample).with_samples(600));
    let estimate = estimator.estimate(angles(5, 4).as_ref()).unwrap();
    let whole = estimate.matrices().unwrap();
    assert_eq!((estimate.inputs(), estimate.outputs(), estimate.qubits()), (5, 3, 4));
    assert!(
        (estimate.block(2..10, 7..15).unwrap().ntk - whole.ntk.get(2..10, 7..)).norm_max() < 1e-12
    );
    assert_eq!([whole.ntk[(0, 4)], whole.stderr[(0, 4)]], [0.0; 2]);

    let prior = estimate.clone().into_prior(3).unwrap();
    assert!((prior.cross().unwrap() - whole.ntk.get(9.., ..9)).norm_max() < 1e-12);
    assert!(
        (prior.covariance().unwrap().unwrap().test[4] - whole.covariance[(13, 13)]).abs() < 1e-12
    );
    let batches = prior.deviations(Mat::identity(9, 9).as_ref()).unwrap();
    let noise = batches.iter().map(|batch| batch.product[(2, 5)].powi(2)).sum::<f64>().sqrt();
    assert!((noise / whole.stderr[(2, 5)] - 1.0).abs() < 0.3);

    let coupled = estimate.into_groups(3).unwrap().remove(0);
    let place = |row: usize| row / 2 * 3 + coupled.outputs[row % 2];
    let expected = Mat::from_fn(6, 6, |i, j| whole.ntk[(place(i), place(j))]);
    assert!((coupled.prior.train().unwrap() - &expected).norm_max() < 1e-12);
    let features = coupled.prior.features().unwrap();
    let values = features.values(1..6).unwrap();
    let weighted = |i, j| values[(i, j)] * f64::sqrt(features.weights()[j]);
    let product = gram(Mat::from_fn(5, values.ncols(), weighted).as_ref()).unwrap();
    assert!((product - expected.get(1.., 1..)).norm_max() < 1e-12);
}

#[test]
fn shards_merge_to_the_same_bits_and_resume_only_their_own_model() {
    let inputs = angles(3, 4);
    for (model, method) in
        [(mixed(), Method::Sample), (mixed().with_readout(true), Method::Statevector)]
    {
        let settings =
            Settings::default().with_samples(if method == Method::Sample { 1500 } else { 20 });
        let estimator = Estimator::new(model.clone(), settings.clone().with_method(method));
        let part = |index| {
            let run = estimator.start(inputs.as_ref()).unwrap();
            complete(run.with_shard(Shard::new(index, 2).unwrap()).unwrap())
        };
        let whole = estimator.estimate(inputs.as_ref()).unwrap().matrices().unwrap();
        assert_eq!(part(1).merge(part(0)).unwrap().estimate().unwrap().matrices().unwrap(), whole);

        let resume = |model: Model| {
            Estimator::new(model, settings.clone()).start(inputs.as_ref()).unwrap().resume(part(0))
        };
        assert_eq!(resume(model.clone()).unwrap().finish().unwrap().matrices().unwrap(), whole);
        assert!(resume(model.clone().with_bias(false)).is_err());
        assert!(resume(model.select(&[2, 1, 0]).with_bias(true)).is_err());
    }
}

#[test]
fn a_guarantee_covers_every_block() {
    let (inputs, settings) = (angles(3, 4), by(Method::Sample).with_epsilon(0.1));
    let (exact, estimator) =
        (matrices(&mixed(), by(Method::Exact), &inputs), Estimator::new(mixed(), settings));
    let by_run = estimator.start(inputs.as_ref()).unwrap().finish().unwrap();
    for estimate in [by_run, estimator.estimate(inputs.as_ref()).unwrap()] {
        let guarantee = estimate.guarantee().unwrap();
        assert!(guarantee.epsilon <= 0.1 && guarantee.delta == 0.05);
        assert!((estimate.matrices().unwrap().ntk - &exact.ntk).norm_max() < guarantee.epsilon);
    }
}

#[test]
fn gradient_variances_are_averaged_over_the_outputs() {
    let mut circuit = Circuit::new(3, 1);
    (0..3).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
    circuit.ry(Expr::input(0), 0);
    for readout in [false, true] {
        let model = each_z(circuit.clone(), &[0, 1, 1]).with_readout(readout);
        let found =
            Estimator::new(model, by(Method::Exact)).diagnose(angles(2, 1).as_ref()).unwrap();
        approx::assert_abs_diff_eq!(
            found.gradient_variance[..],
            [1.0 / 6.0, 1.0 / 3.0, 0.0],
            epsilon = 1e-12
        );
        assert_eq!(found.status, [Status::Alive, Status::Alive, Status::Dead]);
        assert!((found.log10_gradient_variance[1].unwrap() + 3f64.log10()).abs() < 1e-12);
    }
}

#[test]
fn a_bad_input_is_named_by_its_own_row() {
    let mut circuit = Circuit::new(1, 1);
    circuit.rx(Expr::bit(0), 0).trainable(PauliWord::y(0));
    let error = each_z(circuit, &[0, 0]).bind(&[[0.0], [0.5]]).unwrap_err();
    assert!(error.to_string().contains("row 1 "), "{error}");
}
