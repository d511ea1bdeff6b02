//! A file of weights: what `train` wrote, a row or a column, with or without their names.

use anyhow::{Context, Result};
use qntk::{MatRef, Model, NetworkWeights};

use super::cells::Selection;
use super::layout::{Dialect, Layout};
use super::records::{Kind, Records};
use super::{delimited, npy, number};
use crate::input::file;

/// Names count where the file has them.
pub(crate) fn read(
    bytes: Vec<u8>,
    model: &Model,
    warnings: &mut Vec<String>,
) -> Result<NetworkWeights> {
    let parameters = model.circuit().parameter_names();
    let (cells, headings) = if bytes.starts_with(npy::MAGIC) {
        let array = npy::Array::parse(&bytes)?;
        (array.read(&numbers_in(0..array.width, None))?, Vec::new())
    } else {
        let text = file::decode(bytes, warnings)?;
        if text.trim_start().starts_with('{') {
            return serde_json::from_str(&text)
                .context("it is JSON, but not that of `train` or `minimize`");
        }
        let (layout, first_row) = layout(&text, parameters, warnings)?;
        let name = |column: usize| layout.header.as_ref().map(|names| &names[column]);
        // pandas and R put the rows' numbers in front, under no name.
        let is_index =
            |column| column == 0 && layout.width > 1 && name(0).is_some_and(String::is_empty);
        let is_parameter = |column| name(column).is_some_and(|name| parameters.contains(name));
        let is_text = |&column: &usize| {
            !is_parameter(column) && first_row.get(column).is_some_and(|cell| is_name(cell))
        };
        let has_parameters = (0..layout.width).any(is_parameter);
        let is_blank_note = |column: usize| {
            has_parameters
                && !is_parameter(column)
                && first_row.get(column).is_none_or(String::is_empty)
        };
        let numbers = (0..layout.width)
            .filter(|&column| !is_text(&column) && !is_index(column) && !is_blank_note(column));
        let selection = numbers_in(numbers, (0..layout.width).find(is_text));
        let cells = delimited::read(&text, &layout, &selection, warnings)?;
        let headings = selection.numbers.iter().filter_map(|&column| name(column).cloned());
        (cells, Vec::from_iter(headings))
    };
    let columns = cells.numbers.len() / cells.rows.max(1);
    let numbers = MatRef::from_row_major_slice(&cells.numbers, cells.rows, columns);
    let row_names =
        if cells.classes.iter().any(|name| is_name(name)) { &cells.classes[..] } else { &[] };
    Ok(NetworkWeights::from_table(model, numbers, [row_names, &headings], warnings)?)
}

/// The layout, and the cells of the first row of numbers.
fn layout(
    text: &str,
    parameters: &[String],
    warnings: &mut Vec<String>,
) -> Result<(Layout, Vec<String>)> {
    // A pandas Series has the header `,0`, which would pass for a row.
    let is_series = text.lines().next().is_some_and(|line| line.trim_end() == ",0");
    let dialect = Dialect { header: is_series.then_some(true), ..Dialect::default() };
    let is_parameter = |name: &str| parameters.iter().any(|parameter| parameter == name);
    let layout = Layout::detect(text, dialect, &is_parameter, warnings)?;
    let (mut records, mut row) = (Records::new(text, layout.separator, layout.body), Vec::new());
    while let Some((_, kind)) = records.next(&mut row)? {
        if matches!(kind, Kind::Cells) && row.iter().any(|cell| !cell.is_empty()) {
            break;
        }
    }
    Ok((layout, row.iter().map(ToString::to_string).collect()))
}

fn is_name(cell: &str) -> bool {
    cell.contains(char::is_alphabetic) && !number::is_value(cell)
}

fn numbers_in(columns: impl Iterator<Item = usize>, names: Option<usize>) -> Selection {
    let numbers = Vec::from_iter(columns);
    Selection { data: numbers.len(), numbers, classes: names }
}
