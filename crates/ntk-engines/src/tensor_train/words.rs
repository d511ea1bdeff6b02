//! Words drawn from the weights, as features for more rows than can be read in pairs.
//!
//! The draws go along the line. At each place every word so far takes every letter, and those are
//! thinned without bias, by all that their continuations add to the trace of K. So the heaviest words
//! are all kept, with the weights that the train gives them.

use pauli::{Letter, PauliWord};
use qntk_kernel::dense::product;
use qntk_kernel::faer::concat;
use qntk_kernel::{Mat, MatRef};
use smallvec::smallvec;

use super::meter::{DENSE, TrainMeter};
use super::reading::{Inputs, Rows, TrainWeights};
use super::train::power_of_two;
use crate::features::evaluator::evaluate;
use crate::features::explicit::terms::{ByBatch, Term, keep};
use crate::features::feature::Feature;
use crate::features::visible::expectation;
use crate::{Purpose, Result, stream};

/// Fewer words than this are not worth drawing, unless no more were asked for.
const FEWEST: usize = 1024;

/// The words must give the train's own kernel to this share, on the rows that steered them. Where long
/// words carry the kernel, as for a parity, no number that can be held does.
const TOLERANCE: f64 = 0.1;

/// Words, and the terms that weigh them.
#[derive(Debug, Default)]
pub(super) struct DrawnWords {
    pub(super) features: Vec<Feature>,
    pub(super) terms: Vec<Term>,
    /// The rms error of an entry of K on the rows that steered them. A few draws cannot show that by themselves.
    pub(super) error: f64,
}

impl TrainWeights {
    /// Up to the `most` words, if they can stand for the weights on the `steering` rows.
    pub(super) fn words(
        &self,
        steering: &Inputs,
        most: usize,
        seed: u64,
        meter: &mut TrainMeter<'_>,
    ) -> Result<Option<DrawnWords>> {
        let squared_bonds: f64 = (0..self.line.len())
            .map(|place| self.bond(place, 0) as f64 * self.bond(place, 1) as f64)
            .sum();
        let a_word = 2.0 * DENSE * squared_bonds;
        // The repeat of a fit has another budget, and must draw the same words.
        let affordable = (super::WORK_IN_AN_OPERATION * crate::WORK_LIMIT / 2.0 / a_word) as usize;
        let are_apart = self
            .alphabets
            .iter()
            .flat_map(|alphabet| alphabet.iter())
            .all(|pair| pair.0[0] == pair.0[1]);
        if !are_apart || affordable < FEWEST.min(most) {
            return Ok(None);
        }
        let most = most.min(affordable);
        meter.allowed += most as f64 * a_word;
        let drawn = self.draw(steering, most, seed, meter)?;
        let (error, size) = self.compare(&drawn, steering);
        Ok((error < TOLERANCE * size).then_some(DrawnWords { error, ..drawn }))
    }

    fn draw(
        &self,
        steering: &Inputs,
        most: usize,
        seed: u64,
        meter: &mut TrainMeter<'_>,
    ) -> Result<DrawnWords> {
        let mut random = stream(seed, Purpose::Words, 0, 0);
        let ahead = self.traces_ahead(steering)?;
        let mut words = vec![(
            PauliWord::identity(),
            Term { feature: 0, ntk: 1.0, covariance: 1.0, noise: ByBatch::new() },
        )];
        // For each word so far, its row of the product of the matrices behind it, and its mean square.
        let (mut behind, mut squares) = (self.start(), vec![1.0]);
        for (place, ahead) in ahead.iter().enumerate() {
            let (matrices, letters) = (self.matrices(place), self.letters(place, steering));
            meter
                .spend(DENSE * (words.len() * matrices[0].nrows() * matrices[0].ncols()) as f64)?;
            let mut candidates = Vec::new();
            for (slice, (matrix, &(_, square))) in matrices.iter().zip(&letters).enumerate() {
                let traces =
                    product(behind.as_ref(), product(matrix.as_ref(), ahead.as_ref())?.as_ref())?;
                let importance = |word: usize| {
                    (words[word].1.ntk * traces[(word, 0)] * squares[word] * square, slice, word)
                };
                // Truncation leaves some weights just below zero, where the true ones are next to nothing.
                candidates
                    .extend((0..words.len()).map(importance).filter(|candidate| candidate.0 > 0.0));
            }
            let sizes = Vec::from_iter(candidates.iter().map(|candidate| (candidate.0, 1.0)));
            let kept = keep(&sizes, most, &mut random);
            let mut next = Mat::zeros(kept.len(), matrices[0].ncols());
            let (mut longer, mut longer_squares) = (Vec::new(), Vec::new());
            for same_letter in kept.chunk_by(|a, b| candidates[a.0].1 == candidates[b.0].1) {
                let slice = candidates[same_letter[0].0].1;
                let rows = Mat::from_fn(same_letter.len(), behind.ncols(), |i, j| {
                    behind[(candidates[same_letter[i].0].2, j)]
                });
                next.subrows_mut(longer.len(), rows.nrows())
                    .copy_from(product(rows.as_ref(), matrices[slice].as_ref())?);
                for &(candidate, chance) in same_letter {
                    let (word, (letter, square)) = (candidates[candidate].2, letters[slice]);
                    let (mut letters, term) = words[word].clone();
                    letters.set(self.line[place], letter);
                    longer.push((letters, term.kept(chance, &mut random)));
                    longer_squares.push(squares[word] * square);
                }
            }
            (words, behind, squares) = (longer, next, longer_squares);
        }
        let ends = product(behind.as_ref(), self.end().as_ref())?;
        let mut drawn = DrawnWords::default();
        for (feature, (word, term)) in words.into_iter().enumerate() {
            let (covariance, ntk) = (
                term.covariance * ends[(feature, 0)].max(0.0),
                term.ntk * ends[(feature, 1)].max(0.0),
            );
            drawn.terms.push(Term { feature, ntk, covariance, ..term });
            drawn.features.push(smallvec![(1.0, word)]);
        }
        Ok(drawn)
    }

    /// For each place, what the places after it add to the trace of K, as a column with any scale.
    fn traces_ahead(&self, steering: &Inputs) -> Result<Vec<Mat<f64>>> {
        let mut ahead = vec![self.end().subcols(1, 1).to_owned()];
        for place in (1..self.line.len()).rev() {
            let mut sum = Mat::zeros(self.bond(place, 0), 1);
            for (matrix, (_, square)) in
                self.matrices(place).iter().zip(self.letters(place, steering))
            {
                sum += square * product(matrix.as_ref(), ahead[ahead.len() - 1].as_ref())?;
            }
            ahead.push(&sum / sum.norm_max().max(f64::MIN_POSITIVE));
        }
        ahead.reverse();
        Ok(ahead)
    }

    /// The letter of each slice at a place, and its mean square on some `inputs`.
    fn letters(&self, place: usize, inputs: &Inputs) -> Vec<(Letter, f64)> {
        let state = &inputs.states[self.line[place]];
        let square = |letter| {
            (0..inputs.rows).map(|row| expectation(state, letter, row).powi(2)).sum::<f64>()
                / inputs.rows as f64
        };
        self.alphabets[place].iter().map(|pair| (pair.0[0], square(pair.0[0]))).collect()
    }

    /// The bond of all trains with their site, on the left or on the right `side` of a place.
    fn bond(&self, place: usize, side: usize) -> usize {
        let cores = self.trains.iter().map(|train| train.cores[place].bonds[side]);
        self.sites[place].blocks[side] * cores.sum::<usize>()
    }

    /// The matrix of each slice at a place, with a block on its diagonal for each train.
    fn matrices(&self, place: usize) -> Vec<Mat<f64>> {
        let site = &self.sites[place];
        let mut matrices = vec![Mat::zeros(self.bond(place, 0), self.bond(place, 1)); site.slices];
        let mut corner = [0, 0];
        for core in self.trains.iter().map(|train| &train.cores[place]) {
            let [left, right] = core.bonds;
            for entry in &site.entries {
                let values = &core.values[core.index(0, entry.from.into(), 0)..];
                let slice = MatRef::from_column_major_slice_with_stride(
                    values,
                    left,
                    right,
                    left * core.slices,
                );
                let [row, column] = [0, 1]
                    .map(|side| corner[side] + entry.blocks[side] as usize * core.bonds[side]);
                let mut block =
                    matrices[usize::from(entry.to)].submatrix_mut(row, column, left, right);
                block += entry.value * slice;
            }
            corner = [0, 1].map(|side| corner[side] + site.blocks[side] * core.bonds[side]);
        }
        matrices
    }

    /// The row in front of the first place.
    fn start(&self) -> Mat<f64> {
        let blocks = self.sites[0].blocks[0];
        let entry = |at: usize| {
            f64::from(at.is_multiple_of(blocks)) * power_of_two(self.trains[at / blocks].exponent)
        };
        Mat::from_fn(1, self.bond(0, 0), |_, at| entry(at))
    }

    /// The columns past the last place, for the weights in E[f f′] and in K.
    fn end(&self) -> Mat<f64> {
        let (tally, ones) =
            (self.matrices(self.line.len()), Mat::<f64>::ones(self.trains.len(), 1));
        concat![[&tally[0] * &ones, &tally[1] * &ones]]
    }

    /// The rms difference of their kernels on some `inputs`, and the rms entry.
    fn compare(&self, drawn: &DrawnWords, inputs: &Inputs) -> (f64, f64) {
        let pairs: Vec<Rows> =
            (0..inputs.rows).flat_map(|a| (a..inputs.rows).map(move |b| [a, b])).collect();
        let values = evaluate(&inputs.states, &drawn.features, 0..inputs.rows);
        let (mut error, mut size) = (0.0, 0.0);
        for (&[a, b], reading) in pairs.iter().zip(self.read(inputs, &pairs)) {
            let own: f64 = drawn
                .terms
                .iter()
                .map(|term| term.ntk * values[(a, term.feature)] * values[(b, term.feature)])
                .sum();
            let read = reading.ntk.in_units(0);
            (error, size) = (f64::hypot(error, own - read), f64::hypot(size, read));
        }
        let root = (pairs.len() as f64).sqrt();
        (error / root, size / root)
    }
}
