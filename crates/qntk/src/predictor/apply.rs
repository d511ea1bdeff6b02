//! Fitting a predictor, and applying it to new rows.

use crate::{
    Estimator, Labels, Mat, MatRef, MeanReport, PredictJob, PredictOptions, PredictReport,
    Prediction, Predictor, Result, Split,
};

impl Predictor {
    /// Fits the training rows, and reports on the test rows, of which there may be none.
    ///
    /// # Errors
    /// As [`predict`](crate::predict).
    pub fn fit(
        estimator: &Estimator,
        split: Split<'_>,
        options: &PredictOptions,
    ) -> Result<(Self, PredictReport)> {
        let outcome = PredictJob::new(estimator, split).with_predictor(true).run(options)?;
        let Some(predictor) = outcome.predictor else { unreachable!("the job asked for it") };
        Ok((predictor, outcome.prediction.expect_whole()))
    }

    /// The whole report on new rows, scored against their `labels` if those are given.
    ///
    /// It takes the factor or the eigenvectors of the fit. One of only the mean has kept none, and solves again.
    ///
    /// # Errors
    /// If the rows or labels do not fit, or put the circuit outside the class of the fit's method.
    pub fn predict(&self, rows: MatRef<'_, f64>, labels: Option<&Labels>) -> Result<PredictReport> {
        Ok(self.apply(rows, labels, false)?.expect_whole())
    }

    /// The report of [`predict_mean`](crate::predict_mean), from the stored coefficients.
    ///
    /// It solves again only if the kernel is not that of the fit: where the rows are of another kind than the
    /// training rows, such as real numbers after bits, or where an earlier release drew other samples.
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    pub fn predict_mean(
        &self,
        rows: MatRef<'_, f64>,
        labels: Option<&Labels>,
    ) -> Result<MeanReport> {
        Ok(self.apply(rows, labels, true)?.mean())
    }

    /// Only the mean of [that report](Self::predict_mean), as rows × outputs.
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    pub fn mean(&self, rows: MatRef<'_, f64>) -> Result<Mat<f64>> {
        Ok(self.predict_mean(rows, None)?.mean)
    }

    fn apply(
        &self,
        rows: MatRef<'_, f64>,
        labels: Option<&Labels>,
        mean_only: bool,
    ) -> Result<Prediction> {
        let split = Split::new(self.train.as_ref(), &self.labels, rows)?;
        let split = labels.map_or(Ok(split), |labels| split.with_test_labels(labels))?;
        let job = PredictJob::new(&self.estimator, split).with_earlier(&self.fit);
        let options = PredictOptions::default()
            .with_time(self.training.time())
            .with_learning_rate(self.training.learning_rate())
            .with_ridge(self.training.ridge())
            .with_check(0);
        Ok(job.with_mean_only(mean_only).run(&options)?.prediction)
    }
}
