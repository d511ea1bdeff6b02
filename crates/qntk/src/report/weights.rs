//! Trained weights, as the summaries and the tables of `train` and `minimize` give them.

use super::summary::{SHOWN, cells};
use super::{Column, Sheet, Summary};
use crate::Mat;
use crate::weights::{NAME_COLUMN, Start, column_name};
use crate::wording::value;

pub(super) struct Trained<'a> {
    /// A row for each start, with one network after the other.
    pub(super) theta: &'a Mat<f64>,
    pub(super) best_start: usize,
    /// Those of the weights of one network.
    pub(super) names: &'a [String],
    /// Those of the networks, if there are several.
    pub(super) networks: &'a [String],
}

impl Trained<'_> {
    /// A row for each weight, and a column for each network of each start. Of several starts, the best
    /// stands once more at the end.
    pub(super) fn sheet(&self) -> Sheet<'static> {
        let (mut sheet, starts) = (Sheet::default(), self.theta.nrows());
        sheet.add(NAME_COLUMN, Column::Text(self.names.to_vec()));
        let numbered = (0..starts).map(|start| (start, self.kind(start)));
        for (start, kind) in numbered.chain((starts > 1).then_some((self.best_start, Start::Best)))
        {
            for network in 0..self.theta.ncols() / self.names.len() {
                sheet.numbers(self.heading(network, kind), self.of(start, network));
            }
        }
        sheet
    }

    /// Adds the first weights of the best start.
    pub(super) fn add_to(&self, summary: &mut Summary) {
        let header = cells![NAME_COLUMN, self.heading(0, self.kind(self.best_start))];
        let (theta, shown) = (self.of(self.best_start, 0), self.names.len().min(SHOWN));
        let rows =
            self.names[..shown].iter().zip(theta).map(|(name, weight)| cells![name, value(weight)]);
        let total = self.theta.nrows() * self.theta.ncols();
        let part = (total > shown).then(|| format!("{shown} of {total}"));
        summary.excerpt("Trained parameters", part, [header].into_iter().chain(rows));
    }

    /// The number of starts, their seed, and which is the best.
    pub(super) fn describe_starts(&self, seed: u64) -> String {
        match self.theta.nrows() {
            1 => format!("1, seed {seed}"),
            starts => format!("{starts}, seed {seed}; number {} is the best", self.best_start),
        }
    }

    fn kind(&self, start: usize) -> Start {
        if self.theta.nrows() > 1 { Start::Number(start) } else { Start::Only }
    }

    fn heading(&self, network: usize, start: Start) -> String {
        column_name(self.networks.get(network), start)
    }

    fn of(&self, start: usize, network: usize) -> Vec<f64> {
        let each = self.names.len();
        self.theta.row(start).subcols(network * each, each).iter().copied().collect()
    }
}
