//! Mini-batches, the losses of a margin and early stopping, against the dense simulation of `training`.

use approx::assert_abs_diff_eq;
use qntk::ansatz::Encoding;
use qntk::{Estimator, Init, Labels, Loss, Optimizer, Settings, Split, TrainOptions};

use crate::models::{brickwork, kinds, uniform};
use crate::training::{
    CLASSES, ROWS, VALUES, dense, estimator, gradient, settings, theta, train, try_train,
};

fn first_theta(network: u64) -> Vec<f64> {
    settings().draw(&vec![String::new(); 3], network).unwrap()
}

fn square_loss(theta: &[f64], rows: &[usize]) -> f64 {
    rows.iter().map(|&row| (dense(theta, ROWS[row]) - VALUES[row]).powi(2) / 2.0).sum()
}

/// θ, Adam's two averages, and the rows of all steps so far.
type Way = (Vec<f64>, [f64; 3], [f64; 3], Vec<usize>);

/// Each step must be Adam's on exactly one pair of rows, which tells the batch.
#[test]
fn steps_of_adam_on_batches_equal_those_of_dense_simulation() {
    let (rate, ridge, first) = (0.1, 0.2, first_theta(0));
    let options = TrainOptions::default().with_optimizer(Optimizer::Adam).with_learning_rate(rate);
    let options = options.with_batch(2).with_ridge(ridge);
    let pairs = Vec::from_iter((0..5).flat_map(|a| (a..5).map(move |b| [a, b])));
    // The first step has only the signs of its gradient, so several pairs stay possible until the second.
    let mut ways = vec![(first.clone(), [0.0; 3], [0.0; 3], Vec::new())];
    for step in 1..=10 {
        let found = theta(&train(options.clone().with_steps(step as usize)), 0);
        let next = |((now, means, squares, rows), pair): (&Way, &[usize; 2])| {
            let (mut after, mut means, mut squares) = (now.clone(), *means, *squares);
            for (at, slope) in
                gradient(|theta| 2.5 * square_loss(theta, pair), now).into_iter().enumerate()
            {
                let slope = slope + ridge * (now[at] - first[at]);
                means[at] = 0.9 * means[at] + 0.1 * slope;
                squares[at] = 0.999 * squares[at] + 0.001 * slope * slope;
                let size = (squares[at] / (1.0 - 0.999f64.powi(step))).sqrt() + 1e-8;
                after[at] -= rate * means[at] / (1.0 - 0.9f64.powi(step)) / size;
            }
            let fits = after.iter().zip(&found).all(|(a, b)| (a - b).abs() < 1e-8);
            fits.then(|| (after, means, squares, [&rows[..], pair].concat()))
        };
        ways = ways
            .iter()
            .flat_map(|way| pairs.iter().map(move |pair| (way, pair)))
            .filter_map(next)
            .collect();
    }
    let [(last, _, _, rows)] = &ways[..] else { panic!("{} ways fit", ways.len()) };
    for two_passes in rows.chunks(10) {
        assert!(
            (0..5).all(|row| two_passes.iter().filter(|&&other| other == row).count() == 2),
            "{rows:?}"
        );
    }
    assert_ne!(rows[..10], rows[10..]);
    let report = train(options.with_steps(10));
    let ends = [&first, last].map(|theta| square_loss(theta, &[0, 1, 2, 3, 4]));
    assert_abs_diff_eq!([report.loss.loss[0], report.training_loss][..], ends[..], epsilon = 1e-8);
}

#[test]
fn a_batch_of_all_rows_is_no_batch() {
    let options = TrainOptions::default().with_steps(5);
    let (whole, batched) = (train(options.clone()), train(options.with_batch(5)));
    assert_eq!((whole.theta, None), (batched.theta, batched.batch));
}

#[test]
fn steps_on_the_hinge_and_the_linear_loss_equal_those_of_dense_simulation() {
    let hinge: fn(f64) -> f64 = |margin| (1.0 - margin).max(0.0);
    for (loss, of_margin) in [(Loss::Hinge, hinge), (Loss::Linear, |margin| (1.0 - margin) / 2.0)] {
        let options =
            TrainOptions::default().with_loss(loss).with_steps(6).with_learning_rate(0.05);
        let all = try_train(&estimator(), &Labels::classes(CLASSES), &options).unwrap();
        let (mut sum, mut beyond_the_margin) = (0.0, 0);
        for class in 0..3 {
            let signs = CLASSES.map(|own| if own == class { 1.0 } else { -1.0 });
            let margins = |theta: &[f64]| {
                Vec::from_iter(ROWS.iter().zip(signs).map(|(&x, y)| y * dense(theta, x)))
            };
            let total = |theta: &[f64]| margins(theta).into_iter().map(of_margin).sum();
            let mut now = first_theta(class as u64);
            for _ in 0..6 {
                now = now
                    .iter()
                    .zip(gradient(total, &now))
                    .map(|(at, slope)| at - 0.05 * slope)
                    .collect();
            }
            assert_abs_diff_eq!(theta(&all, 0)[3 * class..][..3], now[..], epsilon = 1e-8);
            sum += total(&now);
            beyond_the_margin += margins(&now).into_iter().filter(|&margin| margin > 1.0).count();
            if class == 0 {
                for labels in [Labels::values(&signs), Labels::classes(signs)] {
                    let one = try_train(&estimator(), &labels, &options).unwrap();
                    assert_abs_diff_eq!(theta(&one, 0)[..], now[..], epsilon = 1e-8);
                }
            }
        }
        assert_abs_diff_eq!(all.training_loss, sum, epsilon = 1e-8);
        assert!(beyond_the_margin > 0);
    }
}

#[test]
fn validation_keeps_the_step_with_the_least_loss_and_stops_soon_after() {
    let plain = TrainOptions::default().with_learning_rate(0.02);
    // The labels of these rows are what the network gives after seven steps.
    let seventh = theta(&train(plain.clone().with_steps(7)), 0);
    let rows = [[0.4, 0.2], [-1.0, 1.3], [1.7, -0.6]];
    let labels = Labels::values(&rows.map(|x| dense(&seventh, x)));
    let options = plain.with_validation(qntk::rows(rows.as_flattened(), 2).unwrap(), labels);
    for (options, steps) in [(options.clone(), 57), (options.with_patience(4), 11)] {
        let report = train(options);
        let validation = report.validation.as_ref().unwrap();
        assert_eq!((&validation.best_steps[..], report.steps), (&[7][..], steps));
        assert_abs_diff_eq!(theta(&report, 0)[..], seventh[..], epsilon = 1e-12);
        assert_abs_diff_eq!(
            report.training_loss,
            square_loss(&seventh, &[0, 1, 2, 3, 4]),
            epsilon = 1e-10
        );
        assert_abs_diff_eq!(report.mean[(2, 0)], dense(&seventh, ROWS[2]), epsilon = 1e-10);
    }
}

#[test]
fn each_start_has_a_score_of_its_own() {
    let report = train(TrainOptions::default().with_steps(3).with_starts(4));
    let error = |start| (2.0 * square_loss(&theta(&report, start), &[0, 1, 2, 3, 4]) / 5.0).sqrt();
    assert_abs_diff_eq!(
        report.rmses.as_ref().unwrap()[..],
        [0, 1, 2, 3].map(error)[..],
        epsilon = 1e-10
    );
    assert!(report.accuracies.is_none());
}

#[test]
fn the_noise_of_batches_is_no_divergence_and_a_wild_rate_is() {
    let rows = uniform(48, 6, 3.0, 1);
    // Nothing can be learnt of the second labels, so their loss only jitters.
    let learnable = Vec::from_iter(rows.col(0).iter().map(|x| x.cos()));
    let random = Vec::from_iter(uniform(48, 1, 1.0, 2).col(0).iter().map(|u| (u - 0.5).signum()));
    for (seed, labels) in
        [learnable, random].iter().map(|it| Labels::values(it)).cycle().take(4).enumerate()
    {
        let estimator =
            brickwork(6, 2, Encoding::Angle, Settings::default().with_seed(seed as u64));
        let split = Split::new(rows.as_ref(), &labels, rows.subrows(0, 0)).unwrap();
        for (optimizer, stable, wild) in
            [(Optimizer::Gd, 0.005, 2.0), (Optimizer::Adam, 0.05, 10.0)]
        {
            for (batch, steps) in [(1, 300), (4, 20), (4, 300), (32, 300)] {
                let options = TrainOptions::default()
                    .with_optimizer(optimizer)
                    .with_batch(batch)
                    .with_steps(steps);
                for (rate, expected) in [(stable, &[][..]), (wild, &["diverged"])] {
                    let report =
                        qntk::train(&estimator, split, &options.clone().with_learning_rate(rate))
                            .unwrap();
                    assert_eq!(
                        kinds(&report.warnings),
                        expected,
                        "{optimizer} at {rate}, {batch} × {steps}"
                    );
                }
            }
        }
    }
}

#[test]
fn patience_ends_a_run_whose_batches_no_longer_gain() {
    let options = TrainOptions::default().with_optimizer(Optimizer::Adam).with_learning_rate(0.01);
    let options = options.with_batch(2).with_steps(5000);
    let (whole, patient) = (train(options.clone()), train(options.with_patience(50)));
    let has_stalled = |&last: &usize| {
        let [earlier, later] = [99, 49].map(|back| &whole.loss.loss[last - back..][..50]);
        let mean = |losses: &[f64]| losses.iter().sum::<f64>() / 50.0;
        let variance = later.iter().map(|loss| (loss - mean(later)).powi(2) / 50.0).sum::<f64>();
        mean(earlier) - mean(later) <= 0.5 * (variance / 50.0).sqrt()
    };
    assert_eq!((Some(patient.steps), whole.steps), ((100..5000).find(has_stalled), 5000));
}

/// f = cos(x + √t), where the first step of one radian makes t negative.
#[test]
fn training_stays_where_every_angle_has_a_value() {
    let model = qntk::read_model("input float x; input float t; qubit q; ry(x + sqrt(t)) q;", "Z0")
        .unwrap();
    let estimator = Estimator::new(
        model,
        Settings::default().with_init(Init::Normal(0.0)).with_centre(vec![0.5]),
    );
    let rows = qntk::rows(&[0.5, 1.0], 1).unwrap();
    for (shift, t, warnings) in [(0.1, 0.01, &[][..]), (-0.2, 0.0, &["domain-edge"])] {
        let labels = Labels::values(&[0.5, 1.0].map(|x: f64| (x + shift).cos()));
        let options = TrainOptions::default().with_optimizer(Optimizer::Lbfgs);
        let report =
            qntk::train(&estimator, Split::new(rows, &labels, rows).unwrap(), &options).unwrap();
        assert_abs_diff_eq!(report.theta[(0, 0)], t, epsilon = 1e-6);
        assert_eq!(kinds(&report.warnings), warnings);
    }

    // A fixed rate ends before the step that leaves, and keeps what it has learnt.
    let labels = Labels::values(&[0.3f64.cos(), 0.8f64.cos()]);
    for optimizer in [Optimizer::Gd, Optimizer::Adam] {
        let options = TrainOptions::default().with_optimizer(optimizer).with_learning_rate(0.05);
        let report =
            qntk::train(&estimator, Split::new(rows, &labels, rows).unwrap(), &options).unwrap();
        assert!((0.0..0.1).contains(&report.theta[(0, 0)]), "{:?}", report.theta);
        assert_eq!(kinds(&report.warnings), ["domain-edge"]);
    }
}

#[test]
fn adam_does_not_diverge_by_trembling_about_the_minimum_that_it_started_from() {
    let (estimator, rows) =
        (brickwork(2, 1, Encoding::Angle, Settings::default()), uniform(20, 2, 3.0, 0));
    let labels = Labels::classes((0..20).map(|row| row % 2));
    let split = Split::new(rows.as_ref(), &labels, rows.as_ref()).unwrap();
    let best =
        qntk::train(&estimator, split, &TrainOptions::default().with_optimizer(Optimizer::Lbfgs))
            .unwrap();
    let options =
        TrainOptions::default().with_optimizer(Optimizer::Adam).with_weights(best.weights());
    let again =
        qntk::train(&estimator, split, &options.with_learning_rate(0.001).with_steps(60)).unwrap();
    assert!(again.training_loss > best.training_loss * (1.0 + 1e-10));
    assert_eq!(kinds(&again.warnings), [""; 0]);
}

#[test]
fn a_loss_with_no_least_value_is_refused() {
    let model =
        qntk::read_model("input float x; input float t; qubit q; ry(x + t) q;", "Z0").unwrap();
    let estimator = Estimator::new(model.with_bias(true), Settings::default());
    let (rows, labels) = (qntk::rows(&[0.5, 1.0], 1).unwrap(), Labels::values(&[1.0, 1.0]));
    let (split, options) =
        (Split::new(rows, &labels, rows).unwrap(), TrainOptions::default().with_loss(Loss::Linear));
    let refusal = qntk::train(&estimator, split, &options).unwrap_err();
    assert!(refusal.to_string().contains("no least value"), "{refusal}");
    // The ridge holds the bias b where its slope r·b equals that of the loss, which is 1.
    let held = qntk::train(&estimator, split, &options.with_ridge(0.5)).unwrap();
    assert_abs_diff_eq!(held.theta[(0, 1)], 2.0, epsilon = 1e-6);
}
