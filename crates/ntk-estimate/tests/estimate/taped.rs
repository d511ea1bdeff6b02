//! The method `propagation`: real networks on tapes, exact and truncated.

use ntk_estimate::{Error, Estimator, Method, Settings, Shard};
use qnn_circuit::pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::{Channel, Init, Model};
use qntk_kernel::Mat;
use test_support::wide;

use crate::{angles, by, complete, matrices, on_threads, rms, scores};

fn small_angles(method: Method, samples: u64) -> Settings {
    by(method).with_init(Init::Normal(0.4)).with_samples(samples)
}

#[test]
fn an_exact_tape_gives_the_kernel_of_state_vectors_on_the_same_draws() {
    for model in [wide::qcnn(6, true), wide::ladder(9, 2), wide::crx_rings(5, 2).with_bias(true)] {
        let inputs = angles(11, model.features());
        let [tape, states] = [Method::Propagation, Method::Statevector]
            .map(|method| matrices(&model, small_angles(method, 40), &inputs));
        for (found, expected) in tape.each().into_iter().zip(states.each()) {
            assert!((found - expected).norm_max() < 1e-11);
        }
    }
}

#[test]
fn it_takes_noise_as_the_sums_of_strings_do() {
    let model =
        wide::noisy(&wide::brickwork(4, 2), &[Channel::Depolarizing(0.1), Channel::Damping(0.2)]);
    let inputs = angles(3, 4);
    let exact = matrices(&model, by(Method::Exact), &inputs);
    let found = matrices(&model, by(Method::Propagation).with_samples(4000), &inputs);
    assert!(rms(&scores(&found.ntk, &found.stderr, &exact.ntk)) < 2.0);
    assert!(found.stderr.norm_max() < 0.02 * exact.ntk.norm_max());
}

/// On the same draws, all that parts the two is truncation.
#[test]
fn the_bias_of_truncation_is_part_of_the_errors() {
    let (model, inputs) = (wide::grid([3, 4], 8), angles(3, 12));
    let exact = matrices(&model, small_angles(Method::Statevector, 600), &inputs);
    let found = matrices(&model, small_angles(Method::Propagation, 600).with_words(256), &inputs);
    let bias = (&found.ntk - &exact.ntk).norm_l2();
    assert!(bias > 2.0 * exact.stderr.norm_l2(), "{bias} is too small to be a test");
    assert!(
        bias < 2.0 * found.stderr.norm_l2() && found.stderr.norm_l2() < 0.3 * exact.ntk.norm_l2()
    );
    assert!(
        (&found.covariance - &exact.covariance).norm_l2() < 2.0 * found.covariance_stderr.norm_l2()
    );
}

/// On the same draws. Most of the kernel is that of the long term, which one tape for both would drop.
#[test]
fn a_long_term_beside_a_short_one_is_part_of_a_truncated_kernel() {
    let terms = [PauliWord::z(0), (0..12).map(|qubit| (qubit, Letter::Z)).collect()];
    let observable = PauliSum::new(terms.map(|word| (1.0, word))).unwrap();
    let model = Model::new(wide::grid([3, 4], 8).circuit().clone(), observable).unwrap();
    let settings = |method| by(method).with_init(Init::Normal(0.05)).with_samples(40);
    let inputs = angles(2, 12) * 0.1;
    let exact = matrices(&model, settings(Method::Statevector), &inputs);
    let found = matrices(&model, settings(Method::Propagation).with_words(1024), &inputs);
    let bias = (&found.ntk - &exact.ntk).norm_l2();
    assert!(0.0 < bias && bias < 0.01 * exact.ntk.norm_l2(), "{bias}");
}

/// From uniform angles the long words that every tape drops carry much of the kernel.
#[test]
fn a_bias_that_falls_slowly_is_covered_or_refused() {
    let mut covered = 0;
    for model in [wide::grid([3, 4], 8), wide::qcnn(12, false), wide::ring(10, 3)] {
        let inputs = Mat::zeros(1, model.features());
        let truth = matrices(&model, by(Method::Auto), &inputs).ntk[(0, 0)];
        for words in [64, 256, 1024] {
            let settings = by(Method::Propagation).with_samples(400).with_words(words);
            match Estimator::new(model.clone(), settings).estimate(inputs.as_ref()) {
                Ok(estimate) => {
                    let found = estimate.matrices().unwrap();
                    assert!(
                        (found.ntk[(0, 0)] - truth).abs() < 2.5 * found.stderr[(0, 0)],
                        "{words}: {found:?} for {truth}"
                    );
                    covered += 1;
                }
                Err(refusal) => {
                    assert!(refusal.to_string().contains("does not settle"), "{refusal}")
                }
            }
        }
    }
    assert!(covered >= 3, "{covered}");
}

#[test]
fn a_checkpoint_takes_no_samples_of_other_words() {
    let start = |words| {
        let settings = small_angles(Method::Propagation, 4).with_words(words);
        Estimator::new(wide::qcnn(12, true), settings).start(angles(1, 12).as_ref()).unwrap()
    };
    assert!(matches!(start(512).resume(complete(start(256))), Err(Error::Mismatch(_))));
}

#[test]
fn shards_of_truncated_draws_merge_to_the_same_bits_on_any_threads() {
    let estimator =
        Estimator::new(wide::qcnn(12, true), small_angles(Method::Propagation, 24).with_words(256));
    let inputs = angles(3, 12);
    let part = |index| {
        complete(
            estimator
                .start(inputs.as_ref())
                .unwrap()
                .with_shard(Shard::new(index, 2).unwrap())
                .unwrap(),
        )
    };
    let merged =
        on_threads(3, || part(1)).merge(on_threads(1, || part(0))).unwrap().estimate().unwrap();
    assert_eq!(merged.method(), Method::Propagation);
    assert_eq!(
        merged.matrices().unwrap(),
        estimator.estimate(inputs.as_ref()).unwrap().matrices().unwrap()
    );
}

#[test]
fn auto_takes_it_for_a_start_off_centre_at_width() {
    let settings =
        Settings::default().with_init("uniform:0:0.3".parse().unwrap()).with_precision(0.05);
    let estimate = Estimator::new(wide::ladder(30, 3), settings)
        .estimate((angles(40, 30) * 0.1).as_ref())
        .unwrap();
    assert_eq!(estimate.method(), Method::Propagation);
    assert!(estimate.precision().unwrap() <= 0.05);
}

#[test]
fn what_does_not_settle_or_cannot_be_proven_is_refused_with_its_width() {
    let fail = |model: Model, settings: Settings| -> Error {
        Estimator::new(model, settings).estimate(Mat::zeros(1, 36).as_ref()).unwrap_err()
    };
    let (grid, keeping) =
        (wide::grid([6, 6], 16), |words| by(Method::Propagation).with_words(words));
    let terms = [PauliWord::z(0), (0..36).map(|qubit| (qubit, Letter::Z)).collect()];
    let mixed =
        Model::new(grid.circuit().clone(), PauliSum::new(terms.map(|word| (1.0, word))).unwrap())
            .unwrap();
    for (model, settings, cause) in [
        (&grid, keeping(64), "does not settle"),
        (&grid, keeping(64).with_epsilon(0.1), "`epsilon`"),
        (&grid, keeping(2), "at least 64"),
        (&mixed, keeping(256), "its terms on up to"),
    ] {
        let refusal = fail(model.clone(), settings).to_string();
        assert!(refusal.contains(cause) && refusal.contains("qubits at a time"), "{refusal}");
    }
}
