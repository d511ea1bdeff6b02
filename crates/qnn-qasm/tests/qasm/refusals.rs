//! What is not read, and how the error says so.

use qnn_qasm::Error;

use crate::refusal;

/// Each fault stands on line 2.
const OPENING: &str = "input float a; input float b; input bit[2] x; qubit[2] q; bit[2] c;\n";

#[track_caller]
fn assert_refused(rows: &[(&str, &str)], is_kind: fn(&Error) -> bool) {
    for (body, words) in rows {
        let error = refusal(&format!("{OPENING}{body}\n"));
        assert!(
            is_kind(&error) && error.line() == Some(2) && error.to_string().contains(words),
            "{body}: {error:?}"
        );
    }
}

#[test]
fn the_rest_of_the_language_is_refused_by_name() {
    let rows = [
        ("while (true) { h q; }", "`while`"),
        ("for int i in [0:1] { break; }", "`break`"),
        ("for int i in [0:1] { continue; }", "`continue`"),
        ("for bit i in x { h q; }", "`for` loop over an array"),
        ("for int i in [0:x[0]] h q;", "depends on an `input`"),
        ("end;", "`end`"),
        ("switch (1) { default { } }", "`switch`"),
        ("def f(qubit p) { h p; }", "`def`"),
        ("extern f(int) -> int;", "`extern`"),
        ("opaque magic p;", "`opaque`"),
        ("output bit d;", "`output`"),
        ("#pragma braket noise bit_flip(0.1) q[0]", "`#pragma`"),
        ("gate pauli(s) p { x p; } pauli(X) q;", "Qiskit's `pauli`"),
        (
            "gate state_preparation_1(s) p { x p; } state_preparation_1(0.6+0j) q;",
            "`state_preparation_1`",
        ),
        ("stretch g;", "`stretch`"),
        ("const duration d = 1ns;", "`duration`"),
        ("defcalgrammar \"openpulse\";", "`defcalgrammar`"),
        ("defcal x $0 { ?? }", "`defcal`"),
        ("cal { ?? }", "`cal`"),
        ("pragma it's free text", "`pragma`"),
        ("#pragma it's free text", "`#pragma`"),
        ("@bind it's free text", "annotation"),
        ("include \"other.inc\";", "other.inc"),
        ("int n;", "`n` with no value"),
        ("int n = 3; n = 4;", "assignment to `n`"),
        ("bit d = \"1\"; d = measure q[0]; rx(d) q[1];", "measured bit"),
        ("c[0] = 1;", "assignment to `c`"),
        ("a += 1;", "assignment to `a`"),
        ("input complex z;", "`complex`"),
        ("input array[float, 2, 2] w;", "several dimensions"),
        ("{ const int n = 1; }", "inside a block"),
        ("rx(2im) q;", "complex number"),
        ("rx(popcount(x)) q;", "`popcount`"),
        ("rx(bit[4](1)) q;", "cast to `bit`"),
        ("const angle s = 1; rx(s/s) q;", "an `angle` by another"),
        ("rx(2^3) q;", "`**`"),
        ("if (~x[0]) h q;", "`~`"),
        ("if (x[0:1] == 1) h q;", "slice"),
        ("for int i in [0:1] rx(i/2) q;", "float(i)/2"),
        ("h $0;", "physical"),
        ("rx(floor(a*b)) q;", "not differentiable"),
        ("rx(int(sin(a))) q;", "not differentiable"),
        ("rx(1 % a) q;", "not differentiable"),
        ("rx(a**2 > 1) q;", "not differentiable"),
        ("gate g(s) p { rx(ceiling(s)) p; } g(a) q;", "not differentiable"),
        ("if (a*b) h q;", "trainable"),
        ("if (a > 0) h q;", "trainable"),
        ("if (a) h q;", "trainable"),
        ("pow(0.5) @ rx(a) q;", "`pow`"),
        ("pow(0.5) @ dcx q[0], q[1];", "`pow`"),
        ("h q; reset q[1];", "`reset` of qubit 1"),
        ("c = measure q; h q[1];", "`h` on qubit 1 after its measurement on line 2"),
        ("c[0] = measure q[0]; ctrl @ x q[0], q[1];", "after its measurement"),
        ("c[0] = measure q[0]; if (c[0]) x q[0];", "after its measurement"),
        ("c[0] = measure q[0]; if (c[0]) c[1] = measure q[1];", "a measurement under an `if`"),
        ("if (x[0]) c[0] = measure q[0]; if (c[0]) x q[1];", "measured bit"),
        ("c[0] = measure q[0]; rx(pi * c[0]) q[1];", "measured bit"),
    ];
    assert_refused(&rows, |error| matches!(error, Error::Unsupported { .. }));
    assert!(refusal("OPENQASM 4.0;").to_string().contains("version 2 or 3"));
}

#[test]
fn a_wrong_program_is_told_its_fault() {
    let rows = [
        ("foo q;", "unknown gate `foo`"),
        ("H q;", "write `h`"),
        ("OPENQASM 3;", "must come first"),
        ("h r;", "`r` is not declared"),
        ("rx(d) q;", "`d` is not declared"),
        ("h a;", "names no qubits"),
        ("rx(q) q;", "has no value"),
        ("h q[2];", "`q[2]` does not exist"),
        ("h q[-3];", "`q[-3]` does not exist"),
        ("h q[0:2];", "`q[2]` does not exist"),
        ("h q[1:0];", "is empty"),
        ("h q[0.5];", "expected an integer"),
        ("barrier q[7];", "does not exist"),
        ("if (x[2]) h q;", "`x[2]` does not exist"),
        ("rx q;", "takes 1 angle, not 0"),
        ("cx q[0];", "takes 2 qubits, not 1"),
        ("ctrl(2) @ x q[0], q[1];", "takes 3 qubits, not 2"),
        ("cx q, q[1];", "qubit 1 twice"),
        ("qubit[3] r; cx q, r;", "registers of 2 and 3"),
        ("measure q -> c[0];", "2 qubits into 1 bit"),
        ("x[0] = measure q[0];", "no `input`"),
        ("qubit[-1] r;", "cannot be -1"),
        ("qubit a;", "declared on line 1"),
        ("input float pi;", "built-in constant"),
        ("input float x_1;", "both data symbol 1"),
        ("input bit flag;", "the setting `data = flag`"),
        ("const float k = a;", "depends on an `input`"),
        ("rx(a/0) q;", "divides by zero"),
        ("rx(sqrt(-1)) q;", "no finite value"),
        ("rx(1e308 * a * 10) q;", "no finite value"),
        ("for int i in [0:0:1] h q;", "step"),
        ("gate g p { g p; }", "recursion"),
        ("gate g p { f p; } gate f p { g p; }", "unknown gate `f`"),
        ("gate g p {} gate g p {}", "defined on line 2"),
        ("h q; gate h p { x p; }", "used on line 2"),
        ("gate g p, p {}", "two arguments"),
        ("gate g p { h q; }", "not among the qubits"),
        ("gate g p { reset p; }", "only gates"),
    ];
    assert_refused(&rows, |error| matches!(error, Error::Invalid { .. }));
    assert!(refusal("// nothing").to_string().contains("no qubits"));
}

#[test]
fn broken_text_is_told_what_was_expected() {
    let rows = [
        ("h q[0]\nh q[1];", "expected `;`"),
        ("cx q[0] q[1];", "found `q`"),
        ("rx((a) q;", "expected `)`"),
        ("h q[0;", "expected `]`"),
        ("rx(a +) q;", "a number or a name"),
        ("rx(2pi) q;", "needs `*`"),
        ("rx(1e999) q;", "no finite number"),
        ("rx(1.2.3) q;", "no finite number"),
        ("rx(−1) q;", "U+2212"),
        ("gate g p { h p;", "the text ends"),
        ("for int i in [0:] h q;", "both its ends"),
        ("/* open", "closing `*/`"),
        ("include \"open;", "closing quote"),
        ("# note", "`//`"),
    ];
    assert_refused(&rows, |error| matches!(error, Error::Syntax { .. }));
}
