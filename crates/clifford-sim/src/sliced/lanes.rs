use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};

use fearless_simd::{Level, dispatch};

/// The circuits that advance together, whatever the processor.
pub const LANES: usize = 512;

/// Bits are stored in *limbs* of this many. A *word* is always a product of Paulis.
const LIMB_BITS: usize = u64::BITS as usize;
const LIMBS: usize = LANES / LIMB_BITS;

/// One bit for each of [`LANES`] circuits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(64))]
pub struct Lanes(pub [u64; LIMBS]);

impl Lanes {
    /// No lane.
    pub const NONE: Self = Self([0; LIMBS]);
    /// Every lane.
    pub const ALL: Self = Self([!0; LIMBS]);

    /// The same bit in every lane.
    #[inline(always)]
    pub fn splat(bit: bool) -> Self {
        if bit { Self::ALL } else { Self::NONE }
    }

    /// The lanes for which `keep` holds.
    pub fn from_fn(keep: impl Fn(usize) -> bool) -> Self {
        let limb = |limb| {
            (0..LIMB_BITS)
                .fold(0, |bits, bit| bits | u64::from(keep(LIMB_BITS * limb + bit)) << bit)
        };
        Self(std::array::from_fn(limb))
    }

    /// So many of the lowest lanes.
    pub fn first(count: usize) -> Self {
        let limb =
            |limb: usize| !u64::MAX.unbounded_shl(count.saturating_sub(LIMB_BITS * limb) as u32);
        Self(std::array::from_fn(limb))
    }

    /// The bit of one lane.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> bool {
        self.0[lane / LIMB_BITS % LIMBS] >> (lane % LIMB_BITS) & 1 == 1
    }

    /// Whether some lane is set.
    #[inline(always)]
    pub fn any(&self) -> bool {
        self.0.iter().fold(0, |any, limb| any | limb) != 0
    }

    /// The lanes whose bit is set, lowest first.
    #[inline(always)]
    pub fn ones(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(place, mut limb)| {
            std::iter::from_fn(move || {
                let lane = (limb != 0).then(|| LIMB_BITS * place + limb.trailing_zeros() as usize);
                limb &= limb.wrapping_sub(1);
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
                for limb in 0..LIMBS {
                    self.0[limb].$assign(other.0[limb]);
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
    /// The widest, or at most AVX2 if the environment variable `QNTK_NO_AVX512` is set.
    pub fn detect() -> Self {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        if let Some(avx2) = best.as_avx2().filter(|_| std::env::var_os("QNTK_NO_AVX512").is_some())
        {
            return Self(Level::Avx2(avx2));
        }
        Self(best)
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
