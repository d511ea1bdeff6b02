//! The modes from features, for when rows outnumber them.
//!
//! With K = Φ W Φᵀ and W^½ ΦᵀΦ W^½ = V Λ Vᵀ, the modes are U = Φ B Λ^(−½) for B = W^½ V. Only B
//! is held, so memory grows with the square of the features and not of the rows.

use qntk_kernel::dense::{add_symmetric_product, check_size, product, strips};
use qntk_kernel::solve::entrywise::{row_products, scale_columns, scale_rows};
use qntk_kernel::solve::{Eigenbasis, System, Weighted};
use qntk_kernel::{Mat, MatRef};

use crate::linearisation::{Batches, Linearisation, SamplingError};
use crate::space::Space;
use crate::tally::Tally;
use crate::{Result, Training};

#[derive(Debug)]
pub(crate) struct FeatureSpace<'a> {
    features: Weighted<'a>,
    values: Vec<f64>,
    basis: Mat<f64>,
    /// The rows of B that belong to the features of a bias.
    biases: Mat<f64>,
}

impl<'a> FeatureSpace<'a> {
    /// From the `basis` of W^½ ΦᵀΦ W^½, which is the matrix of the system with these `features`.
    pub(crate) fn new(system: &System<'a>, features: &Weighted<'a>, basis: &Eigenbasis) -> Self {
        let zero = system.zero_share() * basis.scale;
        let values: Vec<f64> = basis.values.iter().copied().filter(|&v| v > zero).collect();
        let vectors = basis.vectors.subcols(0, values.len());
        let (basis, biases) = (features.scaled(vectors), system.biases(vectors));
        Self { features: features.clone(), values, basis, biases }
    }

    /// Λ^(power) Z.
    fn scaled(&self, power: f64, modes: MatRef<'_, f64>) -> Mat<f64> {
        scale_rows(&self.powers(power), modes)
    }

    fn powers(&self, power: f64) -> Vec<f64> {
        self.values.iter().map(|value| value.powf(power)).collect()
    }

    /// W Φᵀ U Z = B Λ^½ Z: the coefficients on the features that give K U Z.
    fn coefficients(&self, modes: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.basis.as_ref(), self.scaled(0.5, modes).as_ref())?)
    }

    /// √w₀/w for each feature.
    fn spreads(&self) -> Vec<f64> {
        let weights = self.features.weights.iter().zip(self.features.covariance_weights);
        weights.map(|(weight, initial)| initial.sqrt() / weight).collect()
    }
}

impl Space for FeatureSpace<'_> {
    fn values(&self) -> &[f64] {
        &self.values
    }

    fn project(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let moments = self.features.train.transpose_times(vectors)?;
        Ok(self.scaled(-0.5, product(self.basis.transpose(), moments.as_ref())?.as_ref()))
    }

    fn lift(&self, modes: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let coefficients = product(self.basis.as_ref(), self.scaled(-0.5, modes).as_ref())?;
        Ok(self.features.train.times(coefficients.as_ref())?)
    }

    fn reach(&self, modes: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.features.test.times(self.coefficients(modes)?.as_ref())?)
    }

    fn biases(&self, modes: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(product(self.biases.as_ref(), self.scaled(0.5, modes).as_ref())?)
    }

    /// The initial output is Φ W₀^½ z for standard z. Training leaves Φ (W − B Λg(Λ) Bᵀ) W⁻¹ W₀^½ z.
    fn variance(&self, training: &Training) -> Result<Vec<f64>> {
        let (weights, spreads) = (self.features.weights, self.spreads());
        if self.features.test.rows() == 0 || spreads.iter().all(|&spread| spread == 0.0) {
            return Ok(vec![0.0; self.features.test.rows()]);
        }
        let gains = training.gains(&self.values);
        let learnt: Vec<f64> =
            gains.iter().zip(&self.values).map(|(g, value)| -g * value).collect();
        let size = weights.len();
        let mut left = Mat::from_fn(size, size, |i, j| if i == j { weights[i] } else { 0.0 });
        let basis = self.basis.as_ref();
        add_symmetric_product(
            &mut left,
            scale_columns(basis, &learnt).as_ref(),
            basis.transpose(),
        )?;
        let left = scale_columns(left.as_ref(), &spreads);
        let variance = self.features.test.map(1, |block| {
            let rest = self.features.test.block_times(block, left.as_ref())?;
            let squares = row_products(rest.as_ref(), rest.as_ref());
            Result::Ok(Mat::from_fn(squares.len(), 1, |i, _| squares[i]))
        })?;
        Ok(variance.col_as_slice(0).to_vec())
    }

    fn initial_variance(&self) -> Result<(Vec<f64>, f64)> {
        let spreads = self.spreads();
        let modes = self.basis.col_iter().zip(&self.values).map(|(mode, value)| {
            value * mode.iter().zip(&spreads).map(|(b, spread)| (b * spread).powi(2)).sum::<f64>()
        });
        Ok((modes.collect(), 0.0))
    }

    /// A batch changes K by Φ δW Φᵀ, which scales each feature's coefficient by δw/w.
    fn sampling_error(&self, mean: &Linearisation) -> Result<Option<SamplingError>> {
        let (weights, deviations) = (self.features.weights, self.features.relative_deviations()?);
        let Some(batches) = Batches::new(deviations.ncols(), mean.outputs) else {
            return Ok(None);
        };
        check_size(weights.len(), batches.columns())?;
        let coefficients = self.coefficients(mean.probes.as_ref())?;
        let direct = |term: usize| {
            batches.matrix(weights.len(), |i, batch, output| {
                deviations[(i, batch)] * coefficients[(i, term + output)]
            })
        };
        let inverse: Vec<f64> = weights.iter().map(|weight| weight.recip()).collect();
        let pull = mean.pull(batches, |term| {
            let moments = scale_rows(&inverse, direct(term).as_ref());
            Ok(self.scaled(0.5, product(self.basis.transpose(), moments.as_ref())?.as_ref()))
        })?;
        let change =
            direct(0) - self.coefficients(scale_rows(&mean.gains, pull.as_ref()).as_ref())?;
        let stderr = self.features.test.map(mean.outputs, |block| {
            Result::Ok(batches.spread(product(block, change.as_ref())?.as_ref()))
        })?;
        Ok(Some(SamplingError { stderr, noise: mean.noise(pull.as_ref()) }))
    }

    /// The null space is too large to hold, so r(K + r)⁻¹ is taken as 1 − U Λ/(Λ + r) Uᵀ.
    fn leave_one_out(
        &self,
        residuals: MatRef<'_, f64>,
        modes: MatRef<'_, f64>,
        tally: &mut Tally,
    ) -> Result<()> {
        let basis = scale_columns(self.basis.as_ref(), &self.powers(-0.5));
        let train = &self.features.train;
        for rows in strips(0..train.rows(), train.block_rows().next_multiple_of(tally.coupled)) {
            let block = train.piece(rows.clone(), 0..train.columns())?;
            let vectors = product(block.as_ref(), basis.as_ref())?;
            let learnt = |j: usize, ridge: f64| -self.values[j] / (self.values[j] + ridge);
            tally.add(vectors.as_ref(), modes, Some(residuals.get(rows, ..)), learnt)?;
            train.meter.add_product(block.nrows(), block.ncols(), basis.ncols())?;
        }
        Ok(())
    }
}
