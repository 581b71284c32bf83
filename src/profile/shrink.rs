//! The smallest type that holds every value of a column unchanged.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_schema::DataType;
use rayon::prelude::*;

use super::{distinct, extremes};
use crate::table::Table;

/// With fewer rows, a category's own bookkeeping outweighs what it saves.
const CATEGORY_ROWS: usize = 32;

/// For each column, `int8`, `int16`, `int32`, `float32` or `category`, if one of them will do.
pub fn smallest_types(table: &Table) -> Vec<Option<&'static str>> {
    table.columns.par_iter().with_max_len(1).map(|column| smallest(&column.array)).collect()
}

fn smallest(array: &dyn Array) -> Option<&'static str> {
    match array.data_type() {
        DataType::Int64 => {
            let values = array.as_primitive::<Int64Type>();
            let (least, greatest) = extremes::rows(array)?;
            let fits =
                |bits: u32| [least, greatest].iter().all(|&row| matches!(values.value(row) >> (bits - 1), 0 | -1));
            [(8, "int8"), (16, "int16"), (32, "int32")].into_iter().find(|(bits, _)| fits(*bits)).map(|(_, name)| name)
        }
        DataType::Float64 => {
            let mut values = array.as_primitive::<Float64Type>().iter().flatten();
            values.all(|value| f64::from(value as f32) == value).then_some("float32")
        }
        DataType::LargeUtf8 => {
            (array.len() >= CATEGORY_ROWS && distinct::count(array) * 2 <= array.len()).then_some("category")
        }
        _ => None,
    }
}
