use ntk_estimate::{Error, Estimator, Method};
use qnn_circuit::ansatz::Encoding;
use qntk_kernel::{Kernel, Mat};

use crate::random::{self, Kind};
use crate::{bits, brickwork, by, matrices, matrix};

#[test]
fn a_feature_map_reproduces_the_kernel_on_new_inputs() {
    let model = brickwork(5, 2, Encoding::Angle);
    // Among the examples, one column is zero and one is constant.
    let inputs = Mat::from_fn(7, 5, |row, column| match (row, column) {
        (0..3, 0) => 0.0,
        (0..3, 1) => 0.3,
        _ => ((5 * row + column) as f64).sin(),
    });
    let exact = matrices(&model, by(Method::Exact), &inputs).ntk;
    let map = Estimator::new(model, by(Method::Exact)).feature_map(inputs.subrows(0, 3)).unwrap();
    let one_by_one: Vec<_> = (0..7).map(|row| map.apply(inputs.subrows(row, 1)).unwrap()).collect();
    let features = Mat::from_fn(7, map.len(), |row, column| one_by_one[row][(0, column)]);
    assert!((&features * features.transpose() - &exact).norm_max() < 1e-14);

    let induced = qntk_kernel::Induced(map).gram(inputs.as_ref()).unwrap();
    assert!((induced - exact).norm_max() < 1e-14);
}

#[test]
fn a_feature_map_of_any_encoding_gives_the_kernel_on_rows_that_it_has_not_seen() {
    for kind in [Kind::General, Kind::Shared] {
        for method in [Method::Sample, Method::Statevector] {
            let (model, _) = random::model(kind, 1, 3, 6);
            // Its inputs are two bits and a number.
            let inputs = Mat::from_fn(6, 3, |row, column| {
                if column < 2 { (row >> column & 1) as f64 } else { (row as f64).sin() }
            });
            let exact = matrices(&model, by(Method::Exact), &inputs).ntk;
            let estimator =
                Estimator::new(model, by(method).with_samples(4000).with_max_features(100_000));
            let map = estimator.feature_map(inputs.subrows(0, 3)).unwrap();
            let (features, last) =
                (map.apply(inputs.as_ref()).unwrap(), map.apply(inputs.subrows(5, 1)).unwrap());
            assert!((&last - features.subrows(5, 1)).norm_max() < 1e-12);
            let error = (&features * features.transpose() - &exact).norm_l2() / exact.norm_l2();
            assert!(error < 0.06, "{kind:?} by {method}: {error}");
        }
    }
}

#[test]
fn a_feature_map_refuses_what_it_cannot_express() {
    let estimator = Estimator::new(brickwork(4, 2, Encoding::Basis), by(Method::Auto));
    let map = estimator.feature_map(bits(3, 4).as_ref()).unwrap();
    assert!(matches!(map.apply(Mat::full(1, 4, 0.25).as_ref()), Err(Error::NoFeatures(_))));
    let with_bias = Estimator::new(estimator.model().clone().with_bias(true), by(Method::Auto));
    assert!(matches!(with_bias.feature_map(bits(3, 4).as_ref()), Err(Error::NoFeatures(_))));
}

#[test]
fn a_prior_holds_the_blocks_of_the_estimate_and_its_noise() {
    let close = |a: &Mat<f64>, b: qntk_kernel::MatRef<'_, f64>| (a - b).norm_max() < 1e-11;
    // With fewer paths, the floor under an entry's error bar would hide its noise.
    for (method, samples) in
        [(Method::Exact, 1), (Method::Sample, 40_000), (Method::Statevector, 600)]
    {
        let (mut variances, mut expected) = (0.0, 0.0);
        for (kind, seed) in
            random::ON_GRID.into_iter().flat_map(|kind| (0..10).map(move |seed| (kind, seed)))
        {
            let (model, inputs) = random::model(kind, seed, 3, 8);
            let (inputs, settings) =
                (matrix(&inputs), by(method).with_samples(samples).with_seed(seed));
            let whole = matrices(&model, settings.clone(), &inputs);
            let prior = Estimator::new(model, settings)
                .prior(inputs.subrows(0, 2), inputs.subrows(2, 1))
                .unwrap();
            let covariance = prior.covariance().unwrap().unwrap();
            assert!(close(&prior.train().unwrap(), whole.ntk.get(..2, ..2)));
            assert!(close(&prior.cross().unwrap(), whole.ntk.get(2.., ..2)));
            assert!(close(&covariance.cross, whole.covariance.get(2.., ..2)));
            assert!((covariance.test[0] - whole.covariance[(2, 2)]).abs() < 1e-11);

            let deviations = prior.deviations(Mat::identity(2, 2).as_ref()).unwrap();
            let variance: f64 =
                deviations.iter().map(|deviation| deviation.product[(2, 1)].powi(2)).sum();
            if variance > 1e-20 {
                (variances, expected) =
                    (variances + variance / whole.stderr[(2, 1)].powi(2), expected + 1.0);
            }
            if let Some(features) = prior.features() {
                let values = features.values(0..3).unwrap();
                let entry = |weights: &[f64]| {
                    (0..weights.len())
                        .map(|u| values[(2, u)] * weights[u] * values[(1, u)])
                        .sum::<f64>()
                };
                assert!((entry(features.weights()) - whole.ntk[(2, 1)]).abs() < 1e-11);
                let again: f64 =
                    features.weight_deviations().iter().map(|weights| entry(weights).powi(2)).sum();
                assert!((again - variance).abs() < 1e-12);
            }
        }
        assert_eq!(expected > 20.0, method != Method::Exact);
        assert!(
            (variances - expected).abs() <= 0.1 * expected,
            "{method}: {variances} of {expected}"
        );
    }
}
