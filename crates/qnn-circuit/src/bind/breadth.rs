//! How widely a network's work is shared, judged by its light cones alone.

use super::bound::Bound;

use super::step::Step;

/// The sizes that decide whether a network is wide. They cost little at any width.
///
/// Each term counts by its squared coefficient, which its cone's parameters share evenly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Breadth {
    /// How many parameters share the work: (Σ w)²/Σ w² over their shares w. It is 0 if no term
    /// sees any.
    pub parameters: f64,
    /// The parameters in one light cone, on average.
    pub cone: f64,
    /// The square of the angle by which a parameter's rotations turn when it moves by 1, on average.
    pub squared_scale: f64,
    /// The coefficient of the identity. No output lies further from it than `reach`.
    pub centre: f64,
    /// The sum of the other coefficients' sizes.
    pub reach: f64,
    /// Whether every angle in a light cone is affine in the parameters.
    pub is_affine: bool,

    /// Whether a bias can move each output's range.
    pub has_bias: bool,
    /// How many observables a readout mixes, if there is one.
    pub readout: Option<f64>,
}

impl Breadth {
    /// The breadth of a bound circuit.
    pub fn of(bound: &Bound) -> Self {
        let terms = bound.observable().terms();
        let (mut centre, mut reach) = (0.0, 0.0);
        for (coefficient, word) in terms {
            match word.weight() {
                0 => centre += coefficient,
                _ => reach += coefficient.abs(),
            }
        }

        reach += bound.projectors().iter().map(|term| term.0.abs()).sum::<f64>();

        let (mut shares, mut cone_sizes) = (vec![0.0; bound.parameters()], 0.0);
        for (term, cone) in bound.typical_cones() {
            let coefficient = bound.coefficient(term);
            let (weight, size) = ((coefficient / reach).powi(2), cone.parameters().len() as f64);
            for &parameter in cone.parameters() {
                shares[parameter] += weight / size;
                cone_sizes += weight;
            }
        }

        let (mut squared_scales, mut is_affine) = (vec![0.0; bound.parameters()], true);
        for (_, step) in bound.seen_steps() {
            match step {
                Step::Trainable { parameter, scale, .. } => {
                    squared_scales[*parameter] += scale.largest().powi(2);
                }
                Step::Formula { angle, .. } => {
                    angle.parameters().for_each(|parameter| squared_scales[parameter] += 1.0);
                    is_affine = false;
                }
                Step::Clifford(_) | Step::Rotation { .. } | Step::Noise(_) => {}
            }
        }

        let total: f64 = shares.iter().sum();
        // A parameter with a larger scale has a larger gradient, and so takes more of the work.
        let work = || shares.iter().zip(&squared_scales).map(|(share, scale)| share * scale);
        let squares: f64 = work().map(|work| work * work).sum();
        let scaled = work().zip(&squared_scales).map(|(work, scale)| work * work * scale);
        let ratio = |above: f64, below: f64| if total == 0.0 { 0.0 } else { above / below };
        Self {
            parameters: ratio(work().sum::<f64>().powi(2), squares),
            cone: ratio(cone_sizes, total),
            squared_scale: ratio(scaled.sum(), squares),
            centre,
            reach,
            is_affine,

            has_bias: false,
            readout: None,
        }
    }
}
