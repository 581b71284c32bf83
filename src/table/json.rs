//! Cells as replies show them: strict JSON in which no digit changes.

use std::fmt::Write;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{
    DurationMicrosecondType, DurationMillisecondType, DurationNanosecondType, DurationSecondType, Float32Type,
    Float64Type, Int64Type, Time64MicrosecondType,
};
use arrow_cast::display::array_value_to_string;
use arrow_schema::{DataType, TimeUnit};
use serde_json::Value;

use super::Table;
use super::text::Texts;
use super::types::EXACT_IN_DOUBLE;
use crate::infer::parsed::DAY;

/// Rows of a table, as lists of cells.
pub fn rows(table: &Table, offset: usize, limit: usize) -> Vec<Vec<Value>> {
    let cells = |row| table.columns.iter().map(|column| cell(&column.array, row)).collect();
    (offset..table.rows).take(limit).map(cells).collect()
}

/// One cell.
pub fn cell(array: &dyn Array, row: usize) -> Value {
    use DataType as T;
    if let Some(texts) = Texts::of(array) {
        return texts.get(row).into();
    }
    if let Some(mixed) = array.as_union_opt() {
        return cell(&mixed.value(row), 0);
    }
    if let Some(coded) = array.as_any_dictionary_opt().filter(|_| array.is_valid(row))
        && let Ok(value) = super::types::cast(&array.slice(row, 1), coded.values().data_type())
    {
        return cell(&value, 0);
    }
    if array.is_null(row) {
        return Value::Null;
    }
    let items = |list: &dyn Array| (0..list.len()).map(|at| cell(list, at)).collect();
    let text = || array_value_to_string(array, row).unwrap_or_else(|error| error.to_string());
    match array.data_type() {
        T::Null => Value::Null,
        T::Boolean => array.as_boolean().value(row).into(),
        T::Int64 => integer(array.as_primitive::<Int64Type>().value(row)),
        T::Float64 => float(array.as_primitive::<Float64Type>().value(row)),
        T::Float32 => float(array.as_primitive::<Float32Type>().value(row).into()),
        T::Duration(unit) => duration(match unit {
            TimeUnit::Second => i128::from(array.as_primitive::<DurationSecondType>().value(row)) * 1_000_000_000,
            TimeUnit::Millisecond => i128::from(array.as_primitive::<DurationMillisecondType>().value(row)) * 1_000_000,
            TimeUnit::Microsecond => i128::from(array.as_primitive::<DurationMicrosecondType>().value(row)) * 1_000,
            TimeUnit::Nanosecond => array.as_primitive::<DurationNanosecondType>().value(row).into(),
        })
        .into(),
        T::List(_) => items(&array.as_list::<i32>().value(row)),
        T::LargeList(_) => items(&array.as_list::<i64>().value(row)),
        T::FixedSizeList(..) => items(&array.as_fixed_size_list().value(row)),
        T::Map(..) => items(&array.as_map().value(row)),
        T::Struct(fields) => {
            let parts = fields.iter().zip(array.as_struct().columns());
            parts.map(|(field, part)| (field.name().clone(), cell(part, row))).collect()
        }
        // SQL allows a time of day to be its end, which Arrow cannot format.
        T::Time64(TimeUnit::Microsecond) if array.as_primitive::<Time64MicrosecondType>().value(row) == DAY => {
            "24:00:00".into()
        }
        other if other.is_numeric() => digits(text()),
        _ => text().into(),
    }
}

/// A number, or its digits as text where a double would change them.
pub fn integer(value: i64) -> Value {
    if value.unsigned_abs() <= EXACT_IN_DOUBLE { value.into() } else { digits(value.to_string()) }
}

/// A number; infinities are text, since JSON has none.
pub fn float(value: f64) -> Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ => value.into(),
    }
}

fn digits(text: String) -> Value {
    let plain = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    match (plain.parse::<f64>(), plain.parse::<i64>()) {
        (Ok(double), _) if !double.is_finite() => float(double),
        // A double may print as the same digits and still stand for another integer.
        (Ok(double), Ok(whole)) if double.to_string() == plain && double as i128 == i128::from(whole) => whole.into(),
        (Ok(double), Err(_)) if double.to_string() == plain && double.abs() < EXACT_IN_DOUBLE as f64 => double.into(),
        _ => text.into(),
    }
}

/// ISO 8601, such as `P1DT2H` or `-PT0.5S`.
pub fn duration(nanoseconds: i128) -> String {
    let (seconds, fraction) = (nanoseconds.abs() / 1_000_000_000, nanoseconds.abs() % 1_000_000_000);
    let part = |amount: i128, letter: char| if amount > 0 { format!("{amount}{letter}") } else { String::new() };
    let mut time = part(seconds / 3600 % 24, 'H') + &part(seconds / 60 % 60, 'M');
    if seconds % 60 > 0 || fraction > 0 || nanoseconds == 0 {
        let exact = format!("{}.{fraction:09}", seconds % 60);
        let _ = write!(time, "{}S", exact.trim_end_matches('0').trim_end_matches('.'));
    }
    let sign = if nanoseconds < 0 { "-" } else { "" };
    format!("{sign}P{}{}{time}", part(seconds / 86_400, 'D'), if time.is_empty() { "" } else { "T" })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn digits_that_a_double_would_change_are_text() {
        assert_eq!(integer(9_007_199_254_740_992), json!(9_007_199_254_740_992_i64));
        assert_eq!(integer(9_007_199_254_740_993), json!("9007199254740993"));
        assert_eq!(digits("12.50".into()), json!(12.5));
        assert_eq!(digits("100.00".into()), json!(100));
        assert_eq!(digits("0.12345678901234567891".into()), json!("0.12345678901234567891"));
    }

    #[test]
    fn the_end_of_the_day_is_a_time() {
        assert_eq!(cell(&arrow_array::Time64MicrosecondArray::from(vec![DAY]), 0), json!("24:00:00"));
    }

    #[test]
    fn durations_are_iso() {
        let shown = [0, 3_600_000_000_000, 86_400_000_000_000, -90_500_000_000].map(duration);
        assert_eq!(shown, ["PT0S", "PT1H", "P1D", "-PT1M30.5S"]);
    }
}
