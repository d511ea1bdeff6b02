use pauli::{Error, Letter, PauliString, PauliWord};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::draw::{self, LENGTHS, seeded};

#[test]
fn words_multiply_as_strings() {
    let mut rng = seeded(5);
    for (m, n) in LENGTHS.iter().flat_map(|&m| LENGTHS.map(|n| (m, n))) {
        let (left, mut right) = (draw::word(&mut rng, m), draw::word(&mut rng, n));
        let dense = |word: &PauliWord| PauliString::from_word(word, m.max(n)).unwrap();
        assert_eq!(left.commutes_with(&right), dense(&left).commutes_with(&dense(&right)));
        let product = &dense(&left) * &dense(&right);
        assert_eq!(right.multiply_left(&left), product.sign());
        assert_eq!(right.weight(), product.weight());
        assert_eq!(right, product.word());
    }
}

#[test]
fn the_order_of_factors_does_not_matter() {
    let mut rng = seeded(6);
    for qubits in LENGTHS {
        let string = draw::string(&mut rng, qubits);
        let mut factors: Vec<_> = (0..qubits).map(|qubit| (qubit, string.letter(qubit))).collect();
        factors.shuffle(&mut rng);
        assert_eq!(PauliWord::new(factors.clone()), Ok(string.word()));

        let mut word = draw::word(&mut rng, qubits);
        factors.iter().for_each(|&(qubit, letter)| word.set(qubit, letter));
        assert_eq!(word, string.word());
        assert!(word.support().is_sorted());
    }
}

#[test]
fn words_survive_text_and_serde() {
    let mut rng = seeded(7);
    for qubits in LENGTHS.repeat(4) {
        let word = draw::word(&mut rng, qubits);
        assert_eq!(word.to_string().parse(), Ok(word.clone()));
        draw::assert_serde_keeps(&word);
    }
    assert_eq!(" X10\tI4 Z2 ".parse::<PauliWord>().unwrap().to_string(), "Z2 X10");
}

#[test]
fn bad_words_name_the_cause() {
    for text in ["Z0 Z0", "X0 Y0", "I0 X0"] {
        assert_eq!(text.parse::<PauliWord>(), Err(Error::RepeatedQubit(0)));
    }
    for text in ["Z", "0", "Z-1", "Z+1", "Z0X1", "IXIZ", "z0", "π0", "Z99999999999999999999999"] {
        assert_eq!(text.parse::<PauliWord>(), Err(Error::Factor(text.into())));
    }
    let error = PauliString::from_word(&PauliWord::single(64, Letter::Y), 64).unwrap_err();
    assert!(matches!(error, Error::NoSuchQubit { qubit: 64, qubits: 64, .. }));
    assert!(serde_json::from_str::<PauliWord>(r#"[[1, "X"], [1, "Z"]]"#).is_err());
}

#[test]
fn any_text_is_refused_or_reads_back() {
    let alphabet: Vec<char> = "IXYZ_i+- 019é".chars().collect();
    let mut rng = seeded(8);
    for round in 0..20_000 {
        let text: String =
            (0..round % 7).map(|_| alphabet[rng.random_range(0..alphabet.len())]).collect();
        if let Ok(word) = text.parse::<PauliWord>() {
            assert_eq!(word.to_string().parse(), Ok(word), "{text}");
        }
        if let Ok(string) = text.parse::<PauliString>() {
            assert_eq!(string.to_string().parse(), Ok(string), "{text}");
        }
    }
}
