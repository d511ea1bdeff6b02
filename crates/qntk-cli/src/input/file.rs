//! Files as bytes and as text.

use std::collections::hash_map::{Entry, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use bytesize::{ByteSize, MIB};
use qntk_frontend::Decoded;

/// The most bytes of a table, or of a checkpoint or predictor from a pipe.
pub(crate) const DATA_LIMIT: u64 = 1536 * MIB;
/// The most bytes of a circuit or an observable.
pub(crate) const SOURCE_LIMIT: u64 = 128 * MIB;

/// Whether the path stands for standard input.
pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// The path as messages show it.
pub(crate) fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

/// Whether the path names a regular file with these first bytes.
pub(super) fn starts_with(path: &Path, magic: &[u8; 4]) -> bool {
    let mut first = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut first)).is_ok()
        && first == *magic
}

/// What pipes have given, once they are [to be kept](keep_pipes).
static PIPES: OnceLock<Mutex<HashMap<PathBuf, Vec<u8>>>> = OnceLock::new();

/// From now on a pipe gives the same bytes each time, for a command that reads its files for several circuits.
pub(crate) fn keep_pipes() {
    PIPES.get_or_init(Mutex::default);
}

/// The whole of a file or a pipe.
pub(crate) fn bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let Some(pipes) = PIPES.get().filter(|_| is_stdin(path) || !path.is_file()) else {
        return read_whole(path, limit);
    };
    Ok(match pipes.lock().unwrap_or_else(PoisonError::into_inner).entry(path.into()) {
        Entry::Occupied(kept) => kept.get().clone(),
        Entry::Vacant(place) => place.insert(read_whole(path, limit)?).clone(),
    })
}

fn read_whole(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let cannot_read = || format!("cannot read {}", name(path));
    let (reader, size): (Box<dyn Read>, u64) = if is_stdin(path) {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path).with_context(cannot_read)?;
        let metadata = file.metadata().with_context(cannot_read)?;
        ensure!(!metadata.is_dir(), "{} is a folder; name a file in it", name(path));
        (Box::new(file), metadata.len())
    };
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.try_reserve(size as usize).with_context(cannot_read)?;
        reader.take(limit + 1).read_to_end(&mut bytes).with_context(cannot_read)?;
    }
    ensure!(
        size.max(bytes.len() as u64) <= limit,
        "{} is past the limit of {} for a file of its kind; check the name, or split the file",
        name(path),
        ByteSize(limit)
    );
    Ok(bytes)
}

/// The text, with `\n` for every line end.
pub(crate) fn decode(bytes: Vec<u8>, warnings: &mut Vec<String>) -> Result<String> {
    refuse_other_formats(&bytes)?;
    let Decoded { text, warning } = qntk_frontend::decode(&bytes)?;
    drop(bytes);
    warnings.extend(warning);
    Ok(if text.contains('\r') { unify_line_ends(text) } else { text })
}

fn unify_line_ends(text: String) -> String {
    let text = text.replace("\r\n", "\n");
    if text.contains('\r') { text.replace('\r', "\n") } else { text }
}

/// Names the format of a file that was surely given by mistake.
fn refuse_other_formats(bytes: &[u8]) -> Result<()> {
    const FORMATS: [(&[u8], &str); 7] = [
        (b"PK\x03\x04", "a zip archive, such as .xlsx or .npz; save the table as .csv or .npy"),
        (b"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as .csv"),
        (b"\x1f\x8b", "compressed with gzip; unpack it first"),
        (b"PAR1\x15", "a Parquet file; save the table as .csv or .npy"),
        (b"\x89HDF", "an HDF5 file; save the table as .csv or .npy"),
        (b"\x93NUMPY", "a NumPy array, where text is needed; check the order of the arguments"),
        (b"QISKIT", "a QPY file; export the circuit with qiskit.qasm3.dump"),
    ];
    match FORMATS.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        Some((_, what)) => bail!("it is {what}"),
        None => Ok(()),
    }
}
