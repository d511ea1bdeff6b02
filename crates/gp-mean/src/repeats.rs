//! Training rows that stand more than once.

use std::collections::{HashMap, HashSet};

use qntk_kernel::MatRef;

/// The rows on which to [choose a ridge](crate::Fit::best_ridge): all but the copies of earlier ones.
///
/// A copy, as from a bootstrap, repeats the noise of its original, and gives it away when that is
/// left out. Equal inputs are no copies if any of their labels differ. Nor are rows of bits, with at
/// most two values in each column, since those repeat by chance.
pub fn rows_without_copies(inputs: MatRef<'_, f64>, labels: MatRef<'_, f64>) -> Vec<usize> {
    let rows = 0..inputs.nrows().min(labels.nrows());
    let has_two_values = |column: usize| {
        let mut others = inputs.col(column).iter().filter(|&&value| value != inputs[(0, column)]);
        others.next().is_none_or(|second| others.all(|value| value == second))
    };
    if (0..inputs.ncols()).all(has_two_values) {
        return rows.collect();
    }
    let firsts = first_equal_rows(inputs);
    let differs = |&row: &usize| labels.row(firsts[row]) != labels.row(row);
    let measured_anew: HashSet<usize> =
        rows.clone().filter(differs).map(|row| firsts[row]).collect();
    rows.filter(|&row| firsts[row] == row || measured_anew.contains(&firsts[row])).collect()
}

/// For each row, the first one that equals it.
pub fn first_equal_rows(matrix: MatRef<'_, f64>) -> Vec<usize> {
    let mut seen = HashMap::new();
    (0..matrix.nrows()).map(|row| *seen.entry(Row { matrix, row }).or_insert(row)).collect()
}

/// A row of a matrix as a key, with −0 equal to 0.
struct Row<'a> {
    matrix: MatRef<'a, f64>,
    row: usize,
}

impl Row<'_> {
    fn bits(&self) -> impl Iterator<Item = u64> {
        self.matrix.row(self.row).iter().map(|value| (value + 0.0).to_bits())
    }
}

impl std::hash::Hash for Row<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.bits().for_each(|bits| state.write_u64(bits));
    }
}

impl PartialEq for Row<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.bits().eq(other.bits())
    }
}

impl Eq for Row<'_> {}
