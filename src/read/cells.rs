//! Columns whose cells each have a type of their own, as in workbooks, SQLite and JSON.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Float64Type};
use arrow_array::{Array, ArrayRef, Int32Array, LargeBinaryArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, TimeUnit};

use super::draft::DraftColumn;
use crate::error::Result;
use crate::infer::parsed::{DAY, ValueType, int_as_float};
use crate::limits;
use crate::table::text::{Dictionary, TextBuilder, Texts};

/// A cell that is not text: its type, and its value as that type describes.
pub type Value = (ValueType, i64);

/// A double as a `Value`.
pub fn float(value: f64) -> Value {
    (ValueType::Float, value.to_bits() as i64)
}

/// The cells of one column, in any order. Empty ones take no room.
#[derive(Default)]
pub struct Cells {
    rows: Vec<u32>,
    /// `None` marks text, whose word is its code.
    types: Vec<Option<ValueType>>,
    words: Vec<i64>,
    texts: Dictionary,
}

impl Cells {
    /// Adds a value.
    pub fn push(&mut self, row: usize, (value_type, word): Value) {
        self.rows.push(row as u32);
        self.types.push(Some(value_type));
        self.words.push(word);
    }

    /// Adds text.
    pub fn push_text(&mut self, row: usize, text: &str) -> Result<()> {
        limits::check_cell(text.len())?;
        self.rows.push(row as u32);
        self.types.push(None);
        self.words.push(self.texts.code(text.as_bytes()).into());
        Ok(())
    }

    /// Removes the cell that was added last, if it is in `row`.
    pub fn take_back(&mut self, row: usize) {
        if self.rows.pop_if(|last| *last as usize == row).is_some() {
            self.types.pop();
            self.words.pop();
        }
    }

    /// How many cells there are.
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// The rows that have a cell.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.rows.iter().map(|&row| row as usize)
    }

    /// The row and text of each cell up to row `last`.
    pub fn texts_until(&self, last: usize) -> impl Iterator<Item = (usize, String)> {
        self.rows().enumerate().filter(move |(_, row)| *row <= last).map(|(at, row)| {
            let text = || String::from_utf8_lossy(self.texts.value(self.words[at] as i32)).into_owned();
            (row, self.types[at].map_or_else(text, |value_type| render((value_type, self.words[at]))))
        })
    }

    /// A column of `count` rows. `place` gives each cell's index in it, or none for a cell that is left out.
    pub fn finish(self, count: usize, place: impl Fn(usize) -> Option<usize>) -> DraftColumn {
        let mut values = Values { types: vec![None; count], words: vec![0; count] };
        let (mut codes, mut has_text) = (vec![0; count], vec![false; count]);
        for (at, index) in self.rows().map(place).enumerate() {
            let Some(index) = index else { continue };
            (values.types[index], has_text[index]) = (self.types[at], self.types[at].is_none());
            match self.types[at] {
                Some(_) => values.words[index] = self.words[at],
                None => codes[index] = self.words[at] as i32,
            }
        }
        let any_text = has_text.contains(&true);
        let text = self.texts.finish(Int32Array::new(codes.into(), Some(has_text.into())));
        DraftColumn::cells(
            any_text.then(|| without_unused(&text)),
            values.types.iter().any(Option::is_some).then_some(values),
        )
    }
}

/// A text column whose dictionary holds only what its rows use.
pub fn without_unused(array: &ArrayRef) -> ArrayRef {
    let Some(texts @ Texts { codes: Some(_), .. }) = Texts::of(array) else { return array.clone() };
    let mut builder = TextBuilder::new(true);
    texts.iter().for_each(|text| builder.push(text.map(str::as_bytes)));
    builder.finish()
}

/// For each row, the value that is not text, if it has one.
#[derive(Clone)]
pub struct Values {
    types: Vec<Option<ValueType>>,
    words: Vec<i64>,
}

impl Values {
    /// The value of a row.
    pub fn get(&self, row: usize) -> Option<Value> {
        Some((self.types[row]?, self.words[row]))
    }

    /// Only the rows to `keep`.
    pub fn retain(&mut self, keep: &[bool]) {
        let (mut for_types, mut for_words) = (keep.iter(), keep.iter());
        self.types.retain(|_| for_types.next() == Some(&true));
        self.words.retain(|_| for_words.next() == Some(&true));
    }

    /// These values together with those parsed from the column's text, if one type holds them all.
    pub fn merged_with(&self, parsed: &dyn Array) -> Option<ArrayRef> {
        let value_type = match parsed.data_type() {
            DataType::Boolean => ValueType::Boolean,
            DataType::Int64 => ValueType::Int,
            DataType::Float64 => ValueType::Float,
            DataType::Date32 => ValueType::Date,
            DataType::Timestamp(TimeUnit::Microsecond, None) => ValueType::DateTime,
            DataType::Time64(_) => ValueType::Time,
            DataType::Duration(_) => ValueType::Duration,
            _ => return None,
        };
        let data = parsed.to_data();
        let mut merged = self.clone();
        for row in (0..parsed.len()).filter(|&row| parsed.is_valid(row)) {
            merged.types[row] = Some(value_type);
            merged.words[row] = match value_type {
                ValueType::Boolean => parsed.as_boolean().value(row).into(),
                ValueType::Float => float(parsed.as_primitive::<Float64Type>().value(row)).1,
                ValueType::Date => i64::from(parsed.as_primitive::<Date32Type>().value(row)) * DAY,
                _ => data.buffer::<i64>(0)[row],
            };
        }
        merged.to_array()
    }

    /// One array, if one type holds every value exactly.
    pub fn to_array(&self) -> Option<ArrayRef> {
        use ValueType as T;
        let mut types = self.types.iter().flatten().copied();
        let first = types.next()?;
        let common = types.try_fold(first, |common, next| match (common, next) {
            _ if common == next => Some(common),
            (T::Int | T::Float, T::Int | T::Float) => Some(T::Float),
            (T::Date | T::DateTime, T::Date | T::DateTime) => Some(T::DateTime),
            (T::Time | T::Duration, T::Time | T::Duration) => Some(T::Duration),
            _ => None,
        })?;
        let convert =
            |(&own, &word)| if own == Some(T::Int) && common == T::Float { int_as_float(word) } else { Some(word) };
        let words = self.types.iter().zip(&self.words).map(convert).collect::<Option<_>>()?;
        let nulls: NullBuffer = self.types.iter().map(Option::is_some).collect();
        Some(common.array(words, Some(nulls).filter(|nulls| nulls.null_count() > 0)))
    }

    /// Everything as text, for a column that no other type holds.
    pub fn to_text(&self, texts: Option<Texts<'_>>) -> ArrayRef {
        let mut builder = TextBuilder::new(true);
        for row in 0..self.types.len() {
            let rendered = self.get(row).map(render);
            builder.push(rendered.as_deref().or_else(|| texts?.get(row)).map(str::as_bytes));
        }
        builder.finish()
    }
}

/// A value as text that reads back as the same value.
pub fn render((value_type, word): Value) -> String {
    let moment = || chrono::DateTime::from_timestamp_micros(word).unwrap_or_default().naive_utc();
    match value_type {
        ValueType::Boolean => (word != 0).to_string(),
        ValueType::Int => word.to_string(),
        ValueType::Float => match f64::from_bits(word as u64) {
            value if value == 0.0 || (1e-9..1e21).contains(&value.abs()) => value.to_string(),
            value => format!("{value:e}"),
        },
        ValueType::Date => moment().date().to_string(),
        ValueType::DateTime => moment().to_string(),
        ValueType::Time | ValueType::Duration => {
            let (sign, seconds, micros) =
                (if word < 0 { "-" } else { "" }, word.unsigned_abs() / 1_000_000, word.unsigned_abs() % 1_000_000);
            let fraction = if micros == 0 { String::new() } else { format!(".{micros:06}") };
            format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
    }
}

/// A column of bytes from the rows that have any, which come in order.
pub fn binary(count: usize, cells: Vec<(usize, Vec<u8>)>) -> ArrayRef {
    let mut cells = cells.into_iter().peekable();
    Arc::new(
        (0..count).map(|row| cells.next_if(|(at, _)| *at == row).map(|(_, bytes)| bytes)).collect::<LargeBinaryArray>(),
    )
}
