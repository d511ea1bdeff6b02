//! The kernels, summed by blocks, against their explicit features.

use approx::assert_abs_diff_eq;
use feature_ntk::{
    Activation, Family, FeatureMap, Induced, Kernel, Mat, NtkFeatures, RandomFeatures, Start,
    Weights,
};

use crate::{assert_close, assert_refused, column, random};

fn check_against_features(model: impl FeatureMap + Kernel + Clone) {
    let (train, test) = (random(9, 4, 1), random(5, 4, 2));
    let (train, test, plain) = (train.as_ref(), test.as_ref(), Induced(model.clone()));
    let (fast, slow) = (model.prior(train, test).unwrap(), plain.prior(train, test).unwrap());
    for (found, expected) in [
        (fast.train(), slow.train()),
        (fast.cross(), slow.cross()),
        (model.gram(train), plain.gram(train)),
        (model.matrix(test, train), plain.matrix(test, train)),
    ] {
        assert_close(found.unwrap().as_ref(), expected.unwrap().as_ref(), 1e-9);
    }
    assert_close(column(fast.mean()), column(slow.mean()), 1e-9);
}

#[test]
fn blocks_add_up_to_the_explicit_features() {
    for (width, name) in [(1, "relu"), (1024, "tanh"), (1025, "h1-0.5h2"), (2500, "relu")] {
        let drawn = Weights::gaussian(width, 4, 3).unwrap();
        for weights in [Weights::new(random(width, 4, 3)).unwrap(), drawn] {
            let activation: Activation = name.parse().unwrap();
            check_against_features(RandomFeatures::new(weights.clone(), activation.clone()));
            let ntk = NtkFeatures::new(weights, activation);
            check_against_features(ntk.clone());
            check_against_features(ntk.with_start(Start::Weights));
        }
    }
}

#[test]
fn ntk_features_are_the_gradient_of_the_network() {
    let (weights, input) = (random(3, 4, 1), random(1, 4, 2));
    for name in ["tanh", "relu", "h2+h3", "phi'=h0+h3"] {
        let activation: Activation = name.parse().unwrap();
        let ntk = NtkFeatures::new(Weights::new(weights.clone()).unwrap(), activation.clone());
        let features = ntk.apply(input.as_ref()).unwrap();
        for at in 0..12 {
            let network = |step: f64| {
                let mut moved = weights.clone();
                moved[(at % 3, at / 3)] += step;
                (moved * input.transpose()).col(0).iter().map(|&t| activation.value(t)).sum::<f64>()
            };
            let derivative = (network(1e-6) - network(-1e-6)) / 2e-6;
            assert_abs_diff_eq!(features[(0, at)], derivative, epsilon = 1e-8);
        }
    }
}

#[test]
fn the_bits_do_not_depend_on_the_thread_count() {
    let model = RandomFeatures::new(Weights::gaussian(13_000, 6, 1).unwrap(), Activation::tanh());
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| model.gram(random(30, 6, 2).as_ref()).unwrap())
    };
    let gram = on(1);
    assert!(gram == on(2) && gram == on(5) && gram == gram.transpose());
}

#[test]
fn gaussian_weights_have_the_papers_variance_and_extend() {
    let draw = |width, seed| Weights::gaussian(width, 50, seed).unwrap().to_matrix().unwrap();
    let (wide, other) = (draw(2000, 0), draw(2000, 1));
    assert_abs_diff_eq!(wide.squared_norm_l2() / 2000.0, 1.0, epsilon = 0.02);
    assert!(draw(7, 0) == wide.subrows(0, 7));
    assert!((wide.transpose() * &other).norm_max() / 40.0 < 0.12);
    // Pinned, so that a seed keeps its meaning between releases.
    assert_eq!([wide[(0, 0)], wide[(1999, 49)]], [-0.12208739531614382, -0.18998156848693956]);
}

#[test]
fn bad_models_and_inputs_are_refused() {
    assert_refused(Weights::gaussian(0, 3, 0), "the width is 0");
    assert_refused(Weights::gaussian(usize::MAX, 3, 0), "from 1 to 2^28");
    assert_refused(Weights::new(Mat::full(2, 2, f64::NAN)), "weight matrix");
    assert_refused("RF ".parse::<Family>(), "choose one of rf, ntk");
    let weights = Weights::new(Mat::full(3, 2, 2.0)).unwrap();
    assert_refused(Family::Rf.kernel(weights.clone(), Activation::relu(), Start::Weights), "NTK");
    for family in [Family::Rf, Family::Ntk] {
        let kernel = family.kernel(weights.clone(), Activation::relu(), Start::Zero).unwrap();
        assert_refused(kernel.gram(random(2, 3, 0).as_ref()), "expected 2, found 3");
        assert_refused(kernel.gram(Mat::full(2, 2, f64::NAN).as_ref()), "input matrix");
        assert_refused(kernel.gram(Mat::full(2, 2, 1e200).as_ref()), "scale the numbers down");
        assert_refused(kernel.gram(Mat::full(2, 2, -1e308).as_ref()), "scale the numbers down");
        assert_refused(kernel.gram(Mat::zeros(20_000, 2).as_ref()), "3.2 GB");
        assert_eq!(kernel.gram(Mat::zeros(0, 2).as_ref()).unwrap().shape(), (0, 0));
    }
}
