//! Statements as parsed. Gates and local names are resolved; global names are not.

use std::cell::OnceCell;
use std::rc::Rc;

use clifford_sim::Gate;
use pauli::Letter;
use qnn_circuit::{Function, Operator};

/// An expression in postfix order, so that no length of chain needs recursion.
pub(crate) type Expression<'a> = Vec<Node<'a>>;

#[derive(Clone, Copy)]
pub(crate) enum Node<'a> {
    Integer(f64),
    Real(f64),
    /// An angle of the enclosing gate or, after those, the variable of an enclosing loop.
    Local(usize),
    Global(&'a str),
    /// An element of an array, whose index precedes it.
    Element(&'a str),
    /// A cast, whose width precedes its argument if it is `sized`.
    Cast {
        to: Type,
        sized: bool,
    },
    Unary(Unary),
    Binary(Binary),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unary {
    Negate,
    Not,
    Sign,
    Function(Function),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binary {
    /// Arithmetic or a comparison.
    Real(Operator),
    /// Division where an integer is wanted, as in an index. It rounds integers towards zero.
    Quotient,
    And,
    Or,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
}

impl Binary {
    /// Whether its result grows out of its left operand in place, so that a long chain is cheap.
    pub(crate) fn extends_left(self) -> bool {
        matches!(self, Self::Real(Operator::Add | Operator::Mul | Operator::Div))
    }
}

/// What stands in square brackets after a register.
pub(crate) enum Index<'a> {
    One(Expression<'a>),
    Several(Selection<'a>),
}

/// The values of a slice or a `for` loop.
pub(crate) enum Selection<'a> {
    Set(Vec<Expression<'a>>),
    /// The start, the step and the end, which is included.
    Range(Box<[Option<Expression<'a>>; 3]>),
}

/// Qubits or classical bits.
pub(crate) enum Operand<'a> {
    Register(&'a str, Option<Index<'a>>),
    /// A qubit of the enclosing gate.
    Formal(usize),
    Physical(usize),
}

pub(crate) enum Modifier<'a> {
    Inverse,
    Power(Expression<'a>),
    Control { on: bool, count: Option<Expression<'a>> },
}

pub(crate) struct Call<'a> {
    /// Outermost first.
    pub(crate) modifiers: Vec<Modifier<'a>>,
    pub(crate) gate: Rc<Definition<'a>>,
    pub(crate) angles: Vec<Expression<'a>>,
    pub(crate) operands: Vec<Operand<'a>>,
}

/// A gate, built in or defined by the file.
pub(crate) struct Definition<'a> {
    pub(crate) name: &'a str,
    pub(crate) angles: usize,
    pub(crate) qubits: usize,
    pub(crate) body: Body<'a>,
    /// Whether a built-in gate has this name.
    pub(crate) standard: bool,
    /// How deeply its blocks and the gates that it calls nest.
    pub(crate) depth: usize,
    /// The least that it expands to, once that has been asked.
    pub(crate) least: OnceCell<Size>,
}

impl<'a> Definition<'a> {
    /// A standard gate that calls no other.
    pub(crate) fn new(name: &'a str, angles: usize, qubits: usize, body: Body<'a>) -> Self {
        Self { name, angles, qubits, body, standard: true, depth: 0, least: OnceCell::new() }
    }
}

/// The gates of an expansion, and the steps that it takes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub(crate) gates: usize,
    pub(crate) steps: usize,
}

pub(crate) enum Body<'a> {
    Clifford(Gate),
    /// exp(−i angle P/2), with a letter of P for each qubit.
    Rotation(Vec<Letter>),
    /// `gphase`, which ignores any qubits that it is given.
    Phase,
    Statements(Vec<Statement<'a>>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type {
    Bit,
    Signed,
    Unsigned,
    Angle,
    Real,
}

impl Type {
    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::Signed | Self::Unsigned)
    }
}

/// A type as written, such as `int[8]`.
pub(crate) struct Scalar<'a> {
    pub(crate) of: Type,
    pub(crate) width: Option<Expression<'a>>,
}

pub(crate) enum Declared<'a> {
    Qubits,
    Bits,
    Input(Scalar<'a>),
    /// A constant, or a variable, which nothing but a measurement can change.
    Values {
        element: Scalar<'a>,
        values: Values<'a>,
        constant: bool,
    },
    /// Another name for the qubits or bits of these operands.
    Alias(Vec<Operand<'a>>),
}

/// The right side of a declaration.
pub(crate) enum Values<'a> {
    /// A number. For a register of bits, it is the integer that they spell.
    One(Expression<'a>),
    Several(Vec<Expression<'a>>),
}

pub(crate) struct Declaration<'a> {
    pub(crate) name: &'a str,
    pub(crate) length: Option<Expression<'a>>,
    pub(crate) declared: Declared<'a>,
}

pub(crate) struct Statement<'a> {
    pub(crate) line: usize,
    pub(crate) action: Action<'a>,
}

pub(crate) enum Action<'a> {
    Declare(Declaration<'a>),
    Call(Call<'a>),
    Barrier(Vec<Operand<'a>>),
    Reset(Operand<'a>),
    Measure {
        qubits: Operand<'a>,
        bits: Option<Operand<'a>>,
    },
    If {
        condition: Expression<'a>,
        then: Vec<Statement<'a>>,
        otherwise: Vec<Statement<'a>>,
    },
    For {
        variable: Scalar<'a>,
        values: Selection<'a>,
        body: Vec<Statement<'a>>,
    },
    Block(Vec<Statement<'a>>),
    /// The rest of a pragma: a channel and its qubits.
    Noise(&'a str),
}
