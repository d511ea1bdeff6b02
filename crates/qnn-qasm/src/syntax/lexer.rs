//! Tokens.

use crate::error::{Error, Result, quote};
use crate::limits;
use crate::scanner::{Scanner, decimal};

/// Pragmas that leave the circuit as it is: what to measure, and that it is not to be compiled.
const IDLE_PRAGMAS: [&str; 2] = ["#pragma braket result ", "#pragma braket verbatim"];
/// What stands before the list of qubits in a pragma on amplitudes.
pub(crate) const AMPLITUDES: &str = "pragma qntk amplitudes ";
/// What stands before a channel and its list of qubits.
pub(crate) const NOISE: &str = "pragma qntk noise ";
/// The same as a comment, for files that programs without pragmas are to read too.
pub(crate) const NOISE_COMMENT: &str = "// @qntk noise ";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// An identifier or a keyword.
    Name,
    Integer(f64),
    Real(f64),
    /// `100ns`.
    Duration,
    /// `$4`.
    Physical(usize),
    /// A string, with its quotes.
    Quoted,
    Punctuation,
    /// A line that begins with [`AMPLITUDES`], [`NOISE`] or [`NOISE_COMMENT`].
    Pragma,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
    pub(super) line: usize,
}

fn starts_name(character: char) -> bool {
    character.is_alphabetic() || character == '_'
}

fn continues_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether the text is one identifier or keyword.
pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(starts_name)
        && text.chars().all(continues_name)
        && text.len() <= limits::NAME.most
}

pub(super) fn next_token<'a>(scanner: &mut Scanner<'a>) -> Result<Token<'a>> {
    skip_space(scanner)?;
    let (start, line) = (*scanner, scanner.line());
    let kind = match scanner.rest().as_bytes() {
        [] => Kind::End,
        [b'p' | b'/', ..]
            if [AMPLITUDES, NOISE, NOISE_COMMENT].iter().any(|start| scanner.eat(start)) =>
        {
            scanner.take_while(|next| !matches!(next, '\n' | '\r' | '/'));
            Kind::Pragma
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(scanner)?,
        [b'$', b'0'..=b'9', ..] => {
            scanner.take(1);
            Kind::Physical(
                scanner.take_while(|next| next.is_ascii_digit()).parse().unwrap_or(usize::MAX),
            )
        }
        [b'"' | b'\'', ..] => match scanner.take_quoted() {
            Some(_) => Kind::Quoted,
            None => return Err(Error::syntax(line, "the string has no closing quote")),
        },
        [b'-', b'>', ..]
        | [b'*', b'*', ..]
        | [b'&', b'&', ..]
        | [b'|', b'|', ..]
        | [b'<', b'<', ..]
        | [b'>', b'>', ..]
        | [b'=' | b'!' | b'<' | b'>', b'=', ..] => {
            scanner.take(2);
            Kind::Punctuation
        }
        [b';' | b',' | b'[' | b']' | b'(' | b')' | b'{' | b'}' | b'@' | b':', ..]
        | [b'+' | b'-' | b'*' | b'/' | b'%' | b'^' | b'=' | b'<' | b'>', ..]
        | [b'!' | b'~' | b'&' | b'|', ..] => {
            scanner.take(1);
            Kind::Punctuation
        }
        _ if scanner.rest().starts_with(starts_name) => {
            limits::NAME.check(scanner.take_while(continues_name).len(), line)?;
            Kind::Name
        }
        _ if scanner.eat("#pragma") => Kind::Name,
        _ => return Err(stray(scanner)),
    };
    Ok(Token { kind, text: scanner.since(start), line })
}

fn skip_space(scanner: &mut Scanner) -> Result<()> {
    loop {
        scanner.take_while(char::is_whitespace);
        if scanner.rest().starts_with(NOISE_COMMENT) {
            return Ok(());
        } else if scanner.eat("//") || IDLE_PRAGMAS.iter().any(|pragma| scanner.eat(pragma)) {
            scanner.take_line();
        } else if scanner.eat("/*") {
            let Some(length) = scanner.rest().find("*/") else {
                return Err(Error::syntax(scanner.line(), "the comment has no closing `*/`"));
            };
            scanner.take(length + 2);
        } else {
            return Ok(());
        }
    }
}

fn number(scanner: &mut Scanner) -> Result<Kind> {
    let (start, line) = (*scanner, scanner.line());
    let digits = scanner.take_decimal();
    let suffix = scanner.take_while(continues_name);
    let text = scanner.since(start);
    let in_radix = |radix| {
        let value = u64::from_str_radix(&suffix[1..].replace('_', ""), radix);
        value.ok().map(|value| Kind::Integer(value as f64))
    };
    let kind = match (digits, suffix) {
        (_, "") if digits.contains(['.', 'e', 'E']) => decimal(digits).map(Kind::Real),
        (_, "") => decimal(digits).map(Kind::Integer),
        (_, "im") => {
            let feature = format!("the complex number {}", quote(text));
            return Err(Error::unsupported(line, feature, "angles are real"));
        }
        (_, "dt" | "ns" | "us" | "µs" | "ms" | "s") => Some(Kind::Duration),
        ("0", _) if suffix.starts_with(['x', 'X']) => in_radix(16),
        ("0", _) if suffix.starts_with('o') => in_radix(8),
        ("0", _) if suffix.starts_with(['b', 'B']) => in_radix(2),
        _ => None,
    };
    let advice = if suffix.is_empty() { "" } else { "; a product needs `*`" };
    kind.ok_or_else(|| Error::syntax(line, format!("{} is no finite number{advice}", quote(text))))
}

fn stray(scanner: &Scanner) -> Error {
    let character = scanner.peek().unwrap_or_default();
    let advice = match character {
        '#' => "comments start with `//`",
        '\0' | '\u{fffd}' => "save the file as UTF-8 text",
        '−' | '–' | '“' | '”' | '‘' | '’' | '×' => "retype it as plain ASCII",
        _ => "it has no meaning in OpenQASM",
    };
    let (shown, code) = (quote(&character.to_string()), u32::from(character));
    Error::syntax(scanner.line(), format!("unexpected character {shown} (U+{code:04X}); {advice}"))
}
