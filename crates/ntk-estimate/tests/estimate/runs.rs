use std::sync::Arc;

use ntk_estimate::{Checkpoint, Error, Estimator, Method, Run, Settings, Shard};
use qnn_circuit::ansatz::Encoding;
use qnn_circuit::clifford_sim::sliced::Simd;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

use crate::{bits, brickwork, by, complete};

/// An estimator for each way of sampling.
fn estimators(settings: impl Fn(Settings) -> Settings) -> [Estimator; 4] {
    let model = Arc::new(brickwork(3, 1, Encoding::Basis));
    let with = |method| Estimator::new(Arc::clone(&model), settings(by(method)));
    [
        with(Method::Sample),
        with(Method::Sample).with_sweep(),
        with(Method::ParameterShift),
        with(Method::Statevector),
    ]
}

fn start(estimator: &Estimator) -> Run {
    estimator.start(bits(3, 3).as_ref()).unwrap()
}

fn shard(estimator: &Estimator, index: usize, count: usize) -> Checkpoint {
    complete(start(estimator).with_shard(Shard::new(index, count).unwrap()).unwrap())
}

/// Every number of the result, to the last bit.
fn outcome(checkpoint: Checkpoint) -> String {
    let estimate = checkpoint.estimate().unwrap();
    let found = estimate.matrices().unwrap();
    let parts = [found.ntk, found.stderr, found.covariance, found.covariance_stderr];
    let entries: Vec<f64> = parts
        .iter()
        .flat_map(|part| part.col_iter().flat_map(|column| column.iter().copied()))
        .collect();
    format!(
        "{} {:?} {:?} {:?} {entries:?}",
        estimate.samples(),
        estimate.guarantee(),
        estimate.mean(),
        estimate.mean_stderr()
    )
}

#[test]
fn threads_and_simd_widths_do_not_change_a_bit() {
    let wide =
        Estimator::new(brickwork(70, 3, Encoding::Angle), by(Method::Sample).with_samples(1001));
    for estimator in estimators(|settings| settings.with_samples(1001)).into_iter().chain([wide]) {
        let inputs = bits(3, estimator.model().features());
        let run =
            |estimator: &Estimator| outcome(complete(estimator.start(inputs.as_ref()).unwrap()));
        let plain = run(&estimator);
        for (threads, simd) in [1, 2, 5].into_iter().cycle().zip(Simd::all().repeat(2)) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            assert_eq!(pool.install(|| run(&estimator.clone().with_simd(simd))), plain);
        }
    }
}

#[test]
fn resumed_extended_and_merged_runs_equal_the_plain_run() {
    let short = estimators(|settings| settings.with_samples(700));
    for (long, short) in estimators(|settings| settings.with_samples(3001)).iter().zip(&short) {
        let plain = outcome(complete(start(long)));
        let resumed = |checkpoint| outcome(complete(start(long).resume(checkpoint).unwrap()));
        assert_eq!(resumed(complete(start(short))), plain);
        assert_eq!(resumed(start(long).checkpoint()), plain);
        assert_eq!(resumed(shard(short, 1, 3).merge(shard(long, 2, 3)).unwrap()), plain);

        // Shard 7 has no samples where they come 512 at a time.
        let mut merged = shard(long, 7, 8);
        for index in [2, 0, 5, 3, 6, 1, 4] {
            assert!(merged.missing_shards().contains(&index));
            let part = start(long).with_shard(Shard::new(index, 8).unwrap()).unwrap();
            merged = merged.merge(complete(part.resume(shard(short, index, 8)).unwrap())).unwrap();
        }
        assert_eq!((merged.missing_shards(), outcome(merged)), (vec![], plain));
    }
}

#[test]
fn a_run_towards_an_epsilon_resumes_from_any_moment() {
    for estimator in estimators(|settings| settings.with_epsilon(0.1)) {
        let (plain, mut run) = (outcome(complete(start(&estimator))), start(&estimator));
        loop {
            let more = run.advance().unwrap() && run.advance().unwrap();
            assert_eq!(
                outcome(complete(start(&estimator).resume(run.checkpoint()).unwrap())),
                plain
            );
            if !more {
                break;
            }
        }
    }
}

#[test]
fn repeated_and_foreign_checkpoints_are_refused() {
    let [paths, swept, shifted, _] = estimators(|settings| settings.with_samples(2000));
    let [reseeded, ..] = estimators(|settings| settings.with_samples(2000).with_seed(1));
    let elsewhere = complete(
        paths.start(bits(4, 3).subrows(1, 3)).unwrap().with_shard("1/2".parse().unwrap()).unwrap(),
    );
    for (other, cause) in [
        (shard(&paths, 0, 2), "comes twice"),
        (shard(&paths, 1, 3), "a split into 2 and of one into 3"),
        (shard(&shifted, 1, 2), "method `parameter-shift`"),
        (shard(&reseeded, 1, 2), "seed 1"),
        (shard(&swept, 1, 2), "another circuit"),
        (elsewhere, "inputs"),
    ] {
        let message = shard(&paths, 0, 2).merge(other).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let [fewer, ..] = estimators(|settings| settings.with_samples(100));
    assert!(matches!(start(&fewer).resume(complete(start(&paths))), Err(Error::Mismatch(_))));
    let second = start(&paths).with_shard(Shard::new(1, 2).unwrap()).unwrap();
    assert!(matches!(second.resume(shard(&paths, 0, 2)), Err(Error::Mismatch(_))));
    assert!(shard(&fewer, 1, 2).estimate().is_err());
    assert!(["2/2", "0/0", "1", "-1/2"].iter().all(|text| text.parse::<Shard>().is_err()));
}

/// Set QNTK_FUZZ_ROUNDS for a longer run.
#[test]
fn altered_bytes_are_refused_and_never_panic() {
    let rounds = std::env::var("QNTK_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for estimator in estimators(|settings| settings.with_samples(3)) {
        let (whole, run) = (shard(&estimator, 0, 2).to_bytes().unwrap(), shard(&estimator, 1, 2));
        assert!((0..whole.len()).all(|length| Checkpoint::from_bytes(&whole[..length]).is_err()));
        for _ in 0..rounds {
            let mut bytes = whole.clone();
            let (place, body) =
                (random.next_u32() as usize % bytes.len().min(900), bytes.len() - 4);
            bytes[place] ^= 1 + (random.next_u32() % 255) as u8;
            assert!(Checkpoint::from_bytes(&bytes).is_err());

            // With the checksum put right, the checks after decoding are all that is left.
            let checksum = crc32fast::hash(&bytes[..body]);
            bytes[body..].copy_from_slice(&checksum.to_le_bytes());
            if let Ok(checkpoint) = Checkpoint::from_bytes(&bytes) {
                _ = checkpoint.clone().merge(run.clone());
                _ = start(&estimator).resume(checkpoint.clone()).and_then(Run::finish);
                if let Ok(estimate) = checkpoint.estimate() {
                    _ = (
                        estimate.matrices(),
                        estimate.into_prior(1).and_then(|prior| Ok(prior.train()?)),
                    );
                }
            }
        }
    }
}

#[test]
fn auto_resumes_by_the_method_that_the_file_holds() {
    let [automatic, ..] =
        estimators(|settings| settings.with_method(Method::Auto).with_samples(900));
    let [sample, ..] = estimators(|settings| settings.with_samples(900));
    let short = estimators(|settings| settings.with_samples(600));
    for (long, short) in estimators(|settings| settings.with_samples(900)).iter().zip(&short) {
        let resumed = start(&automatic).resume(complete(start(short))).unwrap();
        assert_eq!(outcome(complete(resumed)), outcome(complete(start(long))));
        // A method that is named is not overruled.
        let is_sample = short.settings().method == Method::Sample;
        assert_eq!(start(&sample).resume(complete(start(short))).is_ok(), is_sample);
    }
}
