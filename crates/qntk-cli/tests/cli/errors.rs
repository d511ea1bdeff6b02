//! Bad input exits with 1, bad usage with 2, and no flag is ignored in silence.

use crate::sandbox::{FLIP, GENERAL, Sandbox, case};

#[test]
fn bad_input_names_the_file_the_place_and_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("typo.qasm", "OPENQASM 3.0;\nqubit q;\nry(t q;\n");
    sandbox.write("fixed.qasm", "OPENQASM 2.0;\nqreg q[1];\nry(0.3) q[0];\n");
    sandbox.write("gap.csv", "x,y\n0,1\n,1\n");
    sandbox.write("two.csv", "x\n1\n2\n");
    sandbox.write("many.csv", "1\n".repeat(20_000));
    sandbox.write("sum.txt", "Z0\nZ7\n");
    std::fs::File::create(sandbox.path("huge.qasm")).unwrap().set_len(1 << 28).unwrap();
    for (command, words) in [
        ("kernel typo.qasm --observable Z0".into(), "typo.qasm: line 3: "),
        ("kernel fixed.qasm --observable Z0".into(), "--train-rotations"),
        ("kernel absent.qasm --observable Z0".into(), "cannot read absent.qasm"),
        ("kernel cases --observable Z0".into(), "cases is a folder"),
        ("kernel huge.qasm --observable Z0".into(), "past the limit of 128.0 MiB"),
        ("kernel flip.qasm --observable absent.txt".into(), "cannot read absent.txt"),
        ("kernel flip.qasm --observable sum.txt".into(), "sum.txt: line 2: "),
        ("kernel flip.qasm --observable 'Z0 Z0'".into(), "--observable: "),
        (format!("kernel {FLIP}"), "give its values with --inputs"),
        (
            "kernel fixed.qasm --train-rotations --observable Z0 --inputs bits.csv".into(),
            "takes no data",
        ),
        (
            format!("predict {FLIP} --train gap.csv --test bits.csv"),
            "gap.csv: line 3 (data row 2), column 1",
        ),
        (
            format!("predict {FLIP} --train signs.csv --test two.csv"),
            "flip.qasm on the rows of two.csv: ",
        ),
        (format!("predict {FLIP} --train signs.csv --test two.csv"), "input row 1 "),
        (
            format!("kernel {} --method parameter-shift", case(GENERAL)),
            "zz_feature_map_real/circuit.qasm: ",
        ),
        (
            format!("kernel {FLIP} --inputs many.csv --samples 1e12 --checkpoint run --memory 8M"),
            "use fewer, or pass --memory 13M",
        ),
        ("merge bits.csv".into(), "bits.csv: "),
    ] {
        let outcome = sandbox.run(&command).exits(1).says("error: ").says(words);
        assert_eq!(outcome.stdout, "");
    }
}

#[test]
fn a_refusal_shortens_a_long_term_and_does_not_advise_what_was_done() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.qasm", "OPENQASM 3; input float t; qubit[64] q; rx(t) q;");
    let wide = "kernel wide.qasm --observable parity --method statevector";
    sandbox.run(wide).exits(1).says("a light cone of 64 qubits").says("`propagation`");
    sandbox.write("t.csv", "0.1\n");
    let wide = "evaluate wide.qasm --observable parity --weights t.csv --simulator statevector";
    sandbox.run(wide).exits(1).says("`Z0 Z1 … Z63` has 64 qubits");
    sandbox.write("fixed.qasm", "OPENQASM 3; qubit q; h q;");
    let fixed = "kernel fixed.qasm --observable Z0 --train-rotations";
    sandbox.run(fixed).exits(1).says("no rx, ry or rz with an angle that would become one");
}

#[test]
fn bad_usage_is_refused_before_any_file_is_read() {
    let sandbox = Sandbox::new();
    let (kernel, audit) = ("kernel absent --observable Z0", "audit --train absent --hide 0");
    let predict = "predict absent --observable Z0 --train absent --test absent";
    let classical = format!("{audit} --features rf --activation relu");
    for (command, flags, words) in [
        (kernel, "--samples 0", "whole number"),
        (kernel, "--threads 0", "--threads"),
        (kernel, "--epsilon -1", "above 0"),
        (kernel, "--epsilon 0.1 --delta 1", "between 0 and 1"),
        (kernel, "--delta 0.1", "add --epsilon"),
        (kernel, "--epsilon 0.1 --samples 5", "give one of them"),
        (kernel, "--init normal", "normal:SIGMA"),
        (kernel, "--shard 0/2", "--checkpoint"),
        (kernel, "--shard 2/2 --checkpoint run", "--shard"),
        (kernel, "--shard 0/2 --checkpoint run --epsilon 0.1", "cannot be used with"),
        (kernel, "--shard 0/2 --checkpoint run --precision 0.1", "cannot be used with"),
        (kernel, "--checkpoint run --method exact", "takes none"),
        (kernel, "--against absent", "--inputs"),
        (kernel, "--output kernel.txt", ".csv or .npy or .json"),
        (kernel, "--plot kernel.pdf", "must end in .svg or .png"),
        (kernel, "--ridge 1", "unexpected argument"),
        (predict, "--time -1", "from 0 up"),
        (predict, "--time nan", "from 0 up"),
        (predict, "--ridge -1", "--ridge"),
        (predict, "--learning-rate 0", "above 0"),
        (predict, "--classify --label a --label b", "give --label once"),
        (audit, "", "required"),
        (audit, "absent --observable Z0 --width 5", "cannot be used with"),
        (&classical, "", "--width"),
        (&classical, "--width 5 --weights absent", "cannot be used with"),
        (&classical, "--width 5 --samples 9", "cannot be used with"),
        ("ansatz brickwork --depth 1", "--qubits 0", "--qubits"),
        ("merge absent", "--seed 1", "unexpected argument"),
        ("ansatz brickwork --qubits 2 --depth 1", "--encoding basis --scale 2", "--encoding angle"),
    ] {
        sandbox.run(&format!("{command} {flags}")).exits(2).says(words);
    }
}

#[test]
fn a_flag_that_turns_out_idle_gets_a_warning_even_when_quiet() {
    let sandbox = Sandbox::new();
    let kernel = format!("kernel {FLIP} --inputs bits.csv --method exact --quiet");
    let predict = format!("predict {FLIP} --train signs.csv --test bits.csv --quiet");
    assert_eq!(sandbox.ok(&kernel).stderr, "");
    for (command, flag) in [
        (&kernel, "--samples 9"),
        (&kernel, "--seed 9"),
        (&kernel, "--epsilon 0.1"),
        (&kernel, "--train-rotations"),
        (&predict, "--learning-rate 0.1"),
        (&predict, "--delta 0.1"),
    ] {
        let name = flag.split(' ').next().unwrap();
        sandbox.ok(&format!("{command} {flag}")).says("warning: ").says(name);
    }
}
