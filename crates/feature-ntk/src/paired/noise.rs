//! The sampling noise of a kernel, carried to first order to each row of an audit.

use std::ops::Range;

use qntk_kernel::dense::{add_product, product};
use qntk_kernel::solve::checked_deviations;
use qntk_kernel::solve::entrywise::{products, row_products, scale_rows};
use qntk_kernel::{Mat, MatRef};
use rayon::prelude::*;

use super::model::Model;
use crate::Result;

/// How far each batch of samples moves the figures of some rows, as rows × batches.
pub(super) struct Shifts {
    pub(super) alignment: Mat<f64>,
    /// That of the diagonal of A⁻¹, with its sign reversed.
    pub(super) diagonal: Mat<f64>,
    /// That of the coefficients of each output, with its sign reversed.
    pub(super) coefficients: Vec<Mat<f64>>,
}

impl Shifts {
    pub(super) fn zeros(model: &Model<'_, '_>, rows: usize, batches: usize) -> Self {
        let zeros = Mat::zeros(rows, batches);
        let coefficients = vec![zeros.clone(); model.coefficients.ncols()];
        Self { alignment: zeros.clone(), diagonal: zeros, coefficients }
    }

    /// Adds the noise of some features' weights. The rows of `own` are the uᵢ, and those of `rest`
    /// the vᵢ, in those `columns`.
    pub(super) fn add_features(
        &mut self,
        model: &Model<'_, '_>,
        columns: Range<usize>,
        own: MatRef<'_, f64>,
        rest: MatRef<'_, f64>,
    ) -> Result<()> {
        let deviations = model.deviations.get(columns.clone(), ..);
        add_product(&mut self.alignment, products(own, rest).as_ref(), deviations)?;
        add_product(&mut self.diagonal, products(own, own).as_ref(), deviations)?;
        self.coefficients.par_iter_mut().enumerate().try_for_each(|(output, shifts)| {
            let parameters = &model.parameters.col_as_slice(output)[columns.clone()];
            add_product(shifts, own, scale_rows(parameters, deviations).as_ref())
        })?;
        let sums = deviations.ncols() * (self.coefficients.len() + 2);
        Ok(model.system.meter.add_product(own.nrows(), own.ncols(), sums)?)
    }

    /// The noise of a kernel without features, for the rows from the `first`. `inverse` holds their
    /// columns of A⁻¹, and `queries` those of k(Z, query).
    pub(super) fn of_batches(
        model: &Model<'_, '_>,
        first: usize,
        inverse: MatRef<'_, f64>,
        queries: MatRef<'_, f64>,
    ) -> Result<Self> {
        let (size, rows) = inverse.shape();
        let deviations = checked_deviations(model.system.prior, inverse)?;
        let mut shifts = Self::zeros(model, rows, deviations.len());
        if deviations.is_empty() {
            return Ok(shifts);
        }
        let influence = model.influence(queries)?;
        for (batch, deviation) in deviations.iter().enumerate() {
            let (train, test) = deviation.product.split_at_row(size);
            let [refit, diagonal] = [influence.as_ref(), inverse]
                .map(|left| row_products(left.transpose(), train.transpose()));
            let pulled = product(train.transpose(), model.coefficients.as_ref())?;
            let offsets =
                product(inverse.transpose(), qntk_kernel::rows(&deviation.mean[..size], 1)?)?;
            for i in 0..rows {
                shifts.alignment[(i, batch)] = test[(first + i, i)] - refit[i];
                shifts.diagonal[(i, batch)] = diagonal[i];
                for (coefficients, pulled) in
                    shifts.coefficients.iter_mut().zip(pulled.row(i).iter())
                {
                    coefficients[(i, batch)] = pulled + offsets[(i, 0)];
                }
            }
        }
        model.system.meter.add_product(2 * size, size, rows * deviations.len())?;
        Ok(shifts)
    }
}
