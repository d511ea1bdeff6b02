//! The whole tree of walks from a start with no spread: one for the value, and one for each derivative.

use qntk_kernel::Mat;

use super::compiled::{CompiledWalks, Use};
use super::walk::Density;
use super::walker::Mark;
use crate::gradients::inputs::DistinctInputs;
use crate::{Problem, Result};

/// Adds to the `derivatives`, which is rows × parameters, and gives the values.
pub(crate) fn evaluate(problem: &Problem, derivatives: &mut Mat<f64>) -> Result<Vec<f64>> {
    let compiled = CompiledWalks::new(problem, DistinctInputs::new(&problem.bound))?;
    let places = &compiled.inputs.places;
    let mut values = Vec::from_iter(places.iter().map(|&place| compiled.mean[place]));
    compiled.sample(Density::WHOLE, 0, Use::Kernel, 0, &mut |hit| {
        let sums = match hit.course.mark {
            Mark::None => &mut values[..],
            Mark::Carried { parameter, .. } | Mark::Taken { parameter } => {
                derivatives.col_as_slice_mut(parameter)
            }
        };
        for (sum, &place) in sums.iter_mut().zip(places) {
            *sum += hit.scale * hit.values.as_flattened()[place];
        }
    })?;
    Ok(values)
}
