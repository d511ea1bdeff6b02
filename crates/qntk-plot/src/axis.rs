//! Ranges and ticks. Values are brought near 1 first, so that any finite number can be shown.

/// The share of the range left free at each end.
const MARGIN: f64 = 0.04;

#[derive(Debug)]
pub(crate) struct Axis {
    scale: Scale,
    low: f64,
    high: f64,
    /// Each tick's place along the axis, from 0 to 1, and its label.
    pub(crate) ticks: Vec<(f64, String)>,
}

#[derive(Clone, Copy, Debug)]
enum Scale {
    /// In units of this power of ten.
    Linear(i32),
    Log,
}

impl Scale {
    fn apply(self, value: f64) -> f64 {
        match self {
            Self::Linear(power) => times_ten_to(value, -power),
            Self::Log => value.log10(),
        }
    }
}

impl Axis {
    /// An axis that holds all the values, which must be finite, and positive on a log axis.
    pub(crate) fn around(values: &[f64], log: bool) -> Self {
        let low = values.iter().copied().reduce(f64::min).unwrap_or(f64::from(log));
        let high = values.iter().copied().reduce(f64::max).unwrap_or(1.0);
        let scale = if log { Scale::Log } else { Scale::Linear(power_of(low, high)) };
        let whole = values.iter().all(|value| value.fract() == 0.0);
        Self::new(scale, low, high, MARGIN, whole)
    }

    /// A linear axis that ends at these values, unless they are too close to tell apart.
    pub(crate) fn between(low: f64, high: f64, whole_ticks: bool) -> Self {
        Self::new(Scale::Linear(power_of(low, high)), low, high, 0.0, whole_ticks)
    }

    fn new(scale: Scale, low: f64, high: f64, margin: f64, whole: bool) -> Self {
        let (low, high) = (scale.apply(low), scale.apply(high));
        let span = high - low;
        let free = if span < 1e-12 { 0.5 } else { (margin * span).max(5e-6 - span / 2.0) };
        let mut axis = Self { scale, low: low - free, high: high + free, ticks: Vec::new() };
        let ticks = match scale {
            Scale::Linear(power) => even_ticks(axis.low, axis.high, power, whole),
            Scale::Log => log_ticks(axis.low, axis.high),
        };
        axis.ticks = ticks.into_iter().map(|(at, label)| (axis.share(at), label)).collect();
        axis
    }

    /// A value's place along the axis, from 0 to 1. One that lies outside is put at the end.
    pub(crate) fn place(&self, value: f64) -> f64 {
        self.share(self.scale.apply(value))
    }

    fn share(&self, scaled: f64) -> f64 {
        let share = (scaled - self.low) / (self.high - self.low);
        if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
    }
}

/// In two steps, since the power alone may overflow.
fn times_ten_to(value: f64, power: i32) -> f64 {
    value * 10f64.powi(power / 2) * 10f64.powi(power - power / 2)
}

fn power_of(low: f64, high: f64) -> i32 {
    let size = low.abs().max(high.abs());
    if size == 0.0 { 0 } else { size.log10().floor() as i32 }
}

/// Ticks 1, 2 or 5 times a power of ten apart. The ends and the ticks are in units of 10^`power`.
fn even_ticks(low: f64, high: f64, power: i32, whole: bool) -> Vec<(f64, String)> {
    let most = if high - low < 0.02 || !is_plain(power) { 4.5 } else { 6.5 };
    let least = ((high - low) / most).max(if whole { times_ten_to(1.0, -power) } else { 0.0 });
    let (step, digit) = (-8..=2)
        .flat_map(|digit| [1.0, 2.0, 5.0].map(|lead| (times_ten_to(lead, digit), digit)))
        .find(|&(step, _)| step >= least * (1.0 - 1e-9))
        .unwrap_or((1.0, 0));
    ((low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64)
        .map(|count| count as f64 * step)
        .map(|at| (at, label(at, power, digit, is_plain(power))))
        .collect()
}

/// Ticks between two logarithms: powers of ten, with round numbers between them if they are few.
fn log_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    let (first, last) = (low.floor() as i32, high.floor() as i32);
    if high - low < 0.9 {
        let end = |log: f64| 10f64.powf(log - f64::from(last));
        let ticks = even_ticks(end(low), end(high), last, false).into_iter();
        return ticks.map(|(at, label)| (at.log10() + f64::from(last), label)).collect();
    }
    let plain = is_plain(first + 1) && is_plain(last);
    let dense = high - low < if plain { 2.5 } else { 2.0 };
    let leads: &[f64] = if dense { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let stride = ((high - low) / 7.0).ceil() as i32;
    (first..=last)
        .filter(|power| power % stride == 0)
        .flat_map(|power| leads.iter().map(move |&lead| (lead, power)))
        .map(|(lead, power)| (lead.log10() + f64::from(power), label(lead, power, 0, plain)))
        .filter(|(at, _)| (low..=high).contains(at))
        .collect()
}

fn is_plain(power: i32) -> bool {
    (-3..=4).contains(&power)
}

/// `lead` × 10^`power`, where the last digit of `lead` that counts is that of 10^`digit`.
fn label(lead: f64, power: i32, digit: i32, plain: bool) -> String {
    let fixed = |value: f64, digit: i32| format!("{value:.*}", (-digit).max(0) as usize);
    let text = if plain {
        fixed(times_ten_to(lead, power), digit + power)
    } else {
        match fixed(lead, digit).as_str() {
            _ if lead == 0.0 => "0".into(),
            "1" => format!("10{}", superscript(power)),
            lead => format!("{lead}×10{}", superscript(power)),
        }
    };
    text.replace('-', "−")
}

fn superscript(power: i32) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |sign: char| sign.to_digit(10).map_or('⁻', |digit| DIGITS[digit as usize]);
    power.to_string().chars().map(raise).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_numbers() {
        for (values, log, expected) in [
            ([0.0, 1.0001], false, "0.0 0.2 0.4 0.6 0.8 1.0"),
            ([-1.0, 1.0], false, "−1 0 1"),
            ([0.0, 3e-9], false, "0 10⁻⁹ 2×10⁻⁹ 3×10⁻⁹"),
            ([10.0, 1000.0], true, "10 20 50 100 200 500 1000"),
            ([1e-8, 1.0], true, "10⁻⁸ 10⁻⁶ 10⁻⁴ 10⁻² 10⁰"),
            ([30.0, 60.0], true, "30 40 50 60"),
        ] {
            let labels: Vec<_> =
                Axis::around(&values, log).ticks.into_iter().map(|tick| tick.1).collect();
            assert_eq!(labels.join(" "), expected);
        }
    }

    #[test]
    fn every_range_has_distinct_ticks_in_order() {
        let sizes = [5e-324, 1e-310, 1e-9, 1.0, 1.0 + 1e-15, 1.0 + 1e-9, 1.1, 9.9, 1e300, f64::MAX];
        for (a, b) in sizes.iter().flat_map(|&a| sizes.map(|b| (a, b))) {
            for (values, log) in [([a, b], true), ([a, b], false), ([-a, b], false)] {
                let ticks = Axis::around(&values, log).ticks;
                assert!((1..=9).contains(&ticks.len()), "{values:?} {log}: {ticks:?}");
                assert!(ticks.is_sorted_by(|a, b| a.0 < b.0 && a.1 != b.1), "{ticks:?}");
            }
        }
    }
}
