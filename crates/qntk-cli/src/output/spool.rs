//! A matrix that arrives in tiles and leaves in rows.

use std::cell::RefCell;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use qntk::MatRef;
use tempfile::SpooledTempFile;

const BYTES_A_NUMBER: usize = size_of::<f64>();

/// Its entries row after row: in memory if they fit, and otherwise in a file without a name.
pub(super) struct Spool {
    store: RefCell<SpooledTempFile>,
    pub(super) rows: usize,
    pub(super) columns: usize,
}

impl Spool {
    /// The bytes of a matrix of this size.
    pub(super) fn bytes(rows: usize, columns: usize) -> u64 {
        (rows * columns * BYTES_A_NUMBER) as u64
    }

    /// A matrix that goes to a file in `folder` if it takes more bytes than there is `room` for.
    pub(super) fn new(rows: usize, columns: usize, room: u64, folder: &Path) -> io::Result<Self> {
        let mut store = tempfile::spooled_tempfile_in(room as usize, folder);
        store.set_len(Self::bytes(rows, columns))?;
        Ok(Self { store: RefCell::new(store), rows, columns })
    }

    /// Stores the part that begins in this row and column.
    pub(super) fn put(&self, row: usize, column: usize, part: MatRef<'_, f64>) -> io::Result<()> {
        let (mut store, mut bytes) = (self.store.borrow_mut(), Vec::new());
        for (row, values) in (row..).zip(part.row_iter()) {
            bytes.clear();
            values.iter().for_each(|value| bytes.extend(value.to_ne_bytes()));
            store.seek(self.place(row, column))?;
            store.write_all(&bytes)?;
        }
        Ok(())
    }

    pub(super) fn row(&self, row: usize) -> io::Result<Vec<f64>> {
        let (mut store, mut bytes) =
            (self.store.borrow_mut(), vec![[0; BYTES_A_NUMBER]; self.columns]);
        store.seek(self.place(row, 0))?;
        store.read_exact(bytes.as_flattened_mut())?;
        Ok(bytes.into_iter().map(f64::from_ne_bytes).collect())
    }

    fn place(&self, row: usize, column: usize) -> SeekFrom {
        SeekFrom::Start(((row * self.columns + column) * BYTES_A_NUMBER) as u64)
    }
}
