use clifford_sim::{Clifford, Error, Gate, Tableau};
use pauli::{Bits, PauliString, PauliSum, PauliWord};

use crate::dense::Operator;
use crate::draw::Draw;

/// Widths on both sides of the 64-bit words, for a string and for its vector of 2n bits.
const WIDTHS: [usize; 8] = [1, 31, 32, 33, 63, 64, 65, 129];

#[test]
fn images_and_preimages_match_dense_matrices() {
    let mut draw = Draw::new(3);
    for qubits in (1..=4).cycle().take(200) {
        let (tableau, unitary) = draw.small(qubits);
        let string = draw.string(qubits);
        let (image, preimage) =
            (tableau.image(&string).unwrap(), tableau.preimage(&string).unwrap());
        assert_eq!(Operator::string(&image), unitary.conjugate(&Operator::string(&string)));
        assert_eq!(unitary.conjugate(&Operator::string(&preimage)), Operator::string(&string));
        assert_eq!(tableau.inverse().image(&string), Ok(preimage));
    }
}

#[test]
fn expectations_match_dense_matrices() {
    let (mut draw, mut nonzero) = (Draw::new(4), 0);
    for qubits in (1..=4).cycle().take(120) {
        let (tableau, unitary) = draw.small(qubits);
        let sum = draw.sum(qubits);
        let matrix = Operator::sum(&sum, qubits);
        let pulled = unitary.dagger().conjugate(&matrix);
        let value = tableau.expectation(&sum).unwrap();
        assert!((value - pulled.at(0, 0).re).abs() < 1e-10);
        nonzero += usize::from(value != 0.0);
    }
    assert!(nonzero > 60);
}

#[test]
fn composition_matches_the_matrix_product() {
    let mut draw = Draw::new(5);
    for qubits in (1..=3).cycle().take(150) {
        let ((first, u), (second, v)) = (draw.small(qubits), draw.small(qubits));
        let ((before, a), (after, b)) = (draw.step(qubits), draw.step(qubits));
        let mut all = first.then(&second).unwrap();
        all.prepend(&before).unwrap();
        all.append(&after).unwrap();
        let unitary = b.dot(&v).dot(&u).dot(&a);
        for (generator, image) in Tableau::identity(qubits).images().iter().zip(all.images()) {
            assert_eq!(Operator::string(image), unitary.conjugate(&Operator::string(generator)));
        }
    }
}

#[test]
fn wide_tableaux_match_their_steps_on_sparse_words() {
    let mut draw = Draw::new(6);
    for qubits in WIDTHS {
        let steps = draw.circuit(qubits);
        let tableau = Tableau::from_circuit(qubits, &steps).unwrap();
        let mut appended = Tableau::identity(qubits);
        steps.iter().for_each(|step| appended.append(step).unwrap());
        assert_eq!(appended, tableau);
        assert_eq!(tableau.then(&tableau.inverse()), Ok(Tableau::identity(qubits)));

        for _ in 0..10 {
            let string = draw.string(qubits);
            let mut word = string.word();
            let sign = steps.iter().fold(string.sign(), |sign, step| sign * step.image(&mut word));
            let image = tableau.image(&string).unwrap();
            assert_eq!((image.sign(), image.word()), (sign, word));
            assert_eq!(tableau.preimage(&image), Ok(string));
        }
    }
}

#[test]
fn the_images_of_z_stabilize_the_state_and_those_of_x_do_not() {
    let tableau = Tableau::from_circuit(65, &Draw::new(7).circuit(65)).unwrap();
    for (k, image) in tableau.images().iter().enumerate() {
        let observable = PauliSum::new([(image.sign().re(), image.word())]).unwrap();
        assert_eq!(tableau.expectation(&observable), Ok(f64::from(k < 65)));
    }
}

/// Evaluates (4.30) and (4.31) as printed, from C, d and h alone.
#[test]
fn the_view_obeys_the_papers_formulas() {
    let mut draw = Draw::new(8);
    for n in [1, 2, 3, 5, 33].repeat(8) {
        let tableau = Tableau::from_circuit(n, &draw.circuit(n)).unwrap();
        let (c, d, h) = (tableau.c(), tableau.d(), tableau.h());
        let ctuc = |j: usize, k: usize| (0..n).fold(false, |sum, q| sum ^ (c[j][q] & c[k][n + q]));
        assert_eq!(d, (0..2 * n).map(|k| ctuc(k, k)).collect::<Bits>());

        let string = draw.string(n);
        let b1: Bits = string.z_bits().into_iter().chain(string.x_bits()).collect();
        let dot =
            |entry: &dyn Fn(usize) -> bool| b1.iter_ones().fold(false, |sum, k| sum ^ entry(k));
        let b2: Bits = (0..2 * n).map(|row| dot(&|k| c[k][row])).collect();
        let (db, hb) = (dot(&|k| d[k]), dot(&|k| h[k]));
        let lows = dot(&|j| dot(&|k| k < j && ctuc(j, k) ^ (d[j] & d[k])));
        let (delta, epsilon) =
            (string.delta() ^ db, string.epsilon() ^ hb ^ lows ^ (string.delta() & db));
        let expected =
            PauliString::from_parts(delta, epsilon, &b2[..n].to_bitvec(), &b2[n..].to_bitvec());
        assert_eq!(tableau.image(&string), Ok(expected.unwrap()));
    }
}

#[test]
fn tableaux_survive_serde() {
    let mut draw = Draw::new(9);
    for qubits in [0].into_iter().chain(WIDTHS) {
        let tableau = Tableau::from_circuit(qubits, &draw.circuit(qubits)).unwrap();
        let bytes = postcard::to_stdvec(&tableau).unwrap();
        assert_eq!(postcard::from_bytes(&bytes), Ok(tableau));
    }
    let s = Tableau::from_circuit(1, &[Clifford::gate(Gate::Sdg, &[0]).unwrap()]).unwrap();
    assert_eq!(serde_json::to_string(&s).unwrap(), r#"["+Z","-Y"]"#);
}

#[test]
fn images_of_no_clifford_operation_are_refused() {
    for (json, cause) in [
        (r#"["Z"]"#, "1 qubit(s) need 2 images, not 1"),
        (r#"["Z", "XI"]"#, "2 qubit(s) need 4 images, not 2"),
        (r#"["Z", "iX"]"#, "that of X0 must have the sign + or -"),
        (r#"["Z", "-Z"]"#, "those of Z0 and X0 must anticommute"),
        (r#"["ZI", "IZ", "XX", "IX"]"#, "those of Z1 and X0 must commute"),
    ] {
        let error = serde_json::from_str::<Tableau>(json).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn what_does_not_fit_is_refused_and_changes_nothing() {
    let mut tableau = Draw::new(10).small(2).0;
    let before = tableau.clone();
    let outside = [Clifford::gate(Gate::Cx, &[0, 2]).unwrap(), Clifford::turn(PauliWord::y(2), 0)];
    for step in &outside {
        assert!(matches!(tableau.append(step), Err(Error::Pauli(_))));
        assert!(matches!(tableau.prepend(step), Err(Error::Pauli(_))));
    }
    assert_eq!(tableau, before);

    let wide = PauliString::identity(3);
    assert!(matches!(tableau.image(&wide), Err(Error::Width { expected: 2, found: 3, .. })));
    assert!(matches!(tableau.preimage(&wide), Err(Error::Width { .. })));
    assert!(matches!(tableau.then(&Tableau::identity(0)), Err(Error::Width { .. })));
    assert!(matches!(tableau.expectation(&PauliSum::sum_z(3)), Err(Error::Pauli(_))));
}
