//! A kernel's report, whose matrices may be far larger than the memory.

use std::io::{self, Write};

use anyhow::{Context, Result};
use qntk::ntk_estimate::tiling::{Tile, spare_beside_tile};
use qntk::qntk_kernel::context::{Progress, Stage};
use qntk::qntk_plot::Figure;
use qntk::report::Summary;
use qntk::{Estimate, KernelOutline, Plot, Warning};
use serde::ser::{Error as _, Serialize, SerializeMap, SerializeSeq, Serializer};
use serde_json::Value;

use super::spool::Spool;
use super::{Forms, Outputs, npy, write_json};
use crate::job::{Watch, memory};

/// The matrices of a tile, by their keys in JSON. A table holds only the first.
const KEYS: [&str; 4] = ["ntk", "stderr", "covariance", "covariance_stderr"];

/// The spools may take one part in this many of the spare memory. The rest is for the threads.
const SPOOL_SHARE: u64 = 2;

/// A report, with as many of its matrices as the outputs need.
pub(crate) struct SpooledKernel<'a> {
    pub(crate) outline: KernelOutline,
    spools: Vec<Spool>,
    watch: &'a Watch,
}

impl<'a> SpooledKernel<'a> {
    /// Refuses before any sample is taken if matrices of this size could not be formed.
    pub(crate) fn check(rows: usize, columns: usize) -> Result<()> {
        Ok(spare_beside_tile(&memory::context(), rows, columns).map(drop)?)
    }

    /// The kernel on all rows, or between so many `first_rows` and the others.
    pub(crate) fn new(
        estimate: &Estimate,
        first_rows: Option<usize>,
        outputs: &Outputs,
        watch: &'a Watch,
    ) -> Result<Self> {
        let all = estimate.rows();
        let (rows, columns) = first_rows
            .map(|inputs| inputs * estimate.outputs())
            .map_or((all, all), |rows| (rows, all - rows));
        let count =
            if outputs.wants_json() { KEYS.len() } else { usize::from(outputs.wants_table()) };
        let context = watch.context();
        let room =
            spare_beside_tile(&context.beside(estimate.bytes()), rows, columns)? / SPOOL_SHARE;
        let bytes = count as u64 * Spool::bytes(rows, columns);
        let held = if bytes <= room { bytes } else { 0 };
        qntk::qntk_kernel::dense::check_granted(held)?;

        let folder = outputs.scratch_folder();
        let no_room =
            || format!("cannot keep the matrices in {} while they are formed", folder.display());
        let spools = (0..count).map(|_| Spool::new(rows, columns, held, &folder));
        let spools = spools.collect::<io::Result<Vec<_>>>().with_context(no_room)?;
        let keep = |tile: Tile<'_>| {
            let mut wanted = spools.iter().zip(tile.each());
            wanted
                .try_for_each(|(spool, &part)| spool.put(tile.row, tile.column, part))
                .with_context(no_room)
        };
        let outline = watch
            .during(|| KernelOutline::new(estimate, first_rows, &context.beside(held), keep))??;
        Ok(Self { outline, spools, watch })
    }

    /// The rows of the matrix with this number. `written` matrices are to be written in all.
    fn rows(&self, matrix: usize, written: usize) -> impl Iterator<Item = io::Result<Vec<f64>>> {
        let (spool, report) = (&self.spools[matrix], self.watch.callback());
        (0..spool.rows).map(move |row| {
            let [done, total] =
                [matrix * spool.rows + row, written * spool.rows].map(|rows| rows as u64);
            _ = report(&Progress::new(Stage::Output, done, total));
            spool.row(row)
        })
    }

    fn shown(&self, write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        self.watch.during(write).map_err(io::Error::other)?
    }
}

impl Plot for SpooledKernel<'_> {
    fn figure(&self) -> Figure {
        self.outline.figure()
    }
}

impl Forms for SpooledKernel<'_> {
    fn warnings(&mut self) -> &mut Vec<Warning> {
        &mut self.outline.report.warnings
    }

    fn summary(&self) -> Summary {
        self.outline.summary()
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let write_row = |row: io::Result<Vec<f64>>| {
            for (column, value) in row?.iter().enumerate() {
                write!(out, "{}{value:?}", if column == 0 { "" } else { "," })?;
            }
            writeln!(out)
        };
        self.shown(|| self.rows(0, 1).try_for_each(write_row))
    }

    fn write_npy(&self, out: &mut dyn Write) -> io::Result<()> {
        let Spool { rows, columns, .. } = self.spools[0];
        self.shown(|| npy::write_rows(out, (rows, columns), self.rows(0, 1)))
    }

    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        self.shown(|| write_json(out, self))
    }
}

/// The report's own JSON, with the spooled matrices in place of its empty ones.
impl Serialize for SpooledKernel<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields: Value = serde_json::to_value(&self.outline.report).map_err(S::Error::custom)?;
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in fields.as_object().into_iter().flatten() {
            match KEYS.iter().position(|matrix| matrix == key) {
                Some(matrix) => map.serialize_entry(key, &Rows { kernel: self, matrix })?,
                None => map.serialize_entry(key, value)?,
            }
        }
        map.end()
    }
}

/// One matrix of a kernel, as a list of rows.
struct Rows<'a> {
    kernel: &'a SpooledKernel<'a>,
    matrix: usize,
}

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        for row in self.kernel.rows(self.matrix, KEYS.len()) {
            list.serialize_element(&row.map_err(S::Error::custom)?)?;
        }
        list.end()
    }
}
