//! One cell as a number.

use anyhow::{Result, bail};
use qntk::columns::marks_missing;
use qntk::wording::quote;

/// Any number of so many digits fits in a `u32`.
const U32_DIGITS: usize = 9;

/// The value of a cell, which may be NaN or infinite. A comma is a decimal mark if `comma` is set.
pub(super) fn parse(cell: &str, comma: bool) -> Option<f64> {
    // Pixels and bits fill most large tables, and are read faster as integers.
    if (1..=U32_DIGITS).contains(&cell.len()) && cell.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(f64::from(cell.bytes().fold(0, |n, byte| 10 * n + u32::from(byte - b'0'))));
    }
    if let Ok(value) = cell.parse() {
        Some(value)
    } else if cell.eq_ignore_ascii_case("true") {
        Some(1.0)
    } else if cell.eq_ignore_ascii_case("false") {
        Some(0.0)
    } else {
        let plain = |c| match c {
            ',' if comma => '.',
            '−' => '-',
            other => other,
        };
        cell.chars().map(plain).collect::<String>().parse().ok()
    }
}

/// Whether the cell is a number with either decimal mark.
pub(super) fn is_number(cell: &str) -> bool {
    parse(cell, true).is_some()
}

/// Whether the cell is a number or stands in for one.
pub(super) fn is_value(cell: &str) -> bool {
    is_number(cell) || is_missing(cell)
}

pub(super) fn is_spreadsheet_error(cell: &str) -> bool {
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"].contains(&cell)
}

/// Whether the cell is one of the ways to write that a value is missing.
fn is_missing(cell: &str) -> bool {
    is_spreadsheet_error(cell) || marks_missing(cell)
}

/// Why a cell is no finite number, and the way out.
pub(super) fn fault(cell: &str) -> String {
    let shown = quote(cell);
    let grouping = |c: char| matches!(c, ',' | '.' | '\'' | '’' | '_') || c.is_whitespace();
    if cell.is_empty() {
        "the cell is empty; fill it in, or remove the row".into()
    } else if is_missing(cell) || parse(cell, true).is_some_and(|value| !value.is_finite()) {
        format!("{shown} is not a finite number; give a value, or remove the row")
    } else if cell.replace(grouping, "").parse::<f64>().is_ok() {
        format!(
            "{shown} has a thousands separator or an unclear decimal mark; write numbers like 1234.5"
        )
    } else {
        format!(
            "{shown} is not a number; write numbers like -0.25 or 1e-3, with nothing around them"
        )
    }
}

/// Watches the decimal marks of a file whose separator leaves both the comma and the point free.
#[derive(Default)]
pub(super) struct Marks {
    comma: Option<Sighting>,
    point: Option<Sighting>,
}

struct Sighting {
    line: usize,
    cell: String,
    /// Whether the mark could have separated thousands in every cell so far.
    may_group: bool,
}

impl Marks {
    pub(super) fn see(&mut self, cell: &str, line: usize) {
        let Some(at) = cell.bytes().position(|byte| byte == b',' || byte == b'.') else { return };
        let (whole, fraction) = (cell[..at].trim_start_matches(['-', '−', '+']), &cell[at + 1..]);
        let seen = if cell.as_bytes()[at] == b',' { &mut self.comma } else { &mut self.point };
        let seen =
            seen.get_or_insert_with(|| Sighting { line, cell: quote(cell), may_group: true });
        seen.may_group &= (1..=3).contains(&whole.len())
            && !whole.starts_with('0')
            && fraction.len() == 3
            && fraction.bytes().all(|byte| byte.is_ascii_digit());
    }

    /// Refuses a file in which a mark may separate thousands.
    pub(super) fn check(self, separator: u8, warnings: &mut Vec<String>) -> Result<()> {
        match (self.comma, self.point) {
            (Some(comma), Some(point)) => bail!(
                "line {} has {} and line {} has {}, so one of the marks may separate thousands; \
                 use one decimal mark and no thousands separator",
                comma.line,
                comma.cell,
                point.line,
                point.cell
            ),
            (Some(Sighting { line, cell, may_group: true }), _) if separator != b';' => bail!(
                "line {line}: the comma in {cell} may be a decimal mark or separate thousands; \
                 write numbers like 1234.5"
            ),
            (_, Some(Sighting { line, cell, may_group: true })) if separator == b';' => {
                warnings.push(format!(
                    "line {line}: the point in {cell} is read as a decimal mark; \
                     if it separates thousands, remove it"
                ));
            }
            _ => {}
        }
        Ok(())
    }
}
