//! Messages on standard error, and the wording that they share with the summaries.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

static QUIET: AtomicBool = AtomicBool::new(false);

/// From now on, only warnings and errors are shown.
pub(crate) fn silence() {
    QUIET.store(true, Ordering::Relaxed);
}

pub(crate) fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

pub(crate) fn note(message: impl Display) {
    if !is_quiet() {
        show("", message);
    }
}

pub(crate) fn warn(message: impl Display) {
    show("warning: ", message);
}

pub(crate) fn error(message: impl Display) {
    show("error: ", message);
}

fn show(prefix: &str, message: impl Display) {
    let line = format!("{prefix}{}\n", printable(&message.to_string()));
    // If standard error is closed, there is nowhere left to say so.
    let _ = io::stderr().write_all(line.as_bytes());
}

/// Escapes the control characters that text from a file could steer a terminal with.
pub(crate) fn printable(text: &str) -> String {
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
pub(crate) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    let plural = match (number, noun.ends_with('s')) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{} {noun}{plural}", indicatif::HumanCount(number))
}

/// The items with commas between them; of many, only the ends.
pub(crate) fn list(items: &[impl AsRef<str>]) -> String {
    match &Vec::from_iter(items.iter().map(AsRef::as_ref))[..] {
        [] => "none".into(),
        all @ [first, second, .., last] if all.len() > 6 => format!("{first}, {second}, …, {last}"),
        all => all.join(", "),
    }
}

/// A number to this many significant digits.
pub(crate) struct Digits(pub(crate) f64, pub(crate) usize);

impl Display for Digits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scientific = format!("{:.*e}", self.1 - 1, self.0 + 0.0);
        let rounded: f64 = scientific.parse().unwrap_or(self.0);
        if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) {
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
        for (value, shown) in [
            (0.123_456, "0.1235"),
            (-0.0, "0"),
            (0.5, "0.5"),
            (-12_345.6, "-12350"),
            (9.999_99e5, "1e6"),
            (1.234_56e-9, "1.235e-9"),
        ] {
            assert_eq!(Digits(value, 4).to_string(), shown);
        }
    }

    #[test]
    fn counts_and_lists_read_as_english() {
        assert_eq!([count(1, "row"), count(16_384, "class")], ["1 row", "16,384 classes"]);
        assert_eq!(list(&["a", "b", "c", "d", "e", "f", "g"]), "a, b, …, g");
        assert_eq!(printable("\x1b[31mred"), "\\u{1b}[31mred");
    }
}
