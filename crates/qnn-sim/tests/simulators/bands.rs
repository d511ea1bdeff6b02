//! Truncation of observables whose terms differ much in length.

use std::sync::Arc;

use qnn_circuit::pauli::{Factor, Letter, Observable, PauliWord, Product};
use qnn_circuit::{Bound, Init, Model};
use qnn_sim::{Evaluation, Propagation, Resources, Simulator, Statevector, Wanted};
use test_support::wide;

use crate::{all_rows, keeping, rms_distance};

const Z: Factor = Factor::Pauli(Letter::Z);

fn on_all(qubits: usize, factor: Factor) -> Product {
    Product::new((0..qubits).map(|qubit| (qubit, factor))).unwrap()
}

/// A grid that measures 2 + Z₀ and the `other` terms, on three rows and at a θ of this `spread`.
fn grid(
    sides: [usize; 2],
    depth: usize,
    other: &[(f64, Product)],
    spread: f64,
) -> (Arc<Bound>, Vec<f64>) {
    let short = [(2.0, on_all(0, Z)), (1.0, (&PauliWord::z(0)).into())];
    let observable = Observable::new(short.iter().chain(other).cloned()).unwrap();
    let model = Model::new(wide::grid(sides, depth).circuit().clone(), observable).unwrap();
    let draw = |count, index| Init::Normal(spread).draw(count, 0, index).unwrap();
    let rows = [1, 2, 3].map(|row| draw(model.features(), row));
    (model.bind(&rows).unwrap().into(), draw(model.parameters(), 0))
}

fn values(rows: &[Evaluation]) -> Vec<f64> {
    rows.iter().map(|row| row.value).collect()
}

fn derivatives(rows: &[Evaluation]) -> Vec<f64> {
    rows.iter().flat_map(|row| row.gradient.clone()).collect()
}

#[test]
fn bands_that_drop_nothing_add_up_to_the_whole() {
    let (bound, theta) =
        grid([2, 5], 3, &[(-0.7, on_all(10, Z)), (3.0, on_all(10, Factor::Zero))], 0.5);
    let (exact, rows) = (Statevector::new(&bound, &Resources::default()).unwrap(), [2, 0, 1]);
    let bands = Propagation::truncating(&bound, &keeping(1 << 20)).unwrap();
    assert_eq!(bands.bands().len(), 3);
    let assert_close = |found: &[f64], truth: &[f64]| {
        assert!(found.len() == truth.len() && rms_distance(found, truth) < 1e-12);
    };

    let truth = exact.gradients(&theta, &rows).unwrap();
    let estimated = bands.estimate(&theta, &rows, Wanted::Gradients).unwrap();
    assert_eq!(estimated.accuracy.error, Some(0.0));
    let at_once = bands.truncated_gradients(&theta, [&rows; 2], 1 << 20).unwrap().rows;
    for found in [bands.gradients(&theta, &rows).unwrap(), estimated.rows, at_once] {
        assert_close(&values(&found), &values(&truth));
        assert_close(&derivatives(&found), &derivatives(&truth));
    }
    assert_close(&bands.values(&theta, &rows).unwrap(), &values(&truth));

    let weight = |place: usize, value: f64| value * value - place as f64;
    let [found, truth] = [&*bands.follower(&rows, &Default::default()).unwrap(), &exact]
        .map(|simulator| simulator.weighted_gradient(&theta, &rows, &weight).unwrap());
    assert_close(&found.values, &truth.values);
    assert_close(&found.gradient, &truth.gradient);
}

/// At small angles each term is near 1, though a long one has next to no score beside Z₀.
#[test]
fn long_terms_and_projectors_beside_a_short_one_reach_the_precision() {
    let (x, y) = (Factor::Pauli(Letter::X), Factor::Pauli(Letter::Y));
    let hop = |end: usize, at_ends| {
        let factor = |qubit| if qubit == 0 || qubit == end { at_ends } else { Z };
        (0.3, Product::new((0..=end).map(|qubit| (qubit, factor(qubit)))).unwrap())
    };
    let jordan_wigner = Vec::from_iter((1..16).flat_map(|end| [hop(end, x), hop(end, y)]));
    for other in [&[(1.0, on_all(16, Z))][..], &[(1.0, on_all(16, Factor::Zero))], &jordan_wigner] {
        for spread in [0.01, 0.1] {
            let (bound, theta) = grid([4, 4], 4, other, spread);
            let (rows, resources) = (all_rows(&bound), Resources::default());
            let truth =
                Statevector::new(&bound, &resources).unwrap().gradients(&theta, &rows).unwrap();
            let simulator = Propagation::truncating(&bound, &resources).unwrap();
            let found = simulator.estimate(&theta, &rows, Wanted::Gradients).unwrap();
            let of_values = rms_distance(&values(&found.rows), &values(&truth));
            let of_gradients = rms_distance(&derivatives(&found.rows), &derivatives(&truth))
                * (theta.len() as f64).sqrt();
            let accuracy = found.accuracy;

            assert!(accuracy.is_precise, "{accuracy:?}");
            assert!(
                of_values <= 2.0 * accuracy.error.unwrap() + 1e-12,
                "{of_values}: {accuracy:?}"
            );
            assert!(
                of_gradients <= 2.0 * accuracy.gradient_error.unwrap() + 1e-12,
                "{of_gradients}: {accuracy:?}"
            );
        }
    }
}

/// So few words hold next to nothing of the projector, whose expectation is near 1.
#[test]
fn a_band_that_has_not_settled_counts_with_all_that_it_might_add() {
    let accuracy = |coefficient| {
        let (bound, theta) = grid([6, 6], 8, &[(coefficient, on_all(36, Factor::Zero))], 0.01);
        let simulator = Propagation::truncating(&bound, &keeping(1024)).unwrap();
        simulator.estimate(&theta, &[0], Wanted::Gradients).unwrap().accuracy
    };
    let (large, small) = (accuracy(1.0), accuracy(0.001));
    assert_eq!((large.error, large.gradient_error, small.gradient_error), (None, None, None));
    assert!((0.001..0.002).contains(&small.error.unwrap()), "{small:?}");
}
