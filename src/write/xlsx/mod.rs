//! Excel workbooks, streamed row by row. Rows past a sheet's end and text past a cell's end go on further sheets.

pub mod cell;

use std::collections::BTreeMap;
use std::io::{self, BufWriter};
use std::ops::Range;

use rust_xlsxwriter::utility::row_col_to_cell;
use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};

use super::spelling::{self, Cells, Values};
use super::{Output, Tally, ranges, stop, warning};
use crate::error::ErrorKind;
use crate::progress::Progress;
use crate::table::Table;
use crate::wording::{number, quoted};
use cell::{Cell, Misfit};

/// The rows that a sheet has below its header.
pub const DATA_ROWS: usize = 1_048_575;
/// The columns that a sheet has.
pub const COLUMNS: usize = 16_384;
/// The UTF-16 units that a cell holds.
pub const CELL_LENGTH: usize = 32_767;

const LONG_TEXT_SHEET: &str = "Long text";
/// Higher levels take much longer, for a file that is little smaller.
const COMPRESSION_LEVEL: u8 = 2;
/// More XML than any cell takes apart from its text, and than any byte of text takes once escaped.
const XML_PER_CELL: u64 = 80;
const XML_PER_BYTE: u64 = 7;
/// Widths, in characters, are judged from this many rows.
const MEASURED_ROWS: usize = 500;
const WIDEST_TEXT: usize = 60;
/// The general format shows no more characters of a number.
const WIDEST_FLOAT: usize = 12;
/// Room for the filter's button, and for letters wider than digits.
const MARGIN: usize = 3;

pub fn write(table: &Table, output: Output) -> io::Result<Vec<String>> {
    if table.columns.len() > COLUMNS {
        return Err(stop(ErrorKind::InvalidArgument.because(format!(
            "An Excel sheet has {} columns, and this result has {}. Select fewer, or export as csv or parquet.",
            number(COLUMNS),
            number(table.columns.len())
        ))));
    }
    let (table, mut warnings) = spelling::flatten(table);
    warnings.extend(write_book(&table, output).map_err(|error| match error {
        XlsxError::IoError(cause) | XlsxError::ZipError(zip::result::ZipError::Io(cause)) => cause,
        other => io::Error::other(other),
    })?);
    Ok(warnings)
}

fn write_book(table: &Table, output: Output) -> Result<Vec<String>, XlsxError> {
    let columns = Cells::all(table);
    let mut writer = Writer::new(&columns, output.progress.clone());
    let mut book = Workbook::new();
    // Some programs cannot open ZIP64, so it is only for a part that could pass 4 GB.
    let sheet_bytes = (table.rows.min(DATA_ROWS) * columns.len()) as u64 * XML_PER_CELL;
    book.use_zip_large_file(sheet_bytes.max(table.byte_size() as u64 * XML_PER_BYTE) > u32::MAX.into());
    book.set_zip_compression_level(COMPRESSION_LEVEL);
    book.save_to_writer_start(BufWriter::new(output))?;

    let sheets = table.rows.div_ceil(DATA_ROWS).max(1);
    let mut parts = ranges(table.rows, DATA_ROWS);
    for count in 1..=sheets {
        let sheet = book.add_worksheet_with_low_memory_streaming()?;
        sheet.set_name(if count == 1 { "Data".into() } else { format!("Data {count}") })?;
        writer.write_sheet(sheet, parts.next().unwrap_or_default())?;
    }
    let mut warnings = Vec::new();
    if sheets > 1 {
        warnings.push(format!(
            "An Excel sheet holds {} rows under its header, so the {} rows run over {sheets} sheets, \"Data\" to \
             \"Data {sheets}\".",
            number(DATA_ROWS),
            number(table.rows)
        ));
    }
    if !writer.long_texts.is_empty() {
        writer.write_long_texts(book.add_worksheet_with_low_memory_streaming()?)?;
    }
    book.save_to_writer_finish()?;
    warnings.extend(writer.warnings());
    Ok(warnings)
}

/// What a column has to be warned of.
#[derive(Clone, Default)]
struct Changes {
    misfits: BTreeMap<Misfit, Tally>,
    empty: Tally,
    long: Tally,
    has_long_name: bool,
}

struct Writer<'a> {
    columns: &'a [Cells<'a>],
    progress: Progress,
    changes: Vec<Changes>,
    /// Each text that no cell can hold, after the address of the cell that has its start.
    long_texts: Vec<(String, &'a str)>,
    heading: Format,
    /// Keeps text from becoming a formula when someone edits its cell.
    literal: Format,
    misfit: Format,
}

impl<'a> Writer<'a> {
    fn new(columns: &'a [Cells<'a>], progress: Progress) -> Self {
        let literal = Format::new().set_quote_prefix();
        Self {
            columns,
            progress,
            changes: vec![Changes::default(); columns.len()],
            long_texts: Vec::new(),
            heading: literal.clone().set_bold().set_border_bottom(FormatBorder::Thin),
            misfit: literal.clone().set_align(FormatAlign::Right),
            literal,
        }
    }

    fn write_sheet(&mut self, sheet: &mut Worksheet, rows: Range<usize>) -> Result<(), XlsxError> {
        let columns = || (0_u16..).zip(self.columns);
        for (at, cells) in columns() {
            sheet.set_column_width(at, width(cells, rows.clone()) as f64)?;
            if let Some(code) = cell::number_format(cells) {
                sheet.set_column_format(at, &Format::new().set_num_format(code))?;
            }
        }
        sheet.set_freeze_panes(1, 0)?;
        sheet.autofilter(0, 0, rows.len() as u32, self.columns.len().saturating_sub(1) as u16)?;
        for (at, cells) in columns() {
            let name = self.fitting(&cells.column.name, sheet, 0, at);
            self.changes[usize::from(at)].has_long_name = name.len() < cells.column.name.len();
            sheet.write_string_with_format(0, at, name, &self.heading)?;
        }
        for (line, row) in (1..).zip(rows) {
            self.progress.check().map_err(stop)?;
            for at in 0..self.columns.len() {
                self.write_cell(sheet, line, at, row)?;
            }
            self.progress.reach(row as u64 + 1);
        }
        Ok(())
    }

    #[inline]
    fn write_cell(&mut self, sheet: &mut Worksheet, line: u32, at: usize, row: usize) -> Result<(), XlsxError> {
        let (cells, place) = (&self.columns[at], at as u16);
        if cells.is_missing(row) {
            return Ok(());
        }
        match cell::of(cells, row) {
            Cell::Number(value) => sheet.write_number(line, place, value)?,
            Cell::Boolean(value) => sheet.write_boolean(line, place, value)?,
            Cell::Text("") => {
                self.changes[at].empty.add(row);
                sheet
            }
            Cell::Text(whole) => {
                let text = self.fitting(whole, sheet, line, place);
                if text.len() < whole.len() {
                    self.changes[at].long.add(row);
                }
                if cell::looks_like_formula(text) {
                    sheet.write_string_with_format(line, place, text, &self.literal)?
                } else {
                    sheet.write_string(line, place, text)?
                }
            }
            Cell::Misfit(reason) => {
                self.changes[at].misfits.entry(reason).or_default().add(row);
                sheet.write_string_with_format(line, place, cells.text(row), &self.misfit)?
            }
        };
        Ok(())
    }

    /// As much of a text as a cell holds. A longer one is kept for the sheet of long texts.
    fn fitting(&mut self, text: &'a str, sheet: &Worksheet, line: u32, place: u16) -> &'a str {
        let start = first_cell(text);
        if start.len() < text.len() {
            self.long_texts.push((format!("{}!{}", sheet.name(), row_col_to_cell(line, place)), text));
        }
        start
    }

    fn write_long_texts(&self, sheet: &mut Worksheet) -> Result<(), XlsxError> {
        sheet.set_name(LONG_TEXT_SHEET)?.set_column_width(0, 18)?.set_column_width(2, 100)?;
        sheet.write_row_with_format(0, 0, ["cell", "part", "text"], &self.heading)?;
        let mut line = 0;
        for (address, whole) in &self.long_texts {
            let (mut rest, mut part) = (*whole, 0);
            while !rest.is_empty() {
                let text = first_cell(rest);
                (rest, part, line) = (&rest[text.len()..], part + 1, line + 1);
                sheet.write_string(line, 0, address)?.write_number(line, 1, part)?;
                sheet.write_string_with_format(line, 2, text, &self.literal)?;
            }
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<String> {
        let long = format!(
            "an Excel cell holds {} characters, so longer text is cut there and given whole, in parts, on the sheet \
             \"{LONG_TEXT_SHEET}\"",
            number(CELL_LENGTH)
        );
        let mut warnings = Vec::new();
        for (Cells { column, .. }, changes) in self.columns.iter().zip(&self.changes) {
            if let Some(zone) = spelling::zone_name(column).filter(|_| !changes.misfits.contains_key(&Misfit::Fraction))
            {
                let text = format!("Excel has no time zones, so these are the times on clocks in {}.", quoted(zone));
                warnings.push(warning(column, &text));
            }
            warnings.extend(changes.has_long_name.then(|| warning(column, &format!("{long} (its name)."))));
            warnings.extend(changes.long.warning(column, &long));
            warnings.extend(changes.misfits.iter().filter_map(|(why, tally)| tally.warning(column, why.explanation())));
            warnings.extend(changes.empty.warning(column, "empty text is a blank cell, just as a missing value is"));
        }
        warnings
    }
}

fn first_cell(text: &str) -> &str {
    if text.len() <= CELL_LENGTH {
        return text;
    }
    let mut length = 0;
    let end = text.find(|c: char| {
        length += c.len_utf16();
        length > CELL_LENGTH
    });
    &text[..end.unwrap_or(text.len())]
}

/// Excel shows `####` for a number or date that is wider than its column, so exact numbers are all looked at.
fn width(cells: &Cells<'_>, rows: Range<usize>) -> usize {
    let shown = |text: &str| text.chars().take(WIDEST_TEXT).map(|c| if c < '\u{1100}' { 1 } else { 2 }).sum::<usize>();
    let present = rows.filter(|&row| !cells.is_missing(row));
    let widest = |rows: &mut dyn Iterator<Item = usize>| rows.map(|row| shown(&cells.text(row))).max().unwrap_or(0);
    let longest = match &cells.values {
        Values::Integer(values) => widest(&mut present.max_by_key(|&row| values[row].unsigned_abs()).into_iter()),
        Values::Decimal(values, _) => widest(&mut present.max_by_key(|&row| values[row].unsigned_abs()).into_iter()),
        Values::Duration(ticks) => widest(&mut present.max_by_key(|&row| ticks.get(row).unsigned_abs()).into_iter()),
        Values::Float(_) => widest(&mut present.take(MEASURED_ROWS)).min(WIDEST_FLOAT),
        _ => widest(&mut present.take(MEASURED_ROWS)) + spelling::zone_name(cells.column).map_or(0, str::len),
    };
    longest.max(shown(&cells.column.name)).min(WIDEST_TEXT) + MARGIN
}
