//! The rows of one trial.

use anyhow::{Result, ensure};
use feature_ntk::data::Synthetic;
use feature_ntk::{Fill, Labels, Mat, MatRef};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use crate::folder::Folder;

/// Training rows, their masked queries, and test rows. Smaller training sets are the first rows.
#[derive(Debug)]
pub(crate) struct Trial {
    /// The training rows, then their queries, then the test rows.
    rows: Mat<f64>,
    /// The class of each training row, then of each test row.
    classes: Vec<usize>,
    training: usize,
    /// Whether the classes are fitted as ±1, and not one-hot.
    binary: bool,
}

impl Trial {
    /// The labels sign(u·x), and queries with a fresh x.
    pub(crate) fn synthetic(data: &Synthetic, training: usize, tests: usize) -> Result<Self> {
        let (inputs, labels) = data.sample(0..training + tests)?;
        let (fresh, _) = data.sample(training + tests..2 * training + tests)?;
        let queries = data.mask().queries_from(inputs.subrows(0, training), fresh.as_ref())?;
        Ok(Self::signed(&inputs, &queries, &labels))
    }

    /// Random images in frames of noise, and queries with the image zeroed. A `binary` trial takes
    /// the folder's pair of classes. Training takes at most half of the images.
    pub(crate) fn framed(
        folder: &Folder,
        binary: bool,
        [training, tests]: [usize; 2],
        seed: u64,
    ) -> Result<Self> {
        let labels = folder.images.labels();
        let classes = if binary { folder.pair.to_vec() } else { folder.classes() };
        let wanted = |&at: &usize| classes.contains(&labels[at]);
        let mut positions: Vec<_> = (0..labels.len()).filter(wanted).collect();
        let (title, count) = (&folder.title, positions.len());
        ensure!(count >= 40, "{title} has {count} images of the classes used, and needs 40");
        let training = training.min(count / 2);
        positions.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        positions.truncate(training + tests);

        let images = folder.images.select(&positions)?;
        let (inputs, mask) = images.framed(folder.border, seed)?;
        let queries = mask.queries(inputs.subrows(0, training), Fill::Zero, seed)?;
        let class = |label: &u8| classes.partition_point(|earlier| earlier < label);
        Ok(Self::new(&inputs, &queries, images.labels().iter().map(class).collect(), binary))
    }

    /// Rows with labels of ±1. The `inputs` start with one training row for each query.
    pub(crate) fn signed(inputs: &Mat<f64>, queries: &Mat<f64>, labels: &[f64]) -> Self {
        let classes = labels.iter().map(|&label| usize::from(label > 0.0)).collect();
        Self::new(inputs, queries, classes, true)
    }

    fn new(inputs: &Mat<f64>, queries: &Mat<f64>, classes: Vec<usize>, binary: bool) -> Self {
        let training = queries.nrows();
        let rows = Mat::from_fn(training + inputs.nrows(), inputs.ncols(), |row, column| match row
            .checked_sub(training)
        {
            None => inputs[(row, column)],
            Some(row) if row < training => queries[(row, column)],
            Some(row) => inputs[(row, column)],
        });
        Self { rows, classes, training, binary }
    }

    pub(crate) fn train(&self) -> MatRef<'_, f64> {
        self.rows.subrows(0, self.training)
    }

    /// The queries, and then the test rows.
    pub(crate) fn probes(&self) -> MatRef<'_, f64> {
        self.rows.get(self.training.., ..)
    }

    /// The labels of the first training rows.
    pub(crate) fn train_labels(&self, rows: usize) -> Labels {
        self.labels(&self.classes[..rows])
    }

    pub(crate) fn test_labels(&self) -> Labels {
        self.labels(&self.classes[self.training..])
    }

    #[cfg(feature = "networks")]
    pub(crate) fn class_count(&self) -> usize {
        self.classes.iter().max().map_or(0, |last| last + 1)
    }

    fn labels(&self, classes: &[usize]) -> Labels {
        if self.binary {
            Labels::Values(classes.iter().map(|&class| 2.0 * class as f64 - 1.0).collect())
        } else {
            Labels::Classes(classes.to_vec())
        }
    }
}

/// The synthetic model with the share α of its columns visible.
pub(crate) fn synthetic_model(columns: usize, alpha: f64, seed: u64) -> Result<Synthetic> {
    let visible = (alpha * columns as f64).round() as usize;
    Ok(Synthetic::new(columns - visible, visible, seed)?)
}

#[cfg(test)]
mod tests {
    use feature_ntk::data::Images;

    use super::*;

    #[test]
    fn queries_are_the_frames_of_the_training_rows_and_tests_are_other_images() {
        let labels: Vec<u8> = (0..250).map(|image| image % 10).collect();
        let folder = Folder::new("", Images::new([1, 1, 1], (0..250).collect(), labels).unwrap());
        let trial = Trial::framed(&folder, true, [1000, 1000], 0).unwrap();
        let (train, probes, centre) = (trial.train(), trial.probes(), 21 * 10 + 10);
        assert!(train.subcols(0, centre) == probes.get(..25, ..centre));
        assert_eq!(probes.get(..25, centre).norm_max(), 0.0);

        let shown = train.col(centre).iter().chain(probes.get(25.., centre).iter());
        let mut shown: Vec<_> = shown.map(|&pixel| pixel as usize).collect();
        assert!(shown.iter().map(|image| usize::from(image % 10 == 7)).eq(trial.classes));
        shown.sort_unstable();
        assert!(shown.into_iter().eq((0..250).filter(|image| [1, 7].contains(&(image % 10)))));
    }

    #[test]
    fn classes_that_a_folder_lacks_get_no_output() {
        let images = Images::new([1, 1, 1], (0..40).collect(), [3, 8].repeat(20)).unwrap();
        let trial = Trial::framed(&Folder::new("", images), false, [20, 20], 0).unwrap();
        let count = |class| trial.classes.iter().filter(|&&found| found == class).count();
        assert_eq!([count(0), count(1)], [20, 20]);
    }
}
