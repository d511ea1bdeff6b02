//! What a prediction and the light cones say about how far real training strays from it.

use gp_mean::Effort;
use qnn_circuit::bound::Breadth;
use serde::Serialize;

use super::range::distances;
use crate::matrix::{rms, row_means};
use crate::{Mat, MatRef};

/// A rotation by the angle a departs from its tangent by about this times a², relative to its effect.
/// This and the next are fitted to the tuning cases of `cargo xtask bench regime`.
const CURVATURE: f64 = 0.2;

/// The kernel of few light cones changes in first order, by about this times a over their number.
const NARROWNESS: f64 = 0.6;

/// Near a stationary point, the real move outgrows the predicted one by about this times the square
/// of the instability.
const ESCAPE: f64 = 0.5;

/// The numbers behind a [`Regime`](crate::Regime). They need no simulation of a network.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Signals {
    /// The rms angle, in radians, by which training must turn the rotations that do the work.
    pub angle: f64,
    /// The fitted degrees of freedom tr(K g(K)), over the parameters that share the work. Behind a
    /// readout those are the weights of one output.
    pub crowding: f64,
    /// About how many light cones share the work without sharing parameters.
    pub cones: f64,
    /// The rms change that training makes to the mean output, over the rms label. The constant that a
    /// bias would learn by itself does not count.
    pub change: f64,
    /// The predicted output that lies furthest out, as a multiple of the observable's range. No
    /// network gives more than 1.
    pub overreach: f64,
    /// How far the change of the gradients along the predicted move would move the parameters on, as
    /// a multiple of that move. From about 1 on, the networks start near a stationary point and leave
    /// it. It is `None` for uniform starts, and where the other signals already rule out `lazy`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instability: Option<f64>,
    /// The gap to real training that these suggest: the rms distance of the means, over the rms
    /// label. It is a rule of thumb, and no bound.
    pub expected_gap: f64,
}

/// What the verdict reads of a prediction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Learnt<'a> {
    pub(crate) effort: Effort,
    pub(crate) labels: MatRef<'a, f64>,
    pub(crate) training_loss: f64,
    /// The mean on the training rows before training.
    pub(crate) initial_on_training_rows: MatRef<'a, f64>,
    /// The mean on the test rows, before and after training.
    pub(crate) before: MatRef<'a, f64>,
    pub(crate) after: MatRef<'a, f64>,
}

impl Learnt<'_> {
    /// The rms change that the circuit makes to the mean output. What a bias would learn by itself,
    /// it learns in real networks too.
    fn change(&self, has_bias: bool) -> f64 {
        if self.after.nrows() == 0 {
            return self.effort.squared_change.sqrt();
        }
        let (change, wanted) =
            (self.after - self.before, self.labels - self.initial_on_training_rows);
        let offsets = row_means(wanted.transpose());
        let beyond =
            Mat::from_fn(change.nrows(), change.ncols(), |i, j| change[(i, j)] - offsets[j]);
        let whole = rms(change.as_ref());
        if has_bias { whole.min(rms(beyond.as_ref())) } else { whole }
    }

    /// The rms label. Labels that are all zero give no unit, and the `change` stands in.
    fn unit(&self, change: f64) -> f64 {
        Some(rms(self.labels)).filter(|&unit| unit > 0.0).unwrap_or(change)
    }
}

impl Signals {
    pub(crate) fn new(breadth: &Breadth, learnt: Learnt<'_>) -> Self {
        let Learnt { effort, labels, after, .. } = learnt;
        let change = learnt.change(breadth.has_bias);
        // No real output lies beyond the observable's range, so this much of a gap is certain.
        let distances = distances(breadth, after);
        let beyond = |row, output| (distances[(row, output)] - breadth.reach).max(0.0);
        let excess = rms(Mat::from_fn(after.nrows(), after.ncols(), beyond).as_ref());
        let unit = learnt.unit(change);

        let mut signals = Self {
            angle: turn(breadth, effort.squared_move, labels.ncols()),
            crowding: ratio(
                effort.degrees_of_freedom,
                breadth.readout.unwrap_or(breadth.parameters),
            ),
            cones: ratio(breadth.parameters, breadth.cone),
            change: ratio(change, unit),
            overreach: overreach(breadth, after),
            instability: None,
            expected_gap: 0.0,
        };
        // At worst, all that was predicted to be learnt is wrong.
        let bend = signals.bend_by_curvature() + signals.bend_by_narrowness();
        signals.expected_gap = (signals.change * bend / (1.0 + bend)).max(ratio(excess, unit));
        signals
    }

    /// Adds what goes wrong where all networks start near one point, with this `instability`.
    pub(crate) fn add_narrow_start(
        &mut self,
        instability: f64,
        breadth: &Breadth,
        learnt: Learnt<'_>,
    ) {
        // The second derivative of a term by an angle is minus the term. Wide starts average that
        // away, as they do the output itself, but narrow ones all bend the same way.
        let initial = learnt.initial_on_training_rows;
        let off_centre =
            Mat::from_fn(initial.nrows(), initial.ncols(), |i, j| initial[(i, j)] - breadth.centre);
        let common_bend = self.angle * self.angle * rms(off_centre.as_ref());
        self.expected_gap += ratio(common_bend, learnt.unit(common_bend));

        // Networks that leave their start may go on to fit all that the prediction leaves.
        let entries = (learnt.labels.nrows() * learnt.labels.ncols()) as f64;
        let left = (2.0 * learnt.training_loss / entries).sqrt();
        let at_stake = self.change.max(ratio(left, learnt.unit(left)));
        self.instability = Some(instability);
        let escape = ESCAPE * instability * instability;
        self.expected_gap += at_stake * escape / (1.0 + escape);
    }

    /// The share of the change that goes wrong since rotations are not linear.
    pub(super) fn bend_by_curvature(&self) -> f64 {
        CURVATURE * self.angle * self.angle
    }

    /// The share that goes wrong since few light cones cannot average each other out.
    pub(super) fn bend_by_narrowness(&self) -> f64 {
        NARROWNESS * ratio(self.angle, self.cones)
    }
}

/// The rms angle by which the rotations turn, if the parameters of one network make this
/// `squared_move` for labels of so many `columns`.
pub(super) fn turn(breadth: &Breadth, squared_move: f64, columns: usize) -> f64 {
    // Behind a readout, one circuit does the work of all outputs.
    let shared = if breadth.readout.is_some() { columns as f64 } else { 1.0 };
    ratio(shared * squared_move * breadth.squared_scale, breadth.parameters).sqrt()
}

/// The value that lies furthest from the middle of the observable's range, in units of its reach.
pub(super) fn overreach(breadth: &Breadth, values: MatRef<'_, f64>) -> f64 {
    ratio(distances(breadth, values).norm_max(), breadth.reach)
}

/// A quotient that is always a number. It is 0 if the numerator is, and else at most 10¹⁰⁰.
fn ratio(numerator: f64, denominator: f64) -> f64 {
    const LARGEST: f64 = 1e100;
    if numerator == 0.0 { 0.0 } else { (numerator / denominator).min(LARGEST) }
}
