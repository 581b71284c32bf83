//! Splits a stretch of text into rows of cells, with simd-csv wherever that surely agrees with `split`.

use memchr::memchr;
use simd_csv::{ZeroCopyByteRecord, ZeroCopyReaderBuilder};

use super::split::{self, Dialect, Record, Window};
use crate::error::Result;
use crate::limits;

/// Starting the fast tokeniser again costs about as much as splitting a few records slowly.
const RESTARTS: usize = 16;
const FAST_BUFFER_BYTES: usize = 16 << 10;

/// Where a cell's bytes are: in the window or, past its end, among the chunk's own.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    end: u32,
}

/// Records that need a word, by their index in the chunk.
#[derive(Default)]
pub struct Remarks {
    /// No cell has a value. These are not among the rows. True where the line is not simply empty.
    pub blank: Vec<(usize, bool)>,
    /// Fewer cells than usual.
    pub short: Vec<usize>,
    /// More cells than usual.
    pub long: Vec<usize>,
    /// Quotes that were not well formed.
    pub repaired: Vec<usize>,
}

/// What a file's records are expected to be like.
#[derive(Clone, Copy)]
pub struct Shape {
    /// How cells are written.
    pub dialect: Dialect,
    /// The usual number of cells.
    pub width: usize,
}

/// The records that start in one stretch of a window.
pub struct Chunk<'a> {
    text: &'a [u8],
    unescaped: Vec<u8>,
    width: usize,
    /// `width` cells for each row.
    spans: Vec<Span>,
    /// Values past `width`: column, row and place.
    overflow: Vec<(usize, usize, Span)>,
    /// How many cells the text itself held.
    pub stored_cells: usize,
    /// How many records there were, blank ones included.
    pub records: usize,
    /// Where the first record that is not here starts.
    pub end: usize,
    /// Records that need a word.
    pub remarks: Remarks,
}

impl<'a> Chunk<'a> {
    /// Splits the whole records that start from `start` up to `stop`.
    pub fn split(window: Window<'a>, start: usize, stop: usize, shape: Shape) -> Result<Self> {
        let mut chunk = Self {
            text: window.bytes,
            unescaped: Vec::new(),
            width: shape.width,
            spans: Vec::with_capacity(stop.saturating_sub(start) / 6),
            overflow: Vec::new(),
            stored_cells: 0,
            records: 0,
            end: start,
            remarks: Remarks::default(),
        };
        let dialect = shape.dialect;
        let mut restarts = if dialect.backslash || dialect.padded { 0 } else { RESTARTS };
        let mut record = Record::default();
        while chunk.end < stop {
            if restarts > 0 {
                restarts -= 1;
                chunk.split_fast(stop, dialect);
                if chunk.end >= stop {
                    break;
                }
            }
            let Some(next) = split::record(window, chunk.end, dialect, Some(shape.width), &mut record) else { break };
            chunk.add_record(&record)?;
            chunk.end = next;
        }
        Ok(chunk)
    }

    /// Takes records for as long as they are regular: full, well quoted, not blank, and ended by LF or CRLF.
    fn split_fast(&mut self, stop: usize, dialect: Dialect) {
        let text = self.text;
        // simd-csv knows no other line end, so it is shown nothing past a lone CR.
        let near = &text[..text.len().min(stop + FAST_BUFFER_BYTES)];
        let base = self.end;
        let lone_return = memchr::memchr_iter(b'\r', &near[base..]).find(|at| near.get(base + at + 1) != Some(&b'\n'));
        let near = &near[..lone_return.map_or(near.len(), |at| base + at)];
        let mut builder = ZeroCopyReaderBuilder::with_capacity(FAST_BUFFER_BYTES);
        builder.delimiter(dialect.delimiter).quote(dialect.quote).has_headers(false).flexible(true);
        let mut reader = builder.from_reader(&near[base..]);
        let has_quotes = memchr(dialect.quote, &near[base..]).is_some();
        while self.end < stop {
            // It passes over empty lines and a byte-order mark in silence, which would put our offsets out.
            if matches!(near[self.end..], [] | [b'\n' | b'\r', ..] | [0xef, 0xbb, 0xbf, ..]) {
                return;
            }
            let Ok(Some(record)) = reader.read_byte_record() else { return };
            let end = self.end + record.as_slice().len();
            let next = match near[end..] {
                [b'\n', ..] => end + 1,
                [b'\r', b'\n', ..] => end + 2,
                _ => return,
            };
            let (spans, unescaped) = (self.spans.len(), self.unescaped.len());
            let quote = (has_quotes && memchr(dialect.quote, record.as_slice()).is_some()).then_some(dialect.quote);
            if record.len() != self.width || self.add_regular(&record, quote).is_none() || self.is_blank_from(spans) {
                self.spans.truncate(spans);
                self.unescaped.truncate(unescaped);
                return;
            }
            self.stored_cells += self.width;
            self.records += 1;
            self.end = next;
        }
    }

    #[inline]
    fn add_regular(&mut self, record: &ZeroCopyByteRecord<'_>, quote: Option<u8>) -> Option<()> {
        let mut start = self.end as u32;
        let mut place = |cell: &[u8]| {
            let span = Span { start, end: start + cell.len() as u32 };
            start = span.end + 1;
            span
        };
        let Some(quote) = quote else {
            // A range tells `extend` its length, which the record's own iterator does not.
            self.spans.extend((0..record.len()).map(|column| place(record.get(column).unwrap_or_default())));
            return Some(());
        };
        for cell in record.iter() {
            let span = place(cell);
            let span = match cell {
                [first, inner @ .., last] if *first == quote && *last == quote => match memchr(quote, inner) {
                    None => Span { start: span.start + 1, end: span.end - 1 },
                    Some(_) => self.unescape(inner, quote)?,
                },
                _ => memchr(quote, cell).is_none().then_some(span)?,
            };
            self.spans.push(span);
        }
        Some(())
    }

    fn unescape(&mut self, mut inner: &[u8], quote: u8) -> Option<Span> {
        let start = self.own_end();
        while let Some(at) = memchr(quote, inner) {
            self.unescaped.extend_from_slice(&inner[..=at]);
            inner = inner[at + 1..].strip_prefix(&[quote])?;
        }
        self.unescaped.extend_from_slice(inner);
        Some(Span { start, end: self.own_end() })
    }

    fn own_end(&self) -> u32 {
        (self.text.len() + self.unescaped.len()) as u32
    }

    #[inline]
    fn is_blank_from(&self, first: usize) -> bool {
        self.spans[first..].iter().all(|&span| is_blank(self.bytes(span)))
    }

    fn add_record(&mut self, record: &Record) -> Result<()> {
        let (index, row, count) = (self.records, self.rows(), record.cells().len());
        self.records += 1;
        self.stored_cells += count;
        // In a file of one column, `""` is how a missing value is written.
        if record.cells().all(is_blank) && (self.width > 1 || record.quoted == 0) {
            self.remarks.blank.push((index, count > 1));
            return Ok(());
        }
        limits::check_shape(row + 1, count.max(self.width), self.stored_cells)?;
        for (column, cell) in record.cells().enumerate() {
            limits::check_cell(cell.len())?;
            let start = self.own_end();
            self.unescaped.extend_from_slice(cell);
            let span = Span { start, end: self.own_end() };
            if column < self.width {
                self.spans.push(span);
            } else if !is_blank(cell) {
                self.overflow.push((column, row, span));
            }
        }
        self.spans.resize((row + 1) * self.width, Span::default());
        for (applies, list) in [
            (count < self.width, &mut self.remarks.short),
            (count > self.width, &mut self.remarks.long),
            (record.repaired, &mut self.remarks.repaired),
        ] {
            list.extend(applies.then_some(index));
        }
        Ok(())
    }

    #[inline]
    fn bytes(&self, span: Span) -> &[u8] {
        let (start, end) = (span.start as usize, span.end as usize);
        match start.checked_sub(self.text.len()) {
            None => &self.text[start..end],
            Some(own) => &self.unescaped[own..end - self.text.len()],
        }
    }

    /// The number of rows, without blank records.
    pub fn rows(&self) -> usize {
        self.spans.len() / self.width
    }

    /// The cells of one column, empty where a row is short.
    #[inline]
    pub fn column(&self, column: usize) -> impl Iterator<Item = &[u8]> + Clone {
        self.spans.chunks_exact(self.width).map(move |row| self.bytes(row[column]))
    }

    /// Values past the usual width: column, row and text.
    pub fn overflow(&self) -> impl Iterator<Item = (usize, usize, &[u8])> {
        self.overflow.iter().map(|&(column, row, span)| (column, row, self.bytes(span)))
    }
}

/// Whether a cell holds nothing but spaces.
#[inline]
pub fn is_blank(cell: &[u8]) -> bool {
    cell.iter().all(u8::is_ascii_whitespace)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_tokeniser_changes_nothing() {
        let mut random = fastrand::Rng::with_seed(2);
        let parts =
            ["a", "bc", ",", ",", "\"", "\"\"", "\n", "\n", "\r\n", "\r", " ", "\"x,y\"", "\u{feff}", "1,2\n", "é"];
        for _ in 0..30_000 {
            let text: String = (0..random.usize(..24)).map(|_| parts[random.usize(..parts.len())]).collect();
            let window = Window { bytes: text.as_bytes(), is_last: true };
            let shape = Shape { dialect: Dialect::plain(b','), width: 2 };
            let chunk = Chunk::split(window, 0, text.len(), shape).unwrap();
            let (mut at, mut record, mut expected) = (0, Record::default(), Vec::new());
            while at < text.len() {
                at = split::record(window, at, shape.dialect, Some(2), &mut record).unwrap();
                if !record.cells().all(is_blank) {
                    expected.push([0, 1].map(|column| record.cells().nth(column).unwrap_or_default().to_vec()));
                }
            }
            let rows: Vec<_> = chunk.column(0).zip(chunk.column(1)).map(|(a, b)| [a.to_vec(), b.to_vec()]).collect();
            assert_eq!(rows, expected, "{text:?}");
        }
    }
}
