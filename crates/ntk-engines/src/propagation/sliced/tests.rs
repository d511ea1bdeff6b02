use clifford_sim::Gate;
use pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::{Circuit, Distribution, Expr, Model, Operation, Origin};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::gradients::inputs::DistinctInputs;
use crate::propagation::compiled::{CompiledWalks, Use};
use crate::propagation::walk::Density;
use crate::{Problem, Request};

const QUBITS: usize = 3;
const SLICED: Density = Density { walks: 2000.0, least_hit: 0.0, is_sliced: true };

/// Cliffords and rotations by data, by fixed angles and by uniform parameters, in any order.
fn random_problem(seed: u64) -> Problem {
    let (mut dice, mut circuit) = (ChaCha8Rng::seed_from_u64(seed), Circuit::new(QUBITS, 2));
    let mut below = |count: usize| dice.random_range(0..count as u32) as usize;
    (0..QUBITS).for_each(|qubit| _ = circuit.ry(Expr::input(qubit % 2) + 0.3, qubit));
    for _ in 0..16 {
        let (a, letters) = (below(QUBITS), [Letter::X, Letter::Y, Letter::Z]);
        let b = (a + 1 + below(QUBITS - 1)) % QUBITS;
        let factors = [(a, letters[below(3)]), (b, letters[below(3)])];
        let axis = PauliWord::new(factors.into_iter().take(1 + below(2))).unwrap();
        let gate = [Gate::H, Gate::S, Gate::Cx, Gate::Cy, Gate::Cz, Gate::Swap][below(6)];
        match below(10) {
            0 => circuit.rotate(Expr::input(below(2)), axis),
            1 => circuit.rotate([0.4, std::f64::consts::FRAC_PI_2][below(2)], axis),
            2..5 => circuit.push(Operation::Gate(gate, [a, b]), Origin::new("gate", None)),
            _ => circuit.trainable(axis),
        };
    }
    let model = Model::new(circuit, PauliSum::sum_z(QUBITS)).unwrap();
    let starts = vec![Distribution::FULL_TURN; model.parameters()];
    Problem::new(model.bind(&[[0.3, 1.1], [0.9, -0.4]]).unwrap(), starts, Request::default())
        .unwrap()
}

/// K(x, x), K(x, x′) and K₀(x, x′) by one sample, and whether chance had a say in it.
fn entries(compiled: &CompiledWalks, density: Density, number: u64) -> ([f64; 3], bool) {
    let mut sums = [0.0; 3];
    let effort = compiled.sample(density, 0, Use::Kernel, number, &mut |hit| {
        let [own, other] = [0, 1].map(|row| hit.scale * hit.values[0][row]);
        sums[0] += hit.course.ntk_weight() * own * own;
        sums[1] += hit.course.ntk_weight() * own * other;
        sums[2] += hit.course.product_weight() * own * other;
    });
    (sums, effort.unwrap().is_random)
}

#[test]
fn sliced_walks_scatter_about_the_whole_tree() {
    const SAMPLES: u64 = 40;
    let mut scores = Vec::new();
    for problem in (0..200).map(random_problem) {
        let compiled = CompiledWalks::new(&problem, DistinctInputs::new(&problem.bound)).unwrap();
        if compiled.inputs.rows.len() < 2 || !compiled.can_slice() {
            continue;
        }
        let (truth, is_random) = entries(&compiled, Density::WHOLE, 0);
        assert!(!is_random);
        let samples =
            Vec::from_iter((0..SAMPLES).map(|number| entries(&compiled, SLICED, number).0));
        for (entry, truth) in truth.into_iter().enumerate() {
            let mean = samples.iter().map(|sample| sample[entry]).sum::<f64>() / SAMPLES as f64;
            let squares: f64 = samples.iter().map(|sample| (sample[entry] - mean).powi(2)).sum();
            let stderr = (squares / (SAMPLES * (SAMPLES - 1)) as f64).sqrt();
            scores.push((mean - truth).abs() / (stderr + 1e-9));
        }
    }
    let rms = (scores.iter().map(|score| score * score).sum::<f64>() / scores.len() as f64).sqrt();
    let largest = scores.iter().copied().fold(0.0, f64::max);
    assert!(
        scores.len() > 300 && (0.8..1.2).contains(&rms) && largest < 5.0,
        "{}, {rms}, {largest}",
        scores.len()
    );
}

#[test]
fn the_route_of_a_sliced_walk_gives_its_feature_again() {
    let mut replayed = 0;
    for problem in (0..60).map(random_problem) {
        let compiled = CompiledWalks::new(&problem, DistinctInputs::new(&problem.bound)).unwrap();
        let (replay, mut hits) =
            (compiled.replay(&problem, &compiled.inputs.rows).unwrap(), Vec::new());
        let density = Density { walks: 50.0, ..SLICED };
        compiled
            .sample(density, 0, Use::Routes, 0, &mut |hit| {
                hits.push((hit.route(), hit.scale.powi(2) * hit.values[0][0] * hit.values[0][1]));
            })
            .unwrap();
        for (route, product) in &hits {
            let mut check = |scale: f64, values: &[[f64; 8]]| {
                assert!((scale * scale * values[0][0] * values[0][1] - product).abs() < 1e-12);
                replayed += usize::from(compiled.can_slice());
            };
            replay.features(&mut [route].into_iter(), &mut check).unwrap();
        }
    }
    assert!(replayed > 300, "{replayed}");
}
