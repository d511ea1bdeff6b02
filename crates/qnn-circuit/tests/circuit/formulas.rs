//! Angles that are not affine in the parameters.

use approx::assert_abs_diff_eq;
use qnn_circuit::pauli::PauliWord;
use qnn_circuit::{Angle, Circuit, Class, Error, Expr, Function, Grid, Model, Network, Operator};

/// f = cos(angle), of two parameters and one feature.
fn cosine(angle: impl Into<Angle>) -> Result<Model, Error> {
    let mut circuit = Circuit::with_names(1, vec!["a".into(), "b".into()], vec!["x".into()]);
    circuit.ry(angle, 0);
    Model::new(circuit, PauliWord::z(0))
}

fn network(angle: impl Into<Angle>, x: f64) -> Network {
    Network::new(cosine(angle).unwrap().bind(&[[x]]).unwrap()).unwrap()
}

fn parameter(number: usize) -> Expr {
    Angle::parameter(number).into_expr()
}

fn assert_follows(angle: Expr, plain: impl Fn(f64, f64, f64) -> f64) {
    const STEP: f64 = 1e-6;
    let (a, b, x) = (0.4, 0.7, -0.6);
    let (value, gradient) = network(angle, x).value_and_gradient(&[a, b], 0).unwrap();
    let derivative = |da: f64, db: f64| {
        (plain(a + da, b + db, x).cos() - plain(a - da, b - db, x).cos()) / (2.0 * STEP)
    };
    assert_abs_diff_eq!(value, plain(a, b, x).cos(), epsilon = 1e-14);
    assert_abs_diff_eq!(
        gradient[..],
        [derivative(STEP, 0.0), derivative(0.0, STEP)],
        epsilon = 1e-8
    );
}

#[test]
fn every_function_and_operator_has_the_right_derivative() {
    use Function::{Abs, Acos, Asin, Atan, Cos, Exp, Ln, Neg, Sin, Sqrt, Tan, Tanh};
    let inner = || parameter(0) * Expr::input(0) + parameter(1) * parameter(1);
    let functions = [Neg, Abs, Sqrt, Exp, Ln, Sin, Cos, Tan, Asin, Acos, Atan, Tanh];
    let plain: [fn(f64) -> f64; 12] = [
        |value| -value,
        f64::abs,
        f64::sqrt,
        f64::exp,
        f64::ln,
        f64::sin,
        f64::cos,
        f64::tan,
        f64::asin,
        f64::acos,
        f64::atan,
        f64::tanh,
    ];
    for (function, plain) in functions.into_iter().zip(plain) {
        assert_follows(inner().apply(function) + 0.3, |a, b, x| plain(a * x + b * b) + 0.3);
    }
    assert_follows((parameter(0) - parameter(1)).apply(Abs), |a, b, _| (a - b).abs());
    assert_follows(parameter(0) / parameter(1), |a, b, _| a / b);
    assert_follows(parameter(0).combine(Operator::Pow, parameter(1)), |a, b, _| a.powf(b));
    assert_follows((-parameter(0)).combine(Operator::Pow, 3.0), |a, _, _| -a * a * a);
    let rounded = Expr::input(0).apply(Function::Floor);
    assert_follows(parameter(0) * parameter(1) * rounded, |a, b, x| a * b * x.floor());
}

#[test]
fn so_has_a_dense_layer_however_it_is_written() {
    let ([a, b], x) = ([0, 1].map(parameter), Expr::input(0));
    let term = |weight: &Expr, factor: f64| weight.clone() * (factor * x.clone());
    let plain = |a: f64, b: f64, x: f64| (4.0 * a * x + 2.0 * b * x).tanh();
    for sum in [
        term(&a, 1.0) + term(&b, 2.0) + term(&a, 3.0),
        term(&a, 1.0) + (2.0 * x.clone() * b.clone() + term(&a, 3.0)),
        term(&a, 5.0) - term(&a, 1.0) + term(&b, 2.0),
        (a.clone() * 4.0 + b.clone() * 2.0) * x.clone(),
    ] {
        assert_follows(sum.apply(Function::Tanh), plain);
    }
}

#[test]
fn a_part_that_the_row_switches_off_has_no_derivative() {
    let angle = (parameter(0) * Expr::input(0)).apply(Function::Sqrt) + parameter(1);
    assert_abs_diff_eq!(
        network(angle, 0.0).gradient(&[2.0, 0.5], 0).unwrap()[..],
        [0.0, -0.5f64.sin()],
        epsilon = 1e-15
    );
}

#[test]
fn what_is_undefined_or_jumps_is_refused_by_name() {
    let root = network(parameter(0).apply(Function::Sqrt), 0.0);
    let message = root.value(&[-1.0, 0.0], 0).unwrap_err().to_string();
    assert!(message.contains("`ry`") && message.contains("its angle comes to NaN"), "{message}");
    assert!(root.gradient(&[0.0, 0.0], 0).unwrap_err().to_string().contains("derivative"));
    for jumping in
        [parameter(0).apply(Function::Floor), Expr::input(0).combine(Operator::Less, parameter(1))]
    {
        assert!(cosine(jumping).unwrap_err().to_string().contains("not differentiable"));
    }
    assert!(
        cosine(parameter(2).apply(Function::Sin)).unwrap_err().to_string().contains("parameter 2")
    );
}

#[test]
fn clifford_points_refuse_a_formula() {
    let bound = cosine(parameter(0) * parameter(1)).unwrap().bind(&[[0.0]]).unwrap();
    assert_eq!((bound.class(), bound.cones()[0].parameters()), (Class::Shared, &[0, 1][..]));
    assert!(Grid::new(&bound).unwrap_err().to_string().contains("not affine"));
}

#[test]
fn putting_the_parameters_in_keeps_the_function() {
    let angle = Angle::parameter(0) * Expr::input(0)
        + (parameter(1) * Expr::input(0)).apply(Function::Tanh);
    let model = cosine(angle).unwrap();
    let mut fixed = model.circuit().with_parameters(&[0.4, 0.7]).unwrap();
    assert!(fixed.parameter_names().is_empty() && model.circuit().with_parameters(&[0.4]).is_err());
    fixed.trainable(PauliWord::z(0));
    let bound = Model::new(fixed, PauliWord::z(0)).unwrap().bind(&[[2.0]]).unwrap();
    let value = Network::new(bound).unwrap().value(&[0.0], 0).unwrap();
    assert_abs_diff_eq!(value, (0.8 + 1.4f64.tanh()).cos(), epsilon = 1e-14);
}
