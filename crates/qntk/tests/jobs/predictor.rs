//! Saving, loading and applying a fit.

use qntk::ansatz::Encoding;
use qntk::{Error, Labels, Mat, Method, Predictor, Ridge, Split};

use crate::models::{assert_close, bits, brickwork, column, json, method, unchecked, uniform};

const VERSION_1: &[u8] = include_bytes!("version-1.predictor");

#[test]
fn a_loaded_predictor_gives_what_a_fit_with_those_rows_gives() {
    let (train, test) = (bits(&[0, 3, 5, 9, 14, 7], 4), bits(&[1, 12], 4));
    let values = Labels::Values(Mat::from_fn(6, 2, |i, j| (i * i + j) as f64));
    let classes = Labels::classes(["b", "a", "c", "a", "b", "b"]);
    let options = unchecked().with_ridge(Ridge::Auto).with_time(40.0).with_learning_rate(0.3);
    for (chosen, encoding, labels) in [
        (Method::Auto, Encoding::Angle, &values),
        (Method::Exact, Encoding::Basis, &classes),
        (Method::Sample, Encoding::Basis, &values),
        (Method::Sample, Encoding::Angle, &classes),
        (Method::ParameterShift, Encoding::Basis, &classes),
        (Method::Statevector, Encoding::Angle, &values),
    ] {
        let estimator = brickwork(4, 2, encoding, method(chosen).with_samples(300).with_seed(3));
        let alone = Split::new(train.as_ref(), labels, test.subrows(0, 0)).unwrap();
        let (fitted, first) = Predictor::fit(&estimator, alone, &options).unwrap();
        let bytes = fitted.to_bytes().unwrap();
        let loaded = Predictor::from_bytes(&bytes).unwrap();
        assert_eq!(loaded.outputs(), first.mean.ncols());
        assert_eq!(loaded.classes(), first.classes.as_deref());

        let split = Split::new(train.as_ref(), labels, test.as_ref()).unwrap();
        let direct =
            qntk::predict(&estimator, split, &options.clone().with_ridge(first.ridge)).unwrap();
        assert_eq!(json(&loaded.predict(test.as_ref(), None).unwrap()), json(&direct), "{chosen}");
        assert_close(loaded.mean(test.as_ref()).unwrap().as_ref(), direct.mean.as_ref());
        assert!(loaded.mean(test.subcols(0, 3)).is_err());
    }
}

/// The fixture is `ry(x); ry(t)` with Z, fitted to the classes "up" at x = 0 and "side" at π/2,
/// with ridge ½. Its kernel is cos(x − x′)/2, so the outputs are sin x/2 and cos x/2.
#[test]
fn format_version_1_opens() {
    let predictor = Predictor::from_bytes(VERSION_1).unwrap();
    assert_eq!(predictor.classes().unwrap(), ["side", "up"]);
    // The text that it held beside the fit is written again.
    assert!(predictor.to_bytes().unwrap().windows(4).any(|bytes| bytes == b"tilt"));
    let expected = [0.3_f64.sin() / 2.0, 0.3_f64.cos() / 2.0];
    assert_close(predictor.mean(column(&[0.3])).unwrap().transpose(), column(&expected));
    let report = predictor.predict(column(&[0.3]), Some(&Labels::classes(["up"]))).unwrap();
    assert_close(report.mean.transpose(), column(&expected));
    assert_eq!(report.accuracy, Some(1.0));
}

/// `ry(x) q; ry(t) q;` at the one point t = 0.5, fitted to the label 1 at x = 0.
#[test]
fn a_file_of_version_2_keeps_its_centre() {
    let predictor = Predictor::from_bytes(include_bytes!("version-2.predictor")).unwrap();
    assert_eq!(predictor.estimator().settings().centre, Some(vec![0.5]));
    let expected = 0.8f64.cos() + 0.8f64.sin() / 0.5f64.sin() * (1.0 - 0.5f64.cos());
    assert_close(predictor.mean(column(&[0.3])).unwrap().as_ref(), column(&[expected]));
}

/// `ry(d0) q; ry(x0) q;` with a bias, whose kernel is cos(d − d′) / 2 + 1, fitted to "up" at 0
/// and "side" at π/2.
#[test]
fn a_file_of_version_4_keeps_its_two_classes_as_one_network() {
    let bytes = include_bytes!("stored/version-4-two-classes.predictor");
    let report = Predictor::from_bytes(bytes).unwrap().predict(column(&[0.3]), None).unwrap();
    let up = 0.3f64.cos() - 0.3f64.sin();
    assert_close(report.mean.transpose(), column(&[-up, up]));
    assert_eq!(report.classes.unwrap(), ["side", "up"]);
}

#[test]
fn files_that_are_cut_altered_or_too_new_are_refused() {
    let refusal = |bytes: &[u8]| match Predictor::from_bytes(bytes) {
        Err(Error::Predictor(message)) => message,
        other => panic!("{other:?}"),
    };
    for place in 0..VERSION_1.len() {
        refusal(&VERSION_1[..place]);
        let mut altered = VERSION_1.to_vec();
        altered[place] ^= 0x10;
        refusal(&altered);
    }
    refusal(&[VERSION_1, &[0]].concat());
    assert!(refusal(&[&VERSION_1[..8], &[6], &VERSION_1[9..]].concat()).contains("version 6"));
}

#[test]
fn altered_records_with_a_right_checksum_never_panic() {
    let body = &VERSION_1[..VERSION_1.len() - 4];
    let mut refused = 0;
    for (place, byte) in
        (12..body.len()).flat_map(|place| [0, 1, 3, 0x7f, 0xff].map(|byte| (place, byte)))
    {
        let mut bytes = body.to_vec();
        bytes[place] = byte;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        match Predictor::from_bytes(&bytes).and_then(|loaded| loaded.mean(column(&[0.3]))) {
            Ok(mean) => assert!(mean.is_all_finite()),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > body.len());
}

#[test]
fn a_loaded_predictor_has_the_precision_of_its_fit_and_not_its_memory() {
    let (train, test) = (uniform(5, 10, 1.5, 1), uniform(2, 10, 1.5, 2));
    let labels = Labels::values(&[0.1, -0.3, 0.2, 0.0, 0.4]);
    let split = Split::new(train.as_ref(), &labels, test.as_ref()).unwrap();
    let options = unchecked().with_ridge(1e-6);
    let means = [0.5, 1e-5].map(|precision| {
        let settings = method(Method::Chain).with_precision(precision).with_memory(40_000_000);
        let circuit = qntk::ansatz::brickwork(10, 10, Encoding::Angle).unwrap();
        let model = qntk::Model::new(circuit, qntk::pauli::Observable::all_zero(10)).unwrap();
        let (fitted, report) =
            Predictor::fit(&qntk::Estimator::new(model, settings), split, &options).unwrap();
        let loaded = Predictor::from_bytes(&fitted.to_bytes().unwrap()).unwrap();
        assert_eq!(loaded.estimator().settings().memory, qntk::Settings::default().memory);
        assert_eq!(loaded.predict(test.as_ref(), None).unwrap().mean, report.mean);
        report.mean
    });
    assert_ne!(means[0], means[1]);
}
