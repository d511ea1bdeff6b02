use pauli::{Error, PauliSum, PauliWord};
use rand::RngExt;

use crate::draw::{self, seeded};

#[test]
fn equal_words_add_up_in_their_first_place() {
    let mut rng = seeded(9);
    for _ in 0..200 {
        let terms: Vec<_> = (0..12)
            .map(|_| (f64::from(rng.random_range(-2..=2)), draw::word(&mut rng, 2)))
            .collect();
        let mut expected = Vec::new();
        for (index, (_, word)) in terms.iter().enumerate() {
            let total: f64 = terms.iter().filter(|term| term.1 == *word).map(|term| term.0).sum();
            if total != 0.0 && terms[..index].iter().all(|term| term.1 != *word) {
                expected.push((total, word.clone()));
            }
        }
        let sum = PauliSum::new(terms).unwrap();
        assert_eq!(sum.terms(), expected);
        assert_eq!(sum.one_norm(), expected.iter().map(|term| term.0.abs()).sum::<f64>());
    }
}

#[test]
fn sums_survive_serde_to_the_last_bit() {
    let mut rng = seeded(10);
    for count in 0..30 {
        let terms = (0..count).map(|_| (rng.random_range(-1.0..1.0), draw::word(&mut rng, 70)));
        draw::assert_serde_keeps(&PauliSum::new(terms).unwrap());
    }
}

#[test]
fn sums_print_their_signs_and_constants() {
    let terms = [(-0.5, "X2 Z0"), (-1e-5, "Y1"), (3.0, "I")];
    let sum = PauliSum::new(terms.map(|(c, word)| (c, word.parse().unwrap()))).unwrap();
    assert_eq!(sum.to_string(), "-0.5 Z0 X2 - 0.00001 Y1 + 3");
    assert_eq!(PauliSum::sum_z(4).to_string(), "0.5 Z0 + 0.5 Z1 + 0.5 Z2 + 0.5 Z3");
    assert_eq!(PauliSum::sum_z(0).to_string(), "0");
}

#[test]
fn a_coefficient_must_be_finite() {
    for coefficients in [[f64::NAN, 0.0], [f64::INFINITY, 1.0], [f64::MAX, f64::MAX]] {
        let terms = coefficients.map(|c| (c, PauliWord::z(3))).to_vec();
        let bytes = postcard::to_stdvec(&terms).unwrap();
        assert!(postcard::from_bytes::<PauliSum>(&bytes).is_err());
        assert_eq!(PauliSum::new(terms), Err(Error::Coefficient("Z3".into())));
    }
}
