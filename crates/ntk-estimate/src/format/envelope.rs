//! What every saved file of qntk has around its record: a magic number, the format version
//! (u32, little-endian), the record in postcard, and a CRC-32 (little-endian) of all before it.

use serde::{Deserialize, Serialize};

/// Why bytes hold no record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// They begin with another magic number.
    Foreign,
    /// They have this format version, which a later release wrote.
    Newer(u32),
    /// They were cut short or altered, as this clause says.
    Damaged(&'static str),
}

const UNREADABLE: Fault = Fault::Damaged("its record cannot be read");

/// The inside of a file whose checksum is right.
#[derive(Clone, Copy, Debug)]
pub struct Opened<'a> {
    /// The format version, which says what type the record has.
    pub version: u32,
    body: &'a [u8],
}

/// A record as the bytes of a file.
///
/// # Errors
/// If postcard cannot encode it.
pub fn seal(magic: &[u8; 8], version: u32, record: &impl Serialize) -> postcard::Result<Vec<u8>> {
    let mut bytes = postcard::to_extend(record, [&magic[..], &version.to_le_bytes()].concat())?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

/// Checks a file of any version from 1 to `newest`.
///
/// # Errors
/// What is wrong with it.
pub fn open<'a>(magic: &[u8; 8], newest: u32, bytes: &'a [u8]) -> Result<Opened<'a>, Fault> {
    const CUT_SHORT: Fault = Fault::Damaged("it is cut short");
    let Some(rest) = bytes.strip_prefix(magic) else {
        let is_stump = !bytes.is_empty() && magic.starts_with(bytes);
        return Err(if is_stump { CUT_SHORT } else { Fault::Foreign });
    };
    let (version, rest) = rest.split_first_chunk().ok_or(CUT_SHORT)?;
    let version = u32::from_le_bytes(*version);
    if version > newest {
        return Err(Fault::Newer(version));
    }
    let (body, checksum) = rest.split_last_chunk().ok_or(CUT_SHORT)?;
    let checked = &bytes[..bytes.len() - checksum.len()];
    if version == 0 || crc32fast::hash(checked) != u32::from_le_bytes(*checksum) {
        return Err(Fault::Damaged("its checksum is wrong, so it was cut short or altered"));
    }
    Ok(Opened { version, body })
}

impl<'a> Opened<'a> {
    /// The record, and the list that may follow it.
    pub(crate) fn record_and_list<T: Deserialize<'a>, U: Deserialize<'a>>(
        &self,
    ) -> Result<(T, Vec<U>), Fault> {
        match postcard::take_from_bytes(self.body) {
            Ok((record, [])) => Ok((record, Vec::new())),
            Ok((record, body)) => Ok((record, Self { body, ..*self }.record()?)),
            Err(_) => Err(UNREADABLE),
        }
    }

    /// The record, which must take up all the bytes.
    ///
    /// # Errors
    /// [`Fault::Damaged`].
    pub fn record<T: Deserialize<'a>>(&self) -> Result<T, Fault> {
        match postcard::take_from_bytes(self.body) {
            Ok((record, [])) => Ok(record),
            Ok(_) => Err(Fault::Damaged("bytes follow its record")),
            Err(_) => Err(UNREADABLE),
        }
    }
}
