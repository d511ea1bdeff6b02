use qntk_kernel::dense;
use rand::RngExt;

use crate::stream::Purpose;
use crate::{Error, Mask, Mat, Result};

/// Labelled images of one shape, a byte a pixel, channel by channel and then row by row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Images {
    shape: [usize; 3],
    pixels: Vec<u8>,
    labels: Vec<u8>,
}

impl Images {
    /// An image for each label, of the shape \[channels, height, width\].
    ///
    /// # Errors
    /// If an image would be empty or too large, or the pixels do not fill the images exactly.
    pub fn new(shape: [usize; 3], pixels: Vec<u8>, labels: Vec<u8>) -> Result<Self> {
        let size = volume(shape);
        Error::check_count("number of pixels in an image", size)?;
        qntk_kernel::Error::check_shape("pixels", size.saturating_mul(labels.len()), pixels.len())?;
        Ok(Self { shape, pixels, labels })
    }

    /// The channels, height and width of an image.
    pub fn shape(&self) -> [usize; 3] {
        self.shape
    }

    /// The label of each image.
    pub fn labels(&self) -> &[u8] {
        &self.labels
    }

    /// The images at these positions, in this order.
    ///
    /// # Errors
    /// [`Error::OutOfRange`] for a position past the last.
    pub fn select(&self, positions: &[usize]) -> Result<Self> {
        let size = volume(self.shape);
        let (mut pixels, mut labels) = (Vec::new(), Vec::new());
        for &position in positions {
            Error::check_index("image", position, self.labels.len())?;
            pixels.extend_from_slice(&self.pixels[position * size..][..size]);
            labels.push(self.labels[position]);
        }
        Ok(Self { shape: self.shape, pixels, labels })
    }

    /// A row for each image inside a frame of uniform noise, as in the paper's Figure 2, and the
    /// mask that hides the image. Pixels and noise run from 0 to 255, and the frame is `border`
    /// pixels wide. Each position in the list has its own noise, so frame training and test
    /// images together, or with different seeds.
    ///
    /// # Errors
    /// If the matrix would be too large.
    pub fn framed(&self, border: usize, seed: u64) -> Result<(Mat<f64>, Mask)> {
        let [channels, height, width] = self.shape;
        let [tall, wide] =
            [height, width].map(|side| side.saturating_add(border.saturating_mul(2)));
        let columns = volume([channels, tall, wide]);
        dense::check_size(self.labels.len().max(1), columns)?;
        let inside = (0..volume(self.shape)).map(|pixel| {
            let (channel, y, x) = (pixel / (height * width), pixel / width % height, pixel % width);
            (channel * tall + y + border) * wide + x + border
        });
        let mask = Mask::new(inside, columns)?;

        let mut rows = vec![0_u8; self.labels.len() * columns];
        let images = self.pixels.chunks(volume(self.shape));
        for (position, (row, image)) in rows.chunks_mut(columns).zip(images).enumerate() {
            Purpose::Frames.stream(seed, position).fill(row);
            mask.hidden().iter().zip(image).for_each(|(&column, &pixel)| row[column] = pixel);
        }
        let pixel = |row, column| f64::from(rows[row * columns + column]);
        Ok((Mat::from_fn(self.labels.len(), columns, pixel), mask))
    }
}

fn volume(shape: [usize; 3]) -> usize {
    shape.into_iter().fold(1, usize::saturating_mul)
}
