//! The training rows in parts, each of which is held out in turn.

use crate::labels::number_classes;
use crate::train::batches::shuffled;
use crate::wording::count;
use crate::{Error, Labels, Result};

const DEFAULT_FOLDS: usize = 5;

#[derive(Debug)]
pub(super) struct Fold {
    /// The rows that are trained on, and those that are scored.
    pub(super) kept: Vec<usize>,
    pub(super) held_out: Vec<usize>,
}

#[derive(Debug, derive_more::Deref)]
pub(super) struct Folds(Vec<Fold>);

impl Folds {
    /// Deals the rows out at random, class after class, so that each fold has its share of each.
    pub(super) fn new(labels: &Labels, wanted: Option<usize>, seed: u64) -> Result<Self> {
        let rows = labels.rows();
        let folds = wanted.unwrap_or(DEFAULT_FOLDS.min(rows).max(2));
        if rows < folds {
            return Err(Error::Data(format!(
                "{} cannot fill {folds} folds; give more rows, or lower the setting `folds`",
                count(rows, "training row")
            )));
        }
        let mut order = shuffled(&Vec::from_iter(0..rows), seed, 0, 0)?;
        if let Labels::Classes(names) = labels {
            let (_, class_of) = number_classes(names);
            order.sort_by_key(|&row| class_of[row]);
        }
        let mut fold_of = vec![0; rows];
        order.iter().enumerate().for_each(|(place, &row)| fold_of[row] = place % folds);
        let fold = |number: usize| {
            let (held_out, kept) = (0..rows).partition(|&row| fold_of[row] == number);
            Fold { kept, held_out }
        };
        Ok(Self((0..folds).map(fold).collect()))
    }

    pub(super) fn count(&self) -> usize {
        self.0.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_is_held_out_once_and_each_fold_has_its_share_of_a_class() {
        let labels = Labels::classes((0..23).map(|row| row < 5));
        let folds = Folds::new(&labels, None, 3).unwrap();
        let mut held_out = Vec::from_iter(folds.iter().flat_map(|fold| fold.held_out.clone()));
        held_out.sort_unstable();
        assert_eq!(held_out, Vec::from_iter(0..23));
        for Fold { kept, held_out } in folds.iter() {
            assert_eq!(held_out.iter().filter(|&&row| row < 5).count(), 1);
            assert_eq!(kept.len() + held_out.len(), 23);
            assert!(kept.iter().all(|row| !held_out.contains(row)));
        }
    }
}
