use crate::Mat;

/// The outputs of several starts, taken together.
#[derive(Debug)]
pub(crate) struct Ensemble {
    /// Test rows × outputs.
    pub(crate) mean: Mat<f64>,
    /// For each test row, the variance between the starts, averaged over the outputs. One start
    /// leaves it unknown.
    pub(crate) variance: Option<Vec<f64>>,
}

impl Ensemble {
    /// There is at least one start.
    pub(crate) fn new(outputs: &[Mat<f64>]) -> Self {
        let ((rows, networks), starts) = (outputs[0].shape(), outputs.len() as f64);
        let mean = Mat::from_fn(rows, networks, |row, network| {
            outputs.iter().map(|start| start[(row, network)]).sum::<f64>() / starts
        });
        let variance = |row: usize| {
            let squares =
                outputs.iter().map(|start| (start.row(row) - mean.row(row)).squared_norm_l2());
            squares.sum::<f64>() / ((starts - 1.0) * networks as f64)
        };
        Self { variance: (outputs.len() > 1).then(|| (0..rows).map(variance).collect()), mean }
    }
}
