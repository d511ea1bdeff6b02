//! Works out a text table's separator, header and first row from its opening rows.

use std::borrow::Cow;
use std::cmp::Reverse;

use anyhow::{Context, Result, bail, ensure};
use qntk::wording::count;

use super::number::{self, is_number, is_value};
use super::records::{self, Kind, Position, Records, SPACES};

/// Of two separators that fit equally well, the earlier wins.
const SEPARATORS: [u8; 5] = [b',', b'\t', b';', b'|', SPACES];
/// The layout is judged from so many rows, and from fewer of a wide table, so that trying every
/// separator stays quick.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_CELLS: usize = 50_000;
const LEAST_SAMPLE_ROWS: usize = 8;
/// A float with all its digits and a separator, with room to spare.
const BYTES_PER_CELL: usize = 32;
/// A first line that counts 0, 1, 2, … through so many cells is a header and no chance.
const SURE_COUNT: usize = 8;
/// A shorter count may be either, sooner so if no integer stands below it.
const DOUBTFUL_COUNT: usize = 5;
const DOUBTFUL_COUNT_ABOVE_REALS: usize = 3;

/// What the user says of a table. The rest is worked out.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub(crate) struct Dialect {
    /// Whether the first row of each table names its columns [default: judged from the rows]
    #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    pub(crate) header: Option<bool>,
    /// What stands between the cells: one character, `tab` or `space` [default: judged from the rows]
    #[arg(long, value_name = "C", value_parser = separator)]
    pub(crate) separator: Option<u8>,
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" | b"\t" => Ok(b'\t'),
        b"space" | b" " => Ok(SPACES),
        &[byte] if byte.is_ascii_punctuation() && !b"\"#.+-".contains(&byte) => Ok(byte),
        _ => Err("expected `tab`, `space`, or one punctuation mark other than \" # . + -"),
    }
}

#[derive(Debug)]
pub(super) struct Layout {
    pub(super) separator: u8,
    pub(super) header: Option<Vec<String>>,
    pub(super) width: usize,
    /// The first line after the titles and the header.
    pub(super) body: Position,
}

struct Row<'a> {
    at: Position,
    end: Position,
    cells: Vec<Cow<'a, str>>,
    /// The last comment between this row and the one before.
    comment: Option<&'a str>,
}

impl Row<'_> {
    fn filled(&self) -> &[Cow<'_, str>] {
        &self.cells[..records::filled(&self.cells)]
    }

    /// Whether any cell is a number or stands in for one. No title or header has such a cell.
    fn has_values(&self) -> bool {
        self.cells.iter().any(|cell| is_value(cell))
    }
}

/// The opening rows that are not empty, as one separator splits them.
struct Sample<'a> {
    separator: u8,
    /// The first line after a declared separator.
    start: Position,
    rows: Vec<Row<'a>>,
    /// What ended the sample early.
    fault: Option<anyhow::Error>,
}

impl<'a> Sample<'a> {
    fn new(text: &'a str, separator: u8, limit: usize) -> Self {
        let mut records = Records::new(text, separator, Position::START);
        let mut sample = Self { separator, start: Position::START, rows: Vec::new(), fault: None };
        let (mut cells, mut comment) = (Vec::new(), None);
        while sample.rows.len() < limit {
            match records.next(&mut cells) {
                Ok(Some((_, Kind::Comment(text)))) => comment = Some(text),
                Ok(Some((at, _))) if at.line == 1 && declared_separator(text).is_some() => {
                    sample.start = records.position();
                }
                Ok(Some((at, _))) if records::filled(&cells) > 0 || cells.len() == 1 => {
                    sample.rows.push(Row {
                        at,
                        end: records.position(),
                        cells: cells.clone(),
                        comment: comment.take(),
                    });
                }
                Ok(Some(_)) => {}
                end => {
                    sample.fault = end.err();
                    break;
                }
            }
        }
        sample
    }

    /// The sample under the separator that leaves the most digits in whole numbers.
    fn best(text: &'a str, given: Option<u8>) -> Self {
        let longest = text.lines().take(SAMPLE_ROWS).map(str::len).max().unwrap_or(0);
        let limit =
            (SAMPLE_CELLS / (1 + longest / BYTES_PER_CELL)).clamp(LEAST_SAMPLE_ROWS, SAMPLE_ROWS);
        if let Some(separator) = given.or(declared_separator(text)) {
            return Self::new(text, separator, limit);
        }
        let digits = |&separator: &u8| Reverse(Self::new(text, separator, limit).digits());
        let best = SEPARATORS.into_iter().min_by_key(digits).unwrap_or(b',');
        let sample = Self::new(text, best, limit);
        if sample.is_column_with_decimal_commas() { Self::new(text, b';', limit) } else { sample }
    }

    fn digits(&self) -> usize {
        let digits = |cell: &str| cell.bytes().filter(u8::is_ascii_digit).count().max(1);
        let foreign = |cell: &Cow<'_, str>| cell.contains([',', ';', '|']) && !is_number(cell);
        self.rows
            .iter()
            .filter(|row| self.separator != SPACES || !row.cells.iter().any(foreign))
            .flat_map(|row| row.cells.iter().filter(|cell| is_number(cell)))
            .map(|cell| digits(cell))
            .sum()
    }

    /// Whether the file is one word above rows like `0,25`. Pairs of bits are two columns.
    fn is_column_with_decimal_commas(&self) -> bool {
        let Some((first, rest)) = self.rows.split_first() else { return false };
        let is_bit = |cell: &Cow<'_, str>| cell == "0" || cell == "1";
        self.separator == b','
            && matches!(&first.cells[..], [name] if !name.contains(' ') && !is_number(name))
            && rest.first().is_some_and(|row| row.at.line == first.at.line + 1)
            && rest.iter().all(|row| is_number(&row.cells.join(",")))
            && !rest.iter().all(|row| row.cells.iter().all(is_bit))
    }

    /// For each column, whether most rows of data have a number in it.
    fn numeric_columns(&self) -> Option<Vec<bool>> {
        let data: Vec<_> = self.rows.iter().filter(|row| row.has_values()).collect();
        let with_length = |length| data.iter().filter(move |row| row.cells.len() == length);
        let lengths = data.iter().map(|row| row.cells.len());
        let length = lengths.max_by_key(|&length| (with_length(length).count(), length))?;
        let width = with_length(length).map(|row| row.filled().len()).max()?;
        let rows = with_length(length).count();
        let numbers = |i: usize| with_length(length).filter(|row| is_number(&row.cells[i])).count();
        Some((0..width).map(|column| 2 * numbers(column) >= rows).collect())
    }
}

/// The separator of a first line such as `sep=;`, which Excel reads.
fn declared_separator(text: &str) -> Option<u8> {
    match text.as_bytes() {
        [b's', b'e', b'p', b'=', separator, b'\n', ..] => {
            SEPARATORS.contains(separator).then_some(*separator)
        }
        _ => None,
    }
}

impl Layout {
    /// `is_data` says whether a name is that of a data symbol, such as `x3`.
    pub(super) fn detect(
        text: &str,
        dialect: Dialect,
        is_data: &dyn Fn(&str) -> bool,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut sample = Sample::best(text, dialect.separator);
        if let Some(fault) = sample.fault.take() {
            return Err(fault);
        }
        if let Some(has_header) = dialect.header {
            return Self::as_told(&sample, has_header);
        }
        let (rows, separator) = (&sample.rows, sample.separator);
        let numeric = sample.numeric_columns().context(match rows.len() {
            0 => "it is empty; a table has one row for each input",
            1 => "it has a header but no row of numbers; a table has one row for each input",
            _ => {
                "no row holds a number; separate the cells with commas, semicolons, tabs or spaces, or name the mark with --separator"
            }
        })?;
        let is_finite = |cell: &Cow<'_, str>| number::parse(cell, true).is_some_and(f64::is_finite);
        if !rows.iter().flat_map(|row| &row.cells).any(is_finite) {
            // A stray `nan` among text does not make a title of the rows above it.
            return Self::as_told(&sample, !rows[0].has_values());
        }
        let names_data = |cells: &[Cow<'_, str>]| cells.iter().any(|cell| is_data(cell));

        let first_value = rows.iter().position(Row::has_values).unwrap_or(0);
        let header = match header_row(rows, &numeric, &names_data) {
            None if is_counting_header(&rows[first_value..], &numeric, warnings)? => {
                Some(first_value)
            }
            header => header,
        };
        let start = header.map_or(first_value, |header| header + 1);
        let first = rows.get(start).context("it has a header but no row of numbers below it")?;
        let titles = &rows[..header.unwrap_or(start)];

        let mut names = match header {
            Some(header) => Some(rows[header].filled().to_vec()),
            None => first.comment.and_then(|comment| {
                commented_header(comment, numeric.len(), separator, &names_data)
            }),
        };
        let starts_as_number = |name: &Cow<'_, str>| {
            name.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit())
        };
        if let Some(row) = header.map(|header| &rows[header])
            && !row.has_values()
            && row.filled().iter().all(starts_as_number)
        {
            let line = row.at.line;
            warnings.push(format!("line {line} is read as a header; if it is data, mend it"));
        }
        if let (None, Some(above)) = (&names, titles.last()) {
            let cells = above.filled();
            if names_data(cells) || (cells.len() > 1 && separator != SPACES) {
                bail!(
                    "line {}: the header has {}, but the rows have {}; \
                     name every column, or start the line with # if it is a title",
                    above.at.line,
                    count(cells.len(), "cell"),
                    numeric.len()
                );
            }
        }
        if let Some(last) = titles.last() {
            warnings.push(format!(
                "the text above the table, up to line {}, is skipped as a title",
                last.at.line
            ));
        }
        // R and pandas print the row names without a cell in the header.
        if let (Some(names), Some(header)) = (&mut names, header)
            && rows[header].cells.len() + 1 == numeric.len()
        {
            names.insert(0, "".into());
        }
        let width = numeric.len().max(names.as_ref().map_or(0, Vec::len));
        let header = names.map(|mut names| {
            names.resize(width, "".into());
            names.into_iter().map(String::from).collect()
        });
        let body = rows[..start].last().map_or(sample.start, |row| row.end);
        Ok(Self { separator, header, width, body })
    }

    /// The table that starts at the first row, with nothing taken for a title.
    fn as_told(sample: &Sample<'_>, has_header: bool) -> Result<Self> {
        let (separator, rows) = (sample.separator, &sample.rows);
        let first = rows.first().context("it is empty; a table has one row for each input")?;
        if !has_header {
            let width = rows.iter().map(|row| row.filled().len()).max().unwrap_or(0);
            let width = width.min(first.cells.len()).max(1);
            return Ok(Self { separator, header: None, width, body: sample.start });
        }
        ensure!(rows.len() > 1, "it has a header but no row of numbers below it");
        let names = Vec::from_iter(first.filled().iter().map(|name| name.to_string()));
        Ok(Self { separator, width: names.len(), header: Some(names), body: first.end })
    }
}

/// The last row of names above the first whole row of data. One that names data symbols wins.
fn header_row(
    rows: &[Row<'_>],
    numeric: &[bool],
    names_data: &dyn Fn(&[Cow<'_, str>]) -> bool,
) -> Option<usize> {
    let is_whole = |row: &Row<'_>| {
        row.cells.len() >= numeric.len()
            && row.has_values()
            && row.cells.iter().zip(numeric).all(|(cell, &numeric)| !numeric || is_number(cell))
    };
    let end = rows.iter().position(is_whole).unwrap_or(rows.len());
    let counts_rows = || {
        let index = rows[end..].iter().map(|row| row.cells[0].parse::<u64>().ok());
        index.clone().eq((0..).map(Some).take(rows.len() - end))
            || index.eq((1..).map(Some).take(rows.len() - end))
    };
    // Beside a name above numbers, NA is a name too.
    let is_names = |row: &Row<'_>| {
        let mut above_numbers = row.cells.iter().zip(numeric).filter(|(_, numeric)| **numeric);
        let has_name = above_numbers.any(|(cell, _)| !cell.is_empty() && !is_value(cell));
        !row.has_values() || (has_name && !row.cells.iter().any(|cell| is_number(cell)))
    };
    let named = |row: &Row<'_>| {
        is_names(row)
            && names_data(&row.cells)
            && (row.cells.len() >= numeric.len()
                || (row.cells.len() + 1 == numeric.len() && rows.len() - end > 2 && counts_rows()))
    };
    let plain = |row: &Row<'_>| is_names(row) && row.filled().len() >= numeric.len().max(1);
    rows[..end].iter().rposition(named).or_else(|| rows[..end].iter().rposition(plain))
}

/// Whether the first row is the header 0, 1, 2, … that pandas gives to columns with no names.
fn is_counting_header(
    rows: &[Row<'_>],
    numeric: &[bool],
    warnings: &mut Vec<String>,
) -> Result<bool> {
    let Some((first, rest)) = rows.split_first() else { return Ok(false) };
    let (cells, line) = (first.filled(), first.at.line);
    let index = usize::from(cells.first().is_some_and(|cell| cell.is_empty()));
    let run =
        cells[index..].iter().zip(0..).take_while(|(cell, i)| **cell == i.to_string()).count();
    let names = &cells[index + run..];
    if run == 0 || rest.is_empty() || names.iter().any(|name| is_value(name)) {
        return Ok(false);
    }
    let name_above_numbers = !names.is_empty() && numeric.last() == Some(&true);
    let has_index = index == 1 && rest.iter().all(|row| !row.cells[0].is_empty());
    let below = || rest.iter().flat_map(|row| row.cells.iter().take(run));
    let only_integers_here = !below().any(|cell| cell.parse::<i64>().is_ok());
    if (has_index && (run > 1 || rest[0].cells[0] == "0"))
        || (name_above_numbers && run > 1)
        || run >= SURE_COUNT
    {
        warnings.push(format!("line {line} counts the columns, so it is read as a header"));
        return Ok(true);
    }
    if run >= DOUBTFUL_COUNT || (run >= DOUBTFUL_COUNT_ABOVE_REALS && only_integers_here) {
        bail!(
            "line {line}: 0, 1, 2, … may be data or the header that pandas writes; \
             say which with --header yes or --header no"
        );
    }
    let above_fractions = names.is_empty() && below().any(|c| c.contains('.') && is_number(c));
    if run >= 3 || (run == 2 && only_integers_here) || above_fractions {
        warnings.push(format!("line {line} is read as data; if it is a header, pass --header yes"));
    }
    Ok(false)
}

/// The header that `numpy.savetxt` writes as a comment, with whatever separator its caller typed.
/// Words between spaces are prose, unless the table has spaces too or they name data.
fn commented_header<'a>(
    comment: &'a str,
    width: usize,
    own_separator: u8,
    names_data: &dyn Fn(&[Cow<'_, str>]) -> bool,
) -> Option<Vec<Cow<'a, str>>> {
    SEPARATORS.into_iter().find_map(|separator| {
        let names = records::split(comment, separator);
        let is_prose = separator == SPACES && own_separator != SPACES && !names_data(&names);
        let fits = names.len() == width && !names.iter().any(|name| is_number(name));
        (fits && !is_prose).then_some(names)
    })
}
