//! The values of features at the inputs.

use std::ops::Range;
use std::sync::LazyLock;

use clifford_sim::sliced::Simd;
use pauli::Letter;
use qnn_circuit::bound::Column;
use qntk_kernel::Mat;
use qntk_kernel::faer::MatMut;
use rustc_hash::FxHashMap;

use super::feature::{Decoder, Feature};
use super::visible::axis;

/// A product has the same bits at every width, so no request need choose one.
static SIMD: LazyLock<Simd> = LazyLock::new(Simd::detect);

/// Evaluates features on some rows, as the columns of a matrix.
pub(crate) struct Evaluator<'a> {
    sites: &'a [[Column; 3]],
    rows: Vec<usize>,
    /// The expectations that have been needed so far, unpacked.
    factors: FxHashMap<usize, Vec<f64>>,
}

impl<'a> Evaluator<'a> {
    pub(crate) fn new(sites: &'a [[Column; 3]], rows: impl Iterator<Item = usize>) -> Self {
        Self { sites, rows: rows.collect(), factors: FxHashMap::default() }
    }

    /// The features of a group's keys.
    pub(crate) fn keys<'k>(
        &mut self,
        decoder: &Decoder,
        keys: impl ExactSizeIterator<Item = &'k [u64]>,
    ) -> Mat<f64> {
        let [only] = &decoder.members[..] else {
            return self.features(&keys.map(|key| decoder.feature(key)).collect::<Vec<_>>());
        };
        let mut values = Mat::full(self.rows.len(), keys.len(), only.coefficient);
        for (place, key) in keys.enumerate() {
            self.multiply(values.col_as_slice_mut(place), decoder.letters(key));
        }
        values
    }

    fn features(&mut self, features: &[Feature]) -> Mat<f64> {
        let mut values = Mat::zeros(self.rows.len(), features.len());
        self.fill(features, values.as_mut());
        values
    }

    /// Writes the features into the columns of `values`, which are zero and lie in one piece each.
    pub(crate) fn fill<'f>(
        &mut self,
        features: impl IntoIterator<Item = &'f Feature>,
        values: MatMut<'_, f64>,
    ) {
        let mut product = vec![0.0; self.rows.len()];
        for (column, feature) in values.col_iter_mut().zip(features) {
            let sums = column.try_as_col_major_mut().expect("a column is one piece").as_slice_mut();
            let Some(((coefficient, word), others)) = feature.split_first() else { continue };
            sums.fill(*coefficient);
            self.multiply(sums, word.iter());
            for (coefficient, word) in others {
                product.fill(*coefficient);
                self.multiply(&mut product, word.iter());
                sums.iter_mut().zip(&product).for_each(|(sum, product)| *sum += product);
            }
        }
    }

    fn multiply(&mut self, product: &mut [f64], letters: impl Iterator<Item = (usize, Letter)>) {
        for (site, letter) in letters {
            let unpack =
                || self.rows.iter().map(|&row| self.sites[site][axis(letter)].get(row)).collect();
            let factor = self.factors.entry(3 * site + axis(letter)).or_insert_with(unpack);
            SIMD.run(
                #[inline(always)]
                || {
                    product
                        .iter_mut()
                        .zip(&*factor)
                        .for_each(|(product, factor)| *product *= factor)
                },
            );
        }
    }
}

pub(crate) fn evaluate(
    sites: &[[Column; 3]],
    features: &[Feature],
    rows: Range<usize>,
) -> Mat<f64> {
    Evaluator::new(sites, rows).features(features)
}
