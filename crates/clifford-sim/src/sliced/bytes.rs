use fearless_simd::{Bytes as _, Simd as Vectors, SimdBase, dispatch, u64x8};

use super::{LANES, Lanes, Simd};

/// The bits of a byte. The transpose leaves as many rows, and row r holds the lanes r, r + 8, ….
const PLANES: usize = u8::BITS as usize;
const ROW_BYTES: usize = LANES / PLANES;
/// XOR with this turns a byte's significance within its `u64` into its place in memory.
const BYTE_ORDER: usize = if cfg!(target_endian = "big") { size_of::<u64>() - 1 } else { 0 };

/// Eight planes, rearranged so that each lane's eight bits make up one byte.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Bytes([u8; LANES]);

impl Bytes {
    /// Zero in every lane.
    pub const ZERO: Self = Self([0; LANES]);

    /// The bits of a lane, with the first plane's lowest.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> u8 {
        let (row, column) = (lane % PLANES, lane / PLANES);
        // The remainder changes nothing, but spares the bounds check.
        self.0[(row * ROW_BYTES + (column ^ BYTE_ORDER)) % LANES]
    }

    /// Takes the bits of these planes.
    #[inline(always)]
    pub fn set(&mut self, planes: &[&Lanes; PLANES], simd: Simd) {
        dispatch!(simd.0, simd => self.transpose(planes, simd));
    }

    /// Transposes each square of 8 × 8 bits, by swapping ever larger blocks. Loops would keep the
    /// rows out of registers.
    #[inline(always)]
    fn transpose<S: Vectors>(&mut self, planes: &[&Lanes; PLANES], simd: S) {
        let load = |plane: usize| u64x8::load_array_ref(simd, &planes[plane].0);
        let ([a, b], [c, d]) = (swap(load(0), load(1), 1), swap(load(2), load(3), 1));
        let ([e, f], [g, h]) = (swap(load(4), load(5), 1), swap(load(6), load(7), 1));
        let ([a, c], [b, d]) = (swap(a, c, 2), swap(b, d, 2));
        let ([e, g], [f, h]) = (swap(e, g, 2), swap(f, h, 2));
        let ([a, e], [b, f]) = (swap(a, e, 4), swap(b, f, 4));
        let ([c, g], [d, h]) = (swap(c, g, 4), swap(d, h, 4));
        for (row, bytes) in [a, b, c, d, e, f, g, h].into_iter().zip(self.0.as_chunks_mut().0) {
            row.to_bytes().store_array(bytes);
        }
    }
}

/// Swaps the odd blocks of `width` bits in `low` with the even ones in `high`.
#[inline(always)]
fn swap<S: Vectors>(low: u64x8<S>, high: u64x8<S>, width: u32) -> [u64x8<S>; 2] {
    let even = u64::MAX / ((1 << width) + 1);
    let moved = ((low >> width) ^ high) & even;
    [low ^ (moved << width), high ^ moved]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_holds_the_bits_of_its_lane() {
        let value = |lane: usize| (lane * lane / 7 + lane) as u8;
        let planes: [Lanes; 8] =
            std::array::from_fn(|bit| Lanes::from_fn(|lane| value(lane) >> bit & 1 == 1));
        for simd in Simd::all() {
            let mut bytes = Bytes::ZERO;
            bytes.set(&planes.each_ref(), simd);
            assert!((0..LANES).all(|lane| bytes.get(lane) == value(lane)), "{simd:?}");
        }
    }
}
