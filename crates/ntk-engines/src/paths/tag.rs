//! What a sampled path brings home besides its key.

/// Importance sampling: a path may *pass* so many rotations by the one branch that can still be seen,
/// where a fair coin would have lost half of the paths.
pub(super) const MAX_PASSES: u32 = 3;

/// A path's weight is counted in this many parts of 1, since each pass halves it.
pub(super) const PARTS: u64 = 1 << MAX_PASSES;

/// The bits that count a path's passes.
pub(super) const PASS_BITS: usize = 2;
const _: () = assert!(MAX_PASSES < 1 << PASS_BITS);

/// One limb: the passes that a path has left in its low [`PASS_BITS`], and its degree above them.
#[derive(Clone, Copy)]
pub(super) struct Tag(pub(super) u64);

impl Tag {
    /// The weight, in [`PARTS`], of a path that began with so many `passes`.
    #[inline(always)]
    pub(super) fn weight(self, passes: u32) -> u64 {
        let left = self.0 % (1 << PASS_BITS);
        (PARTS >> passes) << left
    }

    #[inline(always)]
    pub(super) fn degree(self) -> u64 {
        self.0 >> PASS_BITS
    }
}
