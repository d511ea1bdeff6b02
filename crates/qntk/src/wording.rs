//! Numbers, counts and lists as people read them. Summaries and the front ends' messages share
//! these. Their wording may change between versions.

use std::fmt::{self, Display};
use std::ops::Range;

/// Of a longer list, only the ends are shown.
const LISTED: usize = 6;
/// The most characters of a quoted cell.
const QUOTED: usize = 40;
/// Numbers of these sizes are written without an exponent.
const PLAIN_SIZES: Range<f64> = 1e-4..1e6;

/// Escapes the control characters that text from a file could steer a terminal with.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n' {
            shown.extend(c.escape_debug());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// "1 row", "16,384 samples".
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    let plural = match (number, noun.ends_with('s')) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    let mut digits = number.to_string();
    for place in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(place, ',');
    }
    format!("{digits} {noun}{plural}")
}

/// The items with commas between them; of many, only the ends.
pub fn list(items: &[impl AsRef<str>]) -> String {
    match &Vec::from_iter(items.iter().map(AsRef::as_ref))[..] {
        [] => "none".into(),
        all @ [first, second, .., last] if all.len() > LISTED => {
            format!("{first}, {second}, …, {last}")
        }
        all => all.join(", "),
    }
}

/// A cell in quotes for a message: short, and safe to show on a terminal.
pub fn quote(cell: &str) -> String {
    let mut shown: String = cell.chars().take(QUOTED).collect();
    if shown.len() < cell.len() {
        shown.push('…');
    }
    format!("{shown:?}")
}

/// A result, to the digits that people read.
pub fn value(number: f64) -> impl Display {
    Rounded { number, digits: 4 }
}

/// An energy, whose later digits matter too.
pub(crate) fn precise(number: f64) -> impl Display {
    Rounded { number, digits: 8 }
}

/// The [`value`] of 10 to a power, even if no double can hold it.
pub(crate) fn power_of_ten(log10: f64) -> String {
    if log10.abs() < f64::MAX_10_EXP.into() {
        return value(10f64.powf(log10)).to_string();
    }
    format!("{}e{}", value(10f64.powf(log10 - log10.floor())), log10.floor())
}

/// An error or a count of samples, whose size is all that matters.
pub fn rough(number: f64) -> impl Display {
    Rounded { number, digits: 2 }
}

/// The probability 1 − δ, without the noise that the subtraction leaves in its last digits.
pub(crate) fn confidence(delta: f64) -> impl Display {
    Rounded { number: 1.0 - delta, digits: 12 }
}

pub(crate) fn percent(share: f64) -> String {
    format!("{}%", value(100.0 * share))
}

/// A number to so many significant digits.
struct Rounded {
    number: f64,
    digits: usize,
}

impl Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Adding zero turns −0 into 0.
        let scientific = format!("{:.*e}", self.digits - 1, self.number + 0.0);
        let rounded: f64 = scientific.parse().unwrap_or(self.number);
        if rounded == 0.0 || PLAIN_SIZES.contains(&rounded.abs()) {
            f.pad(&rounded.to_string())
        } else {
            f.pad(&format!("{rounded:e}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_leading_digits() {
        for (number, shown) in [
            (0.123_456, "0.1235"),
            (-0.0, "0"),
            (0.5, "0.5"),
            (-12_345.6, "-12350"),
            (9.999_99e5, "1e6"),
            (1.234_56e-9, "1.235e-9"),
        ] {
            assert_eq!(value(number).to_string(), shown);
        }
    }

    #[test]
    fn counts_and_lists_read_as_english() {
        assert_eq!([count(1, "row"), count(16_384, "class")], ["1 row", "16,384 classes"]);
        assert_eq!([count(999, "row"), count(1_000_000, "row")], ["999 rows", "1,000,000 rows"]);
        assert_eq!(list(&["a", "b", "c", "d", "e", "f", "g"]), "a, b, …, g");
        assert_eq!(printable("\x1b[31mred"), "\\u{1b}[31mred");
    }
}
