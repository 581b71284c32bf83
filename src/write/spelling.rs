//! Cells as text that loses nothing, the same in every format that needs text.

use std::io::Write;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::timezone::Tz;
use arrow_array::types::{Date32Type, Decimal128Type, Decimal256Type, DecimalType, Float64Type, Int64Type, UInt64Type};
use arrow_array::{Array, ArrayRef, LargeStringArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer, i256};
use arrow_schema::{DataType, TimeUnit};
use chrono::{DateTime, Datelike, NaiveDate, Offset, TimeZone};
use rayon::prelude::*;
use serde_json::Value;

use super::warning;
use crate::table::text::Texts;
use crate::table::{Column, Table, json};

pub const SECONDS_PER_DAY: i64 = 86_400;

/// Counts of a fraction of a second.
pub struct Ticks {
    values: ScalarBuffer<i64>,
    pub per_second: i64,
    /// The places after the point that the column needs: 0, 3, 6 or 9. One width lets a reader infer one format.
    pub places: u32,
}

impl Ticks {
    fn of(array: &dyn Array, unit: TimeUnit) -> Self {
        let data = array.to_data();
        let values = ScalarBuffer::<i64>::new(data.buffers()[0].clone(), data.offset(), data.len());
        let most = match unit {
            TimeUnit::Second => 0,
            TimeUnit::Millisecond => 3,
            TimeUnit::Microsecond => 6,
            TimeUnit::Nanosecond => 9,
        };
        let suffice = |places: &u32| {
            let step = 10_i64.pow(most - places);
            values.iter().enumerate().all(|(row, value)| value % step == 0 || array.is_null(row))
        };
        let places = (0..most).step_by(3).find(suffice).unwrap_or(most);
        Self { values, per_second: 10_i64.pow(most), places }
    }

    pub fn get(&self, row: usize) -> i64 {
        self.values[row]
    }

    /// Whole seconds, rounded down, and the ticks that remain.
    pub fn split(&self, row: usize) -> (i64, i64) {
        (self.values[row].div_euclid(self.per_second), self.values[row].rem_euclid(self.per_second))
    }

    fn push_clock(&self, seconds: u64, ticks: u64, out: &mut Vec<u8>) {
        push_padded(seconds / 3600, 2, out);
        let ([a, b], [c, d]) = (two_digits(seconds / 60 % 60), two_digits(seconds % 60));
        out.extend_from_slice(&[b':', a, b, b':', c, d]);
        if self.places > 0 {
            out.push(b'.');
            push_padded(ticks / (self.per_second as u64 / 10_u64.pow(self.places)), self.places as usize, out);
        }
    }
}

pub enum Values<'a> {
    Text(Texts<'a>),
    Boolean(&'a BooleanBuffer),
    Integer(&'a [i64]),
    Unsigned(&'a [u64]),
    Float(&'a [f64]),
    Decimal(&'a [i128], i8),
    WideDecimal(&'a [i256], i8),
    Date(&'a [i32]),
    Datetime(Ticks, Option<Tz>),
    Time(Ticks),
    Duration(Ticks),
}

/// A column of single values, read in place.
pub struct Cells<'a> {
    pub column: &'a Column,
    pub values: Values<'a>,
    nulls: Option<&'a NullBuffer>,
}

impl<'a> Cells<'a> {
    /// `None` for lists, structs and bytes.
    fn of(column: &'a Column) -> Option<Self> {
        use DataType as T;
        let array = column.array.as_ref();
        let values = match array.data_type() {
            T::Boolean => Values::Boolean(array.as_boolean().values()),
            T::Int64 => Values::Integer(array.as_primitive::<Int64Type>().values()),
            T::UInt64 => Values::Unsigned(array.as_primitive::<UInt64Type>().values()),
            T::Float64 => Values::Float(array.as_primitive::<Float64Type>().values()),
            T::Decimal128(_, scale) => Values::Decimal(array.as_primitive::<Decimal128Type>().values(), *scale),
            T::Decimal256(_, scale) => Values::WideDecimal(array.as_primitive::<Decimal256Type>().values(), *scale),
            T::Date32 => Values::Date(array.as_primitive::<Date32Type>().values()),
            T::Timestamp(unit, None) => Values::Datetime(Ticks::of(array, *unit), None),
            T::Timestamp(unit, Some(zone)) => Values::Datetime(Ticks::of(array, *unit), Some(zone.parse().ok()?)),
            T::Time64(unit) => Values::Time(Ticks::of(array, *unit)),
            T::Duration(unit) => Values::Duration(Ticks::of(array, *unit)),
            _ => Values::Text(Texts::of(array)?),
        };
        Some(Self { column, values, nulls: array.nulls() })
    }

    /// Every column of a table that `flatten` gave.
    pub fn all(table: &'a Table) -> Vec<Self> {
        table.columns.par_iter().map(|column| Self::of(column).expect("the table is flat")).collect()
    }

    #[inline]
    pub fn is_missing(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row))
    }

    /// The rows that have a value.
    pub fn present(&self) -> impl Iterator<Item = usize> {
        (0..self.column.array.len()).filter(|&row| !self.is_missing(row))
    }

    /// Adds the text of a cell that is not missing.
    #[inline]
    pub fn spell(&self, row: usize, out: &mut Vec<u8>) {
        let mut push = |text: &str| out.extend_from_slice(text.as_bytes());
        match &self.values {
            Values::Text(texts) => push(texts.get(row).unwrap_or_default()),
            Values::Boolean(values) => push(if values.value(row) { "true" } else { "false" }),
            Values::Integer(values) => push(itoa::Buffer::new().format(values[row])),
            Values::Unsigned(values) => push(itoa::Buffer::new().format(values[row])),
            Values::Float(values) => push(zmij::Buffer::new().format(values[row])),
            // At full precision, since a value may have more digits than its type declares.
            Values::Decimal(values, scale) => push(&Decimal128Type::format_decimal(values[row], u8::MAX, *scale)),
            Values::WideDecimal(values, scale) => push(&Decimal256Type::format_decimal(values[row], u8::MAX, *scale)),
            Values::Date(days) => push_date(days[row].into(), out),
            Values::Datetime(ticks, zone) => {
                let (seconds, rest) = ticks.split(row);
                let offset = zone.map(|zone| utc_offset(zone, seconds));
                let local = seconds + offset.unwrap_or(0);
                push_date(local.div_euclid(SECONDS_PER_DAY), out);
                out.push(b' ');
                ticks.push_clock(local.rem_euclid(SECONDS_PER_DAY) as u64, rest as u64, out);
                if let Some(offset) = offset {
                    push_offset(offset, out);
                }
            }
            Values::Time(ticks) | Values::Duration(ticks) => {
                let (length, per_second) = (ticks.get(row).unsigned_abs(), ticks.per_second as u64);
                push(if ticks.get(row) < 0 { "-" } else { "" });
                ticks.push_clock(length / per_second, length % per_second, out);
            }
        }
    }

    pub fn text(&self, row: usize) -> String {
        let mut text = Vec::new();
        self.spell(row, &mut text);
        String::from_utf8(text).expect("cells are spelled in UTF-8")
    }
}

/// The table with its lists, structs and bytes as text, and a warning for each such column.
pub fn flatten(table: &Table) -> (Table, Vec<String>) {
    let mut flat = table.clone();
    let columns = flat.columns.par_iter_mut();
    let is_flat = |column: &Column| column.array.data_type().is_primitive() || Cells::of(column).is_some();
    let warnings = columns.filter(|column| !is_flat(column)).map(make_text).collect();
    (flat, warnings)
}

/// Turns a column into the text that replies show for it, and returns the warning.
pub fn make_text(column: &mut Column) -> String {
    let text = |row| match json::cell(&column.array, row) {
        Value::Null => None,
        Value::String(text) => Some(text),
        nested => Some(nested.to_string()),
    };
    let texts: ArrayRef = Arc::new((0..column.array.len()).map(text).collect::<LargeStringArray>());
    let is_binary = std::mem::replace(&mut column.array, texts).data_type() == &DataType::LargeBinary;
    warning(
        column,
        if is_binary { "bytes are written as hexadecimal text." } else { "nested values are written as JSON text." },
    )
}

/// The name of a datetime column's time zone.
pub fn zone_name(column: &Column) -> Option<&str> {
    if let DataType::Timestamp(_, zone) = column.array.data_type() { zone.as_deref() } else { None }
}

/// How many seconds a zone's clocks are ahead of UTC at an instant.
pub fn utc_offset(zone: Tz, seconds: i64) -> i64 {
    let instant = DateTime::from_timestamp(seconds, 0).expect("tables hold no dates beyond the calendar");
    zone.offset_from_utc_datetime(&instant.naive_utc()).fix().local_minus_utc().into()
}

fn push_date(days: i64, out: &mut Vec<u8>) {
    let date = NaiveDate::from_epoch_days(days as i32).expect("tables hold no dates beyond the calendar");
    if let Ok(year @ ..10_000) = u64::try_from(date.year()) {
        let [century, year, month, day] =
            [year / 100, year % 100, date.month().into(), date.day().into()].map(two_digits);
        out.extend_from_slice(&[
            century[0], century[1], year[0], year[1], b'-', month[0], month[1], b'-', day[0], day[1],
        ]);
    } else {
        let _ = write!(out, "{date}");
    }
}

fn push_offset(offset: i64, out: &mut Vec<u8>) {
    let seconds = offset.unsigned_abs();
    let [hour, minute, second] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(two_digits);
    let sign = if offset < 0 { b'-' } else { b'+' };
    let text = [sign, hour[0], hour[1], b':', minute[0], minute[1], b':', second[0], second[1]];
    // Before standard time, a town's offset had seconds.
    out.extend_from_slice(&text[..if seconds.is_multiple_of(60) { 6 } else { 9 }]);
}

fn two_digits(value: u64) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}

fn push_padded(value: u64, width: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value).as_bytes();
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
}
