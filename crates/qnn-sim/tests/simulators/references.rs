//! Propagation on the networks of cases/training, which are too wide for a quick state vector.

use qnn_circuit::Model;
use qnn_sim::{Propagation, Resources, Simulator, Wanted};
use serde::Deserialize;
use test_support::wide;

use crate::{all_rows, rms_distance};

#[derive(Deserialize)]
struct Case {
    name: String,
    rows: Vec<Vec<f64>>,
    start: Point,
    trained: Point,
}

#[derive(Deserialize)]
struct Point {
    theta: Vec<f64>,
    values: Vec<f64>,
    slope: f64,
}

fn case(name: &str) -> Case {
    let lines = include_str!("../../../../cases/training/references.jsonl").lines();
    lines
        .map(|line| serde_json::from_str::<Case>(line).unwrap())
        .find(|case| case.name == name)
        .unwrap()
}

#[test]
fn exact_plans_give_the_values_and_slopes() {
    for (name, model) in [
        ("ladder-30", wide::ladder(30, 3)),
        ("ring-24", wide::ring(24, 2)),
        ("crx-24", wide::crx_rings(24, 2)),
        ("ising-4x6", wide::ising([4, 6], 3, 3.0)),
    ] {
        let Case { rows, start, trained, .. } = case(name);
        let bound = model.bind(&rows).unwrap().into();
        let simulator = Propagation::new(&bound, &Resources::default()).unwrap();
        for Point { theta, values, slope } in [start, trained] {
            let found = simulator.estimate(&theta, &all_rows(&bound), Wanted::Gradients).unwrap();
            assert_eq!(found.accuracy.error, Some(0.0), "{name}");
            for (row, value) in found.rows.iter().zip(values) {
                assert!(
                    (row.value / value - 1.0).abs() < 1e-8,
                    "{name}: {} for {value}",
                    row.value
                );
            }
            let along = found.rows[0].gradient.iter().zip([-1.0, 1.0, 1.0].iter().cycle());
            let found: f64 = along.map(|(derivative, way)| derivative * way).sum();
            assert!(
                (found / slope - 1.0).abs() < 1e-5,
                "{name}: the slope is {found}, not {slope}"
            );
        }
    }
}

/// The truth lies within twice any error that is known. A trained network's is, and is small.
fn check_truncated(name: &str, model: &Model) {
    let Case { rows, start, trained, .. } = case(name);
    let bound = model.bind(&rows).unwrap().into();
    for (Point { theta, values, .. }, is_trained) in [(start, false), (trained, true)] {
        // A start would take the whole budget.
        let resources =
            Resources { words: (!is_trained).then_some(1 << 16), ..Resources::default() };
        let simulator = Propagation::truncating(&bound, &resources).unwrap();
        let found = simulator.estimate(&theta, &all_rows(&bound), Wanted::Values).unwrap();
        let distance =
            rms_distance(&Vec::from_iter(found.rows.iter().map(|row| row.value)), &values);
        let (error, size) =
            (found.accuracy.error.unwrap_or(f64::INFINITY), rms_distance(&values, &[0.0; 4]));
        assert!(0.0 < error && distance <= 2.0 * error, "{name}: {distance} and {error}");
        assert!(!is_trained || error <= 0.02 * size, "{name}: {error} of {size}");
    }
}

#[test]
fn truncation_covers_a_convolutional_network() {
    check_truncated("qcnn-24", &wide::qcnn(24, false));
}

#[test]
fn truncation_covers_one_with_tied_weights() {
    check_truncated("tied-qcnn-24", &wide::qcnn(24, true));
}

#[test]
fn truncation_covers_a_grid() {
    check_truncated("grid-4x6", &wide::grid([4, 6], 8));
}
