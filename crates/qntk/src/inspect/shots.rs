//! The shots that a quantum computer would need to see each gradient.
//!
//! The parameter-shift rule estimates ∂f as Σ s·(f₊ − f₋)/2 over a parameter's rotations, with their
//! scales s. If one shot of f has the variance V, then N shots of each shifted circuit leave the
//! variance V·Σ s²/(2N). That equals the gradient's mean square G at N = V·Σ s²/(2G).

use ntk_estimate::{Diagnosis, Status};
use qnn_circuit::bound::{Step, Survey};
use qnn_circuit::pauli::{Factor, Observable, Product};

use crate::{Class, Estimate, Estimator, Init, MatRef, Result};

/// Averages over the inputs are taken on at most this many rows.
const ROWS: usize = 256;

pub(super) struct Shots {
    /// For each parameter, the shots of each of its shifted circuits.
    pub(super) each: Vec<Option<f64>>,
    /// Those of all shifted circuits on all rows.
    pub(super) a_step: Option<f64>,
}

/// The rotations of one parameter that lie in some light cone.
#[derive(Clone, Copy, Default)]
struct Rotations {
    count: usize,
    squared_scales: f64,
    /// Whether the angle of one is not affine, so that its scale changes with θ.
    has_formula: bool,
}

impl Shots {
    pub(super) fn new(
        estimator: &Estimator,
        inputs: MatRef<'_, f64>,
        estimate: &Estimate,
        diagnosis: &Diagnosis,
    ) -> Result<Self> {
        let of_one_shot = variance_of_a_shot(estimator, estimate, diagnosis.class)?;
        let (mut each, mut a_row) = (Vec::new(), Some(0.0));
        for (parameter, rotations) in rotations(estimator, inputs)?.into_iter().enumerate() {
            let status = diagnosis.status[parameter];
            let shots = diagnosis.log10_gradient_mean_square[parameter]
                .filter(|_| status == Status::Alive && !rotations.has_formula)
                .map(|own| 10f64.powf((of_one_shot * rotations.squared_scales / 2.0).log10() - own))
                .filter(|shots| shots.is_finite());
            if status != Status::Dead {
                let circuits = 2.0 * rotations.count as f64;
                a_row = a_row.zip(shots).map(|(sum, shots)| sum + circuits * shots.ceil().max(1.0));
            }
            each.push(shots);
        }
        let a_step = a_row.map(|shots| shots * inputs.nrows() as f64);
        Ok(Self { each, a_step: a_step.filter(|shots| shots.is_finite()) })
    }
}

fn rotations(estimator: &Estimator, inputs: MatRef<'_, f64>) -> Result<Vec<Rotations>> {
    let bound = Survey::new(estimator.model(), &inputs)?.bound;
    let mut all = vec![Rotations::default(); bound.parameters()];
    for (_, step) in bound.seen_steps() {
        if let Step::Trainable { parameter, scale, .. } = step {
            let squares = (0..bound.rows()).map(|row| scale.get(row).powi(2));
            all[*parameter].count += 1;
            all[*parameter].squared_scales += squares.sum::<f64>() / bound.rows() as f64;
        } else {
            step.parameters().for_each(|parameter| all[parameter].has_formula = true);
        }
    }
    all.truncate(estimator.model().parameters());
    Ok(all)
}

/// A bound on V, where each term is measured by shots of its own.
///
/// A term c·P has the variance c²·(⟨P²⟩ − ⟨P⟩²), which is at most c². From uniform parameters a
/// shifted circuit is as likely as the plain one, so the estimate tells more: the sum of the T
/// squares c²·⟨P⟩² is at least f²/T, and projectors have ⟨P²⟩ = ⟨P⟩. For one term that is exact.
fn variance_of_a_shot(estimator: &Estimator, estimate: &Estimate, class: Class) -> Result<f64> {
    let (model, settings) = (estimator.model(), estimator.settings());
    let measured = |observable: &Observable| {
        Vec::from_iter(observable.all_terms().filter(|(_, product)| !product.factors().is_empty()))
    };
    let all = model.observables().iter().flat_map(measured);
    let mut squares = all.map(|(coefficient, _)| coefficient * coefficient).sum::<f64>();
    squares /= model.observables().len() as f64;
    let is_uniform = settings.init == Init::Uniform && settings.families.is_empty();
    if !(is_uniform && class < Class::Shared && model.is_plain()) {
        return Ok(squares);
    }

    let (terms, rows) = (measured(&model.observables()[0]), estimate.rows().min(ROWS));
    let constant =
        model.observables()[0].words().terms().iter().find(|(_, word)| word.weight() == 0);
    let means =
        estimate.mean()[..rows].iter().map(|mean| mean - constant.map_or(0.0, |term| term.0));
    let covariance = estimate.block(0..rows, 0..rows)?.covariance;
    let spread: f64 = (0..rows).map(|row| covariance[(row, row)]).sum();
    let mean_square = (spread + means.clone().map(|mean| mean * mean).sum::<f64>()) / rows as f64;
    let is_projector = |product: &Product| {
        product.factors().iter().all(|(_, factor)| !matches!(factor, Factor::Pauli(_)))
    };
    if terms.iter().all(|(coefficient, product)| *coefficient > 0.0 && is_projector(product)) {
        let largest = terms.iter().map(|term| term.0).fold(0.0, f64::max);
        squares = largest * means.sum::<f64>() / rows as f64;
    }
    Ok((squares - mean_square / terms.len().max(1) as f64).max(0.0))
}
