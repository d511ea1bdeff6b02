use std::f64::consts::FRAC_PI_2;

use clifford_sim::sliced::{LANES, Lanes, Simd};
use pauli::Phase;

use super::gram::gram;
use super::sweep::{Sweep, in_every_lane};
use crate::bind::clifford::{CliffordStep, CliffordView};
use crate::bind::step::Step;
use crate::{Bound, Error};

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
    /// [`Error::Class`] for any other, [`Error::Setting`] for a term with many projectors, and
    /// [`Error::Instruction`] for noise.
    pub fn new(bound: &'a Bound) -> Result<Self, Error> {
        let grid = Self { bound };
        grid.view()?;
        bound.check_noiseless("Clifford points")?;
        if let Some(what) = &bound.facts().projectors {
            return Err(Error::Setting(format!(
                "Clifford points cannot take {what}; use a `Network`"
            )));
        }
        bound.check_cones()?;
        Ok(grid)
    }

    /// It is made anew each time, so that a grid stays a plain borrow with nothing to drop.
    fn view(&self) -> Result<CliffordView<'a>, Error> {
        CliffordView::new(self.bound).map_err(|obstacle| Error::Class(obstacle.clone()))
    }

    /// The parameters θ that give a point.
    ///
    /// # Errors
    /// [`Error::Length`] unless the point has an entry for each parameter.
    pub fn theta(&self, point: &[u8]) -> Result<Vec<f64>, Error> {
        self.check(point, 0)?;
        let mut theta = vec![0.0; point.len()];
        let mut settled = vec![false; point.len()];
        for (step, &seen) in self.bound.steps().iter().zip(self.bound.seen()) {
            // A rotation in no cone may share its parameter with the one that counts.
            if let &Step::Trainable { parameter, ref scale, offset, .. } = step
                && !settled[parameter]
                && scale.get(0) != 0.0
            {
                theta[parameter] =
                    (f64::from(point[parameter]) * FRAC_PI_2 - offset) / scale.get(0);
                settled[parameter] = seen;
            }
        }
        Ok(theta)
    }

    /// f(θ, x) in the Heisenberg picture: each term is taken back through the circuit, last gate first.
    ///
    /// # Errors
    /// If the point has the wrong length or the row does not exist.
    pub fn value(&self, point: &[u8], row: usize) -> Result<f64, Error> {
        self.check(point, row)?;
        Ok(terms(&self.view()?, point, row).fold(0.0, |sum, term| sum + term))
    }

    /// The gradient by the parameter-shift rule (Lemma 1), from two values for each parameter.
    ///
    /// # Errors
    /// As [`value`](Self::value).
    pub fn parameter_shift(&self, point: &[u8], row: usize) -> Result<Vec<f64>, Error> {
        self.check(point, row)?;
        let mut gradient = vec![0.0; point.len()];
        let view = self.view()?;
        for (_, step) in view.steps() {
            let CliffordStep::Trainable { parameter, scale, .. } = step else { continue };
            let shifted = |turns: u8| {
                let mut point = point.to_vec();
                point[*parameter] = point[*parameter].wrapping_add(turns);
                Vec::from_iter(terms(&view, &point, row))
            };
            // Term by term, or a large one that does not change would swallow the others.
            let changes =
                shifted(1).into_iter().zip(shifted(3)).map(|(above, below)| above - below);
            gradient[*parameter] = scale * changes.fold(0.0, |sum, change| sum + change) / 2.0;
        }
        Ok(gradient)
    }

    /// The same gradient from one sweep of the inverse tableau.
    ///
    /// # Errors
    /// As [`value`](Self::value), and [`Error::Limit`] if the tableau passes 1 GB.
    pub fn gradient(&self, point: &[u8], row: usize) -> Result<Vec<f64>, Error> {
        self.check(point, row)?;
        let points: Vec<_> = point.iter().copied().map(in_every_lane).collect();
        let mut gradient = vec![0.0; point.len()];
        let mut record =
            |parameter: usize, values: &[f64; LANES], _| gradient[parameter] = values[0];
        let first = Lanes::from_fn(|lane| lane == 0);
        Sweep::new(&self.view()?, Simd::detect()).gradients(&points, row, first, &mut record)?;
        Ok(gradient)
    }

    /// The empirical NTK ∇f(x)·∇f(x′) on all rows.
    ///
    /// # Errors
    /// As [`gradient`](Self::gradient).
    pub fn empirical_ntk(&self, point: &[u8]) -> Result<Vec<Vec<f64>>, Error> {
        gram(self.bound.rows(), |rows| rows.iter().map(|&row| self.gradient(point, row)).collect())
    }

    fn check(&self, point: &[u8], row: usize) -> Result<(), Error> {
        Error::check_length("entries of the point", self.bound.parameters(), point.len())?;
        self.bound.check_row(row)
    }
}

/// What each term adds to the value.
fn terms(view: &CliffordView<'_>, point: &[u8], row: usize) -> impl Iterator<Item = f64> {
    let terms = view.bound().observable().terms().iter().enumerate();
    terms.map(move |(term, (coefficient, word))| {
        let mut word = word.clone();
        let sign = view.cone(term).fold(Phase::ONE, |sign, (_, step)| {
            sign * step.preimage(&mut word, row, |parameter| point[parameter])
        });
        coefficient * sign.re() * view.bound().expectation(&word, row)
    })
}
