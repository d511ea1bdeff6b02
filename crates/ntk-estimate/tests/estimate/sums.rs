//! Sums of words and pairs of words, on circuits beyond the paper's class.

use std::f64::consts::{FRAC_PI_4, PI, TAU};

use ntk_estimate::{Checkpoint, Error, Estimator, Method, Settings, Shard, Status};
use qnn_circuit::ansatz::{self, Encoding};
use qnn_circuit::clifford_sim::sliced::Simd;
use qnn_circuit::pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::{Angle, Circuit, Class, Expr, Init, Model};
use qntk_kernel::{Mat, Spectrum};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::random::{self, Kind};
use crate::{brickwork, by, complete, dense, matrices, matrix, rms, scores};

fn word(factors: &[(usize, Letter)]) -> PauliWord {
    PauliWord::new(factors.iter().copied()).unwrap()
}

fn reals(rows: usize, columns: usize) -> Mat<f64> {
    Mat::from_fn(rows, columns, |row, column| {
        (1.7 * column as f64).sin() + 0.4 * ((row * (column + 2)) as f64).cos()
    })
}

/// Three qubits with T gates, products of inputs, controlled rotations, parameters that are shared
/// or scaled by the input, and terms that interfere.
fn awkward(seed: u64, parameters: usize) -> (Model, Vec<Vec<f64>>) {
    let (mut dice, mut circuit) = (ChaCha8Rng::seed_from_u64(seed), Circuit::new(3, 2));
    let letter = |dice: &mut ChaCha8Rng| {
        [Letter::X, Letter::Y, Letter::Z][dice.random_range(0..3u32) as usize]
    };
    (0..3).for_each(|qubit| _ = circuit.ry(Expr::input(qubit % 2) + 0.3, qubit));
    for parameter in 0..parameters {
        let a = dice.random_range(0..3u32) as usize;
        let b = (a + dice.random_range(1..3u32) as usize) % 3;
        let (alone, theta) = (word(&[(b, letter(&mut dice))]), circuit.parameter());
        match dice.random_range(0..5u32) {
            0 => circuit.rotate(theta * Expr::input(0), alone),
            1 => circuit
                .rx(theta.clone() / 2.0, b)
                .rotate(-theta / 2.0, word(&[(a, Letter::Z), (b, Letter::X)])),
            2 => circuit.rotate(theta, alone).cx(a, b).ry(Angle::parameter(parameter / 2), a),
            _ => circuit.rotate(theta + 0.2, alone),
        };
        match dice.random_range(0..3u32) {
            0 => circuit.rz(FRAC_PI_4, b).h(b).cx(b, a),
            1 => circuit.cx(a, b).rz(Expr::input(0) * Expr::input(1), b).cx(a, b),
            _ => circuit.rx(Expr::input(1), b).cz(a, b),
        };
    }
    let (first, second) = (letter(&mut dice), letter(&mut dice));
    let terms = [
        (0.4, PauliWord::identity()),
        (1.0, word(&[(0, first)])),
        (-0.7, word(&[(0, first), (1, Letter::Z)])),
        (0.5, word(&[(1, second), (2, Letter::X)])),
    ];
    let inputs = (0..3).map(|_| vec![dice.random_range(-1.0..1.0), dice.random_range(-1.0..1.0)]);
    let inputs = inputs.collect();
    (Model::new(circuit, PauliSum::new(terms).unwrap()).unwrap(), inputs)
}

/// Gauss and Legendre's points and weights for the mean over [0, 2π), by Newton's method.
fn quadrature(points: usize) -> Vec<(f64, f64)> {
    let node = |number: usize| {
        let (count, mut derivative) = (points as f64, 0.0);
        let mut x = (PI * (number as f64 + 0.75) / (count + 0.5)).cos();
        for _ in 0..20 {
            let (mut before, mut value) = (1.0, x);
            for order in (2..=points).map(|order| order as f64) {
                (before, value) =
                    (value, ((2.0 * order - 1.0) * x * value - (order - 1.0) * before) / order);
            }
            derivative = count * (x * value - before) / (x * x - 1.0);
            x -= value / derivative;
        }
        (TAU * (x + 1.0) / 2.0, 1.0 / ((1.0 - x * x) * derivative * derivative))
    };
    (0..points).map(node).collect()
}

/// K, K₀, m and the gradient variances of a model with two parameters, by dense simulation.
fn integrate(model: &Model, inputs: &[Vec<f64>], nodes: &[(f64, f64)]) -> dense::Truth {
    let square = vec![vec![0.0; inputs.len()]; inputs.len()];
    let (mut mean, mut ntk, mut covariance) = (vec![0.0; inputs.len()], square.clone(), square);
    let (mut squares, mut slope_means) = ([0.0; 2], vec![[0.0; 2]; inputs.len()]);
    for ((a, wa), (b, wb)) in nodes.iter().flat_map(|a| nodes.iter().map(move |b| (*a, *b))) {
        let values: Vec<_> = inputs.iter().map(|x| dense::value(model, &[a, b], x)).collect();
        let derivatives: Vec<_> =
            inputs.iter().map(|x| dense::gradient(model, &[a, b], x)).collect();
        for i in 0..inputs.len() {
            mean[i] += wa * wb * values[i];
            for parameter in 0..2 {
                squares[parameter] += wa * wb * derivatives[i][parameter].powi(2);
                slope_means[i][parameter] += wa * wb * derivatives[i][parameter];
            }
            for j in 0..inputs.len() {
                covariance[i][j] += wa * wb * values[i] * values[j];
                ntk[i][j] += wa
                    * wb
                    * (derivatives[i][0] * derivatives[j][0]
                        + derivatives[i][1] * derivatives[j][1]);
            }
        }
    }
    for (row, a) in covariance.iter_mut().zip(&mean) {
        row.iter_mut().zip(&mean).for_each(|(entry, b)| *entry -= a * b);
    }
    let variance = |parameter: usize| {
        let of_means: f64 = slope_means.iter().map(|means| means[parameter].powi(2)).sum();
        (squares[parameter] - of_means) / inputs.len() as f64
    };
    dense::Truth { mean, ntk, covariance, gradient_variance: (0..2).map(variance).collect() }
}

#[test]
fn pairs_and_gradient_variances_equal_dense_simulation() {
    let sigma = 0.4;
    let step = |step: i32| 0.5 * f64::from(step);
    let normal = (-14..=14).map(step).map(|z| (sigma * z, 0.5 * (-z * z / 2.0).exp() / TAU.sqrt()));
    for (init, nodes) in [(Init::Uniform, quadrature(28)), (Init::Normal(sigma), normal.collect())]
    {
        (0..12).into_par_iter().for_each(|seed| {
            let (model, inputs) = awkward(seed, 2);
            let truth = integrate(&model, &inputs, &nodes);
            let estimator = Estimator::new(model, by(Method::Exact).with_init(init));
            let (estimate, inputs) =
                (estimator.estimate(matrix(&inputs).as_ref()).unwrap(), matrix(&inputs));
            let found = estimate.matrices().unwrap();
            assert!((found.ntk - matrix(&truth.ntk)).norm_max() < 1e-8, "{init} {seed}");
            assert!(
                (found.covariance - matrix(&truth.covariance)).norm_max() < 1e-8,
                "{init} {seed}"
            );
            approx::assert_abs_diff_eq!(estimate.mean()[..], truth.mean[..], epsilon = 1e-8);

            let sampler =
                estimator.with_settings(by(Method::Sample).with_init(init).with_samples(12));
            let found = sampler.diagnose(inputs.as_ref()).unwrap();
            for (parameter, truth) in truth.gradient_variance.iter().enumerate() {
                let (value, stderr) =
                    (found.gradient_variance[parameter], found.gradient_variance_stderr[parameter]);
                assert!(
                    (value - truth).abs() < 4.5 * stderr + 1e-8,
                    "{init} {seed}: {value} {truth}"
                );
                assert!(*truth < 0.01 || found.status[parameter] == Status::Alive, "{init} {seed}");
            }
        });
    }
}

#[test]
fn pairs_take_the_general_and_shared_classes() {
    for (kind, seed) in [Kind::General, Kind::Shared]
        .into_iter()
        .flat_map(|kind| (0..10).map(move |seed| (kind, seed)))
    {
        let (model, inputs) = random::model(kind, seed, 2, 3);
        let truth = dense::truth(&model, &inputs, 7);
        let found = matrices(&model, by(Method::Exact), &matrix(&inputs));
        assert!((found.ntk - matrix(&truth.ntk)).norm_max() < 1e-9, "{kind:?} {seed}");
        assert!(
            (found.covariance - matrix(&truth.covariance)).norm_max() < 1e-9,
            "{kind:?} {seed}"
        );
    }
}

#[test]
fn walks_scatter_about_the_exact_kernel_by_their_error_bars() {
    let scores_of = |seed: u64| {
        let mut all = Vec::new();
        let (model, inputs) = awkward(100 + seed, 5);
        let (inputs, centre) = (matrix(&inputs), vec![0.3, -1.0, 0.0, PI / 2.0, 2.0]);
        let start = |settings: Settings| match seed % 3 {
            0 => settings,
            1 => settings.with_init(Init::Normal(0.5)),
            _ => settings.with_init(Init::Normal(0.2)).with_centre(centre.clone()),
        };
        let estimate = |settings| {
            Estimator::new(model.clone(), start(settings)).estimate(inputs.as_ref()).unwrap()
        };
        let (exact, sampled) =
            (estimate(by(Method::Exact)), estimate(by(Method::Sample).with_seed(seed)));
        let (truth, found) = (exact.matrices().unwrap(), sampled.matrices().unwrap());
        let (error, size) = (found.stderr.norm_max(), truth.ntk.norm_max());
        assert!(error < 0.05 * size + 1e-3, "{seed}: {error} of {size}");
        assert!(Spectrum::new(found.ntk.as_ref()).is_ok());
        all.extend(scores(&found.ntk, &found.stderr, &truth.ntk));
        all.extend(scores(&found.covariance, &found.covariance_stderr, &truth.covariance));
        all.push((sampled.mean()[0] - exact.mean()[0]).abs() / (sampled.mean_stderr()[0] + 1e-9));
        assert!(all.iter().all(|&score| score < 4.5), "{seed}: {all:?}");
        // A value that is certain has no error bar to judge.
        all.retain(|&score| score > 1e-4);
        all
    };
    let all: Vec<f64> = (0..24).into_par_iter().flat_map(scores_of).collect();
    assert!(all.len() > 200 && (0.8..1.2).contains(&rms(&all)), "{} {}", all.len(), rms(&all));
}

/// A state of bits sees no derivative at θ = 0, so all of K comes from branches of the size σ.
#[test]
fn small_angles_on_bits_are_resolved() {
    let circuit = ansatz::real_amplitudes(10, 2, Encoding::Basis).unwrap();
    let (model, inputs) = (Model::new(circuit, PauliWord::z(9)).unwrap(), crate::bits(3, 10));
    let run = |method, samples| {
        matrices(&model, by(method).with_init(Init::Normal(1e-4)).with_samples(samples), &inputs)
    };
    let (walks, states) = (run(Method::Sample, 32), run(Method::Statevector, 1024));
    assert!(walks.stderr.norm_max() < 0.02 * states.ntk.norm_max());
    let errors = &walks.stderr + &states.stderr;
    assert!((walks.ntk - states.ntk).norm_max() < 4.0 * errors.norm_max());
}

/// Z on one qubit of a network whose tree of walks is too large to be taken whole.
fn deep(encoding: Encoding, depth: usize) -> Model {
    Model::new(ansatz::brickwork(3, depth, encoding).unwrap(), PauliWord::z(1)).unwrap()
}

#[test]
fn intervals_of_95_percent_hold_the_truth_92_to_97_percent_of_the_time() {
    for model in [deep(Encoding::Reuploading(1.0), 5), awkward(101, 5).0] {
        let inputs = reals(2, model.features());
        let exact = matrices(&model, by(Method::Exact), &inputs);
        let run =
            |seed| matrices(&model, by(Method::Sample).with_samples(32).with_seed(seed), &inputs);
        let runs: Vec<_> = (0..250).into_par_iter().map(run).collect();
        // Each run has three entries of K and three of K₀.
        let held = runs.iter().flat_map(|run| {
            [
                scores(&run.ntk, &run.stderr, &exact.ntk),
                scores(&run.covariance, &run.covariance_stderr, &exact.covariance),
            ]
            .concat()
        });
        let share = held.filter(|&score| score <= 1.96).count() as f64 / 1500.0;
        assert!((0.92..=0.97).contains(&share), "{share}");
    }
}

#[test]
fn threads_simd_widths_shards_and_resuming_do_not_change_a_bit() {
    let zz = ansatz::brickwork(40, 3, Encoding::Zz(1.0)).unwrap();
    let long_words = ansatz::real_amplitudes(40, 1, Encoding::Reuploading(1.0)).unwrap();
    let wide = [zz, long_words].map(|circuit| Model::new(circuit, PauliSum::sum_z(40)).unwrap());
    for model in wide.into_iter().chain([awkward(101, 5).0]) {
        let inputs = reals(11, model.features());
        let estimator =
            |samples| Estimator::new(model.clone(), by(Method::Sample).with_samples(samples));
        let start = |estimator: Estimator| estimator.start(inputs.as_ref()).unwrap();
        let plain = complete(start(estimator(7))).estimate().unwrap().matrices().unwrap();
        let check = |checkpoint: Checkpoint| {
            assert_eq!(checkpoint.estimate().unwrap().matrices().unwrap(), plain)
        };
        assert!(plain.stderr.as_ref().min().unwrap() > 0.0);
        for (threads, simd) in [1, 3].into_iter().cycle().zip(Simd::all()) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            check(pool.install(|| complete(start(estimator(7).with_simd(simd)))));
        }
        let shard = |index| {
            complete(start(estimator(7)).with_shard(Shard::new(index, 2).unwrap()).unwrap())
        };
        check(shard(1).merge(shard(0)).unwrap());
        check(complete(start(estimator(7)).resume(complete(start(estimator(3)))).unwrap()));
    }
}

#[test]
fn a_small_tree_is_taken_whole_and_only_that_has_a_guarantee() {
    let (small, inputs) = (deep(Encoding::Reuploading(1.0), 1), reals(3, 3));
    let estimate = |model: &Model, method| {
        Estimator::new(model.clone(), by(method).with_epsilon(0.5)).estimate(inputs.as_ref())
    };
    let whole = estimate(&small, Method::Sample).unwrap();
    let (found, exact) = (whole.matrices().unwrap(), matrices(&small, by(Method::Exact), &inputs));
    assert!((found.ntk - exact.ntk).norm_max() < 1e-14 && found.stderr.norm_max() == 0.0);
    assert_eq!(whole.guarantee().unwrap().epsilon, 0.0);

    let refusal =
        estimate(&deep(Encoding::Reuploading(1.0), 8), Method::Sample).unwrap_err().to_string();
    assert!(refusal.contains("`epsilon`") && refusal.contains("`rx`"), "{refusal}");
}

/// Two repetitions of a ZZ feature map on all pairs, and a layer of rotations.
fn all_pairs(qubits: usize) -> Model {
    let mut circuit = Circuit::new(qubits, qubits);
    for _ in 0..2 {
        (0..qubits).for_each(|qubit| _ = circuit.h(qubit).rz(Expr::input(qubit), qubit));
        for (a, b) in (0..qubits).flat_map(|b| (0..b).map(move |a| (a, b))) {
            circuit.cx(a, b).rz(Expr::input(a) * Expr::input(b), b).cx(a, b);
        }
    }
    (0..qubits).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
    Model::new(circuit, PauliWord::z(0)).unwrap()
}

#[test]
fn auto_falls_back_or_names_the_gates_where_a_sum_outgrows_its_budget() {
    let method = |model: Model, method| {
        let inputs = reals(2, model.features());
        Estimator::new(model, by(method).with_samples(4))
            .estimate(inputs.as_ref())
            .map(|estimate| estimate.method())
    };
    assert_eq!(
        method(brickwork(60, 14, Encoding::Reuploading(1.0)), Method::Auto).unwrap(),
        Method::Sample
    );
    assert_eq!(method(deep(Encoding::Zz(1.0), 0), Method::Auto).unwrap(), Method::Exact);
    assert_eq!(method(all_pairs(16), Method::Auto).unwrap(), Method::Statevector);
    assert_eq!(method(all_pairs(30), Method::Auto).unwrap(), Method::Propagation);
    let error = method(all_pairs(16), Method::Sample).unwrap_err();
    assert!(matches!(error, Error::Engine(ntk_engines::Error::SumBudget { .. })), "{error}");
    assert!(
        error.to_string().contains("`rz`") && error.to_string().contains("`propagation`"),
        "{error}"
    );
}

/// This is what `auto` comes to on 30 qubits. The two methods have the same draws.
#[test]
fn truncated_tapes_follow_state_vectors_on_a_map_of_all_pairs() {
    let (model, inputs) = (all_pairs(16), reals(2, 16));
    let exact = matrices(&model, by(Method::Statevector).with_samples(32), &inputs);
    let found = matrices(&model, by(Method::Propagation).with_samples(32).with_words(256), &inputs);
    let bias = (&found.ntk - &exact.ntk).norm_l2();
    assert!(0.0 < bias && bias < 0.01 * exact.ntk.norm_l2(), "{bias}");
}

#[test]
fn a_linear_zz_map_has_the_cones_of_the_pairwise_one() {
    let cones = |pairs: Vec<usize>| {
        let mut circuit = Circuit::new(30, 30);
        for _ in 0..2 {
            (0..30).for_each(|qubit| _ = circuit.h(qubit).rz(Expr::input(qubit), qubit));
            for &a in &pairs {
                circuit.cx(a, a + 1).rz(Expr::input(a) * Expr::input(a + 1), a + 1).cx(a, a + 1);
            }
        }
        (0..30).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
        let bound = Model::new(circuit, PauliSum::sum_z(30))
            .unwrap()
            .bind(&[[0.3; 30], [0.7; 30]])
            .unwrap();
        assert_eq!(bound.class(), Class::General);
        Vec::from_iter(bound.cones().iter().map(|cone| cone.qubits().to_vec()))
    };
    let linear = cones((0..29).collect());
    assert_eq!(linear, cones((0..29).step_by(2).chain((1..29).step_by(2)).collect()));
    assert_eq!(linear[10], [8, 9, 10, 11, 12]);
}

/// A transpiler's form of two rotations by π/4 about different axes.
#[test]
fn odd_euler_angles_are_undone() {
    let (mut circuit, tilt) = (Circuit::new(2, 0), 0.5f64.sqrt().atan());
    circuit.trainable(PauliWord::x(0)).trainable(PauliWord::x(1)).cz(0, 1);
    circuit.rz(tilt, 0).rx(PI / 2.0, 0).rz(-PI / 3.0, 0).rx(PI / 2.0, 0).rz(PI - tilt, 0);
    circuit.cz(0, 1).trainable(PauliWord::x(0));
    let model = Model::new(circuit, PauliSum::sum_z(2)).unwrap();
    let bound = model.bind(&[[0.0; 0]]).unwrap();
    let odd = |bound: &qnn_circuit::Bound| {
        bound
            .steps()
            .iter()
            .filter(|step| matches!(step, qnn_circuit::bound::Step::Rotation { .. }))
            .count()
    };
    assert!(odd(&bound) < 3, "three such angles were written");
    let truth = dense::truth(&model, &[vec![]], 3);
    let found = matrices(&model, by(Method::Exact), &Mat::zeros(1, 0));
    assert!((found.ntk[(0, 0)] - truth.ntk[0][0]).abs() < 1e-9);
}

#[test]
fn a_walk_too_long_for_a_double_is_refused_by_its_cause() {
    let mut circuit = Circuit::new(1, 1);
    (0..1000).for_each(|_| _ = circuit.rx(Expr::input(0), 0).trainable(PauliWord::y(0)));
    let estimator =
        Estimator::new(Model::new(circuit, PauliWord::z(0)).unwrap(), by(Method::Sample));
    let refusal = estimator.estimate(reals(4, 1).as_ref()).unwrap_err().to_string();
    assert!(refusal.contains("900 rotations"), "{refusal}");
}
