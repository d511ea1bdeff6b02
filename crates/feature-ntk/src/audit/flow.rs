//! Leaving out each row where gradient flow stops at a finite time T.
//!
//! Lemma 4.1 does not hold then. But the flow applies g(K) = ∫₀ᵀ exp(−t(K + r)) dt, whose Laplace transform
//! in T is (K + r + z)⁻¹/z. So every figure of the flow is a contour integral over z of that figure for
//! the complex ridge r + z, and there the lemma does hold.

use std::f64::consts::PI;

use qntk_kernel::Prior;
use qntk_kernel::dense::product;
use qntk_kernel::faer::c64;
use qntk_kernel::faer::linalg::solvers::Solve;
use qntk_kernel::solve::entrywise::shift_rows;
use qntk_kernel::solve::{Cost, Eigenbasis, Meter, Side, System};
use rayon::prelude::*;

use crate::figures::{Figure, Figures};
use crate::{Mat, MatRef, Result};

/// The points of the contour above the real axis. With their mirror images they err by about 10⁻¹⁴.
const NODES: usize = 16;

/// The contour is zT = 2·`NODES`·(a − bθ² + icθ) for θ from −π to π, with these a, b and c.
const PARABOLA: [f64; 3] = [0.1309, 0.1194, 0.25];

/// For n rows it holds about this many n × n matrices, and takes this many times n³ flops.
const MATRICES: f64 = 6.0;
const CUBES: f64 = 20.0;

/// The decomposed kernel, with a row for each mode.
struct Modes {
    /// Uᵀ, and (K(queries, rows) U)ᵀ.
    of_rows: Mat<f64>,
    of_queries: Mat<f64>,
    /// Uᵀ(labels − mean).
    residuals: Mat<f64>,
    /// g(λ), and then the real and the imaginary part of 1/(T(λ + r) + zT) for each node.
    gains: Mat<f64>,
    weights: Vec<c64>,
    time: f64,
}

/// The figures of one group of outputs. The prior has a row for each input, or for each input and
/// column of the `labels` if those are coupled.
pub(super) fn figures(
    prior: &dyn Prior,
    labels: MatRef<'_, f64>,
    ridge: f64,
    time: f64,
    meter: &Meter,
) -> Result<Figures> {
    let (inputs, rows) = (labels.nrows(), prior.shape().0);
    let coupled = if rows == inputs { 1 } else { labels.ncols() };
    qntk_kernel::Error::check_shape("training rows of the prior", inputs * coupled, rows)?;
    let size = rows as f64;
    meter.begin(Cost { flops: CUBES * size.powi(3), numbers: MATRICES * size * size })?;
    let system = System::new(prior, meter)?.on(Side::Rows);
    let Eigenbasis { values, vectors, .. } = system.matrix()?.decompose(prior.rounding())?;
    meter.add(CUBES * size.powi(3))?;

    // The entry of a row of the prior and a column of its own.
    let place = |row: usize, column: usize| (row / coupled, column * coupled + row % coupled);
    let own =
        Mat::from_fn(rows, labels.ncols() / coupled, |row, column| labels[place(row, column)]);
    let of_queries = system.reach_at_once(vectors.as_ref())?.transpose().to_owned();
    let of_rows = system.leave(vectors).transpose().to_owned();
    let (nodes, weights): (Vec<c64>, Vec<c64>) = (0..NODES).map(node).unzip();
    let gain = |mode: usize, column: usize| {
        let rate = values[mode] + ridge;
        match column.checked_sub(1) {
            None if rate == 0.0 => time,
            None => -(-time * rate).exp_m1() / rate,
            Some(part) => {
                let gain = (nodes[part / 2] + time * rate).finv();
                [gain.re, gain.im][part % 2]
            }
        }
    };
    let modes = Modes {
        residuals: product(
            of_rows.as_ref(),
            shift_rows(own.as_ref(), -1.0, prior.mean()).as_ref(),
        )?,
        gains: Mat::from_fn(rows, 1 + 2 * NODES, gain),
        of_rows,
        of_queries,
        weights,
        time,
    };
    let each = (0..inputs).into_par_iter().map(|input| modes.figures(input * coupled, coupled));
    let each = each.collect::<Result<Vec<_>>>()?;

    let mut figures = Figures::zeros(inputs, labels.ncols(), values[rows - 1]);
    for (row, column) in (0..rows).flat_map(|row| (0..own.ncols()).map(move |column| (row, column)))
    {
        let figure = each[row / coupled][(row % coupled, column)];
        let prediction = figure.prediction + prior.mean()[rows + row];
        figures.entries[place(row, column)] = Figure { prediction, ..figure };
    }
    figures.check_finite()?;
    if system.is_sampled()? {
        figures.forget_errors();
    }
    meter.expect(0.0)?;
    Ok(figures)
}

/// zT at a node, and its weight: a figure of the flow is the imaginary part of the weighted sum.
fn node(number: usize) -> (c64, c64) {
    let ([a, b, c], points) = (PARABOLA, 2.0 * NODES as f64);
    let angle = PI * (number as f64 + 0.5) / NODES as f64;
    let point = points * c64::new(a - b * angle * angle, c * angle);
    let slope = points * c64::new(-2.0 * b * angle, c);
    (point, point.exp() * slope / point * (2.0 / points))
}

impl Modes {
    /// Those of the input that has so many `coupled` rows from the `first` on, as those rows × columns.
    /// The predictions lack the mean.
    fn figures(&self, first: usize, coupled: usize) -> Result<Mat<Figure>> {
        let [rows, queries] =
            [&self.of_rows, &self.of_queries].map(|all| all.subcols(first, coupled));
        let residuals = self.residuals.as_ref();
        let (diagonal, coefficients) = (self.sums(rows, rows)?, self.sums(rows, residuals)?);
        let (alignment, learnt) = (self.sums(queries, rows)?, self.sums(queries, residuals)?);
        let mut figures = Mat::from_fn(coupled, residuals.ncols(), |row, column| Figure {
            alignment: alignment.of_flow(row, row),
            prediction: learnt.of_flow(row, column),
            ..Figure::default()
        });
        for (node, weight) in self.weights.iter().enumerate() {
            let stability = diagonal.at(node).partial_piv_lu().solve(coefficients.at(node));
            let leak = alignment.at(node) * &stability;
            for (row, column) in
                (0..coupled).flat_map(|i| (0..residuals.ncols()).map(move |j| (i, j)))
            {
                figures[(row, column)].stability += (weight * stability[(row, column)]).im;
                figures[(row, column)].leak += self.time * (weight * leak[(row, column)]).im;
            }
        }
        Ok(figures)
    }

    /// leftᵀ D right, for each column of the gains as the diagonal D.
    fn sums(&self, left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Result<Sums> {
        let columns = right.ncols();
        let products = Mat::from_fn(left.nrows(), left.ncols() * columns, |mode, entry| {
            left[(mode, entry / columns)] * right[(mode, entry % columns)]
        });
        Ok(Sums { entries: product(products.transpose(), self.gains.as_ref())?, columns })
    }
}

/// A small matrix for each column of the gains.
struct Sums {
    /// With a row for each of its entries.
    entries: Mat<f64>,
    columns: usize,
}

impl Sums {
    fn of_flow(&self, row: usize, column: usize) -> f64 {
        self.entries[(row * self.columns + column, 0)]
    }

    fn at(&self, node: usize) -> Mat<c64> {
        Mat::from_fn(self.entries.nrows() / self.columns, self.columns, |row, column| {
            let entry = self.entries.row(row * self.columns + column);
            c64::new(entry[1 + 2 * node], entry[2 + 2 * node])
        })
    }
}
