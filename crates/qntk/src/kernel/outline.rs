//! What a summary and a plot need of matrices that pass by in tiles.

use ntk_estimate::tiling::{self, Tile};

use super::{KernelReport, Survey};
use crate::report::SHOWN;
use crate::{Context, Estimate, Mat, MatRef};

/// The rows and columns of a thumbnail, which are as many as a heat map shows.
const CELLS: usize = 200;

/// A [`KernelReport`] whose matrices are not held. It serves a caller that writes them out
/// as they are formed.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "plot"), expect(dead_code, reason = "only plots read the thumbnails"))]
pub struct KernelOutline {
    /// Its matrices are empty.
    pub report: KernelReport,
    pub(crate) shape: (usize, usize),
    /// The top left of K.
    pub(crate) corner: Mat<f64>,
    pub(crate) largest_stderr: f64,
    pub(crate) ntk: Thumbnail,
    pub(crate) covariance: Thumbnail,
    pub(crate) stderr: Thumbnail,
}

impl KernelOutline {
    /// Forms the matrices as [`kernel`](crate::kernel) does, and gives each tile to `keep`.
    ///
    /// # Errors
    /// Those of `keep`, and if there is no row on one side.
    pub fn new<E: From<ntk_estimate::Error> + From<crate::Error>>(
        estimate: &Estimate,
        first_rows: Option<usize>,
        context: &Context,
        mut keep: impl FnMut(Tile<'_>) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut survey = Survey::new(estimate, first_rows)?;
        let shape @ (rows, columns) = survey.shape();
        let mut corner = Mat::zeros(rows.min(SHOWN), columns.min(SHOWN));
        let [mut ntk, mut covariance, mut stderr] = [(); 3].map(|()| Thumbnail::new(shape));
        tiling::visit_tiles(context, estimate, survey.ranges(), |tile| {
            survey.take(tile);
            let place = (tile.row, tile.column);
            if place == (0, 0) {
                corner.copy_from(tile.ntk.submatrix(0, 0, rows.min(SHOWN), columns.min(SHOWN)));
            }
            ntk.add(place, tile.ntk);
            covariance.add(place, tile.covariance);
            stderr.add(place, tile.stderr);
            keep(tile)
        })?;
        let (report, largest_stderr) = (survey.report(estimate), survey.largest_stderr);
        Ok(Self { report, shape, corner, largest_stderr, ntk, covariance, stderr })
    }
}

/// The means of a matrix over a grid of cells.
#[derive(Clone, Debug)]
pub(crate) struct Thumbnail {
    rows: Cells,
    columns: Cells,
    sums: Mat<f64>,
}

/// The rows or the columns of a matrix, cut into runs of nearly equal length.
#[derive(Clone, Debug)]
struct Cells {
    /// The cell of each line.
    places: Vec<usize>,
    /// The lines in each cell.
    sizes: Vec<usize>,
}

impl Cells {
    fn new(lines: usize) -> Self {
        let count = lines.min(CELLS);
        let edge = |cell: usize| cell * lines / count;
        let sizes = Vec::from_iter((0..count).map(|cell| edge(cell + 1) - edge(cell)));
        let places = (0..count).flat_map(|cell| std::iter::repeat_n(cell, sizes[cell])).collect();
        Self { places, sizes }
    }
}

impl Thumbnail {
    fn new((rows, columns): (usize, usize)) -> Self {
        let (rows, columns) = (Cells::new(rows), Cells::new(columns));
        Self { sums: Mat::zeros(rows.sizes.len(), columns.sizes.len()), rows, columns }
    }

    /// Takes in the part of the matrix that begins in this row and column.
    fn add(&mut self, (row, column): (usize, usize), part: MatRef<'_, f64>) {
        for (values, &across) in part.col_iter().zip(&self.columns.places[column..]) {
            let sums = self.sums.col_as_slice_mut(across);
            values.iter().zip(&self.rows.places[row..]).for_each(|(value, &at)| sums[at] += value);
        }
    }

    /// The mean of the cell in which an entry lies.
    #[cfg(feature = "plot")]
    pub(crate) fn near(&self, row: usize, column: usize) -> f64 {
        let (down, across) = (self.rows.places[row], self.columns.places[column]);
        self.sums[(down, across)] / (self.rows.sizes[down] * self.columns.sizes[across]) as f64
    }
}
