//! An angle that is not affine in the parameters, or that holds open inputs.

use smallvec::SmallVec;

use super::column::Column;
use crate::model::expr::Token;
use crate::{Error, Expr, Function, Operator};

/// A number for each node, and within that for each row. Most formulas are short.
type Values = SmallVec<[f64; 32]>;

/// Where [open](crate::Model::bind_open) inputs stand in θ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct OpenInputs {
    pub(super) weights: usize,
    pub(super) columns: usize,
}

/// A differentiable function of the parameters, for each row.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// Each node follows those that it reads, and the last is the angle.
    nodes: Vec<Node>,
}

/// A part of a [`Formula`]. It names its arguments by their places.
#[derive(Clone, Debug, PartialEq)]
enum Node {
    /// All of a part that holds no parameter.
    Data(Column),
    Parameter(usize),
    /// A sum of parameters, each times some data, as in a dense layer.
    Weighted(Vec<(usize, Column)>),
    /// The column of an open input, and the expression of one token that reads it.
    Input(OpenInputs, usize, Expr),
    Function(Function, usize),
    Operator(Operator, usize, usize),
}

impl Node {
    fn parameters(&self) -> impl Iterator<Item = usize> + Clone {
        let (one, terms) = match self {
            Self::Parameter(number) => (Some(*number), &[][..]),
            Self::Input(open, column, _) => (Some(open.weights + column), &[][..]),
            Self::Weighted(terms) => (None, &terms[..]),
            Self::Data(_) | Self::Function(..) | Self::Operator(..) => (None, &[][..]),
        };
        one.into_iter().chain(terms.iter().map(|term| term.0))
    }
}

/// A value on the stack while a formula is built.
enum Operand {
    Data(Expr),
    Node(usize),
}

impl Formula {
    /// `column` evaluates an expression without parameters on all rows.
    pub(super) fn new(
        expr: &Expr,
        open: Option<OpenInputs>,
        mut column: impl FnMut(&Expr) -> Result<Column, Error>,
    ) -> Result<Self, Error> {
        let mut nodes = Vec::new();
        let mut place = |nodes: &mut Vec<Node>, operand| match operand {
            Operand::Node(place) => Ok::<_, Error>(place),
            Operand::Data(expr) => Ok(append(nodes, Node::Data(column(&expr)?))),
        };
        let mut stack = Vec::new();
        for &token in expr.tokens() {
            let mut pop = || stack.pop().expect("an operation follows its arguments");
            let operand = match token {
                Token::Constant(_) | Token::Input(_) | Token::Bit(_) | Token::Integer { .. } => {
                    match open.zip(token.column()) {
                        Some((open, column)) => Operand::Node(append(
                            &mut nodes,
                            Node::Input(open, column, Expr::leaf(token)),
                        )),
                        None => Operand::Data(Expr::leaf(token)),
                    }
                }
                Token::Parameter(number) => {
                    Operand::Node(append(&mut nodes, Node::Parameter(number)))
                }
                Token::Function(function) => match pop() {
                    Operand::Data(expr) => Operand::Data(expr.apply(function)),
                    Operand::Node(of) => {
                        Operand::Node(append(&mut nodes, Node::Function(function, of)))
                    }
                },
                Token::Operator(operator) => match (pop(), pop()) {
                    (Operand::Data(right), Operand::Data(left)) => {
                        Operand::Data(left.combine(operator, right))
                    }
                    (right, left) => {
                        let (left, right) = (place(&mut nodes, left)?, place(&mut nodes, right)?);
                        Operand::Node(append_operator(&mut nodes, operator, left, right))
                    }
                },
            };
            stack.push(operand);
        }
        Ok(Self { nodes })
    }

    /// Its parameters, each as often as it stands in the formula.
    pub fn parameters(&self) -> impl Iterator<Item = usize> + Clone {
        self.nodes.iter().flat_map(Node::parameters)
    }

    /// The angle at θ for the input in a row. It is not finite where it is undefined.
    pub fn value(&self, theta: &[f64], row: usize) -> f64 {
        self.values(theta, &[row])[self.nodes.len() - 1]
    }

    /// The same for at least one row.
    pub(super) fn angles(&self, theta: &[f64], rows: &[usize]) -> Vec<f64> {
        self.values(theta, rows)[(self.nodes.len() - 1) * rows.len()..].to_vec()
    }

    /// Parts of the angle's derivatives, which add up for a parameter that comes several times.
    pub fn derivatives(&self, theta: &[f64], row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.parameters().zip(self.on_rows(theta, &[row]).1)
    }

    /// Both for at least one row, which is faster than one at a time: the angles, and the derivatives
    /// on all rows for each of the [`parameters`](Self::parameters) in turn.
    pub(super) fn on_rows(&self, theta: &[f64], rows: &[usize]) -> (Vec<f64>, Vec<f64>) {
        let values = self.values(theta, rows);
        let derivatives = self.node_derivatives(&values, rows.len());
        let mut parts = Vec::with_capacity(self.parameters().count() * rows.len());
        for (node, own) in self.nodes.iter().zip(derivatives.chunks(rows.len())) {
            match node {
                Node::Parameter(_) | Node::Input(..) => parts.extend(own),
                Node::Weighted(terms) => {
                    for (_, column) in terms {
                        let first = parts.len();
                        parts.extend(own);
                        column.combine(rows, &mut parts[first..], chain);
                    }
                }
                Node::Data(_) | Node::Function(..) | Node::Operator(..) => {}
            }
        }
        (values[values.len() - rows.len()..].to_vec(), parts)
    }

    #[inline(always)]
    fn values(&self, theta: &[f64], rows: &[usize]) -> Values {
        let count = rows.len();
        let mut values = Values::from_elem(0.0, self.nodes.len() * count);
        for (place, node) in self.nodes.iter().enumerate() {
            let (before, own) = values[..(place + 1) * count].split_at_mut(place * count);
            let at = |place: usize| &before[place * count..][..count];
            match *node {
                Node::Data(ref column) => column.combine(rows, own, |_, value| value),
                Node::Parameter(number) => own.fill(theta[number]),
                Node::Weighted(ref terms) => {
                    for &(number, ref column) in terms {
                        let weight = theta[number];
                        column.combine(rows, own, |sum, value| sum + weight * value);
                    }
                }
                Node::Input(OpenInputs { weights, columns }, _, ref input) => {
                    for (own, &row) in own.iter_mut().zip(rows) {
                        let value =
                            input.value_at(|column| theta[weights + row * columns + column]);
                        *own = value.unwrap_or(f64::NAN);
                    }
                }
                Node::Function(function, of) => {
                    own.iter_mut().zip(at(of)).for_each(|(own, &of)| *own = function.apply(of));
                }
                Node::Operator(operator, left, right) => {
                    for ((own, &left), &right) in own.iter_mut().zip(at(left)).zip(at(right)) {
                        *own = operator.apply(left, right);
                    }
                }
            }
        }
        values
    }

    /// The derivative of the angle by each node, from the `values` on so many rows. Just one other
    /// node reads it.
    #[inline(always)]
    fn node_derivatives(&self, values: &[f64], count: usize) -> Values {
        let mut all = Values::from_elem(1.0, values.len());
        let derivatives = &mut all[..];
        for (place, node) in self.nodes.iter().enumerate().rev() {
            match *node {
                Node::Data(_) | Node::Parameter(_) | Node::Weighted(_) | Node::Input(..) => {}
                Node::Function(function, of) => {
                    for row in 0..count {
                        let [own, of] = [place, of].map(|node| node * count + row);
                        derivatives[of] = chain(derivatives[own], function.derivative(values[of]));
                    }
                }
                Node::Operator(operator, left, right) => {
                    for row in 0..count {
                        let [own, left, right] =
                            [place, left, right].map(|node| node * count + row);
                        let inner = operator.derivatives(values[left], values[right]);
                        [derivatives[left], derivatives[right]] =
                            inner.map(|inner| chain(derivatives[own], inner));
                    }
                }
            }
        }
        all
    }

    /// The parts that depend on the row.
    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.nodes.iter().flat_map(|node| {
            let (one, terms) = match node {
                Node::Data(column) => (Some(column), &[][..]),
                Node::Weighted(terms) => (None, &terms[..]),
                _ => (None, &[][..]),
            };
            one.into_iter().chain(terms.iter().map(|term| &term.1))
        })
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let node = |node: &Node| match node {
            Node::Data(column) => Node::Data(column.select(rows)),
            Node::Weighted(terms) => Node::Weighted(
                terms.iter().map(|(number, column)| (*number, column.select(rows))).collect(),
            ),
            other => other.clone(),
        };
        Self { nodes: self.nodes.iter().map(node).collect() }
    }

    pub(super) fn digest(&self, write: &mut impl FnMut(&[u8])) {
        for node in &self.nodes {
            match node {
                Node::Data(column) => column.digest(write),
                Node::Parameter(number) => write(format!("p{number};").as_bytes()),
                Node::Weighted(terms) => {
                    for (number, column) in terms {
                        write(format!("w{number}:{};", terms.len()).as_bytes());
                        column.digest(write);
                    }
                }
                Node::Input(_, column, _) => write(format!("x{column};").as_bytes()),
                Node::Function(function, of) => {
                    write(format!("f{}:{of};", *function as u8).as_bytes())
                }
                Node::Operator(operator, left, right) => {
                    write(format!("o{}:{left}:{right};", *operator as u8).as_bytes());
                }
            }
        }
    }
}

/// The chain rule. A part that counts for nothing may be infinitely steep, as √(w·x) is at x = 0.
fn chain(outer: f64, inner: f64) -> f64 {
    if outer == 0.0 || inner == 0.0 { 0.0 } else { outer * inner }
}

/// Appends an operator, or makes one [weighted sum](Node::Weighted) of it and its arguments.
fn append_operator(nodes: &mut Vec<Node>, operator: Operator, left: usize, right: usize) -> usize {
    let are_last = left.min(right) + 2 == nodes.len();
    let terms = match (operator, &mut nodes[left.min(right)..]) {
        _ if !are_last => None,
        (Operator::Mul, [Node::Parameter(number), Node::Data(column)]) => {
            Some(vec![(*number, column.clone())])
        }
        (Operator::Add, [Node::Weighted(first), Node::Weighted(second)]) => {
            first.append(second);
            Some(std::mem::take(first))
        }
        _ => None,
    };
    let Some(terms) = terms else { return append(nodes, Node::Operator(operator, left, right)) };
    nodes.truncate(nodes.len() - 2);
    append(nodes, Node::Weighted(terms))
}

fn append(nodes: &mut Vec<Node>, node: Node) -> usize {
    nodes.push(node);
    nodes.len() - 1
}
