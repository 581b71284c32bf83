//! JSON and JSON Lines: records, rows, or columns. Nested values become list and struct columns.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::{ArrayRef, LargeListArray, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::Field;
use jiter::{Jiter, JiterError, JsonValue, Peek};

use super::cells::{self, Cells};
use super::draft::{Draft, DraftColumn, Source};
use super::grid::Grid;
use super::options::Options;
use super::stream::{Decoding, Stream};
use crate::error::{Error, ErrorKind, Result};
use crate::infer::parsed::ValueType;
use crate::limits;
use crate::progress::Progress;
use crate::table::Table;
use crate::table::report::Report;
use crate::wording::{literal, quoted, quoted_list};

/// The name of the column for values that have no key.
const UNNAMED: &str = "value";

/// Whether text starts as JSON does. A CSV file may start with `[Date],[Amount]`.
pub fn starts(text: &str) -> bool {
    let is_preamble = |line: &&str| line.trim().is_empty() || line.starts_with("//") || line.starts_with("```");
    let skipped: usize = text.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
    let text = text[skipped..].trim_start();
    let second = text.get(1..).unwrap_or("").trim_start();
    match text.chars().next() {
        Some('{') => second.starts_with(['"', '}', '\'']),
        Some('[') if second.starts_with(['{', '[', '"']) => true,
        Some('[') => {
            let mut parser = Jiter::new(text.as_bytes()).with_allow_inf_nan();
            match parser.next_skip() {
                Ok(()) => !text[parser.current_index()..].starts_with([',', ';', '\t', ' ']),
                Err(error) => error.index + 1 >= text.len(),
            }
        }
        _ => false,
    }
}

/// Reads a JSON file.
pub fn read(stream: &Stream, options: &Options, progress: &Progress) -> Result<Table> {
    let mut decoding = stream.first_decoding(options.encoding.as_deref(), progress)?;
    let whole = |decoding| {
        let mut bytes = Vec::with_capacity(stream.input.size() as usize);
        stream.text(decoding, progress, |text| Ok(text.read_to_end(&mut bytes)?)).map(|_| bytes)
    };
    let mut text = whole(decoding)?;
    if decoding == Decoding::Unchecked && simdutf8::basic::from_utf8(&text).is_err() {
        decoding = stream.guess(progress)?;
        text = whole(decoding)?;
    }
    let mut report = Report::default();
    report.info.encoding = Some(decoding.python_name());
    report.info.compression = stream.compression();
    report.warnings.extend(decoding.warning(memchr::memmem::find(&text, "\u{fffd}".as_bytes()).is_some()));

    let mut items = Items { progress, records: Records::default(), grid: None, count: 0 };
    items.parse(&text, &mut report)?;
    match items.grid {
        Some(grid) => grid.into_table(Source::Records, report, options),
        None => Draft::new(items.records.finish(items.count, 0)?, items.count, Source::Records, report).finish(options),
    }
}

fn invalid(error: &JiterError, text: &[u8]) -> Error {
    if error.to_string().contains("recursion limit") {
        return limits::check_nesting(usize::MAX).expect_err("nothing may be that deep");
    }
    let place = jiter::LinePosition::find(text, error.index);
    let found = String::from_utf8_lossy(&text[error.index.min(text.len())..text.len().min(error.index + 20)]);
    let cause = match found.lines().next() {
        None => "it ends too soon, so it may be truncated".into(),
        Some(found) if found.starts_with("//") => "JSON has no comments".into(),
        Some(found) if found.starts_with("```") => "remove the Markdown code fence".into(),
        Some(found) => format!("{} before {}", error.error_type, quoted(found)),
    };
    ErrorKind::Unreadable.because(format!("it is not valid JSON at {place}: {cause}"))
}

/// The items of the outermost list, each of which is a row.
struct Items<'a, 'j> {
    progress: &'a Progress,
    records: Records<'j>,
    /// Where the items are lists, they are the rows of a sheet.
    grid: Option<Grid>,
    count: usize,
}

impl<'j> Items<'_, 'j> {
    fn parse(&mut self, text: &'j [u8], report: &mut Report) -> Result<()> {
        let invalid = |error| invalid(&error, text);
        let mut parser = Jiter::new(text).with_allow_inf_nan();
        let mut probe = parser.clone();
        probe.next_skip().map_err(invalid)?;
        if probe.finish().is_err() {
            // More follows the first value, so each value is a row.
            while parser.clone().finish().is_err() {
                self.add(&parser.next_value().map_err(invalid)?)?;
            }
        } else if parser.peek().map_err(invalid)? == Peek::Array {
            let mut next = parser.known_array().map_err(invalid)?;
            while let Some(peek) = next {
                self.add(&parser.known_value(peek).map_err(invalid)?)?;
                next = parser.array_step().map_err(invalid)?;
            }
        } else {
            self.add_document(&parser.next_value().map_err(invalid)?, report)?;
        }
        Ok(())
    }

    fn add(&mut self, item: &JsonValue<'j>) -> Result<()> {
        self.progress.check()?;
        if self.count == 0 && matches!(item, JsonValue::Array(_)) {
            self.grid = Some(Grid::default());
        }
        match (&mut self.grid, item) {
            (Some(grid), JsonValue::Array(row)) => {
                row.iter().enumerate().try_for_each(|(column, value)| push(grid.column(column)?, self.count, value))?;
            }
            (Some(grid), other) => push(grid.column(0)?, self.count, other)?,
            (None, JsonValue::Object(fields)) => self.records.add(self.count, fields)?,
            (None, JsonValue::Null) => {}
            (None, other) => self.records.add(self.count, &[(UNNAMED.into(), other.clone())])?,
        }
        self.count += 1;
        Ok(())
    }

    /// A file of one object: columns by name, an envelope around the rows, or a single record.
    fn add_document(&mut self, document: &JsonValue<'j>, report: &mut Report) -> Result<()> {
        let JsonValue::Object(fields) = document else { return self.add(document) };
        if let Some(rows) = as_columns(fields) {
            return rows.iter().try_for_each(|row| self.add(row));
        }
        let holds_rows = |value: &JsonValue<'_>| matches!(value, JsonValue::Array(items) if matches!(items.first(), Some(JsonValue::Object(_) | JsonValue::Array(_))));
        let list = |name: &str| {
            fields.iter().find_map(|(key, value)| {
                if let (true, JsonValue::Array(items)) = (key == name, value) { Some(items) } else { None }
            })
        };
        // pandas' "split" form.
        if let (Some(names), Some(rows)) = (list("columns"), list("data"))
            && rows.iter().all(|row| matches!(row, JsonValue::Array(cells) if cells.len() == names.len()))
        {
            let name = |name: &JsonValue<'j>| {
                if let JsonValue::Str(name) = name { name.clone() } else { to_json(name).into() }
            };
            for row in rows.iter() {
                let JsonValue::Array(cells) = row else { continue };
                self.add(&JsonValue::Object(Arc::new(names.iter().map(name).zip(cells.iter().cloned()).collect())))?;
            }
            return Ok(());
        }
        let (lists, others): (Vec<_>, Vec<_>) = fields.iter().partition(|(_, value)| holds_rows(value));
        let [(key, JsonValue::Array(rows))] = lists[..] else { return self.add(document) };
        let others: Vec<_> = others.iter().map(|(key, _)| key).collect();
        let rest = if others.is_empty() {
            String::new()
        } else {
            format!("; {} beside it was left out", quoted_list(&others))
        };
        report.warnings.push(format!("The rows are the list under {}{rest}.", quoted(key)));
        rows.iter().try_for_each(|row| self.add(row))
    }
}

type Fields<'j> = [(Cow<'j, str>, JsonValue<'j>)];

/// The records of `{"a": [1, 2], "b": [3, 4]}` or of pandas' `{"a": {"0": 1, "1": 2}}`.
fn as_columns<'j>(fields: &Fields<'j>) -> Option<Vec<JsonValue<'j>>> {
    let column = |value: &JsonValue<'j>| match value {
        JsonValue::Array(items) if !items.iter().any(is_nested) => Some(items.to_vec()),
        JsonValue::Object(items) if items.iter().enumerate().all(|(at, (key, _))| key.parse() == Ok(at)) => {
            Some(items.iter().map(|(_, item)| item.clone()).collect())
        }
        _ => None,
    };
    let columns: Vec<Vec<_>> = fields.iter().map(|(_, value)| column(value)).collect::<Option<_>>()?;
    let rows = columns.first().map(Vec::len).filter(|&rows| columns.iter().all(|column| column.len() == rows))?;
    let record =
        |row: usize| fields.iter().zip(&columns).map(|((key, _), column)| (key.clone(), column[row].clone())).collect();
    Some((0..rows).map(|row| JsonValue::Object(Arc::new(record(row)))).collect())
}

fn is_nested(value: &JsonValue<'_>) -> bool {
    matches!(value, JsonValue::Array(_) | JsonValue::Object(_))
}

fn push(cells: &mut Cells, row: usize, value: &JsonValue<'_>) -> Result<()> {
    match value {
        JsonValue::Null => {}
        JsonValue::Float(value) if value.is_nan() => {}
        JsonValue::Bool(value) => cells.push(row, (ValueType::Boolean, (*value).into())),
        JsonValue::Int(value) => cells.push(row, (ValueType::Int, *value)),
        JsonValue::Float(value) => cells.push(row, cells::float(*value)),
        JsonValue::Str(text) => cells.push_text(row, text)?,
        other => cells.push_text(row, &to_json(other))?,
    }
    Ok(())
}

fn to_json(value: &JsonValue<'_>) -> String {
    let join = |parts: Vec<String>| parts.join(",");
    match value {
        JsonValue::Null => "null".into(),
        JsonValue::Bool(value) => value.to_string(),
        JsonValue::Int(value) => value.to_string(),
        JsonValue::BigInt(value) => value.to_string(),
        JsonValue::Float(value) => crate::table::json::float(*value).to_string(),
        JsonValue::Str(text) => literal(text),
        JsonValue::Array(items) => format!("[{}]", join(items.iter().map(to_json).collect())),
        JsonValue::Object(fields) => {
            format!(
                "{{{}}}",
                join(fields.iter().map(|(key, value)| format!("{}:{}", literal(key), to_json(value))).collect())
            )
        }
    }
}

/// The values under one key.
#[derive(Default)]
struct Gathered<'j> {
    plain: Cells,
    nested: Vec<(usize, JsonValue<'j>)>,
}

impl<'j> Gathered<'j> {
    fn add(&mut self, row: usize, value: &JsonValue<'j>) -> Result<()> {
        if !is_nested(value) {
            return push(&mut self.plain, row, value);
        }
        // Of a key given twice, the last counts.
        self.nested.pop_if(|(last, _)| *last == row);
        self.nested.push((row, value.clone()));
        Ok(())
    }

    /// A list or struct column if every value is one, and otherwise cells with nested values as JSON text.
    fn finish(mut self, rows: usize, depth: usize) -> Result<DraftColumn> {
        let (mut items, mut records, mut lengths) = (Gathered::default(), Records::default(), vec![0; rows]);
        let (mut item_count, mut lists, mut present) = (0, 0, vec![false; rows]);
        limits::check_nesting(depth + usize::from(!self.nested.is_empty()))?;
        for (row, value) in &self.nested {
            present[*row] = true;
            match value {
                JsonValue::Array(list) => {
                    list.iter().enumerate().try_for_each(|(at, item)| items.add(item_count + at, item))?;
                    (lengths[*row], item_count, lists) = (list.len(), item_count + list.len(), lists + 1);
                }
                JsonValue::Object(fields) => records.add(*row, fields)?,
                _ => {}
            }
        }
        let nulls = Some(NullBuffer::from(present));
        let inner = |columns, rows| {
            Draft::new(columns, rows, Source::Records, Report::default())
                .finish(&Options { keep_text: true, ..Options::default() })?
                .to_batch(false)
        };
        let ready: Option<ArrayRef> = match (self.plain.count(), lists) {
            (0, 1..) if lists == self.nested.len() => {
                let values = inner(vec![items.finish(item_count, depth + 1)?], item_count)?.column(0).clone();
                let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
                Some(Arc::new(LargeListArray::try_new(field, OffsetBuffer::from_lengths(lengths), values, nulls)?))
            }
            (0, 0) if !records.keys.is_empty() => {
                let (schema, arrays, _) = inner(records.finish(rows, depth + 1)?, rows)?.into_parts();
                Some(Arc::new(StructArray::try_new(schema.fields().clone(), arrays, nulls)?))
            }
            _ => None,
        };
        if ready.is_some() {
            return Ok(DraftColumn { ready, ..DraftColumn::default() });
        }
        self.nested.iter().try_for_each(|(row, value)| push(&mut self.plain, *row, value))?;
        Ok(self.plain.finish(rows, Some))
    }
}

/// Objects, gathered by key in order of first appearance.
#[derive(Default)]
struct Records<'j> {
    keys: Vec<(Cow<'j, str>, Gathered<'j>)>,
    places: hashbrown::HashMap<Cow<'j, str>, usize>,
    values: usize,
}

impl<'j> Records<'j> {
    fn add(&mut self, row: usize, fields: &Fields<'j>) -> Result<()> {
        for (usual, (key, value)) in fields.iter().enumerate() {
            let in_usual_place = self.keys.get(usual).is_some_and(|(known, _)| known == key);
            let at = if in_usual_place { usual } else { *self.places.entry(key.clone()).or_insert(self.keys.len()) };
            if at == self.keys.len() {
                limits::check_columns(at + 1)?;
                self.keys.push((key.clone(), Gathered::default()));
            }
            self.keys[at].1.add(row, value)?;
        }
        self.values += fields.len();
        Ok(())
    }

    fn finish(self, rows: usize, depth: usize) -> Result<Vec<DraftColumn>> {
        limits::check_shape(rows, self.keys.len(), self.values)?;
        let column = |(key, values): (Cow<'_, str>, Gathered<'_>)| {
            Ok(DraftColumn { name: key.into_owned(), ..values.finish(rows, depth)? })
        };
        self.keys.into_iter().map(column).collect()
    }
}
