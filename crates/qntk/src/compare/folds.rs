//! The training rows in parts, each of which is held out in turn.

use gp_mean::first_equal_rows;

use crate::labels::number_classes;
use crate::train::batches::shuffled;
use crate::wording::{count, quote};
use crate::{Error, Labels, Mat, Result, Split};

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
    /// Deals the training rows out at random, class after class, so that each fold has its share of each.
    /// The copies of a row go where it goes.
    pub(super) fn new(split: Split<'_>, wanted: Option<usize>, seed: u64) -> Result<Self> {
        let (rows, class_of) = (split.train.nrows(), classes(split.labels)?);
        let original_of = first_equal_rows(with_labels(split, &class_of).as_ref());
        let originals = Vec::from_iter((0..rows).filter(|&row| original_of[row] == row));
        let folds = wanted.unwrap_or(originals.len().clamp(2, DEFAULT_FOLDS));
        if originals.len() < folds {
            return Err(Error::Data(format!(
                "{} cannot fill {folds} folds; give more rows, or lower the setting `folds`",
                count(originals.len(), "different training row")
            )));
        }
        let mut order = shuffled(&originals, seed, 0, 0)?;
        order.sort_by_key(|&row| class_of[row]);
        let mut fold_of = vec![0; rows];
        order.iter().enumerate().for_each(|(place, &row)| fold_of[row] = place % folds);
        let fold = |number: usize| {
            let (held_out, kept) = (0..rows).partition(|&row| fold_of[original_of[row]] == number);
            Fold { kept, held_out }
        };
        Ok(Self((0..folds).map(fold).collect()))
    }

    pub(super) fn count(&self) -> usize {
        self.0.len()
    }
}

/// Each training row, followed by its labels or the number of its class.
fn with_labels(split: Split<'_>, class_of: &[usize]) -> Mat<f64> {
    let (train, data) = (split.train, split.train.ncols());
    let columns = data + split.labels.outputs().unwrap_or(1);
    Mat::from_fn(train.nrows(), columns, |row, column| match split.labels {
        _ if column < data => train[(row, column)],
        Labels::Values(values) => values[(row, column - data)],
        Labels::Classes(_) => class_of[row] as f64,
    })
}

/// The number of each row's class. Labels that are numbers count as one class.
fn classes(labels: &Labels) -> Result<Vec<usize>> {
    let Labels::Classes(names) = labels else { return Ok(vec![0; labels.rows()]) };
    match number_classes(names) {
        (classes, _) if classes.len() == 1 => Err(Error::Data(format!(
            "every training row has the class {}, so all candidates would be right; give rows of another",
            quote(&classes[0])
        ))),
        (_, class_of) => Ok(class_of),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(rows: &Mat<f64>, labels: &Labels) -> Result<Folds> {
        Folds::new(Split::new(rows.as_ref(), labels, rows.subrows(0, 0))?, None, 3)
    }

    #[test]
    fn copies_of_a_row_are_held_out_together() {
        let rows = Mat::from_fn(30, 1, |row, _| (row % 3) as f64);
        let folds = of(&rows, &Labels::Values(rows.clone())).unwrap();
        assert_eq!(folds.count(), 3);
        for Fold { held_out, .. } in folds.iter() {
            assert!(held_out.len() == 10 && held_out.iter().all(|row| row % 3 == held_out[0] % 3));
        }
        assert!(of(&rows, &Labels::classes(["a"; 30])).unwrap_err().to_string().contains("every"));
    }

    #[test]
    fn each_row_is_held_out_once_and_each_fold_has_its_share_of_a_class() {
        let labels = Labels::classes((0..23).map(|row| row < 5));
        let folds = of(&Mat::from_fn(23, 1, |row, _| row as f64), &labels).unwrap();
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
