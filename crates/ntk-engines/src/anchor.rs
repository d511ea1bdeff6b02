//! What makes a sampled kernel one function, on whichever rows it is asked for.
//!
//! Engines look at the rows to decide what is worth drawing. On an *anchored* problem they look only at
//! the training rows, and at a few made-up *witnesses*. Those differ in every column, so that the circuit
//! keeps each gate that a later row of the same kind may need, and no feature vanishes by accident.

use std::ops::Range;
use std::sync::Arc;

use qnn_circuit::Bound;

use crate::Result;
use crate::compiled::Compiled;

/// Up to so many training rows, sums for all pairs are cheap, and features are never thinned.
const FEW_ROWS: usize = 256;

/// So many rows beside the training rows are few, however few those are.
const FEW_OTHERS: usize = 64;

/// The training rows and the witnesses that steer walks and the thinning of features.
const STEERING_ROWS: usize = 24;
const STEERING_WITNESSES: usize = 8;

/// At most so many training rows stand for all.
const TYPICAL_ROWS: usize = 1024;

/// Where the rows of an anchored circuit stand.
#[derive(Clone, Debug)]
pub struct Layout {
    /// So many first rows are those whose kernel is wanted.
    pub rows: usize,
    /// The training rows, which may be among those.
    pub training: Range<usize>,
    /// The witnesses.
    pub witnesses: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Anchor {
    /// The circuit on the rows of the whole layout.
    pub(crate) joint: Arc<Bound>,
    /// The place there of each row of the problem.
    pub(crate) places: Arc<[usize]>,
    pub(crate) training: Range<usize>,
    pub(crate) witnesses: Range<usize>,
    /// What engines have compiled from those two alone, for all problems with this anchor.
    pub(crate) compiled: Arc<Compiled>,
}

impl Anchor {
    pub(crate) fn new(joint: Bound, Layout { rows, training, witnesses }: Layout) -> Self {
        Self {
            joint: joint.into(),
            places: (0..rows).collect(),
            training,
            witnesses,
            compiled: Arc::default(),
        }
    }

    /// Whether the training rows are so many that their features may be thinned.
    pub(crate) fn is_large(&self) -> bool {
        self.training.len() > FEW_ROWS
    }

    /// Whether sums for all pairs of rows would cost much more than features.
    pub(crate) fn has_many_rows(&self) -> bool {
        self.is_large()
            || self.places.len() > self.training.len() + self.training.len().max(FEW_OTHERS)
    }

    /// The pairs of rows that a walk should expect to be added to. The other rows have no say in that.
    pub(crate) fn typical_side(&self) -> usize {
        self.training.len().clamp(FEW_OTHERS, FEW_ROWS)
    }

    /// At `most` so many of the training rows, evenly spread.
    pub(crate) fn some_training_rows(&self, most: usize) -> Vec<usize> {
        spread(self.training.clone(), most)
    }

    /// The circuit on typical training rows.
    pub(crate) fn typical(&self) -> Result<Bound> {
        Ok(self.joint.select(&self.some_training_rows(TYPICAL_ROWS))?)
    }

    /// Some training rows and then some witnesses, and the number of the former.
    pub(crate) fn steering_rows(&self) -> (Vec<usize>, usize) {
        let training = self.some_training_rows(STEERING_ROWS);
        let count = training.len();
        ([training, spread(self.witnesses.clone(), STEERING_WITNESSES)].concat(), count)
    }
}

/// At `most` so many of some `rows`, evenly spread.
///
/// Outputs take turns among the rows, so a stride alone could meet just one of them.
pub(crate) fn spread(rows: Range<usize>, most: usize) -> Vec<usize> {
    let count = rows.len().min(most);
    let stride = rows.len() / count.max(1);
    (0..count).map(|place| rows.start + place * rows.len() / count + place % stride).collect()
}
