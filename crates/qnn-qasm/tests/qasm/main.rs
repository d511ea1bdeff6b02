//! The readers and the writer, held against dense matrices and other libraries' values.

mod cases;
mod dense;
mod formulas;
mod gates;
mod language;
mod limits;
mod measurements;
mod modifiers;
mod mutation;
mod noise;
mod observables;
mod portable;
mod refusals;
mod traps;
mod types;
mod warnings;
mod writer;

use qnn_circuit::Circuit;
use qnn_qasm::{Error, Options, read_circuit};

#[track_caller]
fn read(text: &str) -> Circuit {
    read_circuit(text, &Options::default()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[track_caller]
fn refusal(text: &str) -> Error {
    match read_circuit(text, &Options::default()) {
        Ok(_) => panic!("this was read: {text:.300}"),
        Err(error) => error,
    }
}
