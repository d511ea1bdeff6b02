//! The jobs on models with several outputs, a bias or a readout.

use std::fs;

use qntk::gp_mean::Process;
use qntk::qnn_circuit::Network;
use qntk::qnn_qasm::read_observable;
use qntk::qntk_kernel::{Blocks, Spectrum};
use qntk::{
    AuditOptions, Circuit, Estimator, Init, Labels, Loss, Mat, MatRef, Method, Model, Optimizer,
    PredictOptions, PredictReport, Predictor, Ridge, Settings, Split, TrainOptions, Training,
    ansatz,
};
use serde_json::Value;

use crate::models::{assert_close, assert_within, column, method, repository, table, unchecked};

const TRAIN: usize = 9;

/// Outputs 0 and 2 are coupled, and output 1 stands alone.
const MIXED: [&str; 3] = ["Z0 + 0.2", "Z3", "Z0 - 0.5 Z1"];

fn measuring(circuit: Circuit, texts: &[impl AsRef<str>]) -> Model {
    let qubits = circuit.qubits();
    let read = |text: &str| read_observable(text, qubits).unwrap();
    Model::measuring_each(circuit, texts.iter().map(|text| read(text.as_ref()))).unwrap()
}

fn brickwork(texts: &[&str]) -> Model {
    measuring(ansatz::brickwork(4, 2, ansatz::Encoding::Angle).unwrap(), texts)
}

fn exactly(model: Model) -> Estimator {
    Estimator::new(model, method(Method::Exact))
}

/// Training rows and then three test rows.
fn inputs() -> Mat<f64> {
    Mat::from_fn(TRAIN + 3, 4, |i, j| {
        1.5 * (1.0 + (i * (j + 2)) as f64 * (1.0 + j as f64).sqrt()).sin()
    })
}

fn classes() -> Labels {
    Labels::classes((0..TRAIN).map(|row| ["b", "c", "a"][row % 3]))
}

/// Those classes one-hot, with the row *input × 3 + output*.
fn one_hot() -> Mat<f64> {
    Mat::from_fn(3 * TRAIN, 1, |at, _| f64::from((at / 3 + 1) % 3 == at % 3))
}

fn split<'a>(inputs: &'a Mat<f64>, labels: &'a Labels) -> Split<'a> {
    Split::new(inputs.subrows(0, TRAIN), labels, inputs.get(TRAIN.., ..)).unwrap()
}

fn predict(estimator: &Estimator, options: &PredictOptions) -> PredictReport {
    qntk::predict(estimator, split(&inputs(), &classes()), options).unwrap()
}

fn by_input(long: MatRef<'_, f64>) -> Mat<f64> {
    Mat::from_fn(long.nrows() / 3, 3, |input, output| long[(3 * input + output, 0)])
}

#[test]
fn the_case_of_coupled_outputs_holds_by_every_method_that_suits_it() {
    let folder = repository().join("cases/networks/outputs");
    let text = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    let circuit = qntk::read_model(&text("circuit.qasm"), "Z0").unwrap().circuit().clone();
    let model =
        measuring(circuit, &["observable.txt", "observable1.txt", "observable2.txt"].map(text));
    let (inputs, expected) = (table(&folder.join("inputs.csv")), text("expected.json"));
    let expected: Value = serde_json::from_str(&expected).unwrap();
    let matrix = |key: &str| Mat::from_fn(9, 9, |i, j| expected[key][i][j].as_f64().unwrap());
    let mean: Vec<f64> = serde_json::from_value(expected["mean"].clone()).unwrap();

    // The parameter-shift rule takes only inputs that leave the circuit Clifford.
    let methods = Method::all().into_iter().filter(|&name| name != Method::ParameterShift);
    let plain = methods.map(|name| Estimator::new(model.clone(), method(name)));
    let behind_paths = [Method::Sample, Method::Exact]
        .map(|name| Estimator::new(model.clone(), method(name)).with_sweep());
    for estimator in plain.chain(behind_paths) {
        let found = qntk::kernel(&estimator, inputs.as_ref(), None).unwrap();
        let name = found.method.to_string();
        assert_eq!((found.outputs, found.qubits), (3, 3));
        assert_within(found.ntk.as_ref(), found.stderr.as_ref(), matrix("ntk").as_ref(), &name);
        let (covariance, errors) = (found.covariance.as_ref(), found.covariance_stderr.as_ref());
        assert_within(covariance, errors, matrix("covariance").as_ref(), &name);
        assert_within(column(&found.mean), column(&found.mean_stderr), column(&mean), &name);
        assert!(found.stderr.norm_max() < 0.1, "{name}");
    }
    let across = qntk::kernel(&exactly(model), inputs.subrows(0, 1), Some(inputs.subrows(1, 2)));
    assert_close(across.unwrap().ntk.as_ref(), matrix("ntk").get(..3, 3..));
}

#[test]
fn groups_predict_what_the_whole_kernel_does() {
    let estimator = exactly(brickwork(&MIXED).with_bias(true));
    let found = predict(&estimator, &unchecked().with_time(3.0).with_ridge(0.05));
    let training = Training::default().with_time(3.0).unwrap().with_ridge(0.05).unwrap();
    let prior = estimator.estimate(inputs().as_ref()).unwrap().into_prior(TRAIN).unwrap();
    let process = Process::new(&*prior).unwrap();
    let fit = process.fit(one_hot().as_ref()).unwrap();
    let whole = fit.predict(&training).unwrap();
    assert_close(found.mean.as_ref(), by_input(whole.mean.as_ref()).as_ref());
    assert_close(
        found.output_variance.unwrap().as_ref(),
        by_input(column(&whole.variance)).as_ref(),
    );
    assert!((found.training_loss - fit.loss(&training, &[3.0]).unwrap()[0]).abs() < 1e-9);
    assert_eq!(
        (found.rank, found.max_learning_rate.map(|rate| rate as f32)),
        (process.rank(), process.max_learning_rate(&training).map(|rate| rate as f32))
    );
}

#[test]
fn the_errors_of_a_sampled_prediction_match_its_scatter() {
    let options = unchecked().with_ridge(0.3);
    for model in [brickwork(&MIXED).with_bias(true), brickwork(&MIXED).with_readout(true)] {
        let exact = predict(&exactly(model.clone()), &options).mean;
        let mut squares = 0.0;
        for seed in 0..24 {
            let settings = method(Method::Sample).with_samples(4000).with_seed(seed);
            let found = predict(&Estimator::new(model.clone(), settings), &options);
            let scores = Mat::from_fn(3, 3, |i, j| {
                (found.mean[(i, j)] - exact[(i, j)]) / found.stderr[(i, j)]
            });
            squares += scores.squared_norm_l2() / (9.0 * 24.0);
        }
        assert!((0.7..1.3).contains(&f64::sqrt(squares)), "{squares}");
    }
}

/// The kernel and the mean on the training rows of all inputs but one, against the rows of `query`.
fn without(kernel: &qntk::KernelReport, input: usize, query: usize, ridge: f64) -> Mat<f64> {
    let kept = Vec::from_iter((0..3 * TRAIN).filter(|row| row / 3 != input));
    let (size, labels) = (kept.len(), one_hot());
    let gram = Mat::from_fn(size, size, |i, j| kernel.ntk[(kept[i], kept[j])]);
    let residuals = Mat::from_fn(size, 1, |i, _| labels[(kept[i], 0)] - kernel.mean[kept[i]]);
    let coefficients =
        Spectrum::new(gram.as_ref()).unwrap().solve(residuals.as_ref(), ridge).unwrap();
    let cross = Mat::from_fn(3, size, |i, j| kernel.ntk[(3 * query + i, kept[j])]);
    cross * coefficients + column(&kernel.mean[3 * query..][..3])
}

#[test]
fn the_ridge_is_chosen_by_leaving_out_whole_rows() {
    let estimator = exactly(brickwork(&MIXED));
    let found = predict(&estimator, &unchecked().with_ridge(Ridge::Auto).with_baselines(true));
    let kernel = qntk::kernel(&estimator, inputs().as_ref(), None).unwrap();
    let error = |ridge: f64| {
        let miss = |row| without(&kernel, row, row, ridge) - one_hot().subrows(3 * row, 3);
        (0..TRAIN).map(|row| miss(row).squared_norm_l2()).sum::<f64>() / (3 * TRAIN) as f64
    };
    assert!((found.leave_one_out_error.unwrap() - error(found.ridge)).abs() < 1e-9);
    assert!(error(found.ridge) < error(found.ridge / 3.0).min(error(found.ridge * 3.0)));
    assert_eq!(found.baselines.unwrap()[0].ridge, found.ridge);
}

#[test]
fn an_audit_leaves_out_all_outputs_of_a_row_and_knows_its_noise() {
    let (model, inputs, labels) = (brickwork(&MIXED).with_bias(true), inputs(), classes());
    let (train, options) =
        (inputs.subrows(0, TRAIN), AuditOptions::default().with_hide([1]).with_ridge(0.2));
    let audit = |settings| {
        qntk::audit_circuit(&Estimator::new(model.clone(), settings), train, &labels, &options)
            .unwrap()
    };
    let found = audit(method(Method::Exact));
    let queries = Mat::from_fn(TRAIN, 4, |i, j| if j == 1 { 0.0 } else { train[(i, j)] });
    let kernel = qntk::kernel(
        &exactly(model.clone()),
        qntk::stack(train, queries.as_ref()).unwrap().as_ref(),
        None,
    )
    .unwrap();
    let (targets, mut covariance) = (by_input(one_hot().as_ref()), 0.0);
    for row in 0..TRAIN {
        let own = without(&kernel, row, row, 0.2)[((row + 1) % 3, 0)];
        assert!((found.stability[row] - (1.0 - own)).abs() < 1e-9);
        let baseline = without(&kernel, row, TRAIN + row, 0.2);
        covariance += (targets.row(row) * baseline.col(0) - baseline.sum() / 3.0) / TRAIN as f64;
    }
    assert!((found.baseline_covariance - covariance).abs() < 1e-9);

    let mut squares = 0.0;
    for seed in 0..30 {
        let sampled = audit(method(Method::Sample).with_samples(8000).with_seed(seed));
        let score = |row: usize| {
            (sampled.stability[row] - found.stability[row]) / sampled.stability_stderr[row]
        };
        squares += (0..TRAIN).map(|row| score(row).powi(2)).sum::<f64>() / (30 * TRAIN) as f64;
    }
    assert!((0.75..1.25).contains(&squares.sqrt()), "{squares}");
}

#[test]
fn probabilities_are_the_shares_of_linearised_networks() {
    const NETWORKS: usize = 20_000;
    let training = Training::default().with_ridge(0.1).unwrap();
    let probabilities = ["zero0 zero1", "zero0 one1", "one0"];
    for texts in [["Z0", "Z1", "2 Z3"], MIXED, probabilities] {
        let estimator = exactly(brickwork(&texts));
        let found = predict(&estimator, &unchecked().with_ridge(0.1));
        let kernel = qntk::kernel(&estimator, inputs().as_ref(), None).unwrap();
        let (size, train) = (kernel.mean.len(), 3 * TRAIN);

        // Gaussian initial outputs, each trained by the whole kernel.
        let spectrum = Spectrum::new(kernel.covariance.as_ref()).unwrap();
        let normal = Init::Normal(1.0).draw(size * NETWORKS, 7, 0).unwrap();
        let modes =
            Mat::from_fn(size, NETWORKS, |i, j| normal[j * size + i] * spectrum.values()[i].sqrt());
        let initial =
            spectrum.vectors() * modes + column(&kernel.mean) * Mat::<f64>::ones(1, NETWORKS);
        let blocks = Blocks::new(
            kernel.ntk.get(..train, ..train).to_owned(),
            kernel.ntk.get(train.., ..train).to_owned(),
        )
        .unwrap();
        let (process, labels) =
            (Process::new(&blocks).unwrap(), one_hot() * Mat::<f64>::ones(1, NETWORKS));
        let trained =
            process.fit(labels.as_ref()).unwrap().trajectory(initial.as_ref(), &training).unwrap();

        let shares = Mat::from_fn(3, 3, |row, class| {
            let outputs = trained.subrows(3 * row, 3);
            outputs.col_iter().filter(|own| Some(own[class]) == own.max()).count() as f64
                / NETWORKS as f64
        });
        assert!((found.probabilities.unwrap() - shares).norm_max() < 0.02, "{texts:?}");
    }
}

#[test]
fn counts_that_differ_are_both_named() {
    let (estimator, inputs, labels) = (exactly(brickwork(&["Z0", "Z1"])), inputs(), classes());
    let estimate = estimator.estimate(inputs.as_ref()).unwrap();
    for error in [
        qntk::predict(&estimator, split(&inputs, &labels), &unchecked()).unwrap_err(),
        crate::models::predict_from(&estimator, estimate, split(&inputs, &labels), &unchecked())
            .unwrap_err(),
        qntk::train(&estimator, split(&inputs, &labels), &TrainOptions::default()).unwrap_err(),
    ] {
        let message = error.to_string();
        assert!(
            message.contains("2 outputs") && message.contains("3 classes (a, b, c)"),
            "{message}"
        );
    }
}

#[test]
fn labels_far_from_the_range_are_told_of_the_bias_which_then_fits_them() {
    let (inputs, values) =
        (inputs(), Vec::from_iter((0..TRAIN).map(|row| 40.0 + 0.02 * row as f64)));
    let (labels, options) = (Labels::values(&values), unchecked().with_ridge(0.01));
    let descent =
        TrainOptions::default().with_optimizer(Optimizer::Lbfgs).with_ridge(0.01).with_steps(40);
    for bias in [false, true] {
        let estimator = exactly(brickwork(&["Z1"]).with_bias(bias));
        let predicted = qntk::predict(&estimator, split(&inputs, &labels), &options).unwrap();
        let trained = qntk::train(&estimator, split(&inputs, &labels), &descent).unwrap();
        for warnings in [&predicted.warnings, &trained.warnings] {
            let advice =
                warnings.iter().find(|warning| warning.kind().name() == "labels-out-of-range");
            assert_eq!(
                advice.map(|advice| advice.to_string().ends_with("`bias`")),
                (!bias).then_some(true)
            );
        }
        assert_eq!((trained.mean[(0, 0)] - 40.0).abs() < 1.0, bias);
        assert_eq!(predicted.signals.unwrap().overreach < 10.0, bias);
    }
}

/// The outputs of one network on all inputs, from the documented order of its parameters.
fn outputs(model: &Model, theta: &[f64]) -> Mat<f64> {
    let inputs = inputs();
    let bound = model.bind(&inputs).unwrap();
    let (count, rows) = (model.observables().len(), Vec::from_iter(0..bound.rows()));
    let (circuit, layer) = theta.split_at(model.parameters());
    let values = Network::new(bound).unwrap().values(circuit, &rows).unwrap();
    let (mut outputs, biases) =
        (qntk::rows(&values, count).unwrap().to_owned(), &layer[layer.len() - 3..]);
    if model.has_readout() {
        outputs = outputs * qntk::rows(&layer[..3 * count], count).unwrap().transpose();
    }
    outputs + Mat::<f64>::ones(inputs.nrows(), 1) * column(biases).transpose()
}

#[test]
fn a_step_of_training_follows_the_gradient_of_the_whole_loss() {
    const RATE: f64 = 0.01;
    let (inputs, labels, targets) = (inputs(), classes(), by_input(one_hot().as_ref()));
    for model in [brickwork(&MIXED), brickwork(&["Z0", "X1 + 1"]).with_readout(true)] {
        let estimator = exactly(model.with_bias(true));
        for loss in [Loss::Square, Loss::CrossEntropy] {
            let options = TrainOptions::default().with_loss(loss).with_learning_rate(RATE);
            let [start, next] = [0, 1].map(|steps| {
                qntk::train(&estimator, split(&inputs, &labels), &options.clone().with_steps(steps))
                    .unwrap()
            });
            let theta = Vec::from_iter(start.theta.row(0).iter().copied());
            assert_eq!((start.networks, start.parameters), (1, theta.len()));
            assert_close(start.mean.as_ref(), outputs(estimator.model(), &theta).get(TRAIN.., ..));

            let cost = |at: usize, nudge: f64| {
                let mut theta = theta.clone();
                theta[at] += nudge;
                let outputs = outputs(estimator.model(), &theta);
                let of_row = |row: usize| match loss {
                    Loss::Square => (outputs.row(row) - targets.row(row)).squared_norm_l2() / 2.0,
                    _ => {
                        let sum: f64 = outputs.row(row).iter().map(|output| output.exp()).sum();
                        sum.ln() - outputs.row(row) * targets.row(row).transpose()
                    }
                };
                (0..TRAIN).map(of_row).sum::<f64>()
            };
            let step = |_, at: usize| theta[at] - RATE * (cost(at, 1e-5) - cost(at, -1e-5)) / 2e-5;
            assert_close(next.theta.as_ref(), Mat::from_fn(1, theta.len(), step).as_ref());
        }
    }
}

#[test]
fn real_starts_have_the_variance_of_the_kernel_and_save_as_one_circuit() {
    let (inputs, labels) = (inputs(), classes());
    let estimator = exactly(brickwork(&MIXED).with_readout(true).with_bias(true));
    let options = TrainOptions::default().with_learning_rate(0.01);
    let starts = options.clone().with_steps(0).with_starts(1500);
    let real = qntk::train(&estimator, split(&inputs, &labels), &starts).unwrap();
    let predicted = predict(&estimator, &unchecked().with_time(0.0));
    assert!((real.variance.unwrap()[0] / predicted.variance[0] - 1.0).abs() < 0.12);

    let trained = qntk::train(&estimator, split(&inputs, &labels), &options.with_steps(3)).unwrap();
    let [text] = &trained.circuits(estimator.model()).unwrap()[..] else {
        panic!("not one circuit")
    };
    let comments = text.split("// Output 2").nth(1).unwrap().lines();
    let terms = Vec::from_iter(comments.filter_map(|line| line.strip_prefix("//   ")));
    let saved = qntk::read_model(&format!("{text}input float spare;"), &terms.join("\n")).unwrap();
    let network = Network::new(saved.bind(&inputs.subrows(TRAIN, 1)).unwrap()).unwrap();
    assert!((network.value(&[0.0], 0).unwrap() - trained.mean[(0, 2)]).abs() < 1e-12);
}

#[test]
fn wider_networks_follow_the_prediction_more_closely() {
    let gap = |qubits: usize| {
        let scale = (4.0 / qubits as f64).sqrt();
        let sum = |first: usize| {
            let terms = (0..qubits).filter(|qubit| qubit % 4 == first || qubit % 4 == 3);
            String::from_iter(terms.map(|qubit| format!("{} Z{qubit}\n", scale / 2f64.sqrt())))
        };
        let circuit = ansatz::brickwork(qubits, 1, ansatz::Encoding::Angle).unwrap();
        let estimator = exactly(measuring(circuit, &[0, 1, 2].map(sum)).with_bias(true));
        let (narrow, labels) = (inputs(), classes());
        let inputs = Mat::from_fn(narrow.nrows(), qubits, |i, j| narrow[(i, j % 4)]);
        let options = unchecked().with_time(1.0).with_check(12);
        qntk::predict(&estimator, split(&inputs, &labels), &options).unwrap().check.unwrap()
    };
    let [narrow, wide] =
        [4, 128].map(gap).map(|check| check.gap.unwrap() + check.gap_noise.unwrap());
    assert!(wide < narrow / 3.0 && wide < 0.05, "{narrow} and {wide}");
}

#[test]
fn inspection_has_the_spectrum_of_all_blocks() {
    let estimator = exactly(brickwork(&MIXED).with_bias(true));
    let found = qntk::inspect(&estimator, inputs().as_ref()).unwrap();
    let kernel = qntk::kernel(&estimator, inputs().as_ref(), None).unwrap();
    let spectrum = Spectrum::new(kernel.ntk.as_ref()).unwrap();
    assert_close(column(&found.eigenvalues), column(spectrum.values()));
    assert_eq!((found.outputs, found.terms, found.rank), (3, 4, spectrum.rank()));
}

#[test]
fn a_saved_predictor_keeps_its_outputs_bias_and_readout() {
    let (inputs, labels, options) = (inputs(), classes(), unchecked().with_ridge(0.1));
    for (model, settings) in [
        (brickwork(&MIXED).with_bias(true), method(Method::Exact)),
        (brickwork(&MIXED[..2]).with_readout(true), method(Method::Sample)),
        (brickwork(&["Z0"]).with_bias(true), Settings::default()),
    ] {
        let estimator = Estimator::new(model, settings);
        let (predictor, report) =
            Predictor::fit(&estimator, split(&inputs, &labels), &options).unwrap();
        let loaded = Predictor::from_bytes(&predictor.to_bytes().unwrap()).unwrap();
        assert_close(loaded.mean(inputs.get(TRAIN.., ..)).unwrap().as_ref(), report.mean.as_ref());
        let again = loaded.predict(inputs.get(TRAIN.., ..), None).unwrap();
        assert_close(again.probabilities.unwrap().as_ref(), report.probabilities.unwrap().as_ref());
    }
}

/// Every release must open these two files. Never write them again.
#[test]
fn files_of_version_3_keep_their_outputs() {
    let read =
        |name| fs::read(repository().join("crates/qntk/tests/jobs/stored").join(name)).unwrap();
    let model = brickwork(&MIXED).with_bias(true);
    let predictor = Predictor::from_bytes(&read("version-3-outputs.predictor")).unwrap();
    let expected =
        predict(&exactly(model.clone().with_readout(true)), &unchecked().with_ridge(0.1));
    assert_close(
        predictor.mean(inputs().get(TRAIN.., ..)).unwrap().as_ref(),
        expected.mean.as_ref(),
    );
}
