//! Tables as people save them: delimited text in many dialects, and `.npy`.
//!
//! [`layout`] finds the header and the width, [`Columns`] chooses from them, and only the chosen
//! columns are converted. Nothing here prints or opens a file: what was guessed or skipped comes
//! back as warnings.

mod cells;
mod classes;
mod delimited;
mod layout;
mod npy;
mod number;
mod records;
#[cfg(test)]
mod tests;
pub(crate) mod weights;

use anyhow::Result;
use qntk::columns::{Columns, Wanted, missing_classes};

use crate::input::file;
pub(crate) use cells::Cells;
use cells::Selection;
pub(crate) use layout::Dialect;
use layout::Layout;

/// The columns of a file that a command asked for.
#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) columns: Columns,
    pub(crate) cells: Cells,
}

impl Table {
    /// `classify` says that the labels are class names.
    pub(crate) fn read(
        bytes: Vec<u8>,
        wanted: Wanted<'_>,
        dialect: Dialect,
        classify: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let wanted = wanted.skipping_index();
        if bytes.starts_with(npy::MAGIC) {
            let array = npy::Array::parse(&bytes)?;
            let columns = Columns::choose(None, array.width, wanted, warnings)?;
            let cells = array.read(&Selection::new(&columns, classify))?;
            return Ok(Self { columns, cells });
        }
        let text = file::decode(bytes, warnings)?;
        let layout = Layout::detect(&text, dialect, &|name| wanted.names_data(name), warnings)?;
        let columns = Columns::choose(layout.header.as_deref(), layout.width, wanted, warnings)?;
        let cells = delimited::read(&text, &layout, &Selection::new(&columns, classify), warnings)?;
        warnings.extend(missing_classes(&cells.classes));
        classes::check_spelling(&cells.classes, warnings);
        Ok(Self { columns, cells })
    }
}
