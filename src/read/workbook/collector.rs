//! From the cells of a sheet, in any kind of workbook, to a table.

use std::ops::Range;

use calamine::{Data, DataRef, ExcelDateTime};

use crate::error::Result;
use crate::infer::parsed::{DAY, ValueType};
use crate::infer::seen::Seen;
use crate::infer::temporal::{self, Order};
use crate::limits;
use crate::progress::Progress;
use crate::read::cells::{self, Value};
use crate::read::draft::Source;
use crate::read::grid::Grid;
use crate::read::options::Options;
use crate::table::Table;
use crate::table::report::Report;
use crate::table::types::EXACT_IN_DOUBLE;
use crate::wording::{count, list};

/// How many cells pass between looks at whether the read was cancelled.
const CELLS_PER_CHECK: usize = 1 << 14;
/// The serial number after 9999-12-31, the last date that a spreadsheet shows.
const SERIAL_END: f64 = 2_958_466.0;
const RECALCULATE: &str = "recalculate and save the file in a spreadsheet program";

/// A block of equal cells.
pub struct Run {
    pub rows: Range<u32>,
    pub columns: Range<u32>,
    pub value: Data,
    pub is_formula: bool,
}

impl Run {
    /// The memory that its cells take once they are spelled out.
    pub fn size(&self) -> u64 {
        let text = match &self.value {
            Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => text.len(),
            _ => 0,
        };
        (self.rows.len() as u64 * self.columns.len() as u64).saturating_mul(limits::LOOSE_CELL_BYTES + text as u64)
    }
}

/// Cells of one sort.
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

    /// `2 formulas (B2, B3)`, if there are any.
    fn describe(&self, noun: &str) -> Option<String> {
        let name = |&(row, column): &(u32, u32)| format!("{}{}", column_letters(column), u64::from(row) + 1);
        let more = if self.count > self.first.len() { ", …" } else { "" };
        let places = if self.first.is_empty() {
            String::new()
        } else {
            format!(" ({}{more})", list(self.first.iter().map(name)))
        };
        (self.count > 0).then(|| count(self.count, noun) + &places)
    }
}

fn column_letters(column: u32) -> String {
    let before = if column < 26 { String::new() } else { column_letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

/// The cells of one sheet so far.
#[derive(Default)]
pub struct Collector {
    progress: Progress,
    grid: Grid,
    cells: usize,
    errors: Places,
    uncached: Places,
    /// Formulas whose result is 0 or blank, which libraries that compute nothing save for all of them.
    placeholders: Places,
    has_results: bool,
}

impl Collector {
    pub fn new(progress: &Progress) -> Self {
        Self { progress: progress.clone(), ..Self::default() }
    }

    pub fn into_table(self, options: &Options) -> Result<Table> {
        let warnings = [
            self.errors
                .describe("error cell")
                .map(|cells| format!("Read as missing: {cells} such as #DIV/0! or #N/A.")),
            self.uncached
                .describe("formula")
                .map(|cells| format!("Read as missing: {cells} with no saved result; {RECALCULATE}.")),
            self.placeholders.describe("formula").filter(|_| !self.has_results).map(|cells| {
                format!(
                    "The sheet has {cells} with no saved result but 0 or blank. If a program wrote it, {RECALCULATE}."
                )
            }),
        ];
        let report = Report { warnings: warnings.into_iter().flatten().collect(), ..Report::default() };
        self.grid.into_table(Source::Sheet, report, options)
    }

    /// Counts an error cell whose place is not known.
    pub fn add_error(&mut self) {
        self.errors.count += 1;
    }

    pub fn add_run(&mut self, run: &Run) -> Result<()> {
        let value = borrow(&run.value);
        for column in run.columns.clone().take_while(|_| !run.rows.is_empty()) {
            run.rows.clone().try_for_each(|row| self.add((row, column), &value, run.is_formula))?;
        }
        Ok(())
    }

    pub fn add(&mut self, place: (u32, u32), data: &DataRef<'_>, is_formula: bool) -> Result<()> {
        if is_formula {
            match data {
                DataRef::Empty => self.uncached.add(place),
                DataRef::Float(0.0) | DataRef::SharedString("") => self.placeholders.add(place),
                DataRef::DateTime(serial) if serial.as_f64() == 0.0 => self.placeholders.add(place),
                _ => self.has_results = true,
            }
        }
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
