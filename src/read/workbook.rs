//! Workbooks, through calamine. Cells are streamed where the format allows it.

use std::io::BufReader;
use std::sync::{Mutex, PoisonError};

use calamine::{
    Data, DataRef, ExcelDateTime, Ods, OdsError, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, XlsOptions,
    Xlsb, Xlsx, XlsxError,
};

use super::cells::{self, Value};
use super::draft::Source;
use super::grid::Grid;
use super::input::Input;
use super::options::Options;
use super::{Sheet, SheetKind};
use crate::error::{Error, ErrorKind, Result};
use crate::infer::parsed::{DAY, ValueType};
use crate::infer::seen::Seen;
use crate::infer::temporal::{self, Order};
use crate::progress::Progress;
use crate::table::Table;
use crate::table::report::Report;
use crate::table::types::EXACT_IN_DOUBLE;
use crate::wording::{count, list};

const UTF_16_CODE_PAGE: u16 = 1200;
const BUFFER_BYTES: usize = 64 << 10;
/// How many cells pass between looks at whether the read was cancelled.
const CELLS_PER_CHECK: usize = 1 << 14;
/// The serial number after 9999-12-31, the last date that a spreadsheet shows.
const SERIAL_END: f64 = 2_958_466.0;

/// The kinds of workbook.
#[derive(Clone, Copy, Debug)]
pub enum Flavour {
    /// Excel since 2007, with or without macros.
    Xlsx,
    /// Its binary form.
    Xlsb,
    /// Excel 97 to 2003. An encrypted xlsx file looks the same from outside.
    Xls,
    /// LibreOffice.
    Ods,
}

type Book = Sheets<BufReader<Input>>;

/// An open workbook.
pub struct Workbook {
    input: Input,
    flavour: Flavour,
    /// A reader serves one sheet at a time, so sheets that are read side by side get one each.
    idle: Mutex<Vec<Book>>,
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::damaged("workbook", error)
}

fn open_book(input: &Input, flavour: Flavour) -> Result<Book> {
    let file = || BufReader::with_capacity(BUFFER_BYTES, input.at(0));
    let locked =
        || ErrorKind::Unreadable.because("the workbook is password-protected; save a copy without the password");
    match flavour {
        Flavour::Xlsx => Xlsx::new(file()).map(Sheets::Xlsx).map_err(damaged),
        Flavour::Xlsb => Xlsb::new(file()).map(Sheets::Xlsb).map_err(damaged),
        Flavour::Xls => {
            let container = cfb::CompoundFile::open(file());
            let has = |stream: &str| container.as_ref().is_ok_and(|container| container.is_stream(stream));
            let mut options = XlsOptions::default();
            // Since Excel 97, which gave the stream this name, text is Unicode whatever code page the file declares.
            options.force_codepage = has("/Workbook").then_some(UTF_16_CODE_PAGE);
            Xls::new_with_options(file(), options).map(Sheets::Xls).map_err(|error| match error {
                XlsError::Password => locked(),
                _ if has("/EncryptedPackage") => locked(),
                _ => damaged(error),
            })
        }
        Flavour::Ods => Ods::new(file()).map(Sheets::Ods).map_err(|error| match error {
            OdsError::Password => locked(),
            OdsError::CellLimitExceeded { .. } => {
                ErrorKind::TooLarge.because(format!("{error}; delete far-away cells or save it as xlsx"))
            }
            _ => damaged(error),
        }),
    }
}

impl Workbook {
    /// Opens it and lists its sheets.
    pub fn open(input: &Input, flavour: Flavour) -> Result<(Self, Vec<Sheet>)> {
        let book = open_book(input, flavour)?;
        let list = |sheet: &calamine::Sheet| Sheet {
            name: sheet.name.clone(),
            kind: if sheet.typ == SheetType::ChartSheet { SheetKind::Chart } else { SheetKind::Sheet },
            hidden: sheet.visible != SheetVisible::Visible,
        };
        let sheets = book.sheets_metadata().iter().map(list).collect();
        Ok((Self { input: input.clone(), flavour, idle: Mutex::new(vec![book]) }, sheets))
    }

    /// Reads one sheet.
    pub fn read(&self, sheet: &Sheet, options: &Options, progress: &Progress) -> Result<Table> {
        let mut collector = Collector {
            progress,
            grid: Grid::default(),
            cells: 0,
            errors: Places::default(),
            uncached: Places::default(),
        };
        if sheet.kind != SheetKind::Chart {
            let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let mut guard = idle();
            match guard.pop() {
                // These two are parsed whole when opened, so a second reader would cost more than waiting.
                Some(mut book @ (Sheets::Xls(_) | Sheets::Ods(_))) => {
                    let collected = collector.collect(&mut book, &sheet.name);
                    guard.push(book);
                    collected?;
                }
                spare => {
                    drop(guard);
                    let mut book = spare.map_or_else(|| open_book(&self.input, self.flavour), Ok)?;
                    collector.collect(&mut book, &sheet.name)?;
                    idle().push(book);
                }
            }
        }
        let mut report = Report::default();
        report.warnings.extend(collector.errors.warning("error cell", "such as #DIV/0! or #N/A"));
        report.warnings.extend(collector.uncached.warning(
            "formula",
            "with no saved result; open and save the file in a spreadsheet program to compute them",
        ));
        collector.grid.into_table(Source::Sheet, report, options)
    }
}

/// Cells that have no value for one reason.
#[derive(Default)]
struct Places {
    first: Vec<(u32, u32)>,
    count: usize,
}

impl Places {
    fn add(&mut self, place: (u32, u32)) {
        self.count += 1;
        if self.first.len() < 5 {
            self.first.push(place);
        }
    }

    fn warning(&self, noun: &str, detail: &str) -> Option<String> {
        let places =
            list(self.first.iter().map(|&(row, column)| format!("{}{}", column_letters(column), u64::from(row) + 1)));
        let more = if self.count > self.first.len() { ", …" } else { "" };
        (self.count > 0).then(|| format!("Read as missing: {} ({places}{more}) {detail}.", count(self.count, noun)))
    }
}

fn column_letters(column: u32) -> String {
    let before = if column < 26 { String::new() } else { column_letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

struct Collector<'a> {
    progress: &'a Progress,
    grid: Grid,
    cells: usize,
    errors: Places,
    uncached: Places,
}

impl Collector<'_> {
    fn collect(&mut self, book: &mut Book, name: &str) -> Result<()> {
        match book {
            Sheets::Xlsx(book) => {
                let mut cells = match book.worksheet_cells_reader(name) {
                    Err(XlsxError::NotAWorksheet(_)) => return Ok(()),
                    cells => cells.map_err(damaged)?,
                };
                while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
                    if cell.formula.is_some() && cell.value == DataRef::Empty {
                        self.uncached.add(cell.pos);
                    }
                    self.add(cell.pos, &cell.value)?;
                }
            }
            Sheets::Xlsb(book) => {
                let mut cells = book.worksheet_cells_reader(name).map_err(damaged)?;
                while let Some(cell) = cells.next_cell().map_err(damaged)? {
                    self.add(cell.get_position(), cell.get_value())?;
                }
            }
            Sheets::Xls(_) | Sheets::Ods(_) => {
                let range = book.worksheet_range(name).map_err(damaged)?;
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, value) in range.used_cells() {
                    self.add((top + row as u32, left + column as u32), &borrow(value))?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, place: (u32, u32), data: &DataRef<'_>) -> Result<()> {
        self.cells += 1;
        if self.cells.is_multiple_of(CELLS_PER_CHECK) {
            self.progress.check()?;
        }
        let (row, column) = (place.0 as usize, place.1 as usize);
        let value = match data {
            DataRef::Empty => return Ok(()),
            DataRef::Error(_) => {
                self.errors.add(place);
                return Ok(());
            }
            DataRef::Int(value) => Ok((ValueType::Int, *value)),
            DataRef::Float(value) => Ok(number(*value)),
            DataRef::Bool(value) => Ok((ValueType::Boolean, (*value).into())),
            DataRef::DateTime(serial) => Ok(from_serial(serial).unwrap_or_else(|| number(serial.as_f64()))),
            DataRef::DateTimeIso(text) => {
                let micros = temporal::moment(text.as_bytes(), Order::DayFirst, &mut Seen::default())
                    .map(temporal::Span::nearest_micros);
                micros.map(moment).ok_or(text.as_str())
            }
            DataRef::DurationIso(text) => {
                temporal::duration(text.as_bytes()).map(time_or_duration).ok_or(text.as_str())
            }
            DataRef::String(text) => Err(text.as_str()),
            DataRef::SharedString(text) => Err(*text),
        };
        match value {
            Ok(value) => self.grid.column(column)?.push(row, value),
            Err(text) if text.trim().is_empty() => {}
            Err(text) => self.grid.column(column)?.push_text(row, text)?,
        }
        Ok(())
    }
}

fn borrow(data: &Data) -> DataRef<'_> {
    match data {
        Data::Empty => DataRef::Empty,
        Data::Int(value) => DataRef::Int(*value),
        Data::Float(value) => DataRef::Float(*value),
        Data::Bool(value) => DataRef::Bool(*value),
        Data::String(text) => DataRef::SharedString(text),
        Data::DateTime(serial) => DataRef::DateTime(*serial),
        Data::DateTimeIso(text) => DataRef::DateTimeIso(text.clone()),
        Data::DurationIso(text) => DataRef::DurationIso(text.clone()),
        Data::Error(error) => DataRef::Error(error.clone()),
    }
}

/// A spreadsheet keeps every number as a double, so whole ones are integers.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() <= EXACT_IN_DOUBLE as f64 {
        (ValueType::Int, value as i64)
    } else {
        cells::float(value)
    }
}

/// `None` for a number that has a date's format but is no date.
fn from_serial(serial: &ExcelDateTime) -> Option<Value> {
    let days = Some(serial.as_f64()).filter(|days| days.abs() < SERIAL_END)?;
    let length = || serial.as_duration()?.num_microseconds();
    match days {
        _ if serial.is_duration() => Some((ValueType::Duration, length()?)),
        ..1.0 => length().map(time_or_duration),
        _ => Some(moment(serial.as_datetime()?.and_utc().timestamp_micros())),
    }
}

fn moment(micros: i64) -> Value {
    (if micros % DAY == 0 { ValueType::Date } else { ValueType::DateTime }, micros)
}

fn time_or_duration(micros: i64) -> Value {
    (if (0..DAY).contains(&micros) { ValueType::Time } else { ValueType::Duration }, micros)
}
