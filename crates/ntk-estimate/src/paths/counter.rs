//! Arithmetic across lanes: adding planes up, and reading a lane's bits out.

use clifford_sim::sliced::Lanes;

/// Adds up weighted bits, in each lane of `W` planes on its own.
///
/// A bit waits at the level of its weight until another comes, and only then are both added to
/// that level's digit. So a bit costs one full adder on average, however long the sum grows.
pub(super) struct Counter<const W: usize> {
    digits: Vec<[Lanes; W]>,
    waiting: Vec<[Lanes; W]>,
    /// The levels at which a bit waits, which is also the most that has been added.
    occupied: u64,
}

/// The sum and the carry of three bits.
#[inline(always)]
pub(super) fn full_add(a: Lanes, b: Lanes, c: Lanes) -> (Lanes, Lanes) {
    let partial = a ^ b;
    (partial ^ c, (a & b) | (partial & c))
}

impl<const W: usize> Counter<W> {
    pub(super) fn new() -> Self {
        let levels = vec![[Lanes::NONE; W]; u64::BITS as usize];
        Self { digits: levels.clone(), waiting: levels, occupied: 0 }
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        let levels = self.levels();
        self.digits[..levels].fill([Lanes::NONE; W]);
        self.occupied = 0;
    }

    /// The digits that a sum can have, with one more bit that came through [`ones`](Self::ones).
    #[inline(always)]
    fn levels(&self) -> usize {
        (self.occupied + 1).ilog2() as usize + 1
    }

    /// The lowest digit. A caller that adds two bits to it must [`add`](Self::add) their carry.
    #[inline(always)]
    pub(super) fn ones(&mut self) -> &mut [Lanes; W] {
        &mut self.digits[0]
    }

    /// Adds `weight` in the lanes of `bits`.
    #[inline(always)]
    pub(super) fn add(&mut self, mut weight: u64, bits: &[Lanes; W]) {
        while weight != 0 {
            let level = weight.trailing_zeros() as usize;
            let free = level + (self.occupied >> level).trailing_ones() as usize;
            let (full, rest) = self.waiting.split_at_mut(free);
            let carries = &mut rest[0];
            *carries = *bits;
            for (digits, waiting) in self.digits[level..].iter_mut().zip(&full[level..]) {
                for plane in 0..W {
                    (digits[plane], carries[plane]) =
                        full_add(waiting[plane], carries[plane], digits[plane]);
                }
            }
            self.occupied += 1 << level;
            weight &= weight - 1;
        }
    }

    /// The binary digits of the sums, lowest first. It must be cleared before it adds again.
    #[inline(always)]
    pub(super) fn digits(&mut self) -> &[[Lanes; W]] {
        let (levels, mut carries) = (self.levels(), [Lanes::NONE; W]);
        for (level, (digits, waiting)) in
            self.digits[..levels].iter_mut().zip(&self.waiting).enumerate()
        {
            let waits = Lanes::splat(self.occupied >> level & 1 == 1);
            for plane in 0..W {
                (digits[plane], carries[plane]) =
                    full_add(waiting[plane] & waits, carries[plane], digits[plane]);
            }
        }
        &self.digits[..levels]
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
