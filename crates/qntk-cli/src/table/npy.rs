//! NumPy's `.npy` files of real numbers.

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Deserialize, NpyFile, Order, TypeChar};

use super::cells::{Cells, MAX_COLUMNS, Selection, check_size};

/// Far more bytes than the header of a plain array takes.
const MAX_HEADER: usize = 4096;
pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const DAMAGED: &str = "its .npy header is damaged; save the array again with numpy.save";

/// A vector, as one column, or a matrix.
#[derive(Debug)]
pub(super) struct Array {
    rows: usize,
    pub(super) width: usize,
    order: Order,
    values: Vec<f64>,
}

impl Array {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let data_bytes = check_header(bytes)?;
        let file = NpyFile::new(bytes).ok().context(DAMAGED)?;
        let (rows, width) = match *file.shape() {
            [rows] => (rows as usize, 1),
            [rows, width] => (rows as usize, width as usize),
            ref shape => bail!(
                "the array has {} axes; give it one row for each input, with reshape(len(a), -1)",
                shape.len()
            ),
        };
        ensure!(rows > 0 && width > 0, "the array is empty; a table has one row for each input");
        check_size(rows, width)?;
        ensure!(
            width <= MAX_COLUMNS,
            "the array has more than the limit of {} columns; it may need to be transposed",
            MAX_COLUMNS
        );
        let DType::Plain(kind) = file.dtype() else { bail!(DAMAGED) };
        let (letter, size) = (kind.type_char(), kind.size_field());
        let convert: fn(NpyFile<&[u8]>) -> Result<Vec<f64>> = match (letter, size) {
            (TypeChar::Bool, 1) => |file| values(file, |value: bool| f64::from(value)),
            (TypeChar::Int, 1) => |file| values(file, |value: i8| value.into()),
            (TypeChar::Int, 2) => |file| values(file, |value: i16| value.into()),
            (TypeChar::Int, 4) => |file| values(file, |value: i32| value.into()),
            (TypeChar::Int, 8) => |file| values(file, |value: i64| value as f64),
            (TypeChar::Uint, 1) => |file| values(file, |value: u8| value.into()),
            (TypeChar::Uint, 2) => |file| values(file, |value: u16| value.into()),
            (TypeChar::Uint, 4) => |file| values(file, |value: u32| value.into()),
            (TypeChar::Uint, 8) => |file| values(file, |value: u64| value as f64),
            (TypeChar::Float, 2) => |file| values(file, npyz::half::f16::to_f64),
            (TypeChar::Float, 4) => |file| values(file, |value: f32| value.into()),
            (TypeChar::Float, 8) => |file| values(file, |value: f64| value),
            _ => bail!(
                "the array's type is {kind}, which is not boolean, integer or real of up to 64 bits; \
                 convert it with astype(float), or save class names in a CSV file"
            ),
        };
        let expected = (rows * width) as u64 * size;
        ensure!(
            data_bytes as u64 == expected,
            "a {rows} × {width} array of {kind} has {expected} bytes, but the file holds {data_bytes}; \
             it is cut off or holds several arrays, so save it again"
        );
        Ok(Self { rows, width, order: file.order(), values: convert(file)? })
    }

    pub(super) fn read(&self, selection: &Selection) -> Result<Cells> {
        let mut cells = Cells { rows: self.rows, ..Cells::default() };
        cells.numbers.reserve(self.rows * selection.numbers.len());
        for row in 0..self.rows {
            for &column in &selection.numbers {
                cells.numbers.push(self.finite(row, column)?);
            }
            if let Some(column) = selection.classes {
                cells.classes.push(super::classes::from_number(self.finite(row, column)?));
            }
        }
        Ok(cells)
    }

    fn finite(&self, row: usize, column: usize) -> Result<f64> {
        let value = self.values[match self.order {
            Order::C => row * self.width + column,
            Order::Fortran => column * self.rows + row,
        }];
        ensure!(
            value.is_finite(),
            "row {row}, column {column} (from 0): {value} is not a finite number; \
             give a value, or remove the row"
        );
        Ok(value)
    }
}

fn values<T: Deserialize>(file: NpyFile<&[u8]>, real: impl Fn(T) -> f64) -> Result<Vec<f64>> {
    let values: Result<_, _> = file.data::<T>()?.map(|value| value.map(&real)).collect();
    values.context("the array is damaged; save it again")
}

/// Returns the number of bytes after the header.
///
/// `npyz` trusts the header's length, evaluates any Python literal and multiplies the shape out
/// unchecked, so only a short, flat header of small numbers gets that far.
fn check_header(bytes: &[u8]) -> Result<usize> {
    let (length, rest) = match &bytes[MAGIC.len()..] {
        [1, 0, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, 0, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => bail!(DAMAGED),
    };
    let (header, data) = rest.split_at_checked(length as usize).context(DAMAGED)?;
    let header = String::from_utf8_lossy(header);
    ensure!(
        !header.contains('['),
        "the array has named fields or dates; save a plain array of numbers, or a CSV file"
    );
    let allowed = |c: char| c.is_ascii_alphanumeric() || "{}():,'\" <>|=_\n".contains(c);
    let flat = header.matches(['{', '(']).count() == 2;
    ensure!(header.len() <= MAX_HEADER && flat && header.chars().all(allowed), DAMAGED);
    let mut numbers = header
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let size =
        numbers.try_fold(1_u64, |size, word| size.checked_mul(word.parse::<u64>().ok()?.max(1)));
    ensure!(size.is_some(), DAMAGED);
    Ok(data.len())
}
