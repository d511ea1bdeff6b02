//! The file of `--centre`, as people save it.

use crate::sandbox::{Sandbox, assert_close};

const KERNEL: &str = "kernel net.qasm --observable Z0 --init normal:0 --centre centre.csv";

/// f = cos a, beside a parameter that does nothing.
fn sandbox([a, b]: [&str; 2], centre: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let inputs = format!("input float {a}; input float {b};");
    sandbox.write("net.qasm", format!("OPENQASM 3; {inputs} qubit q; ry({a}) q; rz({b}) q;"));
    sandbox.write("centre.csv", centre);
    sandbox
}

#[test]
fn names_count_where_the_file_has_them() {
    for (names, centre) in [
        (["a", "b"], "b,a\n0,3.14159\n"),
        (["a", "b"], "name,value\nb,0\na,3.14159\n"),
        (["a", "b"], "0;B\r\n3,14159;A\r\n"),
        (["a", "b"], ",0\nb,0.0\na,3.14159\n"),
        (["a", "b"], ",b,a\n0,0.0,3.14159\n"),
        (["a", "b"], "run,b,a\nbest,0,3.14159\n"),
        (["a", "b"], "b,a,note\n0,3.14159,\n"),
        (["_w_0_1_", "_w_1_0_"], "\"w[1, 0]\",\"w[0, 1]\"\n0,3.14159\n"),
        (["a", "b"], "theta\n3.14159\n0\n"),
        (["a", "b"], "3.14159,0\n"),
    ] {
        let sandbox = sandbox(names, centre);
        assert_close(&sandbox.json(KERNEL)["mean"], &[-1.0], 1e-9);
        assert!(!sandbox.ok(KERNEL).stderr.contains("warning"), "{centre}");
    }
}

#[test]
fn names_that_do_not_fit_are_told() {
    for (centre, status, words) in [
        ("first,3.14159\nsecond,0\n", 0, "taken in the order declared"),
        ("a,c\n1,2\n", 1, "but not b"),
        ("a,b,c\n1,2,3\n", 1, "no parameter c"),
        ("a,b\nca.1,2\n", 1, "\"ca.1\" is not a number"),
        ("a,1\na,2\nb,3\n", 1, "more than once"),
        ("1,2\n3,4\n", 1, "one column or one row"),
    ] {
        sandbox(["a", "b"], centre).run(KERNEL).exits(status).says(words);
    }
}
