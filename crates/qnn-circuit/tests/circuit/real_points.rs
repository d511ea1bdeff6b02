use approx::assert_abs_diff_eq;
use qnn_circuit::pauli::PauliWord;
use qnn_circuit::{Circuit, Error, Expr, Init, Model, Network, ansatz};

use crate::dense;
use crate::random::{self, Kind};

/// This also holds merging, the product state and the light cones against the circuit as written.
#[test]
fn values_and_gradients_equal_dense_simulation_in_every_class() {
    for kind in random::ON_GRID.into_iter().chain([Kind::General, Kind::Shared]) {
        for seed in 0..150 {
            let (model, inputs) = random::model(kind, seed, 2 + seed as usize % 3, 5);
            let network = Network::new(model.bind(&inputs).unwrap()).unwrap();
            let theta = Init::Uniform.draw(5, seed, 0).unwrap();
            for (row, input) in inputs.iter().enumerate() {
                let (value, gradient) = network.value_and_gradient(&theta, row).unwrap();
                assert_abs_diff_eq!(value, dense::value(&model, &theta, input), epsilon = 1e-12);
                assert_abs_diff_eq!(
                    gradient[..],
                    dense::gradient(&model, &theta, input)[..],
                    epsilon = 1e-9
                );
            }
        }
    }
}

#[test]
fn a_scale_may_depend_on_the_input() {
    let mut circuit = Circuit::new(1, 1);
    let angle = circuit.parameter() * Expr::input(0);
    circuit.rx(angle, 0);
    let bound = Model::new(circuit, PauliWord::z(0)).unwrap().bind(&[[0.5], [3.0]]).unwrap();
    let ntk = Network::new(bound).unwrap().empirical_ntk(&[0.2]).unwrap();
    assert_abs_diff_eq!(ntk[0][1], 0.5 * 0.1f64.sin() * 3.0 * 0.6f64.sin(), epsilon = 1e-15);
}

#[test]
fn a_wide_cone_is_refused_before_any_state_is_made() {
    let circuit = ansatz::hardware_efficient(80, 30, ansatz::Encoding::Basis).unwrap();
    let bound = Model::new(circuit, PauliWord::z(0)).unwrap().bind(&[[0.0; 80]]).unwrap();
    assert!(matches!(Network::new(bound), Err(Error::TooWide { qubits: 80, .. })));
}

#[test]
fn draws_have_the_right_spread_and_pinned_values() {
    let normal = Init::Normal(0.3).draw(100_000, 5, 7).unwrap();
    assert_abs_diff_eq!(
        normal.iter().map(|value| value * value).sum::<f64>() / 1e5,
        0.09,
        epsilon = 1.5e-3
    );
    assert_eq!(Init::Uniform.draw(2, 0, 0).unwrap(), [4.455252231890435, 2.927472519785886]);
    assert_eq!("normal:0.3".parse::<Init>().unwrap(), Init::Normal(0.3));
    for bad in ["normal", "normal:-1", "normal:nan", "gauss:1"] {
        assert!(bad.parse::<Init>().is_err(), "{bad}");
    }
}
