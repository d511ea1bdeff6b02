//! The tuned state vector. [`plain`](super::plain) is its specification.
//!
//! Runs of one-qubit gates are [fused](fusion), and all derivatives of a run come from one
//! [torque](spin::Torque). A CX only changes the [frame]. A narrow patch keeps a row in each SIMD
//! lane. A wide one is cut into tiles that fit the cache, and its [program] takes each tile through
//! many gates at a time.

mod frame;
mod fusion;
mod kernel;
pub(super) mod program;
mod spin;
mod view;

use std::sync::{Arc, Mutex, PoisonError};

use clifford_sim::sliced::Simd;
use rayon::prelude::*;

use super::batch::{Batch, Wanted};
use super::lanes::{Complex, LANE_BITS, Real};
use super::patch::{Factors, Patch};
use frame::{Relocation, Word};
use kernel::Kernel;
use program::{Op, Program, Stage, TILE_QUBITS};
use spin::Torque;
use view::View;

/// From this width on, the tiles of one state are worth sharing among threads.
pub(super) const THREADED_WIDTH: usize = 16;

/// How a [`Network`](crate::Network) runs. Only `tile_qubits` can change a result, and only by rounding.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The instruction set, by default the best of this processor.
    pub simd: Simd,
    /// Whether to use the current rayon pool, as it does by default. A caller that keeps the threads
    /// busy should not: a thread that waits would take up more of its tasks, and their state vectors.
    pub uses_threads: bool,
    /// The qubits of a tile that stays in the cache. With none, the plain state vector runs gate by
    /// gate, which is the reference for the tuned one.
    pub tile_qubits: Option<usize>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { simd: Simd::detect(), uses_threads: true, tile_qubits: Some(TILE_QUBITS) }
    }
}

/// Runs programs, and keeps its memory from one to the next.
#[derive(Default)]
pub(super) struct Machine {
    /// The state |ψ⟩.
    ket: Vec<Complex>,
    /// O|ψ⟩, which the adjoint method takes back beside the state.
    bra: Vec<Complex>,
    /// Room for either, while it moves to another frame.
    spare: Vec<Complex>,
    /// The ops of the current stage.
    kernels: Vec<Kernel>,
    /// For each tile, the torque of each kernel.
    torques: Vec<Torque>,
}

/// The buffers of machines that are not at work. Fresh memory is slow to touch, so they are kept
/// for the next row.
#[derive(Clone, Default, derive_more::Debug)]
pub(super) struct BufferPool(#[debug(skip)] Arc<Mutex<Vec<Machine>>>);

impl BufferPool {
    /// Lends a machine to `work`.
    pub(super) fn lend<T>(&self, work: impl FnOnce(&mut Machine) -> T) -> T {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut machine = idle().pop().unwrap_or_default();
        let result = work(&mut machine);
        idle().push(machine);
        result
    }
}

impl Machine {
    /// Adds a patch's part to the values of a batch, and to its derivatives if it has any.
    pub(super) fn run(
        &mut self,
        patch: &Patch,
        program: &Program,
        tuning: Tuning,
        batch: &mut Batch<'_>,
    ) {
        let tiles = Tiles::new(program, tuning);
        let passes = if program.is_tiled { batch.rows().len() } else { 1 };
        for lane in 0..passes {
            let lane = program.is_tiled.then_some(lane);
            let mut view = View { batch, lane, quarter_turns: *fusion::QUARTER_TURNS };
            self.forwards(patch, program, tiles, &mut view);
            if view.batch.has_derivatives() {
                self.backwards(program, tiles, &mut view);
            }
            if view.batch.wants_derivatives_by_amplitudes() && !patch.register.is_empty() {
                view.add_by_amplitudes(patch, program, &self.bra, &mut self.ket);
            }
        }
    }

    /// Leaves |ψ⟩ and O|ψ⟩.
    fn forwards(
        &mut self,
        patch: &Patch,
        program: &Program,
        tiles: Tiles,
        view: &mut View<'_, '_>,
    ) {
        let simd = tiles.simd;
        simd.run(
            #[inline(always)]
            || view.prepare(patch, program, &mut self.ket),
        );
        for Stage { ops, entry, .. } in &program.stages {
            if let Some(entry) = entry {
                tiles.relocate(&entry.forwards, &mut self.ket, &mut self.spare);
            }
            self.load(ops, view, simd);
            tiles.each(self.ket.chunks_mut(tiles.length), |tile| {
                simd.run(
                    #[inline(always)]
                    || {
                        for kernel in &self.kernels {
                            kernel.apply(tile);
                        }
                    },
                );
            });
        }

        self.bra.resize(self.ket.len(), Complex::ZERO);
        let words = patch.terms.iter().zip(&program.terms);
        match view.batch.wanted {
            Wanted::Values | Wanted::Gradients => {
                view.add_value(self.measure(&program.terms, tiles));
                for product in &program.products {
                    view.add_value(self.measure_product(product, simd));
                }
            }
            Wanted::ValuesOfWords => {
                for (&number, &(_, word)) in words {
                    let value = view.collect(self.measure(&[(Real::ONE, word)], tiles));
                    view.batch.by_word[number] += value;
                }
            }
            Wanted::GradientOfWeightedWords => {
                let weighted = words
                    .map(|(&number, &(_, word))| (view.spread(view.batch.by_word[number]), word));
                self.measure(&Vec::from_iter(weighted), tiles);
            }
        }
    }

    /// Leaves O|ψ⟩ for these `terms`, and returns ⟨ψ|O|ψ⟩.
    fn measure(&mut self, terms: &[(impl Into<Real> + Copy + Sync, Word)], tiles: Tiles) -> Real {
        let mut values = smallvec::SmallVec::<[Real; 1]>::from_elem(Real::ZERO, tiles.count);
        let parts = self.bra.chunks_mut(tiles.length).zip(&mut values).enumerate();
        tiles.each(parts, |(number, (tile, value))| {
            *value = tiles.simd.run(
                #[inline(always)]
                || kernel::measure(terms, &self.ket, number * tiles.length, tile),
            );
        });
        values.into_iter().fold(Real::ZERO, |sum, value| sum + value)
    }

    /// Adds a product's part to O|ψ⟩, and returns its part of ⟨ψ|O|ψ⟩.
    fn measure_product(&mut self, product: &Factors<Word>, simd: Simd) -> Real {
        let mut image = self.ket.clone();
        self.spare.resize(image.len(), Complex::ZERO);
        simd.run(
            #[inline(always)]
            || {
                for sum in &product.sums {
                    kernel::measure(sum, &image, 0, &mut self.spare);
                    std::mem::swap(&mut image, &mut self.spare);
                }
                let mut value = Real::ZERO;
                for ((bra, ket), image) in self.bra.iter_mut().zip(&self.ket).zip(&image) {
                    let part = image.scaled(Real::splat(product.coefficient));
                    *bra = *bra + part;
                    value += part.conj_times(*ket).re;
                }
                value
            },
        )
    }

    /// The adjoint method.
    fn backwards(&mut self, program: &Program, tiles: Tiles, view: &mut View<'_, '_>) {
        let simd = tiles.simd;
        for (number, Stage { ops, settled, entry }) in program.stages.iter().enumerate().rev() {
            if number + 1 < program.stages.len() {
                self.load(ops, view, simd);
            }
            let (ops, kernels) = (&ops[*settled..], &self.kernels[*settled..]);
            if !ops.is_empty() {
                self.torques.resize(tiles.count * ops.len(), Torque::default());
                let states =
                    self.bra.chunks_mut(tiles.length).zip(self.ket.chunks_mut(tiles.length));
                tiles.each(
                    states.zip(self.torques.chunks_mut(ops.len())),
                    |((bra, ket), torques)| {
                        simd.run(
                            #[inline(always)]
                            || {
                                for (kernel, torque) in kernels.iter().zip(torques).rev() {
                                    *torque = kernel.undo(bra, ket);
                                }
                            },
                        );
                    },
                );
                simd.run(
                    #[inline(always)]
                    || view.add_derivatives(program, ops, &self.torques),
                );
            }
            match entry {
                Some(entry) if *settled == 0 => {
                    tiles.relocate(&entry.backwards, &mut self.bra, &mut self.spare);
                    tiles.relocate(&entry.backwards, &mut self.ket, &mut self.spare);
                }
                _ => return,
            }
        }
    }

    fn load(&mut self, ops: &[Op], view: &View<'_, '_>, simd: Simd) {
        self.kernels.clear();
        simd.run(
            #[inline(always)]
            || {
                for op in ops {
                    self.kernels.push(view.kernel(op));
                }
            },
        );
    }
}

/// The tiles of a program's state.
#[derive(Clone, Copy)]
struct Tiles {
    count: usize,
    length: usize,
    simd: Simd,
    /// Whether they are shared among the threads of the current pool.
    threads: bool,
}

impl Tiles {
    fn new(program: &Program, tuning: Tuning) -> Self {
        let width = program.order.len();
        let outside = if program.is_tiled { width - LANE_BITS - program.tile_qubits } else { 0 };
        let threads = tuning.uses_threads && width >= THREADED_WIDTH;
        Self { count: 1 << outside, length: 1 << program.tile_qubits, simd: tuning.simd, threads }
    }

    /// Does the `work` of each tile on its `parts`, in any order.
    fn each<T: Send>(self, parts: impl Iterator<Item = T>, work: impl Fn(T) + Send + Sync) {
        if self.threads {
            parts.collect::<Vec<_>>().into_par_iter().for_each(work);
        } else {
            parts.for_each(work);
        }
    }

    fn relocate(self, relocation: &Relocation, state: &mut Vec<Complex>, spare: &mut Vec<Complex>) {
        spare.resize(state.len(), Complex::ZERO);
        self.each(spare.chunks_mut(self.length).enumerate(), |(number, tile)| {
            self.simd.run(
                #[inline(always)]
                || relocation.gather(state, number * self.length, tile),
            );
        });
        std::mem::swap(state, spare);
    }
}
