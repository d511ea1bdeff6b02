//! Weights out of one job and into the next.

use qntk::ansatz::{self, Encoding};
use qntk::pauli::PauliWord;
use qntk::{
    Estimator, EvaluateOptions, Init, Labels, Mat, Model, PredictOptions, Settings, Split,
    TrainOptions,
};

use crate::models::{assert_close, column, uniform};

/// With a bias, with several outputs and a bias, and with a readout.
fn models() -> [Model; 4] {
    let circuit = ansatz::brickwork(3, 2, Encoding::Angle).unwrap();
    let each = |count| {
        Model::measuring_each(circuit.clone(), (0..count).map(|it| PauliWord::z(it).into()))
            .unwrap()
    };
    [
        each(1).with_bias(true),
        each(2).with_bias(true),
        each(3).with_readout(true),
        each(3).with_readout(true).with_bias(true),
    ]
}

#[test]
fn trained_weights_are_a_start_and_the_point_of_a_kernel() {
    let rows = uniform(6, 3, 2.0, 0);
    for model in models() {
        let labels = Labels::Values(uniform(6, model.observables().len().min(2), 2.0, 1));
        let split = Split::new(rows.as_ref(), &labels, rows.as_ref()).unwrap();
        let estimator = Estimator::new(model.clone(), Settings::default());
        let trained =
            qntk::train(&estimator, split, &TrainOptions::default().with_steps(10)).unwrap();
        let theta = trained.weights().one_network(&model).unwrap();

        let still = TrainOptions::default().with_steps(0);
        let centred = Settings::default().with_init(Init::Normal(0.0)).with_centre(theta.clone());
        for again in [
            qntk::train(&estimator, split, &still.clone().with_weights(trained.weights())),
            qntk::train(&Estimator::new(model.clone(), centred), split, &still),
        ] {
            assert_close(again.unwrap().mean.as_ref(), trained.mean.as_ref());
        }

        let options = EvaluateOptions::default().with_gradient(true);
        let gradients =
            qntk::evaluate(&estimator, rows.as_ref(), &theta, &options).unwrap().gradients.unwrap();
        let at = estimator.at(theta);
        let kernel = qntk::kernel(&at, rows.as_ref(), None).unwrap();
        assert_close(kernel.ntk.as_ref(), (&gradients * gradients.transpose()).as_ref());
        let outputs = Vec::from_iter(trained.mean.row_iter().flat_map(|row| row.iter().copied()));
        assert_close(column(&kernel.mean), column(&outputs));
        let at_once = qntk::predict(&at, split, &PredictOptions::default().with_time(0.0)).unwrap();
        assert_close(at_once.mean.as_ref(), trained.mean.as_ref());
        assert!(at_once.check.unwrap().distance < 1e-9);
        assert_eq!(qntk::inspect(&at, rows.as_ref()).unwrap().outputs, trained.mean.ncols());
    }
}

#[test]
fn several_networks_are_evaluated_side_by_side() {
    let (model, rows) = (models()[0].clone(), uniform(4, 3, 2.0, 0));
    let each = model.parameters() + 1;
    let (estimator, theta) =
        (Estimator::new(model, Settings::default()), Init::Uniform.draw(2 * each, 0, 0).unwrap());
    let options = EvaluateOptions::default().with_gradient(true).with_data_gradient(true);
    let evaluate =
        |theta: &[f64]| qntk::evaluate(&estimator, rows.as_ref(), theta, &options).unwrap();
    let (both, apart) = (evaluate(&theta), Vec::from_iter(theta.chunks(each).map(evaluate)));
    let of = |row: usize| &apart[row % 2];
    let by_weight = |row: usize, at: usize| match at / each == row % 2 {
        true => of(row).gradients.as_ref().unwrap()[(row / 2, at % each)],
        false => 0.0,
    };
    let by_data = |row: usize, at| of(row).data_gradients.as_ref().unwrap()[(row / 2, at)];
    assert_close(
        both.values.as_ref(),
        Mat::from_fn(4, 2, |row, at| apart[at].values[(row, 0)]).as_ref(),
    );
    assert_close(both.gradients.unwrap().as_ref(), Mat::from_fn(8, 2 * each, by_weight).as_ref());
    assert_close(both.data_gradients.unwrap().as_ref(), Mat::from_fn(8, 3, by_data).as_ref());
}
