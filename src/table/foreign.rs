//! Columns from other libraries whose Arrow type alone would mislead, or that pandas and polars cannot take.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::timezone::Tz;
use arrow_array::types::{Date32Type, Int64Type, IntervalMonthDayNanoType};
use arrow_array::{Array, ArrayRef, BooleanArray, DurationMicrosecondArray, Int64Array, LargeStringArray};
use arrow_schema::{DataType, Field, IntervalUnit, Schema, TimeUnit};
use chrono::{Months, NaiveDate};
use serde_json::Value;

use super::{Column, Table, json, types};
use crate::error::Result;
use crate::wording::{count, quoted};

/// About 200,000 years. Databases write infinity as a date beyond that, and calendars cannot show it.
const FURTHEST_DAY: u64 = 73_000_000;
const NANOS_PER_DAY: i128 = 86_400_000_000_000;

/// The parts of a column as one array of a standard type.
pub fn column(field: &Field, parts: &[ArrayRef]) -> Result<Column> {
    let mut column = Column::new(field.name().clone(), types::gather(field.data_type(), parts)?);
    let array = column.array.clone();
    match (field.extension_type_name(), array.data_type()) {
        (Some("arrow.uuid"), DataType::LargeBinary) => {
            column.array = texts(&array, |row| uuid(&json::cell(&array, row)));
        }
        (Some("arrow.bool8"), DataType::Int64) => column.array = types::cast(&array, &DataType::Boolean)?,
        (Some("pandas.period"), DataType::Int64) => date_periods(&mut column, field),
        (_, DataType::Interval(_)) => settle_intervals(&mut column)?,
        (_, DataType::Union(..)) => {
            column.array = texts(&array, |row| match json::cell(&array, row) {
                Value::Null => None,
                Value::String(text) => Some(text),
                other => Some(other.to_string()),
            });
            column.warnings.push("Kept as text: its cells are of several types.".into());
        }
        (_, DataType::Date32) => drop_far_dates(&mut column, 1)?,
        (_, DataType::Timestamp(unit, zone)) => {
            if let Some(zone) = zone.as_ref().filter(|zone| zone.parse::<Tz>().is_err()) {
                let in_utc = array.to_data().into_builder().data_type(DataType::Timestamp(*unit, Some("UTC".into())));
                column.array = arrow_array::make_array(in_utc.build()?);
                column.warnings.push(format!("Shown in UTC: the time zone {} is unknown.", quoted(zone)));
            }
            match unit {
                TimeUnit::Second => drop_far_dates(&mut column, 86_400)?,
                TimeUnit::Millisecond => drop_far_dates(&mut column, 86_400_000)?,
                TimeUnit::Microsecond => drop_far_dates(&mut column, 86_400_000_000)?,
                TimeUnit::Nanosecond => {}
            }
        }
        _ => {}
    }
    Ok(column)
}

fn texts(array: &dyn Array, text: impl Fn(usize) -> Option<String>) -> ArrayRef {
    Arc::new((0..array.len()).map(text).collect::<LargeStringArray>())
}

fn uuid(hex: &Value) -> Option<String> {
    let hex = hex.as_str()?;
    let groups = [0..8, 8..12, 12..16, 16..20, 20..hex.len()].map(|group| hex.get(group).unwrap_or_default());
    Some(groups.join("-"))
}

/// pandas stores a period as the number of such periods since 1970.
fn date_periods(column: &mut Column, field: &Field) {
    let details: Value = field.extension_type_metadata().and_then(|text| text.parse().ok()).unwrap_or_default();
    let frequency = details["freq"].as_str().unwrap_or_default();
    let first_day = |number: i64| {
        let months = match frequency {
            "D" => return i32::try_from(number).ok().filter(|day| u64::from(day.unsigned_abs()) < FURTHEST_DAY),
            "M" => number,
            "Q-DEC" => number.checked_mul(3)?,
            "Y-DEC" | "A-DEC" => number.checked_mul(12)?,
            _ => return None,
        };
        let since_year_0 = Months::new(months.checked_add(1970 * 12)?.try_into().ok()?);
        Some(Date32Type::from_naive_date(NaiveDate::from_ymd_opt(0, 1, 1)?.checked_add_months(since_year_0)?))
    };
    let days =
        column.array.as_primitive::<Int64Type>().try_unary::<_, Date32Type, ()>(|number| first_day(number).ok_or(()));
    let frequency = quoted(frequency);
    column.warnings.push(match days {
        Ok(days) => {
            column.array = Arc::new(days);
            format!("Each date is the first day of a pandas period of frequency {frequency}.")
        }
        Err(()) => format!("These numbers stand for periods: pd.PeriodIndex.from_ordinals(values, freq={frequency})."),
    });
}

/// Intervals are durations, unless they count months, which have no one length.
fn settle_intervals(column: &mut Column) -> Result<()> {
    let array = types::cast(&column.array, &DataType::Interval(IntervalUnit::MonthDayNano))?;
    let intervals = array.as_primitive::<IntervalMonthDayNanoType>();
    let nanos =
        |row| i128::from(intervals.value(row).days) * NANOS_PER_DAY + i128::from(intervals.value(row).nanoseconds);
    let micros = |row| {
        let is_fixed = intervals.value(row).months == 0 && nanos(row) % 1000 == 0;
        if intervals.is_null(row) {
            Some(None)
        } else {
            i64::try_from(nanos(row) / 1000).ok().filter(|_| is_fixed).map(Some)
        }
    };
    if let Some(durations) = (0..array.len()).map(micros).collect::<Option<DurationMicrosecondArray>>() {
        column.array = Arc::new(durations);
        return Ok(());
    }
    column.array = texts(&array, |row| {
        intervals.is_valid(row).then(|| match (intervals.value(row).months, nanos(row)) {
            (0, nanos) => json::duration(nanos),
            (months, 0) => format!("P{months}M"),
            (months, nanos @ 1..) => format!("P{months}M{}", &json::duration(nanos)[1..]),
            (months, nanos) => format!("P{months}M {}", json::duration(nanos)),
        })
    });
    column.warnings.push("Kept as text: some intervals count months, which have no one length.".into());
    Ok(())
}

fn drop_far_dates(column: &mut Column, per_day: u64) -> Result<()> {
    let (data, rows) = (column.array.to_data(), column.array.len());
    let is_far = |value: i64| value.unsigned_abs() > FURTHEST_DAY * per_day;
    let far = match data.data_type() {
        DataType::Date32 => flags(&data.buffer::<i32>(0)[..rows], |day| is_far(day.into())),
        _ => flags(&data.buffer::<i64>(0)[..rows], is_far),
    };
    let Some(far) = far else { return Ok(()) };
    column.array = arrow_select::nullif::nullif(&column.array, &far)?;
    let dropped = column.array.null_count() - data.null_count();
    column.warnings.extend(
        (dropped > 0)
            .then(|| format!("Read as missing: {} at infinity or over 200,000 years away.", count(dropped, "date"))),
    );
    Ok(())
}

/// Which values pass a test, if any does.
fn flags<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> Option<BooleanArray> {
    let any = values.iter().fold(false, |any, &value| any | test(value));
    any.then(|| values.iter().map(|&value| Some(test(value))).collect())
}

/// pandas stores an index of evenly spaced integers, such as years, only as a note on the schema. One that has a
/// name was a column, and becomes one again.
pub fn add_range_index(table: &mut Table, schema: &Schema) {
    let notes: Value = schema.metadata().get("pandas").and_then(|text| text.parse().ok()).unwrap_or_default();
    let index = &notes["index_columns"][0];
    let (Some(name), [Some(start), Some(end), Some(step)]) =
        (index["name"].as_str(), ["start", "stop", "step"].map(|key| index[key].as_i64()))
    else {
        return;
    };
    let labels = std::iter::successors(Some(start), |label| label.checked_add(step))
        .take_while(|&label| if step > 0 { label < end } else { label > end });
    let labels = Int64Array::from(labels.take(table.rows + 1).collect::<Vec<_>>());
    // The note outlives a filter or a split of the rows, and then says nothing about them.
    if labels.len() == table.rows && table.columns.iter().all(|column| column.name != name) {
        table.columns.push(Column::new(name.into(), Arc::new(labels)));
        table.name_columns();
    }
}
