use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};

use fearless_simd::{Level, dispatch};

/// The circuits that advance together, whatever the processor.
pub const LANES: usize = 512;

const WORDS: usize = LANES / 64;

/// One bit for each of [`LANES`] circuits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(64))]
pub struct Lanes(pub [u64; WORDS]);

impl Lanes {
    pub const NONE: Self = Self([0; WORDS]);
    pub const ALL: Self = Self([!0; WORDS]);

    /// The same bit in every lane.
    #[inline(always)]
    pub fn splat(bit: bool) -> Self {
        if bit { Self::ALL } else { Self::NONE }
    }

    /// The lanes for which `keep` holds.
    pub fn from_fn(keep: impl Fn(usize) -> bool) -> Self {
        let word =
            |word| (0..64).fold(0, |bits, bit| bits | u64::from(keep(64 * word + bit)) << bit);
        Self(std::array::from_fn(word))
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> bool {
        self.0[lane / 64 % WORDS] >> (lane % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn any(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) != 0
    }

    /// The lanes whose bit is set, lowest first.
    #[inline(always)]
    pub fn ones(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(place, mut word)| {
            std::iter::from_fn(move || {
                let lane = (word != 0).then(|| 64 * place + word.trailing_zeros() as usize);
                word &= word.wrapping_sub(1);
                lane
            })
        })
    }
}

macro_rules! bitwise {
    ($($Op:ident $op:ident $Assign:ident $assign:ident),*) => {$(
        impl $Assign for Lanes {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                for word in 0..WORDS {
                    self.0[word].$assign(other.0[word]);
                }
            }
        }

        impl $Op for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $op(mut self, other: Self) -> Self {
                self.$assign(other);
                self
            }
        }
    )*};
}

bitwise!(
    BitAnd bitand BitAndAssign bitand_assign,
    BitOr bitor BitOrAssign bitor_assign,
    BitXor bitxor BitXorAssign bitxor_assign
);

impl Not for Lanes {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::ALL
    }
}

/// Call this in a loop over planes that lie apart. Each plane is a vector already, but the compiler
/// would vectorise across the planes too, with AVX-512's gathers, which are several times slower.
#[inline(always)]
pub fn plane_by_plane() {
    std::hint::black_box(());
}

/// An instruction set that this processor has: AVX-512, AVX2, SSE, NEON or none.
#[derive(Clone, Copy, Debug)]
pub struct Simd(pub(super) Level);

impl Simd {
    /// The widest.
    pub fn detect() -> Self {
        Self(Level::new())
    }

    /// All of them, from scalar up.
    pub fn all() -> Vec<Self> {
        let best = Level::new();
        let mut levels = vec![Level::fallback()];
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        levels.extend(
            [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)]
                .into_iter()
                .flatten(),
        );
        levels.push(best);
        levels.into_iter().map(Self).collect()
    }

    /// Runs `work`, compiled for this instruction set. The closure and all that it calls must be
    /// `#[inline(always)]`: whatever is not inlined keeps the baseline instructions.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        dispatch!(self.0, _simd => work())
    }
}
