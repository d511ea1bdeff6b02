use pauli::{Bits, Error, Letter, PauliString, Phase};
use rand::RngExt;

use crate::dense::Matrix;
use crate::draw::{self, LENGTHS, seeded};

const SIGNS: [&str; 4] = ["+", "+i", "-", "-i"];

fn parse(text: &str) -> PauliString {
    text.parse().unwrap()
}

#[test]
fn letters_multiply_as_matrices() {
    let all = [Letter::I, Letter::X, Letter::Y, Letter::Z];
    let matrix = |letter: Letter| Matrix::of_letters(&letter.to_string());
    for (a, b) in all.iter().flat_map(|&a| all.map(|b| (a, b))) {
        let (phase, product) = a.times(b);
        let expected = matrix(a).times(&matrix(b));
        assert_eq!(matrix(product).scaled(phase), expected, "{a}{b}");
        assert_eq!(a.commutes_with(b), expected == matrix(b).times(&matrix(a)));
        assert_eq!(Letter::from_bits(a.has_x(), a.has_z()), a);
    }
}

#[test]
fn phases_are_the_powers_of_i() {
    let one = Matrix::of_letters("");
    for a in (0..8).map(Phase::power) {
        assert_eq!(one.scaled(a.conj()), one.scaled(a).adjoint());
        assert_eq!(a.re(), one.scaled(a).0[0][0].re);
        assert_eq!(one.scaled(-a).0[0][0], -one.scaled(a).0[0][0]);
        for b in (0..4).map(Phase::power) {
            assert_eq!(one.scaled(a * b), one.scaled(a).scaled(b));
        }
    }
}

#[test]
fn text_means_the_matrix_that_it_spells() {
    let mut rng = seeded(1);
    for round in 0..400 {
        let (letters, power) = (draw::letters(&mut rng, round % 5), rng.random_range(0..4));
        let string = parse(&format!("{}{letters}", SIGNS[power]));
        assert_eq!(Matrix::of(&string), Matrix::of_letters(&letters).scaled(Phase::power(power)));
        assert_eq!(string.sign(), Phase::power(power));
    }
}

#[test]
fn lemma_4_matches_dense_matrices() {
    let mut rng = seeded(2);
    for round in 0..1000 {
        let [a, b] = [(); 2].map(|()| draw::string(&mut rng, round % 5));
        let (left, right) = (Matrix::of(&a), Matrix::of(&b));
        assert_eq!(Matrix::of(&(&a * &b)), left.times(&right), "{a} {b}");
        assert_eq!(a.commutes_with(&b), left.times(&right) == right.times(&left));
        assert_eq!(a.sign().re() != 0.0, left == left.adjoint());
        assert_eq!(a.expectation(), left.0[0][0].re);
    }
}

/// Unequal lengths included: the shorter string is the identity on the rest.
#[test]
fn long_products_match_letter_by_letter() {
    let mut rng = seeded(3);
    for (m, n) in LENGTHS.iter().flat_map(|&m| LENGTHS.map(|n| (m, n))) {
        let (a, b) = (draw::string(&mut rng, m), draw::string(&mut rng, n));
        let (mut sign, mut letters, mut clashes) = (a.sign() * b.sign(), String::new(), 0);
        for qubit in 0..m.max(n) {
            let (phase, letter) = a.letter(qubit).times(b.letter(qubit));
            sign *= phase;
            letters += &letter.to_string();
            clashes += phase.exponent() % 2;
        }
        let product = &a * &b;
        assert_eq!(product, parse(&format!("{}{letters}", SIGNS[sign.exponent()])));
        assert_eq!(product.weight(), letters.replace('I', "").len());
        assert_eq!(a.commutes_with(&b), clashes % 2 == 0);
    }
}

#[test]
fn setting_letters_keeps_the_sign() {
    let mut rng = seeded(11);
    for qubits in LENGTHS {
        let [mut string, target] = [(); 2].map(|()| draw::string(&mut rng, qubits));
        let sign = string.sign();
        (0..qubits).for_each(|qubit| string.set(qubit, target.letter(qubit)).unwrap());
        assert_eq!((string.sign(), string.word()), (sign, target.word()));
        assert!(matches!(string.set(qubits, Letter::X), Err(Error::NoSuchQubit { .. })));
    }
}

#[test]
fn an_x_anywhere_makes_the_expectation_zero() {
    assert_eq!(parse(&format!("-{}", "Z".repeat(130))).expectation(), -1.0);
    for qubit in 0..130 {
        let text = format!("{}X{}", "Z".repeat(qubit), "Z".repeat(129 - qubit));
        assert_eq!(parse(&text).expectation(), 0.0);
    }
}

#[test]
fn strings_survive_text_parts_and_serde() {
    let mut rng = seeded(4);
    for qubits in LENGTHS.repeat(8) {
        let string = draw::string(&mut rng, qubits);
        assert_eq!(parse(&string.to_string()), string);
        let (z, x) = (string.z_bits(), string.x_bits());
        assert_eq!(
            PauliString::from_parts(string.delta(), string.epsilon(), &z, &x),
            Ok(string.clone())
        );
        draw::assert_serde_keeps(&string);
    }
}

#[test]
fn bits_outside_a_slice_are_not_read() {
    let offset = Bits::repeat(true, 200)[3..68].to_bitvec();
    let mut truncated = Bits::repeat(true, 128);
    truncated.truncate(65);
    let zeros = Bits::repeat(false, 65);
    for z in [offset, truncated] {
        assert_eq!(PauliString::from_parts(false, false, &z, &zeros), Ok(parse(&"Z".repeat(65))));
    }
}

#[test]
fn bad_strings_name_the_cause() {
    for (text, culprit) in
        [("XQ", 'Q'), ("xz", 'x'), ("--X", '-'), ("iiX", 'i'), ("X Z", ' '), ("Xπ", 'π')]
    {
        assert_eq!(text.parse::<PauliString>(), Err(Error::Letter(culprit)));
    }
    let (two, three) = (Bits::repeat(true, 2), Bits::repeat(true, 3));
    let uneven = PauliString::from_parts(false, false, &two, &three);
    assert!(matches!(uneven, Err(Error::Lengths { z: 2, x: 3, .. })));
    assert!(serde_json::from_str::<PauliString>(r#""+XQ""#).is_err());
    assert_eq!(parse("iX_Z").to_string(), "+iXIZ");
}
