//! The predictor and the feature map under linfa's traits.
//!
//! | `Fit` | Gives | Which has |
//! |---|---|---|
//! | [`Regression`] | [`Regressor`] | `Predict`, for targets of one or two axes |
//! | [`Classification`] | [`Classifier`] | `Predict`, for any labels |
//! | [`FeatureExtraction`] | [`FeatureExtractor`] | `Transformer`, for arrays and data sets |
//!
//! linfa's `Predict` cannot return an error. So, as linfa's own models do, these panic on rows that do not
//! suit them. [`Regressor::try_predict`] and [`Classifier::try_predict`] return the error.

use std::collections::BTreeSet;
use std::marker::PhantomData;

use linfa::DatasetBase;
use linfa::dataset::{AsSingleTargets, AsTargets, Label, Records, TargetDim};
use linfa::traits::{Fit, PredictInplace, Transformer};
use ntk_estimate::PauliFeatures;

use crate::labels::largest;
use crate::ndarray::{Array, Array1, Array2, ArrayBase, Data, Ix2};
use crate::{
    Error, Estimator, Labels, Mat, PredictOptions, PredictReport, Predictor, Result, Split,
    ToArray, ToMat,
};

/// What a network would learn of numbers.
#[derive(Clone, Debug)]
pub struct Regression {
    /// The model, and how its kernel is computed.
    pub estimator: Estimator,
    /// How it is trained.
    pub options: PredictOptions,
}

/// What a network would learn of classes.
#[derive(Clone, Debug)]
pub struct Classification {
    /// The model, and how its kernel is computed.
    pub estimator: Estimator,
    /// How it is trained.
    pub options: PredictOptions,
}

/// The [explicit features](Estimator::feature_map) of a kernel, with the data set as their examples.
#[derive(Clone, Debug)]
pub struct FeatureExtraction {
    /// The model, and how its kernel is computed.
    pub estimator: Estimator,
}

/// A fitted [`Regression`], whose targets have the dimension `I`.
#[derive(Clone, Debug)]
pub struct Regressor<I> {
    /// The fit, which can be saved.
    pub predictor: Predictor,
    /// Its verdict and its warnings.
    pub report: PredictReport,
    dimension: PhantomData<I>,
}

/// A fitted [`Classification`].
#[derive(Clone, Debug)]
pub struct Classifier<L> {
    /// The fit, which can be saved. It names each class by its place among the sorted labels.
    pub predictor: Predictor,
    /// Its verdict and its warnings.
    pub report: PredictReport,
    sorted_labels: Vec<L>,
}

/// A fitted [`FeatureExtraction`].
#[derive(Clone, Debug)]
pub struct FeatureExtractor(pub PauliFeatures);

type Rows<D> = ArrayBase<D, Ix2>;

fn fit<D: Data<Elem = f64>, T>(
    estimator: &Estimator,
    options: &PredictOptions,
    dataset: &DatasetBase<Rows<D>, T>,
    labels: &Labels,
) -> Result<(Predictor, PredictReport)> {
    if dataset.weights().is_some_and(|weights| weights.iter().any(|&weight| weight != 1.0)) {
        return Err(Error::Data(
            "the data set has weights, and all rows count alike; leave them out".into(),
        ));
    }
    let train = dataset.records().to_mat();
    Predictor::fit(estimator, Split::new(train.as_ref(), labels, train.subrows(0, 0))?, options)
}

impl<D: Data<Elem = f64>, T: AsTargets<Elem = f64>> Fit<Rows<D>, T, Error> for Regression {
    type Object = Regressor<T::Ix>;

    fn fit(&self, dataset: &DatasetBase<Rows<D>, T>) -> Result<Self::Object> {
        let targets = dataset.as_targets();
        let (values, columns) =
            (Vec::from_iter(targets.iter().copied()), targets.shape().get(1).copied());
        let labels = Labels::Values(crate::rows(&values, columns.unwrap_or(1))?.to_owned());
        let (predictor, report) = fit(&self.estimator, &self.options, dataset, &labels)?;
        Ok(Regressor { predictor, report, dimension: PhantomData })
    }
}

impl<I: TargetDim> Regressor<I> {
    /// The mean output of the trained network.
    ///
    /// # Errors
    /// As [`Predictor::mean`].
    pub fn try_predict(&self, rows: &Rows<impl Data<Elem = f64>>) -> Result<Array<f64, I>> {
        let (mean, mut targets) =
            (self.predictor.mean(rows.to_mat().as_ref())?, self.default_target(rows));
        targets.iter_mut().zip(mean.to_array()).for_each(|(target, mean)| *target = mean);
        Ok(targets)
    }
}

impl<D: Data<Elem = f64>, I: TargetDim> PredictInplace<Rows<D>, Array<f64, I>> for Regressor<I> {
    fn predict_inplace(&self, rows: &Rows<D>, targets: &mut Array<f64, I>) {
        *targets = self.try_predict(rows).unwrap_or_else(|error| panic!("{error}"));
    }

    fn default_target(&self, rows: &Rows<D>) -> Array<f64, I> {
        let mut shape = I::zeros(I::NDIM.unwrap_or(2));
        shape
            .slice_mut()
            .iter_mut()
            .zip([rows.nrows(), self.predictor.outputs()])
            .for_each(|(axis, length)| *axis = length);
        Array::zeros(shape)
    }
}

impl<D: Data<Elem = f64>, T: AsSingleTargets<Elem: Label>> Fit<Rows<D>, T, Error>
    for Classification
{
    type Object = Classifier<T::Elem>;

    fn fit(&self, dataset: &DatasetBase<Rows<D>, T>) -> Result<Self::Object> {
        let targets = dataset.as_single_targets();
        let sorted_labels = Vec::from_iter(BTreeSet::from_iter(targets.iter().cloned()));
        let places =
            targets.iter().map(|label| sorted_labels.partition_point(|other| other < label));
        let (predictor, report) =
            fit(&self.estimator, &self.options, dataset, &Labels::classes(places))?;
        Ok(Classifier { predictor, report, sorted_labels })
    }
}

impl<L: Label> Classifier<L> {
    /// The class of each row's largest mean output.
    ///
    /// # Errors
    /// As [`Predictor::mean`].
    pub fn try_predict(&self, rows: &Rows<impl Data<Elem = f64>>) -> Result<Array1<L>> {
        let mean: Mat<f64> = self.predictor.mean(rows.to_mat().as_ref())?;
        Ok(mean
            .row_iter()
            .map(|row| self.sorted_labels[largest(row.iter().copied())].clone())
            .collect())
    }
}

impl<D: Data<Elem = f64>, L: Label> PredictInplace<Rows<D>, Array1<L>> for Classifier<L> {
    fn predict_inplace(&self, rows: &Rows<D>, targets: &mut Array1<L>) {
        *targets = self.try_predict(rows).unwrap_or_else(|error| panic!("{error}"));
    }

    fn default_target(&self, rows: &Rows<D>) -> Array1<L> {
        Array1::default(rows.nsamples())
    }
}

impl<D: Data<Elem = f64>, T> Fit<Rows<D>, T, Error> for FeatureExtraction {
    type Object = FeatureExtractor;

    fn fit(&self, dataset: &DatasetBase<Rows<D>, T>) -> Result<FeatureExtractor> {
        Ok(FeatureExtractor(self.estimator.feature_map(dataset.records().to_mat().as_ref())?))
    }
}

impl<D: Data<Elem = f64>> Transformer<&Rows<D>, Result<Array2<f64>>> for FeatureExtractor {
    fn transform(&self, rows: &Rows<D>) -> Result<Array2<f64>> {
        Ok(self.0.apply(rows.to_mat().as_ref())?.to_array())
    }
}

impl<D: Data<Elem = f64>, T: AsTargets>
    Transformer<DatasetBase<Rows<D>, T>, Result<DatasetBase<Array2<f64>, T>>> for FeatureExtractor
{
    fn transform(&self, dataset: DatasetBase<Rows<D>, T>) -> Result<DatasetBase<Array2<f64>, T>> {
        let (features, names) =
            (self.transform(dataset.records())?, dataset.target_names().to_vec());
        Ok(DatasetBase::new(features, dataset.targets)
            .with_weights(dataset.weights)
            .with_target_names(names))
    }
}
