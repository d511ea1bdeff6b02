//! Observables in each library's spelling and qubit order.

use pauli::PauliSum;
use qnn_qasm::read_observable;

use crate::cases::entries;

fn sum(terms: &[(f64, &str)]) -> PauliSum {
    PauliSum::new(terms.iter().map(|(coefficient, word)| (*coefficient, word.parse().unwrap())))
        .unwrap()
}

fn sorted(sum: &PauliSum) -> Vec<(String, f64)> {
    let mut terms: Vec<_> =
        sum.terms().iter().map(|(coefficient, word)| (word.to_string(), *coefficient)).collect();
    terms.sort_by(|a, b| a.0.cmp(&b.0));
    terms
}

#[test]
fn every_library_prints_the_same_observable() {
    let wanted =
        sum(&[(0.5, "Z0 X2"), (-1.25, "Y1 Z3"), (1.0, "X0"), (1e-5, "Z1 Z2"), (0.75, "I")]);
    let files =
        entries("observables").into_iter().map(|file| std::fs::read_to_string(file).unwrap());
    for text in files.chain([wanted.to_string()]) {
        for text in
            [format!("\u{feff}{}", text.replace('\n', "\r\n")), text.replace('\n', "\r"), text]
        {
            assert_eq!(
                sorted(read_observable(&text, 4).unwrap().words()),
                sorted(&wanted),
                "{text}"
            );
        }
    }
}

#[test]
fn other_spellings() {
    let wanted = sum(&[(0.5, "Z0 X1"), (-1.0, "Y1")]);
    for text in [
        "0.5 Z0 X1 - Y1",
        ".5*Z0*X1-Y1",
        "5e-1Z0X1 − y1",
        "# energy\n+0.5 X1 Z0 I2  # first\n\n- Y1\n",
        "Z_0 ⊗ X_1 / 2 +\n-1 Y1",
        "0.25 Z0 X1 - Y1 + 0.25 X1 Z0 + X0 - X0",
        "(Z0 X1 - 2 Y1) * 0.5",
        "(0.5+0j) [Z0 X1] +\n(-1-1e-17j) [Y1]",
        "  (0.5) [Z0 X1]\n+ (-1) [Y1]",
        "0.5 * (PauliZ(wires=[0]) @ PauliX(wires=[1])) + -1 * (Y(1) @ I([0, 2]))",
        "[('IXZ', np.complex128(0.5+0j)), (\"IYI\", -1),]",
        "[('XZ', [1, 0], (0.5-0j)), ('Y', [1], np.float64(-1.0))]",
        "SparsePauliOp(['IXZ', '-IYI'], [0.5, 1])",
        "SparsePauliOp(['IIIXZ', '-iIIIYI'],\n coeffs=[0.5+0.j, 0. -1.j])",
        "SparsePauliOp.from_list([('IXZ', 0.5), ('IYI', -1)])",
        "<SparseObservable with 2 terms on 3 qubits: (0.5+0j)(X_1 Z_0) + (-1+-0j)(Y_1)>",
    ] {
        assert_eq!(read_observable(text, 3), Ok(wanted.clone().into()), "{text}");
    }
    assert_eq!(read_observable("Pauli('-XZ')", 2), Ok(sum(&[(-1.0, "Z0 X1")]).into()));
    assert_eq!(
        read_observable("2\nZ0\nZ1\n3", 2),
        Ok(sum(&[(5.0, "I"), (1.0, "Z0"), (1.0, "Z1")]).into())
    );
    assert_eq!(
        read_observable(" sum-z\n", 4),
        Ok(sum(&[(0.5, "Z0"), (0.5, "Z1"), (0.5, "Z2"), (0.5, "Z3")]).into())
    );
}

#[test]
fn faults_name_their_line_and_term() {
    for (text, line, words) in [
        ("Z1\nZ0 Z0", 2, "term `Z0 Z0`"),
        ("X0 Y0", 1, "term `X0 Y0`"),
        ("X(0) @ (Z(1) + Y(0))", 1, "term `X0 Y0`"),
        ("Z0 +\nZ5", 2, "term `Z5`"),
        ("[('XII', 1)]", 1, "term `X2`"),
        ("[('Z', 1)]", 1, "apply_layout"),
        ("IZ", 1, "qubit order"),
        ("0.5 ZZ", 1, "qubit order"),
        ("Z", 1, "needs one qubit"),
        ("Z 0", 1, "needs one qubit"),
        ("Z0\n0.5j X1", 2, "not real"),
        ("(1+1e-6j) [Z0]", 1, "not real"),
        ("SparsePauliOp(['XX'], coeffs=[0.+1.j])", 1, "not real"),
        ("Pauli('iXX')", 1, "not real"),
        ("SparsePauliOp(['XX', 'ZZ'], coeffs=[1.+0.j])", 1, "2 labels but 1 coefficient"),
        ("SparsePauliOp(['XX'],\n coeffs=[1.+0.j, ..., 1.+0.j])", 2, "to_list()"),
        ("[('XQ', 1)]", 1, "only I, X, Y and Z"),
        ("[('XZ', [0], 1)]", 1, "1 qubit"),
        ("0,5 Z0", 1, "decimals with a point"),
        ("0.5 Z0 0.5 Z1", 1, "a sign or a new line"),
        ("Z0.5", 1, "number of a qubit"),
        ("X('a')", 1, "number of a qubit"),
        ("H(0)", 1, "a Pauli such as Z0"),
        ("nan Z0", 1, "found `nan Z0`"),
        ("1e999 Z0", 1, "no finite number"),
        ("Z0 / 0", 1, "not a finite number"),
        ("1e308 Z0 + 1e308 Z0", 1, "not a finite number"),
        ("Z0 +\n", 1, "ends"),
        ("sum-z + Z0", 1, "the end"),
        (" # nothing", 1, "empty"),
    ] {
        let error = read_observable(text, 2).unwrap_err();
        assert!(error.line() == Some(line) && error.to_string().contains(words), "{text}: {error}");
    }
}

#[test]
fn projectors_are_read_as_products_in_every_form() {
    let read = |text| qnn_qasm::read_observable(text, 3).map(|sum| sum.to_string());
    for (text, wanted) in [
        ("0.5 zero0 one1 Z2", "0.5 zero0 one1 Z2"),
        ("1 - all-zero", "1 - 1 zero0 zero1 zero2"),
        ("parity + 2 one(1)", "1 Z0 Z1 Z2 + 2 one1"),
        ("(2 * Projector(array([0, 1]), wires=[2, 0])) @ Z(1)", "2 one0 Z1 zero2"),
        ("[('0+r', [0, 1, 2], (0.5+0j)), ('', [], (1+0j))]", "1 + 0.5 zero0 plus1 right2"),
        (
            "<SparseObservable with 2 terms on 3 qubits: (-2+0j)(l_2 -_1 1_0) + (1+0j)()>",
            "1 - 2 one0 minus1 left2",
        ),
    ] {
        assert_eq!(read(text).as_deref(), Ok(wanted), "{text}");
        assert_eq!(read(wanted).as_deref(), Ok(wanted));
    }
    for (text, cause) in [
        ("zero0 Z0", "zero0 Z0"),
        ("zero3", "zero3"),
        ("zero", "needs one qubit"),
        ("Projector(array([0., 1.]), wires=[0])", "basis state"),
        ("Projector([0, 1], wires=[0])", "one bit for each"),
        ("[('0IZ', 1.0)]", "to_sparse_list"),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}
