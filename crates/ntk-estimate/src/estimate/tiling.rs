//! The matrices of an estimate, one tile at a time, so that they need never be held whole.

use std::ops::Range;

use qntk_kernel::context::{self, Context, Progress, Stage};
use qntk_kernel::dense::strips;
use qntk_kernel::{Mat, MatRef};

use crate::precision::FEATURE_PRODUCT;
use crate::{Error, Estimate, Matrices, Result};

/// The side of a tile. It depends on neither threads nor memory, and so no bit of a result does.
const SIDE: usize = 256;

/// The bytes of one entry in all four [`Matrices`].
const BYTES_AN_ENTRY: u64 = 4 * size_of::<f64>() as u64;

/// What each thread holds while it works on a tile: bytes for each entry, and for each row or column.
const SCRATCH_AN_ENTRY: u64 = 48;
const SCRATCH_A_LINE: u64 = 8_000;

/// A part of the four [`Matrices`].
#[derive(Clone, Copy, Debug, derive_more::Deref)]
pub struct Tile<'a> {
    /// The row of the whole in which it begins.
    pub row: usize,
    /// The column in which it begins.
    pub column: usize,
    /// Its entries.
    #[deref]
    pub matrices: Matrices<MatRef<'a, f64>>,
}

/// The bytes that are to spare while one thread works on matrices of this size.
///
/// # Errors
/// If not even that fits.
pub fn spare_beside_tile(context: &Context, rows: usize, columns: usize) -> Result<u64> {
    let needed = tile_bytes(rows, columns) + scratch_bytes(rows, columns);
    context.memory().check("the matrices of this many rows", needed)?;
    Ok(context.memory().left() - needed)
}

/// The same context beside the four whole matrices of this size.
///
/// # Errors
/// If there is no room for those.
pub fn beside_whole(context: &Context, rows: usize, columns: usize) -> Result<Context> {
    qntk_kernel::dense::check_size(rows, columns)?;
    let whole = BYTES_AN_ENTRY * (rows * columns) as u64;
    let work = tile_bytes(rows, columns) + scratch_bytes(rows, columns);
    context.memory().check("the four whole matrices of this many rows", whole + work)?;
    Ok(context.beside(whole))
}

/// Gives `visit` tiles that cover the matrices between two ranges of an estimate's rows. If the
/// ranges are the same, the whole is exactly symmetric.
///
/// # Errors
/// Those of `visit`, [`spare_beside_tile`] and [`Estimate::block`].
pub fn visit_tiles<E: From<Error>>(
    context: &Context,
    estimate: &Estimate,
    [rows, columns]: [Range<usize>; 2],
    mut visit: impl FnMut(Tile<'_>) -> Result<(), E>,
) -> Result<(), E> {
    let (height, width, is_symmetric) = (rows.len(), columns.len(), rows == columns);
    spare_beside_tile(&context.beside(estimate.bytes()), height, width)?;
    let memory = context.memory().beside(estimate.bytes() + tile_bytes(height, width));
    let threads = memory.pool(scratch_bytes(height, width)).map_err(Error::from)?;
    let (mut done, total) = (0, (height * width) as u64);
    let report = |done: u64| {
        let pairs = (total - done) as f64 / if is_symmetric { 2.0 } else { 1.0 };
        let operations = FEATURE_PRODUCT * pairs * estimate.solution.features() as f64;
        let seconds = context::seconds(operations);
        let mut progress = Progress::new(Stage::Matrices, done, total);
        progress.expected_seconds = (seconds > 0.0).then_some(seconds);
        context.report(progress).map_err(Error::from)
    };
    for down in strips(rows.clone(), SIDE) {
        for across in
            strips(columns.clone(), SIDE).filter(|at| !is_symmetric || at.start <= down.start)
        {
            report(done)?;
            let form = || estimate.block(down.clone(), across.clone());
            let block = threads.install(form)?;
            let products = down.len() * across.len() * estimate.solution.features();
            context.spend(FEATURE_PRODUCT * products as f64);
            let (row, column) = (down.start - rows.start, across.start - columns.start);
            let tile = Tile { row, column, matrices: block.map(Mat::as_ref) };
            let image = Tile { row: column, column: row, matrices: block.map(Mat::transpose) };
            let image = (is_symmetric && down != across).then_some(image);
            for tile in [tile].into_iter().chain(image) {
                visit(tile)?;
                done += (down.len() * across.len()) as u64;
            }
        }
    }
    Ok(report(done)?)
}

/// The memory of one tile of matrices of this size.
fn tile_bytes(rows: usize, columns: usize) -> u64 {
    BYTES_AN_ENTRY * (rows.min(SIDE) * columns.min(SIDE)) as u64
}

/// What each thread holds beside that.
fn scratch_bytes(rows: usize, columns: usize) -> u64 {
    let [rows, columns] = [rows, columns].map(|count| count.min(SIDE) as u64);
    SCRATCH_AN_ENTRY * rows * columns + SCRATCH_A_LINE * (rows + columns)
}
