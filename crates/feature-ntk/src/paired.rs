//! What an audit needs of the [`Interpolator`](crate::Interpolator): each training row with its own
//! query alone. So one factor is held, and a few rows at a time.
//!
//! With A = K + ridge, row i needs aᵢ = A⁻¹eᵢ. Where the kernel is ΨΨᵀ, its noise reaches row i only
//! through uᵢ = Ψᵀaᵢ and through vᵢ = ψ(queryᵢ) − ΨᵀA⁻¹k(Z, queryᵢ), which training leaves of the query.

mod factor;
mod model;
mod noise;

use std::ops::Range;

use qntk_kernel::dense::{product, strips};
use qntk_kernel::solve::entrywise::{row_products, scale_columns, shift_rows};
use qntk_kernel::solve::{Cost, Meter, Side, System, Weighted};
use qntk_kernel::{Mat, MatRef, Prior};

use self::factor::Factor;
use self::model::Model;
use self::noise::Shifts;
use crate::Result;
use crate::figures::{Figure, Figures};

/// The rows of a strip: as many as fit, within these limits.
const STRIP: std::ops::RangeInclusive<usize> = 32..=512;

/// A sampled kernel has about this many batches.
const BATCHES: f64 = 64.0;

/// What the figures of some rows follow from.
struct Strip {
    alignment: Vec<f64>,
    /// The diagonal of A⁻¹.
    diagonal: Vec<f64>,
    shifts: Shifts,
}

/// The figures of outputs that each have this prior to themselves. Test row i is the query of
/// training row i.
pub(crate) fn figures(
    prior: &dyn Prior,
    labels: MatRef<'_, f64>,
    ridge: f64,
    meter: &Meter,
) -> Result<Figures> {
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
    let predictions = shift_rows(learnt.as_ref(), 1.0, &prior.mean()[rows..]);
    let mut figures = Figures::zeros(rows, outputs, factor.smallest_eigenvalue);
    for range in strips(0..rows, length) {
        let mut strip = match system.feature_side() {
            Some(features) => model.by_features(features, range.clone())?,
            None => model.by_rows(range.clone())?,
        };
        if let Some(of_mean) = &model.of_mean {
            strip
                .shifts
                .coefficients
                .iter_mut()
                .for_each(|shifts| *shifts += of_mean.get(range.clone(), ..));
        }
        for (i, row) in range.enumerate() {
            for output in 0..outputs {
                let at = (row, output);
                figures.entries[at] =
                    strip.figure(i, output, model.coefficients[at], predictions[at]);
            }
        }
    }
    figures.check_finite()?;
    if system.misses_features(ridge, |vectors| model.solve(vectors))? {
        figures.forget_errors();
    }
    meter.expect(0.0)?;
    Ok(figures)
}

impl Strip {
    /// The figure of its row `i` and an `output`, which have this coefficient and prediction.
    fn figure(&self, i: usize, output: usize, coefficient: f64, prediction: f64) -> Figure {
        let (alignment, diagonal, shifts) = (self.alignment[i], self.diagonal[i], &self.shifts);
        let stability = coefficient / diagonal;
        let change = shifts.coefficients[output].row(i) - stability * shifts.diagonal.row(i);
        Figure {
            alignment,
            alignment_stderr: shifts.alignment.row(i).norm_l2(),
            stability,
            stability_stderr: change.norm_l2() / diagonal,
            prediction,
            leak: alignment * stability,
        }
    }
}

/// Counts the work and asks for its memory. Gives the rows of a strip.
fn begin(system: &System<'_>, outputs: usize) -> Result<usize> {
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

impl Model<'_, '_> {
    /// With the factor of A itself.
    fn by_rows(&self, rows: Range<usize>) -> Result<Strip> {
        let identity =
            Mat::from_fn(self.factor.size(), rows.len(), |i, j| f64::from(i == rows.start + j));
        let inverse = self.factor.solve(self.system.enter(identity.as_ref())?.as_ref())?;
        let queries = self.system.against(rows.clone())?;
        let alignment = row_products(inverse.transpose(), queries.transpose());
        let inverse = self.system.leave(inverse);
        let mut shifts = Shifts::zeros(self, rows.len(), self.deviations.ncols());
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
    fn by_features(&self, features: &Weighted<'_>, rows: Range<usize>) -> Result<Strip> {
        let all = 0..features.scales.len();
        let [train, queries] = [&features.train, &features.test].map(|stream| {
            stream
                .piece(rows.clone(), all.clone())
                .map(|values| scale_columns(values.as_ref(), &features.scales))
        });
        let (train, queries) = (train?, queries?);
        let own = self.factor.solve(train.transpose())?;
        let mut shifts = Shifts::zeros(self, rows.len(), self.deviations.ncols());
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
