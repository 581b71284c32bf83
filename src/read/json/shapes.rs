//! Where the rows are in a file that is one object: pandas' orients, and the envelopes that web services send.

use std::borrow::Cow;
use std::mem::discriminant;
use std::sync::Arc;

use jiter::JsonValue;

use super::records::{Fields, is_nested, to_json};
use crate::names;
use crate::wording::{quoted, quoted_list};

/// The name of the column for the labels of rows.
const INDEX: &str = "index";

/// The rows of a table.
#[derive(Default)]
pub struct Found<'j> {
    /// The columns, where they are known even with no rows.
    pub names: Vec<Cow<'j, str>>,
    /// Objects or lists.
    pub rows: Vec<JsonValue<'j>>,
    /// What was chosen or left out.
    pub warning: Option<String>,
}

/// `None` for a single record.
pub fn rows<'j>(document: &JsonValue<'j>) -> Option<Found<'j>> {
    let fields = object(document).filter(|fields| !fields.is_empty())?;
    split(fields).or_else(|| lists(fields)).or_else(|| keyed(fields)).or_else(|| envelope(document))
}

fn object<'a, 'j>(value: &'a JsonValue<'j>) -> Option<&'a Fields<'j>> {
    if let JsonValue::Object(fields) = value { Some(fields) } else { None }
}

fn list<'a, 'j>(value: &'a JsonValue<'j>) -> Option<&'a [JsonValue<'j>]> {
    if let JsonValue::Array(items) = value { Some(items) } else { None }
}

fn keys<'j>(fields: &Fields<'j>) -> Vec<Cow<'j, str>> {
    fields.iter().map(|(key, _)| key.clone()).collect()
}

/// Keys as the labels of rows: integers if they all are.
fn labels<'j>(fields: &Fields<'j>) -> Vec<JsonValue<'j>> {
    let integer = |key: &str| key.parse().ok().filter(|number: &i64| number.to_string() == key).map(JsonValue::Int);
    let integers: Option<_> = fields.iter().map(|(key, _)| integer(key)).collect();
    integers.unwrap_or_else(|| keys(fields).into_iter().map(JsonValue::Str).collect())
}

/// Labels that only count the rows need no column.
fn only_count(labels: &[JsonValue<'_>]) -> bool {
    labels.iter().zip(0..).all(|(label, at)| *label == JsonValue::Int(at))
}

/// A name for the column of labels that no other column has.
fn index_name<'a, 'j>(taken: impl Iterator<Item = &'a str>) -> Cow<'j, str> {
    let taken: hashbrown::HashSet<&str> = taken.filter(|name| name.starts_with(INDEX)).collect();
    let mut name = INDEX.to_owned();
    while taken.contains(name.as_str()) {
        name.push('_');
    }
    name.into()
}

/// A table of `count` rows. `labels` are as many, or none.
fn table<'j>(
    names: &[Cow<'j, str>],
    labels: &[JsonValue<'j>],
    count: usize,
    cell: impl Fn(usize, usize) -> JsonValue<'j>,
) -> Found<'j> {
    let mut unique: Vec<String> = names.iter().map(ToString::to_string).collect();
    let renamed = names::make_unique(&mut unique);
    let kept = |(name, unique): (&Cow<'j, str>, String)| if *name == unique { name.clone() } else { unique.into() };
    let names: Vec<_> = names.iter().zip(unique).map(kept).collect();
    let index = (!only_count(labels)).then(|| index_name(names.iter().map(AsRef::as_ref)));
    let record = |row: usize| {
        let label = index.clone().map(|index| (index, labels[row].clone()));
        let cells = names.iter().enumerate().map(|(column, name)| (name.clone(), cell(row, column)));
        JsonValue::Object(Arc::new(label.into_iter().chain(cells).collect()))
    };
    let rows = (0..count).map(record).collect();
    let warning = (!renamed.is_empty())
        .then(|| format!("Columns with a blank or repeated name are called {}.", quoted_list(&renamed)));
    Found { names: index.into_iter().chain(names).collect(), rows, warning }
}

fn left_out(keys: &[&str]) -> String {
    if keys.is_empty() { String::new() } else { format!("; left out {}", quoted_list(keys)) }
}

/// `{"columns": ["a"], "index": [7], "data": [[1]]}`.
fn split<'j>(fields: &Fields<'j>) -> Option<Found<'j>> {
    let under = |name: &str| list(&fields.iter().find(|(key, _)| key == name)?.1);
    let name = |name: &JsonValue<'j>| if let JsonValue::Str(name) = name { name.clone() } else { to_json(name).into() };
    let names: Vec<_> = under("columns")?.iter().map(name).collect();
    let rows: Vec<_> =
        under("data")?.iter().map(|row| list(row).filter(|row| row.len() == names.len())).collect::<Option<_>>()?;
    let labels = under(INDEX).filter(|labels| labels.len() == rows.len());
    let mut found = table(&names, labels.unwrap_or_default(), rows.len(), |row, column| rows[row][column].clone());
    let is_used = |key: &str| key == "columns" || key == "data" || (key == INDEX && labels.is_some());
    let others: Vec<&str> = fields.iter().map(|(key, _)| key.as_ref()).filter(|key| !is_used(key)).collect();
    if !others.is_empty() {
        let warning = format!("The rows are the list under \"data\"{}.", left_out(&others));
        found.warning = Some(found.warning.map_or(warning.clone(), |first| format!("{first} {warning}")));
    }
    Some(found)
}

/// `{"a": [1, 2], "b": [3, 4]}`.
fn lists<'j>(fields: &Fields<'j>) -> Option<Found<'j>> {
    let columns: Vec<_> = fields.iter().map(|(_, value)| list(value)).collect::<Option<_>>()?;
    let count = columns[0].len();
    let is_plain = |column: &&[JsonValue<'_>]| !column.iter().any(is_nested);
    (columns.iter().all(|column| column.len() == count) && columns.iter().any(is_plain))
        .then(|| table(&keys(fields), &[], count, |row, column| columns[column][row].clone()))
}

/// Whether values are all numbers, all text, and so on.
fn are_alike<'a, 'j: 'a>(values: impl Iterator<Item = &'a JsonValue<'j>>) -> bool {
    let mut kinds = values.filter(|value| **value != JsonValue::Null).map(|value| match value {
        JsonValue::Float(_) | JsonValue::BigInt(_) => discriminant(&JsonValue::Int(0)),
        other => discriminant(other),
    });
    kinds.next().is_none_or(|first| kinds.all(|kind| kind == first))
}

/// Objects within an object, which are the columns, as in `{"a": {"0": 1, "1": 2}}`, or else the rows.
fn keyed<'j>(fields: &Fields<'j>) -> Option<Found<'j>> {
    let inner: Vec<_> = fields.iter().map(|(_, value)| object(value)).collect::<Option<_>>()?;
    let (outer_labels, inner_labels) = (labels(fields), labels(inner[0]));
    let are_numbers = |labels: &[JsonValue<'_>]| !matches!(labels.first(), Some(JsonValue::Str(_)));
    let is_regular = inner.iter().all(|other| other.iter().map(|(key, _)| key).eq(inner[0].iter().map(|(key, _)| key)));
    let is_plain = are_numbers(&inner_labels) != are_numbers(&outer_labels);
    let are_columns = is_regular
        && match (are_numbers(&inner_labels), are_numbers(&outer_labels)) {
            (true, false) => true,
            (false, true) => false,
            (false, false) if inner.len() == 1 => return None,
            // A column has one type. Where that does not tell, a table has more rows than columns.
            _ => {
                let as_columns = inner.iter().all(|values| are_alike(values.iter().map(|(_, value)| value)));
                let as_rows = (0..inner[0].len()).all(|at| are_alike(inner.iter().map(|values| &values[at].1)));
                if as_columns == as_rows { inner[0].len() >= inner.len() } else { as_columns }
            }
        };
    let choice = |taken: &str| {
        let some = quoted_list(&keys(&fields[..fields.len().min(3)]));
        (!is_plain).then(|| {
            format!("The outer keys, such as {some}, are taken as {taken}; they could be the other way round.")
        })
    };
    if are_columns {
        let found = table(&keys(fields), &inner_labels, inner_labels.len(), |row, column| inner[column][row].1.clone());
        return Some(Found { warning: choice("columns").or(found.warning), ..found });
    }
    // The parts of a single record, such as an address and a profile, have little in common.
    let first: hashbrown::HashSet<&str> = inner[0].iter().map(|(key, _)| key.as_ref()).collect();
    let is_like_first =
        |other: &&&Fields<'_>| other.iter().filter(|(key, _)| first.contains(key.as_ref())).count() * 2 > other.len();
    if !are_numbers(&outer_labels) && inner.iter().filter(is_like_first).count() * 2 <= inner.len() {
        return None;
    }
    let taken = inner.iter().copied().flatten().map(|(key, _)| key.as_ref());
    let index = (!only_count(&outer_labels)).then(|| index_name(taken));
    let record = |(label, values): (JsonValue<'j>, &&Fields<'j>)| {
        let label = index.clone().map(|index| (index, label));
        JsonValue::Object(Arc::new(label.into_iter().chain(values.iter().cloned()).collect()))
    };
    let rows = outer_labels.into_iter().zip(&inner).map(record).collect();
    Some(Found { rows, warning: choice("rows").filter(|_| is_regular), ..Found::default() })
}

/// `{"status": "ok", "result": {"records": [{…}, {…}]}}`: the list of rows that is nearest the top.
fn envelope<'j>(document: &JsonValue<'j>) -> Option<Found<'j>> {
    let holds_rows = |value: &JsonValue<'_>| list(value).and_then(<[_]>::first).is_some_and(is_nested);
    let mut level: Vec<(Vec<&str>, &JsonValue<'j>)> = vec![(Vec::new(), document)];
    let mut others = Vec::new();
    while !level.is_empty() {
        let mut next = Vec::new();
        for (path, fields) in level.iter().filter_map(|(path, value)| Some((path, object(value)?))) {
            next.extend(fields.iter().map(|(key, value)| ([&path[..], &[key.as_ref()]].concat(), value)));
        }
        others.extend(next.iter().map(|(path, _)| path.clone()));
        let found: Vec<_> = next.iter().filter(|(_, value)| holds_rows(value)).collect();
        match found[..] {
            [] => level = next,
            [(path, rows)] => {
                let is_beside =
                    |other: &&Vec<&str>| !path.starts_with(other) && path.starts_with(&other[..other.len() - 1]);
                let others: Vec<&str> = others.iter().filter(is_beside).map(|other| other[other.len() - 1]).collect();
                let warning = format!("The rows are the list under {}{}.", quoted(&path.join(".")), left_out(&others));
                return Some(Found { rows: list(rows)?.to_vec(), warning: Some(warning), ..Found::default() });
            }
            _ => {
                let paths = quoted_list(&found.iter().map(|(path, _)| path.join(".")).collect::<Vec<_>>());
                let warning = format!(
                    "The file is one row, with several tables inside: {paths}. In code, pd.json_normalize spreads one out."
                );
                return Some(Found { rows: vec![document.clone()], warning: Some(warning), ..Found::default() });
            }
        }
    }
    None
}
