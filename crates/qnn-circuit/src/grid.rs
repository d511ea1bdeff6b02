use std::f64::consts::FRAC_PI_2;

use clifford_sim::sliced::{LANES, Lanes, Simd};
use clifford_sim::turn_preimage;
use pauli::Phase;

use crate::column::quarters;
use crate::step::Step;
use crate::sweep::Sweep;
use crate::{Bound, Class, Error};

/// A network at its Clifford points, where it takes polynomial time to evaluate.
///
/// A *point* gives each parameter's rotation a number of quarter turns. That is the angle of the
/// gate, s·θ + b, rather than θ; [`theta`](Self::theta) converts. Gradients are by θ.
#[derive(Debug)]
pub struct Grid<'a> {
    bound: &'a Bound,
}

impl<'a> Grid<'a> {
    /// The Clifford points of a circuit in the clifford or the product class.
    ///
    /// # Errors
    /// [`Error::Class`] for any other.
    pub fn new(bound: &'a Bound) -> Result<Self, Error> {
        match bound.obstacle() {
            Some(obstacle) if obstacle.class() > Class::Product => {
                Err(Error::Class(obstacle.clone()))
            }
            _ => Ok(Self { bound }),
        }
    }

    /// The parameters θ that give a point.
    ///
    /// # Errors
    /// [`Error::Length`] unless the point has an entry for each parameter.
    pub fn theta(&self, point: &[u8]) -> Result<Vec<f64>, Error> {
        self.check(point, 0)?;
        let mut theta = vec![0.0; point.len()];
        for step in self.bound.steps() {
            if let Step::Trainable { parameter, scale, offset, .. } = step {
                theta[*parameter] =
                    (f64::from(point[*parameter]) * FRAC_PI_2 - offset) / scale.get(0);
            }
        }
        Ok(theta)
    }

    /// f(θ, x): each term is taken back through the circuit, last gate first.
    ///
    /// # Errors
    /// If the point has the wrong length or the row does not exist.
    pub fn value(&self, point: &[u8], row: usize) -> Result<f64, Error> {
        self.check(point, row)?;
        let terms = self.bound.observable().terms().iter().zip(self.bound.cones());
        Ok(terms.fold(0.0, |sum, ((coefficient, term), cone)| {
            let mut word = term.clone();
            let sign = cone.steps().fold(Phase::ONE, |sign, index| {
                sign * match &self.bound.steps()[index] {
                    Step::Clifford(clifford) => clifford.preimage(&mut word),
                    Step::Rotation { axis, angle } => {
                        turn_preimage(axis, quarters(angle.get(row)).unwrap_or(0), &mut word)
                    }
                    Step::Trainable { axis, parameter, .. } => {
                        turn_preimage(axis, point[*parameter], &mut word)
                    }
                }
            });
            sum + coefficient * sign.re() * self.bound.expectation(&word, row)
        }))
    }

    /// The gradient by the parameter-shift rule (Lemma 1), from two values for each parameter.
    ///
    /// # Errors
    /// As [`value`](Self::value).
    pub fn parameter_shift(&self, point: &[u8], row: usize) -> Result<Vec<f64>, Error> {
        self.check(point, row)?;
        let mut gradient = vec![0.0; point.len()];
        for step in self.bound.steps() {
            let Step::Trainable { parameter, scale, .. } = step else { continue };
            let shifted = |turns: u8| {
                let mut point = point.to_vec();
                point[*parameter] = point[*parameter].wrapping_add(turns);
                self.value(&point, row)
            };
            gradient[*parameter] = scale.get(row) * (shifted(1)? - shifted(3)?) / 2.0;
        }
        Ok(gradient)
    }

    /// The same gradient from one sweep of the inverse tableau.
    ///
    /// # Errors
    /// As [`value`](Self::value), and [`Error::Limit`] if the tableau passes 1 GB.
    pub fn gradient(&self, point: &[u8], row: usize) -> Result<Vec<f64>, Error> {
        self.check(point, row)?;
        let planes = |turns: &u8| [turns & 1, turns & 2].map(|bit| Lanes::splat(bit != 0));
        let points: Vec<_> = point.iter().map(planes).collect();
        let mut gradient = vec![0.0; point.len()];
        let mut record =
            |parameter: usize, values: &[f64; LANES], _| gradient[parameter] = values[0];
        let first = Lanes::from_fn(|lane| lane == 0);
        Sweep::new(self.bound, Simd::detect()).gradients(&points, row, first, &mut record)?;
        Ok(gradient)
    }

    /// The empirical NTK ∇f(x)·∇f(x′) on all rows.
    ///
    /// # Errors
    /// As [`gradient`](Self::gradient).
    pub fn empirical_ntk(&self, point: &[u8]) -> Result<Vec<Vec<f64>>, Error> {
        gram(self.bound.rows(), |row| self.gradient(point, row))
    }

    fn check(&self, point: &[u8], row: usize) -> Result<(), Error> {
        Error::check_length("entries of the point", self.bound.parameters(), point.len())?;
        self.bound.check_row(row)
    }
}

/// The inner products of the rows' gradients.
pub(crate) fn gram(
    rows: usize,
    gradient: impl Fn(usize) -> Result<Vec<f64>, Error>,
) -> Result<Vec<Vec<f64>>, Error> {
    Error::check_limit("rows of an empirical kernel", rows, 1 << 14)?;
    let gradients = (0..rows).map(gradient).collect::<Result<Vec<_>, _>>()?;
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b);
    Ok(gradients.iter().map(|a| gradients.iter().map(|b| dot(a, b)).collect()).collect())
}
