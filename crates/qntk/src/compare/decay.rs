//! How the gradient of one ansatz falls with its size.

use serde::Serialize;

use super::profile::Gradient;

/// No law is held to fit closer than this share, as even exact gradients only tend to one.
const LEAST_ERROR: f64 = 0.01;

/// A gradient with a larger relative error has no logarithm to speak of.
const RESOLVED: f64 = 0.5;

/// One law is chosen if the other misses by so many times as much, in squares. With three sizes, one
/// misses little by chance too often for that, and the bar is its square.
const DECISIVE: f64 = 10.0;

/// A gradient does not fall if at most this share of it is lost from the least size to the largest, and that is
/// at least twice as large.
const NO_FALL: f64 = 0.2;

/// A fall is allowed for up to so many standard errors.
const SIGMAS: f64 = 2.0;

/// The law by which the mean square gradient falls with the size n.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum DecayKind {
    /// As rateⁿ: a barren plateau.
    Exponential,
    /// As n to the power of the rate.
    Polynomial,
    /// It stays or grows.
    None,
    /// These sizes cannot tell.
    Unknown,
}

/// The two laws, fitted to the gradients of one ansatz at several sizes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Decay {
    /// What the size counts: `qubits`, `layers`, or `size` if the caller gave it.
    pub against: &'static str,
    /// The verdict.
    pub kind: DecayKind,
    /// That of the law which was chosen, if one was.
    pub rate: Option<f64>,
    /// Its standard error.
    pub rate_stderr: Option<f64>,
    /// The sizes whose gradients were resolved well enough to be fitted.
    pub sizes: Vec<f64>,
    /// The fit of c·rateⁿ, if there are two sizes.
    pub exponential: Option<DecayFit>,
    /// The fit of c·n^rate, if there are two and none is 0.
    pub polynomial: Option<DecayFit>,
}

/// One law, fitted to the logarithms by weighted least squares.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DecayFit {
    /// The factor for each unit of size, or the exponent.
    pub rate: f64,
    /// Its standard error, which grows where the law misses the points by more than their errors.
    pub rate_stderr: f64,
    /// The natural logarithm of c.
    pub intercept: f64,
    /// χ²: the sum of the squared misses, each in units of its error.
    pub chi_square: f64,
}

impl Decay {
    pub(super) fn fit(
        against: &'static str,
        points: impl Iterator<Item = (f64, Gradient)>,
    ) -> Self {
        let mut points = Vec::from_iter(points.filter(|(_, own)| own.relative_error < RESOLVED));
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let sizes = Vec::from_iter(points.iter().map(|(size, _)| *size));
        let (linear, polynomial) = (line(&points, |size| size), line(&points, f64::ln));
        let exponential = linear.map(|fit| {
            let rate = fit.rate.exp();
            DecayFit { rate, rate_stderr: rate * fit.rate_stderr, ..fit }
        });
        let kind = match (linear, polynomial, &sizes[..]) {
            (Some(linear), Some(polynomial), [least, _, .., largest]) => {
                let freedom = (sizes.len() - 2) as f64;
                let bar = if freedom > 1.0 { DECISIVE } else { DECISIVE * DECISIVE };
                let beats = |own: DecayFit, other: DecayFit| {
                    own.rate + SIGMAS * own.rate_stderr < 0.0
                        && other.chi_square >= bar * own.chi_square.max(freedom)
                };
                let steepest = linear.rate - SIGMAS * linear.rate_stderr;
                if *largest >= 2.0 * least && (steepest * (largest - least)).exp() >= 1.0 - NO_FALL
                {
                    DecayKind::None
                } else if beats(linear, polynomial) {
                    DecayKind::Exponential
                } else if beats(polynomial, linear) {
                    DecayKind::Polynomial
                } else {
                    DecayKind::Unknown
                }
            }
            _ => DecayKind::Unknown,
        };
        let chosen = match kind {
            DecayKind::Exponential => exponential,
            DecayKind::Polynomial => polynomial,
            DecayKind::None | DecayKind::Unknown => None,
        };
        let (rate, rate_stderr) = chosen.map(|fit| (fit.rate, fit.rate_stderr)).unzip();
        Self { against, kind, rate, rate_stderr, sizes, exponential, polynomial }
    }
}

/// The straight line through the logarithms over some `function` of the size. Its rate is its slope.
fn line(points: &[(f64, Gradient)], function: fn(f64) -> f64) -> Option<DecayFit> {
    let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        let weighted = |(size, own): &(f64, Gradient)| {
            term(function(*size), own.logarithm) / own.relative_error.max(LEAST_ERROR).powi(2)
        };
        points.iter().map(weighted).sum()
    };
    let weight = sum(&|_, _| 1.0);
    let (centre, level) = (sum(&|x, _| x) / weight, sum(&|_, y| y) / weight);
    let spread = sum(&|x, _| (x - centre).powi(2));
    let rate = sum(&|x, y| (x - centre) * (y - level)) / spread;
    let intercept = level - rate * centre;
    let chi_square = sum(&|x, y| (y - intercept - rate * x).powi(2));
    let excess = chi_square / points.len().saturating_sub(2).max(1) as f64;
    let rate_stderr = (excess.max(1.0) / spread).sqrt();
    (points.len() > 1 && rate.is_finite()).then_some(DecayFit {
        rate,
        rate_stderr,
        intercept,
        chi_square,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(sizes: &[f64], relative_error: f64, law: fn(f64) -> f64) -> DecayKind {
        let point = |&size: &f64| (size, Gradient { logarithm: law(size).ln(), relative_error });
        Decay::fit("size", sizes.iter().map(point)).kind
    }

    #[test]
    fn a_law_is_named_only_where_the_sizes_tell() {
        let (wide, halving) = (&[2.0, 4.0, 8.0, 16.0], |size: f64| 0.5f64.powf(size));
        assert_eq!(kind(wide, 0.0, halving), DecayKind::Exponential);
        assert_eq!(kind(wide, 0.0, |size| size.powi(-3)), DecayKind::Polynomial);
        assert_eq!(kind(wide, 0.0, |_| 0.1), DecayKind::None);
        assert_eq!(kind(wide, 0.0, |size| size), DecayKind::None);
        for (sizes, error) in [(&wide[..2], 0.0), (&[100.0, 101.0, 102.0], 0.0), (wide, 0.6)] {
            assert_eq!(kind(sizes, error, halving), DecayKind::Unknown, "{sizes:?}");
        }
        assert_eq!(kind(wide, 0.3, |_| 0.1), DecayKind::Unknown);
        // One that levels off follows neither law.
        let levelling = |size: f64| 0.3f64.powf(size) + 1e-3;
        assert_eq!(kind(&[1.0, 2.0, 4.0, 8.0, 16.0], 0.0, levelling), DecayKind::Unknown);
    }
}
