//! The audit, on kernels that this crate does not know.

use std::cell::Cell;

use approx::assert_abs_diff_eq;
use feature_ntk::qntk_kernel::{Blocks, Deviation, Error, Features, Linear, Prior, Rbf, rows};
use feature_ntk::{Audit, Fill, Interpolator, Kernel, Labels, Mask, Mat, MatRef, audit};

use crate::{assert_close, assert_refused, column, random, without_row};

#[test]
fn accuracies_and_exposed_rows_equal_retraining() {
    let (inputs, kernel) = (random(40, 6, 1), Rbf::new(0.7).unwrap());
    let queries = Mask::parse("0-2", 6).unwrap().queries(inputs.as_ref(), Fill::Zero, 0).unwrap();
    let classes: Vec<_> = inputs.col(0).iter().map(|x| (1.5 * (x + 1.0)) as usize).collect();
    let labels = Labels::Classes(classes.clone());
    let targets = labels.to_matrix().unwrap();
    let predict = |train: MatRef<'_, f64>, targets: MatRef<'_, f64>, at: &Mat<f64>, row: usize| {
        let prior = kernel.prior(train, at.subrows(row, 1)).unwrap();
        Interpolator::new(&*prior, targets, 0.01).unwrap().predictions().to_owned()
    };
    let report = audit(&kernel, inputs.as_ref(), &labels, queries.as_ref(), 0.01).unwrap();

    let (mut counts, mut exposed) = ([0.0; 3], Vec::new());
    for (row, &class) in classes.iter().enumerate() {
        let [others, rest] = [&inputs, &targets].map(|rows| without_row(rows.as_ref(), row));
        let outputs = [
            predict(inputs.as_ref(), targets.as_ref(), &queries, row),
            predict(others.as_ref(), rest.as_ref(), &queries, row),
            predict(others.as_ref(), rest.as_ref(), &inputs, row),
        ];
        assert_abs_diff_eq!(report.stability[row], 1.0 - outputs[2][(0, class)], epsilon = 1e-10);
        let hits = outputs.map(|output| output.as_ref().max() == Some(output[(0, class)]));
        counts.iter_mut().zip(hits).for_each(|(count, hit)| *count += f64::from(hit));
        exposed.extend((hits[0] && !hits[1]).then_some(row));
    }
    let found = [report.attack_accuracy, report.baseline_accuracy, report.leave_one_out_accuracy];
    assert_eq!(found, counts.map(|count| count / 40.0));
    assert!(report.exposed == exposed && !exposed.is_empty());
    assert!(report.alignment_stderr == [0.0; 40] && report.stability_stderr == [0.0; 40]);
}

#[test]
fn a_model_that_only_memorises_exposes_every_row() {
    // Orthogonal rows: no row says anything about another, and rounding must not seem to.
    let inputs = random(8, 8, 0).svd().unwrap().U().to_owned();
    let labels = Labels::Values(vec![1.0, 1.0, 1.0, -1.0, 1.0, -1.0, 1.0, 1.0]);
    let queries = &inputs * 0.5;
    let report =
        audit(&Linear::default(), inputs.as_ref(), &labels, queries.as_ref(), 0.0).unwrap();
    assert_eq!(report.exposed, Vec::from_iter(0..8));
    let accuracies = [report.attack_accuracy, report.baseline_accuracy, report.chance_accuracy];
    assert_eq!((accuracies, report.leave_one_out_accuracy), ([1.0, 0.0, 0.75], 0.0));
    let found = [report.mean_alignment, report.covariance, report.covariance_bound];
    assert_abs_diff_eq!(&found[..], &[0.5, 0.375, 0.5 * 0.75_f64.sqrt()][..], epsilon = 1e-12);
    let json = serde_json::to_string(&report).unwrap();
    assert_eq!(serde_json::from_str::<Audit>(&json).unwrap(), report);
}

#[test]
fn real_labels_split_at_zero_unless_they_keep_one_sign() {
    let outputs = column(&[0.2, 0.7, 0.0]);
    for (labels, threshold, hits) in
        [([-1.0, 3.0, 1.0], 0.0, 1.0), ([0.0, 1.0, 0.0], 0.5, 3.0), ([1.0, 1.0, 1.0], 0.0, 2.0)]
    {
        let labels = Labels::Values(labels.into());
        assert_eq!(labels.threshold(), Some(threshold));
        assert_eq!(labels.accuracy(outputs).unwrap(), hits / 3.0);
    }
    let outputs = rows(&[1.0, 1.0, 0.0, 1.0, 0.0, 1.0], 2).unwrap();
    assert_eq!(Labels::Classes(vec![0, 1, 5]).accuracy(outputs).unwrap(), 1.0 / 3.0);
}

/// K(all rows, X) and the mean side by side, with two directions of noise in them.
#[derive(Debug)]
struct Noisy {
    values: Mat<f64>,
    noise: [Mat<f64>; 2],
    mean: Vec<f64>,
}

impl Noisy {
    fn new(rows: usize, steps: [f64; 2]) -> Self {
        let part = |columns, seed| {
            let features = random(2 * rows, columns, seed);
            let gram = &features * features.subrows(0, rows).transpose();
            let entry = |i, j| if j < rows { gram[(i, j)] } else { features[(i, 0)] };
            Mat::from_fn(2 * rows, rows + 1, entry)
        };
        let noise = [part(3, 1), part(3, 2)];
        let values = part(9, 0) + &noise[0] * steps[0] + &noise[1] * steps[1];
        Self { mean: values.col_as_slice(rows).to_vec(), values, noise }
    }
}

impl Prior for Noisy {
    fn shape(&self) -> (usize, usize) {
        (self.mean.len() / 2, self.mean.len() / 2)
    }

    fn train(&self) -> Result<Mat<f64>, Error> {
        Ok(self.values.get(..self.shape().0, ..self.shape().0).to_owned())
    }

    fn cross(&self) -> Result<Mat<f64>, Error> {
        Ok(self.values.get(self.shape().0.., ..self.shape().0).to_owned())
    }

    fn mean(&self) -> &[f64] {
        &self.mean
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
        let rows = self.shape().0;
        let deviation = |noise: &Mat<f64>| {
            Deviation::new(noise.subcols(0, rows) * vectors, noise.col_as_slice(rows).to_vec())
        };
        Ok(self.noise.iter().map(deviation).collect())
    }
}

#[test]
fn sampling_noise_is_carried_to_first_order() {
    // With 730 rows the noise is taken in two groups of columns.
    for rows in [6, 730] {
        let labels = Labels::Classes((0..rows).map(|row| row % 3).collect());
        let at = |steps| Audit::new(&Noisy::new(rows, steps), &labels, 0.5).unwrap();
        let step = if rows == 6 { 1e-8 } else { 1e-9 };
        let (report, moved) = (at([0.0; 2]), [at([step, 0.0]), at([0.0, step])]);
        let parts: [fn(&Audit) -> &Vec<f64>; 2] = [|at| &at.alignment, |at| &at.stability];
        for (part, found) in parts.iter().zip([&report.alignment_stderr, &report.stability_stderr])
        {
            let expected = Mat::from_fn(rows, 1, |row, _| {
                let [a, b] = moved.each_ref().map(|moved| part(moved)[row] - part(&report)[row]);
                a.hypot(b) / step
            });
            assert_close(column(found), expected.as_ref(), 0.01 * expected.norm_max());
        }
    }
}

/// Counts its calls, and has the mean 3 everywhere.
struct Counting(Cell<usize>);

impl Kernel for Counting {
    fn matrix(&self, _: MatRef<'_, f64>, _: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
        Err(Error::kernel("the audit must use the prior alone"))
    }

    fn prior(&self, _: MatRef<'_, f64>, _: MatRef<'_, f64>) -> Result<Box<dyn Prior>, Error> {
        self.0.set(self.0.get() + 1);
        Ok(Box::new(Blocks::new(Mat::identity(2, 2), Mat::zeros(2, 2))?.with_mean(vec![3.0; 4])?))
    }
}

#[test]
fn the_kernel_is_called_once_and_only_for_a_sound_problem() {
    let (kernel, inputs) = (Counting(Cell::new(0)), random(2, 1, 0));
    let run = |labels, queries, ridge| {
        audit(&kernel, inputs.as_ref(), &labels, inputs.subrows(0, queries), ridge)
    };
    let real = |labels: &[f64]| Labels::Values(labels.into());
    assert_refused(run(real(&[1.0]), 2, 0.0), "labels: expected 2, found 1");
    assert_refused(run(real(&[1.0, f64::NAN]), 2, 0.0), "label matrix");
    assert_refused(run(real(&[1.0, 1.0]), 1, 0.0), "one for each training row");
    assert_refused(run(real(&[1.0, 1.0]), 2, -1.0), "the ridge is -1");
    assert_refused(run(Labels::Classes(vec![0, usize::MAX]), 2, 0.0), "GB");
    assert_eq!(run(real(&[1.0, -1.0]), 2, 0.0).unwrap().stability, [-2.0, -4.0]);
    assert_eq!(kernel.0.get(), 1);
    assert_refused(run(real(&[1e200, -1e200]), 2, 0.0), "scale the numbers down");
}

/// A sampled kernel with features, which it may keep to itself.
#[derive(Debug)]
struct Sampled {
    features: Mat<f64>,
    weights: Vec<f64>,
    batches: Vec<Vec<f64>>,
    mean: Vec<f64>,
    shows_features: bool,
}

impl Sampled {
    fn new(rows: usize, columns: usize, shows_features: bool) -> Self {
        let vector = |length, seed, centre: f64, spread: f64| {
            Vec::from_iter(random(length, 1, seed).col(0).iter().map(|v| centre + spread * v))
        };
        Self {
            features: random(2 * rows, columns, 0),
            weights: vector(columns, 1, 1.0, 0.5),
            batches: [2, 3].map(|seed| vector(columns, seed, 0.0, 0.05)).into(),
            mean: vector(2 * rows, 4, 0.0, 1.0),
            shows_features,
        }
    }

    /// Φ diag(weights) Φᵀ between all rows and the training rows.
    fn matrix(&self, weights: &[f64]) -> Mat<f64> {
        &self.features
            * column(weights).col(0).as_diagonal()
            * self.features.subrows(0, self.shape().0).transpose()
    }
}

impl Prior for Sampled {
    fn shape(&self) -> (usize, usize) {
        (self.mean.len() / 2, self.mean.len() / 2)
    }

    fn train(&self) -> Result<Mat<f64>, Error> {
        Ok(self.matrix(&self.weights).get(..self.shape().0, ..).to_owned())
    }

    fn cross(&self) -> Result<Mat<f64>, Error> {
        Ok(self.matrix(&self.weights).get(self.shape().0.., ..).to_owned())
    }

    fn mean(&self) -> &[f64] {
        &self.mean
    }

    fn features(&self) -> Option<&dyn Features> {
        self.shows_features.then_some(self)
    }

    fn deviations(&self, vectors: MatRef<'_, f64>) -> Result<Vec<Deviation>, Error> {
        let deviation = |batch: &Vec<f64>| {
            Deviation::new(self.matrix(batch) * vectors, vec![0.0; self.mean.len()])
        };
        Ok(self.batches.iter().map(deviation).collect())
    }
}

impl Features for Sampled {
    fn weights(&self) -> &[f64] {
        &self.weights
    }

    fn covariance_weights(&self) -> &[f64] {
        &self.weights
    }

    fn part(
        &self,
        rows: std::ops::Range<usize>,
        columns: std::ops::Range<usize>,
    ) -> Result<Mat<f64>, Error> {
        Ok(self.features.get(rows, columns).to_owned())
    }

    fn weight_deviations(&self) -> Vec<Vec<f64>> {
        self.batches.clone()
    }
}

#[test]
fn features_give_the_audit_of_the_matrices_and_of_the_interpolator() {
    // Among the rows with and without a ridge, among the features, and with a ridge too small for that.
    for (rows, columns, ridge, tolerance) in
        [(540, 600, 0.5, 1e-9), (30, 50, 0.0, 1e-9), (540, 40, 0.5, 1e-9), (30, 20, 1e-8, 1e-4)]
    {
        let labels = Labels::Classes((0..rows).map(|row| row % 3).collect());
        let [plain, fast] = [false, true]
            .map(|shown| Audit::new(&Sampled::new(rows, columns, shown), &labels, ridge).unwrap());
        let model = Interpolator::new(
            &Sampled::new(rows, columns, false),
            labels.to_matrix().unwrap().as_ref(),
            ridge,
        )
        .unwrap();
        assert_close(
            column(&fast.alignment),
            model.alignment().diagonal().column_vector().as_mat(),
            tolerance,
        );
        let stability = Mat::from_fn(rows, 1, |row, _| model.self_stability()[(row, row % 3)]);
        assert_close(column(&fast.stability), stability.as_ref(), tolerance);
        assert_abs_diff_eq!(fast.smallest_eigenvalue, model.smallest_eigenvalue(), epsilon = 1e-9);
        assert_close(column(&fast.alignment_stderr), column(&plain.alignment_stderr), tolerance);
        assert_close(column(&fast.stability_stderr), column(&plain.stability_stderr), tolerance);
        assert!(fast.alignment_stderr[0] > 0.0 && fast.exposed == plain.exposed);
    }
}

/// The covariance of the baseline holds every answer of the models without a row.
#[test]
fn an_audit_after_a_long_time_is_that_of_the_interpolator() {
    let (inputs, kernel) = (random(20, 4, 1), Rbf::new(1.5).unwrap());
    let queries = Mask::parse("0", 4).unwrap().queries(inputs.as_ref(), Fill::Zero, 0).unwrap();
    let labels = Labels::Values(inputs.col(0).iter().map(|x| x.sin()).collect());
    let prior = kernel.prior(inputs.as_ref(), queries.as_ref()).unwrap();
    let settled = Audit::new(&*prior, &labels, 0.01).unwrap();
    let late = Audit::at_time(&[(&[0], &*prior)], &labels, 0.01, 1e4, &Default::default()).unwrap();
    assert_close(column(&late.stability), column(&settled.stability), 1e-10);
    assert_close(column(&late.alignment), column(&settled.alignment), 1e-10);
    assert_abs_diff_eq!(late.baseline_covariance, settled.baseline_covariance, epsilon = 1e-10);
    assert_eq!((late.time, late.exposed), (Some(1e4), settled.exposed));
}
