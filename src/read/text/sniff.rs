//! Finds a file's dialect by splitting its start in each likely way and keeping the tidiest table.

use std::collections::HashMap;

use memchr::memmem;

use super::chunk::is_blank;
use super::split::{self, Dialect, NO_DELIMITER, Record, Window};
use crate::infer::{Shape, shape};
use crate::read::layout::header::has_seen_enough;

/// The agreement of a table that starts only after many other lines.
const AFTER_PREAMBLE: f64 = 0.75;
/// In a wide file, a row's first cells say as much as all of them.
const SAMPLE_CELLS: usize = 24;
/// Delimiters, and how much it counts against another one to leave this inside a cell: tabs are rare in real text,
/// and commas common.
const DELIMITERS: [(u8, f64); 5] = [(b',', 0.15), (b';', 0.3), (b'\t', 0.5), (b'|', 0.2), (1, 0.5)];
/// The weight of a split whose first row is not as wide as the rest.
const WITHOUT_FIRST_ROW: f64 = 0.7;

/// How the start of a file splits under one dialect.
#[derive(Clone, Copy)]
struct Trial {
    dialect: Dialect,
    records: usize,
    /// The most common number of cells.
    width: usize,
    /// The share of records that have it.
    agreement: f64,
    first_width: usize,
    quoted: usize,
    repaired: usize,
    /// The mean penalty for other delimiters left inside cells.
    clutter: f64,
    /// The share of records that have a number, date or boolean.
    typed: f64,
    /// Whether every record after the first starts with the same cell, or ends with it.
    same_edge: bool,
    /// Whether a space follows every delimiter, as in prose.
    spaced: bool,
}

impl Trial {
    fn run(window: Window<'_>, start: usize, dialect: Dialect) -> Self {
        let (mut at, mut record) = (start, Record::default());
        let (mut widths, mut edges, mut spaced) = (Vec::new(), Vec::new(), true);
        let (mut cells_seen, mut quoted, mut repaired, mut clutter, mut typed) = (0, 0, 0, 0.0, Vec::new());
        while !has_seen_enough(widths.len(), cells_seen) && at < window.bytes.len() {
            let is_comment = is_comment(&window.bytes[at..]);
            let Some(next) = split::record(window, at, dialect, None, &mut record) else { break };
            at = next;
            if is_comment || record.cells().all(is_blank) {
                continue;
            }
            let cells = record.cells().take(SAMPLE_CELLS);
            widths.push(record.cells().len());
            edges.push([cells.clone().next(), cells.clone().next_back()].map(|cell| cell.unwrap_or_default().to_vec()));
            spaced &= cells.clone().skip(1).all(|cell| cell.starts_with(b" "));
            cells_seen += record.cells().len().max(2);
            quoted += record.quoted;
            repaired += usize::from(record.repaired);
            typed.push(cells.clone().any(is_typed));
            let left_inside = |rival: u8| {
                cells.clone().filter(|cell| cell.contains(&rival) && !is_typed(cell)).count() > record.quoted
            };
            clutter +=
                DELIMITERS.iter().filter(|(rival, _)| left_inside(*rival)).map(|(_, cost)| *cost).fold(0.0, f64::max);
        }
        let (width, agreeing) = most_common(&widths).unwrap_or((1, 0));
        let share = |count: f64| count / widths.len().max(1) as f64;
        let late_width = late_table(&widths, &typed).filter(|&late| late > width);
        Self {
            dialect,
            records: widths.len(),
            width: late_width.unwrap_or(width),
            agreement: late_width.map_or(share(agreeing as f64), |_| AFTER_PREAMBLE),
            first_width: widths.first().copied().unwrap_or(1),
            quoted,
            repaired,
            clutter: share(clutter),
            typed: share(typed.iter().filter(|&&typed| typed).count() as f64),
            same_edge: edges.len() > 2 && (0..2).any(|side| edges[1..].iter().all(|row| row[side] == edges[1][side])),
            spaced,
        }
    }

    fn score(&self) -> f64 {
        // Rows of many widths under a header with several names are still a table.
        let agreement = match (self.width, self.first_width) {
            (1, 1) => return 0.0,
            (1, _) => (1.0 - self.agreement) / 2.0,
            _ => self.agreement,
        };
        let first_row = if self.first_width == self.width { 1.0 } else { WITHOUT_FIRST_ROW };
        let well_formed = 1.0 - 0.5 * self.repaired as f64 / self.records as f64;
        agreement * first_row * well_formed * (1.0 - self.clutter) * (1.0 - 0.1 / self.width as f64)
    }

    /// Spaces and colons are common in plain text, so splitting at them needs more than equal counts.
    fn convinces(&self) -> bool {
        let regular = self.width > 1 && self.records > 1 && self.agreement >= 0.9 && self.first_width == self.width;
        let quoted_cells = self.first_width > 1 && self.quoted > self.records && self.repaired * 10 < self.records;
        quoted_cells
            || (regular
                && ((self.typed >= 0.5 && !(self.same_edge && self.width == 2))
                    || (self.width > 2 && self.records > if self.dialect.delimiter == b' ' { 5 } else { 2 })))
    }
}

/// The width of a row of names over three rows of values, all as wide, and wider than the row before them.
fn late_table(widths: &[usize], typed: &[bool]) -> Option<usize> {
    let is_table = |(widths, typed): &(&[usize], &[bool])| {
        widths[0] < widths[1]
            && widths[2..].iter().all(|&width| width == widths[1])
            && typed[1..] == [false, true, true, true]
    };
    widths.windows(5).zip(typed.windows(5)).find(is_table).map(|(widths, _)| widths[1])
}

fn is_typed(cell: &[u8]) -> bool {
    !matches!(shape(cell), Shape::Text | Shape::Missing)
}

/// Whether a line is surely a comment.
pub fn is_comment(line: &[u8]) -> bool {
    matches!(line, [b'#', b' ' | b'#' | b'\n' | b'\r', ..] | [b'`', b'`', b'`', ..]) && !line.starts_with(b"# of ")
}

/// The most common of some widths and how often it occurs; the wider on a tie.
pub fn most_common(widths: &[usize]) -> Option<(usize, usize)> {
    let mut counts = HashMap::new();
    for &width in widths {
        *counts.entry(width).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(width, count)| (count, width))
}

/// The delimiter that a first line such as `sep=;` names for Excel, and where the next line starts.
pub fn declared_delimiter(window: Window<'_>) -> Option<(u8, usize)> {
    let next = split::next_line(window, 0)?;
    let line = window.bytes[..next].strip_prefix(b"\"").unwrap_or(&window.bytes[..next]);
    let (name, [delimiter, rest @ ..]) = line.split_at_checked(4)? else { return None };
    let only_padding = rest.iter().all(|byte| byte == delimiter || b"\" \r\n".contains(byte));
    (name.eq_ignore_ascii_case(b"sep=") && only_padding && !b"\"\r\n".contains(delimiter) && delimiter.is_ascii())
        .then_some((*delimiter, next))
}

/// The dialect of the text from `start`, with `delimiter` if that is known.
pub fn dialect(window: Window<'_>, start: usize, delimiter: Option<u8>) -> Dialect {
    let text = &window.bytes[start..];
    let with = |delimiter| best_with(window, start, delimiter);
    if let Some(delimiter) = delimiter {
        return with(delimiter).dialect;
    }
    let present = |delimiter: &u8| memchr::memchr(*delimiter, text).is_some();
    let trials = DELIMITERS.iter().rev().map(|(delimiter, _)| *delimiter).filter(present).map(with);
    let best = trials.filter(|trial| trial.score() > 0.0).max_by(|a, b| a.score().total_cmp(&b.score()));
    if let Some(best) = best.filter(|best| best.width > 1 && best.first_width == best.width && best.agreement >= 0.5) {
        return best.dialect;
    }
    // Decimal commas and times are single values, though they could be split.
    let whole = Trial::run(window, start, Dialect::plain(NO_DELIMITER));
    if whole.typed >= 0.5 && best.is_none_or(|best| best.first_width == 1 || (best.spaced && best.width == 1)) {
        return whole.dialect;
    }
    // So are `Smith, John` and the like under one name.
    let best = best.filter(|best| !(best.spaced && best.first_width == 1 && best.typed == 0.0));
    let is_prose =
        |delimiter| delimiter == b':' && [b": ", b":/"].iter().any(|pair| memmem::find(text, *pair).is_some());
    let unusual = || {
        let trials = b" :^~".iter().copied().filter(|byte| present(byte) && !is_prose(*byte)).map(with);
        trials.filter(Trial::convinces).max_by_key(|trial| trial.quoted)
    };
    match best {
        Some(best) if best.width > 1 && best.agreement >= 0.6 => best.dialect,
        _ => unusual().or(best).map_or(whole.dialect, |trial| trial.dialect),
    }
}

/// The quote, escape and padding that suit a delimiter.
fn best_with(window: Window<'_>, start: usize, delimiter: u8) -> Trial {
    let text = &window.bytes[start..];
    let has = |pair: [u8; 2]| memmem::find(text, &pair).is_some();
    let mut best = Trial::run(window, start, Dialect::plain(delimiter));
    let is_tidier = |trial: &Trial, best: &Trial| {
        trial.score() > best.score() || (trial.repaired < best.repaired && trial.agreement >= best.agreement)
    };
    if text.first() == Some(&b'\'') || has([delimiter, b'\'']) || has(*b"\n'") {
        let trial = Trial::run(window, start, Dialect { quote: b'\'', ..best.dialect });
        // One 'word' in quotes does not make a dialect.
        let is_habit = trial.quoted * 2 >= trial.records.max(4) && trial.agreement >= best.agreement;
        if trial.quoted > best.quoted && (is_habit || trial.agreement > best.agreement) {
            best = trial;
        }
    }
    if has([b'\\', best.dialect.quote]) || has([b'\\', delimiter]) {
        let trial = Trial::run(window, start, Dialect { backslash: true, ..best.dialect });
        if is_tidier(&trial, &best) {
            best = trial;
        }
    }
    if delimiter == b' ' {
        let trial = Trial::run(window, start, Dialect { padded: true, ..best.dialect });
        if trial.agreement > best.agreement || (trial.agreement >= best.agreement && trial.width < best.width) {
            best = trial;
        }
    }
    best
}
