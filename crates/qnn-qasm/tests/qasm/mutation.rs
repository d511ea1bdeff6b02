//! Damaged text never panics: it is refused with a line, or read as something sound.
//!
//! `QNTK_MUTATIONS=1000000` makes a long run.

use pauli::PauliWord;
use qnn_circuit::Model;
use qnn_qasm::{Error, Options, read_circuit, read_observable, write_circuit};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::cases::{cases, entries};

/// Programs that use what exports do not.
const PROGRAMS: [&str; 3] = [
    "const int n = 3; input bit[n] x; input array[float[64], 2] w; qubit[n] q; bit[n] c; reset q;
     for int i in [0:2:n-1] { if (x[i] && !x[-1] || x == \"101\") h q[i/2]; else ry(w[i%2]*2) q[i]; }
     cx q[:1], q[{2, 0}]; barrier q; c = measure q;",
    "input float x1; input int x0; gate g(a, b) p, r { for float f in {0.5, 1} u3(a, f, b**2) p; inv @ iswap p, r; gphase(a); }
     ctrl @ pow(-2) @ g(sin(x1)/2, int(x0/3)) $2, $0, $1; negctrl(2) @ pow(0.5) @ h $0, $1, $2; pow(x1) @ swap $0, $1;",
    "OPENQASM 2.0; include \"qelib1.inc\"; qreg q[2]; creg c[2]; /* note */ U(1e-3, -2^3, 0x1 << 2) q; measure q -> c;",
];

const PIECES: &str = "( ) [ ] { } ; , : @ - + * / ** ^ % ! == && = -> $ $1 \" ' . 0 1 -1 7 0.5 1e308 1e-320 \
    9007199254740992 π é \u{feff} \0 /* // # x q pi if else for in gate ctrl inv pow measure reset input const \
    qubit bit int float gphase rx cx j I Z0 X ... [] ()";

fn mutations() -> u64 {
    std::env::var("QNTK_MUTATIONS")
        .map_or(3000, |count| count.parse().expect("QNTK_MUTATIONS is a number"))
}

fn mutate(texts: &[String], seed: u64) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let pieces: Vec<_> = PIECES.split(' ').chain([" ", "\n", "\r"]).collect();
    let mut text: Vec<char> = texts.choose(&mut rng).unwrap().chars().collect();
    for _ in 0..rng.random_range(1..=3) {
        let mut span = || {
            let start = rng.random_range(0..=text.len());
            start..text.len().min(start + [0, 1, 1, 2, 8, 40].choose(&mut rng).unwrap())
        };
        let (target, source) = (span(), span());
        let replacement = match rng.random_range(0..4) {
            0 => Vec::new(),
            1 => text[source].to_vec(),
            _ => pieces.choose(&mut rng).unwrap().chars().collect(),
        };
        text.splice(target, replacement);
    }
    text.into_iter().collect()
}

/// Runs `check` on damaged texts, of which some must be read and some refused.
fn survive(texts: &[String], check: impl Fn(&str, u64) -> Result<(), Error>) {
    let mut refused = 0;
    for seed in 0..mutations() {
        let text = mutate(texts, seed);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&text, seed)));
        if let Err(error) = outcome.unwrap_or_else(|_| panic!("seed {seed}: {text}")) {
            let lines = 1..=text.split(['\n', '\r']).count();
            assert!(error.line().is_some_and(|line| lines.contains(&line)), "{error}: {text}");
            refused += 1;
        }
    }
    assert!((1..mutations()).contains(&refused));
}

#[test]
fn damaged_circuits() {
    let mut texts: Vec<_> = cases("circuits").into_iter().map(|case| case.text).collect();
    texts.extend(PROGRAMS.repeat(4).into_iter().map(String::from));
    PROGRAMS.iter().for_each(|text| drop(crate::read(text)));
    survive(&texts, |text, seed| {
        let mut circuit =
            read_circuit(text, &Options::default().with_train_rotations(seed % 2 == 0))?;
        let back = crate::read(&write_circuit(&circuit).unwrap());
        assert_eq!(back.parameter_names().len(), circuit.parameter_names().len());
        circuit.trainable(PauliWord::x(0));
        Model::new(circuit, PauliWord::z(0)).unwrap();
        Ok(())
    });
}

#[test]
fn damaged_observables() {
    let mut texts: Vec<_> = entries("observables")
        .into_iter()
        .map(|file| std::fs::read_to_string(file).unwrap())
        .collect();
    texts.extend(
        [
            "[('XZ', [1, 0], np.complex128(0.5-0j))]",
            "<SparseObservable: (1+0j)(X_1)>",
            "(X0 + PauliZ(wires=[1])) Y2 / 2",
        ]
        .map(String::from),
    );
    survive(&texts, |text, _| {
        let observable = read_observable(text, 4)?;
        assert!(observable.words().terms().iter().all(|term| term.1.check_fits(4).is_ok()));
        assert_eq!(read_observable(&observable.to_string(), 4).unwrap(), observable);
        Ok(())
    });
}
