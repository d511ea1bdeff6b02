use anyhow::{Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::UTF_8;

/// The detector is slow, so it is shown only so many of the lines that are not ASCII.
const SAMPLED_LINES: usize = 1000;

/// A NUL among so many first characters shows that a file is no text. Later ones may be padding.
const OPENING: usize = 8;

/// A web domain, which is how the detector is told to expect Windows-1252 of a few odd bytes.
const WESTERN_EUROPE: &[u8] = b"fr";

/// The text of a file.
#[derive(Debug)]
pub struct Decoded {
    /// It has no byte-order mark.
    pub text: String,
    /// Says so if the encoding is a guess.
    pub warning: Option<String>,
}

/// Reads UTF-8, UTF-16 with a byte-order mark, or an older encoding such as Windows-1252.
pub fn decode(bytes: &[u8]) -> Result<Decoded> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii());
    lines.take(SAMPLED_LINES).for_each(|line| _ = detector.feed(line, false));
    _ = detector.feed(b"\n", true);
    let (text, encoding, is_damaged) =
        detector.guess(Some(WESTERN_EUROPE), Utf8Detection::Allow).decode(bytes);

    let name = encoding.name();
    ensure!(!is_damaged, "it starts as {name} but is cut off or damaged; save it again");
    ensure!(
        !text.chars().take(OPENING).any(|character| character == '\0'),
        "it is not text, or is UTF-16 with no byte-order mark; check the name, or save it as UTF-8"
    );
    let warning = format!("it is not UTF-8, so it is read as {name}");
    let is_guess = encoding.output_encoding() != UTF_8;
    Ok(Decoded { text: text.into_owned(), warning: is_guess.then_some(warning) })
}
