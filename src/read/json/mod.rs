//! JSON and JSON Lines: records, rows, or columns.

mod records;
mod shapes;

use jiter::{Jiter, JiterError, JsonValue, Peek};
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::draft::{Draft, Source};
use super::grid::Grid;
use super::options::Options;
use super::stream::{Decoding, Stream};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::progress::Progress;
use crate::table::report::Report;
use crate::table::text::{TextBuilder, Texts};
use crate::table::{Column, Table};
use crate::wording::{count, quoted};
use records::{Nesting, Records, push};

/// About how much of a file one value takes, with its key.
const VALUE_BYTES: usize = 16;
/// The name of the column for values that have no key.
const UNNAMED: &str = "value";

/// Whether text starts as JSON does. A CSV file may start with `[Date],[Amount]`.
pub fn starts(text: &str) -> bool {
    let is_preamble = |line: &&str| line.trim().is_empty() || line.starts_with("//") || line.starts_with("```");
    let skipped: usize = text.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
    let text = text[skipped..].trim_start();
    let second = text.get(1..).unwrap_or("").trim_start();
    match text.chars().next() {
        Some('{') => second.starts_with(['"', '}', '\'']),
        Some('[') if second.starts_with(['{', '[', '"']) => true,
        Some('[') => {
            let mut parser = Jiter::new(text.as_bytes()).with_allow_inf_nan();
            match parser.next_skip() {
                Ok(()) => !text[parser.current_index()..].starts_with([',', ';', '\t', ' ']),
                Err(error) => error.index + 1 >= text.len(),
            }
        }
        _ => false,
    }
}

/// Reads a JSON file.
pub fn read(stream: &Stream, options: &Options, progress: &Progress) -> Result<Table> {
    let mut decoding = stream.first_decoding(options.encoding.as_deref(), progress)?;
    let whole = |decoding| {
        let mut bytes = Vec::with_capacity(stream.input.size() as usize);
        stream.text(decoding, progress, |text| Ok(text.read_to_end(&mut bytes)?)).map(|_| bytes)
    };
    let mut text = whole(decoding)?;
    if decoding == Decoding::Unchecked && simdutf8::basic::from_utf8(&text).is_err() {
        decoding = stream.guess(progress)?;
        text = whole(decoding)?;
    }
    let mut report = Report::default();
    report.info.encoding = Some(decoding.python_name());
    report.info.compression = stream.compression();
    report.warnings.extend(decoding.warning(memchr::memmem::find(&text, "\u{fffd}".as_bytes()).is_some()));

    let mut items = Items { progress, records: Records::default(), grid: None, count: 0 };
    items.parse(&text, &mut report)?;
    let mut nesting = Nesting { spare_cells: limits::padded_cells(text.len() / VALUE_BYTES), warnings: Vec::new() };
    let mut table = if let Some(grid) = items.grid {
        grid.into_table(Source::Records, report, options)?
    } else {
        items.records.check_shape(items.count)?;
        let columns = items.records.finish(items.count, 0, &mut nesting)?;
        Draft::new(columns, items.count, Source::Records, report).finish(options)?
    };
    table.report.warnings.extend(nesting.warnings);
    if !options.keep_text {
        table.columns.iter_mut().for_each(compose_accents);
    }
    Ok(table)
}

fn invalid(error: &JiterError, text: &[u8]) -> Error {
    if error.to_string().contains("recursion limit") {
        return limits::check_nesting(usize::MAX).expect_err("nothing may be that deep");
    }
    let place = jiter::LinePosition::find(text, error.index.min(text.len()));
    let found = String::from_utf8_lossy(&text[error.index.min(text.len())..text.len().min(error.index + 20)]);
    let cause = match found.lines().next() {
        None => "it ends too soon, so it may be truncated".into(),
        Some(found) if found.starts_with("//") => "JSON has no comments".into(),
        Some(found) if found.starts_with("```") => "remove the Markdown code fence".into(),
        Some(found) => format!("{} before {}", error.error_type, quoted(found)),
    };
    ErrorKind::Unreadable.because(format!("it is not valid JSON at {place}: {cause}"))
}

/// The items of the outermost list, each of which is a row.
struct Items<'a, 'j> {
    progress: &'a Progress,
    records: Records<'j>,
    /// Where the items are lists, they are the rows of a sheet.
    grid: Option<Grid>,
    count: usize,
}

impl<'j> Items<'_, 'j> {
    fn parse(&mut self, text: &'j [u8], report: &mut Report) -> Result<()> {
        let invalid = |error| invalid(&error, text);
        let mut parser = Jiter::new(text).with_allow_inf_nan();
        let is_last = |parser: &Jiter<'_>| parser.clone().finish().is_ok();
        if parser.peek().map_err(invalid)? == Peek::Array {
            let mut next = parser.known_array().map_err(invalid)?;
            while let Some(peek) = next {
                self.add(&parser.known_value(peek).map_err(invalid)?)?;
                next = parser.array_step().map_err(invalid)?;
            }
            if is_last(&parser) {
                return Ok(());
            }
        } else {
            let first = parser.next_value().map_err(invalid)?;
            if is_last(&parser) {
                return self.add_document(&first, report);
            }
        }
        // More follows the first value, so each value is a row, or a page of them.
        (self.records, self.grid, self.count) = (Records::default(), None, 0);
        let (mut parser, mut is_paged) = (Jiter::new(text).with_allow_inf_nan(), None);
        while !is_last(&parser) {
            let value = parser.next_value().map_err(invalid)?;
            let is_page = matches!(&value, JsonValue::Array(items) if items.iter().all(|item| matches!(item, JsonValue::Object(_))));
            match (&value, *is_paged.get_or_insert(is_page) && is_page) {
                (JsonValue::Array(rows), true) => rows.iter().try_for_each(|row| self.add(row))?,
                _ => self.add(&value)?,
            }
        }
        Ok(())
    }

    fn add(&mut self, item: &JsonValue<'j>) -> Result<()> {
        self.progress.check()?;
        if self.count == 0 && matches!(item, JsonValue::Array(_)) {
            self.grid = Some(Grid::default());
        }
        match (&mut self.grid, item) {
            (Some(grid), JsonValue::Array(row)) => {
                row.iter().enumerate().try_for_each(|(column, value)| push(grid.column(column)?, self.count, value))?;
            }
            (Some(grid), other) => push(grid.column(0)?, self.count, other)?,
            (None, JsonValue::Object(fields)) => self.records.add(self.count, fields)?,
            (None, JsonValue::Null) => {}
            (None, other) => self.records.add(self.count, &[(UNNAMED.into(), other.clone())])?,
        }
        self.count += 1;
        Ok(())
    }

    /// A file of one object: columns by name, an envelope around the rows, or a single record.
    fn add_document(&mut self, document: &JsonValue<'j>, report: &mut Report) -> Result<()> {
        let Some(found) = shapes::rows(document) else { return self.add(document) };
        report.warnings.extend(found.warning);
        found.names.into_iter().try_for_each(|name| self.records.place(name).map(drop))?;
        found.rows.iter().try_for_each(|row| self.add(row))
    }
}

/// Accents written as marks of their own look the same as composed ones, so they are made the same.
fn compose_accents(column: &mut Column) {
    let differs = |text: &str| !text.is_ascii() && text.contains(is_combining_mark) && !is_nfc(text);
    let Some(texts) = Texts::of(&column.array) else { return };
    let changed = texts.rows_where(differs).len();
    if changed > 0 {
        let mut builder = TextBuilder::new(true);
        for text in texts.iter() {
            let composed: Option<String> = text.filter(|text| differs(text)).map(|text| text.nfc().collect());
            builder.push(composed.as_deref().or(text).map(str::as_bytes));
        }
        column.array = builder.finish();
        column.warnings.push(format!("Tidied {}: separate accents.", count(changed, "value")));
    }
}
