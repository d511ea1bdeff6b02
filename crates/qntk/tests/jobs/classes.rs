//! Two classes by one network, and the cross-entropy of each kind of output.

use qntk::ansatz::{self, Encoding};
use qntk::qnn_circuit::Network;
use qntk::qnn_qasm::read_observable;
use qntk::{
    AuditOptions, Estimator, Labels, Loss, Mat, Model, Predictor, Settings, Split, TrainOptions,
    TrainReport,
};

use crate::models::{assert_close, unchecked, uniform};

fn measuring(observables: &[&str]) -> Estimator {
    let circuit = ansatz::real_amplitudes(2, 2, Encoding::Angle).unwrap();
    let observables = observables.iter().map(|text| read_observable(text, 2).unwrap());
    Estimator::new(
        Model::measuring_each(circuit, Vec::from_iter(observables)).unwrap(),
        Settings::default(),
    )
}

#[test]
fn two_classes_are_the_numbers_at_which_they_stand() {
    let (train, test) = (uniform(12, 2, 3.0, 1), uniform(7, 2, 3.0, 2));
    let is_far = |row: usize| train[(row, 0)] > 1.5;
    let classes = Labels::classes((0..12).map(|row| if is_far(row) { "yes" } else { "no" }));
    for (observable, low) in [("Z0 Z1", -1.0), ("0.5 - 0.5 Z0 Z1", 0.0), ("one0 one1", 0.0)] {
        let numbers =
            Labels::Values(Mat::from_fn(12, 1, |row, _| if is_far(row) { 1.0 } else { low }));
        let estimator = measuring(&[observable]);
        let splits = [&classes, &numbers]
            .map(|labels| Split::new(train.as_ref(), labels, test.as_ref()).unwrap());
        let threshold = (low + 1.0) / 2.0;
        let assert_same = |both: &Mat<f64>, one: &Mat<f64>, predicted: &Option<Vec<String>>| {
            assert_close(
                both.as_ref(),
                Mat::from_fn(7, 2, |i, j| [2.0 * threshold - one[(i, 0)], one[(i, 0)]][j]).as_ref(),
            );
            let names =
                one.col(0).iter().map(|&output| if output > threshold { "yes" } else { "no" });
            assert!(predicted.as_ref().unwrap().iter().eq(names));
        };

        let options = unchecked().with_time(3.0).with_check(2);
        let [(predictor, both), (_, one)] =
            splits.map(|split| Predictor::fit(&estimator, split, &options).unwrap());
        assert_same(&both.mean, &one.mean, &both.predicted);
        assert_eq!(
            (&both.variance, both.training_loss, &both.check),
            (&one.variance, one.training_loss, &one.check)
        );
        assert_eq!((both.stderr.shape(), predictor.outputs()), ((7, 2), 2));
        let shares = both.probabilities.unwrap();
        for row in 0..7 {
            let above = (one.mean[(row, 0)] - threshold) / one.variance[row].sqrt();
            // The logistic function of 1.702 z is within 0.01 of the normal distribution.
            assert!((shares[(row, 1)] - (1.0 + (-1.702 * above).exp()).recip()).abs() < 0.01);
            assert!((shares.row(row).sum() - 1.0).abs() < 1e-12);
        }
        let stored = Predictor::from_bytes(&predictor.to_bytes().unwrap()).unwrap();
        assert_close(stored.mean(test.as_ref()).unwrap().as_ref(), both.mean.as_ref());

        let options = TrainOptions::default().with_steps(5);
        let [both, one] = splits.map(|split| qntk::train(&estimator, split, &options).unwrap());
        assert_same(&both.mean, &one.mean, &both.predicted);
        assert_eq!((both.networks, &both.theta), (1, &one.theta));
        assert_eq!(splits[0].networks(estimator.model()).unwrap(), 1);

        let options = AuditOptions::default().with_hide([0]).with_ridge(0.1);
        let [both, one] = [&classes, &numbers].map(|labels| {
            qntk::audit_circuit(&estimator, train.as_ref(), labels, &options).unwrap()
        });
        assert_eq!(
            (&both.stability, both.attack_accuracy, both.threshold),
            (&one.stability, one.attack_accuracy, None)
        );
    }
}

/// The probability that some outputs give to a class.
type Chance = fn(&[f64], usize) -> f64;

#[test]
fn the_cross_entropy_and_its_gradient_suit_the_outputs() {
    let softmax: Chance = |f, class| f[class].exp() / f.iter().map(|f| f.exp()).sum::<f64>();
    let cases: [(&[&str], usize, Chance); 5] = [
        (&["zero0 zero1 + one0 one1", "one0 zero1", "zero0 one1"], 3, |p, class| p[class]),
        (&["one0", "one1"], 2, |p, class| p[class] / (p[0] + p[1])),
        (&["0.5 - 0.5 Z0 Z1"], 2, |p, class| [1.0 - p[0], p[0]][class]),
        (&["3 Z1"], 2, |f, class| (1.0 + [f[0], -f[0]][class].exp()).recip()),
        (&["Z0", "Z1"], 2, softmax),
    ];
    let inputs = uniform(6, 2, 3.0, 1);
    let rows = Vec::from_iter(inputs.row_iter().map(|row| Vec::from_iter(row.iter().copied())));
    for (observables, classes, chance) in cases {
        let (estimator, labels) =
            (measuring(observables), Labels::classes((0..6).map(|row| row % classes)));
        let network =
            |text: &&str| Network::new(measuring(&[text]).model().bind(&rows).unwrap()).unwrap();
        let networks = Vec::from_iter(observables.iter().map(network));
        let loss = |theta: &[f64]| -> f64 {
            let outputs = |row: usize| {
                Vec::from_iter(networks.iter().map(|each| each.value(theta, row).unwrap()))
            };
            (0..6).map(|row| -chance(&outputs(row), row % classes).ln()).sum()
        };
        let after = |steps| -> TrainReport {
            let options =
                TrainOptions::default().with_loss(Loss::CrossEntropy).with_learning_rate(1e-3);
            let split = Split::new(inputs.as_ref(), &labels, inputs.as_ref()).unwrap();
            qntk::train(&estimator, split, &options.with_steps(steps)).unwrap()
        };
        let (start, stepped) = (after(0), after(1));
        let theta = Vec::from_iter(start.theta.row(0).iter().copied());
        assert!((start.training_loss - loss(&theta)).abs() < 1e-9, "{observables:?}");
        for at in 0..theta.len() {
            let nudged = |step: f64| {
                loss(&Vec::from_iter(
                    theta.iter().enumerate().map(|(i, t)| t + step * f64::from(i == at)),
                ))
            };
            let slope = (nudged(1e-6) - nudged(-1e-6)) / 2e-6;
            assert!(
                (theta[at] - stepped.theta[(0, at)] - 1e-3 * slope).abs() < 1e-8,
                "{observables:?}"
            );
        }
    }
}
