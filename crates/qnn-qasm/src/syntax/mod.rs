//! From text to statements, one at a time. One grammar serves OpenQASM 2 and 3.

mod declaration;
mod definition;
mod expression;
mod lexer;
mod parser;
mod refusal;
mod statement;
pub(crate) mod tree;

pub(crate) use lexer::{AMPLITUDES, NOISE, NOISE_COMMENT, is_name};
pub(crate) use parser::Parser;
