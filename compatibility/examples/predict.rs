//! From a circuit to a prediction: a two-qubit network learns the exclusive or of two angles.
#![expect(clippy::print_stdout)]

use qntk::{Estimator, Labels, PredictOptions, Settings, Split, rows};

const CIRCUIT: &str = r#"
    OPENQASM 3.0;
    include "stdgates.inc";
    input array[float, 2] x;
    input array[float, 2] theta;
    qubit[2] q;
    for int i in [0:1] { ry(pi * x[i]) q[i]; ry(theta[i]) q[i]; }
    cx q[0], q[1];
"#;

fn main() -> qntk::Result<()> {
    let estimator = Estimator::new(qntk::read_model(CIRCUIT, "Z1")?, Settings::default());
    let train = rows(&[0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], 2)?;
    let labels = Labels::classes(["same", "different", "different", "same"]);
    let test = rows(&[0.1, 0.8, 0.9, 0.7], 2)?;
    let split = Split::new(train, &labels, test)?;
    let report = qntk::predict(&estimator, split, &PredictOptions::default().with_ridge(0.01))?;

    let predicted = report.predicted.unwrap_or_default();
    println!("By the {} method: {predicted:?}", report.method);
    assert_eq!(predicted, ["different", "same"]);
    Ok(())
}

#[test]
fn runs() -> qntk::Result<()> {
    main()
}
