//! How often each value occurs: most frequent first and ties in order of value, so the order never varies.

use std::cmp::Ordering;

use arrow_array::Array;
use arrow_ord::ord::make_comparator;
use arrow_schema::SortOptions;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::distinct::{self, Group};
use super::patterns::{self, Pattern};
use crate::table::{Column, Table, json, types};

/// The counts of one column, under the keys of `interpret_column_data`.
#[derive(Serialize)]
pub struct Tally<'a> {
    column_name: &'a str,
    data_type: &'static str,
    total_values: usize,
    null_count: usize,
    unique_count: usize,
    unique_values_with_counts: Vec<(Value, usize)>,
    patterns: Vec<Pattern>,
}

/// For each column, up to `limit` values after the first `offset`.
pub fn table(table: &Table, offset: usize, limit: usize) -> Vec<Tally<'_>> {
    table.columns.par_iter().with_max_len(1).map(|each| column(each, offset, limit)).collect()
}

/// The first `limit` values of a column in order, and how many there are in all.
pub(super) fn most_frequent(array: &dyn Array, limit: usize) -> (Vec<Group>, usize) {
    let mut groups = distinct::groups(array);
    let unique_count = groups.len();
    let by_value = make_comparator(array, array, SortOptions::default()).ok();
    let order = |a: &Group, b: &Group| {
        let value = || by_value.as_ref().map_or(Ordering::Equal, |compare| compare(a.0, b.0));
        b.1.cmp(&a.1).then_with(value).then(a.0.cmp(&b.0))
    };
    if limit < groups.len() {
        groups.select_nth_unstable_by(limit, order);
        groups.truncate(limit);
    }
    groups.par_sort_unstable_by(order);
    (groups, unique_count)
}

fn column(column: &Column, offset: usize, limit: usize) -> Tally<'_> {
    let array = column.array.as_ref();
    let (groups, unique_count) = most_frequent(array, offset.saturating_add(limit));
    Tally {
        column_name: &column.name,
        data_type: types::name(array.data_type()),
        total_values: array.len(),
        null_count: array.null_count(),
        unique_count,
        unique_values_with_counts: groups
            .iter()
            .skip(offset)
            .map(|&(row, count)| (json::cell(array, row), count))
            .collect(),
        patterns: patterns::of(&column.name, array, unique_count),
    }
}
