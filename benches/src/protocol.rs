//! Workloads in the form that the peers read.

use anyhow::{Context, Result, bail};
use qntk::qnn_circuit::Token;
use qntk::qnn_circuit::{Expr, Operation};
use serde_json::{Value, json};

use crate::workload::Workload;

/// The `Model` of `peers/protocol.py`: the gates as written, with no rotation merged.
pub fn model(workload: &Workload) -> Result<Value> {
    let (model, rows) = (&workload.model, workload.rows());
    let step = |operation: &Operation| match operation {
        Operation::Gate(gate, qubits) => {
            let qubits = &qubits[..gate.arity()];
            Ok(
                json!({"gate": gate.name(), "qubits": qubits, "axis": [], "offsets": [], "parameters": []}),
            )
        }
        Operation::Rotation(axis, angle) => {
            let offsets: Option<Vec<_>> =
                rows.iter().map(|row| value(angle.offset(), row)).collect();
            let scale = |(index, scale): &(usize, Expr)| Some((*index, scale.as_constant()?));
            let parameters: Option<Vec<_>> = angle.terms().iter().map(scale).collect();
            Ok(json!({
                "gate": null,
                "qubits": [],
                "axis": axis,
                "offsets": offsets.context("an input makes an angle undefined")?,
                "parameters": parameters.context("the peers take no parameter times an input")?,
            }))
        }
        _ => bail!("the peers take only gates and rotations"),
    };
    let steps = model.circuit().instructions().iter().map(|each| step(&each.operation));
    Ok(json!({
        "qubits": model.qubits(),
        "parameters": model.parameters(),
        "rows": rows.len(),
        "steps": steps.collect::<Result<Vec<_>>>()?,
        "terms": model.observables()[0].words(),
    }))
}

/// Builds the expression again with numbers for its inputs, so that it folds to a constant.
fn value(expression: &Expr, row: &[f64]) -> Option<f64> {
    let mut stack: Vec<Expr> = Vec::new();
    for token in expression.tokens() {
        let top = match *token {
            Token::Constant(value) => value.into(),
            Token::Input(column) | Token::Bit(column) => row[column].into(),
            Token::Function(function) => stack.pop()?.apply(function),
            Token::Operator(operator) => {
                let right = stack.pop()?;
                stack.pop()?.combine(operator, right)
            }
            _ => return None,
        };
        stack.push(top);
    }
    stack.pop()?.as_constant().filter(|value| value.is_finite())
}
