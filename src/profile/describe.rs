//! What a model needs to know about each column before it writes code.

use arrow_array::Array;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::patterns::{self, Pattern};
use super::{distinct, extremes};
use crate::table::{Column, Table, json, types};
use crate::wording::{count, literal, shorten};

const EXAMPLES: usize = 3;
/// How many values are looked through for examples that differ.
const EXAMPLE_SEARCH: usize = 200;
/// How much of a long value an example, minimum or maximum shows.
const SHOWN_CHARS: usize = 120;
/// With more values than this, counting each is no longer a summary.
const CATEGORIES: usize = 50;

/// One column.
#[derive(Serialize)]
pub struct Description<'a> {
    name: &'a str,
    #[serde(rename = "type")]
    type_name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<&'a str>,
    examples: Vec<Value>,
    stats: Stats,
    warnings: Vec<String>,
    suggested_operations: Vec<String>,
}

#[derive(Serialize)]
struct Stats {
    null_count: usize,
    unique_count: usize,
    min: Value,
    max: Value,
    mean: Value,
}

/// Every column, over all its rows.
pub fn table(table: &Table) -> Vec<Description<'_>> {
    table.columns.par_iter().with_max_len(1).map(column).collect()
}

fn column(column: &Column) -> Description<'_> {
    let array = column.array.as_ref();
    let (unique_count, (extremes, mean)) =
        rayon::join(|| distinct::count(array), || (extremes::rows(array), extremes::mean(array)));
    let (min, max) =
        extremes.map_or((Value::Null, Value::Null), |(least, greatest)| (shown(array, least), shown(array, greatest)));
    let stats =
        Stats { null_count: array.null_count(), unique_count, min, max, mean: mean.map_or(Value::Null, json::float) };
    let type_name = types::name(array.data_type());
    let patterns = patterns::of(&column.name, array, unique_count);
    Description {
        name: &column.name,
        type_name,
        unit: column.unit.as_deref(),
        examples: examples(array),
        warnings: warnings(column, &stats, &patterns),
        suggested_operations: suggestions(column, type_name, &stats, &patterns),
        stats,
    }
}

/// A cell, cut short if it is long.
pub(super) fn shown(array: &dyn Array, row: usize) -> Value {
    match json::cell(array, row) {
        Value::String(text) => shorten(&text, SHOWN_CHARS).into(),
        nested @ (Value::Array(_) | Value::Object(_)) if nested.to_string().len() > 4 * SHOWN_CHARS => {
            shorten(&nested.to_string(), SHOWN_CHARS).into()
        }
        other => other,
    }
}

fn examples(array: &dyn Array) -> Vec<Value> {
    let mut examples = Vec::new();
    for row in (0..array.len()).filter(|&row| array.is_valid(row)).take(EXAMPLE_SEARCH) {
        examples.extend(Some(shown(array, row)).filter(|value| !examples.contains(value)));
        if examples.len() == EXAMPLES {
            break;
        }
    }
    examples
}

fn warnings(column: &Column, stats: &Stats, patterns: &[Pattern]) -> Vec<String> {
    let (rows, missing) = (column.array.len(), stats.null_count);
    let is_float = types::name(column.array.data_type()) == "float64";
    let is_explained = column.warnings.iter().any(|warning| warning.starts_with("Kept as text"));
    let name = column.name.to_lowercase();
    let named_as_date = name.split([' ', '_', '-']).any(|word| ["date", "day", "datum", "fecha"].contains(&word));
    let is_serial = |value: &Value| value.as_f64().is_some_and(|value| (20_000.0..80_000.0).contains(&value));
    let found = [
        (rows > 0 && missing == rows).then(|| "Every value is missing.".into()),
        (missing > 0 && missing < rows).then(|| {
            let share = missing as f64 * 100.0 / rows as f64;
            format!("{} missing ({:.1}%).", count(missing, "value"), share.clamp(0.1, 99.9))
        }),
        (stats.unique_count == 1 && rows - missing > 1).then(|| "Every value is the same.".into()),
        (is_float && (stats.min.is_string() || stats.max.is_string())).then(|| "It has infinite values.".into()),
        (patterns.contains(&Pattern::NumericText) && !is_explained).then(|| "Numbers are stored as text.".into()),
        (named_as_date && is_serial(&stats.min) && is_serial(&stats.max)).then(|| {
            "These may be dates as spreadsheet serial numbers: pd.to_datetime(values, unit=\"D\", origin=\"1899-12-30\").".into()
        }),
    ];
    column.warnings.iter().cloned().chain(found.into_iter().flatten()).collect()
}

/// pandas expressions worth trying, on the frame `df`.
fn suggestions(column: &Column, type_name: &str, stats: &Stats, patterns: &[Pattern]) -> Vec<String> {
    let series = format!("df[{}]", literal(&column.name));
    let has = |pattern| patterns.contains(&pattern);
    let main = match type_name {
        _ if stats.unique_count == 0 => return Vec::new(),
        _ if has(Pattern::Identifier) => format!("df.set_index({})", literal(&column.name)),
        "string" if has(Pattern::NumericText) && !has(Pattern::Code) && column.warnings.is_empty() => {
            format!("pd.to_numeric({series})")
        }
        "boolean" => format!("{series}.value_counts()"),
        "string" if stats.unique_count <= CATEGORIES => format!("{series}.value_counts()"),
        "string" => format!("{series}.value_counts().head(20)"),
        "date" | "datetime" => format!("df.resample(\"MS\", on={}).size()", literal(&column.name)),
        "list" => format!("{series}.explode()"),
        "struct" => format!("pd.json_normalize({series}.dropna())"),
        _ => format!("{series}.describe()"),
    };
    [main].into_iter().chain((stats.null_count > 0).then(|| format!("df[{series}.isna()]"))).collect()
}
