//! Reads the paths that can be seen out of their lanes.

use clifford_sim::sliced::{Bytes, Lanes, Simd};

/// Scratch memory for reading one plane.
pub(super) struct Reader {
    tags: Vec<Bytes>,
    keys: Vec<Bytes>,
    simd: Simd,
}

impl Reader {
    pub(super) fn new(simd: Simd) -> Self {
        Self { tags: Vec::new(), keys: Vec::new(), simd }
    }

    /// For each lane that is `alive`, appends one limb of its `tag` bits, which are the planes of
    /// both slices in turn, and then the limbs of its `key`, filled up to `key_bits` with zeros.
    #[inline(always)]
    pub(super) fn read<const W: usize>(
        &mut self,
        alive: &[Lanes; W],
        [low, high]: [&[[Lanes; W]]; 2],
        key: &[[Lanes; W]],
        key_bits: usize,
        hits: &mut Vec<u64>,
    ) {
        let Self { tags, keys, simd } = self;
        tags.resize((low.len() + high.len()).div_ceil(8), Bytes::ZERO);
        keys.resize(key.len().div_ceil(8), Bytes::ZERO);
        for plane in (0..W).filter(|&plane| alive[plane].any()) {
            transpose(low.iter().chain(high), plane, tags, *simd);
            transpose(key.iter(), plane, keys, *simd);
            let (alive, limbs) = (alive[plane], 1 + key_bits.div_ceil(64));
            // With its lengths known, the loop over the bytes of a hit unrolls.
            match (&tags[..], &keys[..]) {
                ([_], [_]) => gather(alive, &tags[..1], &keys[..1], limbs, hits),
                ([_], [_, _]) => gather(alive, &tags[..1], &keys[..2], limbs, hits),
                ([_, _], [_, _]) => gather(alive, &tags[..2], &keys[..2], limbs, hits),
                ([_, _], [_, _, _]) => gather(alive, &tags[..2], &keys[..3], limbs, hits),
                _ => gather(alive, tags, keys, limbs, hits),
            }
        }
    }
}

#[inline(always)]
fn gather(alive: Lanes, tags: &[Bytes], keys: &[Bytes], limbs: usize, hits: &mut Vec<u64>) {
    let start = hits.len();
    let count: u32 = alive.0.iter().map(|limb| limb.count_ones()).sum();
    hits.resize(start + count as usize * limbs, 0);
    let mut places = hits[start..].chunks_exact_mut(limbs);
    for (limb, mut lanes) in alive.0.into_iter().enumerate() {
        while lanes != 0 {
            let Some(hit) = places.next() else { return };
            let lane = 64 * limb + lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            hit[0] = join(tags, lane);
            for index in 0..keys.len().div_ceil(8) {
                hit[1 + index] = join(&keys[8 * index..keys.len().min(8 * (index + 1))], lane);
            }
        }
    }
}

#[inline(always)]
fn join(bytes: &[Bytes], lane: usize) -> u64 {
    let mut limb = 0;
    for bytes in bytes.iter().rev() {
        limb = limb << 8 | u64::from(bytes.get(lane));
    }
    limb
}

/// Fills `bytes` from one plane of each of the `bits`, and with zeros past their end.
#[inline(always)]
fn transpose<'a, const W: usize>(
    mut bits: impl Iterator<Item = &'a [Lanes; W]>,
    plane: usize,
    bytes: &mut [Bytes],
    simd: Simd,
) {
    for bytes in bytes {
        let mut eight = [&Lanes::NONE; 8];
        eight.iter_mut().zip(&mut bits).for_each(|(lanes, bit)| *lanes = &bit[plane]);
        bytes.set(&eight, simd);
    }
}
