//! The verdict on a prediction, with its reasons in plain words.

use qnn_circuit::bound::Breadth;
use serde::Serialize;

use super::check::Check;
use super::signals::{Signals, overreach};
use crate::MatRef;
use crate::wording::{percent, rough};

/// Real networks follow a prediction if their mean lies within this share of the rms label from it.
const CLOSE: f64 = 0.15;

/// Past this share, they do something else.
const FAR: f64 = 0.3;

/// The largest expected gap that is called lazy, and the largest that is only doubtful. They are set
/// from the tuning cases of `cargo xtask bench regime`, where real gaps reach twice the expected.
const LAZY_EXPECTATION: f64 = 0.08;
const DOUBTFUL_EXPECTATION: f64 = 0.2;

/// One network's kernel has no higher rank than it has parameters.
const CROWDED: f64 = 1.0;

/// A cause is named if it accounts for this share of the expected gap.
const NOTABLE: f64 = 1.0 / 3.0;

/// A smaller instability adds under 5% to the expected gap, and is not named as its cause.
const UNSTABLE: f64 = 0.3;

/// An output further out than this multiple of the observable's range is no rounding.
const IN_RANGE: f64 = 1.0 + 1e-6;

/// Whether really trained networks are expected to do what a prediction says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Regime {
    /// Their mean should lie within 15% of the rms label from the predicted one.
    Lazy,
    /// It may lie further off.
    Doubtful,
    /// It is unlikely to lie close.
    Outside,
    /// The kernel was given with no circuit, or an audit had no room for the verdict.
    Unknown,
}

/// All that a verdict rests on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Evidence<'a> {
    pub(crate) breadth: &'a Breadth,
    pub(crate) signals: &'a Signals,
    pub(crate) labels: MatRef<'a, f64>,
    pub(crate) has_classes: bool,
    pub(crate) check: Option<&'a Check>,
    pub(crate) unknown: Option<Unknown>,
}

/// What the signals need, and lack.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unknown {
    /// The samples have not seen the kernel, or its error is unknown.
    Kernel,
    /// The instability of the start could not be found.
    Start,
}

/// One cause of doubt, and the ways out of it.
struct Reason {
    cause: String,
    remedies: &'static [Remedy],
}

/// In the order in which they are offered. The last two help by learning less.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Remedy {
    WiderStart,
    MoreQubits,
    SmallerLabels,
    LocalTerms,
    MoreObservables,
    Ridge,
    EarlierStop,
}

impl Regime {
    /// The verdict with what it means.
    pub(crate) fn describe(self) -> String {
        let meaning = match self {
            Self::Lazy => "real networks should follow this prediction",
            Self::Doubtful => "real networks may not follow this prediction",
            Self::Outside => "real networks are unlikely to follow this prediction",
            Self::Unknown => "there is no circuit to judge by",
        };
        format!("{self}: {meaning}")
    }
}

impl Remedy {
    fn words(self, has_classes: bool) -> &'static str {
        match self {
            Self::WiderStart => "a wider start (the setting `init`)",
            Self::EarlierStop => "an earlier stop at the same ridge (the setting `time`)",
            Self::Ridge => "a larger ridge (the setting `ridge`)",
            // The numbers that stand for classes are not the user's to choose.
            Self::SmallerLabels if has_classes => "larger coefficients in the observable",
            Self::SmallerLabels => "smaller labels",
            Self::MoreQubits => "more qubits",
            Self::LocalTerms => "an observable that sums more local terms",
            Self::MoreObservables => "more observables",
        }
    }
}

impl Evidence<'_> {
    /// The verdict, and unless that is lazy, its reasons with what would help.
    pub(crate) fn verdict(self) -> (Regime, Option<String>) {
        let regime = self.measured().unwrap_or_else(|| self.expected());
        (regime, (regime != Regime::Lazy).then(|| self.doubt(regime)))
    }

    /// The verdict of real training, if its noise leaves no doubt on which side the gap lies.
    fn measured(self) -> Option<Regime> {
        let (gap, noise) = self.check?.gap.zip(self.check?.gap_noise)?;
        match (gap - noise, gap + noise) {
            (_, most) if most <= CLOSE => Some(Regime::Lazy),
            (least, _) if least > FAR => Some(Regime::Outside),
            (least, _) if least > CLOSE => Some(Regime::Doubtful),
            _ => None,
        }
    }

    /// Whether these signals by themselves give the verdict `lazy`.
    pub(crate) fn expects_lazy(breadth: &Breadth, signals: &Signals) -> bool {
        let is_impossible = signals.overreach > IN_RANGE || signals.crowding > CROWDED;
        signals.expected_gap <= LAZY_EXPECTATION && !is_impossible && breadth.is_affine
    }

    fn expected(self) -> Regime {
        if self.signals.expected_gap > DOUBTFUL_EXPECTATION {
            Regime::Outside
        } else if self.unknown.is_none() && Self::expects_lazy(self.breadth, self.signals) {
            Regime::Lazy
        } else {
            Regime::Doubtful
        }
    }

    fn doubt(self, regime: Regime) -> String {
        let reasons = self.reasons();
        let mut message = String::from(match regime {
            Regime::Outside => "real networks are unlikely to follow this prediction: ",
            _ => "real networks may not follow this prediction: ",
        });
        message += &Vec::from_iter(reasons.iter().map(|reason| reason.cause.as_str())).join("; ");

        let mut remedies =
            Vec::from_iter(reasons.iter().flat_map(|reason| reason.remedies).copied());
        remedies.sort_unstable();
        remedies.dedup();
        if !remedies.is_empty() {
            let words =
                Vec::from_iter(remedies.into_iter().map(|remedy| remedy.words(self.has_classes)));
            message += &format!(". What would help: {}", words.join(", "));
        }
        message
    }

    /// There is at least one unless the verdict is lazy.
    fn reasons(self) -> Vec<Reason> {
        use Remedy::{EarlierStop, LocalTerms, MoreQubits, Ridge, SmallerLabels};

        let Signals { angle, crowding, cones, .. } = *self.signals;
        let Breadth { parameters, readout, is_affine, .. } = *self.breadth;
        let mut reasons = Vec::new();
        let mut add = |cause: String, remedies| reasons.push(Reason { cause, remedies });
        if let Some(gap) = self.measured().and(self.check).and_then(|check| check.gap) {
            add(format!("their mean was measured {} of the rms label away", percent(gap)), &[]);
        }
        let range = super::range::describe(self.breadth);
        if self.signals.overreach > IN_RANGE {
            add(format!("it has outputs beyond {range}"), &[SmallerLabels]);
        } else if overreach(self.breadth, self.labels) > IN_RANGE {
            add(format!("some labels lie beyond {range}"), &[SmallerLabels]);
        }
        if !is_affine {
            add(
                "an angle is not affine in the parameters, and its curvature is not known".into(),
                &[],
            );
        }
        if let Some(unknown) = self.unknown {
            let cause = match unknown {
                Unknown::Kernel => "their kernel may be far larger than the samples have shown",
                Unknown::Start => {
                    "their start may be near a stationary point, as the kernel around it could not be found"
                }
            };
            add(cause.into(), &[]);
        }
        // It is only looked for where all else is in order.
        let instability =
            self.signals.instability.filter(|_| self.signals.expected_gap > LAZY_EXPECTATION);
        if let Some(instability) = instability {
            let cause = if instability > UNSTABLE {
                format!(
                    "they start near a stationary point, where the gradients grow as the \
                     parameters move, and add {} times that move",
                    rough(instability)
                )
            } else {
                format!(
                    "they start close together, so all bend the same way as their rotations turn \
                     by {} radians",
                    rough(angle)
                )
            };
            add(cause, &[Remedy::WiderStart, EarlierStop, Ridge]);
        }
        let (curvature, narrowness) =
            (self.signals.bend_by_curvature(), self.signals.bend_by_narrowness());
        let is_bent = instability.is_none()
            && (self.signals.expected_gap > LAZY_EXPECTATION || self.measured().is_some());
        let is_notable = |bend: f64| is_bent && bend > NOTABLE * (curvature + narrowness);
        if is_notable(curvature) {
            let cause = format!(
                "rotations would have to turn by {} radians, over which they are not linear",
                rough(angle)
            );
            add(cause, &[EarlierStop, Ridge, SmallerLabels, MoreQubits]);
        }
        if let Some(observables) = readout.filter(|_| crowding > CROWDED) {
            let fitted = rough(crowding * observables);
            let cause =
                format!("it fits {fitted} degrees of freedom with a readout of only {observables}");
            add(cause, &[EarlierStop, Ridge, Remedy::MoreObservables]);
        } else if crowding > CROWDED {
            let fitted = rough(crowding * parameters);
            let cause = format!(
                "it fits {fitted} degrees of freedom with about {} parameters that matter",
                rough(parameters)
            );
            add(cause, &[EarlierStop, Ridge, MoreQubits]);
        }
        if is_notable(narrowness) {
            let cause = format!(
                "the output rests on few separate light cones, about {}, so the kernel differs \
                 from one network to the next and changes in training",
                rough(cones)
            );
            add(cause, &[EarlierStop, Ridge, MoreQubits, LocalTerms]);
        }
        reasons
    }
}
