//! Arithmetic across lanes: adding planes up, and reading a lane's bits out.

use clifford_sim::sliced::Lanes;

/// Adds up weighted bits, in each lane on its own.
///
/// Planes wait at the level of their weight until the digits are asked for, as most paths are
/// never read.
#[derive(Default)]
pub(super) struct Counter {
    levels: Vec<Vec<Lanes>>,
}

/// The sum and the carry of three bits.
#[inline(always)]
pub(super) fn full_add(a: Lanes, b: Lanes, c: Lanes) -> (Lanes, Lanes) {
    let partial = a ^ b;
    (partial ^ c, (a & b) | (partial & c))
}

impl Counter {
    /// Starts again from zero, for sums of up to `largest`.
    #[inline(always)]
    pub(super) fn reset(&mut self, largest: u64) {
        self.levels.resize_with(largest.max(2).ilog2() as usize + 2, Vec::new);
        self.levels.iter_mut().for_each(Vec::clear);
    }

    /// Adds 2^`level` in the lanes of `plane`.
    #[inline(always)]
    pub(super) fn add(&mut self, level: usize, plane: Lanes) {
        self.levels[level].push(plane);
    }

    /// Appends the binary digits of the sums, lowest first.
    #[inline(always)]
    pub(super) fn digits(&mut self, digits: &mut Vec<Lanes>) {
        for level in 1..self.levels.len() {
            let (lower, higher) = self.levels.split_at_mut(level);
            let (pairs, rest) = lower[level - 1].as_chunks::<2>();
            let mut digit = rest.first().copied().unwrap_or_default();
            for &[a, b] in pairs {
                let carry;
                (digit, carry) = full_add(a, b, digit);
                higher[0].push(carry);
            }
            digits.push(digit);
        }
    }
}

/// Rearranges each eight planes so that a lane's eight bits share a byte. Zeros fill the last eight.
#[inline(always)]
pub(super) fn transpose(planes: &mut Vec<Lanes>) {
    planes.resize(planes.len().next_multiple_of(8), Lanes::NONE);
    for eight in planes.as_chunks_mut::<8>().0 {
        exchange::<1>(eight, 0x5555_5555_5555_5555);
        exchange::<2>(eight, 0x3333_3333_3333_3333);
        exchange::<4>(eight, 0x0f0f_0f0f_0f0f_0f0f);
    }
}

#[inline(always)]
fn exchange<const DISTANCE: usize>(planes: &mut [Lanes; 8], mask: u64) {
    for pair in 0..4 {
        let low = pair / DISTANCE * 2 * DISTANCE + pair % DISTANCE;
        let (a, b) = (planes[low], planes[low + DISTANCE]);
        let moved = (a >> DISTANCE ^ b) & Lanes([mask; 8]);
        planes[low] = a ^ moved << DISTANCE;
        planes[low + DISTANCE] = b ^ moved;
    }
}

/// A lane's bits of up to 64 [transposed](transpose) planes.
#[inline(always)]
pub(super) fn read(planes: &[Lanes], lane: usize) -> u64 {
    let mut bits = 0;
    for eight in planes.as_chunks::<8>().0.iter().rev() {
        bits = bits << 8 | eight[lane % 8].0[lane / 64 % 8] >> (lane & 56) & 0xff;
    }
    bits
}
