//! A quantum layer between two linear ones, which candle trains together on Fisher's irises.
//!
//! [`Quantum`] is all that joins the two libraries. Copy it for a model of your own.
#![expect(clippy::print_stdout)]

use std::sync::Arc;

use anyhow::Result;
use candle_core::{CpuStorage, CustomOp2, D, DType, Device, Layout, Shape, Tensor, Var};
use candle_nn::{AdamW, Linear, Module, Optimizer, loss};
use qntk::ansatz::{Encoding, brickwork};
use qntk::pauli::{PauliSum, PauliWord};
use qntk::{Init, Layer, Mat, MatRef, Model};

const MEASUREMENTS: usize = 4;
const QUBITS: usize = 6;
const SPECIES: usize = 3;
const STEPS: usize = 80;

/// A layer as an operation of candle on two contiguous `f64` tensors: the rows, and the weights.
struct Quantum(Arc<Layer>);

fn numbers<'a>(storage: &'a CpuStorage, layout: &Layout) -> candle_core::Result<&'a [f64]> {
    match layout.contiguous_offsets() {
        Some((start, end)) => Ok(&storage.as_slice()?[start..end]),
        None => candle_core::bail!("a quantum layer takes contiguous tensors"),
    }
}

fn by_rows(matrix: &Mat<f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

fn matrix(tensor: &Tensor) -> candle_core::Result<Mat<f64>> {
    let (rows, columns) = tensor.dims2()?;
    Ok(MatRef::from_row_major_slice(&tensor.flatten_all()?.to_vec1::<f64>()?, rows, columns)
        .to_owned())
}

impl CustomOp2 for Quantum {
    fn name(&self) -> &'static str {
        "quantum"
    }

    fn cpu_fwd(
        &self,
        inputs: &CpuStorage,
        of_inputs: &Layout,
        weights: &CpuStorage,
        of_weights: &Layout,
    ) -> candle_core::Result<(CpuStorage, Shape)> {
        let (rows, columns) = of_inputs.shape().dims2()?;
        let inputs = MatRef::from_row_major_slice(numbers(inputs, of_inputs)?, rows, columns);
        let outputs = self
            .0
            .forward(numbers(weights, of_weights)?, inputs)
            .map_err(candle_core::Error::wrap)?;
        Ok((CpuStorage::F64(by_rows(&outputs)), outputs.shape().into()))
    }

    fn bwd(
        &self,
        inputs: &Tensor,
        weights: &Tensor,
        _outputs: &Tensor,
        by_outputs: &Tensor,
    ) -> candle_core::Result<(Option<Tensor>, Option<Tensor>)> {
        let gradients = self.0.backward(
            &weights.to_vec1()?,
            matrix(inputs)?.as_ref(),
            matrix(by_outputs)?.as_ref(),
        );
        let gradients = gradients.map_err(candle_core::Error::wrap)?;
        let by_inputs = by_rows(&gradients.by_inputs.map_err(candle_core::Error::wrap)?);
        Ok((
            Some(Tensor::from_vec(by_inputs, inputs.shape(), inputs.device())?),
            Some(Tensor::new(gradients.by_weights, weights.device())?),
        ))
    }
}

/// The centred measurements, and the species, which the table has one after the other.
fn irises(table: &str) -> Result<(Tensor, Tensor)> {
    let lines = Vec::from_iter(table.lines().skip(1));
    let lengths = lines.iter().flat_map(|line| line.split(',').take(MEASUREMENTS)).map(str::parse);
    let lengths: Vec<f64> = lengths.collect::<Result<_, _>>()?;
    let species = (0..lines.len()).map(|row| (row * SPECIES / lines.len()) as u32);
    let rows = Tensor::from_vec(lengths, (lines.len(), MEASUREMENTS), &Device::Cpu)?;
    Ok((rows.affine(4.0, -1.7)?, Tensor::from_iter(species, &Device::Cpu)?))
}

fn main() -> Result<()> {
    let each_z = (0..QUBITS).map(|qubit| PauliSum::from(PauliWord::z(qubit)).into());
    let layer = Arc::new(Layer::new(Model::measuring_each(
        brickwork(QUBITS, 1, Encoding::Angle)?,
        each_z,
    )?));

    // candle's own generator takes no seed.
    let mut variables = Vec::new();
    let mut variable = |shape: &[usize]| -> Result<Tensor> {
        let values = Init::Normal(0.5).draw(shape.iter().product(), 0, variables.len() as u64)?;
        let variable = Var::from_vec(values, shape, &Device::Cpu)?;
        variables.push(variable.clone());
        Ok(variable.into_inner())
    };
    let first = Linear::new(variable(&[QUBITS, MEASUREMENTS])?, Some(variable(&[QUBITS])?));
    let weights = variable(&[layer.model().parameters()])?;
    let last = Linear::new(variable(&[SPECIES, QUBITS])?, Some(variable(&[SPECIES])?));
    let network = |rows: &Tensor| {
        let angles = first.forward(rows)?.contiguous()?;
        last.forward(&angles.apply_op2(&weights, Quantum(Arc::clone(&layer)))?)
    };

    let (train, labels) = irises(include_str!("../data/iris/train.csv"))?;
    let mut optimizer = AdamW::new_lr(variables, 0.05)?;
    for _ in 0..STEPS {
        optimizer.backward_step(&loss::cross_entropy(&network(&train)?, &labels)?)?;
    }

    let (test, truth) = irises(include_str!("../data/iris/test.csv"))?;
    let right = network(&test)?.argmax(D::Minus1)?.eq(&truth)?;
    let accuracy: f64 = right.to_dtype(DType::F64)?.mean_all()?.to_scalar()?;
    println!("The hybrid gets {accuracy:.3} of the test flowers right.");
    assert!(accuracy > 0.9);
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
