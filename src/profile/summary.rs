//! The profile of a table: each column's distribution, how columns go together, and what may be wrong.

use std::cmp::Reverse;

use arrow_array::Array;
use arrow_schema::DataType;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::correlation::{self, Variable};
use super::describe::shown;
use super::distinct::{self, Group};
use super::issues::{self, EXAMPLE_ROWS, Finder, Issue, Kind, Severity};
use super::key_names::Name;
use super::ordered::{Ordered, Spread};
use super::patterns::{self, Pattern};
use super::{counts, extremes};
use crate::error::Result;
use crate::table::text::Texts;
use crate::table::{Column, Table, types};
use crate::wording::{count, number};

const TOP_VALUES: usize = 5;
const TOP_CORRELATIONS: usize = 10;
/// Pairs grow with the square of the columns, so only this many are correlated.
const CORRELATED_COLUMNS: usize = 500;
/// Text with more different values than this is no category, and its spellings are not compared.
const CATEGORY_VALUES: usize = 50_000;

/// The whole profile.
#[derive(Serialize)]
pub struct Profile<'a> {
    row_count: usize,
    /// Rows that equal an earlier row in every column of the table.
    duplicate_rows: usize,
    issues: Vec<Issue<'a>>,
    top_correlations: Vec<Correlation<'a>>,
    columns: Vec<ColumnProfile<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Correlation<'a> {
    left: &'a str,
    right: &'a str,
    coefficient: f64,
    n: usize,
}

#[derive(Default, Serialize)]
struct ColumnProfile<'a> {
    name: &'a str,
    #[serde(rename = "type")]
    type_name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<&'a str>,
    null_count: usize,
    unique_count: usize,
    min: Value,
    max: Value,
    #[serde(flatten)]
    spread: Option<Spread>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outlier_count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range_days: Option<f64>,
    /// Empty where no value repeats.
    top_values: Vec<(Value, usize)>,
    #[serde(skip)]
    variable: Option<Variable>,
}

/// Profiles the columns at these positions.
pub fn profile<'a>(table: &'a Table, positions: &[usize]) -> Result<Profile<'a>> {
    let profiled =
        positions.par_iter().with_max_len(1).map(|&at| column(&table.columns[at])).collect::<Result<Vec<_>>>()?;
    let (mut columns, found): (Vec<_>, Vec<_>) = profiled.into_iter().unzip();
    let mut issues: Vec<Issue<'_>> = found.into_iter().flatten().collect();
    let mut warnings = Vec::new();

    let has_key = columns.iter().any(|column| column.unique_count == table.rows);
    let (names, mut variables): (Vec<&str>, Vec<_>) =
        columns.iter_mut().filter_map(|column| Some((column.name, column.variable.take()?))).unzip();
    if variables.len() > CORRELATED_COLUMNS {
        warnings.push(format!(
            "Only the first {CORRELATED_COLUMNS} of {} numeric columns were correlated; pass columns to choose.",
            number(variables.len())
        ));
        variables.truncate(CORRELATED_COLUMNS);
    }
    let (duplicates, mut pairs) = rayon::join(
        || if has_key { Vec::new() } else { distinct::repeated_rows(table) },
        || if variables.len() > 1 { correlation::pairs(&variables, table.rows) } else { Vec::new() },
    );
    pairs.sort_by(|a, b| b.2.abs().total_cmp(&a.2.abs()));
    let correlation = |(a, b, coefficient, n): (usize, usize, f64, usize)| Correlation {
        left: names[a],
        right: names[b],
        coefficient,
        n,
    };

    if !duplicates.is_empty() {
        let share = issues::share(duplicates.len(), table.rows);
        issues.push(Issue {
            severity: if duplicates.len() * 100 >= table.rows { Severity::High } else { Severity::Medium },
            kind: Kind::DuplicateRows,
            column: None,
            detail: format!("{} ({share}) equal to an earlier row in every column.", count(duplicates.len(), "row")),
            count: duplicates.len(),
            example_rows: duplicates.iter().copied().take(EXAMPLE_ROWS).collect(),
            example_values: Vec::new(),
        });
    }
    issues.sort_by_key(|issue| (issue.severity, issue.kind, Reverse(issue.count)));
    let top_correlations = pairs.into_iter().take(TOP_CORRELATIONS).map(correlation).collect();
    Ok(Profile { row_count: table.rows, duplicate_rows: duplicates.len(), issues, top_correlations, columns, warnings })
}

fn column(column: &Column) -> Result<(ColumnProfile<'_>, Vec<Issue<'_>>)> {
    let array = column.array.as_ref();
    let (is_number, present) = (array.data_type().is_numeric(), array.len() - array.null_count());
    // Decimals and the largest integers are counted as they are, and measured as doubles.
    let is_recast = is_number && !matches!(array.data_type(), DataType::Int64 | DataType::Float64);
    let measured = if is_recast { types::cast(array, &DataType::Float64)? } else { column.array.clone() };
    let data = measured.to_data();
    let ordered = Ordered::of(&measured, &data);
    let exact = ordered.as_ref().filter(|_| !is_recast);

    let unique_count = exact.map_or_else(|| distinct::count(array), |ordered| ordered.runs().count());
    let is_category = unique_count <= CATEGORY_VALUES && Texts::of(array).is_some();
    let groups = match exact {
        Some(ordered) => most_frequent(ordered),
        None if unique_count == present && !is_category => Vec::new(),
        None => counts::most_frequent(array, if is_category { usize::MAX } else { TOP_VALUES }).0,
    };
    let top = groups.iter().take(if unique_count < present { TOP_VALUES } else { 0 });
    let (min, max) = extremes::rows(array)
        .map(|(least, greatest)| (shown(array, least), shown(array, greatest)))
        .unwrap_or_default();
    let mut profile = ColumnProfile {
        name: &column.name,
        type_name: types::name(array.data_type()),
        unit: column.unit.as_deref(),
        null_count: array.null_count(),
        unique_count,
        min,
        max,
        top_values: top.map(|&(row, count)| (shown(array, row), count)).collect(),
        ..ColumnProfile::default()
    };

    let patterns = patterns::of(&column.name, array, unique_count);
    // The size of a key means nothing, so it has no outliers and no correlations.
    let is_key = patterns.contains(&Pattern::Identifier)
        || (*array.data_type() == DataType::Int64 && Name::of(&column.name).is_id());
    let mut finder = Finder::new(column);
    finder.any_type(unique_count, &patterns);
    if let Some(texts) = Texts::of(array) {
        finder.numbers_as_text(texts, &patterns);
        if is_category {
            finder.spellings(texts, &groups);
        }
    }
    if let Some(ordered) = &ordered {
        finder.sentinels(ordered);
        let ends = ordered.sorted.first().zip(ordered.sorted.last());
        profile.range_days = issues::units_per_day(array.data_type())
            .zip(ends)
            .map(|(day, (&first, &last))| last.abs_diff(first) as f64 / day);
    }
    if let Some(ordered) = ordered.as_ref().filter(|_| is_number) {
        profile.spread = ordered.spread();
        let (infinite, outliers) = finder.extremes(ordered, profile.spread.as_ref().filter(|_| !is_key));
        profile.outlier_count = (!is_key).then_some(outliers);
        profile.variable = profile.spread.as_ref().filter(|_| !is_key).and_then(|spread| {
            let scale = spread.std.filter(|std| std.is_normal())?;
            Some(Variable {
                array: measured.clone(),
                centre: spread.median,
                scale,
                has_gaps: infinite > 0 || present < array.len(),
            })
        });
    }
    Ok((profile, finder.found))
}

/// The most frequent values of a sorted column; of equally frequent ones, the least.
fn most_frequent(ordered: &Ordered<'_>) -> Vec<Group> {
    let mut top: Vec<&[i64]> = Vec::new();
    for run in ordered.runs() {
        if top.len() < TOP_VALUES || run.len() > top[TOP_VALUES - 1].len() {
            top.insert(top.partition_point(|other| other.len() >= run.len()), run);
            top.truncate(TOP_VALUES);
        }
    }
    let repeats = top.first().is_some_and(|run| run.len() > 1);
    top.iter()
        .filter(|_| repeats)
        .filter_map(|run| Some((ordered.rows_where(|key| key == run[0]).next()?, run.len())))
        .collect()
}
