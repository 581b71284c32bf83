//! Parses the rows of a text file in parallel, straight into typed columns.
//!
//! The text passes through in waves, so memory holds the columns and little else. Each wave is cut into chunks at
//! guessed record starts. A guess counts only if the chunk before it ends exactly there, and is otherwise parsed
//! again, so the result is that of one reader going through from the start.

use std::io::Read;

use arrow_array::ArrayRef;
use rayon::prelude::*;

use super::chunk::{Chunk, Remarks, Shape};
use super::split::{self, Window};
use crate::error::{ErrorKind, Result};
use crate::infer::parsed::{Parsed, Spelling};
use crate::limits;
use crate::read::layout::RowNumbers;
use crate::table::report::RowList;
use crate::table::text::{TextBuilder, Texts};
use crate::wording::bytes;

/// Enough chunks that threads seldom wait for one another, and few enough to stay in the processor's cache.
const CHUNKS_PER_THREAD: usize = 8;
/// The most that a wave holds, however many threads there are.
const WAVE_BYTES: usize = 32 << 20;
/// How many lines are tried for one that starts outside quotes.
const LINES_TRIED: usize = 200;

/// How to parse a column.
#[derive(Clone, Copy)]
pub enum Plan {
    /// Not at all.
    Skip,
    /// As text, dictionary-coded or not.
    Text(bool),
    /// Under the spelling that a sample suggested.
    Typed(Spelling),
}

/// A column being built.
pub enum Builder {
    /// It was not wanted, or a cell did not fit its spelling.
    Nothing,
    /// Text.
    Text(TextBuilder),
    /// Values.
    Typed(Parsed),
}

enum Piece {
    Nothing,
    Text(ArrayRef),
    Typed(Parsed),
}

impl Builder {
    fn new(plan: Plan) -> Self {
        match plan {
            Plan::Skip => Self::Nothing,
            Plan::Text(coded) => Self::Text(TextBuilder::new(coded)),
            Plan::Typed(spelling) => Self::Typed(Parsed::new(spelling)),
        }
    }

    fn parse<'a>(&self, cells: impl Iterator<Item = &'a [u8]> + Clone) -> Piece {
        match self {
            Self::Nothing => Piece::Nothing,
            Self::Typed(parsed) => Parsed::of(parsed.reading.spelling, cells).map_or(Piece::Nothing, Piece::Typed),
            Self::Text(whole) => {
                let mut part = TextBuilder::new(whole.is_coded());
                part.extend(cells);
                Piece::Text(part.finish())
            }
        }
    }

    fn append(&mut self, piece: Piece) {
        let fitted = match (&mut *self, piece) {
            (Self::Typed(whole), Piece::Typed(part)) => whole.append(part),
            (Self::Text(whole), Piece::Text(part)) => Texts::of(&part).map(|part| whole.append(part)),
            _ => None,
        };
        if fitted.is_none() {
            *self = Self::Nothing;
        }
    }

    fn reserve_times(&mut self, times: f64) {
        match self {
            Self::Nothing => {}
            Self::Text(text) => text.reserve_times(times),
            Self::Typed(parsed) => parsed.reserve_times(times),
        }
    }
}

/// Where and how a file's rows are to be read.
#[derive(Clone, Copy)]
pub struct Job {
    /// What records are like.
    pub shape: Shape,
    /// The number of the first record.
    pub first_row: usize,
    /// The size of a chunk.
    pub chunk_bytes: usize,
    /// The size of the text, or 0 if that is unknown.
    pub expected_bytes: u64,
}

/// Every row of a file.
#[derive(Default)]
pub struct Body {
    /// One for each plan.
    pub columns: Vec<Builder>,
    /// Columns for values past the usual width. Each ends at its last value.
    pub overflow: Vec<TextBuilder>,
    /// The number of rows.
    pub rows: usize,
    /// Each row's number in the file.
    pub numbers: RowNumbers,
    /// Rows with too few cells.
    pub short: Vec<usize>,
    /// Rows with too many.
    pub long: RowList,
    /// Rows with stray quotes.
    pub repaired: RowList,
    /// The last blank row that has delimiters.
    pub last_padding: Option<usize>,
    /// Whether the text has U+FFFD, which a decoder leaves for bytes that it cannot read.
    pub has_replacement: bool,
    records: usize,
    stored_cells: usize,
}

/// One chunk's share of a body.
struct Part {
    start: usize,
    end: usize,
    is_utf8: bool,
    has_replacement: bool,
    rows: usize,
    records: usize,
    stored_cells: usize,
    remarks: Remarks,
    pieces: Vec<Piece>,
    overflow: Vec<(usize, usize, Vec<u8>)>,
}

impl Part {
    fn parse(window: Window<'_>, start: usize, stop: usize, shape: Shape, columns: &[Builder]) -> Result<Self> {
        let chunk = Chunk::split(window, start, stop, shape)?;
        let text = &window.bytes[start..chunk.end];
        let is_ascii = text.is_ascii();
        let is_utf8 = is_ascii || simdutf8::basic::from_utf8(text).is_ok();
        let pieces = columns.iter().enumerate().filter(|_| is_utf8).map(|(at, column)| column.parse(chunk.column(at)));
        Ok(Self {
            start,
            end: chunk.end,
            is_utf8,
            has_replacement: !is_ascii && memchr::memmem::find(text, "\u{fffd}".as_bytes()).is_some(),
            rows: chunk.rows(),
            records: chunk.records,
            stored_cells: chunk.stored_cells,
            pieces: pieces.collect(),
            overflow: chunk.overflow().map(|(column, row, cell)| (column - shape.width, row, cell.to_vec())).collect(),
            remarks: chunk.remarks,
        })
    }
}

/// Reads the rows that start with `buffer` and go on in `rest`. `None` means that the text is not UTF-8.
pub fn read(mut buffer: Vec<u8>, rest: &mut dyn Read, job: Job, plans: &[Plan]) -> Result<Option<Body>> {
    let mut body = Body { columns: plans.iter().copied().map(Builder::new).collect(), ..Body::default() };
    let wave_bytes = (job.chunk_bytes * CHUNKS_PER_THREAD * rayon::current_num_threads()).min(WAVE_BYTES);
    let wave_bytes = if job.expected_bytes > 0 { wave_bytes.min(job.expected_bytes as usize + 1) } else { wave_bytes };
    let mut next = Vec::new();
    let mut is_last = fill(rest, &mut next, wave_bytes)?;
    let mut reserved = false;
    loop {
        buffer.extend_from_slice(&next);
        let window = Window { bytes: &buffer, is_last };
        let mut parts = Ok(Vec::new());
        // A record that outlasts a wave is split again from its start, so waves grow with it.
        let wanted = wave_bytes.max(buffer.len() - next.len());
        let next_is_last = rayon::in_place_scope(|scope| {
            scope.spawn(|_| parts = parse_wave(window, job, &body.columns));
            if is_last { Ok(true) } else { fill(rest, &mut next, wanted) }
        })?;
        let parts = parts?;
        if parts.iter().any(|part| !part.is_utf8) {
            return Ok(None);
        }
        let consumed = parts.last().map_or(0, |part| part.end);
        let times = (!reserved && !is_last && consumed > 0).then(|| job.expected_bytes as f64 / consumed as f64 * 1.05);
        reserved |= times.is_some();
        body.add(parts, job, times)?;
        if is_last {
            return Ok(Some(body));
        }
        buffer.drain(..consumed);
        check_unfinished(&buffer, job.shape)?;
        is_last = next_is_last;
    }
}

/// Refuses a record that has grown past the limits without ending.
pub fn check_unfinished(record: &[u8], shape: Shape) -> Result<()> {
    if record.len() > limits::CELL_BYTES {
        limits::check_cell(
            record.split(|&byte| byte == shape.dialect.delimiter || byte == b'\n').map(<[u8]>::len).max().unwrap_or(0),
        )?;
    }
    if record.len() > limits::ROW_BYTES {
        let limit = bytes(limits::ROW_BYTES as u64);
        return Err(ErrorKind::TooLarge.because(format!("a row is longer than {limit}, which is the limit")));
    }
    Ok(())
}

/// Replaces `buffer` with the next `wanted` bytes, and says whether the stream ended.
fn fill(stream: &mut dyn Read, buffer: &mut Vec<u8>, wanted: usize) -> Result<bool> {
    buffer.resize(wanted, 0);
    let mut filled = 0;
    while filled < wanted {
        match stream.read(&mut buffer[filled..])? {
            0 => break,
            count => filled += count,
        }
    }
    buffer.truncate(filled);
    Ok(filled < wanted)
}

fn parse_wave(window: Window<'_>, job: Job, columns: &[Builder]) -> Result<Vec<Part>> {
    let length = window.bytes.len();
    let count = length.div_ceil(job.chunk_bytes).max(1);
    let bounds = |index: usize| (length * index / count, length * (index + 1) / count);
    let quotes_in =
        |from: usize, to: usize| memchr::memchr_iter(job.shape.dialect.quote, &window.bytes[from..to]).count();
    let quotes: Vec<usize> = (0..count - 1).into_par_iter().map(bounds).map(|(from, to)| quotes_in(from, to)).collect();
    // In well-formed text, a record starts on the first line that has an even number of quotes before it.
    let guess_start = |index: usize| {
        let Some(from) = bounds(index).0.checked_sub(1) else { return Some(0) };
        let first = split::next_line(window, from)?;
        let (mut at, mut before) =
            (first, quotes[..index].iter().sum::<usize>() + quotes_in(from + 1, first.max(from + 1)));
        for _ in 0..LINES_TRIED {
            if before.is_multiple_of(2) {
                return Some(at);
            }
            let next = split::next_line(window, at)?;
            (at, before) = (next, before + quotes_in(at, next));
        }
        Some(first)
    };
    let parse = |start: usize, index: usize| Part::parse(window, start, bounds(index).1, job.shape, columns);
    let guessed: Vec<Option<Part>> =
        (0..count).into_par_iter().with_max_len(1).map(|index| parse(guess_start(index)?, index).ok()).collect();
    let (mut parts, mut end) = (Vec::with_capacity(count), 0);
    for (index, guess) in guessed.into_iter().enumerate() {
        let part = guess.filter(|part| part.start == end).map_or_else(|| parse(end, index), Ok)?;
        end = part.end;
        parts.push(part);
        if end < bounds(index).1 {
            break;
        }
    }
    Ok(parts)
}

impl Body {
    fn add(&mut self, parts: Vec<Part>, job: Job, reserve_times: Option<f64>) -> Result<()> {
        let mut pieces: Vec<Vec<Piece>> = self.columns.iter().map(|_| Vec::with_capacity(parts.len())).collect();
        for mut part in parts {
            self.stored_cells += part.stored_cells;
            let extra = part.overflow.iter().map(|(column, ..)| column + 1).max().unwrap_or(0).max(self.overflow.len());
            limits::check_shape(self.rows + part.rows, job.shape.width + extra, self.stored_cells)?;
            self.overflow.resize_with(extra, || TextBuilder::new(true));
            for (column, row, cell) in &part.overflow {
                let column = &mut self.overflow[*column];
                (column.rows()..self.rows + row).for_each(|_| column.push(None));
                column.push(Some(cell));
            }
            pieces.iter_mut().zip(part.pieces.drain(..)).for_each(|(list, piece)| list.push(piece));
            self.note(&part, job.first_row + self.records);
        }
        self.columns.par_iter_mut().zip(pieces).for_each(|(column, pieces)| {
            for piece in pieces {
                column.append(piece);
            }
            reserve_times.inspect(|&times| column.reserve_times(times));
        });
        Ok(())
    }

    /// Keeps count of a part whose first record has the number `first`.
    fn note(&mut self, part: &Part, first: usize) {
        let remarks = &part.remarks;
        self.numbers.set(self.rows, first);
        for (blanks_before, &(record, has_delimiters)) in remarks.blank.iter().enumerate() {
            self.numbers.set(self.rows + record - blanks_before, first + record + 1);
            self.last_padding = has_delimiters.then_some(first + record).or(self.last_padding);
        }
        self.short.extend(remarks.short.iter().map(|record| first + record));
        self.long.extend(remarks.long.iter().map(|record| first + record));
        self.repaired.extend(remarks.repaired.iter().map(|record| first + record));
        self.has_replacement |= part.has_replacement;
        self.rows += part.rows;
        self.records += part.records;
    }
}
