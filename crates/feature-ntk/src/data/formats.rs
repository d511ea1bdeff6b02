//! The file formats of MNIST and CIFAR-10.

use super::Images;
use crate::{Error, Result};

/// A label, then three planes of 32 × 32 pixels.
const CIFAR_RECORD: usize = 1 + 3 * 32 * 32;
/// The code of that type in an IDX header.
const IDX_UNSIGNED_BYTE: u8 = 8;

impl Images {
    /// Reads an IDX file of images and one of labels, as MNIST and Fashion-MNIST come, once they
    /// are decompressed.
    ///
    /// # Errors
    /// [`Error::Format`] unless each file is exactly what its header says, and their counts agree.
    pub fn from_idx(images: &[u8], labels: &[u8]) -> Result<Self> {
        let ([count, height, width], pixels) = idx("IDX images", images)?;
        let ([labelled], labels) = idx("IDX labels", labels)?;
        if labelled != count {
            let problem = format!("there are {labelled} for {count} images; pair the right files");
            return Err(Error::Format { what: "IDX labels", problem });
        }
        Self::new([1, height, width], pixels.to_vec(), labels.to_vec())
    }

    /// Reads a batch of CIFAR-10's binary version, or several joined end to end.
    ///
    /// # Errors
    /// [`Error::Format`] unless the bytes are whole records with labels from 0 to 9.
    pub fn from_cifar(bytes: &[u8]) -> Result<Self> {
        const WHAT: &str = "CIFAR-10 batch";
        let fault = |problem| Err(Error::Format { what: WHAT, problem });
        refuse_gzip(WHAT, bytes)?;
        let (records, rest) = bytes.as_chunks::<CIFAR_RECORD>();
        if records.is_empty() || !rest.is_empty() {
            return fault(format!(
                "its {} bytes are not whole records of {CIFAR_RECORD}; \
                 use a complete .bin file of the binary version",
                bytes.len()
            ));
        }
        let labels: Vec<_> = records.iter().map(|record| record[0]).collect();
        if let Some(record) = labels.iter().position(|&label| label > 9) {
            let label = labels[record];
            return fault(format!("record {record} has the label {label}, and the last is 9"));
        }
        let pixels = records.iter().flat_map(|record| &record[1..]).copied().collect();
        Self::new([3, 32, 32], pixels, labels)
    }
}

/// The sizes and the values of an IDX array of unsigned bytes with `N` dimensions.
fn idx<'a, const N: usize>(what: &'static str, bytes: &'a [u8]) -> Result<([usize; N], &'a [u8])> {
    let fault = |problem| Error::Format { what, problem };
    refuse_gzip(what, bytes)?;
    let magic = [0, 0, IDX_UNSIGNED_BYTE, N as u8];
    let body = bytes.strip_prefix(&magic).ok_or_else(|| {
        fault(format!("the file must start with {magic:?}; check that it is the right one"))
    })?;
    let (header, values) = (body.split_at_checked(4 * N))
        .ok_or_else(|| fault("the file ends within its header; fetch it again".into()))?;
    let sizes = std::array::from_fn(|axis| u32::from_be_bytes(header.as_chunks().0[axis]) as usize);
    if sizes.into_iter().fold(1, usize::saturating_mul) != values.len() {
        let found = values.len();
        return Err(fault(format!(
            "the sizes are {sizes:?}, but {found} bytes follow; fetch it again"
        )));
    }
    Ok((sizes, values))
}

fn refuse_gzip(what: &'static str, bytes: &[u8]) -> Result<()> {
    if bytes.starts_with(&[0x1f, 0x8b]) {
        return Err(Error::Format { what, problem: "the file is gzipped; unpack it first".into() });
    }
    Ok(())
}
