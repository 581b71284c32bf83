//! CSV that libraries read back exactly and that a spreadsheet can open without running anything.

use std::io::{self, Write};

use memchr::{memchr, memchr3};
use rayon::prelude::*;

use super::spelling::{self, Cells, Values};
use super::xlsx::cell::{DIGITS, looks_like_formula, loses_digits, utf16_length};
use super::xlsx::{CELL_LENGTH, COLUMNS, DATA_ROWS};
use super::{Output, Tally, warning};
use crate::table::Table;
use crate::table::text::Texts;
use crate::wording::{number, quoted, quoted_list};

/// Without it Excel takes UTF-8 for the system's code page. A file of plain ASCII needs none.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn write(table: &Table, mut output: Output) -> io::Result<Vec<String>> {
    let (table, mut warnings) = spelling::flatten(table);
    let columns = Cells::all(&table);
    let surveys: Vec<Survey> = columns.par_iter().map(Survey::of).collect();
    let names: Vec<&str> = table.columns.iter().map(|column| column.name.as_str()).collect();

    let is_ascii = surveys.iter().all(|survey| survey.is_ascii) && names.iter().all(|name| name.is_ascii());
    output.write_all(&header(&names, is_ascii))?;
    output.write_blocks(&table, |rows, out| {
        for row in rows {
            let start = out.len();
            for (cells, survey) in columns.iter().zip(&surveys) {
                if !cells.is_missing(row) {
                    push_cell(cells, survey.needs_care, row, out);
                }
                out.push(b',');
            }
            out.pop();
            // Readers pass over a blank line.
            out.extend_from_slice(if out.len() == start { b"\"\"\n" } else { b"\n" });
        }
    })?;

    let guarded: Vec<&str> = names.iter().copied().filter(|name| looks_like_formula(name)).collect();
    if !guarded.is_empty() {
        let guarded = quoted_list(&guarded);
        warnings
            .push(format!("Column names that a spreadsheet would run as formulas start with an added ': {guarded}."));
    }
    warnings.extend(surveys.into_iter().flat_map(|survey| survey.warnings));
    for (count, limit, noun) in [(table.rows, DATA_ROWS, "rows"), (names.len(), COLUMNS, "columns")] {
        if count > limit {
            let (count, limit) = (number(count), number(limit));
            warnings
                .insert(0, format!("The file holds all {count} {noun}, but Excel would open only the first {limit}."));
        }
    }
    Ok(warnings)
}

fn header(names: &[&str], is_ascii: bool) -> Vec<u8> {
    let mut line = Vec::from(if is_ascii { "" } else { BYTE_ORDER_MARK });
    for name in names {
        // Excel takes a file that starts with these letters for SYLK.
        if line.is_empty() && name.starts_with("ID") {
            push_quoted("", name, &mut line);
        } else {
            push_text(name, &mut line);
        }
        line.push(b',');
    }
    line.pop();
    line.push(b'\n');
    line
}

#[inline]
fn push_cell(cells: &Cells<'_>, needs_care: bool, row: usize, out: &mut Vec<u8>) {
    match cells.values {
        _ if !needs_care => cells.spell(row, out),
        Values::Text(texts) => push_text(texts.get(row).unwrap_or_default(), out),
        _ => push_text(&cells.text(row), out),
    }
}

fn push_text(text: &str, out: &mut Vec<u8>) {
    if looks_like_formula(text) {
        push_quoted("'", text, out);
    } else if needs_quotes(text) {
        push_quoted("", text, out);
    } else {
        out.extend_from_slice(text.as_bytes());
    }
}

/// Quotes also tell empty text from a missing value, and hold a cell together where semicolons or tabs separate too.
fn needs_quotes(text: &str) -> bool {
    let bytes = text.as_bytes();
    text.is_empty() || text.starts_with(' ') || text.ends_with(' ') || has_separator(bytes)
}

fn has_separator(bytes: &[u8]) -> bool {
    memchr3(b',', b'"', b'\n', bytes).is_some() || memchr3(b'\r', b';', b'\t', bytes).is_some()
}

fn push_quoted(prefix: &str, text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(prefix.as_bytes());
    let mut rest = text.as_bytes();
    while let Some(quote) = memchr(b'"', rest) {
        out.extend_from_slice(&rest[..=quote]);
        out.push(b'"');
        rest = &rest[quote + 1..];
    }
    out.extend_from_slice(rest);
    out.push(b'"');
}

/// What has to be known of a column before its first row is written.
struct Survey {
    is_ascii: bool,
    /// Whether some cell needs quotes or a guard.
    needs_care: bool,
    warnings: Vec<String>,
}

impl Survey {
    fn of(cells: &Cells<'_>) -> Self {
        let column = cells.column;
        let mut survey = Self { is_ascii: true, needs_care: false, warnings: Vec::new() };
        let mut note = |tally: Tally, text: &str| survey.warnings.extend(tally.warning(column, text));
        match &cells.values {
            Values::Text(texts) => return Self::of_text(cells, *texts),
            Values::Float(values) => note(
                cells.present().filter(|&row| values[row].is_infinite()).collect(),
                "infinities are written as inf and -inf, which a spreadsheet does not take for numbers",
            ),
            Values::Integer(_) | Values::Unsigned(_) | Values::Decimal(..) | Values::WideDecimal(..) => note(
                cells.present().filter(|&row| loses_digits(&cells.values, row)).collect(),
                &format!("every digit is written, but a spreadsheet would round to {DIGITS}; xlsx keeps them"),
            ),
            Values::Date(_) | Values::Datetime(..) => {
                let signed: Tally = cells.present().filter(|&row| has_signed_year(cells, row)).collect();
                note(signed, "years before 0 or after 9999 start with an added ', lest their sign begin a formula");
                survey.needs_care = signed.cells > 0;
            }
            Values::Duration(_) => {
                survey.warnings.push(warning(column, "durations are written as hours:minutes:seconds."));
            }
            Values::Boolean(_) | Values::Time(_) => {}
        }
        if let Some(zone) = spelling::zone_name(column).filter(|&zone| zone != "UTC" && !zone.starts_with(['+', '-'])) {
            let text = format!("times keep their offset from UTC, but not the zone's name, {}.", quoted(zone));
            survey.warnings.push(warning(column, &text));
        }
        survey
    }

    fn of_text(cells: &Cells<'_>, texts: Texts<'_>) -> Self {
        let ends = texts.values.value_offsets();
        let bytes = &texts.values.value_data()[ends[0] as usize..ends[ends.len() - 1] as usize];
        let tally = |test: fn(&str) -> bool| texts.rows_where(test).into_iter().collect::<Tally>();
        let formulas = tally(looks_like_formula);
        let notes = [
            (formulas, "text that a spreadsheet would run as a formula starts with an added '; xlsx needs none"),
            (
                tally(changes_as_number),
                "text of digits is written in full, but a reader that takes it for a number drops leading zeros or \
                 last digits; xlsx and parquet keep it as text",
            ),
            (
                tally(|text| text.len() > CELL_LENGTH && utf16_length(text) > CELL_LENGTH),
                "text is written in full, but is longer than a cell in Excel can be",
            ),
        ];
        Self {
            // A dictionary may hold values that no row uses.
            is_ascii: bytes.is_ascii() || texts.codes.is_some() && tally(|text| !text.is_ascii()).cells == 0,
            needs_care: formulas.cells > 0 || texts.values.iter().flatten().any(needs_quotes),
            warnings: notes.into_iter().filter_map(|(tally, text)| tally.warning(cells.column, text)).collect(),
        }
    }
}

/// Postal codes such as 01234, and card numbers.
fn changes_as_number(text: &str) -> bool {
    (text.len() > DIGITS || text.len() > 1 && text.starts_with('0')) && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn has_signed_year(cells: &Cells<'_>, row: usize) -> bool {
    /// Days from 1970 that have a year of four digits in every time zone.
    const UNSIGNED: std::ops::Range<i64> = -719_527..2_932_896;
    let day = match &cells.values {
        Values::Date(days) => days[row].into(),
        Values::Datetime(ticks, _) => ticks.get(row).div_euclid(ticks.per_second * spelling::SECONDS_PER_DAY),
        _ => 0,
    };
    !UNSIGNED.contains(&day) && looks_like_formula(&cells.text(row))
}
