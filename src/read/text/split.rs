//! Splits one record into cells. This defines what a text file means; `chunk` only gets the same answer sooner.
//!
//! No tokeniser that we know copes with a stray quote without merging rows, so a record whose quotes are not well
//! formed is split again on its own line, in each way that people get quoting wrong, until it has the usual width.
//! The result depends only on the bytes from the record's start, never on where a buffer ends.

use std::ops::Range;

use crate::limits;

/// The delimiter of a file with one column. It is never part of UTF-8.
pub const NO_DELIMITER: u8 = 0xff;
/// How many of a line's opening quotes are tried as the stray one.
const STRAY_CANDIDATES: usize = 16;
/// How far a cell with unescaped quotes may reach past its line.
const SLOPPY_CELL_BYTES: usize = 16 << 10;
/// And over how many lines, which bounds the cost of a file whose every line is like that.
const SLOPPY_CELL_LINES: usize = 16;

/// How a file writes its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// Between cells.
    pub delimiter: u8,
    /// Around cells.
    pub quote: u8,
    /// A backslash escapes a quote, a delimiter or itself.
    pub backslash: bool,
    /// Spaces before a cell are padding. Where space is the delimiter, a run of them is one.
    pub padded: bool,
}

impl Dialect {
    /// RFC 4180 with this delimiter.
    pub fn plain(delimiter: u8) -> Self {
        Self { delimiter, quote: b'"', backslash: false, padded: false }
    }
}

/// Text that has been read so far.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    /// UTF-8, though it may end within a character.
    pub bytes: &'a [u8],
    /// Whether the file ends here too.
    pub is_last: bool,
}

/// The cells of a record, without their quotes and escapes.
#[derive(Default)]
pub struct Record {
    bytes: Vec<u8>,
    cells: Vec<Range<usize>>,
    /// How many cells were quoted.
    pub quoted: usize,
    /// Whether its quotes were not well formed.
    pub repaired: bool,
}

impl Record {
    /// The cells.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &[u8]> + DoubleEndedIterator + Clone {
        self.cells.iter().map(|range| &self.bytes[range.clone()])
    }
}

/// What a quote inside a quoted cell may mean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Inner {
    /// It is doubled, or it ends the cell.
    Strict,
    /// It may also stand for itself.
    DoubledOrBare,
    /// The same, but those that stand for themselves come in pairs, so the second of a pair ends no cell.
    Paired,
    /// It is never doubled.
    Bare,
}

#[derive(Clone, Copy)]
struct Rules {
    dialect: Dialect,
    inner: Inner,
    /// Which opening quote of the record is only a character.
    stray: Option<usize>,
}

enum Stop {
    /// The window ends first.
    Short,
    /// The quotes break the rules.
    Malformed,
}

/// Splits the record at `start`, and gives the start of the next, or `None` if the window ends too soon to tell.
/// `width` is the usual number of cells, where that is known.
pub fn record(
    window: Window<'_>,
    start: usize,
    dialect: Dialect,
    width: Option<usize>,
    out: &mut Record,
) -> Option<usize> {
    let strict = Rules { dialect, inner: Inner::Strict, stray: None };
    out.repaired = false;
    match split(window, start, strict, out) {
        Ok(next) => return Some(next),
        Err(Stop::Short) => return None,
        Err(Stop::Malformed) => out.repaired = true,
    }
    let reach = start + SLOPPY_CELL_BYTES;
    if window.bytes.len() < reach && !window.is_last {
        return None;
    }
    let line = Window { bytes: &window.bytes[..next_line(window, start)?], is_last: true };
    let sloppy = Rules { inner: Inner::DoubledOrBare, ..strict };
    let mut fits = |window, rules| {
        split(window, start, rules, out).ok().filter(|_| width.is_none_or(|width| out.cells.len() == width))
    };
    let escaped = Rules { dialect: Dialect { backslash: true, ..dialect }, ..strict };
    let strays = (0..STRAY_CANDIDATES).map(|stray| Rules { stray: Some(stray), ..strict });
    let [paired, bare] = [Inner::Paired, Inner::Bare].map(|inner| Rules { inner, ..strict });
    let mut repairs = [escaped, sloppy, paired, bare].into_iter().chain(strays);
    let near = || {
        let bytes = &window.bytes[start..reach.min(window.bytes.len())];
        let end = memchr::memchr2_iter(b'\n', b'\r', bytes).nth(SLOPPY_CELL_LINES).map_or(reach, |at| start + at + 1);
        if end < window.bytes.len() { Window { bytes: &window.bytes[..end], is_last: false } } else { window }
    };
    let repaired = repairs.find_map(|rules| fits(line, rules)).or_else(|| fits(near(), sloppy));
    repaired.or_else(|| split(line, start, sloppy, out).ok()).or_else(|| {
        let unquoted = Rules { dialect: Dialect { quote: NO_DELIMITER, ..dialect }, ..strict };
        split(line, start, unquoted, out).ok()
    })
}

/// The start of the line after the one at `start`.
pub fn next_line(window: Window<'_>, start: usize) -> Option<usize> {
    let end = memchr::memchr2(b'\n', b'\r', &window.bytes[start..]).map_or(window.bytes.len(), |at| start + at);
    after_line_end(window, end).ok()
}

fn after_line_end(window: Window<'_>, end: usize) -> Result<usize, Stop> {
    match window.bytes[end..] {
        [] | [b'\r'] if !window.is_last => Err(Stop::Short),
        [] => Ok(end),
        [b'\r', b'\n', ..] => Ok(end + 2),
        _ => Ok(end + 1),
    }
}

fn split(window: Window<'_>, start: usize, rules: Rules, out: &mut Record) -> Result<usize, Stop> {
    let (text, Dialect { delimiter, quote, padded, .. }) = (window.bytes, rules.dialect);
    out.bytes.clear();
    out.cells.clear();
    out.quoted = 0;
    let (mut at, mut opened) = (start, 0);
    loop {
        let cell_start = out.bytes.len();
        let spaces = if delimiter == b' ' && !padded { 0 } else { count_spaces(&text[at..]) };
        let opens = text.get(at + spaces) == Some(&quote);
        if opens && rules.stray != Some(opened) {
            at = quoted(window, at + spaces + 1, rules, &mut out.bytes)?;
            out.quoted += 1;
        } else {
            at = unquoted(text, if padded { at + spaces } else { at }, rules.dialect, &mut out.bytes);
        }
        opened += usize::from(opens);
        out.cells.push(cell_start..out.bytes.len());
        if text.get(at) != Some(&delimiter) {
            return after_line_end(window, at);
        }
        // One cell past the limit is enough for the caller to refuse the file.
        if out.cells.len() > limits::COLUMNS {
            return next_line(window, at).ok_or(Stop::Short);
        }
        at += 1;
    }
}

fn count_spaces(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte == b' ').count()
}

fn is_escape(text: &[u8], at: usize, dialect: Dialect) -> bool {
    let escapable = |next: &u8| [dialect.quote, dialect.delimiter, b'\\'].contains(next);
    dialect.backslash && text[at] == b'\\' && text.get(at + 1).is_some_and(escapable)
}

fn unquoted(text: &[u8], mut at: usize, dialect: Dialect, out: &mut Vec<u8>) -> usize {
    while at < text.len() && ![dialect.delimiter, b'\n', b'\r'].contains(&text[at]) {
        at += usize::from(is_escape(text, at, dialect));
        out.push(text[at]);
        at += 1;
    }
    at
}

/// Reads from just after an opening quote to the delimiter or line end after the closing one.
fn quoted(window: Window<'_>, start: usize, rules: Rules, out: &mut Vec<u8>) -> Result<usize, Stop> {
    let (text, dialect) = (window.bytes, rules.dialect);
    let escape = if dialect.backslash { b'\\' } else { dialect.quote };
    // A quote that is not closed within the longest cell is a stray one.
    let reach = text.len().min(start + limits::CELL_BYTES + 1);
    let (mut at, mut in_pair) = (start, false);
    loop {
        let Some(found) = text.get(at..reach).and_then(|rest| memchr::memchr2(dialect.quote, escape, rest)) else {
            return Err(if window.is_last || reach < text.len() { Stop::Malformed } else { Stop::Short });
        };
        out.extend_from_slice(&text[at..at + found]);
        at += found;
        let doubled =
            text[at] == dialect.quote && text.get(at + 1) == Some(&dialect.quote) && rules.inner != Inner::Bare;
        if doubled || is_escape(text, at, dialect) {
            at += 1;
        } else if text[at] == dialect.quote {
            let after = at + 1 + if dialect.delimiter == b' ' { 0 } else { count_spaces(&text[at + 1..]) };
            if !in_pair && text.get(after).is_none_or(|next| [dialect.delimiter, b'\n', b'\r'].contains(next)) {
                return Ok(after);
            } else if rules.inner == Inner::Strict {
                return Err(Stop::Malformed);
            }
            in_pair = rules.inner == Inner::Paired && !in_pair;
        }
        out.push(text[at]);
        at += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(text: &str, width: usize) -> Vec<String> {
        let mut out = Record::default();
        record(Window { bytes: text.as_bytes(), is_last: true }, 0, Dialect::plain(b','), Some(width), &mut out)
            .unwrap();
        out.cells().map(|cell| String::from_utf8_lossy(cell).into()).collect()
    }

    #[test]
    fn well_formed_records() {
        assert_eq!(first("a,\"b,\"\"c\"\"\r\nd\",\r\nnext", 3), ["a", "b,\"c\"\r\nd", ""]);
        assert_eq!(first("5\" nail, \"x\" ,y\rnext", 3), ["5\" nail", "x", "y"]);
    }

    #[test]
    fn a_stray_quote_costs_no_cell_and_no_row() {
        assert_eq!(first("1,\"open,3\n4,5,6\n", 3), ["1", "\"open", "3"]);
        assert_eq!(first("1,\"open,\"x, y\"\n4,5,6\n", 3), ["1", "\"open", "x, y"]);
        assert_eq!(first("1,\"say \"hi\", ok\"\n", 2), ["1", "say \"hi\", ok"]);
        assert_eq!(first("\"Round 48\"\",\"oak\"\n", 2), ["Round 48\"", "oak"]);
        assert_eq!(first("\"say \\\"hi\\\"\",2\n", 2), ["say \"hi\"", "2"]);
    }
}
