//! A place in a text, with its line.

use crate::error::Result;
use crate::limits;

/// Reads a text from left to right. Lines may end in LF, CRLF or CR.
#[derive(Clone, Copy)]
pub(crate) struct Scanner<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Scanner<'a> {
    /// Starts after any byte-order mark.
    pub(crate) fn new(text: &'a str) -> Result<Self> {
        limits::BYTES.check(text.len(), 1)?;
        Ok(Self { rest: text.trim_start_matches('\u{feff}'), line: 1 })
    }

    pub(crate) fn line(&self) -> usize {
        self.line
    }

    pub(crate) fn rest(&self) -> &'a str {
        self.rest
    }

    pub(crate) fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    /// The text passed since `start`.
    pub(crate) fn since(&self, start: Self) -> &'a str {
        &start.rest[..start.rest.len() - self.rest.len()]
    }

    /// Passes so many bytes.
    pub(crate) fn take(&mut self, length: usize) -> &'a str {
        let bytes = self.rest.as_bytes();
        let ends_line = |&at: &usize| {
            bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
        };
        self.line += (0..length).filter(ends_line).count();
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    pub(crate) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        // Nearly all text is ASCII, which needs no decoding.
        let ascii =
            self.rest.bytes().take_while(|&byte| byte.is_ascii() && wanted(byte.into())).count();
        let others = match self.rest.as_bytes().get(ascii) {
            Some(byte) if !byte.is_ascii() => self.rest[ascii..]
                .chars()
                .take_while(|&next| wanted(next))
                .map(char::len_utf8)
                .sum(),
            _ => 0,
        };
        self.take(ascii + others)
    }

    /// Passes all up to the line's end.
    pub(crate) fn take_line(&mut self) -> &'a str {
        self.take_while(|character| !matches!(character, '\n' | '\r'))
    }

    /// Passes `prefix`, if it comes next.
    pub(crate) fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest.starts_with(prefix);
        if found {
            self.take(prefix.len());
        }
        found
    }

    /// Passes a string in single or double quotes and gives its inside, if it closes on this line.
    pub(crate) fn take_quoted(&mut self) -> Option<&'a str> {
        let mark = self.peek().filter(|mark| matches!(mark, '"' | '\''))?;
        self.take(1);
        let inside = self.take_while(|next| next != mark && !matches!(next, '\n' | '\r'));
        (self.peek() == Some(mark)).then(|| self.take(1)).map(|_| inside)
    }

    /// Passes the digits, points and exponent of an unsigned decimal number.
    pub(crate) fn take_decimal(&mut self) -> &'a str {
        let start = *self;
        self.take_while(|next| next.is_ascii_digit() || matches!(next, '.' | '_'));
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] =
            self.rest.as_bytes()
        {
            self.take(2);
            self.take_while(|next| next.is_ascii_digit());
        }
        self.since(start)
    }
}

/// The finite value of a decimal number, whose digits may be grouped by underscores.
pub(crate) fn decimal(text: &str) -> Option<f64> {
    let value = text.parse().or_else(|_| text.replace('_', "").parse());
    value.ok().filter(|value: &f64| value.is_finite())
}
