//! Adds planes up, in each lane on its own.

use clifford_sim::sliced::Lanes;

/// Adds up weighted bits, in each lane of `W` planes.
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

    /// The digits that a sum can have, with one more bit that a caller put in the lowest.
    #[inline(always)]
    fn levels(&self) -> usize {
        (self.occupied + 1).ilog2() as usize + 1
    }

    /// Adds 2^`level` in the lanes that `write` puts in its second argument.
    ///
    /// Its first is the lowest digit. At level 1 it may add two bits to that, and give their carry.
    #[inline(always)]
    pub(super) fn add_with(
        &mut self,
        level: usize,
        write: impl FnOnce(&mut [Lanes; W], &mut [Lanes; W]),
    ) {
        let free = level + (self.occupied >> level).trailing_ones() as usize;
        let (full, rest) = self.waiting.split_at_mut(free);
        let carries = &mut rest[0];
        write(&mut self.digits[0], carries);
        for (digits, waiting) in self.digits[level..].iter_mut().zip(&full[level..]) {
            for plane in 0..W {
                (digits[plane], carries[plane]) =
                    full_add(waiting[plane], carries[plane], digits[plane]);
            }
        }
        self.occupied += 1 << level;
    }

    /// Adds `weight` in the lanes of `bits`.
    #[inline(always)]
    pub(super) fn add(&mut self, mut weight: u64, bits: &[Lanes; W]) {
        while weight != 0 {
            self.add_with(weight.trailing_zeros() as usize, |_, place| *place = *bits);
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
