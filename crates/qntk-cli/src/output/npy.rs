//! A matrix as a `.npy` file.

use std::io::{self, Write};

use npyz::WriterBuilder;
use qntk::MatRef;

/// Writes a matrix of 64-bit floats in C order.
pub(crate) fn write(out: &mut dyn Write, matrix: MatRef<'_, f64>) -> io::Result<()> {
    write_rows(out, matrix.shape(), matrix.row_iter().map(|row| Ok(row.iter().copied())))
}

/// The same for a matrix of this shape that comes row by row.
pub(super) fn write_rows(
    out: &mut dyn Write,
    (height, width): (usize, usize),
    rows: impl Iterator<Item = io::Result<impl IntoIterator<Item = f64>>>,
) -> io::Result<()> {
    let shape = [height as u64, width as u64];
    let options = npyz::WriteOptions::<f64>::new().default_dtype().shape(&shape);
    let mut writer = options.writer(out).begin_nd()?;
    for row in rows {
        writer.extend(row?)?;
    }
    writer.finish()
}
