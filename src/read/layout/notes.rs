//! Finds the notes below a table. A last row with few cells may well be data, so its words or place must say more.

use super::extras::Rows;
use super::totals::{Label, total_label};
use crate::read::draft::DraftColumn;

/// How notes begin, in lower case.
const NOTE_STARTS: [&str; 14] = [
    "source:",
    "sources:",
    "note:",
    "notes:",
    "nb:",
    "quelle:",
    "fuente:",
    "* ",
    "# ",
    "©",
    "```",
    "end of report",
    "end of file",
    "end of data",
];
/// How notes begin that go on to give a date or time.
const STAMP_STARTS: [&str; 4] = ["generated ", "exported ", "printed ", "copyright "];
/// The most rows of notes below a table.
const NOTE_ROWS: usize = 60;
/// The longest mark of a footnote, such as `[12]`.
const MARK_BYTES: usize = 4;

/// A row that has the form of a note.
struct Note<'a> {
    /// Where its words are.
    column: &'a DraftColumn,
    text: &'a str,
    /// Whether rows of data have this form too, so that it counts only after a gap.
    needs_gap: bool,
}

/// How a text begins, if that is as a note does.
fn note_start(text: &str) -> Option<&'static str> {
    let lower = text.trim().to_lowercase();
    let stamps = STAMP_STARTS.into_iter().filter(|_| text.contains(|c: char| c.is_ascii_digit()));
    NOTE_STARTS.into_iter().chain(stamps).find(|start| lower.starts_with(start))
}

/// What programs print last: a fence, a frame, a count of rows, or the end-of-file mark of DOS.
fn is_trailer(text: &str) -> bool {
    let counts_rows = || {
        let (count, words) = text.strip_prefix('(')?.split_once(' ')?;
        Some(count.parse::<u64>().is_ok() && words.starts_with("row"))
    };
    text == "```"
        || text == "\u{1a}"
        || (text.starts_with("+-") && super::is_drawn(text))
        || counts_rows() == Some(true)
}

fn words(text: &str) -> usize {
    text.split_whitespace().count()
}

fn note<'a>(rows: &Rows<'a>, row: usize) -> Option<Note<'a>> {
    let mut filled = rows.columns.iter().filter(|column| !column.is_empty(row));
    let (first, second, third) = (filled.next()?, filled.next(), filled.next());
    let in_column = |column: &'a DraftColumn, needs_gap| {
        Some(Note { column, text: column.cell_text(row).filter(|_| !column.is_value(row))?.trim(), needs_gap })
    };
    let Some(second) = second else { return in_column(first, false) };
    let text = first.cell_text(row).unwrap_or_default().trim();
    let is_pair = third.is_none() && rows.columns.len() > 2;
    if is_pair && text.ends_with(':') && total_label(text).is_none() {
        in_column(first, false)
    } else if is_pair && text.len() <= MARK_BYTES {
        in_column(second, true).filter(|note| words(note.text) >= 3)
    } else {
        // Its commas were not quoted.
        in_column(first, true).filter(|note| note_start(note.text).is_some())
    }
}

/// The index of the first row of notes, or the row count if there are none.
pub fn start(rows: &Rows<'_>, totals: &[(usize, Label)]) -> usize {
    let last_rows = (1..rows.count).rev().take(NOTE_ROWS);
    let run = last_rows.take_while(|&row| note(rows, row).is_some()).last().unwrap_or(rows.count);
    let data = || (0..run).rev().take(NOTE_ROWS);
    let is_double_spaced = || run > 1 && data().all(|row| row == 0 || rows.numbers.follows_gap(row));
    let is_note = |&row: &usize| {
        let Some(Note { column, text, needs_gap }) = note(rows, row) else { return false };
        let set_apart = (rows.numbers.follows_gap(row) && !is_double_spaced())
            || totals.binary_search(&(row - 1, Label::Plain)).is_ok();
        let above = || data().filter(|&row| !column.is_empty(row));
        let among_values = above().filter(|&row| column.is_value(row)).count() * 2 > above().count();
        let begins_like_note = note_start(text)
            .is_some_and(|start| !above().any(|row| column.cell_text(row).and_then(note_start) == Some(start)));
        let is_phrase = words(text) >= 3 || text.contains(": ") || text.ends_with(':');
        if needs_gap {
            return set_apart && (begins_like_note || among_values);
        } else if is_trailer(text) {
            return true;
        } else if rows.columns.len() == 1 {
            return (begins_like_note && (set_apart || among_values)) || (set_apart && is_phrase && among_values);
        }
        let longest = above().map(|row| column.cell_text(row).map_or(0, str::len)).max().unwrap_or(0);
        let is_sentence = words(text) >= if text.ends_with('.') || text.contains(": ") { 5 } else { 10 };
        let is_long = is_sentence && text.len() > longest * 2 && above().count() >= 3;
        begins_like_note || (is_phrase && (set_apart || among_values)) || (set_apart && among_values) || is_long
    };
    (run..rows.count).find(is_note).unwrap_or(rows.count)
}
