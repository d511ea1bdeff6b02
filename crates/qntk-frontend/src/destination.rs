//! Files that appear whole or not at all.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, Write};
#[cfg(unix)]
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// The capacity of a pipe on Linux, and enough that a large matrix takes few system calls.
const BUFFER_BYTES: usize = 1 << 16;

/// Who may read a file that is written.
#[derive(Clone, Copy, PartialEq)]
enum Readers {
    /// Those of the file that it replaces, or else those whom the user's umask lets in.
    Usual,
    Owner,
}

/// A path that was found writable before the work began.
#[derive(Clone, Debug)]
pub struct Destination {
    /// As the user gave it.
    path: PathBuf,
    /// With links followed, so that a link stays a link.
    pub(crate) target: PathBuf,
}

impl Destination {
    /// Checks `path`, which must be none of the files in `taken`, and adds it to them.
    pub fn new(path: &Path, taken: &mut Vec<PathBuf>) -> Result<Self> {
        let checked = || {
            let destination = Self { path: path.into(), target: resolve(path)? };
            ensure!(
                !taken.contains(&destination.target),
                "the command also reads or writes that file; choose another name"
            );
            destination.check()?;
            Ok(destination)
        };
        let destination = checked().with_context(|| format!("cannot write {}", path.display()))?;
        taken.push(destination.target.clone());
        Ok(destination)
    }

    /// The path as the user gave it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder of the file, unless it is a pipe or a device.
    pub fn folder(&self) -> Option<&Path> {
        self.target.parent().filter(|_| !self.is_stream())
    }

    fn check(&self) -> Result<()> {
        if let Ok(metadata) = fs::metadata(&self.target) {
            ensure!(!metadata.is_dir(), "it is a folder; name a file in it");
            ensure!(!metadata.permissions().readonly(), "it is read-only; choose another name");
        }
        if !self.is_stream() {
            self.draft(Readers::Owner).map_err(|error| error.kind()).map_err(|kind| {
                anyhow::anyhow!("its folder takes no new file ({kind}); choose another folder")
            })?;
        }
        Ok(())
    }

    /// Whether the path is a pipe or a device, which must be written to and never replaced.
    fn is_stream(&self) -> bool {
        fs::metadata(&self.target).is_ok_and(|metadata| !metadata.is_file())
    }

    /// A hidden file beside the target, removed when dropped. Its name is short, as the target's
    /// may already be the longest that the folder takes.
    fn draft(&self, readers: Readers) -> io::Result<NamedTempFile> {
        let folder = self.target.parent().unwrap_or(Path::new("."));
        let mut options = OpenOptions::new();
        options.write(true).create_new(true);
        #[cfg(unix)]
        if readers == Readers::Owner {
            options.mode(0o600);
        }
        let create = |path: &Path| options.open(path);
        tempfile::Builder::new().prefix(".qntk-").suffix(".part").make_in(folder, create)
    }

    /// Writes the file. If anything fails, an earlier file of that name is left as it was.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.write_for(Readers::Usual, fill)
    }

    /// The same for a checkpoint or a predictor. They give the training rows away, so only their
    /// owner may read them.
    pub fn write_privately(&self, bytes: &[u8]) -> Result<()> {
        self.write_for(Readers::Owner, |out| out.write_all(bytes))
    }

    fn write_for(
        &self,
        readers: Readers,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let write = || {
            if self.is_stream() {
                return buffered(OpenOptions::new().write(true).open(&self.target)?, fill);
            }
            let draft = self.draft(readers)?;
            if let (Readers::Usual, Ok(earlier)) = (readers, fs::metadata(&self.target)) {
                draft.as_file().set_permissions(earlier.permissions())?;
            }
            buffered(draft.as_file(), fill)?;
            draft.as_file().sync_all()?;
            draft.persist(&self.target).map(drop).map_err(|failure| failure.error)
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Lets `fill` write to a `sink` through a buffer.
pub fn buffered(
    sink: impl Write,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(BUFFER_BYTES, sink);
    fill(&mut writer)?;
    writer.flush()
}

/// The one absolute name of a file, which need not exist.
fn resolve(path: &Path) -> Result<PathBuf> {
    if let Ok(existing) = path.canonicalize() {
        return Ok(existing);
    }
    let ends_as_folder = path.to_string_lossy().ends_with(std::path::is_separator);
    let name =
        path.file_name().filter(|_| !ends_as_folder).context("it names a folder; name a file")?;
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let absolute = folder.canonicalize().ok().filter(|folder| folder.is_dir());
    let missing = || format!("there is no folder {}; create it first", folder.display());
    let target = absolute.with_context(missing)?.join(name);
    match fs::symlink_metadata(&target) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(target),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_leaves_the_earlier_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kernel.csv");
        let destination = Destination::new(&path, &mut Vec::new()).unwrap();
        destination.write(|out| out.write_all(b"earlier")).unwrap();

        let failure = destination.write(|out| {
            out.write_all(&[b'x'; 1 << 20])?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(format!("{:#}", failure.unwrap_err()).contains("kernel.csv: no storage space"));
        assert_eq!(fs::read(&path).unwrap(), b"earlier");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
