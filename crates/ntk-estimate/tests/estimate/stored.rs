//! Checkpoints of format version 1, which every release must open. Never write them again.

use approx::assert_relative_eq;
use ntk_estimate::{Checkpoint, Estimator, Method};
use qnn_circuit::ansatz::Encoding::{Angle, Basis};

use crate::{bits, brickwork, by, matrices, scores};

#[test]
fn files_of_version_1_give_their_kernel_and_can_be_extended() {
    for (name, model, method, samples, stored) in [
        (
            "bits",
            brickwork(3, 8, Basis),
            Method::Sample,
            600,
            [-0.24602430555555566, 0.030280685141673685, 0.11159722222222224, 0.0],
        ),
        (
            "reals",
            brickwork(3, 1, Angle),
            Method::Sample,
            600,
            [0.3722487096553035, 0.006755514599942691, 0.3069824763875548, 0.0],
        ),
        (
            "grid",
            brickwork(3, 1, Basis),
            Method::ParameterShift,
            600,
            [-0.4361111111111112, 0.017599562343503496, 0.28722222222222227, 0.0],
        ),
        (
            "states",
            brickwork(3, 1, Angle),
            Method::Statevector,
            40,
            [0.34802942402989107, 0.04815462849061669, 0.26558851120153354, 0.0606992434404565],
        ),
    ] {
        let path = format!("{}/tests/fixtures/version-1-{name}.run", env!("CARGO_MANIFEST_DIR"));
        let bytes = std::fs::read(path).unwrap();
        let checkpoint = Checkpoint::from_bytes(&bytes).unwrap();
        // Written again, it differs only in its version and its checksum.
        let (again, record) = (checkpoint.to_bytes().unwrap(), 12..bytes.len() - 4);
        assert_eq!(
            (again[8], again.len(), &again[record.clone()]),
            (4, bytes.len(), &bytes[record])
        );
        let estimate = checkpoint.clone().estimate().unwrap();
        assert_eq!((estimate.method(), estimate.samples()), (method, samples));
        let (found, mean) = (estimate.matrices().unwrap(), estimate.mean()[0]);
        let found = [found.ntk[(1, 0)], found.stderr[(1, 0)], found.covariance[(0, 0)], mean];
        assert_relative_eq!(found[..], stored[..], max_relative = 1e-12);

        let inputs = bits(3, 3);
        let exact = matrices(&model, by(Method::Exact), &inputs);
        for asked in [method, Method::Auto] {
            let longer = Estimator::new(model.clone(), by(asked).with_samples(2 * samples));
            let run = longer.start(inputs.as_ref()).unwrap().resume(checkpoint.clone()).unwrap();
            let estimate = run.finish().unwrap();
            assert_eq!((estimate.method(), estimate.samples()), (method, 2 * samples));
            let found = estimate.matrices().unwrap();
            assert!(scores(&found.ntk, &found.stderr, &exact.ntk).iter().all(|&score| score < 4.0));
        }
    }
}
