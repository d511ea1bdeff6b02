//! The part of a train and a layer on one side of a cut, contracted with some test vectors.
//!
//! Truncation, the kernel and the gradient variances all move an environment along the line. They differ
//! in the test vectors, the *lanes*: a basis, pairs of inputs, or the bonds of another train.

use clifford_sim::sliced::Simd;
use qntk_kernel::MatRef;
use qntk_kernel::faer::linalg::matmul::matmul;
use qntk_kernel::faer::{Accum, MatMut, Par};

use super::site::Site;
use super::train::{Core, Scaled, exponent_of, power_of_two};

/// A block is rescaled once its largest value is this many binary digits from 1. That leaves room
/// for any one step.
const DRIFT: i64 = 64;

/// Stands for the scale of a block that is zero, and is below all others.
const NO_SCALE: i64 = i64::MIN;

/// The way along the line in which an environment moves.
#[derive(Clone, Copy, Debug)]
pub(super) enum Heading {
    Right,
    /// The cores must be [mirrored](Core::mirrored).
    Left,
}

/// A number for each lane, each block of the layer and each bond of the train.
#[derive(Clone, Debug)]
pub(super) struct Environment {
    pub(super) lanes: usize,
    bonds: usize,
    /// By bond, then block, then lane.
    values: Vec<f64>,
    /// The scale of each block, or `None` if it is zero. The messages of a long link can differ in
    /// weight by more than a double spans, and the lightest may be the only one that is accepted.
    exponents: Vec<Option<i64>>,
}

/// An environment that has passed a core of the train, but not yet the site above it.
pub(super) struct Halfway<'a> {
    environment: &'a Environment,
    slices: usize,
    bonds: usize,
    /// By bond, then slice, then block, then lane.
    values: Vec<f64>,
}

impl Environment {
    /// The environment before the first core, where no message has been sent.
    pub(super) fn start(lanes: usize, blocks: usize) -> Self {
        let mut environment = Self {
            lanes,
            bonds: 1,
            values: vec![0.0; lanes * blocks],
            exponents: vec![None; blocks],
        };
        environment.values[..lanes].fill(1.0);
        environment.exponents[0] = Some(0);
        environment
    }

    fn blocks(&self) -> usize {
        self.exponents.len()
    }

    /// With a row for each lane. Each block is on a scale of its own.
    pub(super) fn matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.lanes, self.blocks() * self.bonds)
    }

    pub(super) fn through(&self, core: &Core) -> Halfway<'_> {
        let rows =
            MatRef::from_column_major_slice(&self.values, self.lanes * self.blocks(), self.bonds);
        Halfway {
            environment: self,
            slices: core.slices,
            bonds: core.bonds[1],
            values: product(rows, core.wide()),
        }
    }

    /// The environment whose lanes are the combinations of these that the columns of `basis` give.
    pub(super) fn project(&self, basis: MatRef<'_, f64>) -> Self {
        let values = product(basis.transpose(), self.matrix());
        Self { lanes: basis.ncols(), bonds: self.bonds, values, exponents: self.exponents.clone() }
            .rescaled(0)
    }

    /// Sums the slices of each of so many `lanes`, with a weight for each slice and lane.
    pub(super) fn weigh(&self, lanes: usize, weights: &[f64], simd: Simd) -> Self {
        let mut values = vec![0.0; lanes * self.blocks() * self.bonds];
        simd.run(
            #[inline(always)]
            || {
                for (sums, slices) in
                    values.chunks_exact_mut(lanes).zip(self.values.chunks_exact(self.lanes))
                {
                    for (slice, weights) in
                        slices.chunks_exact(lanes).zip(weights.chunks_exact(lanes))
                    {
                        for ((sum, value), weight) in sums.iter_mut().zip(slice).zip(weights) {
                            *sum += weight * value;
                        }
                    }
                }
                Self { lanes, bonds: self.bonds, values, exponents: self.exponents.clone() }
                    .rescaled(DRIFT)
            },
        )
    }

    /// Brings the largest value of each block near 1, if it is further than `drift` digits off.
    #[inline(always)]
    pub(super) fn rescaled(mut self, drift: i64) -> Self {
        let blocks = self.blocks();
        for (block, exponent) in self.exponents.iter_mut().enumerate() {
            let Some(scale) = *exponent else { continue };
            let runs = (0..self.bonds).map(|bond| self.lanes * (block + blocks * bond));
            // The upper bits of a double order it by size, and integers compare in SIMD lanes.
            let mut largest = 0;
            for first in runs.clone() {
                for value in &self.values[first..first + self.lanes] {
                    largest = largest.max((value.abs().to_bits() >> 32) as u32);
                }
            }
            let size = exponent_of(f64::from_bits(u64::from(largest) << 32));
            if largest == 0 {
                *exponent = None;
            } else if size.abs() > drift {
                let factor = power_of_two(-size);
                for first in runs {
                    self.values[first..first + self.lanes]
                        .iter_mut()
                        .for_each(|value| *value *= factor);
                }
                *exponent = Some(scale + size);
            }
        }
        self
    }

    /// Joins it to an environment from the `other` side of its cut. The result has a row for each of its
    /// own lanes and a column for each of the other's, and is in units of 2^exponent.
    pub(super) fn meet(&self, other: &Self) -> (Vec<f64>, i64) {
        let (factors, exponent) = self.joint_scales(other);
        let mut scaled = other.values.clone();
        for (run, factor) in scaled.chunks_exact_mut(other.lanes).zip(factors.iter().cycle()) {
            run.iter_mut().for_each(|value| *value *= factor);
        }
        let scaled =
            MatRef::from_column_major_slice(&scaled, other.lanes, self.blocks() * self.bonds);
        (product(self.matrix(), scaled.transpose()), exponent)
    }

    /// The trace of what [`meet`](Self::meet) gives, for environments with the same lanes.
    pub(super) fn close(&self, other: &Self) -> Scaled {
        let (factors, exponent) = self.joint_scales(other);
        let runs = self.values.chunks_exact(self.lanes).zip(other.values.chunks_exact(self.lanes));
        let dots =
            runs.map(|(mine, theirs)| mine.iter().zip(theirs).map(|(a, b)| a * b).sum::<f64>());
        Scaled {
            value: dots.zip(factors.iter().cycle()).map(|(dot, factor)| dot * factor).sum(),
            exponent,
        }
    }

    fn joint_scales(&self, other: &Self) -> (Vec<f64>, i64) {
        let joint = self.exponents.iter().zip(&other.exponents).map(|(a, b)| Some((*a)? + (*b)?));
        let largest = joint.clone().flatten().max().unwrap_or(0);
        (
            joint.map(|joint| joint.map_or(0.0, |joint| power_of_two(joint - largest))).collect(),
            largest,
        )
    }

    /// Gives each lane a slice for each letter of a `core` of another train, whose right bonds
    /// were the lanes and whose left bonds become them.
    pub(super) fn open(&self, core: &Core) -> Self {
        self.project(core.tall().transpose())
    }

    /// The value of a lane past the last core, which is zero if there is no such lane.
    pub(super) fn end(&self, lane: usize) -> Scaled {
        let exponent = self.exponents[0].filter(|_| lane < self.lanes);
        exponent.map_or(Scaled::default(), |exponent| Scaled { value: self.values[lane], exponent })
    }
}

impl Halfway<'_> {
    /// The environment past a site. It has all lanes for the site's first slice, then all for the next.
    pub(super) fn across(&self, site: &Site, heading: Heading, simd: Simd) -> Environment {
        let (behind, ahead) = match heading {
            Heading::Right => (0, 1),
            Heading::Left => (1, 0),
        };
        let (lanes, blocks) = (self.environment.lanes, self.environment.blocks());
        let before =
            Vec::from_iter(self.environment.exponents.iter().map(|it| it.unwrap_or(NO_SCALE)));
        let mut after = vec![NO_SCALE; site.blocks[ahead]];
        for entry in &site.entries {
            let exponent = &mut after[entry.blocks[ahead] as usize];
            *exponent = before[entry.blocks[behind] as usize].max(*exponent);
        }
        let exponents = Vec::from_iter(after.iter().map(|&it| (it != NO_SCALE).then_some(it)));

        let written = lanes * site.slices * exponents.len();
        let mut values = vec![0.0; written * self.bonds];
        let sources = self.values.chunks_exact(lanes * blocks * self.slices);
        simd.run(
            #[inline(always)]
            || {
                for (sums, source) in values.chunks_exact_mut(written).zip(sources) {
                    for entry in &site.entries {
                        let (from, to) =
                            (entry.blocks[behind] as usize, entry.blocks[ahead] as usize);
                        if before[from] == NO_SCALE {
                            continue;
                        }
                        let factor = entry.value * power_of_two(before[from] - after[to]);
                        let read = lanes * (from + blocks * usize::from(entry.from));
                        let write = lanes * (usize::from(entry.to) + site.slices * to);
                        for (sum, value) in
                            sums[write..write + lanes].iter_mut().zip(&source[read..read + lanes])
                        {
                            *sum += factor * value;
                        }
                    }
                }
            },
        );
        Environment { lanes: lanes * site.slices, bonds: self.bonds, values, exponents }
    }
}

/// AB by columns, on one thread.
pub(super) fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Vec<f64> {
    let mut values = vec![0.0; a.nrows() * b.ncols()];
    let result = MatMut::from_column_major_slice_mut(&mut values, a.nrows(), b.ncols());
    matmul(result, Accum::Replace, a, b, 1.0, Par::Seq);
    values
}
