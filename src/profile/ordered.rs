//! A column of numbers or times in order. One sort serves its distinct count, quartiles, histogram and top values.

use std::borrow::Cow;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Float64Type};
use arrow_schema::DataType;
use serde::Serialize;

use super::distinct::Present;

/// The most bars that a histogram has.
const BINS: usize = 12;
/// Sums are taken in blocks of this many, which keeps rounding from growing with the column.
const BLOCK: usize = 256;

/// Maps a double's bits to an integer of the same order, and back.
fn flip(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

fn float_key(value: f64) -> i64 {
    flip((value + 0.0).to_bits() as i64)
}

/// The values of a column as integers that sort as the values do.
pub struct Ordered<'a> {
    array: &'a dyn Array,
    is_float: bool,
    by_row: Cow<'a, [i64]>,
    /// Those that are not missing.
    pub sorted: Vec<i64>,
}

/// The figures of a column's finite numbers.
#[derive(Clone, Debug, Serialize)]
pub struct Spread {
    pub mean: f64,
    /// Of a sample, so none for one value.
    pub std: Option<f64>,
    pub q1: f64,
    pub median: f64,
    pub q3: f64,
    /// Adjusted for sample size, as pandas and Excel do. None for fewer than three values, or equal ones.
    pub skew: Option<f64>,
    pub histogram: Histogram,
}

/// A bar holds the values from its edge up to the next one, which only the last bar includes.
#[derive(Clone, Debug, Serialize)]
pub struct Histogram {
    edges: Vec<f64>,
    counts: Vec<usize>,
}

impl<'a> Ordered<'a> {
    /// `None` for a type that is no 64-bit number, date or time. `data` is the array's own.
    pub fn of(array: &'a dyn Array, data: &'a arrow_data::ArrayData) -> Option<Self> {
        use DataType as T;
        let by_row: Cow<'_, [i64]> = match array.data_type() {
            T::Float64 => array.as_primitive::<Float64Type>().values().iter().map(|&value| float_key(value)).collect(),
            T::Date32 => array.as_primitive::<Date32Type>().values().iter().map(|&day| day.into()).collect(),
            T::Int64 | T::Timestamp(..) | T::Time64(_) | T::Duration(_) => data.buffer(0)[..array.len()].into(),
            _ => return None,
        };
        let mut sorted = Vec::with_capacity(array.len() - array.null_count());
        Present::of(array).runs().for_each(|run| sorted.extend_from_slice(&by_row[run]));
        sorted.sort_unstable();
        Some(Self { array, is_float: *array.data_type() == T::Float64, by_row, sorted })
    }

    /// The number that a key stands for.
    #[inline]
    pub fn number(&self, key: i64) -> f64 {
        if self.is_float { f64::from_bits(flip(key) as u64) } else { key as f64 }
    }

    /// Each different key, repeated as often as it occurs.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = &[i64]> + Clone {
        self.sorted.chunk_by(|a, b| a == b)
    }

    /// The rows whose key passes a test.
    pub fn rows_where(&self, test: impl Fn(i64) -> bool) -> impl Iterator<Item = usize> {
        Present::of(self.array).runs().flatten().filter(move |&row| test(self.by_row[row]))
    }

    /// The keys without the infinities at either end.
    pub fn finite(&self) -> &[i64] {
        let start = self.sorted.partition_point(|&key| self.number(key) == f64::NEG_INFINITY);
        &self.sorted[start..self.sorted.partition_point(|&key| self.number(key) < f64::INFINITY)]
    }

    /// Half the distance from one key to another. It is exact for near neighbours however large, and never overflows.
    #[inline]
    fn half_step(&self, from: i64, to: i64) -> f64 {
        match to.checked_sub(from) {
            Some(step) if !self.is_float => step as f64 / 2.0,
            _ => self.number(to) / 2.0 - self.number(from) / 2.0,
        }
    }

    /// `None` if no value is finite.
    pub fn spread(&self) -> Option<Spread> {
        let keys = self.finite();
        let (&least, &greatest, middle) = (keys.first()?, keys.last()?, keys[keys.len() / 2]);
        let count = keys.len() as f64;
        // Measured from the middle in units of the range, powers neither overflow nor lose the differences.
        let unit = self.half_step(least, greatest).max(f64::MIN_POSITIVE);
        let scaled = |key| self.half_step(middle, key) / unit;
        let shift =
            keys.chunks(BLOCK).map(|block| block.iter().map(|&key| scaled(key)).sum::<f64>()).sum::<f64>() / count;
        let add = |(squares, cubes): (f64, f64), (square, cube): (f64, f64)| (squares + square, cubes + cube);
        let powers = |&key: &i64| ((scaled(key) - shift).powi(2), (scaled(key) - shift).powi(3));
        let (squares, cubes) =
            keys.chunks(BLOCK).map(|block| block.iter().map(powers).fold((0.0, 0.0), add)).fold((0.0, 0.0), add);
        let quantile = |share: f64| {
            let place = share * (count - 1.0);
            let (below, above) = (keys[place.floor() as usize], keys[place.ceil() as usize]);
            let half = self.half_step(below, above) * place.fract();
            self.number(below) + half + half
        };
        Some(Spread {
            mean: super::extremes::mean(self.array)
                .filter(|_| keys.len() == self.sorted.len())
                .unwrap_or(self.number(middle) + shift * unit * 2.0),
            std: (keys.len() > 1).then(|| (squares / (count - 1.0)).sqrt() * unit * 2.0),
            q1: quantile(0.25),
            median: quantile(0.5),
            q3: quantile(0.75),
            skew: (keys.len() > 2 && squares > 0.0)
                .then(|| count * (count - 1.0).sqrt() / (count - 2.0) * cubes / squares.powf(1.5)),
            histogram: self.histogram(keys),
        })
    }

    fn histogram(&self, keys: &[i64]) -> Histogram {
        let (least, greatest) = (self.number(keys[0]), self.number(keys[keys.len() - 1]));
        let edges = round_edges(least, greatest, !self.is_float).unwrap_or_else(|| vec![least, greatest]);
        let mut ends: Vec<usize> =
            edges.iter().map(|&edge| keys.partition_point(|&key| self.number(key) < edge)).collect();
        ends[edges.len() - 1] = keys.len();
        Histogram { counts: ends.windows(2).map(|pair| pair[1] - pair[0]).collect(), edges }
    }
}

/// Edges at round numbers, unless the range is too narrow or too wide for doubles to hold them.
fn round_edges(least: f64, greatest: f64, whole: bool) -> Option<Vec<f64>> {
    let rough = ((greatest - least) / (BINS - 1) as f64).max(if whole { 1.0 } else { 0.0 });
    if !rough.is_normal() || rough < least.abs().max(greatest.abs()) * 1e-13 {
        return None;
    }
    let power = rough.log10().floor() as i32;
    // Through text, an edge is the double nearest to its round number, as the file's own values are.
    let round = |multiple: f64| format!("{multiple}e{power}").parse::<f64>().ok().filter(|edge| edge.is_finite());
    let digit = [1.0, 2.0, 5.0, 10.0].into_iter().find(|&digit| round(digit).is_some_and(|step| step >= rough))?;
    let mut multiple = (least / round(digit)?).floor() + 1.0;
    while round(multiple * digit)? > least {
        multiple -= 1.0;
    }
    let mut edges = vec![round(multiple * digit)? + 0.0];
    // For integers the last edge lies past the greatest, so that every bar spans as many of them.
    while edges.len() < 2 || edges[edges.len() - 1] < greatest || (whole && edges[edges.len() - 1] == greatest) {
        multiple += 1.0;
        edges.push(round(multiple * digit)? + 0.0);
    }
    Some(edges)
}
