use clifford_sim::{Clifford, Error, Gate};
use num_complex::Complex64;
use pauli::{Letter, PauliWord};

use crate::dense::Operator;
use crate::draw::Draw;

#[test]
fn every_column_of_the_table_gives_the_textbook_matrix() {
    for &gate in Gate::ALL {
        let (expected, qubits) = (Operator::gate(gate), gate.arity());
        assert_eq!(Operator::new(gate.matrix().concat()), expected, "{gate}");

        let start = Operator::identity(qubits).scaled(Complex64::cis(gate.phase()));
        let product = gate.turns().fold(start, |product, (letters, quarters)| {
            let axis = PauliWord::new(letters.iter().copied().enumerate()).unwrap();
            Operator::turn(&axis, quarters.into(), qubits).dot(&product)
        });
        assert_eq!(product, expected, "{gate}");
        assert_eq!(Gate::from_name(&gate.to_string()), Some(gate));
    }
    assert_eq!(Gate::from_name("t"), None);
}

#[test]
fn every_gate_conjugates_every_word_as_its_matrix_does() {
    let letters = [Letter::I, Letter::X, Letter::Y, Letter::Z];
    for (&gate, places) in Gate::ALL.iter().flat_map(|gate| [(gate, [0, 1]), (gate, [2, 0])]) {
        let places = &places[..gate.arity()];
        let step = Clifford::gate(gate, places).unwrap();
        assert_eq!(step.as_gate(), Some((gate, places)));
        for code in 0..64 {
            let word = PauliWord::new((0..3).map(|q| (q, letters[code >> (2 * q) & 3]))).unwrap();
            assert_conjugates(&step, &Operator::gate(gate).on(places, 3), &word, 3);
        }
    }
}

#[test]
fn lemma_2_holds_for_any_axis_and_any_number_of_quarters() {
    let mut draw = Draw::new(1);
    for quarters in (-6..7).cycle().take(400) {
        let (axis, word) = (draw.word(4), draw.word(4));
        let matrix = Operator::turn(&axis, quarters, 4);
        assert_conjugates(&Clifford::turn(axis, quarters), &matrix, &word, 4);
    }
}

#[test]
fn a_step_acts_as_its_turns_do() {
    let mut draw = Draw::new(2);
    for _ in 0..400 {
        let step = draw.step(3).0;
        let product =
            step.turns().iter().fold(Operator::identity(3), |product, (axis, quarters)| {
                Operator::turn(axis, (*quarters).into(), 3).dot(&product)
            });
        assert_conjugates(&step, &product, &draw.word(3), 3);
    }
}

#[test]
fn a_gate_needs_its_number_of_distinct_qubits() {
    assert!(matches!(Clifford::gate(Gate::H, &[0, 1]), Err(Error::Arity { found: 2, .. })));
    assert!(matches!(Clifford::gate(Gate::Cx, &[]), Err(Error::Arity { found: 0, .. })));
    assert!(matches!(
        Clifford::gate(Gate::Cx, &[4, 4]),
        Err(Error::RepeatedQubit { qubit: 4, .. })
    ));
}

#[track_caller]
fn assert_conjugates(step: &Clifford, unitary: &Operator, word: &PauliWord, qubits: usize) {
    let (mut image, mut preimage, matrix) =
        (word.clone(), word.clone(), Operator::word(word, qubits));
    let (forwards, backwards) = (step.image(&mut image), step.preimage(&mut preimage));
    assert!(
        Operator::signed(forwards, &image, qubits) == unitary.conjugate(&matrix),
        "{step:?} on {word}"
    );
    assert!(
        Operator::signed(backwards, &preimage, qubits) == unitary.dagger().conjugate(&matrix),
        "the inverse of {step:?} on {word}"
    );
}
