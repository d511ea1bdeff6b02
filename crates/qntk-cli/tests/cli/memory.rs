//! Every command keeps to `--memory`, or refuses and names a budget that it keeps to.

use std::fs;
use std::time::Duration;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::sandbox::{Outcome, Sandbox};

/// Far less than any job here would take unbounded, on its eight threads.
const SMALL: &str = "40M";

/// The factor by which a process may pass its budget.
const TOLERANCE: f64 = 1.25;

/// Writes `NAME.qasm` from an ansatz on so many `qubits`, `NAME.csv` with so many `rows` for it,
/// and `NAME-labelled.csv`. Gives the arguments that name the model.
fn model(sandbox: &Sandbox, name: &str, ansatz: &str, qubits: usize, rows: usize) -> String {
    let circuit = sandbox.ok(&format!("ansatz {ansatz} --qubits {qubits}")).stdout;
    sandbox.write(&format!("{name}.qasm"), circuit);
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut cell = || match ansatz.contains("basis") {
        true => u8::from(random.random_bool(0.5)).to_string(),
        false => format!("{:.3}", random.random_range(0.0..3.0)),
    };
    let lines =
        Vec::from_iter((0..rows).map(|_| Vec::from_iter((0..qubits).map(|_| cell())).join(",")));
    sandbox.write(&format!("{name}.csv"), lines.join("\n"));
    let labelled = lines.iter().enumerate().map(|(row, line)| format!("{line},{}\n", row % 3));
    sandbox.write(&format!("{name}-labelled.csv"), String::from_iter(labelled));
    format!("{name}.qasm --observable sum-z")
}

/// Runs a command, and checks the most memory that the system saw it hold.
#[track_caller]
fn run_within(sandbox: &Sandbox, command: &str, budget: &str) -> Outcome {
    let command = format!("{command} --memory {budget} --threads 8");
    let mut child = sandbox.command(&command).spawn().unwrap();
    let (status, mut peak) = (format!("/proc/{}/status", child.id()), 0.0);
    while child.try_wait().unwrap().is_none() {
        let text = fs::read_to_string(&status).unwrap_or_default();
        let line = text.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        peak = line.map_or(peak, |size| 1024.0 * size.trim().parse::<f64>().unwrap());
        std::thread::sleep(Duration::from_millis(1));
    }
    let allowed = budget.parse::<bytesize::ByteSize>().unwrap().as_u64() as f64;
    assert!(0.0 < peak && peak <= TOLERANCE * allowed, "qntk {command} took {peak} bytes");
    Outcome::new(&command, child.wait_with_output().unwrap())
}

/// The value that a refusal gives for a flag.
#[track_caller]
fn advice<'a>(refusal: &'a Outcome, flag: &str) -> &'a str {
    let (_, rest) = refusal.stderr.split_once(&format!("pass {flag} ")).expect(&refusal.stderr);
    rest.split([',', ' ', '\n']).next().unwrap()
}

#[test]
fn a_kernel_far_larger_than_the_budget_is_written_with_the_same_bytes() {
    let sandbox = Sandbox::new();
    let model = model(&sandbox, "net", "brickwork --depth 1 --encoding angle", 4, 1700);
    let kernel = format!("kernel {model} --inputs net.csv --samples 512 --checkpoint run");
    let plain = sandbox.ok(&format!("{kernel} --output plain.npy --plot plain.svg"));
    for command in [&kernel, "merge run"] {
        let bounded = format!("{command} --output k.npy --plot k.svg");
        assert_eq!(run_within(&sandbox, &bounded, SMALL).exits(0).stdout, plain.stdout);
        assert!(sandbox.read("k.npy") == sandbox.read("plain.npy"), "{command}");
        assert_eq!(sandbox.text("k.svg"), sandbox.text("plain.svg"));
    }
}

#[test]
fn tiles_give_what_the_library_gives_whole() {
    use qntk::Plot;
    use qntk::report::Report;

    let sandbox = Sandbox::new();
    let model = model(&sandbox, "net", "brickwork --depth 1 --encoding angle", 2, 300);
    let text = sandbox.text("net.csv");
    let cells = Vec::from_iter(text.split([',', '\n']).map(|cell| cell.parse::<f64>().unwrap()));
    sandbox.write("few.csv", Vec::from_iter(text.lines().take(3)).join("\n"));
    let (all, few) = (qntk::rows(&cells, 2).unwrap(), qntk::rows(&cells[..6], 2).unwrap());
    let settings = qntk::Settings::default().with_method(qntk::Method::Sample).with_samples(512);
    let estimator = qntk::Estimator::new(
        qntk::read_model(&sandbox.text("net.qasm"), "sum-z").unwrap(),
        settings,
    );
    let whole = estimator.estimate(all).unwrap().matrices().unwrap();

    for (flag, against) in [("", None), ("--against few.csv", Some(few))] {
        let report = qntk::kernel(&estimator, all, against).unwrap();
        let columns = report.ntk.ncols();
        assert!((&report.ntk - whole.ntk.subcols(0, columns)).norm_max() < 1e-14);
        assert!((&report.stderr - whole.stderr.subcols(0, columns)).norm_max() < 1e-14);

        let command = format!(
            "kernel {model} --inputs net.csv {flag} --method sample --samples 512 \
             --output k.json --output k.csv --plot k.svg"
        );
        let summary = run_within(&sandbox, &command, SMALL).exits(0).stdout;
        assert_eq!(summary, report.summary().with_hint("--output writes all").to_string());
        assert!(sandbox.text("k.json").trim_end() == serde_json::to_string(&report).unwrap());
        let mut table = Vec::new();
        report.sheet().write_csv(&mut table).unwrap();
        assert!(sandbox.read("k.csv") == table);
        assert!(sandbox.text("k.svg") == report.figure().to_svg());
    }
}

#[test]
fn every_command_and_engine_fits_or_names_a_budget_that_does() {
    let sandbox = Sandbox::new();
    let many = model(&sandbox, "many", "brickwork --depth 1 --encoding angle", 4, 2000);
    let some = model(&sandbox, "some", "brickwork --depth 1 --encoding basis", 16, 200);
    model(&sandbox, "wide", "real-amplitudes --depth 1 --encoding angle", 18, 1);
    model(&sandbox, "wider", "real-amplitudes --depth 1 --encoding angle", 20, 1);
    let [wide, wider] = ["wide", "wider"].map(|name| format!("{name}.qasm --observable parity"));
    let fit = format!("{many} --train many-labelled.csv --ridge 0.1");
    let mut refused = 0;
    for command in [
        format!("predict {fit} --test many.csv --save fitted"),
        "apply fitted --test many.csv".into(),
        format!("audit {fit} --hide 0"),
        format!("inspect {many} --inputs many.csv --method sample"),
        format!("inspect {wide} --inputs wide.csv"),
        format!("inspect {wider} --inputs wider.csv"),
        format!("train {wider} --train wider-labelled.csv --steps 1 --learning-rate 0.1"),
        format!("kernel {wide} --inputs wide.csv --method statevector --samples 16"),
        format!("kernel {wider} --inputs wider.csv --method statevector --samples 2"),
        format!("kernel {some} --inputs some.csv --method statevector --samples 64"),
        format!("kernel {some} --inputs some.csv --method parameter-shift --samples 512"),
        format!("kernel {some} --inputs some.csv --method sample --init normal:1 --samples 16"),
        format!("kernel {some} --inputs some.csv --method chain"),
        format!("kernel {some} --inputs some.csv --method population"),
    ] {
        let mut outcome = run_within(&sandbox, &command, SMALL);
        // A later step may need more than an earlier one has named.
        for _ in 0..2 {
            if outcome.stderr.contains("pass --memory") {
                let budget = advice(&outcome, "--memory").to_owned();
                (outcome, refused) = (run_within(&sandbox, &command, &budget), refused + 1);
            }
        }
        outcome.exits(0);
    }
    assert!(refused > 0);
}

#[test]
fn paths_that_outgrow_the_budget_name_samples_that_fit() {
    let sandbox = Sandbox::new();
    let model = model(&sandbox, "deep", "brickwork --depth 5 --encoding angle", 32, 2);
    let kernel = format!("kernel {model} --inputs deep.csv --method sample");
    for saving in ["", "--checkpoint run"] {
        let run = |samples| {
            run_within(&sandbox, &format!("{kernel} {saving} --samples {samples}"), SMALL)
        };
        let refusal = run("1e7").exits(1);
        run(advice(&refusal, "--samples")).exits(0);
    }
}

#[test]
fn a_process_that_outgrows_its_budget_uncounted_is_ended() {
    let sandbox = Sandbox::new();
    sandbox.write("long.csv", "1\n".repeat(10_000_000));
    let kernel = "kernel flip.qasm --observable Z0 --inputs long.csv --memory 40M";
    sandbox.run(kernel).exits(1).says("past the memory budget of 40.0 MB");
}

#[test]
fn memory_that_the_system_refuses_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("angles.csv", String::from_iter((0..2000).map(|row| format!("{row}e-3\n"))));
    sandbox
        .write("turn.qasm", "OPENQASM 3; input float x; input float t; qubit q; ry(x) q; ry(t) q;");
    let script = "ulimit -v 1000000; exec \"$0\" kernel turn.qasm --observable Z0 \
                  --inputs angles.csv --method statevector --threads 1";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_qntk")]).current_dir(sandbox.path(""));
    Outcome::new(script, shell.output().unwrap()).exits(1).says("the system does not grant");
}
