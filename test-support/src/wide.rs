//! Networks whose light cones grow with their qubits. All but the last have one column for each qubit.

use std::f64::consts::FRAC_PI_2;

use qnn_circuit::pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::{Angle, Channel, Circuit, Expr, Model, Operation};

fn encoded(qubits: usize, letter: Letter) -> Circuit {
    let mut circuit = Circuit::new(qubits, qubits);
    for qubit in 0..qubits {
        circuit.rotate(Expr::input(qubit), PauliWord::single(qubit, letter));
    }
    circuit
}

/// A trainable rotation on every qubit, for each letter in turn.
fn layers(circuit: &mut Circuit, letters: &[Letter]) {
    for &letter in letters {
        for qubit in 0..circuit.qubits() {
            circuit.trainable(PauliWord::single(qubit, letter));
        }
    }
}

fn two(first: (usize, Letter), second: (usize, Letter)) -> PauliWord {
    PauliWord::from_iter([first, second])
}

/// Qiskit's real amplitudes, measured by the parity.
pub fn ladder(qubits: usize, depth: usize) -> Model {
    let mut circuit = encoded(qubits, Letter::Y);
    for _ in 0..depth {
        layers(&mut circuit, &[Letter::Y]);
        for qubit in (1..qubits).rev() {
            circuit.cx(qubit - 1, qubit);
        }
    }
    layers(&mut circuit, &[Letter::Y]);
    Model::new(circuit, PauliWord::from_iter((0..qubits).map(|qubit| (qubit, Letter::Z)))).unwrap()
}

/// PennyLane's strongly entangling layers, measured on the first qubit.
pub fn ring(qubits: usize, depth: usize) -> Model {
    let mut circuit = encoded(qubits, Letter::X);
    for range in 1..=depth {
        layers(&mut circuit, &[Letter::Z, Letter::Y, Letter::Z]);
        for qubit in 0..qubits {
            circuit.cx(qubit, (qubit + range) % qubits);
        }
    }
    Model::new(circuit, PauliWord::z(0)).unwrap()
}

/// PennyLane's basic entangler layers, measured on the second qubit.
pub fn rx_rings(qubits: usize, depth: usize) -> Model {
    let mut circuit = encoded(qubits, Letter::X);
    for _ in 0..depth {
        layers(&mut circuit, &[Letter::X]);
        for qubit in 0..qubits {
            circuit.cx(qubit, (qubit + 1) % qubits);
        }
    }
    Model::new(circuit, PauliWord::z(1)).unwrap()
}

/// Rings of trainable controlled rotations about X, measured by the mean of Z.
pub fn crx_rings(qubits: usize, depth: usize) -> Model {
    let mut circuit = encoded(qubits, Letter::Y);
    for _ in 0..depth {
        layers(&mut circuit, &[Letter::X, Letter::Z]);
        for control in (0..qubits).rev() {
            let (half, target) = (circuit.parameter() * 0.5, (control + 1) % qubits);
            circuit
                .rx(half.clone(), target)
                .rotate(-half, two((control, Letter::Z), (target, Letter::X)));
        }
    }
    let mean = (0..qubits).map(|qubit| (1.0 / qubits as f64, PauliWord::z(qubit)));
    Model::new(circuit, PauliSum::new(mean).unwrap()).unwrap()
}

/// The convolutional network of Qiskit's tutorial. If `is_tied`, the blocks of a layer share their weights.
pub fn qcnn(qubits: usize, is_tied: bool) -> Model {
    let (mut circuit, mut left) = (encoded(qubits, Letter::Y), 0..qubits);
    while left.len() > 1 {
        let (count, half) = (left.len(), left.len() / 2);
        let starts = (0..count).step_by(2).chain((1..count).step_by(2));
        let around = starts.map(|place| [place, (place + 1) % count]).collect();
        let pooled = (0..half).map(|place| [place, place + half]).collect();
        for (pairs, is_pooling) in [(around, false), (pooled, true)] as [(Vec<[usize; 2]>, bool); 2]
        {
            let mut tied: Option<[Angle; 3]> = None;
            for [a, b] in pairs.into_iter().map(|pair| pair.map(|place| left.start + place)) {
                let angles = tied.take().unwrap_or_else(|| [(); 3].map(|()| circuit.parameter()));
                tied = is_tied.then(|| angles.clone());
                let [first, second, third] = angles;
                circuit.rz(-FRAC_PI_2, b).cx(b, a).rz(first, a).ry(second, b).cx(a, b).ry(third, b);
                if !is_pooling {
                    circuit.cx(b, a).rz(FRAC_PI_2, a);
                }
            }
        }
        left.start += half;
    }
    Model::new(circuit, PauliWord::z(left.start)).unwrap()
}

/// The neighbours that one of four levels joins: to the right or downwards, from even or odd places.
pub fn neighbours([height, width]: [usize; 2], level: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..height * width).filter_map(move |qubit| {
        let (place, end, step) = if level.is_multiple_of(2) {
            (qubit % width, width, 1)
        } else {
            (qubit / width, height, width)
        };
        (place % 2 == level / 2 % 2 && place + 1 < end).then_some([qubit, qubit + step])
    })
}

fn bricks<P: Iterator<Item = [usize; 2]>>(
    qubits: usize,
    depth: usize,
    pairs: impl Fn(usize) -> P,
) -> Model {
    let mut circuit = encoded(qubits, Letter::Y);
    layers(&mut circuit, &[Letter::Y, Letter::Z]);
    for level in 0..depth {
        for [a, b] in pairs(level) {
            circuit.cx(a, b);
        }
        layers(&mut circuit, &[Letter::Y, Letter::Z]);
    }
    Model::new(circuit, PauliSum::sum_z(qubits)).unwrap()
}

/// Layers of RY and RZ between CX gates on a line, measured by the sum of Z.
pub fn brickwork(qubits: usize, depth: usize) -> Model {
    bricks(qubits, depth, |level| neighbours([1, qubits], 2 * level))
}

/// The same on a grid of this height and width.
pub fn grid(sides: [usize; 2], depth: usize) -> Model {
    bricks(sides[0] * sides[1], depth, |level| neighbours(sides, level))
}

/// The same model with these channels on both qubits of each two-qubit Clifford gate.
pub fn noisy(model: &Model, channels: &[Channel]) -> Model {
    let old = model.circuit();
    let (parameters, features) = (old.parameter_names().to_vec(), old.feature_names().to_vec());
    let mut circuit = Circuit::with_names(old.qubits(), parameters, features);
    for instruction in old.instructions() {
        circuit.push(instruction.operation.clone(), instruction.origin.clone());
        if let Operation::Gate(gate, qubits) = instruction.operation
            && gate.arity() == 2
        {
            for channel in channels {
                circuit.noise(channel, qubits);
            }
        }
    }
    Model::new(circuit, model.observables()[0].clone()).unwrap()
}

/// The Hamiltonian variational ansatz of the Ising model on a grid, with its energy for each qubit in
/// a transverse `field`. It takes no data.
pub fn ising(sides: [usize; 2], depth: usize, field: f64) -> Model {
    let qubits = sides[0] * sides[1];
    let edges = (0..4).flat_map(|level| neighbours(sides, level));
    let couplings = Vec::from_iter(edges.map(|[a, b]| two((a, Letter::Z), (b, Letter::Z))));
    let fields = Vec::from_iter((0..qubits).map(PauliWord::x));
    let mut circuit = Circuit::new(qubits, 0);
    for qubit in 0..qubits {
        circuit.h(qubit);
    }
    for axes in [&couplings, &fields].repeat(depth) {
        let angle = circuit.parameter();
        for axis in axes {
            circuit.rotate(angle.clone(), axis.clone());
        }
    }
    let weighted = |axes: Vec<PauliWord>, size: f64| {
        axes.into_iter().map(move |axis| (-size / qubits as f64, axis))
    };
    Model::new(
        circuit,
        PauliSum::new(weighted(couplings, 1.0).chain(weighted(fields, field))).unwrap(),
    )
    .unwrap()
}
