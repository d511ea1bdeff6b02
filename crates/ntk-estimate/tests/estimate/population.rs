//! Populations against the exact method, and where they must give up.

use ntk_estimate::{Error, Estimator, Method};
use qnn_circuit::Model;
use qnn_circuit::pauli::{Letter, PauliWord};

use crate::random::{self, Kind};
use crate::{angles, by, layered, matrices, matrix, on_threads, rms, scores};

/// A square grid with a Z on each of the `measured` qubits. The layers take turns among the four
/// ways to pair neighbours.
pub(crate) fn grid(side: usize, depth: usize, measured: impl IntoIterator<Item = usize>) -> Model {
    let layer = |layer: usize| {
        let [along, across] = if layer.is_multiple_of(2) { [1, side] } else { [side, 1] };
        let line =
            |line| (layer / 2 % 2..side - 1).step_by(2).map(move |at| line * across + at * along);
        (0..side).flat_map(line).map(|qubit| [qubit, qubit + along]).collect()
    };
    let layers: Vec<Vec<_>> = (0..depth).map(layer).collect();
    let word = PauliWord::new(measured.into_iter().map(|qubit| (qubit, Letter::Z))).unwrap();
    Model::new(layered(side * side, &layers), word).unwrap()
}

#[test]
fn its_error_bars_cover_on_a_grid_that_is_small_enough_for_the_truth() {
    let (model, inputs) = (grid(3, 12, [4]), angles(2, 9));
    let truth = matrices(&model, by(Method::Exact), &inputs);
    let mut all = Vec::new();
    for seed in 0..150 {
        let found =
            matrices(&model, by(Method::Population).with_samples(1 << 13).with_seed(seed), &inputs);
        all.extend(scores(&found.ntk, &found.stderr, &truth.ntk));
        all.extend(scores(&found.covariance, &found.covariance_stderr, &truth.covariance));
    }
    let covered = all.iter().filter(|&&score| score < 2.0).count() as f64 / all.len() as f64;
    assert!((0.91..0.985).contains(&covered), "{covered}");
}

#[test]
fn it_scatters_about_the_exact_kernel_and_variances_with_terms_that_interfere() {
    let (mut entries, mut variances, mut retried) = (Vec::new(), Vec::new(), 0);
    for (kind, seed) in [Kind::Flips, Kind::Product]
        .into_iter()
        .flat_map(|kind| (0..20).map(move |seed| (kind, seed)))
    {
        let (model, inputs) = random::model(kind, seed, 4, 14);
        let inputs = matrix(&inputs);
        let exact = Estimator::new(model.clone(), by(Method::Exact));
        let truth = exact.estimate(inputs.as_ref()).unwrap();
        let sized = |walkers| {
            Estimator::new(
                model.clone(),
                by(Method::Population).with_samples(walkers).with_seed(seed),
            )
        };
        let mut population = sized(1 << 15);
        let found = match population.estimate(inputs.as_ref()) {
            // A kernel that is zero cannot be resolved. Any other must be, if only by more walkers.
            Err(Error::Engine(ntk_engines::Error::BelowResolution { .. }))
                if truth.matrices().unwrap().ntk.norm_max() == 0.0 =>
            {
                continue;
            }
            Err(Error::Engine(ntk_engines::Error::BelowResolution { .. })) => {
                (population, retried) = (sized(1 << 18), retried + 1);
                population.estimate(inputs.as_ref()).unwrap()
            }
            found => found.unwrap(),
        };
        assert!(found.mean().iter().zip(truth.mean()).all(|(a, b)| (a - b).abs() < 1e-12));
        let (found, truth) = (found.matrices().unwrap(), truth.matrices().unwrap());
        entries.extend(scores(&found.ntk, &found.stderr, &truth.ntk));

        let [found, truth] =
            [population, exact].map(|estimator| estimator.diagnose(inputs.as_ref()).unwrap());
        let misses = found
            .gradient_variance
            .iter()
            .zip(&truth.gradient_variance)
            .map(|(a, b)| (a - b).abs());
        variances.extend(
            misses.zip(&found.gradient_variance_stderr).map(|(miss, error)| miss / (error + 1e-12)),
        );
    }
    assert!(retried <= 1, "{retried}");
    for scores in [entries, variances] {
        assert!((0.7..1.25).contains(&rms(&scores)), "{}", rms(&scores));
        assert!(scores.iter().all(|&score| score < 5.0));
    }
}

#[test]
fn it_gives_up_on_a_wide_global_observable_rather_than_answer_too_low() {
    let estimator =
        Estimator::new(grid(10, 12, 0..100), by(Method::Population).with_samples(1 << 16));
    let refusal = estimator.estimate(angles(1, 100).as_ref()).unwrap_err();
    assert!(
        matches!(refusal, Error::Engine(ntk_engines::Error::BelowResolution { .. })),
        "{refusal}"
    );
}

#[test]
fn its_bits_do_not_depend_on_threads_or_instructions() {
    let estimator = Estimator::new(grid(4, 8, [5]), by(Method::Population).with_samples(1 << 15));
    let run = |estimator: &Estimator| {
        estimator.estimate(angles(3, 16).as_ref()).unwrap().matrices().unwrap()
    };
    let plain = on_threads(1, || run(&estimator));
    for simd in clifford_sim::sliced::Simd::all() {
        assert_eq!(on_threads(3, || run(&estimator.clone().with_simd(simd))), plain);
    }
}
