//! Damaged files never panic, and what is accepted is whole and finite.
//!
//! `QNTK_MUTATIONS=2000000 cargo test -p qntk-cli mutated` is the long run.

use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

use super::arrays::npy;
use super::{Role, dialects, read_as};

const TOKENS: [&[u8]; 24] = [
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b"\r",
    b"\"",
    b"#",
    b"\0",
    b"\xff\xfe",
    b"\xc3",
    b"x0",
    b"x",
    b"0,1,2",
    b"nan",
    b"1e999",
    b"sep=;\n",
    b"(",
    b"'",
    b"0x",
    b"99999999999",
    b"Unnamed: 0",
    b"\xe2\x88\x92",
    b",,\n",
];

fn mutate(bytes: &mut Vec<u8>, below: &mut impl FnMut(usize) -> usize) {
    let start = below(bytes.len() + 1);
    let end = bytes.len().min(start + below(12));
    let replacement = match below(5) {
        0 => return bytes.truncate(start),
        1 => Vec::new(),
        2 => bytes[start..end].repeat(2 + below(3)),
        3 => (start..end.min(start + 1))
            .map(|_| below(256) as u8)
            .chain(bytes[end.min(start + 1)..end].to_vec())
            .collect(),
        _ => TOKENS[below(TOKENS.len())].to_vec(),
    };
    bytes.splice(start..end, replacement);
}

#[test]
fn mutated_tables_are_read_or_refused() {
    let mut samples: Vec<_> =
        dialects::variants().into_iter().map(|(_, text)| text.into_bytes()).collect();
    samples.push(dialects::CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect());
    samples.extend([
        b",0,1\n0,3,4\n1,5,6\n".to_vec(),
        b"x0\n0,5\n2\n".to_vec(),
        b"# x0 x1\n1 2\n".to_vec(),
    ]);
    for (descr, size) in [("'|b1'", 1), ("'<f2'", 2), ("'>i4'", 4), ("'<f8'", 8)] {
        samples
            .extend([true, false].map(|fortran| npy(descr, fortran, "(2, 3)", &vec![1; 6 * size])));
    }
    let earlier = read_as("a,b,label\n1,2,3\n", 2, Role::Training(&[]), false).0.unwrap().columns;
    let label = ["label".to_string()];
    let roles = [Role::Inputs, Role::Training(&[]), Role::Training(&label), Role::Like(&earlier)];

    let rounds = std::env::var("QNTK_MUTATIONS").map_or(20_000, |rounds| rounds.parse().unwrap());
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut below = |limit: usize| (rng.next_u64() % limit as u64) as usize;
    let mut accepted = 0;
    for _ in 0..rounds {
        let mut bytes = samples[below(samples.len())].clone();
        for _ in 0..=below(3) {
            mutate(&mut bytes, &mut below);
        }
        let classify = below(4) > 0;
        let Ok(table) = read_as(&bytes, 2, roles[below(roles.len())], classify).0 else { continue };
        let (cells, labels) = (table.cells, table.columns.labels().len());
        let (numbers, classes) = if classify { (2, labels) } else { (2 + labels, 0) };
        assert!(cells.rows > 0 && cells.numbers.iter().all(|value| value.is_finite()), "{bytes:?}");
        assert_eq!(
            (cells.numbers.len(), cells.classes.len()),
            (cells.rows * numbers, cells.rows * classes)
        );
        accepted += 1;
    }
    assert!(accepted > rounds / 20, "only {accepted} files reached the last checks");
}
