//! Checkpoints and shards give the bits of the plain run.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::time::Duration;

use crate::sandbox::{CLIFFORD, GENERAL, Outcome, PRODUCT, Sandbox, case, repository};

/// A run that no test will see the end of.
const ENDLESS: &str = "--samples 1e11";

/// A command for each way of sampling.
fn samplers() -> [String; 5] {
    [
        (CLIFFORD, "sample"),
        ("cases/circuits/efficient_su2_clifford_angle", "sample"),
        (PRODUCT, "sample"),
        (CLIFFORD, "parameter-shift"),
        (GENERAL, "statevector"),
    ]
    .map(|(folder, method)| format!("kernel {} --method {method} --seed 3 --json", case(folder)))
}

/// Starts an endless run, and returns once it has saved something.
fn start(sandbox: &Sandbox, command: &str) -> Child {
    let mut child = sandbox
        .command(&format!("{command} {ENDLESS} --checkpoint run --threads 1"))
        .spawn()
        .unwrap();
    while !sandbox.path("run").exists() {
        assert!(child.try_wait().unwrap().is_none(), "{:?}", child.wait_with_output());
        std::thread::sleep(Duration::from_millis(5));
    }
    child
}

/// Takes the stopped run a little further, and compares it with one that never stopped.
fn assert_resumes(sandbox: &Sandbox, command: &str) {
    let saved = sandbox.json("merge run")["samples"].as_u64().unwrap();
    assert!(saved > 0);
    let command = format!("{command} --samples {}", saved + 1501);
    let resumed = sandbox.ok(&format!("{command} --checkpoint run")).says("resuming from");
    assert_eq!(resumed.stdout, sandbox.ok(&command).stdout, "{command}");
}

#[test]
fn a_killed_run_resumes_to_the_same_bits() {
    for command in samplers() {
        let sandbox = Sandbox::new();
        let mut child = start(&sandbox, &command);
        child.kill().unwrap();
        assert!(!child.wait().unwrap().success());
        assert_resumes(&sandbox, &command);
    }
}

#[test]
#[cfg(unix)]
fn an_interrupted_run_is_saved() {
    for (signal, status) in [("INT", 130), ("TERM", 143)] {
        let (sandbox, [command, ..]) = (Sandbox::new(), samplers());
        let child = start(&sandbox, &command);
        let kill = format!("kill -s {signal} {}", child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        Outcome::new(&command, child.wait_with_output().unwrap())
            .exits(status)
            .says("saved in run");
        assert_resumes(&sandbox, &command);
    }
}

#[test]
fn a_finished_run_is_extended_or_repeated() {
    for command in samplers() {
        let sandbox = Sandbox::new();
        for samples in [3, 700, 700, 1301] {
            let command = format!("{command} --samples {samples}");
            assert_eq!(
                sandbox.ok(&format!("{command} --checkpoint run")).stdout,
                sandbox.ok(&command).stdout,
                "{command}"
            );
        }
    }
}

#[test]
fn shards_merge_in_any_order_to_the_same_bits() {
    for command in samplers() {
        let (sandbox, command) = (Sandbox::new(), format!("{command} --samples 2500"));
        for shard in 0..3 {
            sandbox.ok(&format!(
                "{command} --shard {shard}/3 --checkpoint {shard} --threads {}",
                shard + 1
            ));
        }
        let plain = sandbox.ok(&command).stdout;
        sandbox.ok("merge 2 0 --checkpoint pair");
        for order in ["0 1 2", "0 2 1", "1 0 2", "1 2 0", "2 0 1", "2 1 0", "1 pair"] {
            assert_eq!(
                sandbox.ok(&format!("merge {order} --json")).stdout,
                plain,
                "{command}: {order}"
            );
        }
    }
}

#[test]
fn a_shard_with_no_samples_is_no_failure() {
    let (sandbox, [command, ..]) = (Sandbox::new(), samplers());
    let command = format!("{command} --samples 5");
    sandbox.ok(&format!("{command} --shard 0/2 --checkpoint 0"));
    sandbox
        .ok(&format!("{command} --shard 1/2 --checkpoint 1"))
        .says("no sample falls to this shard");
    assert_eq!(sandbox.ok("merge 1 0 --json").stdout, sandbox.ok(&command).stdout);
}

#[test]
fn predictions_come_from_merged_shards() {
    let sandbox = Sandbox::new().with_regression();
    let command = "predict net.qasm --observable sum-z --train train.csv --test test.csv \
                   --method sample --ridge 0.1";
    for shard in 0..2 {
        let status =
            sandbox.ok(&format!("{command} --shard {shard}/2 --checkpoint {shard}")).stdout;
        assert!(status.contains("8,192 samples"), "{status}");
    }
    sandbox.ok("merge 1 0 --checkpoint whole");
    let merged = sandbox
        .ok(&format!("{command} --checkpoint whole --json --save fitted"))
        .says("resuming from 16,384");
    assert_eq!(merged.stdout, sandbox.ok(&format!("{command} --json")).stdout);
}

#[test]
fn a_checkpoint_changes_no_result_under_the_default_settings() {
    let sandbox = Sandbox::new().with_regression();
    let deep = sandbox.ok("ansatz brickwork --qubits 4 --depth 3 --encoding angle").stdout;
    let kernel = "kernel net.qasm --observable sum-z --inputs train.csv --columns a,b,c,d";
    let same_with_a_checkpoint = |flags: &str, file: &str| {
        let plain = sandbox.ok(&format!("{kernel} {flags} --json")).stdout;
        let saved = sandbox.ok(&format!("{kernel} {flags} --json --checkpoint {file}"));
        assert_eq!(saved.stdout, plain, "{flags}");
        saved
    };
    // No exact method is quick on a parameter that stands in two gates.
    let tied = format!("{deep}rx(_theta_0_) q[1];");
    for (circuit, flags, file, first_samples, goes_on) in
        [(&deep, "", "exact", 16_384, false), (&tied, "--init uniform:0:3", "drawn", 256, true)]
    {
        sandbox.write("net.qasm", circuit);
        same_with_a_checkpoint(flags, file);
        same_with_a_checkpoint(flags, file).says("resuming from");
        assert_eq!(sandbox.json(&format!("merge {file}"))["samples"], first_samples);
        let samples = sandbox.json(&format!("{kernel} {flags}"))["samples"].as_u64().unwrap();
        assert_eq!(samples > first_samples, goes_on, "{flags}");
    }
    same_with_a_checkpoint("--init normal:1:0", "point").says("point is not used");
}

#[test]
fn repeated_foreign_and_missing_shards_are_named() {
    let (sandbox, [command, _, other_model, ..]) = (Sandbox::new(), samplers());
    sandbox.ok(&format!("{command} --shard 0/3 --checkpoint first"));
    sandbox.ok(&format!("{command} --shard 2/3 --checkpoint last"));
    sandbox.ok("merge first last").says("unfinished shards: 1");
    sandbox.run("merge first last first").exits(1).says("error: first: ");

    let other_seed = command.replace("--seed 3", "--seed 4");
    for (name, command, shard) in
        [("model", &other_model, "1/3"), ("seed", &other_seed, "1/3"), ("split", &command, "1/4")]
    {
        sandbox.ok(&format!("{command} --shard {shard} --checkpoint {name}"));
        sandbox.run(&format!("merge first {name} last")).exits(1).says(&format!("error: {name}: "));
    }
}

#[test]
fn a_damaged_or_foreign_checkpoint_is_refused_and_left_alone() {
    let (sandbox, [command, _, other_model, ..]) = (Sandbox::new(), samplers());
    sandbox.ok(&format!("{command} --checkpoint run"));
    let whole = sandbox.read("run");
    let mut files = vec![(&other_model, whole.clone()), (&command, [&whole[..], b"\n"].concat())];
    for at in [0, 5, 9, 40, whole.len() / 2, whole.len() - 1] {
        let mut altered = whole.clone();
        altered[at] ^= 1;
        files.extend([(&command, altered), (&command, whole[..at].to_vec())]);
    }
    for (resuming, bytes) in files {
        sandbox.write("run", &bytes);
        sandbox.run(&format!("{resuming} --checkpoint run")).exits(1).says("error: run: ");
        assert_eq!(sandbox.read("run"), bytes);
        if bytes != whole {
            sandbox.run("merge run").exits(1).says("error: run: ");
        }
    }
}

#[test]
fn a_target_that_is_days_away_is_refused_unless_it_is_saved() {
    let command = format!("kernel {} --method parameter-shift --epsilon 2e-5", case(CLIFFORD));
    Sandbox::new().run(&command).exits(1).says("--epsilon needs about").says("add --checkpoint");
}

#[test]
fn merging_replaces_only_what_it_contains() {
    let sandbox = Sandbox::new().with_regression();
    let command = "kernel net.qasm --observable sum-z --inputs rows.csv --samples 2048";
    sandbox.write("rows.csv", "0.1,0.2,0.3,0.4\n");
    for (flags, file) in [("--shard 0/2", "0"), ("--shard 1/2", "1"), ("--seed 1", "other")] {
        sandbox.ok(&format!("{command} {flags} --checkpoint {file}"));
    }
    sandbox.ok(&format!("{command} --checkpoint plain"));
    for merge in ["0 --checkpoint whole", "0 1 --checkpoint whole", "0 1 --checkpoint plain"] {
        sandbox.ok(&format!("merge {merge}"));
    }
    for (shards, file) in [("1", "0"), ("0", "whole"), ("0 1", "other"), ("0 1", "rows.csv")] {
        let before = sandbox.read(file);
        sandbox.run(&format!("merge {shards} --checkpoint {file}")).exits(1).says("a new file");
        assert_eq!(sandbox.read(file), before);
    }
}

#[test]
fn a_second_process_is_kept_from_a_checkpoint() {
    let (sandbox, [command, ..]) = (Sandbox::new(), samplers());
    sandbox.ok(&format!("{command} --checkpoint other"));
    let mut first = start(&sandbox, &command);
    let others =
        [format!("{command} {ENDLESS} --checkpoint run"), "merge other --checkpoint ./run".into()]
            .map(|command| (sandbox.command(&command).spawn().unwrap(), command))
            .map(|(child, command)| Outcome::new(&command, child.wait_with_output().unwrap()));
    first.kill().unwrap();
    first.wait().unwrap();
    for outcome in others {
        outcome.exits(1).says("run: another run is using this checkpoint");
    }
    assert_resumes(&sandbox, &command);
    assert!(!sandbox.path(".run.lock").exists());
}

#[test]
fn a_log_gets_a_forecast_even_within_the_first_sample() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.qasm", sandbox.ok("ansatz real-amplitudes --qubits 20 --depth 40").stdout);
    let row =
        |row: usize| Vec::from_iter((0..20).map(|bit| (row >> bit & 1).to_string())).join(",");
    sandbox.write("rows.csv", Vec::from_iter((0..100).map(row)).join("\n"));
    let command =
        "kernel wide.qasm --observable parity --inputs rows.csv --method statevector --threads 1";
    let mut child = sandbox.command(command).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let forecast = lines.find(|line| line.contains("the run takes about"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(forecast.unwrap().ends_with("by a count of its work (0% done)"));
}

/// The manual's script, with fewer shards and samples.
#[test]
#[cfg(unix)]
fn the_slurm_script_can_be_run_again_at_any_point() {
    let sandbox = Sandbox::new().with_regression();
    let page = std::fs::read_to_string(repository().join("docs/large-jobs.md")).unwrap();
    let script = page.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let script =
        script.replace("1e9", "4096").replace("/32", "/3").replace("model.qasm", "net.qasm");
    let qntk = std::path::Path::new(env!("CARGO_BIN_EXE_qntk")).parent().unwrap();
    let mut predictions = Vec::new();
    // The last step first runs without shard 1, and then again with it.
    for task in ["0", "2", "", "1", "", ""] {
        let mut shell = std::process::Command::new("/bin/sh");
        shell.args(["-c", &script]).current_dir(sandbox.path("")).env("PATH", qntk);
        shell.env("SLURM_CPUS_PER_TASK", "1").env("SLURM_ARRAY_TASK_ID", task);
        Outcome::new(task, shell.output().unwrap()).exits(0);
        predictions.extend(task.is_empty().then(|| sandbox.text("predictions.csv")));
    }
    sandbox.ok(
        "predict net.qasm --observable sum-z --train train.csv --test test.csv --method sample \
         --samples 4096 --ridge auto --output plain.csv",
    );
    assert_eq!(predictions, vec![sandbox.text("plain.csv"); 3]);
}

#[test]
#[cfg(unix)]
fn the_last_slurm_step_is_submitted_behind_the_array() {
    let page = std::fs::read_to_string(repository().join("docs/large-jobs.md")).unwrap();
    let commands = page.split("```sh\n").nth(2).unwrap().split("```").next().unwrap();
    // With `--parsable`, Slurm may answer with the job's number and its cluster.
    let script = format!("sbatch() {{ echo \"$*\" >&2; echo '17;north'; }}\n{commands}");
    let output = std::process::Command::new("/bin/sh").args(["-c", &script]).output().unwrap();
    assert_eq!(
        Outcome::new(commands, output).exits(0).stderr,
        "--parsable --array=0-31 predict.sh\n--dependency=afterany:17 predict.sh\n"
    );
}

/// glibc's sine has other last bits without FMA. Elsewhere both shards get the same sines.
#[test]
fn shards_from_different_processors_merge() {
    let sandbox = Sandbox::new();
    let circuit = "OPENQASM 3; input float x; input float t; qubit q; ry(pi*sin(x)) q; ry(t) q;";
    sandbox.write("sine.qasm", circuit);
    let rows = String::from_iter((0..20_000).map(|row| format!("{row}e-3\n")));
    sandbox.write("rows.csv", &rows);
    sandbox.write("changed.csv", sandbox.text("rows.csv").replacen("7e-3", "8e-3", 1));
    let kernel = "kernel sine.qasm --observable Z0 --samples 1024";
    let second = format!("{kernel} --inputs rows.csv --shard 1/2 --checkpoint 1");
    let mut older = sandbox.command(&second);
    older.env("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-FMA,-AVX2,-AVX");
    Outcome::new(&second, older.output().unwrap()).exits(0);
    sandbox.ok(&format!("{kernel} --inputs rows.csv --shard 0/2 --checkpoint 0"));
    assert!(sandbox.ok("merge 0 1 --checkpoint whole").stdout.contains("1,024 samples"));
    sandbox.ok(&second).says("resuming from 512");
    sandbox.run(&second.replace("rows.csv", "changed.csv")).exits(1).says("another run");
}

/// Every release must open this file. Never write it again.
#[test]
fn a_checkpoint_of_version_3_with_a_recipe_is_extended() {
    let sandbox = Sandbox::new();
    sandbox.write("run", include_bytes!("version-3-recipe.run"));
    sandbox.write(
        "square.qasm",
        "OPENQASM 3; input float x; input float t; qubit q; ry(x**2) q; ry(t) q;",
    );
    let command = "kernel square.qasm --observable Z0 --inputs bits.csv --method sample --json";
    assert_eq!(
        sandbox.ok("merge run --json").stdout,
        sandbox.ok(&format!("{command} --samples 512")).stdout
    );
    assert_resumes(&sandbox, command);
}
