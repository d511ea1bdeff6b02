use std::ops::Range;
use std::sync::Arc;

use qntk_kernel::{Deviation, MatRef, Prior};

use crate::features::expansion::Expansion;
use crate::features::feature::Decoder;
use crate::features::merged::Merged;
use crate::features::prior::FeaturePrior;
use crate::features::visible;
use crate::{Matrices, Mean, Result, Solution};

/// The result of paths, exact or sampled. Matrices are formed only on request.
#[derive(Debug)]
pub(crate) struct PathSolution {
    pub(crate) expansion: Expansion,
    pub(super) mean: Mean,
    /// The seed of the deviations that stand for the sampling noise.
    pub(super) seed: u64,
}

impl PathSolution {
    pub(super) fn merged(&self) -> Merged {
        let shown: Vec<_> = self.expansion.readout.sites.iter().map(visible::of_site).collect();
        self.expansion.merge(self.seed, &shown)
    }

    fn prior(&self, train: usize) -> FeaturePrior {
        let sites: Arc<[_]> = self.expansion.readout.sites.as_slice().into();
        FeaturePrior::new(self.merged(), sites, self.mean.values.clone(), train)
    }
}

impl Solution for PathSolution {
    fn mean(&self) -> &Mean {
        &self.mean
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Matrices> {
        self.expansion.block(rows, columns)
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>> {
        Ok(self.prior(vectors.nrows()).deviations(vectors)?)
    }

    fn feature_prior(&self, train_rows: usize) -> Option<Box<dyn Prior>> {
        Some(Box::new(self.prior(train_rows)))
    }

    fn bytes(&self) -> u64 {
        let readout = &self.expansion.readout;
        let table = |(table, group): (&Vec<_>, &Decoder)| {
            size_of_val(&table[..]) + table.len() * group.spilled_bytes()
        };
        let sites = readout.sites.iter().flatten().map(|column| size_of_val(column.values()));
        let tables =
            self.expansion.parts().flat_map(|part| part.tables.iter().zip(&readout.groups));
        tables.map(table).chain(sites).sum::<usize>() as u64
    }

    fn features(&self) -> usize {
        self.expansion.tables.iter().map(Vec::len).sum()
    }
}
