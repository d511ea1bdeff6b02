//! What an audit needs of the [`Interpolator`](crate::Interpolator): each training row with its own
//! query alone. So one factor is held, and a few rows at a time.
//!
//! With A = K + ridge, row i needs aᵢ = A⁻¹eᵢ. Where the kernel is ΨΨᵀ, its noise reaches row i only
//! through uᵢ = Ψᵀaᵢ and through vᵢ = ψ(queryᵢ) − ΨᵀA⁻¹k(Z, queryᵢ), which training leaves of the query.

mod factor;
mod noise;

use std::ops::Range;

use noise::Shifts;
use qntk_kernel::dense::{check_finite, product};
use qntk_kernel::solve::entrywise::{row_products, scale_columns, shift_rows};
use qntk_kernel::solve::{Cholesky, Cost, Meter, Side, System, Weighted, ranges};
use qntk_kernel::{Mat, MatRef, Prior};

use self::factor::Factor;
use crate::Error;

/// The rows of a strip: as many as fit, within these limits.
const STRIP: std::ops::RangeInclusive<usize> = 32..=512;

/// A sampled kernel has about this many batches.
const BATCHES: f64 = 64.0;

/// Row i of each matrix and vector belongs to training row i and test row i.
pub(crate) struct Paired {
    /// F(queryᵢ, zᵢ).
    pub(crate) alignment: Vec<f64>,
    /// Sᵢ(zᵢ), rows × outputs.
    pub(crate) stability: Mat<f64>,
    /// f(queryᵢ, θ*), rows × outputs.
    pub(crate) predictions: Mat<f64>,
    /// The standard errors of the first two. They are infinite if they are unknown.
    pub(crate) alignment_stderr: Vec<f64>,
    pub(crate) stability_stderr: Mat<f64>,
    pub(crate) smallest_eigenvalue: f64,
}

/// The figures of some rows.
struct Strip {
    alignment: Vec<f64>,
    /// The diagonal of A⁻¹.
    diagonal: Vec<f64>,
    shifts: Shifts,
}

/// The trained model.
struct Model<'m, 'a> {
    system: &'m System<'a>,
    factor: &'m Cholesky,
    ridge: f64,
    /// c = A⁻¹(labels − m).
    coefficients: Mat<f64>,
    /// Ψᵀc and the noise δw/w of the weights, if there are features.
    parameters: Mat<f64>,
    deviations: Mat<f64>,
}

impl Paired {
    pub(crate) fn new(
        prior: &dyn Prior,
        labels: MatRef<'_, f64>,
        ridge: f64,
        meter: &Meter,
    ) -> Result<Self, Error> {
        let (rows, outputs) = labels.shape();
        let mut system = System::new(prior, meter)?;
        let mut length = begin(&system, outputs)?;
        let mut factor = Factor::new(&system, ridge)?;
        if system.feature_side().is_some() && !factor.suits_features {
            drop(factor);
            system = system.on(Side::Rows);
            length = begin(&system, outputs)?;
            factor = Factor::new(&system, ridge)?;
        }
        let (model, learnt) =
            Model::new(&system, &factor.cholesky, ridge, shift_rows(labels, -1.0, prior.mean()))?;
        let mut paired = Self {
            alignment: Vec::new(),
            stability: Mat::zeros(rows, outputs),
            predictions: shift_rows(learnt.as_ref(), 1.0, &prior.mean()[rows..]),
            alignment_stderr: Vec::new(),
            stability_stderr: Mat::zeros(rows, outputs),
            smallest_eigenvalue: factor.smallest_eigenvalue,
        };
        for range in ranges(rows, length) {
            let strip = match system.feature_side() {
                Some(features) => model.by_features(features, range.clone())?,
                None => model.by_rows(range.clone())?,
            };
            paired.append(model.coefficients.get(range, ..), &strip);
        }
        let vectors = [&paired.alignment, &paired.alignment_stderr]
            .map(|vector| MatRef::from_column_major_slice(vector, rows, 1));
        let matrices =
            [&paired.stability, &paired.predictions, &paired.stability_stderr].map(Mat::as_ref);
        vectors
            .into_iter()
            .chain(matrices)
            .try_for_each(|part| check_finite("the trained model", part))?;
        if system.misses_features(ridge, |vectors| model.solve(vectors))? {
            paired.alignment_stderr.fill(f64::INFINITY);
            paired.stability_stderr.as_mut().fill(f64::INFINITY);
        }
        meter.expect(0.0)?;
        Ok(paired)
    }

    /// Adds the next rows, which have these `coefficients`.
    fn append(&mut self, coefficients: MatRef<'_, f64>, strip: &Strip) {
        for (i, &diagonal) in strip.diagonal.iter().enumerate() {
            let row = self.alignment.len();
            self.alignment.push(strip.alignment[i]);
            self.alignment_stderr.push(strip.shifts.alignment.row(i).norm_l2());
            for (output, coefficient) in coefficients.row(i).iter().enumerate() {
                let stability = coefficient / diagonal;
                let shifts = strip.shifts.coefficients[output].row(i)
                    - stability * strip.shifts.diagonal.row(i);
                self.stability[(row, output)] = stability;
                self.stability_stderr[(row, output)] = shifts.norm_l2() / diagonal;
            }
        }
    }
}

/// Counts the work and asks for its memory. Gives the rows of a strip.
fn begin(system: &System<'_>, outputs: usize) -> Result<usize, Error> {
    /// A strip is held in about this many forms at once.
    const FORMS: f64 = 6.0;
    let (size, rows) = (system.size() as f64, system.prior.shape().0);
    let (sampled, shifts) = (f64::from(system.is_sampled()?), BATCHES * (outputs + 2) as f64);
    let columns = system.features().map_or(0.0, |features| features.scales.len() as f64);
    let fixed = system.cost() + Factor::cost(system.size());
    let fixed = fixed
        + Cost {
            flops: system.pass(outputs),
            numbers: FORMS * (rows * outputs) as f64
                + 2.0 * columns * (outputs as f64 + sampled * BATCHES),
        };
    // What each row takes.
    let solves = 2.0 * size * size * (1.0 + sampled);
    let each = match (system.features(), system.feature_side()) {
        (None, _) => Cost {
            flops: solves + sampled * BATCHES * 4.0 * size * size,
            numbers: size * (FORMS + sampled * 2.0 * BATCHES),
        },
        (_, None) => Cost {
            flops: solves + 2.0 * columns * (size + sampled * (2.0 * size + shifts)),
            numbers: FORMS * size + sampled * shifts,
        },
        (_, Some(_)) => Cost {
            flops: solves + 2.0 * columns * sampled * shifts,
            numbers: FORMS * size + sampled * shifts,
        },
    };
    let fitting = ((system.meter.room() - fixed.numbers) / each.numbers) as usize;
    let length = fitting.clamp(*STRIP.start(), *STRIP.end()).min(rows);
    system.meter.begin(
        fixed + Cost { flops: each.flops * rows as f64, numbers: each.numbers * length as f64 },
    )?;
    Ok(length)
}

impl<'m, 'a> Model<'m, 'a> {
    /// The model that fits these `residuals`, and what it has learnt on the test rows.
    fn new(
        system: &'m System<'a>,
        factor: &'m Cholesky,
        ridge: f64,
        residuals: Mat<f64>,
    ) -> Result<(Self, Mat<f64>), Error> {
        let learnt = factor.solve(system.enter(residuals.as_ref())?.as_ref())?;
        let reached = system.reach(learnt.as_ref())?;
        let (coefficients, parameters) = match system.feature_side() {
            Some(features) => ((residuals - features.outputs(learnt.as_ref())?) / ridge, learnt),
            None => {
                let coefficients = system.leave(learnt);
                let moments = system.features().map(|all| all.moments(coefficients.as_ref()));
                (coefficients, moments.unwrap_or(Ok(Mat::new()))?)
            }
        };
        let deviations = system.features().map_or(Ok(Mat::new()), Weighted::relative_deviations)?;
        Ok((Self { system, factor, ridge, coefficients, parameters, deviations }, reached))
    }

    /// A⁻¹ Z.
    fn solve(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        let solved = self.factor.solve(self.system.enter(vectors)?.as_ref())?;
        Ok(match self.system.feature_side() {
            Some(features) => (vectors - features.outputs(solved.as_ref())?) / self.ridge,
            None => self.system.leave(solved),
        })
    }

    /// A⁻¹ k(Z, query) on the rows, for `queries` as [`System::against`] gives them.
    fn influence(&self, queries: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        Ok(self.system.leave(self.factor.solve(queries)?))
    }

    /// With the factor of A itself.
    fn by_rows(&self, rows: Range<usize>) -> Result<Strip, Error> {
        let identity =
            Mat::from_fn(self.factor.size(), rows.len(), |i, j| f64::from(i == rows.start + j));
        let inverse = self.factor.solve(self.system.enter(identity.as_ref())?.as_ref())?;
        let queries = self.system.against(rows.clone())?;
        let alignment = row_products(inverse.transpose(), queries.transpose());
        let inverse = self.system.leave(inverse);
        let mut shifts =
            Shifts::zeros(rows.len(), self.deviations.ncols(), self.coefficients.ncols());
        match self.system.features() {
            None => {
                shifts = Shifts::of_batches(self, rows.start, inverse.as_ref(), queries.as_ref())?
            }
            Some(_) if self.deviations.ncols() == 0 => {}
            Some(features) => {
                let influence = self.influence(queries.as_ref())?;
                for part in features.train.parts() {
                    let (columns, part) = part?;
                    let own = product(inverse.transpose(), part.as_ref())?;
                    let rest = features.test.piece(rows.clone(), columns.clone())?
                        - product(influence.transpose(), part.as_ref())?;
                    self.system.meter.add_product(2 * rows.len(), part.nrows(), part.ncols())?;
                    let [own, rest] = [own, rest].map(|values| {
                        scale_columns(values.as_ref(), &features.scales[columns.clone()])
                    });
                    shifts.add_features(self, columns, own.as_ref(), rest.as_ref())?;
                }
            }
        }
        Ok(Strip {
            alignment,
            diagonal: rows.enumerate().map(|(j, row)| inverse[(row, j)]).collect(),
            shifts,
        })
    }

    /// With the factor of B = ΨᵀΨ + ridge. Then uᵢ = B⁻¹ψ(zᵢ), and vᵢ = ridge · B⁻¹ψ(queryᵢ).
    fn by_features(&self, features: &Weighted<'_>, rows: Range<usize>) -> Result<Strip, Error> {
        let all = 0..features.scales.len();
        let [train, queries] = [&features.train, &features.test].map(|stream| {
            stream
                .piece(rows.clone(), all.clone())
                .map(|values| scale_columns(values.as_ref(), &features.scales))
        });
        let (train, queries) = (train?, queries?);
        let own = self.factor.solve(train.transpose())?;
        let mut shifts =
            Shifts::zeros(rows.len(), self.deviations.ncols(), self.coefficients.ncols());
        if self.deviations.ncols() > 0 {
            let rest = self.ridge * self.factor.solve(queries.transpose())?;
            shifts.add_features(self, all, own.transpose(), rest.transpose())?;
        }
        let leverages = row_products(own.transpose(), train.as_ref());
        Ok(Strip {
            alignment: row_products(own.transpose(), queries.as_ref()),
            diagonal: leverages.iter().map(|leverage| (1.0 - leverage) / self.ridge).collect(),
            shifts,
        })
    }
}
