//! The rows that are bound beside the inputs, so that a fit's kernel is one function.
//!
//! The engines then steer by the training rows alone. But a circuit is also simplified at the rows that it is
//! given: a gate goes whose angle is zero in all of them. So a few made-up *witnesses* vary every column, in
//! the widest way that the model takes and that leaves its class as it is.

use ntk_engines::{Layout, Purpose, stream};
use qnn_circuit::bound::{FixedGates, Survey};
use qnn_circuit::{Class, Model};
use qntk_kernel::{Mat, MatRef, dense};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use crate::Result;

/// Two columns of bits agree in all of so many witnesses once in 16,000 times.
const WITNESSES: usize = 16;

/// So many training rows show the class of the circuit.
const TRIED_ROWS: usize = 64;

/// A column gives at most so many of its values to a pool.
const POOLED_VALUES: usize = 64;

/// The inputs, then the training rows unless those begin them, and then the witnesses.
pub(crate) struct Joint {
    pub(crate) rows: Mat<f64>,
    layout: Layout,
}

impl Joint {
    pub(crate) fn new(
        model: &Model,
        inputs: MatRef<'_, f64>,
        training: MatRef<'_, f64>,
    ) -> Result<Self> {
        let (count, witnesses) = (training.nrows(), witnesses(model, training));
        let leads = count <= inputs.nrows() && inputs.get(..count, ..) == training;
        let (first, beside) = match leads {
            true => (0, witnesses),
            false => (inputs.nrows(), dense::stack(training, witnesses.as_ref())?),
        };
        let rows = dense::stack(inputs, beside.as_ref())?;
        let layout = Layout {
            rows: inputs.nrows(),
            training: first..first + count,
            witnesses: rows.nrows() - WITNESSES..rows.nrows(),
        };
        Ok(Self { rows, layout })
    }

    /// The layout of a circuit that is bound to so many `rows`: one for each input and output.
    pub(crate) fn layout(&self, rows: usize) -> Layout {
        let (Layout { rows: own, training, witnesses }, outputs) =
            (&self.layout, rows / self.rows.nrows());
        let [training, witnesses] =
            [training, witnesses].map(|part| part.start * outputs..part.end * outputs);
        Layout { rows: own * outputs, training, witnesses }
    }
}

/// How the witnesses vary a column, from the widest way to the narrowest.
#[derive(Clone, Copy)]
enum Variety {
    /// Within its range, or within that of all columns if it is constant.
    Real,
    /// The same, but a column of two values keeps to those, and a constant one takes those of such columns.
    RealOrBits,
    /// Among its values, or among those of all columns if it is constant.
    Pooled,
    /// Among its own values.
    Own,
}

/// The different values of a column, in order.
#[derive(Clone, Default)]
struct Values(Vec<f64>);

impl Values {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        // Adding zero turns −0 into 0.
        let mut all = Vec::from_iter(values.map(|value| value + 0.0));
        all.sort_unstable_by(f64::total_cmp);
        all.dedup();
        Self(all)
    }

    /// A few of them, with the least and the largest.
    fn some(&self) -> impl Iterator<Item = f64> {
        self.0.iter().step_by(self.0.len().div_ceil(POOLED_VALUES)).chain(self.0.last()).copied()
    }

    /// The first two witnesses take the least and the largest, so that no column is constant by chance.
    fn pick(&self, witness: usize, random: &mut ChaCha8Rng) -> f64 {
        match witness {
            0 => self.0[0],
            1 => self.0[self.0.len() - 1],
            _ => self.0[random.random_range(0..self.0.len())],
        }
    }

    fn within(&self, random: &mut ChaCha8Rng) -> f64 {
        let share: f64 = random.random();
        (1.0 - share) * self.0[0] + share * self.0[self.0.len() - 1]
    }
}

/// Witnesses for at least one `training` row. If the model takes none that are made up, they are copies.
fn witnesses(model: &Model, training: MatRef<'_, f64>) -> Mat<f64> {
    let spread = |count: usize| {
        Mat::from_fn(count, training.ncols(), |i, j| training[(i * training.nrows() / count, j)])
    };
    let tried = spread(TRIED_ROWS.min(training.nrows()));
    let Some(own) = difficulty(model, tried.as_ref()) else { return spread(WITNESSES) };

    let columns =
        Vec::from_iter(training.col_iter().map(|column| Values::of(column.iter().copied())));
    let pool = |takes: fn(&Values) -> bool| {
        Values::of(columns.iter().filter(move |values| takes(values)).flat_map(Values::some))
    };
    let (all, bits) = (pool(|_| true), pool(|values| values.0.len() == 2));
    let made = |variety: Variety| {
        let mut random = stream(0, Purpose::Witnesses, 0, 0);
        Mat::from_fn(WITNESSES, columns.len(), |witness, column| {
            let (own, random) = (&columns[column], &mut random);
            match (variety, own.0.len()) {
                (Variety::Real, 1) => all.within(random),
                (Variety::Real, _) | (Variety::RealOrBits, 3..) => own.within(random),
                (Variety::RealOrBits, 1) if !bits.0.is_empty() => bits.pick(witness, random),
                (Variety::Pooled, 1) => all.pick(witness, random),
                (Variety::RealOrBits | Variety::Pooled | Variety::Own, _) => {
                    own.pick(witness, random)
                }
            }
        })
    };
    let suits = |witnesses: &Mat<f64>| {
        let both = dense::stack(tried.as_ref(), witnesses.as_ref());
        both.is_ok_and(|both| difficulty(model, both.as_ref()) == Some(own))
    };
    let varieties = [Variety::Real, Variety::RealOrBits, Variety::Pooled, Variety::Own];
    varieties.into_iter().map(made).find(suits).unwrap_or_else(|| spread(WITNESSES))
}

/// The class of a model on some rows, and whether one Pauli path serves them all. There is none if it refuses them.
fn difficulty(model: &Model, rows: MatRef<'_, f64>) -> Option<(Class, bool)> {
    let bound = Survey::new(model, &rows).ok()?.bound;
    Some((bound.class(), matches!(bound.facts().fixed_gates, FixedGates::Flips)))
}
