//! The rows of a text table.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use qntk::wording::{count, quote};

use super::cells::{Cells, Selection, check_size};
use super::layout::Layout;
use super::number::{self, Marks, is_number, is_value};
use super::records::{self, Kind, Records};

/// Reads the selected columns of every row. The other columns may hold anything.
pub(super) fn read(
    text: &str,
    layout: &Layout,
    selection: &Selection,
    warnings: &mut Vec<String>,
) -> Result<Cells> {
    let comma = layout.separator != b',';
    let mut records = Records::new(text, layout.separator, layout.body);
    let (mut cells, mut row) = (Cells::default(), Vec::new());
    let mut marks = Marks::default();
    // Lines that might have been meant as rows. Empty ones count only if data follows them.
    let (mut skipped, mut gap) = (Vec::new(), Vec::new());
    let mut swallowed = None;

    while let Some((at, kind)) = records.next(&mut row)? {
        let line = at.line;
        match kind {
            Kind::Comment(comment) if resembles_row(comment, layout) => {
                ensure!(
                    selection.classes != Some(0),
                    "line {line}: the # may start a comment or a class name; \
                     put the name in quotes, or remove the line"
                );
                skipped.push(line);
            }
            Kind::Blank if layout.width == 1 => gap.push(line),
            Kind::Comment(_) | Kind::Blank => {}
            Kind::Cells if row.len() > 1 && records::filled(&row) == 0 => gap.push(line),
            Kind::Cells => {
                skipped.append(&mut gap);
                check_width(&row, layout, line)?;
                let spans_lines = records.position().line > line + 1;
                let mut inner = row.iter().flat_map(|cell| cell.lines().skip(1));
                if spans_lines && inner.any(|text| resembles_row(text, layout)) {
                    swallowed.get_or_insert(line);
                }
                check_size(cells.rows + 1, selection.numbers.len())?;
                let place = |column| place(column, layout, line, cells.rows);
                for (index, &column) in selection.numbers.iter().enumerate() {
                    let cell = &row[column];
                    let Some(value) = number::parse(cell, comma).filter(|value| value.is_finite())
                    else {
                        let fault = fault(&row, cell, index >= selection.data);
                        let may_be_header = cells.rows == 0 && layout.header.is_none();
                        let hint = if may_be_header {
                            "; if the row is a header, pass --header yes"
                        } else {
                            ""
                        };
                        bail!("{}: {fault}{hint}", place(column));
                    };
                    cells.numbers.push(value);
                    if comma {
                        marks.see(cell, line);
                    }
                }
                if let Some(column) = selection.classes {
                    let cell = &row[column];
                    ensure!(
                        is_class(cell),
                        "{}: {} is no class name; give the row its class, or remove it",
                        place(column),
                        if cell.is_empty() { "an empty cell".into() } else { quote(cell) }
                    );
                    cells.classes.push(cell.to_string());
                }
                cells.rows += 1;
            }
        }
    }
    marks.check(layout.separator, warnings)?;
    if let Some(first) = skipped.iter().min() {
        warnings.push(format!(
            "skipped {} with no values or commented out, first on line {first}",
            count(skipped.len(), "row")
        ));
    }
    warnings.extend(swallowed.map(|line| {
        format!("line {line}: a quoted cell holds what looks like rows; check for stray quotes")
    }));
    super::classes::tidy(&mut cells.classes, comma);
    Ok(cells)
}

fn resembles_row(text: &str, layout: &Layout) -> bool {
    let cells = records::split(text, layout.separator);
    cells.len() == layout.width && cells.iter().any(|cell| is_number(cell))
}

fn check_width(row: &[Cow<'_, str>], layout: &Layout, line: usize) -> Result<()> {
    if row.len() >= layout.width && records::filled(row) <= layout.width {
        return Ok(());
    }
    let way_out = if row.len() < layout.width {
        "fill in what is missing, or start the line with # if it is a note"
    } else {
        "put text that holds the separator in quotes, and write numbers like 1234.5"
    };
    let found = count(row.len(), "cell");
    bail!(
        "line {line}: the row has {found}, but the table has {}; {way_out}",
        count(layout.width, "column")
    )
}

fn is_class(cell: &str) -> bool {
    !cell.is_empty()
        && !number::is_spreadsheet_error(cell)
        && !["nan", "inf", "-inf"].iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

fn place(column: usize, layout: &Layout, line: usize, rows_before: usize) -> String {
    let name = layout.header.as_ref().map(|names| &names[column]).filter(|name| !name.is_empty());
    let name = name.map(|name| format!(" ({})", quote(name))).unwrap_or_default();
    format!("line {line} (data row {}), column {}{name}", rows_before + 1, column + 1)
}

/// Why a cell of this row is no number, and the way out.
fn fault(row: &[Cow<'_, str>], cell: &str, is_label: bool) -> String {
    if row.len() > 1 && !row.iter().any(|cell| is_value(cell)) {
        "the row has no number; if it holds units, a header or a note, start the line with #".into()
    } else if is_label && cell.contains(char::is_alphabetic) && !is_value(cell) {
        format!("the label {} is not a number; fit class names with --classify", quote(cell))
    } else if cell.starts_with(char::is_alphabetic) && !is_value(cell) {
        let way_out = "if the column is no data, choose with --columns, or name it with --label";
        format!("{}; {way_out}", number::fault(cell))
    } else {
        number::fault(cell)
    }
}
