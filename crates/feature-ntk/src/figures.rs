//! What leaving out each training row does to each output.

use qntk_kernel::dense::check_finite;
use qntk_kernel::{Error, Mat};

/// The numbers of one training row and one output.
#[derive(Clone, Copy, Default)]
pub(crate) struct Figure {
    /// The diagonal of F(queryᵢ, zᵢ).
    pub(crate) alignment: f64,
    /// Sᵢ(zᵢ).
    pub(crate) stability: f64,
    /// The standard errors of those two. They are infinite if they are unknown.
    pub(crate) alignment_stderr: f64,
    pub(crate) stability_stderr: f64,
    /// f(queryᵢ, θ*).
    pub(crate) prediction: f64,
    /// F(queryᵢ, zᵢ) Sᵢ(zᵢ): the part of that which is owed to the row.
    pub(crate) leak: f64,
}

pub(crate) struct Figures {
    /// Training rows × outputs.
    pub(crate) entries: Mat<Figure>,
    pub(crate) smallest_eigenvalue: f64,
}

impl Figures {
    pub(crate) fn zeros(rows: usize, outputs: usize, smallest_eigenvalue: f64) -> Self {
        Self { entries: Mat::full(rows, outputs, Figure::default()), smallest_eigenvalue }
    }

    /// One `number` of every figure.
    pub(crate) fn matrix(&self, number: fn(&Figure) -> f64) -> Mat<f64> {
        let (rows, outputs) = self.entries.shape();
        Mat::from_fn(rows, outputs, |row, output| number(&self.entries[(row, output)]))
    }

    /// Checks the trained model. The leak may still overflow.
    pub(crate) fn check_finite(&self) -> Result<(), Error> {
        let check = |number| check_finite("the trained model", self.matrix(number).as_ref());
        check(|figure| figure.alignment)?;
        check(|figure| figure.alignment_stderr)?;
        check(|figure| figure.stability)?;
        check(|figure| figure.prediction)?;
        check(|figure| figure.stability_stderr)
    }

    /// Marks all standard errors as unknown.
    pub(crate) fn forget_errors(&mut self) {
        for figure in self.entries.col_iter_mut().flat_map(|column| column.iter_mut()) {
            (figure.alignment_stderr, figure.stability_stderr) = (f64::INFINITY, f64::INFINITY);
        }
    }

    /// Takes in the figures of these `outputs`.
    pub(crate) fn put(&mut self, outputs: &[usize], group: &Self) {
        for (column, &output) in outputs.iter().enumerate() {
            for row in 0..self.entries.nrows() {
                self.entries[(row, output)] = group.entries[(row, column)];
            }
        }
        self.smallest_eigenvalue = self.smallest_eigenvalue.min(group.smallest_eigenvalue);
    }
}
