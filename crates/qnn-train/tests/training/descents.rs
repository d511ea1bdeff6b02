//! Objectives against dense simulation, and what a descent promises.

use std::cell::Cell;

use approx::assert_abs_diff_eq;
use qnn_circuit::pauli::{PauliSum, PauliWord};
use qnn_circuit::{Init, Model, ansatz};
use qnn_sim::SimulatorChoice;
use qnn_train::{
    Criterion, Descent, Error, Learner, Link, Margin, NetworkLoss, Objective, Optimizer, Point,
    Poles,
};
use qntk_kernel::Mat;
use test_support::dense;

const OPTIMIZERS: [Optimizer; 3] = [Optimizer::Gd, Optimizer::Adam, Optimizer::Lbfgs];
const ALL: [usize; 5] = [0, 1, 2, 3, 4];

fn brickwork(observable: impl Into<qnn_circuit::pauli::Observable>) -> Model {
    Model::new(ansatz::brickwork(4, 2, ansatz::Encoding::Angle).unwrap(), observable).unwrap()
}

fn inputs() -> Mat<f64> {
    Mat::from_fn(ALL.len(), 4, |row, column| (1.0 + (4 * row + column) as f64).sin())
}

fn labels() -> Mat<f64> {
    Mat::from_fn(ALL.len(), 1, |row, _| 0.4 - 0.2 * row as f64)
}

fn learner_and_start(model: &Model, outputs: usize) -> (Learner, Vec<f64>) {
    let learner =
        Learner::new(model, inputs().as_ref(), outputs, Default::default(), &Default::default())
            .unwrap();
    let behind = Init::Normal(0.5).draw(learner.shape().parameters() - model.parameters(), 2, 1);
    let start = [Init::Uniform.draw(model.parameters(), 2, 0).unwrap(), behind.unwrap()].concat();
    (learner, start)
}

#[test]
fn each_step_of_gradient_descent_follows_the_batch_that_was_last_evaluated() {
    let (model, inputs, labels) = (brickwork(PauliSum::sum_z(4)), inputs(), labels());
    let (learner, mut expected) = learner_and_start(&model, 1);
    let batches: [&[usize]; 3] = [&[4, 1], &[3, 3, 0], &[2]];
    let loss = |rows| NetworkLoss::new(&learner, rows, Criterion::Square(labels.as_ref()));
    let mut descent =
        Descent::new(Optimizer::Gd, 0.1, &loss(batches[0]), expected.clone()).unwrap();
    for [batch, next] in batches.array_windows() {
        let before = expected.clone();
        for &row in *batch {
            let input = Vec::from_iter(inputs.row(row).iter().copied());
            let residual = dense::value(&model, &before, &input) - labels[(row, 0)];
            let parts = expected.iter_mut().zip(dense::gradient(&model, &before, &input));
            parts.for_each(|(value, derivative)| *value -= 0.1 * residual * derivative);
        }
        assert!(descent.step_on_batches(&loss(batch), &loss(next)).unwrap());
        assert_abs_diff_eq!(descent.point().theta[..], expected[..], epsilon = 1e-9);
    }
}

#[test]
fn a_loss_on_any_rows_has_the_gradient_of_its_cost() {
    let circuit = brickwork(PauliWord::z(0)).circuit().clone();
    let model = Model::measuring_each(circuit, [0, 1, 3].map(|qubit| PauliWord::z(qubit).into()));
    let (learner, start) = learner_and_start(&model.unwrap().with_readout(true).with_bias(true), 2);
    let one_hot = Mat::from_fn(ALL.len(), 2, |row, class| f64::from(row % 2 == class));
    let (labels, anchor) = (one_hot.as_ref(), vec![0.5; start.len()]);
    for criterion in [
        Criterion::Square(labels),
        Criterion::CrossEntropy(labels, Link::Softmax),
        Criterion::Margin(labels, Margin::Hinge, Poles { negative: 0.0, positive: 1.0 }),
        Criterion::Margin(labels, Margin::Linear, Poles { negative: -1.0, positive: 1.0 }),
        Criterion::Outputs,
    ] {
        let loss = |rows| NetworkLoss::new(&learner, rows, criterion);
        let apart = [&[4], &[1], &[4]].map(|row| loss(row).at(start.clone()).unwrap().loss);
        let objective = loss(&[4, 1, 4]).with_ridge(0.3, &anchor);
        let point = objective.at(start.clone()).unwrap();
        assert_abs_diff_eq!(point.loss, apart.iter().sum(), epsilon = 1e-12);
        assert_abs_diff_eq!(objective.cost(&start).unwrap(), point.cost, epsilon = 1e-12);
        for (at, derivative) in point.gradient.iter().enumerate() {
            let [above, below] = [1e-6, -1e-6].map(|by| {
                let mut theta = start.clone();
                theta[at] += by;
                objective.at(theta).unwrap().cost
            });
            assert_abs_diff_eq!(*derivative, (above - below) / 2e-6, epsilon = 1e-7);
        }
        assert!(
            objective.at(start[1..].to_vec()).is_err() && loss(&[5]).at(start.clone()).is_err()
        );
    }
}

#[test]
fn an_energy_below_zero_is_found_and_is_no_divergence() {
    let terms = [(1.0, PauliWord::z(0)), (1.0, PauliWord::x(2)), (-5.0, PauliWord::identity())];
    let (learner, start) = learner_and_start(&brickwork(PauliSum::new(terms).unwrap()), 1);
    let energy = NetworkLoss::new(&learner, &[3], Criterion::Outputs);
    for (optimizer, rate) in OPTIMIZERS.into_iter().zip([0.2, 0.05, 0.0]) {
        let mut descent = Descent::new(optimizer, rate, &energy, start.clone()).unwrap();
        let steps = (0..600).take_while(|_| descent.step(&energy).unwrap()).count();
        assert_abs_diff_eq!(descent.point().loss, -7.0, epsilon = 1e-4);
        assert!(!descent.has_diverged(), "{optimizer}");
        assert_eq!(steps < 100, optimizer == Optimizer::Lbfgs);
    }
    let mut wild = Descent::new(Optimizer::Gd, 30.0, &energy, start).unwrap();
    assert!((0..60).all(|_| wild.step(&energy).unwrap()) && wild.has_diverged());
}

/// It is cancelled at its seventh evaluation.
struct Interrupted<'a>(NetworkLoss<'a>, Cell<usize>);

impl Objective for Interrupted<'_> {
    fn at(&self, theta: Vec<f64>) -> Result<Point, Error> {
        self.1.update(|count| count + 1);
        match self.1.get() == 7 {
            true => Err(qntk_kernel::Error::Cancelled.into()),
            false => self.0.at(theta),
        }
    }

    fn units(&self, theta: &[f64]) -> Result<Option<Vec<f64>>, Error> {
        self.0.units(theta)
    }
}

/// The weak circuit beside a bias takes L-BFGS through all its phases.
#[test]
fn a_descent_that_is_saved_at_every_step_or_interrupted_has_the_same_bits() {
    let weak = PauliSum::new([(1e-3, PauliWord::z(1))]).unwrap();
    let (learner, start) = learner_and_start(&brickwork(weak).with_bias(true), 1);
    let labels = labels();
    let loss = NetworkLoss::new(&learner, &ALL, Criterion::Square(labels.as_ref()));
    assert!(loss.units(&start).unwrap().is_some());
    for optimizer in OPTIMIZERS {
        let mut whole = Descent::new(optimizer, 0.05, &loss, start.clone()).unwrap();
        let (mut saved, interrupted) = (whole.clone(), Interrupted(loss.clone(), Cell::new(0)));
        let mut failures = 0;
        for _ in 0..80 {
            saved = postcard::from_bytes(&postcard::to_stdvec(&saved).unwrap()).unwrap();
            let has_moved = saved.step(&interrupted).or_else(|_| {
                failures += 1;
                saved.step(&interrupted)
            });
            assert_eq!(has_moved.unwrap(), whole.step(&loss).unwrap());
        }
        assert_eq!((saved.point(), saved.losses(), failures), (whole.point(), whole.losses(), 1));
        assert!(whole.losses().len() > 20, "{optimizer}");
    }
}

#[test]
fn observables_that_share_their_state_vectors_have_the_same_loss() {
    let circuit = ansatz::brickwork(4, 12, ansatz::Encoding::Reuploading(1.0)).unwrap();
    let each =
        Model::measuring_each(circuit, [0, 1, 3].map(|qubit| PauliWord::z(qubit).into())).unwrap();
    for (model, outputs) in [(each.clone().with_bias(true), 3), (each.with_readout(true), 2)] {
        let (apart, start) = learner_and_start(&model, outputs);
        let resources = qnn_sim::Resources { rows_at_once: 2, ..Default::default() };
        let together = Learner::new(
            &model,
            inputs().as_ref(),
            outputs,
            SimulatorChoice::Statevector,
            &resources,
        )
        .unwrap();
        let alone = Learner::new(
            &model.select(&[1]),
            inputs().as_ref(),
            1,
            SimulatorChoice::Statevector,
            &resources,
        );
        assert!(together.operations() < 2.0 * alone.unwrap().operations());
        let labels =
            Mat::from_fn(ALL.len(), outputs, |row, output| (row + 2 * output) as f64 / 9.0);
        let [found, expected] = [&together, &apart].map(|learner| {
            NetworkLoss::new(learner, &ALL, Criterion::Square(labels.as_ref()))
                .at(start.clone())
                .unwrap()
        });
        assert_abs_diff_eq!(found.loss, expected.loss, epsilon = 1e-12);
        assert_abs_diff_eq!(found.gradient[..], expected.gradient[..], epsilon = 1e-11);
    }
}

#[test]
fn outputs_on_their_own_parts_of_a_circuit_have_the_loss_of_dense_simulation() {
    let circuit = ansatz::brickwork(8, 1, ansatz::Encoding::Reuploading(1.0)).unwrap();
    let model =
        Model::measuring_each(circuit, [0, 3, 6].map(|qubit| PauliWord::z(qubit).into())).unwrap();
    let (input, theta) = (
        Init::Uniform.draw(8, 1, 0).unwrap(),
        Init::Uniform.draw(model.parameters(), 2, 0).unwrap(),
    );
    let inputs = qntk_kernel::rows(&input, 8).unwrap();
    let learner =
        Learner::new(&model, inputs, 3, SimulatorChoice::Auto, &Default::default()).unwrap();
    let outputs = learner.evaluate(&theta, &[0], qnn_sim::Wanted::Gradients).unwrap();
    let mut of_loss = vec![0.0; theta.len()];
    for output in 0..3 {
        let own = model.select(&[output]);
        let (value, gradient) =
            (dense::value(&own, &theta, &input), dense::gradient(&own, &theta, &input));
        assert_abs_diff_eq!(outputs.values[(0, output)], value, epsilon = 1e-12);
        for (parameter, derivative) in gradient.into_iter().enumerate() {
            assert_abs_diff_eq!(
                outputs.gradients[0][(output, parameter)],
                derivative,
                epsilon = 1e-9
            );
            of_loss[parameter] += value * derivative;
        }
    }
    let zeros = Mat::zeros(1, 3);
    let found =
        NetworkLoss::new(&learner, &[0], Criterion::Square(zeros.as_ref())).at(theta).unwrap();
    assert_abs_diff_eq!(found.gradient[..], of_loss[..], epsilon = 1e-9);
}
