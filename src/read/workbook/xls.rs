//! Workbooks of Excel 5 to 2003. calamine fills in the whole box around a sheet's cells, so it gets a copy in which
//! the rows that have cells are moved together.

use std::io::{Cursor, Read, Write};

use calamine::{Data, Reader, Xls, XlsError, XlsOptions};

use super::collector::Run;
use super::{Parsed, damaged, list, locked};
use crate::error::{ErrorKind, Result};
use crate::limits;
use crate::read::input::{Input, head};

const UTF_16_CODE_PAGE: u16 = 1200;

// Record types, from [MS-XLS] 2.3.
const BOF: usize = 0x0809;
const EOF: usize = 0x000a;
const FILE_PASS: usize = 0x002f;
const BOUND_SHEET: usize = 0x0085;
const DIMENSIONS: usize = 0x0200;
const MUL_RK: usize = 0x00bd;
/// Those that hold values. Each starts with a row and a column.
const CELLS: [usize; 8] = [0x0006, MUL_RK, 0x00d6, 0x00fd, 0x0203, 0x0204, 0x0205, 0x027e];

/// Every sheet with its cells.
pub fn parse(input: &Input) -> Result<Parsed> {
    let mut file = head(input.at(0), input.size() as usize)?;
    let (mut options, mut real_rows) = (XlsOptions::default(), Vec::new());
    // calamine reads some sloppy containers that this library refuses, and gets those as they are.
    if let Ok(mut container) = cfb::CompoundFile::open(Cursor::new(&file)) {
        if container.is_stream("EncryptedPackage") {
            return Err(locked());
        }
        let Some(name) = ["Workbook", "Book"].into_iter().find(|name| container.is_stream(name)) else {
            return Err(ErrorKind::Unreadable.because("it is an Office document, but no workbook"));
        };
        // Since Excel 97, which gave the stream this name, text is Unicode whatever code page the file declares.
        options.force_codepage = (name == "Workbook").then_some(UTF_16_CODE_PAGE);
        let mut stream = Vec::new();
        if container.open_stream(name).and_then(|mut found| found.read_to_end(&mut stream)).is_ok() {
            real_rows = close_gaps(&mut stream)?;
            let mut copy = cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new()))?;
            copy.create_stream(name)?.write_all(&stream)?;
            file = copy.into_inner().into_inner();
        }
    }
    let mut book = Xls::new_with_options(Cursor::new(file), options)
        .map_err(|error| if matches!(error, XlsError::Password) { locked() } else { damaged(error) })?;
    let mut sheets = Vec::new();
    for (at, sheet) in list(book.sheets_metadata()).into_iter().enumerate() {
        let values = book.worksheet_range(&sheet.name).map_err(damaged)?;
        let formulas = book.worksheet_formula(&sheet.name).map_err(damaged)?;
        let (top, left) = values.start().unwrap_or_default();
        let run = |(row, column, value): (usize, usize, &Data)| {
            let (row, column) = (top + row as u32, left + column as u32);
            let is_formula = formulas.get_value((row, column)).is_some_and(|formula| !formula.is_empty());
            let row = real_rows.get(at).and_then(|rows| rows.get(row as usize)).map_or(row, |&real| real as u32);
            Run { rows: row..row + 1, columns: column..column + 1, value: value.clone(), is_formula }
        };
        sheets.push((sheet, values.used_cells().map(run).collect()));
    }
    Ok(sheets)
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

/// The type, start and length of the records of the part that begins at `at`, without those of charts inside it.
fn records(stream: &[u8], mut at: usize) -> Vec<(usize, usize, usize)> {
    let (mut found, mut depth) = (Vec::new(), 0);
    while let Some((kind, length)) = word(stream, at).zip(word(stream, at + 2))
        && at + 4 + length <= stream.len()
    {
        match kind {
            BOF => depth += 1,
            EOF if depth <= 1 => break,
            EOF => depth -= 1,
            _ if depth <= 1 => found.push((kind, at + 4, length)),
            _ => {}
        }
        at += 4 + length;
    }
    found
}

/// Renumbers the rows of each sheet from 0, and gives the numbers that they had.
fn close_gaps(stream: &mut [u8]) -> Result<Vec<Vec<usize>>> {
    let (mut sheets, mut boxed, mut stored, mut unread) = (Vec::new(), 0, 0, stream.len());
    for (kind, start, _) in records(stream, 0) {
        if kind == FILE_PASS {
            return Err(locked());
        }
        let (BOUND_SHEET, Some(low), Some(high)) = (kind, word(stream, start), word(stream, start + 2)) else {
            continue;
        };
        let (mut cells, mut width) = (Vec::new(), 0);
        for (kind, start, length) in records(stream, (high << 16) | low) {
            unread = unread.checked_sub(4 + length).ok_or_else(|| damaged("its sheets overlap"))?;
            let record = &mut stream[start..start + length];
            if kind == DIMENSIONS {
                // Memory would be reserved for whatever size it states.
                record.fill(0);
            } else if let (true, Some(row), Some(column)) = (CELLS.contains(&kind), word(record, 0), word(record, 2)) {
                let count = if kind == MUL_RK { length.saturating_sub(6) / 6 } else { 1 };
                (width, stored) = (width.max(column + count), stored + count);
                cells.push((start, row));
            }
        }
        let mut rows: Vec<usize> = cells.iter().map(|&(_, row)| row).collect();
        rows.sort_unstable();
        rows.dedup();
        for (start, row) in cells {
            stream[start..start + 2]
                .copy_from_slice(&(rows.partition_point(|&other| other < row) as u16).to_le_bytes());
        }
        boxed += rows.len() * width;
        limits::check_padding(boxed, stored)?;
        sheets.push(rows);
    }
    Ok(sheets)
}
