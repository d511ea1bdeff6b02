//! Activations, their names and their Hermite expansions.

use std::f64::consts::TAU;

use approx::assert_abs_diff_eq;
use feature_ntk::theory::{Expansion, heuristic_alignment, ntk_limit, rf_lower_bound};
use feature_ntk::{Activation, Family};

use crate::assert_refused;

#[test]
fn hermite_polynomials_are_those_of_the_paper() {
    let t = 0.7_f64;
    let quartic = (t.powi(4) - 6.0 * t * t + 3.0) / 24_f64.sqrt();
    let expected =
        [1.0, t, (t * t - 1.0) / 2_f64.sqrt(), (t.powi(3) - 3.0 * t) / 6_f64.sqrt(), quartic];
    for (degree, expected) in expected.into_iter().enumerate() {
        let name = format!("h{degree}");
        let [rf, ntk] = [Family::Rf, Family::Ntk].map(|family| family.activation(&name).unwrap());
        assert_abs_diff_eq!(rf.value(t), expected, epsilon = 1e-15);
        assert_abs_diff_eq!(ntk.derivative(t), expected, epsilon = 1e-15);
    }
}

#[test]
fn names_read_back_or_are_refused() {
    for (text, name) in [
        (" ReLU", "relu"),
        ("h2 + h1", "phi=h1+h2"),
        ("-h0 - 2h3 + 1e-7 * h1 + h3", "phi=-h0+1e-7*h1-h3"),
        ("phi' = h0+h3", "phi'=h0+h3"),
        ("h1-h1", "phi=0*h0"),
    ] {
        assert_eq!(text.parse::<Activation>().unwrap().to_string(), name);
        assert_eq!(Family::Ntk.activation(name).unwrap().to_string(), name);
    }
    for text in ["", "h", "h1+", "h1 h2", "h1 2h2", "h65", "h-1", "h1.5", "*h1", "phi=relu", "θ=h1"]
    {
        assert_refused(text.parse::<Activation>(), "relu, tanh, or a sum");
    }
    assert_refused("1e999*h1".parse::<Activation>(), "finite coefficients");
    assert_refused(Activation::hermite(&[1.0; 66]), "at most 64");
}

#[test]
fn the_relu_table_holds_by_closed_forms_and_by_quadrature() {
    let own = Activation::custom("own", |t| t.max(0.0), |t| f64::from(t > 0.0));
    for relu in [Activation::relu(), own] {
        let value = [0.39894228, 0.5, 0.28209479, 0.0, -0.08143375];
        let derivative = [0.5, 0.39894228, 0.0, -0.16286750, 0.0];
        let found = [Expansion::of(&relu).unwrap(), Expansion::of_derivative(&relu).unwrap()];
        for (found, expected) in found.iter().zip([value, derivative]) {
            assert_abs_diff_eq!(&found.coefficients()[..5], &expected[..], epsilon = 1e-8);
            assert_abs_diff_eq!(found.second_moment(), 0.5, epsilon = 1e-12);
        }
        for (alpha, bound, limit) in [(0.25, 0.01466941, 0.04021531), (0.5, 0.05968679, 1.0 / 6.0)]
        {
            assert_abs_diff_eq!(rf_lower_bound(&relu, alpha).unwrap(), bound, epsilon = 1e-8);
            assert_abs_diff_eq!(ntk_limit(&relu, alpha).unwrap(), limit, epsilon = 1e-8);
        }
        assert_abs_diff_eq!(ntk_limit(&relu, 1.0).unwrap(), 1.0, epsilon = 1e-12);
    }
}

#[test]
fn quadrature_finds_a_jump_anywhere() {
    for at in [0.3, -1.0001, 1e-5, 2.0] {
        let step = Activation::custom("step", move |t| f64::from(t > at), |_| 0.0);
        // E[hₗ(t); t > a] = hₗ₋₁(a) times the density at a, over √l.
        let density = (-at * at / 2.0).exp() / TAU.sqrt();
        let expected = [density, at * density / 2_f64.sqrt()];
        let found = Expansion::of(&step).unwrap();
        assert_abs_diff_eq!(&found.coefficients()[1..3], &expected[..], epsilon = 1e-12);
    }
}

#[test]
fn the_expansions_of_a_function_and_its_derivative_agree() {
    let exp = Activation::custom("exp", f64::exp, f64::exp);
    assert_abs_diff_eq!(Expansion::of(&exp).unwrap().second_moment(), 2_f64.exp(), epsilon = 1e-11);
    for activation in [Activation::tanh(), Activation::relu(), exp, "phi'=h0-h5".parse().unwrap()] {
        let value = Expansion::of(&activation).unwrap();
        let derivative = Expansion::of_derivative(&activation).unwrap();
        for l in 1..256 {
            let expected = value.coefficients()[l] * (l as f64).sqrt();
            assert_abs_diff_eq!(derivative.coefficients()[l - 1], expected, epsilon = 1e-9);
        }
    }
}

#[test]
fn the_heuristic_runs_from_the_kernels_own_overlap_to_the_limit() {
    let activation = Family::Ntk.activation("h0+h1").unwrap();
    let at = |ratio| heuristic_alignment(Family::Ntk, &activation, 0.5, ratio).unwrap();
    assert_abs_diff_eq!(at(0.0), (0.5 + 0.25) / 2.0, epsilon = 1e-15);
    assert_abs_diff_eq!(at(2.0), 0.323223, epsilon = 1e-6);
    assert_abs_diff_eq!(at(1e300), ntk_limit(&activation, 0.5).unwrap(), epsilon = 1e-15);
}

#[test]
fn theory_refuses_what_it_does_not_cover() {
    let relu = Activation::relu();
    assert_refused(ntk_limit(&relu, 1.5), "from 0 to 1");
    assert_refused(rf_lower_bound(&relu, f64::NAN), "from 0 to 1");
    assert_refused(heuristic_alignment(Family::Rf, &relu, 0.5, -1.0), "at least 0");
    let own = Activation::custom("own", |t| 2.0 * t, |_| 2.0);
    for linear in ["h0+h1".parse().unwrap(), "0*h0".parse().unwrap(), own] {
        assert_refused(rf_lower_bound(&linear, 0.5), "is linear");
        assert_refused(ntk_limit(&linear, 0.5), "is linear");
    }
    let wild: [fn(f64) -> f64; 4] =
        [f64::sqrt, f64::recip, |t| (t * t / 3.0).exp(), |t| (1e12 * t).sin()];
    for function in wild {
        assert_refused(Expansion::of(&Activation::custom("wild", function, function)), "too rough");
    }
}
