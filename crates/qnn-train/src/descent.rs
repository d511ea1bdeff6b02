//! An optimiser under way.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::adam::Moments;
use crate::lbfgs::Lbfgs;
use crate::path::Path;
use crate::{Error, Objective, Point, Result};

/// No parameter gets this large unless a run has diverged, and no scale makes its angle overflow.
const LARGEST_PARAMETER: f64 = 1e100;

/// The rule by which parameters move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Serialize, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", parse_err_ty = Error, parse_err_fn = unknown_optimizer)]
#[serde(rename_all = "kebab-case")]
pub enum Optimizer {
    /// Plain gradient descent. N steps stand for the time N of a prediction.
    #[default]
    Gd,
    /// Adam, with β₁ = 0.9, β₂ = 0.999 and ε = 10⁻⁸.
    Adam,
    /// L-BFGS with a line search. It takes no learning rate, and ends early once it has converged.
    Lbfgs,
}

fn unknown_optimizer(text: &str) -> Error {
    qntk_kernel::setting::unknown::<Optimizer>("optimizer", text).into()
}

/// The whole state of an optimiser. One that is saved and read back goes on with the same bits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Descent {
    rule: Rule,
    path: Path,
    /// Whether the next step at a fixed rate leaves the domain of an angle.
    is_at_an_edge: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Rule {
    Gd { rate: f64 },
    Adam { rate: f64, moments: Moments },
    Lbfgs(Box<Lbfgs>),
}

impl Descent {
    /// Starts at θ. L-BFGS does not use the learning `rate`.
    ///
    /// # Errors
    /// Those of the objective, and [`Error::Overflow`].
    pub fn new(
        optimizer: Optimizer,
        rate: f64,
        objective: &dyn Objective,
        theta: Vec<f64>,
    ) -> Result<Self> {
        let rule = match optimizer {
            Optimizer::Gd => Rule::Gd { rate },
            Optimizer::Adam => Rule::Adam { rate, moments: Moments::new(theta.len()) },
            Optimizer::Lbfgs => Rule::Lbfgs(Box::default()),
        };
        let start = Some(objective.at(theta)?).filter(Point::is_finite).ok_or(Error::Overflow)?;
        Ok(Self { rule, path: Path::new(start), is_at_an_edge: false })
    }

    /// Moves once, by the gradient at the last point, and evaluates the `objective` at the new one.
    ///
    /// It gives `false`, and stays where it is, once L-BFGS has converged, a number has overflowed, or it
    /// [is at an edge](Self::is_at_an_edge).
    ///
    /// # Errors
    /// Those of the objective. The descent is then as it was, so the step can be taken again.
    pub fn step(&mut self, objective: &dyn Objective) -> Result<bool> {
        self.advance(None, objective)
    }

    /// The same from the mini-batch that was evaluated `last` to the `next`, for gradient descent and
    /// Adam. Now and then it also takes the cost of the last at the new point, to tell divergence from noise.
    ///
    /// # Errors
    /// As [`step`](Self::step).
    pub fn step_on_batches(&mut self, last: &dyn Objective, next: &dyn Objective) -> Result<bool> {
        self.advance(Some(last).filter(|_| self.path.wants_probe()), next)
    }

    fn advance(
        &mut self,
        probed: Option<&dyn Objective>,
        objective: &dyn Objective,
    ) -> Result<bool> {
        // The rule works on a copy, so that a step which fails leaves no trace.
        let (mut rule, path) = (self.rule.clone(), &mut self.path);
        let gradient = &path.last.gradient;
        let point = match &mut rule {
            Rule::Gd { rate } => {
                let change = gradient.iter().map(|derivative| -*rate * derivative).collect();
                moved(objective, path, change)
            }
            Rule::Adam { rate, moments } => {
                let change = moments.change(gradient, *rate);
                moved(objective, path, change)
            }
            Rule::Lbfgs(lbfgs) => lbfgs.next(objective, &path.last),
        };
        self.is_at_an_edge = point.as_ref().is_err_and(Error::is_undefined_angle);
        if self.is_at_an_edge {
            return Ok(false);
        }
        let point = point?;
        let has_moved = point.is_some();
        if let Some(point) = point {
            if let Some(batch) = probed {
                path.probe(&point.theta, batch.cost(&point.theta)?);
            }
            match rule {
                Rule::Gd { rate } => path.descend_to(point, rate),
                Rule::Adam { .. } | Rule::Lbfgs(_) => path.visit(point),
            }
        }
        self.rule = rule;
        Ok(has_moved)
    }

    /// Where it stands.
    pub fn point(&self) -> &Point {
        &self.path.last
    }

    /// The loss at the start, and after each step.
    pub fn losses(&self) -> &[f64] {
        &self.path.losses
    }

    /// Whether the cost has overflowed, risen again or jumped about, as at too large a rate.
    pub fn has_diverged(&self) -> bool {
        self.path.has_diverged()
    }

    /// Whether it has ended where the way down leaves the domain of an angle. That need be no minimum.
    pub fn is_at_an_edge(&self) -> bool {
        self.is_at_an_edge || matches!(&self.rule, Rule::Lbfgs(lbfgs) if lbfgs.is_at_an_edge)
    }
}

/// The point after a change of θ. If that overflows, the path is marked and there is none.
fn moved(objective: &dyn Objective, path: &mut Path, change: Vec<f64>) -> Result<Option<Point>> {
    let theta: Vec<f64> = path.last.theta.iter().zip(change).map(|(at, by)| at + by).collect();
    let in_range = theta.iter().all(|parameter| parameter.abs() <= LARGEST_PARAMETER);
    let point = in_range.then(|| objective.at(theta)).transpose()?.filter(Point::is_finite);
    path.overflowed = point.is_none();
    Ok(point)
}
