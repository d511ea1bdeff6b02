//! Checks of settings, which the crates of qntk share. They are not part of the public API.

use crate::Error;

pub fn check_positive(name: &'static str, value: f64) -> Result<(), Error> {
    Error::check_setting(name, value, value > 0.0 && value.is_finite(), "finite and above 0")
}

pub fn check_not_negative(name: &'static str, value: f64) -> Result<(), Error> {
    Error::check_setting(name, value, value >= 0.0 && value.is_finite(), "finite and at least 0")
}
