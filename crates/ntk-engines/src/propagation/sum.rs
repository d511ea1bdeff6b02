//! A sum of words, each with one coefficient for each input, and what gates do to it.

use pauli::Letter;
use pauli::packed::{Axis, PairTable, SlotLetter, Word};
use qnn_circuit::bound::Transfer;
use rustc_hash::FxHashMap;

use super::rows::{Angles, Block, Rows};

/// This slot stands for no qubit. While a walk carries a derivative beside its sum, the words of
/// the derivative hold X here, which keeps the two apart.
pub(super) const DERIVATIVE: SlotLetter = SlotLetter { slot: 0, code: 1 };

/// A word has cancelled if its mean square is below this share of that of its parts. Rounding
/// leaves about 1e-32, and angles that were printed with twelve digits leave 1e-24.
const CANCELLED: f64 = 1e-22;

/// Up to this many words are searched one by one, which is quicker than hashing them.
const SHORT: usize = 32;

/// A number that may depend on the input.
#[derive(Clone, Debug)]
pub(super) enum Value {
    Constant(f64),
    Varying(Vec<Block>),
}

/// A word, with the coefficient `scale` times its row of values.
#[derive(Clone, Debug)]
pub(super) struct Term<W> {
    pub(super) word: W,
    pub(super) scale: f64,
    /// The mean square of its values.
    square: f64,
}

impl<W> Term<W> {
    /// The mean square of the coefficient.
    #[inline]
    pub(super) fn norm(&self) -> f64 {
        self.scale * self.scale * self.square
    }
}

/// Its words are distinct, and none has the coefficient zero.
#[derive(Debug)]
pub(super) struct Sum<W> {
    terms: Vec<Term<W>>,
    /// `blocks` blocks for each term. There are none until the sum depends on the input, and until
    /// then every value is 1.
    values: Vec<Block>,
    blocks: usize,
}

impl<W: Word> Sum<W> {
    pub(super) fn new() -> Self {
        Self { terms: Vec::new(), values: Vec::new(), blocks: 0 }
    }

    /// Makes it a single word.
    pub(super) fn reset(&mut self, word: W, scale: f64) {
        self.terms.clear();
        self.terms.push(Term { word, scale, square: 1.0 });
        self.values.clear();
        self.blocks = 0;
    }

    /// Makes it a single word with the coefficient `scale`·`values`.
    #[inline]
    pub(super) fn reset_to(&mut self, word: W, scale: f64, values: &[Block], rows: &Rows) {
        self.terms.clear();
        self.terms.push(Term { word, scale, square: rows.mean_square(values) });
        values.clone_into(&mut self.values);
        self.blocks = values.len();
    }

    /// Makes it a copy of another, in the memory that it has.
    #[inline]
    pub(super) fn assign(&mut self, other: &Self) {
        self.terms.clone_from(&other.terms);
        self.values.clone_from(&other.values);
        self.blocks = other.blocks;
    }

    /// Appends a word. [`merge`](Self::merge) must follow if it may be there already.
    pub(super) fn push(&mut self, word: W, coefficient: &Value, rows: &Rows) {
        self.terms.push(Term { word, scale: 1.0, square: 1.0 });
        self.values.extend_from_slice(&rows.ones[..self.blocks]);
        self.multiply(self.terms.len() - 1, coefficient, rows);
    }

    #[inline]
    pub(super) fn terms(&self) -> &[Term<W>] {
        &self.terms
    }

    /// Its term, if it has just one.
    #[inline]
    pub(super) fn only_term(&mut self) -> Option<&mut Term<W>> {
        if let [only] = &mut self.terms[..] { Some(only) } else { None }
    }

    /// The values of a term, which its scale multiplies.
    pub(super) fn values<'a>(&'a self, term: usize, rows: &'a Rows) -> &'a [Block] {
        if self.blocks == 0 {
            &rows.ones
        } else {
            &self.values[term * self.blocks..][..self.blocks]
        }
    }

    pub(super) fn coefficient(&self, term: usize, rows: &Rows) -> Value {
        let scale = self.terms[term].scale;
        let scaled = |block: &Block| block.map(|value| scale * value);
        match self.blocks {
            0 => Value::Constant(scale),
            _ => Value::Varying(self.values(term, rows).iter().map(scaled).collect()),
        }
    }

    /// The blocks of values of all its terms.
    #[inline]
    pub(super) fn blocks(&self) -> usize {
        self.values.len()
    }

    /// The [footprints](pauli::packed::PackedWord::footprint) of all its words.
    #[inline]
    pub(super) fn footprint(&self) -> u64 {
        self.terms.iter().fold(0, |all, term| all | term.word.footprint())
    }

    #[inline]
    pub(super) fn anticommutes(&self, axis: &Axis) -> bool {
        self.terms.iter().any(|term| axis.anticommutes(&term.word))
    }

    #[inline]
    pub(super) fn conjugate(&mut self, slots: [u32; 2], table: &PairTable) {
        for Term { word, scale, .. } in &mut self.terms {
            *scale *= table.apply(slots, word);
        }
    }

    /// C + A → `commuting`·C + `cos`·A + `sin`·iGA.
    #[inline]
    pub(super) fn mix(&mut self, axis: &Axis, commuting: f64, cos: f64, sin: f64, rows: &Rows) {
        if cos != 0.0 && sin != 0.0 {
            if commuting == 0.0 {
                self.retain(|term| axis.anticommutes(&term.word));
            }
            return self.rotate_by(axis, cos, sin, rows);
        }
        let mut has_zeros = false;
        for term in &mut self.terms {
            match axis.partner(&term.word) {
                None => term.scale *= commuting,
                Some(_) if sin == 0.0 => term.scale *= cos,
                Some((sign, partner)) => {
                    (term.word, term.scale) = (partner, term.scale * sign * sin)
                }
            }
            has_zeros |= term.scale == 0.0;
        }
        if has_zeros {
            self.drop_zeros();
        }
    }

    /// A → `cos`·A + `sin`·iGA.
    fn rotate_by(&mut self, axis: &Axis, cos: f64, sin: f64, rows: &Rows) {
        self.for_each_pair(axis, |sum, first, sign, second| {
            let a = sum.terms[first].scale;
            let second = match second {
                Partner::Present(second) => second,
                Partner::Absent(word) => {
                    sum.terms[first].scale = a * cos;
                    return sum.push_copy(first, word, a * sign * sin);
                }
            };
            let (b, before) = (sum.terms[second].scale, sum.norm_of([first, second]));
            let (turned, blocks) = (sign * sin, sum.blocks);
            if blocks == 0 {
                sum.terms[first].scale = a * cos - b * turned;
                sum.terms[second].scale = a * turned + b * cos;
            } else {
                // The first term's old values wait at the end, while the second needs them.
                let end = sum.terms.len();
                sum.values.extend_from_within(first * blocks..(first + 1) * blocks);
                sum.combine(first, a * cos, second, -b * turned, rows);
                sum.combine(second, b * cos, end, a * turned, rows);
                sum.values.truncate(end * blocks);
            }
            sum.cancel([first, second], before * (cos * cos + sin * sin));
        });
    }

    /// A rotation by each input's own angle.
    pub(super) fn rotate(&mut self, axis: &Axis, angles: &Angles, rows: &Rows) {
        self.for_each_pair(axis, |sum, first, sign, second| {
            sum.widen(rows);
            let second = match second {
                Partner::Present(second) => second,
                Partner::Absent(word) => {
                    sum.push_copy(first, word, 0.0);
                    sum.terms.len() - 1
                }
            };
            let scales = [sum.terms[first].scale, sign * sum.terms[second].scale];
            let before = sum.norm_of([first, second]);
            let squares = rows.turn(sum.two_rows(first, second), scales, angles);
            (sum.terms[first].scale, sum.terms[first].square) = (1.0, squares[0]);
            (sum.terms[second].scale, sum.terms[second].square) = (sign, squares[1]);
            sum.cancel([first, second], before);
        });
    }

    /// Pauli noise on some `slots`, by its [scales](Transfer::Scales).
    #[inline]
    pub(super) fn shrink(&mut self, slots: &Axis, scales: &[f64]) {
        for term in &mut self.terms {
            term.scale *= scales[Transfer::place(slots.letters(&term.word))];
        }
        self.drop_zeros();
    }

    /// Any other noise on a slot, by the [shares](Transfer::Mixes) of each letter's image.
    pub(super) fn spread(&mut self, slot: u32, shares: &[[f64; 4]; 4], rows: &Rows) {
        let count = self.terms.len();
        for term in 0..count {
            let (own, scale) = (self.terms[term].word.code(slot), self.terms[term].scale);
            let shares = &shares[Letter::from_code(own) as usize];
            for (other, letter) in (0..4).map(|code| (code, Letter::from_code(code))) {
                let share = shares[letter as usize];
                if other == own {
                    self.terms[term].scale = share * scale;
                } else if share != 0.0 {
                    let mut word = self.terms[term].word.clone();
                    word.toggle(SlotLetter { slot, code: own ^ other });
                    self.push_copy(term, word, share * scale);
                }
            }
        }
        // The images of one word are distinct.
        if count > 1 && self.terms.len() > count { self.merge(rows) } else { self.drop_zeros() }
    }

    /// Adds to the derivative what a rotation that has just been applied gives it: `scale`·iGA.
    pub(super) fn differentiate(&mut self, axis: &Axis, scale: &Value, rows: &Rows) {
        for term in 0..self.terms.len() {
            if !is_derivative(&self.terms[term].word)
                && let Some((sign, mut word)) = axis.partner(&self.terms[term].word)
            {
                word.toggle(DERIVATIVE);
                self.push_copy(term, word, sign * self.terms[term].scale);
                self.multiply(self.terms.len() - 1, scale, rows);
            }
        }
        self.merge(rows);
    }

    /// Leaves only the derivative, as a plain sum.
    pub(super) fn keep_derivative(&mut self) {
        self.retain(|term| is_derivative(&term.word));
        self.terms.iter_mut().for_each(|term| term.word.toggle(DERIVATIVE));
    }

    /// Replaces the letter on a slot by its expectation, which `bloch` gives by the letter's bits.
    #[inline]
    pub(super) fn finish(&mut self, slot: u32, bloch: &[Value; 4], rows: &Rows) {
        for term in 0..self.terms.len() {
            let letter = self.terms[term].word.code(slot);
            if letter != 0 {
                self.terms[term].word.toggle(SlotLetter { slot, code: letter });
                self.multiply(term, &bloch[usize::from(letter)], rows);
            }
        }
        self.merge(rows);
    }

    /// Adds up equal words, and drops those that are zero.
    pub(super) fn merge(&mut self, rows: &Rows) {
        self.drop_zeros();
        if self.terms.len() < 2 {
            return;
        }
        let index = self.index();
        for term in 1..self.terms.len() {
            let Some(first) = self.find(&self.terms[term].word, term, index.as_ref()) else {
                continue;
            };
            let before = self.norm_of([first, term]);
            let (own, their) = (self.terms[first].scale, self.terms[term].scale);
            match self.blocks {
                0 => self.terms[first].scale = own + their,
                _ => self.combine(first, own, term, their, rows),
            }
            self.terms[term].scale = 0.0;
            self.cancel([first], before);
        }
        self.drop_zeros();
    }

    /// Calls `rotate` once for each pair of a word P that anticommutes with the axis and the word
    /// of iGP, with the sign of that. Then drops what has become zero.
    #[inline]
    fn for_each_pair(
        &mut self,
        axis: &Axis,
        mut rotate: impl FnMut(&mut Self, usize, f64, Partner<W>),
    ) {
        let (count, index) = (self.terms.len(), self.index());
        for first in 0..count {
            let Some((sign, word)) = axis.partner(&self.terms[first].word) else { continue };
            match self.find(&word, count, index.as_ref()) {
                Some(second) if second < first => {}
                Some(second) => rotate(self, first, sign, Partner::Present(second)),
                None => rotate(self, first, sign, Partner::Absent(word)),
            }
        }
        self.drop_zeros();
    }

    /// The first place of each word, if the sum is long.
    #[inline]
    fn index(&self) -> Option<FxHashMap<W, usize>> {
        let places = self.terms.iter().enumerate().rev();
        (self.terms.len() > SHORT)
            .then(|| places.map(|(at, term)| (term.word.clone(), at)).collect())
    }

    /// The first place of a word, if it lies before `end`.
    #[inline]
    fn find(&self, word: &W, end: usize, index: Option<&FxHashMap<W, usize>>) -> Option<usize> {
        match index {
            Some(index) => index.get(word).copied().filter(|&place| place < end),
            None => self.terms[..end].iter().position(|term| term.word == *word),
        }
    }

    /// Appends a word with the values of a term.
    #[inline]
    fn push_copy(&mut self, term: usize, word: W, scale: f64) {
        self.terms.push(Term { word, scale, square: self.terms[term].square });
        self.values.extend_from_within(term * self.blocks..(term + 1) * self.blocks);
    }

    #[inline]
    fn multiply(&mut self, term: usize, factor: &Value, rows: &Rows) {
        match factor {
            Value::Constant(factor) => self.terms[term].scale *= factor,
            Value::Varying(factors) => {
                self.widen(rows);
                let values = &mut self.values[term * self.blocks..][..self.blocks];
                self.terms[term].square = rows.multiply(values, factors);
            }
        }
    }

    /// Makes a term's coefficient `own` times its values plus `their` times those in row `other`.
    #[inline]
    fn combine(&mut self, term: usize, own: f64, other: usize, their: f64, rows: &Rows) {
        let [values, others] = self.two_rows(term, other);
        self.terms[term].square = rows.combine(values, own, others, their);
        self.terms[term].scale = 1.0;
    }

    /// The values of a term and of a later one.
    #[inline]
    fn two_rows(&mut self, first: usize, later: usize) -> [&mut [Block]; 2] {
        let (front, back) = self.values.split_at_mut(later * self.blocks);
        [&mut front[first * self.blocks..][..self.blocks], &mut back[..self.blocks]]
    }

    /// Gives each term its row of values, unless it has one.
    #[inline]
    fn widen(&mut self, rows: &Rows) {
        if self.blocks == 0 {
            self.blocks = rows.blocks();
            (0..self.terms.len()).for_each(|_| self.values.extend_from_slice(&rows.ones));
        }
    }

    #[inline]
    fn norm_of(&self, terms: [usize; 2]) -> f64 {
        self.terms[terms[0]].norm() + self.terms[terms[1]].norm()
    }

    /// Makes zeros of the terms that are only the rounding errors of parts with this `norm`.
    #[inline]
    fn cancel<const N: usize>(&mut self, terms: [usize; N], norm: f64) {
        for term in terms {
            if self.terms[term].norm() <= CANCELLED * norm {
                self.terms[term].scale = 0.0;
            }
        }
    }

    #[inline]
    fn drop_zeros(&mut self) {
        self.retain(|term| term.norm() > 0.0);
    }

    /// The last term takes the place of each that goes.
    #[inline]
    fn retain(&mut self, keep: impl Fn(&Term<W>) -> bool) {
        for term in (0..self.terms.len()).rev() {
            if !keep(&self.terms[term]) {
                self.terms.swap_remove(term);
                let end = self.terms.len() * self.blocks;
                if term < self.terms.len() && self.blocks > 0 {
                    self.values.copy_within(end.., term * self.blocks);
                }
                self.values.truncate(end);
            }
        }
    }
}

/// The word of iGP, which the sum may hold already.
enum Partner<W> {
    Present(usize),
    Absent(W),
}

fn is_derivative(word: &impl Word) -> bool {
    word.code(DERIVATIVE.slot) != 0
}
