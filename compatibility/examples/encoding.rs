//! An encoding of your own: each input is a graph, and enters as its graph state.
#![expect(clippy::print_stdout)]

use qntk::pauli::{PauliSum, PauliWord};
use qntk::{Circuit, Estimator, Model, Settings, rows};

/// The possible edges on four vertices. An input says which of them the graph has.
const EDGES: [(usize, usize); 6] = [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3)];

fn main() -> qntk::Result<()> {
    let mut circuit = Circuit::new(4, EDGES.len());
    circuit.h(0).h(1).h(2).h(3).encode(|graph: &[f64], gates: &mut Circuit| {
        for (&present, (a, b)) in graph.iter().zip(EDGES) {
            if present != 0.0 {
                gates.cz(a, b);
            }
        }
    });
    for layer in 0..4 {
        for qubit in 0..4 {
            circuit.trainable(PauliWord::y(qubit)).trainable(PauliWord::z(qubit));
        }
        circuit.cx(layer, (layer + 1) % 4).cx((layer + 2) % 4, (layer + 3) % 4);
    }
    let estimator = Estimator::new(Model::new(circuit, PauliSum::sum_z(4))?, Settings::default());

    let path = [1.0, 1.0, 1.0, 0.0, 0.0, 0.0];
    let ring = [1.0, 1.0, 1.0, 1.0, 0.0, 0.0];
    let star = [1.0, 0.0, 0.0, 1.0, 1.0, 0.0];
    let report = qntk::kernel(&estimator, rows([path, ring, star].as_flattened(), 6)?, None)?;

    println!("The kernel of a path, a ring and a star, by the {} method:", report.method);
    for (values, errors) in report.ntk.row_iter().zip(report.stderr.row_iter()) {
        let cells = values.iter().zip(errors.iter()).map(|(v, e)| format!("{v:8.4} ± {e:.4}"));
        println!("{}", String::from_iter(cells));
    }
    // CZ is a Clifford gate, so the fast methods apply, and the kernel tells the graphs apart.
    assert_eq!(report.class, qntk::Class::Clifford);
    assert!(report.ntk[(0, 1)] < 0.9 * report.ntk[(0, 0)]);
    Ok(())
}

#[test]
fn runs() -> qntk::Result<()> {
    main()
}
