//! Truncated tapes: their errors, their budgets, and how they follow θ.

use qnn_circuit::pauli::{PauliSum, PauliWord};
use qnn_circuit::{Circuit, Init, Model};
use qnn_sim::{Accuracy, Error, Propagation, Resources, Simulator, Statevector, Wanted};
use qntk_kernel::Context;
use test_support::wide;

use crate::{all_rows, bind, keeping, on_threads, rms_distance};

/// Steps of a fixed length down the sum of the values, and the last of those that the simulator gave.
fn descend(simulator: &dyn Simulator, theta: &mut [f64], rows: &[usize], steps: usize) -> f64 {
    let mut last = 0.0;
    for _ in 0..steps {
        let found = simulator.weighted_gradient(theta, rows, &|_, _| 1.0).unwrap();
        theta
            .iter_mut()
            .zip(found.gradient)
            .for_each(|(at, slope)| *at -= 0.05 * slope / (slope.abs() + 1e-3));
        last = found.values.iter().sum();
    }
    last
}

#[test]
fn the_error_covers_the_truth_or_is_unknown() {
    let models: [Model; 6] = [
        wide::qcnn(12, false),
        wide::qcnn(12, true),
        wide::grid([3, 4], 8),
        wide::brickwork(10, 10),
        wide::ising([3, 4], 3, 3.0),
        wide::crx_rings(10, 3),
    ];
    let (mut of_values, mut of_gradients) = (Vec::new(), Vec::new());
    for (model, seed) in models.iter().flat_map(|model| (0..12).map(move |seed| (model, seed))) {
        let bound = bind(model, if seed % 2 == 0 { 1 } else { 12 });
        let (exact, rows) =
            (Statevector::new(&bound, &Resources::default()).unwrap(), all_rows(&bound));
        let init = if seed % 3 == 0 { Init::Normal(0.3) } else { Init::Uniform };
        let mut theta = init.draw(model.parameters(), seed, 0).unwrap();
        descend(&exact, &mut theta, &rows[..1], if seed % 3 == 1 { 20 } else { 0 });
        let truth = exact.gradients(&theta, &rows).unwrap();
        for words in [512, 2048] {
            let simulator = Propagation::truncating(&bound, &keeping(words)).unwrap();
            let found = simulator.estimate(&theta, &rows, Wanted::Gradients).unwrap();
            assert_ne!(found.accuracy.error, Some(0.0));
            let pairs = || found.rows.iter().zip(&truth);
            let (values, true_values): (Vec<_>, Vec<_>) =
                pairs().map(|(a, b)| (a.value, b.value)).unzip();
            of_values.extend(
                found.accuracy.error.map(|error| rms_distance(&values, &true_values) / error),
            );
            let squares: f64 =
                pairs().map(|(a, b)| rms_distance(&a.gradient, &b.gradient).powi(2)).sum();
            let distance = (squares * theta.len() as f64 / rows.len() as f64).sqrt();
            of_gradients.extend(found.accuracy.gradient_error.map(|error| distance / error));
        }
    }
    for (ratios, least) in [(of_values, 100), (of_gradients, 50)] {
        let share = |most: f64| {
            ratios.iter().filter(|&&ratio| ratio <= most).count() as f64 / ratios.len() as f64
        };
        assert!(ratios.len() >= least, "only {} errors are known", ratios.len());
        assert!(share(2.0) >= 0.95 && share(0.05) < 0.5, "{} and {}", share(2.0), share(0.05));
    }
}

#[test]
fn the_words_grow_to_the_precision_and_a_tape_that_drops_nothing_is_exact() {
    let model = wide::grid([4, 5], 8);
    let (bound, theta) =
        (bind(&model, 70), Init::Normal(0.3).draw(model.parameters(), 0, 0).unwrap());
    let estimate = |precision| {
        let simulator =
            Propagation::truncating(&bound, &Resources { precision, ..Resources::default() });
        simulator.unwrap().estimate(&theta, &all_rows(&bound), Wanted::Values).unwrap()
    };
    let (rough, fine) = (on_threads(1, || estimate(0.1)), estimate(0.005));
    assert_eq!(rough, on_threads(3, || estimate(0.1)));
    assert!(rough.accuracy.is_precise && fine.accuracy.is_precise && fine.rows.len() == 70);
    assert!(
        fine.accuracy.words > rough.accuracy.words && fine.accuracy.error < rough.accuracy.error
    );

    let narrow =
        Propagation::truncating(&bind(&wide::ladder(20, 1), 1), &Resources::default()).unwrap();
    assert_eq!(
        narrow.estimate(&[0.3; 40], &[0], Wanted::Values).unwrap().accuracy,
        Accuracy::EXACT
    );
}

#[test]
fn too_few_words_or_too_little_memory_leave_the_error_unknown_or_are_refused() {
    let model = wide::grid([6, 6], 16);
    let (bound, theta) = (bind(&model, 2), Init::Uniform.draw(model.parameters(), 0, 0).unwrap());
    let estimate =
        |resources| Propagation::new(&bound, &resources)?.estimate(&theta, &[0, 1], Wanted::Values);
    let within = |bytes| Resources {
        context: Context::default().with_memory(bytes),
        ..Resources::default()
    };
    for resources in [keeping(1), keeping(300), within(20_000_000)] {
        let accuracy = estimate(resources).unwrap().accuracy;
        assert!(
            accuracy.error.is_none() && !accuracy.is_precise && accuracy.words.is_some(),
            "{accuracy:?}"
        );
    }
    let refusal = estimate(within(50_000)).unwrap_err().to_string();
    assert!(refusal.contains("Pauli strings") && refusal.contains("memory"), "{refusal}");
}

#[test]
fn tapes_that_hold_next_to_nothing_are_refused_unless_their_words_are_fixed() {
    let model = wide::ladder(40, 20);
    let (bound, theta) = (bind(&model, 2), Init::Uniform.draw(model.parameters(), 0, 0).unwrap());
    let estimate = |resources, wanted| {
        Propagation::truncating(&bound, &resources)?.estimate(&theta, &[0, 1], wanted)
    };
    for wanted in [Wanted::Values, Wanted::Gradients] {
        let refusal = estimate(Resources::default(), wanted).unwrap_err();
        assert!(
            matches!(refusal, Error::OutOfReach { width: 20.., words: ..=16384, .. }),
            "{refusal}"
        );
    }
    assert_eq!(estimate(keeping(256), Wanted::Values).unwrap().accuracy.error, None);
    assert_eq!(
        estimate(Resources::default(), Wanted::ValuesAfterTraining).unwrap().accuracy.error,
        None
    );
}

/// A last ladder of CX makes the second term a word on all 36 qubits. The truth is the sum of the two
/// terms, each on tapes of its own.
#[test]
fn a_term_that_the_circuit_makes_long_is_not_lost_beside_a_short_one() {
    let mut circuit = Circuit::new(36, 0);
    for _ in 0..6 {
        (0..36).for_each(|qubit| {
            _ = circuit.trainable(PauliWord::y(qubit)).trainable(PauliWord::z(qubit))
        });
        let edges = (0..4).flat_map(|level| wide::neighbours([6, 6], level));
        edges.for_each(|[a, b]| _ = circuit.cz(a, b));
    }
    (1..36).for_each(|qubit| _ = circuit.cx(qubit - 1, qubit));
    for spread in [0.02, 0.08] {
        let theta = Init::Normal(spread).draw(circuit.parameter_names().len(), 0, 0).unwrap();
        let estimate = |qubits: &[usize]| {
            let sum =
                PauliSum::new(qubits.iter().map(|&qubit| (1.0, PauliWord::z(qubit)))).unwrap();
            let bound = Model::new(circuit.clone(), sum).unwrap().bind(&[[0.0; 0]]).unwrap().into();
            let simulator = Propagation::truncating(&bound, &keeping(4096)).unwrap();
            let found = simulator.estimate(&theta, &[0], Wanted::Values).unwrap();
            (found.rows[0].value, found.accuracy.error.unwrap())
        };
        let (short, long, both) = (estimate(&[14]), estimate(&[35]), estimate(&[14, 35]));

        let error = short.1 + long.1 + both.1;
        assert!(long.0 > 4.0 * error, "{long:?} is too small to be a test");
        assert!(
            (both.0 - short.0 - long.0).abs() < 2.0 * error,
            "{short:?} + {long:?} is not {both:?}"
        );
    }
}

#[test]
fn an_output_that_is_zero_only_at_these_angles_is_not_refused() {
    let model = Model::new(wide::grid([6, 6], 8).circuit().clone(), PauliWord::x(14)).unwrap();
    let bound = model.bind(&[[0.0; 36]]).unwrap().into();
    let resources =
        Resources { context: Context::default().with_memory(20_000_000), ..Resources::default() };
    let simulator = Propagation::truncating(&bound, &resources).unwrap();
    let found = simulator.estimate(&vec![0.0; model.parameters()], &[0], Wanted::Values).unwrap();
    assert!(found.rows[0].value == 0.0 && found.accuracy.words.is_some());
}

#[test]
fn the_error_holds_rows_that_alternate_or_stand_out() {
    let model = wide::grid([3, 4], 8);
    let theta = Init::Normal(0.05).draw(model.parameters(), 0, 0).unwrap();
    for period in [2, 43] {
        let spread = |row: u64| if row % period == 1 { 1.5 } else { 0.02 };
        let rows =
            Vec::from_iter((0..128).map(|row| Init::Normal(spread(row)).draw(12, 3, row).unwrap()));
        let bound = model.bind(&rows).unwrap().into();
        let truth = Statevector::new(&bound, &Resources::default())
            .unwrap()
            .values(&theta, &all_rows(&bound))
            .unwrap();
        let simulator = Propagation::truncating(&bound, &keeping(1024)).unwrap();
        let found = simulator.estimate(&theta, &all_rows(&bound), Wanted::Values).unwrap();
        let distance =
            rms_distance(&Vec::from_iter(found.rows.iter().map(|row| row.value)), &truth);
        assert!(
            distance <= 2.0 * found.accuracy.error.unwrap(),
            "{distance} and {:?}",
            found.accuracy
        );
    }
}

/// On a tape that stayed as it was recorded, this descent would end far from what it reports.
#[test]
fn a_follower_records_again_as_the_parameters_move() {
    let model = wide::brickwork(12, 8);
    let (bound, mut theta) =
        (bind(&model, 1), Init::Uniform.draw(model.parameters(), 1, 0).unwrap());
    let follower = Propagation::truncating(&bound, &keeping(1024))
        .unwrap()
        .follower(&[0], &Default::default())
        .unwrap();
    descend(&*follower, &mut theta, &[0], 120);
    let seen = follower.values(&theta, &[0]).unwrap()[0];
    let truth =
        Statevector::new(&bound, &Resources::default()).unwrap().values(&theta, &[0]).unwrap()[0];
    // The least value of the observable is −√12.
    assert!(truth < -3.0 && (seen - truth).abs() < 0.05, "{seen} for {truth}");
}
