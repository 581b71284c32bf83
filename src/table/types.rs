//! The column types that tables use, and how other Arrow types become them without changing a value.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, UInt64Type};
use arrow_array::{Array, ArrayRef, Float64Array, LargeStringArray, new_empty_array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{DataType, FieldRef, TimeUnit};

use super::text::{TextBuilder, Texts};
use crate::error::Result;
use crate::limits;

/// The largest integer below which a double holds every one.
pub const EXACT_IN_DOUBLE: u64 = 1 << 53;

/// The name of a column's type in replies.
pub fn name(data_type: &DataType) -> &'static str {
    use DataType as T;
    match data_type {
        T::Boolean => "boolean",
        T::Date32 => "date",
        T::Timestamp(..) => "datetime",
        T::Time64(_) => "time",
        T::Duration(_) => "duration",
        T::Decimal128(..) | T::Decimal256(..) => "decimal",
        T::LargeBinary => "binary",
        T::Struct(_) => "struct",
        T::Int64 | T::UInt64 => "int64",
        T::Float64 => "float64",
        T::LargeUtf8 | T::Dictionary(..) => "string",
        _ => "list",
    }
}

/// The type of a dictionary-coded text column.
pub fn coded_text() -> DataType {
    DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::LargeUtf8))
}

fn standard_type(data_type: &DataType) -> DataType {
    use DataType as T;
    match data_type {
        T::Int8 | T::Int16 | T::Int32 | T::UInt8 | T::UInt16 | T::UInt32 => T::Int64,
        T::Float16 | T::Float32 => T::Float64,
        T::Null | T::Utf8 | T::Utf8View => T::LargeUtf8,
        T::Binary | T::BinaryView | T::FixedSizeBinary(_) => T::LargeBinary,
        T::Date64 => T::Date32,
        T::Time32(_) => T::Time64(TimeUnit::Microsecond),
        T::Decimal32(precision, scale) | T::Decimal64(precision, scale) => T::Decimal128(*precision, *scale),
        T::Decimal128(precision, scale @ ..0) if precision + scale.unsigned_abs() <= 38 => T::Decimal128(38, 0),
        T::Decimal128(_, ..0) => T::Decimal256(76, 0),
        T::Dictionary(_, values) if values.is_string() => coded_text(),
        T::Dictionary(_, values) => standard_type(values),
        T::RunEndEncoded(_, values) => standard_type(values.data_type()),
        other => retype(other, &mut |inner| match inner {
            T::ListView(item) | T::LargeListView(item) => T::LargeList(item),
            inner => inner,
        }),
    }
}

/// A type with `change` applied to each type in it: the inner ones first, and in order.
pub fn retype(data_type: &DataType, change: &mut dyn FnMut(DataType) -> DataType) -> DataType {
    use DataType as T;
    let mut inner =
        |field: &FieldRef| Arc::new(field.as_ref().clone().with_data_type(retype(field.data_type(), change)));
    let rebuilt = match data_type {
        T::List(item) => T::List(inner(item)),
        T::LargeList(item) => T::LargeList(inner(item)),
        T::ListView(item) => T::ListView(inner(item)),
        T::LargeListView(item) => T::LargeListView(inner(item)),
        T::FixedSizeList(item, size) => T::FixedSizeList(inner(item), *size),
        T::Map(entries, sorted) => T::Map(inner(entries), *sorted),
        T::Struct(fields) => T::Struct(fields.iter().map(inner).collect()),
        other => other.clone(),
    };
    change(rebuilt)
}

/// polars has no decimals past 38 digits, which it gets as exact text, and few fixed offsets, which it gets as UTC.
pub fn for_polars(array: &ArrayRef) -> Result<ArrayRef> {
    let known = retype(array.data_type(), &mut |inner| match inner {
        DataType::Decimal256(..) => DataType::LargeUtf8,
        DataType::Timestamp(unit, Some(zone)) if zone.starts_with(['+', '-']) => {
            DataType::Timestamp(unit, Some("UTC".into()))
        }
        inner => inner,
    });
    cast(array, &known)
}

fn depth(data_type: &DataType) -> usize {
    use DataType as T;
    match data_type {
        T::List(item)
        | T::LargeList(item)
        | T::ListView(item)
        | T::LargeListView(item)
        | T::FixedSizeList(item, _)
        | T::Map(item, _) => 1 + depth(item.data_type()),
        T::Struct(fields) => 1 + fields.iter().map(|field| depth(field.data_type())).max().unwrap_or(0),
        _ => 0,
    }
}

/// A cast that fails where a value does not fit. Arrow's default would make it a null.
pub fn cast(array: &dyn Array, to: &DataType) -> Result<ArrayRef> {
    Ok(cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })?)
}

/// Joins the parts of a column into one array of a standard type.
pub fn gather(data_type: &DataType, parts: &[ArrayRef]) -> Result<ArrayRef> {
    limits::check_nesting(depth(data_type))?;
    let standard = standard_type(data_type);
    let parts = parts.iter().map(|part| cast(part, &standard)).collect::<Result<Vec<_>>>()?;
    let whole = match &parts[..] {
        [] => new_empty_array(&standard),
        _ if standard == coded_text() => recode(&parts)?,
        [only] => only.clone(),
        _ => arrow_select::concat::concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>())?,
    };
    standardise(whole)
}

/// Other libraries' dictionaries may hold a value twice, or a null.
fn recode(parts: &[ArrayRef]) -> Result<ArrayRef> {
    let mut builder = TextBuilder::new(true);
    for part in parts {
        let has_null = part.as_any_dictionary().values().null_count() > 0;
        let part = if has_null { cast(part, &DataType::LargeUtf8)? } else { part.clone() };
        builder.append(Texts::of(&part).expect("cast to text"));
    }
    Ok(builder.finish())
}

/// NaN is a missing value, as in pandas, and integers are signed unless they are too large for that.
fn standardise(array: ArrayRef) -> Result<ArrayRef> {
    if let Some(floats) = array.as_primitive_opt::<Float64Type>()
        && floats.values().iter().fold(false, |any, value| any | value.is_nan())
    {
        let numbers = NullBuffer::new(BooleanBuffer::collect_bool(floats.len(), |row| !floats.value(row).is_nan()));
        return Ok(Arc::new(Float64Array::new(
            floats.values().clone(),
            NullBuffer::union(floats.nulls(), Some(&numbers)),
        )));
    }
    if let Some(unsigned) = array.as_primitive_opt::<UInt64Type>()
        && unsigned.iter().flatten().all(|value| i64::try_from(value).is_ok())
    {
        return cast(&array, &DataType::Int64);
    }
    Ok(array)
}

/// A column with no values, which counts as text.
pub fn all_missing(rows: usize) -> ArrayRef {
    Arc::new(LargeStringArray::new_null(rows))
}
