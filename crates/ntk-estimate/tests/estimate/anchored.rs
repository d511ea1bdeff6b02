//! Kernels that are held as features: against the sums of the same draws, and thinned.

use ntk_estimate::{Estimate, Estimator, Method, Settings};
use qnn_circuit::ansatz::Encoding;
use qnn_circuit::{Init, Model};
use qntk_kernel::Mat;

use crate::random::{self, Kind};
use crate::{angles, brickwork, by, matrices, matrix, rms, scores};

fn anchored(model: &Model, settings: Settings, inputs: &Mat<f64>) -> Estimate {
    Estimator::new(model.clone(), settings)
        .anchored_to(inputs.as_ref())
        .estimate(inputs.as_ref())
        .unwrap()
}

#[test]
fn features_give_the_sums_of_the_same_draws() {
    for (kind, init) in [
        (Kind::General, Init::Uniform),
        (Kind::General, Init::Normal(0.5)),
        (Kind::Shared, Init::Uniform),
    ] {
        for method in [Method::Sample, Method::Statevector, Method::Propagation] {
            for seed in 0..4 {
                let (model, inputs) = random::model(kind, seed, 3, 5);
                let (inputs, settings) =
                    (matrix(&inputs), by(method).with_samples(70).with_init(init));
                let sums = anchored(&model, settings.clone(), &inputs).matrices().unwrap();
                let features = anchored(&model, settings.with_max_features(1 << 20), &inputs)
                    .matrices()
                    .unwrap();
                let case = format!("{kind:?} {seed} from {init} by {method}");
                assert!((&features.ntk - &sums.ntk).norm_max() < 1e-6, "{case}");
                assert!((&features.covariance - &sums.covariance).norm_max() < 1e-6, "{case}");
                assert!(
                    (&features.stderr - &sums.stderr).norm_l2()
                        <= 0.3 * sums.stderr.norm_l2() + 1e-6,
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn thinned_features_are_unbiased_and_their_errors_count_the_thinning() {
    const SEEDS: u64 = 60;
    let inputs = angles(3, 4);
    for (encoding, settings, most) in [
        (Encoding::Reuploading(1.0), by(Method::Sample).with_samples(32), 60),
        (Encoding::Reuploading(1.0), by(Method::Statevector).with_samples(64), 100),
        (Encoding::Angle, by(Method::Sample).with_samples(512), 30),
        (Encoding::Angle, by(Method::Chain), 30),
    ] {
        let model = brickwork(4, 2, encoding);
        let truth = matrices(&model, by(Method::Exact), &inputs).ntk;
        let (mut all, mut sum, mut variance) =
            (Vec::new(), Mat::zeros(3, 3), Mat::<f64>::zeros(3, 3));
        for seed in 0..SEEDS {
            let estimate =
                anchored(&model, settings.clone().with_seed(seed).with_max_features(most), &inputs);
            assert!(estimate.thinned_to().is_some_and(|kept| kept <= most), "{settings:?}");
            let found = estimate.matrices().unwrap();
            all.extend(scores(&found.ntk, &found.stderr, &truth));
            sum += &found.ntk;
            variance += Mat::from_fn(3, 3, |i, j| found.stderr[(i, j)].powi(2));
        }
        let stderr = Mat::from_fn(3, 3, |i, j| variance[(i, j)].sqrt() / SEEDS as f64);
        let of_mean = scores(&(sum / SEEDS as f64), &stderr, &truth);
        assert!(of_mean.iter().all(|&score| score < 4.0), "{settings:?}: {of_mean:?}");
        assert!((0.6..1.3).contains(&rms(&all)), "{settings:?}: {}", rms(&all));
    }
}

#[test]
fn all_words_of_a_tensor_train_give_its_kernel() {
    let (model, inputs) = (brickwork(5, 9, Encoding::Angle), angles(4, 5));
    let read = matrices(&model, by(Method::Chain), &inputs);
    let estimate = anchored(&model, by(Method::Chain).with_max_features(1024), &inputs);
    let drawn = estimate.matrices().unwrap();
    assert!((&drawn.ntk - &read.ntk).norm_max() < 1e-3 * read.ntk.norm_max());
    assert!((&drawn.covariance - &read.covariance).norm_max() < 1e-3 * read.covariance.norm_max());
    assert!(
        estimate.thinned_to().is_none() && estimate.into_prior(4).unwrap().features().is_some()
    );
}
