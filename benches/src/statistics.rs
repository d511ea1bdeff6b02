//! Means, spreads and power laws.

use qntk::MatRef;

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, n), value| (sum + value, n + 1.0));
    sum / count
}

pub fn mean_square(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(|value| value * value))
}

pub fn rms(values: impl IntoIterator<Item = f64>) -> f64 {
    mean_square(values).sqrt()
}

/// The unbiased variance of two or more values.
pub fn variance(values: &[f64]) -> f64 {
    let (centre, count) = (mean(values.iter().copied()), values.len() as f64);
    mean_square(values.iter().map(|value| value - centre)) * count / (count - 1.0)
}

/// The standard error of the mean of two or more values.
pub fn standard_error(values: &[f64]) -> f64 {
    (variance(values) / values.len() as f64).sqrt()
}

/// The entries of a matrix, row by row.
pub fn entries(matrix: MatRef<'_, f64>) -> Vec<f64> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

pub fn differences<'a>(a: &'a [f64], b: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    a.iter().zip(b).map(|(a, b)| a - b)
}

pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0)
}

/// The p of the least-squares fit of log y = c + p log x. It needs positive points at two places.
pub fn exponent(points: &[(f64, f64)]) -> Option<f64> {
    let positive = points.iter().filter(|(x, y)| *x > 0.0 && *y > 0.0);
    let logs: Vec<_> = positive.map(|(x, y)| (x.ln(), y.ln())).collect();
    logs.windows(2).any(|pair| pair[0].0 != pair[1].0).then(|| {
        let centre = mean(logs.iter().map(|point| point.0));
        mean(logs.iter().map(|(x, y)| (x - centre) * y))
            / mean_square(logs.iter().map(|(x, _)| x - centre))
    })
}

/// The power law with this exponent through the first point, at the places of all of them.
pub fn power_law(points: &[(f64, f64)], exponent: f64) -> Vec<(f64, f64)> {
    points.iter().map(|&(x, _)| (x, points[0].1 * (x / points[0].0).powf(exponent))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_power_law_gives_back_its_exponent() {
        let law = power_law(&[(2.0, 7.0), (10.0, 0.0), (300.0, 0.0)], -0.5);
        assert!((exponent(&law).unwrap() + 0.5).abs() < 1e-12);
        assert_eq!(exponent(&[(2.0, 1.0), (2.0, 3.0), (4.0, 0.0)]), None);
    }

    #[test]
    fn spreads_are_unbiased_and_nan_is_not_hidden() {
        assert_eq!((variance(&[1.0, 3.0]), standard_error(&[1.0, 3.0])), (2.0, 1.0));
        assert!(largest([1.0, f64::NAN, -2.0]).is_nan());
    }
}
