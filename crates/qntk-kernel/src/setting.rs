//! Checks of settings, with messages that name the value and its range.

use strum::VariantNames;

use crate::{Error, Result};

/// Checks that a setting is finite and above 0.
///
/// # Errors
/// [`Error::Setting`] if not.
pub fn check_positive(name: &'static str, value: f64) -> Result<()> {
    Error::check_setting(name, value, value > 0.0 && value.is_finite(), "finite and above 0")
}

/// Checks that a setting is finite and at least 0.
///
/// # Errors
/// [`Error::Setting`] if not.
pub fn check_not_negative(name: &'static str, value: f64) -> Result<()> {
    Error::check_setting(name, value, value >= 0.0 && value.is_finite(), "finite and at least 0")
}

/// The refusal of a `text` that is no name of the enum `T`, which is a kind of `what`.
pub fn unknown<T: VariantNames>(what: &'static str, text: &str) -> Error {
    Error::Name { what, text: text.into(), names: T::VARIANTS }
}
