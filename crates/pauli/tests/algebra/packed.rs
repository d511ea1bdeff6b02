//! Packed words against sparse ones.

use pauli::packed::{Axis, LongWord, SlotLetter, Word};
use pauli::{PauliWord, Phase};

use crate::draw;

fn check<W: Word>(slots: usize) {
    let mut rng = draw::seeded(slots as u64);
    let pack = |word: &PauliWord| {
        let mut packed = W::identity(slots);
        packed.multiply(word);
        packed
    };
    for _ in 0..200 {
        let (word, axis) = (draw::word(&mut rng, slots), draw::word(&mut rng, slots));
        let packed = pack(&word);
        assert!((0..slots).all(|slot| packed.letter(slot) == word.letter(slot)));
        assert_eq!(packed.weight() as usize, word.weight());
        assert_eq!(packed.anticommutes(&axis), !word.commutes_with(&axis));

        let mut product = word.clone();
        let sign = (Phase::I * product.multiply_left(&axis)).re();
        let expected = (!word.commutes_with(&axis)).then(|| (sign, pack(&product)));
        let letters = axis.iter().map(|(slot, letter)| SlotLetter::new(slot, letter));
        assert_eq!(Axis::new(letters.collect()).partner(&packed), expected);
    }
}

#[test]
fn packed_words_multiply_as_sparse_ones_do() {
    [1, 2, 32].into_iter().for_each(check::<u64>);
    [1, 32, 33, 200].into_iter().for_each(check::<LongWord>);
}
