//! M + s = L D Lᵀ in tiles of a fixed size, so that threads cannot change its bits.
//!
//! L takes the place of the lower tiles of M, and the upper ones stay. So one matrix serves for
//! products with M, and for factors at one shift s after another.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::BlockStructure::UnitTriangularLower;
use faer::linalg::triangular_solve::{
    solve_unit_lower_triangular_in_place, solve_unit_upper_triangular_in_place,
};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Par};
use rayon::prelude::*;

use super::entrywise::{scale_columns, scale_rows};
use super::{Cost, Meter, Result};
use crate::dense::{add_lower_product, add_scaled_product, add_triangular_product, strips};
use crate::{Mat, MatRef};

const TILE: usize = 256;

/// A symmetric matrix M, and the factors of M + s for the latest shift.
#[derive(Debug)]
pub struct Cholesky {
    matrix: Mat<f64>,
    /// The tiles on the diagonal of M.
    corners: Vec<Mat<f64>>,
    /// D.
    pivots: Vec<f64>,
    meter: Meter,
}

impl Cholesky {
    /// The least shift, as a share of the trace, at which any solve keeps six digits, and the
    /// eigenvalues that cannot be told from zero stay out of it.
    pub const LEAST_SHIFT: f64 = 1e-10;

    /// Takes a symmetric matrix, which is not yet factorised.
    pub fn new(matrix: Mat<f64>, meter: &Meter) -> Self {
        let corner = |tile: std::ops::Range<usize>| matrix.get(tile.clone(), tile).to_owned();
        let corners = strips(0..matrix.nrows(), TILE).map(corner).collect();
        Self { matrix, corners, pivots: Vec::new(), meter: meter.clone() }
    }

    /// The factors as a list: for each column, its pivot and then L below the diagonal.
    pub fn packed(&self) -> Vec<f64> {
        let column = |(j, pivot): (usize, &f64)| {
            [*pivot].into_iter().chain(self.matrix.col_as_slice(j)[j + 1..].iter().copied())
        };
        self.pivots.iter().enumerate().flat_map(column).collect()
    }

    /// The factors of a matrix of this `size` that were [`packed`](Self::packed). They only [`solve`](Self::solve),
    /// as M itself is not among them.
    pub fn unpacked(size: usize, mut packed: &[f64], meter: &Meter) -> Result<Self> {
        crate::Error::check_shape("entries of a factor", size * (size + 1) / 2, packed.len())?;
        let (mut matrix, mut pivots) = (Mat::zeros(size, size), Vec::with_capacity(size));
        for j in 0..size {
            let column;
            (column, packed) = packed.split_at(size - j);
            matrix.col_as_slice_mut(j)[j..].copy_from_slice(column);
            pivots.push(column[0]);
        }
        Ok(Self { matrix, corners: Vec::new(), pivots, meter: meter.clone() })
    }

    /// What one factorisation takes, beside the matrix of this `size`.
    pub fn cost(size: usize) -> Cost {
        let numbers = 3.0 * size as f64 * size.min(TILE) as f64;
        Cost { flops: (size as f64).powi(3) / 3.0, numbers }
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.matrix.nrows()
    }

    /// The trace of M.
    pub fn trace(&self) -> f64 {
        self.corners.iter().map(|corner| corner.diagonal().column_vector().sum()).sum()
    }

    /// D. Each entry is what is left of a row's diagonal, given the rows before it.
    pub fn pivots(&self) -> &[f64] {
        &self.pivots
    }

    /// Factorises M + `shift`, and tells whether that is positive definite.
    pub fn factorise(&mut self, shift: f64) -> Result<bool> {
        Ok(self.eliminate(shift)? && self.pivots.iter().all(|&pivot| pivot > 0.0))
    }

    /// Counts the eigenvalues of M above a `level`. By Sylvester's law of inertia, M − level has as
    /// many positive pivots. Its factors stay. It is `None` if a pivot is exactly zero.
    pub fn count_above(&mut self, level: f64) -> Result<Option<usize>> {
        Ok(self
            .eliminate(-level)?
            .then(|| self.pivots.iter().filter(|&&pivot| pivot > 0.0).count()))
    }

    /// Whether the elimination came to its end.
    fn eliminate(&mut self, shift: f64) -> Result<bool> {
        self.restore(shift);
        self.pivots.clear();
        let mut scratch =
            MemBuffer::new(cholesky_in_place_scratch::<f64>(TILE, Par::Seq, Default::default()));
        for tile in strips(0..self.size(), TILE) {
            let left = self.matrix.get_mut(tile.start.., tile.start..);
            let (mut corner, _, mut panel, rest) = left.split_at_mut(tile.len(), tile.len());
            let stack = MemStack::new(&mut scratch);
            let plain = Default::default();
            if cholesky_in_place(corner.rb_mut(), plain, Par::Seq, stack, Default::default())
                .is_err()
            {
                return Ok(false);
            }
            self.pivots.extend(corner.rb().diagonal().column_vector().iter());

            // The panel becomes L D, and then L.
            panel.rb_mut().par_row_chunks_mut(TILE).for_each(|rows| {
                solve_unit_lower_triangular_in_place(corner.rb(), rows.transpose_mut(), Par::Seq);
            });
            let inverses: Vec<f64> = self.pivots[tile.clone()].iter().map(|d| -d.recip()).collect();
            let negated = scale_columns(panel.rb(), &inverses);
            add_lower_product(rest, negated.as_ref(), panel.rb().transpose());
            panel.copy_from(-&negated);
            self.meter.add_product(negated.nrows(), tile.len(), negated.nrows() / 2)?;
        }
        Ok(true)
    }

    /// Puts M + `shift` into the lower tiles.
    fn restore(&mut self, shift: f64) {
        for (tile, saved) in strips(0..self.size(), TILE).zip(&self.corners) {
            let left = self.matrix.get_mut(tile.start.., tile.start..);
            let (mut corner, upper, lower, _) = left.split_at_mut(tile.len(), tile.len());
            corner.copy_from(saved);
            corner.diagonal_mut().column_vector_mut().iter_mut().for_each(|entry| *entry += shift);
            let tiles = lower.par_row_chunks_mut(TILE).zip(upper.rb().par_col_chunks(TILE));
            tiles.for_each(|(mut lower, upper)| lower.copy_from(upper.transpose()));
        }
    }

    /// (M + s)⁻¹ B.
    pub fn solve(&self, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let tiles: Vec<_> = strips(0..self.size(), TILE).collect();
        let mut solution = right.to_owned();
        for tile in &tiles {
            let (corner, panel) =
                self.matrix.get(tile.start.., tile.clone()).split_at_row(tile.len());
            let (mut own, later) = solution.get_mut(tile.start.., ..).split_at_row_mut(tile.len());
            // Columns of the identity begin with zeros.
            if own.norm_max() != 0.0 {
                own.rb_mut().par_col_chunks_mut(TILE).for_each(|columns| {
                    solve_unit_lower_triangular_in_place(corner, columns, Par::Seq);
                });
                add_scaled_product(later, -1.0, panel, own.rb());
            }
        }
        let inverses: Vec<f64> = self.pivots.iter().map(|pivot| pivot.recip()).collect();
        let mut solution = scale_rows(&inverses, solution.as_ref());
        for tile in tiles.iter().rev() {
            let (panel, corner) =
                self.matrix.get(tile.clone(), ..tile.end).split_at_col(tile.start);
            let (earlier, mut own) = solution.get_mut(..tile.end, ..).split_at_row_mut(tile.start);
            own.rb_mut().par_col_chunks_mut(TILE).for_each(|columns| {
                solve_unit_upper_triangular_in_place(corner.transpose(), columns, Par::Seq);
            });
            add_scaled_product(earlier, -1.0, panel.transpose(), own.rb());
        }
        self.meter.add_product(self.size(), self.size(), right.ncols())?;
        Ok(solution)
    }

    /// M B.
    pub fn times(&self, right: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let mut product = Mat::zeros(self.size(), right.ncols());
        let strips = product.as_mut().par_row_chunks_mut(TILE).zip(&self.corners).enumerate();
        strips.for_each(|(number, (mut strip, corner))| {
            let (start, end) = (number * TILE, number * TILE + corner.nrows());
            for (tiles, rows) in [
                (self.matrix.get(..start, start..end).transpose(), right.get(..start, ..)),
                (corner.as_ref(), right.get(start..end, ..)),
                (self.matrix.get(start..end, end..), right.get(end.., ..)),
            ] {
                matmul(strip.rb_mut(), Accum::Add, tiles, rows, 1.0, Par::Seq);
            }
        });
        self.meter.add_product(self.size(), self.size(), right.ncols())?;
        Ok(product)
    }

    /// L D^½ Z, for positive pivots. If Z is white noise, this has the covariance M + s.
    pub fn colour(&self, noise: MatRef<'_, f64>) -> Mat<f64> {
        let roots: Vec<f64> = self.pivots.iter().map(|pivot| pivot.sqrt()).collect();
        let mut coloured = Mat::zeros(self.size(), noise.ncols());
        let (lower, scaled) = (self.matrix.as_ref(), scale_rows(&roots, noise));
        add_triangular_product(coloured.as_mut(), lower, UnitTriangularLower, scaled.as_ref());
        coloured
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Spectrum;
    use crate::dense::gram;
    use crate::solve::Signs;

    #[test]
    fn it_solves_multiplies_and_counts_across_tiles() {
        let (size, rank) = (2 * TILE + 37, 400);
        let mut signs = Signs::default();
        let decay: Vec<f64> = (0..rank).map(|j| 0.97_f64.powi(j)).collect();
        let matrix = gram(scale_columns(signs.draw(size, 400).as_ref(), &decay).as_ref()).unwrap();
        let (spectrum, right) = (Spectrum::new(matrix.as_ref()).unwrap(), signs.draw(size, 3));
        let mut cholesky = Cholesky::new(matrix.clone(), &Meter::default());

        for level in [1e-6, 1e-2, 50.0] {
            let above = spectrum.values().iter().filter(|&&value| value > level).count();
            assert_eq!(cholesky.count_above(level).unwrap(), Some(above));
        }
        assert!(!cholesky.factorise(-1.0).unwrap() && cholesky.factorise(0.5).unwrap());
        let solution = spectrum.solve(right.as_ref(), 0.5).unwrap();
        assert!((cholesky.solve(right.as_ref()).unwrap() - solution).norm_max() < 1e-10);
        assert!((cholesky.times(right.as_ref()).unwrap() - &matrix * &right).norm_max() < 1e-10);
        let identity = Mat::<f64>::identity(size, size);
        let coloured = gram(cholesky.colour(identity.as_ref()).as_ref()).unwrap();
        assert!((coloured - matrix - 0.5 * identity).norm_max() < 1e-10);
    }
}
