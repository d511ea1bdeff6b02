use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Origin;
use crate::step::{Placed, Step};

/// A larger scale is left to state vectors, so that sums of squared scales fit in integers.
const MAX_WHOLE_SCALE: f64 = 4096.0;

/// What a circuit holds once its rotations are merged. Each class includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Class {
    /// Each parameter stands in one rotation, with a whole scale, and all other gates are Clifford.
    Clifford,
    /// Any one-qubit gates may prepare a product state first.
    Product,
    /// Any gates without parameters may stand anywhere.
    General,
    /// Parameters may be shared between rotations, and scaled in any way.
    Shared,
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A gate that keeps a circuit out of the smaller classes.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    origin: Origin,
    class: Class,
    cause: String,
}

impl Obstacle {
    /// The gate.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The smallest class that allows it.
    pub fn class(&self) -> Class {
        self.class
    }

    /// The first gate that needs the largest class, among those after the state preparation.
    pub(crate) fn among(steps: &[Placed], parameters: &[String]) -> Option<Self> {
        let mut used = vec![false; parameters.len()];
        let shared = steps.iter().find_map(|(step, origin)| {
            let Step::Trainable { parameter, scale, .. } = step else { return None };
            let name = &parameters[*parameter];
            let cause = match scale.as_constant() {
                _ if std::mem::replace(&mut used[*parameter], true) => {
                    format!("puts `{name}` into more than one rotation")
                }
                None => format!("scales `{name}` by a factor that depends on the input"),
                Some(scale) if whole(scale).is_none() => {
                    format!(
                        "scales `{name}` by {scale}, not by a whole number up to {MAX_WHOLE_SCALE}"
                    )
                }
                Some(_) => return None,
            };
            Some(Self { origin: origin.clone(), class: Class::Shared, cause })
        });
        shared.or_else(|| Self::rotation(steps, Class::General))
    }

    /// The first rotation that is not Clifford.
    pub(crate) fn rotation(steps: &[Placed], class: Class) -> Option<Self> {
        steps.iter().find_map(|(step, origin)| {
            let Step::Rotation { angle, .. } = step else { return None };
            let value =
                angle.values().iter().find(|&&value| crate::column::quarters(value).is_none())?;
            let cause = match angle.as_constant() {
                Some(_) => format!(
                    "leaves a rotation by {value}, which is no multiple of π/2 (transpiling often \
                     leaves such angles: if it did, try the untranspiled circuit)"
                ),
                None => {
                    format!("turns by {value} for one of the inputs, which is no multiple of π/2")
                }
            };
            Some(Self { origin: origin.clone(), class, cause })
        })
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { origin, class, cause } = self;
        write!(f, "{origin} {cause}, so the circuit is in the {class} class")
    }
}

/// The scale as an integer, if it is one to rounding.
pub fn whole(scale: f64) -> Option<i64> {
    let nearest = scale.round();
    ((scale - nearest).abs() <= 1e-12 && (1.0..=MAX_WHOLE_SCALE).contains(&nearest.abs()))
        .then_some(nearest as i64)
}
