//! Figure 1: networks that are really trained.

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW, loss};
use feature_ntk::{Labels, Mat, MatRef};
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::curve::{Curve, STEPS, Score};
use crate::options::Options;
use crate::sheet::Sheet;
use crate::task::{Trial, synthetic_model};

/// Training ends with the first epoch whose mean loss is below this.
const FITTED: f32 = 0.02;
const MOST_EPOCHS: usize = 2000;

pub(crate) fn draw(options: &Options) -> Result<()> {
    let (dense_size, convolutional_size) = match options.paper {
        true => (([1000, 1000], 10), ([1000, 1000], 10)),
        false => (([500, 500], 5), ([100, 200], 3)),
    };
    let mut sheet = Sheet::default();
    let ([rows, tests], trials) = dense_size;
    let seeds = options.seeds(trials);
    let curve = Curve::measure(format!("{} trials", seeds.len()), &seeds, |seed| {
        let trial = Trial::synthetic(&synthetic_model(1000, 0.5, seed)?, rows, tests)?;
        scores(Architecture::Dense, &trial, 1.0, seed)
    })?;
    sheet.add("Fully connected, d = 1000, α = 0.5".into(), vec![curve]);

    for folder in &options.images {
        let shape = folder.framed_shape();
        for (title, architecture, (sizes, trials)) in [
            ("Fully connected", Architecture::Dense, dense_size),
            ("Convolutional", Architecture::Convolutional(shape), convolutional_size),
        ] {
            let seeds = options.seeds(trials);
            let name = format!("{} classes, {} trials", folder.classes().len(), seeds.len());
            let curve = Curve::measure(name, &seeds, |seed| {
                scores(architecture, &Trial::framed(folder, false, sizes, seed)?, 255.0, seed)
            })?;
            sheet.add(format!("{title}, {}", folder.title), vec![curve]);
        }
    }
    sheet.save(
        &options.output,
        "networks",
        "Guessing scores 0.5 on synthetic data, and 1 over the number of classes on images.",
    )
}

/// Trains a new network at each step, on the inputs over `unit`, less their training mean.
fn scores(architecture: Architecture, trial: &Trial, unit: f64, seed: u64) -> Result<Vec<Score>> {
    let (train, probes) = (tensor(trial.train(), unit)?, tensor(trial.probes(), unit)?);
    let score = |&rows: &usize| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(rows as u64);
        let labels = trial.train_labels(rows);
        let outputs = if matches!(labels, Labels::Values(_)) { 1 } else { trial.class_count() };
        let network = Network::new(architecture, trial.train().ncols(), outputs, &mut rng)?;
        let mean = train.narrow(0, 0, rows)?.mean_keepdim(0)?;
        network.fit(&train.broadcast_sub(&mean)?, &labels, &mut rng)?;
        Score::new(trial, rows, network.predict(&probes.broadcast_sub(&mean)?)?.as_ref())
    };
    STEPS.iter().filter(|&&rows| rows <= trial.train().nrows()).map(score).collect()
}

fn tensor(rows: MatRef<'_, f64>, unit: f64) -> Result<Tensor> {
    let values = rows.row_iter().flat_map(|row| row.iter()).map(|value| (value / unit) as f32);
    Ok(Tensor::from_vec(values.collect(), rows.shape(), &Device::Cpu)?)
}

#[derive(Clone, Copy, Debug)]
enum Architecture {
    /// Hidden layers of 500 and 200 units.
    Dense,
    /// For images of this shape: two max-pooled 3 × 3 layers of 16 and 32 channels, then 256 units.
    Convolutional([usize; 3]),
}

impl Architecture {
    /// The rows in a step. Most of a dense step goes into Adam, so its batches are larger.
    fn batch(self) -> usize {
        match self {
            Self::Dense => 128,
            Self::Convolutional(_) => 10,
        }
    }
}

/// ReLU layers, each with its weights and biases.
#[derive(Debug)]
struct Network {
    architecture: Architecture,
    layers: Vec<[Var; 2]>,
}

impl Network {
    /// candle's own generator takes no seed, so the weights are drawn here.
    fn new(
        architecture: Architecture,
        inputs: usize,
        outputs: usize,
        rng: &mut ChaCha8Rng,
    ) -> Result<Self> {
        let shapes = match architecture {
            Architecture::Dense => vec![vec![500, inputs], vec![200, 500], vec![outputs, 200]],
            Architecture::Convolutional([channels, height, width]) => vec![
                vec![16, channels, 3, 3],
                vec![32, 16, 3, 3],
                vec![256, 32 * (height / 4) * (width / 4)],
                vec![outputs, 256],
            ],
        };
        let layer = |shape: Vec<usize>| {
            let reach = (shape[1..].iter().product::<usize>() as f32).sqrt().recip();
            let mut draw = |shape: &[usize]| {
                let values = (0..shape.iter().product()).map(|_| rng.random_range(-reach..reach));
                Var::from_vec(values.collect(), shape, &Device::Cpu)
            };
            Ok([draw(&shape)?, draw(&shape[..1])?])
        };
        Ok(Self { architecture, layers: shapes.into_iter().map(layer).collect::<Result<_>>()? })
    }

    fn forward(&self, rows: &Tensor) -> Result<Tensor> {
        let mut values = match self.architecture {
            Architecture::Dense => rows.clone(),
            Architecture::Convolutional([c, h, w]) => rows.reshape(((), c, h, w))?,
        };
        for (depth, [weights, biases]) in self.layers.iter().enumerate() {
            values = if weights.rank() == 4 {
                let biases = biases.reshape(((), 1, 1))?;
                max_pool(&convolve(&values, weights)?)?.broadcast_add(&biases)?.relu()?
            } else {
                let fields =
                    values.flatten_from(1)?.matmul(&weights.t()?)?.broadcast_add(biases)?;
                if depth + 1 < self.layers.len() { fields.relu()? } else { fields }
            };
        }
        Ok(values)
    }

    /// Adam at 10⁻³ on the first rows: the square loss for real labels, else the cross-entropy.
    fn fit(&self, inputs: &Tensor, labels: &Labels, rng: &mut ChaCha8Rng) -> Result<()> {
        let targets = tensor(labels.to_matrix()?.as_ref(), 1.0)?;
        let settings = ParamsAdamW { lr: 1e-3, weight_decay: 0.0, ..ParamsAdamW::default() };
        let mut adam = AdamW::new(self.layers.concat(), settings)?;
        let mut order: Vec<_> = (0..targets.dim(0)? as u32).collect();
        let mut mean_loss = f32::INFINITY;
        for _ in 0..MOST_EPOCHS {
            order.shuffle(rng);
            mean_loss = 0.0;
            for batch in order.chunks(self.architecture.batch()) {
                let rows = Tensor::new(batch, &Device::Cpu)?;
                let outputs = self.forward(&inputs.index_select(&rows, 0)?)?;
                let targets = targets.index_select(&rows, 0)?;
                let loss = match labels {
                    Labels::Values(_) => loss::mse(&outputs, &targets)?,
                    _ => loss::cross_entropy(&outputs, &targets.argmax(1)?)?,
                };
                adam.backward_step(&loss)?;
                mean_loss += loss.to_scalar::<f32>()? * batch.len() as f32 / order.len() as f32;
            }
            if mean_loss < FITTED {
                break;
            }
        }
        ensure!(mean_loss < FITTED, "the loss is still {mean_loss} after {MOST_EPOCHS} epochs");
        Ok(())
    }

    fn predict(&self, inputs: &Tensor) -> Result<Mat<f64>> {
        let mut rows = Vec::new();
        for batch in inputs.chunk(inputs.dim(0)?.div_ceil(self.architecture.batch()), 0)? {
            rows.extend(self.forward(&batch)?.to_vec2::<f32>()?);
        }
        Ok(Mat::from_fn(rows.len(), rows[0].len(), |row, output| f64::from(rows[row][output])))
    }
}

/// A 3 × 3 convolution that keeps the size of the images, as one matrix product with their nine
/// shifts. candle differentiates that faster than its own `conv2d`.
fn convolve(images: &Tensor, weights: &Tensor) -> Result<Tensor> {
    let (count, _, height, width) = images.dims4()?;
    let padded = images.pad_with_zeros(2, 1, 1)?.pad_with_zeros(3, 1, 1)?;
    let shift = |place: usize| {
        padded.narrow(2, place / 3, height)?.narrow(3, place % 3, width)?.contiguous()
    };
    let shifts = Tensor::stack(&(0..9).map(shift).collect::<Result<Vec<_>, _>>()?, 2)?;
    let product = weights.flatten_from(1)?.broadcast_matmul(&shifts.reshape((
        count,
        (),
        height * width,
    ))?)?;
    Ok(product.reshape((count, (), height, width))?)
}

/// The largest value in each 2 × 2 square. Equal values share its gradient.
///
/// candle's own `max_pool2d` multiplies the gradient by the share of the square that holds the
/// maximum, so it serves here only to find those places.
fn max_pool(values: &Tensor) -> Result<Tensor> {
    let (_, _, height, width) = values.dims4()?;
    let largest = values.detach().max_pool2d(2)?.upsample_nearest2d(height, width)?;
    let is_largest = values.detach().eq(&largest)?.to_dtype(values.dtype())?;
    Ok(((values * &is_largest)?.avg_pool2d(2)? / is_largest.avg_pool2d(2)?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_convolution_equals_candles() {
        let ramp = |count| Tensor::arange(0.0, count, &Device::Cpu).unwrap().sin().unwrap();
        let images = ramp(120.0).reshape((2, 3, 4, 5)).unwrap();
        let weights = ramp(54.0).reshape((2, 3, 3, 3)).unwrap();
        let plain = images.conv2d(&weights, 1, 1, 1, 1).unwrap();
        let difference = (convolve(&images, &weights).unwrap() - plain).unwrap().abs().unwrap();
        assert!(difference.max_all().unwrap().to_scalar::<f64>().unwrap() < 1e-12);
    }

    #[test]
    fn pooling_passes_the_whole_gradient_to_the_largest_values() {
        let pixels = [[[[1.0f32, 4.0, 7.0, 7.0], [-2.0, 3.0, 0.0, 5.0]]]];
        let pixels = Var::new(&pixels, &Device::Cpu).unwrap();
        let flat = |values: &Tensor| values.flatten_all().unwrap().to_vec1::<f32>().unwrap();
        let pooled = max_pool(&pixels).unwrap();
        assert_eq!(flat(&pooled), [4.0, 7.0]);
        let gradients = pooled.sum_all().unwrap().backward().unwrap();
        assert_eq!(flat(gradients.get(&pixels).unwrap()), [0.0, 1.0, 0.5, 0.5, 0.0, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn both_networks_fit_random_labels() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let rows = Mat::from_fn(12, 64, |_, _| rng.random_range(-1.0..1.0));
        let inputs = tensor(rows.as_ref(), 1.0).unwrap();
        for (architecture, labels, outputs) in [
            (Architecture::Dense, Labels::Values([1.0, -1.0].repeat(6)), 1),
            (Architecture::Convolutional([1, 8, 8]), Labels::Classes([0, 1, 2].repeat(4)), 3),
        ] {
            let network = Network::new(architecture, 64, outputs, &mut rng).unwrap();
            let accuracy = || labels.accuracy(network.predict(&inputs).unwrap().as_ref()).unwrap();
            assert!(accuracy() < 0.8);
            network.fit(&inputs, &labels, &mut rng).unwrap();
            assert_eq!(accuracy(), 1.0);
        }
    }
}
