//! Reads the paths that can be seen out of their lanes.

use clifford_sim::sliced::{LANES, Lanes};

/// Eight planes, rearranged so that each lane's eight bits make up one byte.
type Bytes = [u8; LANES];

/// Scratch memory for reading one plane.
#[derive(Default)]
pub(super) struct Reader {
    tags: Vec<Bytes>,
    keys: Vec<Bytes>,
}

impl Reader {
    /// For each lane that is `alive`, appends one word of its `tag` bits, which are the planes of
    /// both slices in turn, and then the words of its `key`.
    #[inline(always)]
    pub(super) fn read<const W: usize>(
        &mut self,
        alive: &[Lanes; W],
        [low, high]: [&[[Lanes; W]]; 2],
        key: &[[Lanes; W]],
        hits: &mut Vec<u64>,
    ) {
        let Self { tags, keys } = self;
        tags.resize((low.len() + high.len()).div_ceil(8), [0; LANES]);
        keys.resize(key.len().div_ceil(8), [0; LANES]);
        for plane in (0..W).filter(|&plane| alive[plane].any()) {
            transpose(low.iter().chain(high), plane, tags);
            transpose(key.iter(), plane, keys);
            let alive = alive[plane];
            // With its lengths known, the loop over the bytes of a hit unrolls.
            match (&tags[..], &keys[..]) {
                ([_], [_]) => gather(alive, &tags[..1], &keys[..1], hits),
                ([_], [_, _]) => gather(alive, &tags[..1], &keys[..2], hits),
                ([_, _], [_, _]) => gather(alive, &tags[..2], &keys[..2], hits),
                ([_, _], [_, _, _]) => gather(alive, &tags[..2], &keys[..3], hits),
                _ => gather(alive, tags, keys, hits),
            }
        }
    }
}

#[inline(always)]
fn gather(alive: Lanes, tags: &[Bytes], keys: &[Bytes], hits: &mut Vec<u64>) {
    for (word, mut lanes) in alive.0.into_iter().enumerate() {
        while lanes != 0 {
            let bit = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let place = (bit % 8 * 64 + word * 8 + bit / 8) % LANES;
            hits.push(join(tags, place));
            for eight in keys.chunks(8) {
                hits.push(join(eight, place));
            }
        }
    }
}

#[inline(always)]
fn join(bytes: &[Bytes], place: usize) -> u64 {
    let mut word = 0;
    for bytes in bytes.iter().rev() {
        word = word << 8 | u64::from(bytes[place]);
    }
    word
}

/// Fills `bytes` from one plane of each of the `bits`, and with zeros past their end.
#[inline(always)]
fn transpose<'a, const W: usize>(
    mut bits: impl Iterator<Item = &'a [Lanes; W]>,
    plane: usize,
    bytes: &mut [Bytes],
) {
    for bytes in bytes {
        let mut eight = [Lanes::NONE; 8];
        for lanes in &mut eight {
            *lanes = bits.next().map_or(Lanes::NONE, |bit| bit[plane]);
        }
        exchange::<1>(&mut eight, 0x5555_5555_5555_5555);
        exchange::<2>(&mut eight, 0x3333_3333_3333_3333);
        exchange::<4>(&mut eight, 0x0f0f_0f0f_0f0f_0f0f);
        for (place, bytes) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
            *bytes = eight[place / 8].0[place % 8].to_le_bytes();
        }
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
