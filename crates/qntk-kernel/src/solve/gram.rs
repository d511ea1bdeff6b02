//! The Gram matrix of the features, with a fast path for those that are signs.
//!
//! Under a basis encoding every Pauli feature is ±1. The inner product of two such columns is
//! their length less twice the number of places where they differ, which bit counts give exactly.

use rayon::prelude::*;

use super::Result;
use super::stream::{LONGEST, Stream};
use crate::Mat;
use crate::dense::add_lower_product;

const LIMB_BITS: usize = u64::BITS as usize;

/// The lower triangle of diag(s) ΦᵀΦ diag(s).
pub(super) fn lower_gram(features: &Stream<'_>, scales: &[f64]) -> Result<Mat<f64>> {
    let size = features.columns();
    let mut lower = Mat::zeros(size, size);
    for block in features.blocks() {
        let (rows, block) = block?;
        let signs = (0..size).into_par_iter().map(|j| Signs::new(block.col_as_slice(j)));
        match signs.collect::<Option<Vec<_>>>() {
            Some(signs) => add_sign_products(&mut lower, &signs, rows.len()),
            None => add_lower_product(lower.as_mut(), block.transpose(), block.as_ref()),
        }
        features.meter.add_product(size, rows.len(), size / 2)?;
    }
    for (j, right) in scales.iter().enumerate() {
        let sums = lower.col_as_slice_mut(j).iter_mut().zip(scales).skip(j);
        sums.for_each(|(sum, left)| *sum *= left * right);
    }
    Ok(lower)
}

/// A column of one block whose entries all have the same size.
struct Signs {
    size: f64,
    /// One bit for each entry.
    negative: [u64; LONGEST / LIMB_BITS],
}

impl Signs {
    fn new(column: &[f64]) -> Option<Self> {
        let size = column.first()?.abs();
        if column.iter().any(|value| value.abs() != size) {
            return None;
        }
        let mut negative = [0; LONGEST / LIMB_BITS];
        for (limb, values) in negative.iter_mut().zip(column.chunks(LIMB_BITS)) {
            let signs = values.iter().map(|value| u64::from(value.is_sign_negative()));
            *limb = signs.fold(0, |limb, sign| limb << 1 | sign);
        }
        Some(Self { size, negative })
    }

    fn differences(&self, other: &Self, limbs: usize) -> u64 {
        let counts =
            self.negative[..limbs].iter().zip(&other.negative).map(|(a, b)| (a ^ b).count_ones());
        // An overflow check would keep this loop from being vectorised.
        counts.map(u64::from).fold(0, u64::wrapping_add)
    }
}

fn add_sign_products(lower: &mut Mat<f64>, columns: &[Signs], rows: usize) {
    lower.par_col_iter_mut().zip(columns).enumerate().for_each(|(j, (sums, right))| {
        for (sum, left) in sums.iter_mut().zip(columns).skip(j) {
            let agreement =
                rows as f64 - 2.0 * left.differences(right, rows.div_ceil(LIMB_BITS)) as f64;
            *sum += left.size * right.size * agreement;
        }
    });
}
