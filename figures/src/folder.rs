//! The images in a folder that the user names.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use feature_ntk::data::Images;
use flate2::read::MultiGzDecoder;

#[derive(Clone, Debug)]
pub(crate) struct Folder {
    pub(crate) title: String,
    pub(crate) images: Arc<Images>,
    /// The paper's width of the noise frame for this kind of image.
    pub(crate) border: usize,
    /// The paper's two classes for this kind of image.
    pub(crate) pair: [u8; 2],
}

impl Folder {
    /// Reads `TITLE=FOLDER`.
    pub(crate) fn from_argument(argument: &str) -> Result<Self, String> {
        let (title, path) = argument.split_once('=').ok_or("write TITLE=FOLDER")?;
        let images = read(Path::new(path)).map_err(|error| format!("{error:#}"))?;
        Ok(Self::new(title, images))
    }

    pub(crate) fn new(title: &str, images: Images) -> Self {
        // Cats against ships in colour, and otherwise 1 against 7.
        let (border, pair) = if images.shape()[0] == 3 { (8, [3, 8]) } else { (10, [1, 7]) };
        Self { title: title.into(), images: Arc::new(images), border, pair }
    }

    /// The labels that occur, in rising order. A folder may hold only some classes of its data set.
    pub(crate) fn classes(&self) -> Vec<u8> {
        Vec::from_iter(BTreeSet::from_iter(self.images.labels().iter().copied()))
    }

    pub(crate) fn pair_name(&self) -> String {
        format!("class {} or {}", self.pair[0], self.pair[1])
    }

    /// The channels, height and width of an image with its frame.
    pub(crate) fn framed_shape(&self) -> [usize; 3] {
        let [channels, height, width] = self.images.shape();
        [channels, height + 2 * self.border, width + 2 * self.border]
    }
}

fn read(folder: &Path) -> Result<Images> {
    let file = |name: &str| contents(folder, name);
    if let Some(images) = file("train-images-idx3-ubyte")? {
        let labels =
            file("train-labels-idx1-ubyte")?.context("train-labels-idx1-ubyte is missing")?;
        return Ok(Images::from_idx(&images, &labels)?);
    }
    if let Some(text) = file("mnist_5k.csv")? {
        return read_csv(&text).context("cannot read mnist_5k.csv");
    }
    let batches = (1..=5).filter_map(|batch| file(&format!("data_batch_{batch}.bin")).transpose());
    let batches = batches.collect::<Result<Vec<_>>>()?;
    if batches.is_empty() {
        bail!("found no train-images-idx3-ubyte, mnist_5k.csv or data_batch_1.bin, plain or .gz");
    }
    Ok(Images::from_cifar(&batches.concat())?)
}

/// The bytes of a file, or of its gzipped twin, if either is there.
fn contents(folder: &Path, name: &str) -> Result<Option<Vec<u8>>> {
    let (plain, packed) = (folder.join(name), folder.join(format!("{name}.gz")));
    let bytes = if plain.exists() {
        fs::read(plain)
    } else if packed.exists() {
        let mut bytes = Vec::new();
        let unpack = |file| MultiGzDecoder::new(file).read_to_end(&mut bytes);
        fs::File::open(packed).and_then(unpack).map(|_| bytes)
    } else {
        return Ok(None);
    };
    bytes.map(Some).with_context(|| format!("cannot read {name}"))
}

/// Rows of 28 × 28 pixels and then a label.
fn read_csv(text: &[u8]) -> Result<Images> {
    let (mut pixels, mut labels) = (Vec::new(), Vec::new());
    for row in csv::ReaderBuilder::new().has_headers(false).from_reader(text).deserialize() {
        let mut row: Vec<u8> = row?;
        labels.extend(row.pop());
        pixels.extend(row);
    }
    Ok(Images::new([1, 28, 28], pixels, labels)?)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn each_layout_is_found_plain_or_packed() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Folder::from_argument(&format!("title={}", folder.path().display()));
        let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
        assert!(open().unwrap_err().contains("found no"));

        write("data_batch_1.bin", &[3; 3073]);
        write("data_batch_2.bin", &[8; 3073]);
        let cifar = open().unwrap();
        assert_eq!((cifar.images.labels(), cifar.border, cifar.pair), (&[3, 8][..], 8, [3, 8]));

        let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        writeln!(packed, "{}7", "255,".repeat(784)).unwrap();
        write("mnist_5k.csv.gz", &packed.finish().unwrap());
        assert_eq!(open().unwrap().images.labels(), [7]);

        write("train-images-idx3-ubyte", &[0, 0, 8, 3, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 9]);
        assert!(open().unwrap_err().contains("is missing"));
        write("train-labels-idx1-ubyte", &[0, 0, 8, 1, 0, 0, 0, 1, 4]);
        assert_eq!(open().unwrap().images.labels(), [4]);
    }
}
