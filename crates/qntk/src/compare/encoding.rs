//! The quantum kernels of an encoding, which need no ansatz.

use std::hash::{DefaultHasher, Hasher};

use pauli::{Letter, PauliSum, PauliWord};
use qnn_circuit::simulation::Encoded;
use qnn_circuit::{Bound, Operation};
use qnn_sim::{Resources, SimulatorChoice, Wanted};
use qnn_train::Learner;
use qntk_kernel::dense::product;

use crate::{Circuit, Context, Error, Mat, MatRef, Model, Result};

/// The widest entangled encoding whose states are held.
const MAX_STATE_QUBITS: usize = 14;

/// The operations of one gate on one amplitude, and of one product in a matrix of overlaps.
const A_GATE: f64 = 0.3;
const A_PRODUCT: f64 = 0.005;

const AXES: [Letter; 3] = [Letter::X, Letter::Y, Letter::Z];

/// An encoding at some rows.
pub(super) struct Encoding {
    circuit: Circuit,
    inputs: Mat<f64>,
    /// With an observable that sees every gate.
    bound: Bound,
}

impl Encoding {
    pub(super) fn of(whole: &Circuit, inputs: Mat<f64>) -> Result<Self> {
        let circuit = whole.encoding().ok_or_else(|| {
            Error::Data("data comes with or after parameters, so no encoding stands alone".into())
        })?;
        let mut with_a_parameter = circuit.clone();
        with_a_parameter.parameter();
        let everything = PauliSum::new(axes(circuit.qubits()).map(|word| (1.0, word)))
            .map_err(|cause| Error::Data(cause.to_string()))?;
        let bound = Model::new(with_a_parameter, everything)?.bind(&inputs.as_ref())?;
        Ok(Self { circuit, inputs, bound })
    }

    /// What equal encodings of equal rows share.
    pub(super) fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.bound.digest(|bytes| hasher.write(bytes));
        hasher.finish()
    }

    /// ⟨X⟩, ⟨Y⟩ and ⟨Z⟩ of each qubit in turn, for each row. It may take so many `operations`.
    pub(super) fn bloch_vectors(&self, context: &Context, operations: f64) -> Result<Mat<f64>> {
        // With a parameter on each qubit, which stays at 0, each light cone is a model by itself.
        let (mut circuit, qubits) = (self.circuit.clone(), self.circuit.qubits());
        (0..qubits).for_each(|qubit| _ = circuit.trainable(PauliWord::z(qubit)));
        let model = Model::measuring_each(circuit, axes(qubits).map(Into::into))?;
        let resources = Resources { context: context.clone(), ..Resources::default() };
        let outputs = model.observables().len();
        let learner =
            Learner::new(&model, self.inputs.as_ref(), outputs, SimulatorChoice::Auto, &resources)?;
        if !learner.is_exact() {
            return Err(Error::Data(
                "the encoding entangles too much to be simulated exactly".into(),
            ));
        }
        check_work(learner.operations() * self.inputs.nrows() as f64, operations)?;
        let rows = Vec::from_iter(0..self.inputs.nrows());
        Ok(learner.evaluate(&vec![0.0; qubits], &rows, Wanted::Values)?.values)
    }

    /// |⟨ψ(x)|ψ(y)⟩|² for each row x, and each y of the first so many `columns`.
    pub(super) fn fidelities(
        &self,
        columns: usize,
        context: &Context,
        operations: f64,
    ) -> Result<Mat<f64>> {
        let (rows, circuit) = (self.inputs.nrows(), &self.circuit);
        let has_own_code =
            |each: &qnn_circuit::Instruction| matches!(each.operation, Operation::Encoding(_));
        if circuit.two_qubit_gates() == 0
            && circuit.amplitude_qubits().is_empty()
            && !circuit.instructions().iter().any(has_own_code)
        {
            return of_products(self.bloch_vectors(context, operations)?.as_ref(), columns);
        }
        let encoded = Encoded::new(&self.bound, MAX_STATE_QUBITS).ok_or_else(|| {
            Error::Data(format!("the encoding entangles more than {MAX_STATE_QUBITS} qubits"))
        })?;
        let length = 1 << encoded.width();
        let a_number = A_GATE * self.bound.steps().len() as f64 + 4.0 * A_PRODUCT * columns as f64;
        check_work(a_number * (rows * length) as f64, operations)?;
        let bytes = (2 * rows * length * size_of::<f64>()) as u64;
        context.memory().check("the states of all rows", bytes)?;
        let [mut real, mut imaginary] = [(); 2].map(|()| Mat::zeros(length, rows));
        for row in 0..rows {
            for (at, amplitude) in encoded.state(&self.bound, row)?.amplitudes().iter().enumerate()
            {
                (real[(at, row)], imaginary[(at, row)]) = (amplitude.re, amplitude.im);
            }
        }
        let inner = |a: &Mat<f64>, b: &Mat<f64>| product(a.transpose(), b.subcols(0, columns));
        let along = inner(&real, &real)? + inner(&imaginary, &imaginary)?;
        let across = inner(&real, &imaginary)? - inner(&imaginary, &real)?;
        Ok(Mat::from_fn(rows, columns, |i, j| along[(i, j)].powi(2) + across[(i, j)].powi(2)))
    }
}

/// X, Y and Z of each qubit in turn.
fn axes(qubits: usize) -> impl Iterator<Item = PauliWord> {
    (0..qubits).flat_map(|qubit| AXES.map(|letter| PauliWord::single(qubit, letter)))
}

/// Two pure qubits with the Bloch vectors a and b have the fidelity (1 + a·b)/2.
fn of_products(bloch: MatRef<'_, f64>, columns: usize) -> Result<Mat<f64>> {
    let mut all = Mat::<f64>::ones(bloch.nrows(), columns);
    for first in (0..bloch.ncols()).step_by(AXES.len()) {
        let qubit = bloch.subcols(first, AXES.len());
        let inner = product(qubit, qubit.subrows(0, columns).transpose())?;
        all = Mat::from_fn(all.nrows(), columns, |i, j| all[(i, j)] * (1.0 + inner[(i, j)]) / 2.0);
    }
    Ok(all)
}

/// Refuses work of so many `operations`, if they are more than are `allowed`.
pub(super) fn check_work(operations: f64, allowed: f64) -> Result<()> {
    if operations <= allowed {
        return Ok(());
    }
    Err(Error::Data("it would take too long; raise the setting `budget`".into()))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use approx::assert_abs_diff_eq;

    use super::*;
    use crate::ansatz::{self, brickwork};
    use crate::{Estimator, EvaluateOptions, Settings, evaluate};

    /// Tr ρσ is the sum of ⟨P⟩⟨P⟩′ over all Pauli words P, over the dimension.
    #[test]
    fn fidelities_and_bloch_vectors_agree_with_all_pauli_expectations() {
        let inputs = Mat::from_fn(4, 2, |i, j| (3.7 * i as f64 + 1.3 * j as f64) % PI);
        let words =
            ["I", "X", "Y", "Z"].map(|a| ["I", "X", "Y", "Z"].map(|b| format!("{a}0 {b}1")));
        let sandwich = "OPENQASM 3; input float x0; input float x1; input float t; qubit[2] q; h q; \
                        rz(x0) q[0]; cx q[0], q[1]; rz(x0*x1) q[1]; cx q[0], q[1]; rz(t) q;";
        let mut from_amplitudes = Circuit::new(2, 0);
        from_amplitudes.amplitudes([1]).trainable(PauliWord::y(1));
        for whole in [
            brickwork(2, 0, ansatz::Encoding::Angle).unwrap(),
            brickwork(2, 0, ansatz::Encoding::Zz(0.7)).unwrap(),
            crate::read_model(sandwich, "Z0").unwrap().circuit().clone(),
            from_amplitudes,
        ] {
            let each =
                words.as_flattened().iter().map(|it| qnn_qasm::read_observable(it, 2).unwrap());
            let model = Model::measuring_each(whole.clone(), each).unwrap();
            let (zeros, options) = (vec![0.0; model.parameters()], EvaluateOptions::default());
            let estimator = Estimator::new(model, Settings::default());
            let all = evaluate(&estimator, inputs.as_ref(), &zeros[..], &options).unwrap().values;

            let (encoding, context) =
                (Encoding::of(&whole, inputs.clone()).unwrap(), Context::default());
            let found = encoding.fidelities(3, &context, f64::INFINITY).unwrap();
            let expected = &all * all.subrows(0, 3).transpose() / 4.0;
            assert_abs_diff_eq!((found - expected).norm_max(), 0.0, epsilon = 1e-12);
            let found = encoding.bloch_vectors(&context, f64::INFINITY).unwrap();
            let expected = Mat::from_fn(4, 6, |row, at| all[(row, [4, 8, 12, 1, 2, 3][at])]);
            assert_abs_diff_eq!((found - expected).norm_max(), 0.0, epsilon = 1e-12);
        }
    }
}
