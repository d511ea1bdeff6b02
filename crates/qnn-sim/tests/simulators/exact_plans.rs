//! The exact plans of propagation, at each SIMD width.

use std::sync::Arc;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use clifford_sim::sliced::Simd;
use qnn_circuit::pauli::{Factor, Letter, Observable, PauliSum, PauliWord, Product};
use qnn_circuit::{Bound, Channel, Circuit, Expr, Init, Model, Operation};
use qnn_sim::{Evaluation, Propagation, Resources, Simulator, Statevector, Strategy, cheapest};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use test_support::random::{self, Kind};
use test_support::{dense, density, wide};

use crate::{all_rows, bind, on_threads};

/// Those that take every circuit.
const STRATEGIES: [Strategy; 2] = [Strategy::FinishingQubits, Strategy::CuttingGates];

/// The results of one strategy, which must be the same bits on every instruction set and for a row alone.
fn results(bound: &Arc<Bound>, strategy: Strategy, theta: &[f64]) -> Option<Vec<Evaluation>> {
    let mut first = None;
    for simd in Simd::all() {
        let resources = Resources { simd, words: Some(1 << 14), ..Resources::default() };
        let simulator = Propagation::exact(bound, strategy, &resources).unwrap()?;
        let found = simulator.gradients(theta, &all_rows(bound)).unwrap();
        assert_eq!(simulator.gradients(theta, &[0]).unwrap()[0], found[0]);
        assert_eq!(*first.get_or_insert_with(|| found.clone()), found);
    }
    first
}

fn sum(terms: &[(f64, &str)]) -> PauliSum {
    PauliSum::new(terms.iter().map(|(coefficient, word)| (*coefficient, word.parse().unwrap())))
        .unwrap()
}

fn assert_same(found: &[Evaluation], expected: &[Evaluation], epsilon: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert_abs_diff_eq!(found.value, expected.value, epsilon = epsilon);
        assert_abs_diff_eq!(found.gradient[..], expected.gradient[..], epsilon = epsilon);
    }
}

fn by_state_vectors(bound: &Arc<Bound>, theta: &[f64]) -> Vec<Evaluation> {
    Statevector::new(bound, &Resources::default())
        .unwrap()
        .gradients(theta, &all_rows(bound))
        .unwrap()
}

#[test]
fn all_plans_equal_dense_simulation_on_random_circuits() {
    // Only a circuit with an entangling Clifford gate in its light cones has anything to absorb.
    let least = STRATEGIES.map(|strategy| (strategy, 110));
    for (strategy, least) in least.into_iter().chain([(Strategy::AbsorbingCliffords, 80)]) {
        let mut taken = 0;
        for kind in [
            Kind::Cliffords,
            Kind::ProductAndCliffords,
            Kind::General,
            Kind::Shared,
            Kind::Formulas,
        ] {
            for seed in 0..24 {
                let (model, inputs) = random::model(kind, seed, 2 + seed as usize % 4, 6);
                let theta = Init::Normal(1.0).draw(model.parameters(), seed, 0).unwrap();
                let Some(found) = results(&model.bind(&inputs).unwrap().into(), strategy, &theta)
                else {
                    continue;
                };
                let dense = |input: &Vec<f64>| Evaluation {
                    value: dense::value(&model, &theta, input),
                    gradient: dense::gradient(&model, &theta, input),
                };
                assert_same(&found, &Vec::from_iter(inputs.iter().map(dense)), 1e-8);
                taken += 1;
            }
        }
        assert!(taken >= least, "{strategy:?} took {taken} of 120");
    }
}

#[test]
fn rotations_about_x_between_many_rings_are_exact_at_any_width() {
    let (narrow, strategy) = (wide::rx_rings(14, 6), Strategy::AbsorbingCliffords);
    let (bound, theta) = (bind(&narrow, 2), Init::Normal(0.5).draw(14 * 6, 0, 0).unwrap());
    let found = results(&bound, strategy, &theta).unwrap();
    assert_same(&found, &by_state_vectors(&bound, &theta), 1e-13);

    let wide = Propagation::new(&bind(&wide::rx_rings(64, 6), 2), &Resources::default()).unwrap();
    assert!(wide.is_exact() && wide.strategy() == strategy);

    let noisy = bind(&wide::noisy(&narrow, &[Channel::Dephasing(0.1)]), 2);
    assert!(Propagation::exact(&noisy, strategy, &Resources::default()).unwrap().is_none());
}

/// Three qubits with every kind of channel, some of which erase a letter altogether.
fn noisy_model(seed: u64) -> Model {
    use Letter::{I, X, Y, Z};
    let (mut random, mut circuit) = (ChaCha8Rng::seed_from_u64(seed), Circuit::new(3, 1));
    let channels = [
        Channel::Depolarizing(0.1),
        Channel::Depolarizing(1.0),
        Channel::Dephasing(0.5),
        Channel::Damping(0.3),
        Channel::Damping(1.0),
        density::tilted_damping(),
        Channel::Pauli(vec![(0.1, vec![X, Z]), (0.2, vec![Y, I])]),
        Channel::Pauli(vec![(0.25, vec![Z, X, Y]), (0.25, vec![I, Z, Z])]),
    ];
    for layer in 0..4 {
        let first = random.random_range(0..3u32) as usize;
        let qubits = [first, (first + 1 + layer % 2) % 3, (first + 2 - layer % 2) % 3];
        for qubit in 0..3 {
            let axis = [X, Y, Z][random.random_range(0..3u32) as usize];
            circuit
                .ry(Expr::input(0) * (1.0 + qubit as f64), qubit)
                .trainable(PauliWord::single(qubit, axis));
        }
        let channel = &channels[random.random_range(0..channels.len() as u32) as usize];
        circuit.cx(qubits[0], qubits[1]).noise(channel, qubits[..channel.qubits()].to_vec());
    }
    circuit.noise(&Channel::Readout { zero_as_one: 0.1, one_as_zero: 0.03 }, [0, 2]);
    Model::new(circuit, sum(&[(0.7, "Z0 X1"), (-0.4, "Y2"), (1.0, "Z1 Z2"), (0.2, "I")])).unwrap()
}

#[test]
fn both_plans_equal_density_matrices_under_every_channel() {
    let inputs = [[0.3], [-1.1]];
    for seed in 0..40 {
        let model = noisy_model(seed);
        let theta = Init::Uniform.draw(model.parameters(), seed, 0).unwrap();
        // Each parameter stands in one rotation, so the shift rule is exact.
        let expected = inputs.map(|input| {
            let shifted = |parameter: usize, by: f64| {
                let mut theta = theta.clone();
                theta[parameter] += by * std::f64::consts::FRAC_PI_2;
                density::value(&model, &theta, &input)
            };
            let gradient =
                (0..theta.len()).map(|at| (shifted(at, 1.0) - shifted(at, -1.0)) / 2.0).collect();
            Evaluation { value: shifted(0, 0.0), gradient }
        });
        for strategy in STRATEGIES {
            let found = results(&model.bind(&inputs).unwrap().into(), strategy, &theta).unwrap();
            assert_same(&found, &expected, 1e-12);
        }
    }
}

#[test]
fn both_plans_take_long_projectors_and_several_outputs() {
    let circuit = wide::brickwork(11, 2).circuit().clone();
    let term = |factor: &dyn Fn(usize) -> Factor| {
        Product::new((0..11).map(|at| (at, factor(at)))).unwrap()
    };
    let mixed = Observable::new([
        (2.0, term(&|_| Factor::Zero)),
        (-1.5, term(&|at| if at < 2 { Factor::One } else { Factor::Zero })),
        (
            0.7,
            term(&|at| if at == 5 { Factor::Pauli(Letter::X) } else { Factor::PROJECTORS[at % 6] }),
        ),
        (0.1, Product::from(&PauliWord::z(10))),
    ]);
    let observables = [mixed.unwrap(), PauliSum::sum_z(11).into()];
    for model in [
        Model::new(circuit.clone(), observables[0].clone()),
        Model::measuring_each(circuit, observables),
    ] {
        let (bound, theta) = (bind(&model.unwrap(), 5), Init::Normal(0.4).draw(66, 0, 0).unwrap());
        assert_eq!(bound.projectors().len(), 3);
        for strategy in STRATEGIES {
            assert_same(
                &results(&bound, strategy, &theta).unwrap(),
                &by_state_vectors(&bound, &theta),
                1e-13,
            );
        }
    }
}

#[test]
fn a_tiny_value_on_many_qubits_keeps_its_digits() {
    let mut circuit = Circuit::new(400, 0);
    (0..400).for_each(|qubit| _ = circuit.trainable(PauliWord::y(qubit)));
    (1..400).for_each(|qubit| _ = circuit.cx(qubit - 1, qubit));
    let bound = bind(&Model::new(circuit, Observable::all_zero(400)).unwrap(), 1);
    let expected = 0.5f64.cos().powi(800);
    for strategy in STRATEGIES {
        let found = results(&bound, strategy, &[1.0; 400]).unwrap().swap_remove(0);
        assert_relative_eq!(found.value / expected, 1.0, epsilon = 1e-10);
        assert_relative_eq!(found.gradient[123] / expected, -0.5f64.tan(), epsilon = 1e-10);
    }
}

/// This tape is long enough to be replayed in segments.
/// A tape with few registers takes sixteen rows at once, where that leaves no block of eight empty.
#[test]
fn a_row_has_the_same_bits_among_any_number_of_others() {
    let model = wide::ladder(10, 2);
    let theta = Init::Uniform.draw(model.parameters(), 0, 0).unwrap();
    for strategy in STRATEGIES {
        let all = results(&bind(&model, 32), strategy, &theta).unwrap();
        assert_same(&all, &by_state_vectors(&bind(&model, 32), &theta), 1e-12);
        for rows in [8, 13, 17] {
            let bound = bind(&model, rows);
            assert_eq!(results(&bound, strategy, &theta).unwrap(), all[..bound.rows()]);
            let tape =
                Propagation::exact(&bound, strategy, &Resources::default()).unwrap().unwrap();
            let sum = tape
                .weighted_gradient(&theta, &all_rows(&bound), &|place, _| place as f64)
                .unwrap();
            let of_rows = (0..bound.rows()).map(|place| place as f64 * all[place].gradient[0]);
            assert_abs_diff_eq!(sum.gradient[0], of_rows.sum(), epsilon = 1e-12);
        }
    }
}

#[test]
fn a_long_tape_is_right_and_no_bit_depends_on_the_threads() {
    let model = wide::brickwork(14, 10);
    let (bound, theta) = (bind(&model, 37), Init::Uniform.draw(model.parameters(), 0, 0).unwrap());
    let simulator = Propagation::new(&bound, &Resources::default()).unwrap();
    let run = || {
        let weighted = simulator
            .weighted_gradient(&theta, &all_rows(&bound), &|place, value| value - place as f64);
        (simulator.gradients(&theta, &all_rows(&bound)).unwrap(), weighted.unwrap())
    };
    let on_one = on_threads(1, run);
    assert_eq!(on_one, on_threads(3, run));
    assert_same(&on_one.0, &by_state_vectors(&bound, &theta), 1e-12);
}

/// The same model with its qubits renumbered, if 37 does not divide their number.
fn scrambled(model: &Model) -> Model {
    let (old, place) = (model.circuit(), |qubit: usize| (37 * qubit + 11) % model.qubits());
    let mut circuit =
        Circuit::with_names(old.qubits(), old.parameter_names().into(), old.feature_names().into());
    for instruction in old.instructions() {
        match &instruction.operation {
            Operation::Gate(gate, qubits) => circuit.gate(*gate, qubits.map(place)),
            Operation::Rotation(axis, angle) => {
                circuit.rotate(angle.clone(), axis.renumbered(place))
            }
            other => panic!("{other:?}"),
        };
    }
    let terms = model.observables()[0].words().terms().iter();
    Model::new(
        circuit,
        PauliSum::new(terms.map(|(size, word)| (*size, word.renumbered(place)))).unwrap(),
    )
    .unwrap()
}

#[test]
fn the_plans_find_their_order_under_any_numbering() {
    for model in
        [wide::ladder(64, 3), wide::ring(64, 2), wide::crx_rings(30, 2), wide::brickwork(64, 6)]
    {
        let theta = Init::Normal(0.2).draw(model.parameters(), 0, 0).unwrap();
        let [plain, mixed] = [&model, &scrambled(&model)]
            .map(|model| cheapest(&bind(model, 2), &Resources::default()).unwrap());
        assert!(mixed.is_exact() && mixed.name() == "propagation");
        assert!(
            mixed.cost().operations < 1.5 * plain.cost().operations,
            "{:?} {:?}",
            mixed.cost(),
            plain.cost()
        );
        assert_same(
            &mixed.gradients(&theta, &[0, 1]).unwrap(),
            &plain.gradients(&theta, &[0, 1]).unwrap(),
            1e-12,
        );
    }
}

#[test]
fn the_cheapest_exact_way_is_taken_and_grows_in_proportion_to_the_qubits() {
    let resources = Resources::default();
    let choice = |model: Model| cheapest(&bind(&model, 2), &resources).unwrap();
    assert_eq!(choice(wide::brickwork(6, 20)).name(), "statevector");
    assert_eq!(choice(wide::qcnn(16, false)).name(), "statevector");
    assert_eq!(choice(wide::ladder(20, 2)).name(), "propagation");
    assert!(!choice(wide::qcnn(32, false)).is_exact());
    let strategy =
        |model: Model| Propagation::new(&bind(&model, 2), &resources).unwrap().strategy();
    assert_eq!(strategy(wide::brickwork(30, 6)), Strategy::CuttingGates);
    assert_eq!(strategy(wide::ising([3, 3], 2, 3.0)), Strategy::FinishingQubits);

    let [short, long] = [100, 1000].map(|qubits| choice(wide::ladder(qubits, 3)).cost());
    assert!(long.operations < 11.0 * short.operations && long.bytes < 11 * short.bytes);
}

#[test]
fn derivatives_by_the_data_are_those_by_open_inputs() {
    let mut circuit = Circuit::new(2, 2);
    let (weight, [x, y]) = (circuit.parameter(), [0, 1].map(Expr::input));
    circuit
        .ry(x.clone(), 0)
        .rx(x.clone() * y.clone(), 1)
        .cx(0, 1)
        .ry(weight * y, 1)
        .rz(x * 2.0, 0)
        .h(0);
    let model = Model::new(circuit, sum(&[(1.0, "Z0 Z1"), (1.0, "X1")])).unwrap();
    let bound = model.bind_open(2).unwrap().into();
    let at = |[x, y]: [f64; 2]| dense::value(&model, &[0.7], &[0.4 + x, -0.9 + y]);
    let expected = [[1e-5, 0.0], [0.0, 1e-5]].map(|by| (at(by) - at(by.map(|it| -it))) / 2e-5);
    for strategy in STRATEGIES {
        let found = results(&bound, strategy, &[0.7, 0.4, -0.9]).unwrap().swap_remove(0);
        assert_abs_diff_eq!(found.gradient[1..], expected[..], epsilon = 1e-8);
    }
}
