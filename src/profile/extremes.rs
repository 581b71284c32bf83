//! The least, greatest and mean value of a column.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int64Type, UInt64Type};
use arrow_schema::DataType;

use super::distinct::Present;
use crate::table::text::Texts;

/// The rows of the least and the greatest value, for a type that has an order.
pub fn rows(array: &dyn Array) -> Option<(usize, usize)> {
    use DataType as T;
    let data = array.to_data();
    match (array.data_type(), Texts::of(array)) {
        (_, Some(Texts { values, codes: Some(codes) })) => {
            let mut order: Vec<usize> = (0..values.len()).collect();
            order.sort_unstable_by_key(|&code| values.value(code));
            let mut ranks = vec![0; order.len()];
            order.iter().enumerate().for_each(|(rank, &code)| ranks[code] = rank);
            by(array, codes.values(), |code| ranks[code as usize])
        }
        (_, Some(texts)) => by_row(array, |row| texts.values.value(row)),
        (T::Boolean, _) => by_row(array, |row| array.as_boolean().value(row)),
        (T::Date32, _) => by::<i32, _>(array, data.buffer(0), |day| day),
        (T::Int64 | T::Timestamp(..) | T::Time64(_) | T::Duration(_), _) => {
            by::<i64, _>(array, data.buffer(0), |word| word)
        }
        (T::UInt64, _) => by::<u64, _>(array, data.buffer(0), |value| value),
        (T::Float64, _) => by::<f64, _>(array, data.buffer(0), |value| value),
        (T::Decimal128(..), _) => by::<i128, _>(array, data.buffer(0), |value| value),
        (T::Decimal256(..), _) => by::<arrow_buffer::i256, _>(array, data.buffer(0), |value| value),
        _ => None,
    }
}

fn by<T: Copy, K: PartialOrd + Copy>(array: &dyn Array, values: &[T], key: impl Fn(T) -> K) -> Option<(usize, usize)> {
    by_row(array, |row| key(values[row]))
}

fn by_row<K: PartialOrd + Copy>(array: &dyn Array, key: impl Fn(usize) -> K) -> Option<(usize, usize)> {
    let first = (0..array.len()).find(|&row| array.is_valid(row))?;
    let (mut least, mut greatest) = ((key(first), first), (key(first), first));
    Present::of(array).for_each(|row| match key(row) {
        value if value < least.0 => least = (value, row),
        value if value > greatest.0 => greatest = (value, row),
        _ => {}
    });
    Some((least.1, greatest.1))
}

/// The mean of numbers, or the share of booleans that are true.
pub fn mean(array: &dyn Array) -> Option<f64> {
    let count = Some(array.len() - array.null_count()).filter(|&count| count > 0)? as f64;
    let mean = match array.data_type() {
        DataType::Boolean => array.as_boolean().true_count() as f64 / count,
        DataType::Int64 => whole_sum(array, array.as_primitive::<Int64Type>().values()) / count,
        DataType::UInt64 => whole_sum(array, array.as_primitive::<UInt64Type>().values()) / count,
        DataType::Float64 => {
            let values = array.as_primitive::<Float64Type>().values();
            let mean = float_mean(array, count, |row| values[row]);
            // The sum of finite numbers may overflow where their mean does not.
            if mean.is_finite() { mean } else { float_mean(array, 1.0, |row| values[row] / count) }
        }
        DataType::Decimal128(_, scale) => {
            let values = array.as_primitive::<Decimal128Type>().values();
            float_mean(array, count, |row| values[row] as f64) / 10f64.powi((*scale).into())
        }
        DataType::Decimal256(..) => return mean(&arrow_cast::cast(array, &DataType::Float64).ok()?),
        _ => return None,
    };
    (!mean.is_nan()).then_some(mean)
}

fn whole_sum<T: Copy + Into<i128>>(array: &dyn Array, values: &[T]) -> f64 {
    let mut sum = 0i128;
    Present::of(array).for_each(|row| sum += values[row].into());
    sum as f64
}

/// The mean of `count` values. What each addition rounds off is kept, so equal values have just their own mean.
fn float_mean(array: &dyn Array, count: f64, value: impl Fn(usize) -> f64) -> f64 {
    let (mut sum, mut lost) = (0.0, 0.0);
    Present::of(array).for_each(|row| {
        let (before, value) = (sum, value(row));
        sum += value;
        let taken = sum - before;
        lost += (before - (sum - taken)) + (value - taken);
    });
    let rough: f64 = sum / count;
    if rough.is_finite() { rough + (rough.mul_add(-count, sum) + lost) / count } else { rough }
}
