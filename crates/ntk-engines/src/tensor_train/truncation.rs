//! Applies a layer to a train and truncates the result, without ever forming it.
//!
//! The product has the bonds of the train times the blocks of the layer, which can be thousands.
//! A pass to the right keeps a few combinations of the letters on the left of each cut, chosen by
//! a randomised range finder. A pass to the left then takes each core from the singular vectors
//! of what those combinations see. With enough combinations this is truncation by SVD.

use std::sync::Arc;

use clifford_sim::sliced::Simd;
use qntk_kernel::faer::diag::Diag;
use qntk_kernel::faer::dyn_stack::{MemBuffer, MemStack};
use qntk_kernel::faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflection_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
};
use qntk_kernel::faer::linalg::qr::no_pivoting::factor::{qr_in_place, qr_in_place_scratch};
use qntk_kernel::faer::linalg::svd::{ComputeSvdVectors, svd, svd_scratch};
use qntk_kernel::faer::{Conj, MatMut, Par};
use qntk_kernel::{Mat, MatRef};
use rand::RngExt;

use super::environment::{Environment, Heading, product};
use super::meter::{self, DECOMPOSITION, DENSE, TrainMeter};
use super::site::Site;
use super::train::{Core, Scaled, Train};
use crate::{Purpose, Result, stream};

/// The reflections of a QR decomposition that are applied together.
const REFLECTIONS: usize = 8;

/// How finely a train is truncated.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    /// Singular values below this share of the largest are dropped.
    pub(super) tolerance: f64,
    /// The combinations that the first pass keeps, and so the most that a bond can be.
    pub(super) width: usize,
}

impl Level {
    /// From coarse to fine. The widths are a quarter above the bonds that deep brickwork needs.
    pub(super) const ALL: [Self; 9] = [
        Self { tolerance: 1e-3, width: 16 },
        Self { tolerance: 1e-4, width: 28 },
        Self { tolerance: 1e-5, width: 44 },
        Self { tolerance: 1e-6, width: 68 },
        Self { tolerance: 1e-7, width: 100 },
        Self { tolerance: 1e-8, width: 150 },
        Self { tolerance: 1e-9, width: 230 },
        Self { tolerance: 1e-10, width: 350 },
        Self { tolerance: 1e-12, width: 530 },
    ];
}

/// Truncates at one level.
pub(super) struct Truncator {
    level: Level,
    /// The random columns of the range finder, as far as they have been needed.
    noise: Vec<f64>,
    simd: Simd,
    /// As [`Train::dropped`], for the train at hand.
    dropped: f64,
}

impl Truncator {
    pub(super) fn new(level: Level, simd: Simd) -> Self {
        Self { level, noise: Vec::new(), simd, dropped: 0.0 }
    }

    /// The train after these sites. All its cores but the first have orthonormal rows.
    pub(super) fn apply(
        &mut self,
        train: &Train,
        sites: &[Arc<Site>],
        meter: &mut TrainMeter<'_>,
    ) -> Result<Train> {
        self.dropped = train.dropped;
        let mut sketches = self.sketches(train, sites, meter)?;
        let (mut cores, mut exponent) = (Vec::with_capacity(sites.len()), train.exponent);
        let mut right = Environment::start(1, sites[sites.len() - 1].blocks[1]);
        for (core, site) in train.cores.iter().zip(sites).rev() {
            let Some(left) = sketches.pop() else { break };
            let (core, rows) = (core.mirrored(), right.lanes * site.slices);
            meter.spend(
                meter::step(right.lanes, &core, site)
                    + decomposition(rows, left.lanes, left.matrix().ncols(), 3.0),
            )?;
            let passed = right.through(&core).across(site, Heading::Left, self.simd).rescaled(0);
            let (seen, scale) = passed.meet(&left);
            let mut new = Core { bonds: [right.lanes, 1], slices: site.slices, values: seen };
            if sketches.is_empty() {
                exponent += scale;
            } else {
                let seen = MatRef::from_column_major_slice(&new.values, rows, left.lanes);
                new.values = self.leading_vectors(seen)?;
                new.bonds[1] = new.values.len() / rows;
                right = passed.project(new.tall());
            }
            cores.push(new.mirrored());
        }
        cores.reverse();
        // The other cores are orthonormal, so the first holds the norm.
        let norm = Scaled { value: cores[0].wide().norm_l2(), exponent };
        let peak = Scaled::largest([train.peak, norm].into_iter());
        Ok(Train { cores, exponent, dropped: self.dropped, peak })
    }

    /// The environment on the left of each core.
    fn sketches(
        &mut self,
        train: &Train,
        sites: &[Arc<Site>],
        meter: &mut TrainMeter<'_>,
    ) -> Result<Vec<Environment>> {
        let (mut sketches, mut bytes) =
            (vec![Environment::start(1, sites[0].blocks[0])], 2 * train.bytes());
        for (place, (core, site)) in train.cores.iter().zip(sites).take(sites.len() - 1).enumerate()
        {
            let left = &sketches[place];
            let (rows, columns) = (left.lanes * site.slices, site.blocks[1] * core.bonds[1]);
            let kept = self.level.width.min(columns).min(rows);
            bytes += size_of::<f64>() * kept * columns;
            meter.hold(bytes + 3 * size_of::<f64>() * rows * columns)?;
            meter.spend(
                meter::step(left.lanes, core, site) + decomposition(rows, kept, columns, 1.0),
            )?;
            let passed = left.through(core).across(site, Heading::Right, self.simd).rescaled(0);
            sketches.push(if kept == rows {
                passed
            } else if kept == columns {
                passed.project(orthonormal(passed.matrix().to_owned().as_mut()).as_ref())
            } else {
                let mut range = product(passed.matrix(), self.noise(columns, kept));
                let range = MatMut::from_column_major_slice_mut(&mut range, rows, kept);
                passed.project(orthonormal(range).as_ref())
            });
        }
        Ok(sketches)
    }

    /// The left singular vectors down to the tolerance, one after
    /// another. There is at least one.
    fn leading_vectors(&mut self, matrix: MatRef<'_, f64>) -> Result<Vec<f64>> {
        let (rows, columns) = matrix.shape();
        if matrix.norm_max() == 0.0 {
            return Ok(vec![0.0; rows]);
        }
        let (mut values, mut vectors) =
            (Diag::zeros(rows.min(columns)), Mat::zeros(rows, rows.min(columns)));
        let (left, right) = (ComputeSvdVectors::Thin, ComputeSvdVectors::No);
        let scratch = svd_scratch::<f64>(rows, columns, left, right, Par::Seq, Default::default());
        let mut scratch = MemBuffer::new(scratch);
        let (left, stack) = (Some(vectors.as_mut()), MemStack::new(&mut scratch));
        svd(matrix, values.as_mut(), left, None, Par::Seq, stack, Default::default())
            .map_err(|_| qntk_kernel::Error::NoConvergence)?;
        let kept = (0..values.dim())
            .take_while(|&index| values[index] > self.level.tolerance * values[0])
            .count();
        // Where the first pass had no room to spare, it may have lost values as large as the last.
        if kept < values.dim() || kept == self.level.width {
            self.dropped = self.dropped.max(values[kept.min(values.dim() - 1)] / values[0]);
        }
        Ok((0..kept).flat_map(|index| vectors.col_as_slice(index)).copied().collect())
    }

    fn noise(&mut self, rows: usize, columns: usize) -> MatRef<'_, f64> {
        if self.noise.len() < rows * columns {
            let mut random = stream(0, Purpose::Sketches, self.level.width, 0);
            self.noise = (0..(rows * columns).next_power_of_two())
                .map(|_| random.random::<f64>() - 0.5)
                .collect();
        }
        MatRef::from_column_major_slice(&self.noise[..rows * columns], rows, columns)
    }
}

/// The cost of finding `kept` columns for the range of a matrix and of projecting on them, with a
/// decomposition that takes `effort` times as long as QR.
fn decomposition(rows: usize, kept: usize, columns: usize, effort: f64) -> f64 {
    (rows * kept) as f64
        * (2.0 * DENSE * columns as f64 + effort * DECOMPOSITION * kept.min(rows) as f64)
}

/// Orthonormal columns whose span holds those of a tall matrix, which is overwritten.
fn orthonormal(mut matrix: MatMut<'_, f64>) -> Mat<f64> {
    let (rows, columns) = matrix.shape();
    let block = REFLECTIONS.min(columns);
    let mut factors = Mat::zeros(block, columns);
    let scratch = qr_in_place_scratch::<f64>(rows, columns, block, Par::Seq, Default::default());
    let mut scratch = MemBuffer::new(scratch.or(reflection_scratch::<f64>(rows, block, columns)));
    let stack = MemStack::new(&mut scratch);
    qr_in_place(matrix.as_mut(), factors.as_mut(), Par::Seq, stack, Default::default());
    let mut basis = Mat::identity(rows, columns);
    reflect(matrix.as_ref(), factors.as_ref(), Conj::No, basis.as_mut(), Par::Seq, stack);
    basis
}
