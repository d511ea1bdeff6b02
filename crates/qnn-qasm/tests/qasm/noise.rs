//! Where channels go, by the options and by pragmas.

use qnn_qasm::qnn_circuit::{Circuit, Operation};
use qnn_qasm::{Error, Options, Reading, read_circuit, write_circuit};

const HEAD: &str = "input float t; input bool x; qubit[3] q; gate own a, b { h a; cx a, b; }\n";

fn read(body: &str, noise: &[&str]) -> Result<Reading, Error> {
    let options = noise.iter().fold(Options::default(), |options, &text| options.with_noise(text));
    options.read(&format!("{HEAD}{body}"))
}

/// Each channel with its qubits, and a dot for each run of gates.
fn outline(circuit: &Circuit) -> String {
    let mut parts =
        Vec::from_iter(circuit.instructions().iter().map(|each| match &each.operation {
            Operation::Noise(channel, qubits) => format!("{}{qubits:?}", &channel.name()[..3]),
            _ => ".".into(),
        }));
    parts.dedup_by(|a, b| a == "." && b == ".");
    parts.concat()
}

#[test]
fn channels_follow_built_in_gates_in_the_order_given() {
    for (body, noise, expected) in [
        (
            "h q[0]; cx q[1], q[0];",
            &["dephasing:0.1", "damping:0.1"][..],
            ".dep[1]dep[0]dam[1]dam[0]",
        ),
        ("ccx q[0], q[1], q[2];", &["damping:0.1"], ".dam[0]dam[1]dam[2]"),
        ("u3(t, 1, 2) q[0]; gphase(1); crx(t) q[0], q[1];", &["damping:0.1@1q"], ".dam[0]."),
        ("own q[2], q[0];", &["damping:0.1@1q,cx"], ".dam[2].dam[2]dam[0]"),
        ("own q[2], q[0]; cx q[0], q[1];", &["damping:0.1@own"], ".dam[2]dam[0]."),
        (
            "ctrl @ x q[0], q[1]; x q[2];",
            &["damping:0.1", "dephasing:0.1@x"],
            ".dam[0]dam[1].dep[2]",
        ),
        ("cz q[2], q[1];", &["readout:0.1", "pauli:XZ=0.1@cz"], ".pau[2, 1]rea[0]rea[1]rea[2]"),
        ("h q[0];\npragma qntk noise damping:0.5 2,0 // why\nh q[0];", &[], ".dam[2]dam[0]."),
    ] {
        let reading = read(body, noise).unwrap();
        assert_eq!(outline(&reading.circuit), expected, "{body}");
        assert!(reading.warnings.is_empty());
    }
    assert_eq!(
        read("h q[0];", &["damping:0.1"]).unwrap().warnings[0].kind,
        qnn_qasm::WarningKind::NoEffect
    );
}

#[test]
fn every_channel_is_written_and_read_back_whole() {
    let bloch = "bloch:0:0.5:0:0:0:0:0.5:0:0.30000000000000004:0:0:0.25";
    let noise = [
        "depolarizing:1e-7",
        "dephasing:1",
        "damping:0.1",
        "pauli:XI=0.1:YZ=0.2",
        "readout:0.1:0.2",
        bloch,
    ];
    let circuit = read("cx q[2], q[0];", &noise).unwrap().circuit;
    let again = read_circuit(&write_circuit(&circuit).unwrap(), &Options::default()).unwrap();
    let operations = |circuit: &Circuit| {
        Vec::from_iter(circuit.instructions().iter().map(|each| format!("{:?}", each.operation)))
    };
    assert_eq!(operations(&again), operations(&circuit));
}

#[test]
fn noise_that_cannot_be_placed_is_named() {
    for (body, noise, cause) in [
        ("", "damping:1.5", "probability 1.5 of `damping`"),
        ("", "depolarizing:-0.1", "probability -0.1"),
        ("", "thermal:0.1", "`thermal:0.1` is no channel"),
        ("", "damping", "`damping` is no channel"),
        ("", "damping:0.1@cz,cnit", "`cnit` is no gate"),
        ("", "readout:0.1@cx", "follow no gate"),
        ("h q[0];", "pauli:XX=0.1@h", "acts on 2 qubits"),
        ("inv @ own q[0], q[1];", "damping:0.1", "a modifier of `own`"),
        ("if (x) x q[0];", "damping:0.1@1q", "an `if` on an input"),
        ("pragma qntk noise damping:0.1 3\n", "damping:0", "qubit 3 does not exist"),
        ("pragma qntk noise damping:0.1\n", "damping:0", "a channel and its qubits"),
        ("measure q[0];\npragma qntk noise damping:0.1 0\n", "damping:0", "after its measurement"),
    ] {
        let error = read(body, &[noise]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
