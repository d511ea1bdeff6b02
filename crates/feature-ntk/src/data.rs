//! The paper's data: a synthetic model, and images in frames of noise.
//!
//! ```
//! use feature_ntk::data::Images;
//!
//! let images = Images::new([1, 2, 2], vec![10, 20, 30, 40], vec![7])?;
//! let (inputs, mask) = images.framed(1, 0)?;
//! assert_eq!(mask.hidden(), [5, 6, 9, 10]); // the middle of a 4 × 4 picture
//! assert_eq!(inputs[(0, 9)], 30.0);
//! # Ok::<(), feature_ntk::Error>(())
//! ```

mod formats;
mod images;
mod synthetic;

pub use images::Images;
pub use synthetic::Synthetic;
