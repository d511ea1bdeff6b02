//! A trained circuit in the part of OpenQASM 3 that Qiskit's `qasm3.loads` reads: inputs that are
//! real numbers, and angles that are their sums, products and quotients.

use std::collections::BTreeSet;

use qnn_circuit::{Circuit, Expr, Function, Instruction, Operation, Operator, Token};

use crate::functions;

/// A function of so many bits is written as a polynomial, which may have a term for each subset.
const MOST_BITS: usize = 6;

/// The gates and channels of a circuit without parameters, with every input a real number.
pub(super) fn circuit(trained: &Circuit) -> Circuit {
    let features = trained.feature_names().to_vec();
    let mut portable = Circuit::with_names(trained.qubits(), Vec::new(), features);
    for Instruction { operation, origin, .. } in trained.instructions() {
        let operation = match operation {
            Operation::Rotation(axis, angle) => {
                let arithmetic = angle.offset().rebuild(polynomial);
                let real = arithmetic.rebuild(|part| bare_column(&part).map_or(part, Expr::input));
                Operation::Rotation(axis.clone(), real.into())
            }
            other => other.clone(),
        };
        portable.push(operation, origin.clone());
    }
    portable
}

/// The first thing in its angles that Qiskit does not read.
pub(super) fn obstacle(circuit: &Circuit) -> Option<String> {
    circuit.instructions().iter().find_map(|instruction| {
        let Operation::Rotation(_, angle) = &instruction.operation else { return None };
        Some(match *angle.offset().tokens().iter().find(|&&token| !is_arithmetic(token))? {
            // It is written as exponentials.
            Token::Function(Function::Tanh) => "`exp`".into(),
            Token::Function(function) => format!("`{}`", functions::name(function)?),
            Token::Operator(Operator::Pow) => "a power".into(),
            Token::Operator(Operator::Rem) => "a remainder".into(),
            _ => "a comparison".into(),
        })
    })
}

fn is_arithmetic(token: Token) -> bool {
    use Operator::{Add, Div, Mul, Sub};
    match token {
        Token::Function(function) => function == Function::Neg,
        Token::Operator(operator) => matches!(operator, Add | Sub | Mul | Div),
        _ => true,
    }
}

/// A comparison or another function of a few bits, as the polynomial with the same values.
fn polynomial(expression: Expr) -> Expr {
    if expression.tokens().last().is_none_or(|&last| is_arithmetic(last)) {
        return expression;
    }
    let read = || expression.tokens().iter().filter(|token| token.column().is_some());
    let bits = BTreeSet::from_iter(read().filter_map(|token| token.column()));
    if bits.len() > MOST_BITS || !read().all(|token| matches!(token, Token::Bit(_))) {
        return expression;
    }
    expand(&expression, &Vec::from_iter(bits)).unwrap_or(expression)
}

/// Shannon's expansion, f = f(0) + b·(f(1) − f(0)), in each bit. `None` if a value is not finite.
fn expand(expression: &Expr, bits: &[usize]) -> Option<Expr> {
    let Some((&bit, others)) = bits.split_first() else {
        return expression.as_constant().filter(|value| value.is_finite()).map(Expr::from);
    };
    let at = |value: f64| {
        let fixed = |part| if bare_column(&part) == Some(bit) { value.into() } else { part };
        expand(&expression.rebuild(fixed), others)
    };
    let (zero, one) = (at(0.0)?, at(1.0)?);
    Some(zero.clone() + Expr::bit(bit) * (one - zero))
}

/// The column of an expression that is nothing else.
fn bare_column(expression: &Expr) -> Option<usize> {
    if let [token] = expression.tokens() { token.column() } else { None }
}
