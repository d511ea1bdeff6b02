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
    /// The column of an open input, and the expression of one token that reads it.
    Input(OpenInputs, usize, Expr),
    Function(Function, usize),
    Operator(Operator, usize, usize),
}

impl Node {
    fn parameter(&self) -> Option<usize> {
        match self {
            Self::Parameter(number) => Some(*number),
            Self::Input(open, column, _) => Some(open.weights + column),
            Self::Data(_) | Self::Function(..) | Self::Operator(..) => None,
        }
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
                        Operand::Node(append(&mut nodes, Node::Operator(operator, left, right)))
                    }
                },
            };
            stack.push(operand);
        }
        Ok(Self { nodes })
    }

    /// Its parameters, each as often as it stands in the formula.
    pub fn parameters(&self) -> impl Iterator<Item = usize> + Clone {
        self.nodes.iter().filter_map(Node::parameter)
    }

    /// The angle at θ for the input in a row. It is not finite where it is undefined.
    pub fn value(&self, theta: &[f64], row: usize) -> f64 {
        self.values(theta, &[row])[self.nodes.len() - 1]
    }

    /// Parts of the angle's derivatives, which add up for a parameter that comes several times.
    pub fn derivatives(&self, theta: &[f64], row: usize) -> impl Iterator<Item = (usize, f64)> {
        let derivatives = self.node_derivatives(&self.values(theta, &[row]), 1);
        self.nodes
            .iter()
            .zip(derivatives)
            .filter_map(|(node, derivative)| Some((node.parameter()?, derivative)))
    }

    /// Both for at least one row, which is faster than one at a time: the angles, and a list for
    /// each of the [`parameters`](Self::parameters).
    pub(super) fn on_rows(&self, theta: &[f64], rows: &[usize]) -> (Vec<f64>, Vec<Vec<f64>>) {
        let values = self.values(theta, rows);
        let derivatives = self.node_derivatives(&values, rows.len());
        let by_node = self.nodes.iter().zip(derivatives.chunks(rows.len()));
        let parts = by_node.filter(|(node, _)| node.parameter().is_some());
        (values[values.len() - rows.len()..].to_vec(), parts.map(|part| part.1.to_vec()).collect())
    }

    #[inline(always)]
    fn values(&self, theta: &[f64], rows: &[usize]) -> Values {
        let count = rows.len();
        let mut values = Values::from_elem(0.0, self.nodes.len() * count);
        for (place, node) in self.nodes.iter().enumerate() {
            let (before, own) = values[..(place + 1) * count].split_at_mut(place * count);
            let at = |place: usize| &before[place * count..][..count];
            match *node {
                Node::Data(ref column) => {
                    own.iter_mut().zip(rows).for_each(|(own, &row)| *own = column.get(row));
                }
                Node::Parameter(number) => own.fill(theta[number]),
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
        // A part that counts for nothing may be infinitely steep, as √(w·x) is at x = 0.
        let chain =
            |outer: f64, inner: f64| if outer == 0.0 || inner == 0.0 { 0.0 } else { outer * inner };
        let mut all = Values::from_elem(1.0, values.len());
        let derivatives = &mut all[..];
        for (place, node) in self.nodes.iter().enumerate().rev() {
            match *node {
                Node::Data(_) | Node::Parameter(_) | Node::Input(..) => {}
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
        self.nodes.iter().filter_map(|node| match node {
            Node::Data(column) => Some(column),
            _ => None,
        })
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let node = |node: &Node| match node {
            Node::Data(column) => Node::Data(column.select(rows)),
            other => other.clone(),
        };
        Self { nodes: self.nodes.iter().map(node).collect() }
    }

    pub(super) fn digest(&self, write: &mut impl FnMut(&[u8])) {
        for node in &self.nodes {
            match node {
                Node::Data(column) => column.digest(write),
                Node::Parameter(number) => write(format!("p{number};").as_bytes()),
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

fn append(nodes: &mut Vec<Node>, node: Node) -> usize {
    nodes.push(node);
    nodes.len() - 1
}
