//! Singular kernels, extreme times and bad input.

use gp_mean::{Error, Process, Training, Warning};
use qntk_kernel::{Blocks, Factored, Mat, Prior, rows};

use crate::network::{assert_close, column};

/// K = s sᵀ/2 on two rows, which are also the test rows, as matrices and as one feature.
fn rank_one(signs: [f64; 2]) -> [Box<dyn Prior>; 2] {
    let kernel = Mat::from_fn(2, 2, |i, j| signs[i] * signs[j] / 2.0);
    let feature = Mat::from_fn(4, 1, |i, _| signs[i % 2] * 0.5_f64.sqrt());
    [
        Box::new(Blocks::new(kernel.clone(), kernel).unwrap()),
        Box::new(Factored::new(feature, 2).unwrap()),
    ]
}

fn predict(prior: &dyn Prior, labels: [f64; 2], time: f64) -> (Mat<f64>, Vec<&'static str>) {
    let process = Process::new(prior).unwrap();
    let training = Training::default().with_time(time).unwrap();
    let prediction = process.fit(column(&labels)).unwrap().predict(&training).unwrap();
    (
        prediction.mean,
        prediction.warnings.iter().map(|warning| <&str>::from(warning.kind())).collect(),
    )
}

#[test]
fn a_singular_kernel_fits_what_it_can_and_says_so() {
    for prior in rank_one([1.0, -1.0]) {
        let (mean, warnings) = predict(&*prior, [1.0, -1.0], f64::INFINITY);
        assert_close(mean.as_ref(), column(&[1.0, -1.0]), 1e-14);
        assert!(warnings.is_empty());
        for time in [1.0, 1e300, f64::INFINITY] {
            let (mean, warnings) = predict(&*prior, [1.0, 1.0], time);
            assert_close(mean.as_ref(), column(&[0.0, 0.0]), 1e-14);
            assert_eq!(warnings, ["unfittable-labels"]);
        }
    }
}

#[test]
fn with_a_ridge_only_labels_that_are_mostly_lost_are_flagged() {
    for prior in rank_one([1.0, -1.0]) {
        let process = Process::new(&*prior).unwrap();
        let flagged = |second, ridge| {
            let training = Training::default().with_ridge(ridge).unwrap();
            let prediction = process.fit(column(&[1.0, second])).unwrap().predict(&training);
            !prediction.unwrap().warnings.is_empty()
        };
        assert_eq!(
            [flagged(-0.5, 0.0), flagged(-0.5, 0.1), flagged(0.5, 0.1)],
            [true, false, true]
        );
    }
}

#[test]
fn long_training_settles() {
    for prior in rank_one([1.0, -1.0]) {
        let times =
            [(0.0, 0.0), (1.0, 0.632121), (1e300, 1.0), (f64::MAX, 1.0), (f64::INFINITY, 1.0)];
        for (time, expected) in times {
            let (mean, _) = predict(&*prior, [1.0, -1.0], time);
            assert_close(mean.as_ref(), column(&[expected, -expected]), 1e-6);
        }
    }
}

#[test]
fn a_constant_or_zero_kernel_is_named() {
    for prior in rank_one([1.0, 1.0]) {
        assert_eq!(predict(&*prior, [1.0, 1.0], 1.0).1, ["constant-kernel"]);
    }
    let featureless: Box<dyn Prior> = Box::new(Factored::new(Mat::zeros(4, 0), 2).unwrap());
    for prior in rank_one([0.0, 0.0]).into_iter().chain([featureless]) {
        let (mean, warnings) = predict(&*prior, [1.0, 2.0], f64::INFINITY);
        assert_eq!(
            (mean.norm_max(), warnings),
            (0.0, vec!["constant-kernel", "unfittable-labels"])
        );
        let process = Process::new(&*prior).unwrap();
        assert_eq!(
            (process.max_learning_rate(&Training::default()), process.condition_number()),
            (None, None)
        );
        let fit = process.fit(column(&[1.0, 2.0])).unwrap();
        assert_close(
            column(&fit.loss(&Training::default(), &[3.0]).unwrap()),
            column(&[2.5]),
            1e-14,
        );
        assert_close(column(&[fit.best_ridge().unwrap().error]), column(&[2.5]), 1e-14);
        assert_eq!(fit.alignment().unwrap(), None);
    }
}

#[test]
fn repeated_rows_with_other_labels_are_found() {
    let inputs = rows(&[0.0, 1.0, 1.0, 1.0, -0.0, 1.0, 1.0, 1.0, 0.0, 1.0], 2).unwrap();
    let warning = Warning::conflicting_rows(inputs, column(&[1.0, 2.0, 3.0, 2.0, 4.0]));
    assert!(matches!(warning, Some(Warning::ConflictingRows { count: 2, rows: [0, 2], .. })));
    assert_eq!(Warning::conflicting_rows(inputs, column(&[1.0, 2.0, 1.0, 2.0, 1.0])), None);
}

#[test]
fn bad_input_is_refused() {
    let empty = Blocks::new(Mat::zeros(0, 0), Mat::zeros(1, 0)).unwrap();
    assert!(matches!(Process::new(&empty), Err(Error::NoRows)));
    let default = Training::default();
    assert!(default.with_time(-1.0).is_err() && default.with_time(f64::NAN).is_err());
    assert!(default.with_learning_rate(0.0).is_err() && default.with_ridge(f64::INFINITY).is_err());
    for prior in rank_one([1.0, -1.0]) {
        let process = Process::new(&*prior).unwrap();
        assert!(matches!(process.fit(Mat::zeros(2, 0).as_ref()), Err(Error::NoOutputs)));
        assert!(
            process.fit(column(&[1.0])).is_err() && process.fit(column(&[1.0, f64::NAN])).is_err()
        );
        let huge = process.fit(column(&[1e200, -1e200])).unwrap();
        assert!(huge.loss(&default, &[1.0]).unwrap_err().to_string().contains("scale"));
        assert!(huge.trajectory(column(&[0.0; 5]), &default).is_err());
        assert!(process.covariance(Mat::zeros(4, 3).as_ref(), &default).is_err());
    }
}
