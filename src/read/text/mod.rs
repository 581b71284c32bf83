//! Delimited text: the start of the file gives its dialect, header and likely types, and `body` reads the rest.

mod body;
mod chunk;
mod doubts;
mod sniff;
mod split;

use std::collections::HashSet;
use std::io::{self, Read};

use arrow_array::ArrayRef;

use super::draft::{Draft, DraftColumn, Source};
use super::layout::header::{self, HeadRow, Header};
use super::options::Options;
use super::stream::{Decoding, HEAD_BYTES, Stream};
use crate::error::{ErrorKind, Result};
use crate::progress::Progress;
use crate::table::Table;
use crate::table::report::{Report, RowList};
use crate::wording::literal;
use crate::{infer, limits};
use body::{Body, Builder, Job, Plan};
use chunk::{Chunk, Shape, is_blank};
use split::{Dialect, NO_DELIMITER, Record, Window};

/// A chunk and its cells' places fit a processor's own cache.
const CHUNK_BYTES: usize = 192 << 10;
/// In a wide file a chunk grows to this many rows, so that setting up each column is worth it.
const CHUNK_ROWS: usize = 128;
/// The rows whose cells suggest each column's type.
const SAMPLE_ROWS: usize = 200;
/// A file's start is read until it has this many lines, unless they are very long.
const HEAD_LINES: usize = 30;
const LARGE_HEAD_BYTES: usize = 4 << 20;

/// How much of a file to read, and in what steps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// Only the start, for a quick look.
    pub start_only: bool,
    /// Tests make chunks tiny, to put their boundaries everywhere.
    pub chunk_bytes: Option<usize>,
}

/// What the start of a file says about it.
struct Start {
    job: Job,
    header: Header,
    /// Where the first row of data begins in the text.
    body_offset: usize,
    /// Whether there is a `sep=` line.
    names_delimiter: bool,
    /// What was done about a header with more or fewer cells than the rows.
    misfit: Option<String>,
    plans: Vec<Plan>,
}

/// Reads a delimited text file.
pub fn read(stream: &Stream, options: &Options, extent: Extent, progress: &Progress) -> Result<Table> {
    let mut decoding = stream.first_decoding(options.encoding.as_deref(), progress)?;
    let first_pass = |text: &mut dyn Read| {
        let (mut head, is_last) = read_head(text, options)?;
        let Some(mut start) = examine(Window { bytes: &head, is_last }, options)? else { return Ok(None) };
        start.job.chunk_bytes = extent.chunk_bytes.unwrap_or(start.job.chunk_bytes);
        start.job.expected_bytes = if stream.compression().is_none() { stream.input.size() } else { 0 };
        let length = if extent.start_only && !is_last { whole_rows(&head, &start)? } else { usize::MAX };
        head.truncate(length);
        head.drain(..start.body_offset);
        let rest = length.saturating_sub(start.body_offset + head.len()) as u64;
        let body = body::read(head, &mut text.take(rest), start.job, &start.plans)?;
        Ok(body.map(|body| (start, body, length)))
    };
    let mut passed = stream.text(decoding, progress, first_pass)?;
    if passed.is_none() {
        decoding = stream.guess(progress)?;
        passed = stream.text(decoding, progress, first_pass)?;
    }
    let changed = || ErrorKind::Unreadable.because("the file changed while it was being read");
    let (start, body, length) = passed.ok_or_else(changed)?;
    let rows = body.rows;
    let as_text = |wanted: &[usize]| {
        let mut plans = vec![Plan::Skip; start.plans.len()];
        for &column in wanted {
            plans[column] = Plan::Text(true);
        }
        let again = stream.text(decoding, progress, |text| {
            let mut text = text.take(length as u64);
            io::copy(&mut text.by_ref().take(start.body_offset as u64), &mut io::sink())?;
            body::read(Vec::new(), &mut text, start.job, &plans)
        })?;
        let columns = again.filter(|body| body.rows == rows).ok_or_else(changed)?.columns.into_iter();
        Ok(columns
            .filter_map(|column| if let Builder::Text(text) = column { Some(text.finish()) } else { None })
            .collect())
    };
    finish(&start, body, report(stream, decoding, start.job.shape.dialect), decoding, options, &as_text)
}

/// Reads the start of the text, and says whether that is all of it.
fn read_head(text: &mut dyn Read, options: &Options) -> Result<(Vec<u8>, bool)> {
    let mut head = Vec::new();
    loop {
        let wanted = head.len().max(HEAD_BYTES);
        head.reserve(wanted);
        let is_last = text.take(wanted as u64).read_to_end(&mut head)? < wanted;
        super::format::check_is_text(&head)?;
        let is_row = |line: &&[u8]| !line.is_empty() && !sniff::is_comment(line);
        let ended = head
            .split_inclusive(|byte| b"\n\r".contains(byte))
            .filter(|line| line.ends_with(b"\n") || line.ends_with(b"\r"));
        let lines = ended
            .map(<[u8]>::trim_ascii_end)
            .filter(is_row)
            .take(HEAD_LINES.saturating_add(options.header_row.unwrap_or(0)))
            .count();
        let lines = lines.saturating_sub(options.header_row.unwrap_or(0));
        let has_lines = || memchr::memchr2_iter(b'\n', b'\r', &head).nth(3).is_some();
        if is_last || lines >= HEAD_LINES || (head.len() >= LARGE_HEAD_BYTES && (lines >= 2 || has_lines())) {
            return Ok((head, is_last));
        }
        let line_ends = memchr::memchr2_iter(b'\n', b'\r', &head).count();
        limits::check_columns(memchr::memchr3_iter(b',', b';', b'\t', &head).count() / (line_ends + 1) / 8)?;
        body::check_unfinished(&head, Shape { dialect: Dialect::plain(b','), width: 1 })?;
    }
}

fn whole_rows(head: &[u8], start: &Start) -> Result<usize> {
    Ok(Chunk::split(Window { bytes: head, is_last: false }, start.body_offset, head.len(), start.job.shape)?.end)
}

/// Visits the first records from `offset` that are not blank, each with its number and the offset after it.
/// The first `extra` of them do not count towards those that are enough.
fn visit_head(
    window: Window<'_>,
    mut offset: usize,
    shape: (Dialect, Option<usize>),
    extra: usize,
    mut visit: impl FnMut(&Record, usize, usize),
) -> Result<()> {
    let (mut record, mut number, mut rows, mut cells) = (Record::default(), 0, 0usize, 0);
    while offset < window.bytes.len()
        && !header::has_seen_enough(rows.saturating_sub(extra), cells)
        && let Some(next) = split::record(window, offset, shape.0, shape.1, &mut record)
    {
        let is_preamble = rows == 0 && sniff::is_comment(&window.bytes[offset..]);
        (offset, number) = (next, number + 1);
        limits::check_columns(record.cells().len())?;
        record.cells().try_for_each(|cell| limits::check_cell(cell.len()))?;
        let filled = record.cells().filter(|cell| !is_blank(cell)).count();
        if filled > 0 {
            if !is_preamble {
                (rows, cells) = (rows + 1, cells + filled);
            }
            visit(&record, number, offset);
        }
    }
    Ok(())
}

/// `None` means that the text is not UTF-8.
fn examine(window: Window<'_>, options: &Options) -> Result<Option<Start>> {
    if simdutf8::compat::from_utf8(window.bytes).is_err_and(|error| window.is_last || error.error_len().is_some()) {
        return Ok(None);
    }
    let declared = sniff::declared_delimiter(window);
    let offset = declared.map_or(0, |(_, next)| next);
    let dialect = sniff::dialect(window, offset, options.delimiter.or(declared.map(|(delimiter, _)| delimiter)));
    // A spreadsheet does not show the sep= line, so it has no row number.
    let extra = options.header_row.unwrap_or(0);
    let usual = |widths: &[usize]| sniff::most_common(widths).map(|(width, _)| width);
    let (mut widths, mut rows, mut ends) = (Vec::new(), Vec::new(), Vec::new());
    visit_head(window, offset, (dialect, None), extra, |record, _, _| {
        let first = record.cells().next().unwrap_or_default();
        widths.extend((!sniff::is_comment(first)).then_some(record.cells().len()));
    })?;
    visit_head(window, offset, (dialect, usual(&widths)), extra, |record, number, end| {
        rows.push(HeadRow::new(number, record.cells().map(|cell| String::from_utf8_lossy(cell).into_owned())));
        ends.push(end);
    })?;
    if rows.is_empty() {
        return Err(if window.is_last {
            ErrorKind::Unreadable.because("the file is empty: none of its cells has a value")
        } else {
            ErrorKind::TooLarge
                .because("no row with a value ends in the first part of the file; a quote may be left open")
        });
    }
    let mut header = header::find(&rows, options.header_row)?;
    let (body_offset, first_row) =
        header.rows.checked_sub(1).map_or((offset, 1), |last| (ends[last], rows[last].number + 1));
    let body_width = usual(&rows[header.rows..].iter().map(HeadRow::len).collect::<Vec<_>>()).unwrap_or(1);
    let starts_quoted = window.bytes.get(body_offset) == Some(&dialect.quote);
    let may_be_from_r = starts_quoted || b" \t".contains(&dialect.delimiter);
    let misfit = doubts::fit_names(&mut header, &rows, may_be_from_r);
    // A trailing delimiter on the header alone does not make every row short.
    let named = header.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let shape = Shape { dialect, width: body_width.max(named) };

    let last_end = ends.last().copied().unwrap_or(offset);
    let row_bytes = (last_end - offset) / rows.len();
    let sample =
        Chunk::split(window, body_offset, window.bytes.len().min(body_offset + SAMPLE_ROWS * row_bytes), shape)?;
    let plans = (0..shape.width).map(|column| plan(&sample.column(column), options)).collect();
    let chunk_bytes = (row_bytes * CHUNK_ROWS).clamp(CHUNK_BYTES, LARGE_HEAD_BYTES);
    Ok(Some(Start {
        job: Job { shape, first_row, chunk_bytes, expected_bytes: 0 },
        header,
        body_offset,
        names_delimiter: declared.is_some(),
        misfit,
        plans,
    }))
}

fn plan<'a>(sample: &(impl Iterator<Item = &'a [u8]> + Clone), options: &Options) -> Plan {
    let parsed = if options.keep_text { None } else { infer::parse(sample, options.hints) };
    if let Some(parsed) = parsed.filter(|parsed| options.hints.settle(&parsed.reading)) {
        return Plan::Typed(parsed.reading.spelling);
    }
    // Even a few repeats in a small sample mean that a large file has few distinct values.
    let values = sample.clone().filter(|cell| !cell.is_empty());
    let distinct = values.clone().collect::<HashSet<_, foldhash::fast::RandomState>>().len();
    Plan::Text(distinct * 50 <= values.count() * 49)
}

fn report(stream: &Stream, decoding: Decoding, dialect: Dialect) -> Report {
    let mut report = Report::default();
    let delimiter = if dialect.delimiter == NO_DELIMITER { ',' } else { char::from(dialect.delimiter) };
    let encoding = decoding.python_name();
    let differences = [
        (delimiter != ',').then(|| format!("the delimiter is {}", literal(&delimiter.to_string()))),
        (!encoding.starts_with("utf-8")).then(|| format!("the encoding is {encoding}")),
        (dialect.quote != b'"').then(|| "cells are in single quotes".into()),
        dialect.backslash.then(|| "it uses backslash escapes".into()),
    ];
    report.plain_read_differs.extend(differences.into_iter().flatten());
    report.info.delimiter = Some(delimiter);
    report.info.encoding = Some(encoding);
    report.info.compression = stream.compression();
    report
}

fn finish(
    start: &Start,
    body: Body,
    mut report: Report,
    decoding: Decoding,
    options: &Options,
    as_text: &(dyn Fn(&[usize]) -> Result<Vec<ArrayRef>> + Sync),
) -> Result<Table> {
    report.warnings.extend(decoding.warning(body.has_replacement));
    if start.names_delimiter {
        report.plain_read_differs.push("its first line names the delimiter".into());
    }
    if body.last_padding.is_some() {
        report.plain_read_differs.push("it has rows of bare delimiters".into());
    }
    let width = start.job.shape.width;
    if let Some(misfit) = &start.misfit {
        report.warnings.push(misfit.clone());
        report.plain_read_differs.push("its rows have fewer or more cells than its header".into());
    }
    if options.delimiter.is_none() && !start.names_delimiter {
        report.warnings.extend(doubts::weak_delimiter(start.job.shape));
    }
    let has_overflow = !body.overflow.is_empty();
    let mut columns: Vec<DraftColumn> = body
        .columns
        .into_iter()
        .map(|column| match column {
            Builder::Text(text) => DraftColumn::text(text.finish()),
            Builder::Typed(parsed) if parsed.reading.is_coherent() => DraftColumn::parsed(parsed),
            _ => DraftColumn::default(),
        })
        .collect();
    columns.extend(body.overflow.into_iter().map(|mut text| {
        (text.rows()..body.rows).for_each(|_| text.push(None));
        DraftColumn::text(text.finish())
    }));
    report.warnings.extend(doubts::swallowed_rows(&columns, start.job.shape, &body.numbers));
    let mut draft = Draft::new(columns, body.rows, Source::Text, report);
    draft.lay_out(&start.header, body.numbers, body.last_padding);
    let (mut table, removed) = draft.finish_with(options, as_text)?;

    let short = body.short.into_iter().filter(|row| removed.binary_search(row).is_err()).collect::<Vec<_>>();
    let extra = if has_overflow { "the extra values are in columns of their own" } else { "the extra cells are empty" };
    for (rows, fault, outcome, misread) in [
        (
            RowList::from(short.into_iter()),
            format!("fewer than {width} cells"),
            "the last ones count as missing",
            false,
        ),
        (body.long, format!("more than {width} cells"), extra, true),
        (body.repaired, "a stray or unclosed quote".into(), "it was kept as a character", true),
    ] {
        if !rows.is_empty() {
            table
                .report
                .warnings
                .push(format!("Found {fault} in {}: {outcome}. Values there may be out of place.", rows.describe()));
            table.report.plain_read_differs.extend(misread.then(|| format!("some rows have {fault}")));
        }
    }
    Ok(table)
}

#[cfg(test)]
mod tests {
    use crate::progress::Progress;
    use crate::read::{Extent, Options, Source};

    #[test]
    fn chunk_boundaries_change_nothing() {
        let mut random = fastrand::Rng::with_seed(3);
        let numbers = ["1", "-20", "", "3.5", "NA", "\"4\""];
        let texts = ["a", "é", "", "\"b,\n\"\"c\"\"\"", "\"\r\n\n\"", "5\" nail", "\"open", "x,extra", "\n", "\r"];
        let path = std::env::temp_dir().join(format!("chunks-{}.csv", std::process::id()));
        for case in 0..60 {
            let mut text = String::from("id,n,text\n");
            // Past the start that is read in one piece, so that waves end everywhere too.
            for row in 0..if case % 6 == 0 { 9000 } else { 200 } {
                let (number, cell) =
                    (numbers[random.usize(..numbers.len())], texts[random.usize(..=case % texts.len())]);
                text += &[&row.to_string(), ",", number, ",", cell, ["\n", "\r\n"][case % 2]].concat();
            }
            std::fs::write(&path, text).unwrap();
            let source = Source::open(&path, None, u64::MAX).unwrap();
            let read = |chunk_bytes| {
                let extent = Extent { chunk_bytes, ..Extent::default() };
                let table = source.read(&[None], &Options::default(), extent, &Progress::default()).unwrap().remove(0);
                (table.to_batch(false).unwrap(), table.report.warnings)
            };
            assert_eq!(read(Some(random.usize(3..90))), read(None), "case {case}");
        }
        std::fs::remove_file(path).unwrap();
    }
}
