//! The exact kernel from the averages of a tape, at any width and from any start.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ntk_estimate::{Estimator, Matrices, Method, Settings};
use qnn_circuit::pauli::{PauliSum, PauliWord};
use qnn_circuit::{Channel, Circuit, Expr, Init, Model};
use qntk_kernel::{Kernel, Mat};
use test_support::random::{self, Kind};
use test_support::{density, wide};

use crate::{angles, by, matrices, matrix, on_threads, rms, scores};

const OFF_CENTRE: Init = Init::Range { low: 0.0, high: 1.0 };

fn assert_close(found: &Matrices, expected: &Matrices, share: f64) {
    for (found, expected) in
        [(&found.ntk, &expected.ntk), (&found.covariance, &expected.covariance)]
    {
        assert!(
            (found - expected).norm_max() <= share * expected.norm_max(),
            "{found:?} {expected:?}"
        );
    }
}

#[test]
fn it_equals_the_table_of_pairs_on_random_circuits() {
    for kind in [Kind::Cliffords, Kind::ProductAndCliffords, Kind::General] {
        for seed in 0..12 {
            let (model, inputs) = random::model(kind, seed, 2 + seed as usize % 2, 5);
            let init = [OFF_CENTRE, Init::Normal(0.3)][seed as usize / 2 % 2];
            let fast = Estimator::new(model, by(Method::Exact).with_init(init));
            let [found, expected] = [fast.clone(), fast.with_sweep()]
                .map(|estimator| estimator.estimate(matrix(&inputs).as_ref()).unwrap());
            assert_abs_diff_eq!(found.mean()[..], expected.mean()[..], epsilon = 1e-12);
            let [found, expected] = [found, expected].map(|it| it.matrices().unwrap());
            assert!((&found.ntk - &expected.ntk).norm_max() < 1e-11, "{kind:?} {seed}");
            assert!((&found.covariance - &expected.covariance).norm_max() < 1e-11);
        }
    }
}

#[test]
fn it_equals_density_matrices_under_noise() {
    let model =
        wide::noisy(&wide::ladder(3, 1), &[Channel::Depolarizing(0.1), Channel::Damping(0.2)]);
    let inputs = [vec![0.3, -1.0, 2.0], vec![1.1, 0.4, -0.2]];
    let truth = density::truth(&model, &inputs, [0.0, 1.0]);
    let found = matrices(&model, by(Method::Exact).with_init(OFF_CENTRE), &matrix(&inputs));
    assert!((found.ntk - matrix(&truth.ntk)).norm_max() < 1e-8);
    assert!((found.covariance - matrix(&truth.covariance)).norm_max() < 1e-8);
}

#[test]
fn it_agrees_with_drawn_networks_behind_a_wide_ladder() {
    let (model, inputs) = (wide::ladder(30, 2), angles(4, 30) * 0.1);
    let narrow = |method| by(method).with_init(Init::Range { low: 0.0, high: 0.3 });
    let exact = matrices(&model, narrow(Method::Exact), &inputs);
    let drawn = matrices(&model, narrow(Method::Propagation).with_samples(8000), &inputs);
    assert!(rms(&scores(&drawn.ntk, &drawn.stderr, &exact.ntk)) < 2.5);
    assert!(drawn.stderr.norm_max() < 0.01 * exact.ntk.norm_max());
}

/// The start is too wide for the engines on paths by a hair, so `chain` gives the same from whole turns.
#[test]
fn a_kernel_on_a_plateau_keeps_its_digits() {
    let (model, inputs) = (wide::ring(64, 2), angles(3, 64));
    let nearly_uniform = Init::Range { low: 0.0, high: std::f64::consts::TAU + 1e-9 };
    let found = matrices(&model, by(Method::Exact).with_init(nearly_uniform), &inputs);
    let expected = matrices(&model, by(Method::Chain).with_precision(1e-6), &inputs);
    assert!(expected.ntk.norm_max() < 1e-12);
    assert_close(&found, &expected, 1e-5);
}

#[test]
fn auto_takes_it_where_rare_networks_carry_the_kernel_and_no_bit_depends_on_other_rows() {
    let estimator = Estimator::new(wide::ring(64, 2), Settings::default().with_init(OFF_CENTRE));
    let inputs = angles(20, 64);
    let kernel = |threads, rows: usize| {
        let estimate = on_threads(threads, || estimator.estimate(inputs.get(..rows, ..)).unwrap());
        assert_eq!(estimate.method(), Method::Exact);
        estimate.matrices().unwrap().ntk
    };
    let (all, few) = (kernel(3, 20), kernel(1, 3));
    assert!(0.0 < all.norm_max() && all.norm_max() < 1e-12);
    assert_eq!(all.get(..3, ..3), few.as_ref());
}

#[test]
fn gradient_variances_equal_those_of_density_matrices() {
    let model = wide::noisy(&wide::ladder(3, 1), &[Channel::Damping(0.2)]);
    let inputs = [vec![0.3, -1.0, 2.0], vec![1.1, 0.4, -0.2]];
    let truth = density::truth(&model, &inputs, [0.0, 1.0]);
    let estimator = Estimator::new(model, by(Method::Exact).with_init(OFF_CENTRE));
    let found = estimator.diagnose(matrix(&inputs).as_ref()).unwrap();
    assert_eq!(found.variance_method, Method::Exact);
    assert_abs_diff_eq!(found.gradient_variance[..], truth.gradient_variance[..], epsilon = 1e-8);
}

#[test]
fn the_mean_squares_of_the_gradient_add_up_to_the_kernel() {
    let random = (0..12).map(|seed| random::model(Kind::General, seed, 3, 5));
    let plateau = (wide::ring(64, 2), angles(11, 64));
    for (model, inputs) in random.map(|(model, rows)| (model, matrix(&rows))).chain([plateau]) {
        let estimator = Estimator::new(model, by(Method::Exact).with_init(OFF_CENTRE));
        let (estimate, found) = estimator.estimate_and_diagnose(inputs.as_ref()).unwrap();
        let diagonal = estimate.matrices().unwrap().ntk.diagonal().column_vector().sum();
        let squares: f64 = found.gradient_mean_square.iter().sum();
        assert_eq!(found.variance_method, Method::Exact);
        assert_relative_eq!(
            squares * inputs.nrows() as f64,
            diagonal,
            epsilon = 0.0,
            max_relative = 1e-9
        );
    }
}

#[test]
fn a_kernel_that_underflows_is_refused_and_auto_goes_on() {
    let (model, inputs) = (wide::ring(1600, 2), angles(2, 1600));
    let estimate = |method| {
        Estimator::new(model.clone(), by(method).with_init(OFF_CENTRE)).estimate(inputs.as_ref())
    };
    let refusal = estimate(Method::Exact).unwrap_err().to_string();
    assert!(refusal.contains("too small for floating-point"), "{refusal}");
    assert_eq!(estimate(Method::Auto).unwrap().method(), Method::Propagation);
}

#[test]
fn a_fit_gives_many_new_rows_the_entries_of_a_plain_estimate() {
    let estimator = Estimator::new(wide::ring(8, 2), by(Method::Exact).with_init(OFF_CENTRE));
    let inputs = angles(3000, 8);
    let (train, test) = inputs.split_at_row(3);
    let cross = estimator.prior(train, test).unwrap().cross().unwrap();
    let plain = estimator.estimate(inputs.get(..20, ..)).unwrap().matrices().unwrap().ntk;
    assert!((cross.get(..17, ..) - plain.get(3.., ..3)).norm_max() < 1e-14 * plain.norm_max());
}

/// For cos(θ + x) and a small σ, the variance is σ² sin² x, far below the rounding of the mean's square.
#[test]
fn a_narrow_start_keeps_its_covariance() {
    let mut circuit = Circuit::new(1, 1);
    circuit.ry(Expr::input(0), 0).trainable(PauliWord::y(0));
    let model = Model::new(circuit, PauliWord::z(0)).unwrap();
    let settings = by(Method::Exact).with_init(Init::Normal(1e-10));
    let found = matrices(&model, settings, &Mat::full(1, 1, 0.7));
    assert_abs_diff_eq!(found.covariance[(0, 0)] * 1e20, 0.7f64.sin().powi(2), epsilon = 1e-12);
}

/// The observable is the axis of the rotation, so that its two terms change by opposite amounts.
#[test]
fn terms_that_cancel_leave_no_rounding_for_a_kernel() {
    let mut circuit = Circuit::new(1, 1);
    circuit.ry(Expr::input(0), 0).trainable(PauliWord::z(0)).ry(0.7, 0);
    let terms = [(0.7f64.cos(), PauliWord::z(0)), (0.7f64.sin(), PauliWord::x(0))];
    let model = Model::new(circuit, PauliSum::new(terms).unwrap()).unwrap();
    let found = matrices(&model, by(Method::Exact).with_init(OFF_CENTRE), &angles(3, 1));
    assert_eq!(found.ntk.norm_max(), 0.0);
}
