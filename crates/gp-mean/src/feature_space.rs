//! The modes from features, for when rows outnumber them.
//!
//! With K = Φ W Φᵀ and W^½ ΦᵀΦ W^½ = V Λ Vᵀ, the modes are U = Φ B Λ^(−½) for B = W^½ V. Only B
//! is held, so memory grows with the square of the features and not of the rows.

use std::sync::OnceLock;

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
    untrained: OnceLock<(Mat<f64>, f64)>,
}

impl<'a> FeatureSpace<'a> {
    /// From the `basis` of W^½ ΦᵀΦ W^½, which is the matrix of the system with these `features`.
    pub(crate) fn new(system: &System<'a>, features: &Weighted<'a>, basis: &Eigenbasis) -> Self {
        let zero = system.zero_share() * basis.scale;
        let values: Vec<f64> = basis.values.iter().copied().filter(|&v| v > zero).collect();
        let vectors = basis.vectors.subcols(0, values.len());
        let (basis, biases) = (features.scaled(vectors), system.biases(vectors));
        Self { features: features.clone(), values, basis, biases, untrained: OnceLock::new() }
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

    /// Uᵀ Z for the features Z that only K₀ has, and the sum of the squares of Z.
    fn untrained(&self) -> Result<Option<&(Mat<f64>, f64)>> {
        let Some(untrained) = &self.features.untrained else { return Ok(None) };
        if let Some(known) = self.untrained.get() {
            return Ok(Some(known));
        }
        let (moments, squares) = untrained.moments(&self.features)?;
        let modes = self.scaled(-0.5, product(self.basis.transpose(), moments.as_ref())?.as_ref());
        Ok(Some(self.untrained.get_or_init(|| (modes, squares))))
    }

    /// The variance that the features of K leave. Their initial output is Φ W₀^½ z for standard z, and
    /// training leaves Φ (W − B Λg(Λ) Bᵀ) W⁻¹ W₀^½ z.
    fn trained_variance(&self, training: &Training) -> Result<Vec<f64>> {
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

    fn variance(&self, training: &Training) -> Result<Vec<f64>> {
        let mut variance = self.trained_variance(training)?;
        if let Some((untrained, (modes, _))) =
            self.features.untrained.as_ref().zip(self.untrained()?)
        {
            let learnt = self
                .coefficients(scale_rows(&training.gains(&self.values), modes.as_ref()).as_ref())?;
            untrained.add_variance(&self.features, learnt.as_ref(), &mut variance)?;
        }
        Ok(variance)
    }

    fn initial_variance(&self) -> Result<(Vec<f64>, f64)> {
        let spreads = self.spreads();
        let modes = self.basis.col_iter().zip(&self.values).map(|(mode, value)| {
            value * mode.iter().zip(&spreads).map(|(b, spread)| (b * spread).powi(2)).sum::<f64>()
        });
        let mut modes = Vec::from_iter(modes);
        let Some((untrained, whole)) = self.untrained()? else { return Ok((modes, 0.0)) };
        let squares = row_products(untrained.as_ref(), untrained.as_ref());
        modes.iter_mut().zip(&squares).for_each(|(sum, square)| *sum += square);
        Ok((modes, (whole - squares.iter().sum::<f64>()).max(0.0)))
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
        let of_mean = self.features.mean_deviations()?.map(|[train, test]| {
            Result::Ok(
                test - self
                    .reach(scale_rows(&mean.gains, self.project(train)?.as_ref()).as_ref())?,
            )
        });
        let stderr = batches.spread_of_features(
            &self.features.test,
            change.as_ref(),
            of_mean.transpose()?,
        )?;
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
