//! All eigenvalues and no eigenvector, by way of a band matrix.
//!
//! A reduction straight to tridiagonal form reads the whole matrix once for each row. This one
//! reads it once for each [`WIDTH`] rows, on all threads, and then narrows a band that fits in cache.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::BlockStructure;
use faer::linalg::triangular_solve::solve_unit_lower_triangular_in_place;
use faer::reborrow::ReborrowMut;
use faer::{Accum, Col, Par, Scale, concat};
use rayon::prelude::*;

use super::entrywise::{add_multiple, dot};
use super::{Cost, Meter, Result, System};
use crate::dense::{add_lower_product, add_triangular_product, product};
use crate::eigen::tridiagonal;
use crate::spectrum::settle;
use crate::{Mat, MatRef};

/// The diagonals of the band below the main one.
const WIDTH: usize = 32;

/// The rows of one thread's share of a product.
const STRIP: usize = 256;

/// Narrowing the band takes as long as so many flops of a matrix product, for each two rows.
const NARROWING: f64 = 4000.0;

impl System<'_> {
    /// The eigenvalues of K(X, X) that can be told from zero, largest first.
    pub fn eigenvalues(&self) -> Result<Vec<f64>> {
        let (size, formed) = (self.size() as f64, self.cost());
        self.meter.begin(Cost {
            flops: formed.flops + size * size * (4.0 / 3.0 * size + NARROWING),
            numbers: formed.numbers + 10.0 * size * size.min(WIDTH as f64),
        })?;
        let graded = self.matrix()?;
        let (mut matrix, leading, whole) = match graded.bias_modes()? {
            Some(biases) => (biases.rest(graded.entries), biases.modes.values, biases.norm),
            None => (graded.entries, Vec::new(), 0.0),
        };
        let unit = matrix.norm_max();
        if unit < f64::MIN_POSITIVE {
            return Ok(leading);
        }
        matrix *= Scale(unit.recip());
        let mut values = Band::reduce(matrix, &self.meter)?.eigenvalues(&self.meter)?;
        self.meter.expect(0.0)?;
        settle(&mut values, unit, self.prior.rounding(), whole)?;
        let zero = self.zero_share() * values[0].max(whole);
        values.retain(|&value| value > zero);
        Ok([leading, values].concat())
    }
}

/// The lower part of a symmetric band matrix, with room for twice its width.
struct Band {
    /// Column j holds the entries from row j down.
    columns: Mat<f64>,
}

impl Band {
    /// A band matrix with the eigenvalues of this one.
    fn reduce(mut matrix: Mat<f64>, meter: &Meter) -> Result<Self> {
        let size = matrix.nrows();
        for start in (WIDTH..size).step_by(WIDTH) {
            // Reflections that clear the columns before `start`, below the band.
            let mut normals = Mat::zeros(size - start, WIDTH);
            for j in 0..WIDTH.min(size - start) {
                let column = start - WIDTH + j;
                let normal = reflect_onto_first(&mut matrix.col_as_slice_mut(column)[start + j..]);
                for later in column + 1..start {
                    reflect(&mut matrix.col_as_slice_mut(later)[start + j..], &normal);
                }
                normals.col_as_slice_mut(j)[j..].copy_from_slice(&normal);
            }
            // Their product is Q = 1 − Y Vᵀ, and QᵀAQ = A − V Wᵀ − W Vᵀ.
            let (overlaps, mut mixed) =
                (product(normals.transpose(), normals.as_ref())?, normals.clone());
            solve_unit_lower_triangular_in_place(
                overlaps.as_ref(),
                mixed.as_mut().transpose_mut(),
                Par::Seq,
            );
            let images = symmetric_times(matrix.get(start.., start..), mixed.as_ref());
            let within = product(mixed.transpose(), images.as_ref())?;
            let change = 0.5 * product(normals.as_ref(), within.as_ref())? - images;
            let (left, right) = (concat![[normals, change]], concat![[change, normals]]);
            add_lower_product(matrix.get_mut(start.., start..), left.as_ref(), right.transpose());
            meter.add_product(size - start, size - start, 2 * WIDTH)?;
        }
        let entry =
            |i: usize, j: usize| if i <= WIDTH && j + i < size { matrix[(j + i, j)] } else { 0.0 };
        Ok(Self { columns: Mat::from_fn(2 * WIDTH, size, entry) })
    }

    /// The eigenvalues, largest first.
    fn eigenvalues(mut self, meter: &Meter) -> Result<Vec<f64>> {
        let size = self.columns.ncols();
        for first in 0..size {
            // Clearing a column makes a bulge further down, whose first column is cleared next.
            let mut column = first;
            for start in (first + 1..size).step_by(WIDTH) {
                self.clear(column, start);
                column = start;
            }
            meter.add(2.0 * NARROWING * (size - first) as f64)?;
        }
        let [diagonal, below] = [0, 1].map(|i| Col::from_fn(size, |j| self.columns[(i, j)]));
        tridiagonal(diagonal.as_diagonal(), below.as_diagonal(), None)
    }

    /// Clears a `column` below the row `start`, by a reflection of the rows and columns from there.
    fn clear(&mut self, column: usize, start: usize) {
        let size = self.columns.ncols();
        let (end, bottom) = (size.min(start + WIDTH), size.min(start + 2 * WIDTH));
        let normal = reflect_onto_first(self.entries(column, start, end));
        (column + 1..start).for_each(|later| reflect(self.entries(later, start, end), &normal));

        // As above, A becomes A − v wᵀ − w vᵀ, with w = Av − ½ v vᵀAv.
        let mut change = vec![0.0; bottom - start];
        for (j, &weight) in normal.iter().enumerate() {
            let entries = self.entries(start + j, start + j, bottom);
            add_multiple(&mut change[j..], weight, entries);
            change[j] += dot(&entries[1..normal.len() - j], &normal[j + 1..]);
        }
        let within = dot(&change[..normal.len()], &normal);
        add_multiple(&mut change, -within / 2.0, &normal);
        for (j, &weight) in normal.iter().enumerate() {
            let entries = self.entries(start + j, start + j, bottom);
            add_multiple(entries, -weight, &change[j..]);
            add_multiple(entries, -change[j], &normal[j..]);
        }
    }

    fn entries(&mut self, column: usize, from: usize, to: usize) -> &mut [f64] {
        &mut self.columns.col_as_slice_mut(column)[from - column..to - column]
    }
}

/// Turns a vector onto its first axis. Gives the v of that reflection, 1 − v vᵀ.
fn reflect_onto_first(vector: &mut [f64]) -> Vec<f64> {
    /// The matrix has entries up to 1, so this is far below its rounding, and its square is normal.
    const NOTHING: f64 = 1e-100;
    let length = dot(vector, vector).sqrt().copysign(vector[0]);
    if length.abs() < NOTHING {
        return vec![0.0; vector.len()];
    }
    vector[0] += length;
    let scale = (length * vector[0]).sqrt().recip();
    let normal = vector.iter().map(|entry| entry * scale).collect();
    vector.fill(0.0);
    vector[0] = -length;
    normal
}

fn reflect(vector: &mut [f64], normal: &[f64]) {
    add_multiple(vector, -dot(vector, normal), normal);
}

/// A B, from the lower triangle of a symmetric A.
fn symmetric_times(lower: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    use BlockStructure::{StrictTriangularUpper, TriangularLower};
    let mut product = Mat::zeros(right.nrows(), right.ncols());
    product.as_mut().par_row_chunks_mut(STRIP).enumerate().for_each(|(number, mut strip)| {
        let (start, end) = (number * STRIP, number * STRIP + strip.nrows());
        let (before, after) =
            (lower.get(start..end, ..start), lower.get(end.., start..end).transpose());
        matmul(strip.rb_mut(), Accum::Add, before, right.get(..start, ..), 1.0, Par::Seq);
        matmul(strip.rb_mut(), Accum::Add, after, right.get(end.., ..), 1.0, Par::Seq);
        let (corner, own) = (lower.get(start..end, start..end), right.get(start..end, ..));
        add_triangular_product(strip.rb_mut(), corner, TriangularLower, own);
        add_triangular_product(strip, corner.transpose(), StrictTriangularUpper, own);
    });
    product
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dense::gram;
    use crate::solve::Signs;
    use crate::{Blocks, Spectrum};

    #[test]
    fn the_eigenvalues_are_those_of_the_whole_decomposition() {
        let mut signs = Signs::default();
        let sizes = [
            (1, 1),
            (2, 5),
            (WIDTH, 9),
            (WIDTH + 1, 50),
            (WIDTH + 2, 50),
            (3 * WIDTH, 1),
            (600, 450),
        ];
        let matrices = sizes.map(|(size, rank)| gram(signs.draw(size, rank).as_ref()).unwrap());
        for matrix in matrices.into_iter().chain([Mat::identity(70, 70), Mat::zeros(40, 40)]) {
            let spectrum = Spectrum::new(matrix.as_ref()).unwrap();
            let prior = Blocks::new(matrix.clone(), Mat::zeros(0, matrix.ncols())).unwrap();
            let values = System::new(&prior, &Meter::default()).unwrap().eigenvalues().unwrap();
            assert_eq!(values.len(), spectrum.rank());
            for (found, expected) in values.iter().zip(spectrum.values()) {
                assert!((found - expected).abs() < 1e-13 * values[0], "{found} against {expected}");
            }
        }
    }
}
