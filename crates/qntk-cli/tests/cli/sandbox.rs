//! A scratch folder in which to run commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// K = [[0.5, −0.5], [−0.5, 0.5]] on `bits.csv`.
pub(crate) const FLIP: &str = "flip.qasm --observable Z0";
/// A small network of each kind of class, with its inputs.
pub(crate) const CLIFFORD: &str = "cases/circuits/real_amplitudes_basis";
pub(crate) const PRODUCT: &str = "cases/circuits/z_feature_map_real";
pub(crate) const GENERAL: &str = "cases/circuits/zz_feature_map_real";

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The arguments that name a case's model and inputs.
pub(crate) fn case(folder: &str) -> String {
    let has_inputs = repository().join(folder).join("inputs.csv").exists();
    let inputs = if has_inputs { format!(" --inputs {folder}/inputs.csv") } else { String::new() };
    format!("{folder}/circuit.qasm --observable {folder}/observable.txt{inputs}")
}

pub(crate) struct Sandbox(TempDir);

impl Sandbox {
    /// A folder with copies of `cases/` and `data/`, and a few tiny files.
    pub(crate) fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        for folder in ["cases", "data"] {
            copy(&repository().join(folder), &sandbox.path(folder));
        }
        let flip = "OPENQASM 3.0;\ninput float t;\ninput bit x;\nqubit q;\nry(t) q;\nif (x) x q;\n";
        sandbox.write("flip.qasm", flip);
        sandbox.write("bits.csv", "x\n0\n1\n");
        sandbox.write("signs.csv", "x,y\n0,1\n1,-1\n");
        sandbox
    }

    /// Adds the content of a `folder`.
    pub(crate) fn copy_in(&self, folder: &Path) {
        copy(folder, self.0.path());
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// `qntk` with these arguments, which are split as a shell splits them.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_qntk"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Outcome {
        Outcome::new(arguments, self.command(arguments).output().unwrap())
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str) -> Outcome {
        self.run(arguments).exits(0)
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json")).stdout).unwrap()
    }

    /// Writes `net.qasm` on four real inputs, and a training and a test table with a smooth `y`.
    pub(crate) fn with_regression(self) -> Self {
        self.write(
            "net.qasm",
            self.ok("ansatz brickwork --qubits 4 --depth 1 --encoding angle").stdout,
        );
        for (name, rows) in [("train.csv", 0..12), ("test.csv", 12..17)] {
            let row = |row: i32| {
                let [a, b, c, d] = [1, 2, 3, 4].map(|k| (f64::from((row + 1) * k * k) * 0.7).sin());
                format!("{a},{b},{c},{d},{}\n", a.sin() + b * c)
            };
            self.write(name, "a,b,c,d,y\n".to_owned() + &String::from_iter(rows.map(row)));
        }
        self
    }
}

fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            copy(&entry.path(), &to.join(entry.file_name()));
        }
    } else {
        fs::copy(from, to).unwrap();
    }
}

#[derive(Debug)]
pub(crate) struct Outcome {
    arguments: String,
    status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(crate) fn new(arguments: &str, output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { arguments: arguments.into(), status: output.status.code(), stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "qntk {}\n{}", self.arguments, self.stderr);
        self
    }

    /// Checks that standard error has these words.
    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        assert!(
            self.stderr.contains(words),
            "qntk {}\nlacks {words:?}:\n{}",
            self.arguments,
            self.stderr
        );
        self
    }
}

/// The numbers of a JSON number, list or matrix, row after row.
#[track_caller]
pub(crate) fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        number => vec![number.as_f64().unwrap()],
    }
}

#[track_caller]
pub(crate) fn assert_close(found: &Value, expected: &[f64], tolerance: f64) {
    let found = numbers(found);
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}
