//! Whether the gradients are those of a barren plateau.

use ntk_estimate::{Diagnosis, Status};
use pauli::{Observable, Product};

use crate::wording::power_of_ten;
use crate::{Estimator, Init, Model, Warning, WarningKind};

/// Terms on up to this many qubits are as local as a user would make them.
const LOCAL: usize = 2;

/// A warning if every mean square gradient is known to be tiny.
pub(super) fn warning(estimator: &Estimator, diagnosis: &Diagnosis) -> Option<Warning> {
    let unit = unit(estimator.model());
    let largest =
        diagnosis.log10_gradient_mean_square.iter().flatten().copied().reduce(f64::max)?;
    let is_flat = diagnosis.status.contains(&Status::Alive)
        && intervals(diagnosis).all(|(_, most)| most < Diagnosis::PLATEAU * unit);
    let message = format!(
        "the network is on a barren plateau: its largest mean square gradient is {}, so one \
         derivative takes about {} shots to be seen. What may help: {}",
        power_of_ten(largest),
        power_of_ten((unit.log10() - largest).round()),
        remedies(estimator).join(", ")
    );
    is_flat.then(|| Warning::new(WarningKind::BarrenPlateau, message))
}

/// Whether some mean square gradient is known not to be tiny.
pub(super) fn is_ruled_out(model: &Model, diagnosis: &Diagnosis) -> bool {
    let limit = Diagnosis::PLATEAU * unit(model);
    intervals(diagnosis).any(|(least, _)| least > limit)
}

/// Each mean square gradient, less and plus twice its error.
fn intervals(diagnosis: &Diagnosis) -> impl Iterator<Item = (f64, f64)> {
    let squares = diagnosis.gradient_mean_square.iter().zip(&diagnosis.gradient_mean_square_stderr);
    squares.map(|(square, error)| (square - 2.0 * error, square + 2.0 * error))
}

/// The square of the largest coefficient, against which gradients are measured.
fn unit(model: &Model) -> f64 {
    terms(model).map(|(coefficient, _)| coefficient * coefficient).fold(0.0, f64::max)
}

/// The terms of all observables, but for the identity.
fn terms(model: &Model) -> impl Iterator<Item = (f64, Product)> {
    let terms = model.observables().iter().flat_map(Observable::all_terms);
    terms.filter(|(_, term)| !term.factors().is_empty())
}

/// The known ways off a plateau that this model has not taken yet.
fn remedies(estimator: &Estimator) -> Vec<&'static str> {
    let model = estimator.model();
    let is_global = terms(model).any(|(_, term)| term.factors().len() > LOCAL);
    let starts_uniform = estimator.settings().init == Init::Uniform;
    let remedies = [
        is_global.then_some("an observable whose terms act on fewer qubits"),
        model.circuit().is_noisy().then_some("less noise"),
        Some("fewer layers"),
        starts_uniform.then_some("a start from small angles (the setting `init = normal:0.1`)"),
    ];
    remedies.into_iter().flatten().collect()
}
