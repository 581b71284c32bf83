//! JSON values gathered into columns. Nested values become list and struct columns.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::{ArrayRef, LargeListArray, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::Field;
use jiter::JsonValue;

use crate::error::Result;
use crate::infer::parsed::ValueType;
use crate::limits;
use crate::read::cells::{self, Cells};
use crate::read::draft::{Draft, DraftColumn, Source};
use crate::read::options::Options;
use crate::table::report::Report;
use crate::wording::{literal, quoted};

/// Objects with more keys than this between them are look-up tables, whose keys are data.
const STRUCT_KEYS: usize = 1000;

/// The keys and values of an object.
pub type Fields<'j> = [(Cow<'j, str>, JsonValue<'j>)];

/// What the nested columns of one file share.
pub struct Nesting {
    /// How many more cells they may take, since each key of a struct takes one in every row.
    pub spare_cells: usize,
    /// What the reader should know.
    pub warnings: Vec<String>,
}

impl Nesting {
    /// Only the first warning of a kind is kept. `kind` is how they all start.
    fn warn(&mut self, kind: &str, detail: &str) {
        if !self.warnings.iter().any(|warning| warning.starts_with(kind)) {
            self.warnings.push(format!("{kind}{detail}"));
        }
    }
}

/// Whether a value is a list or an object.
pub fn is_nested(value: &JsonValue<'_>) -> bool {
    matches!(value, JsonValue::Array(_) | JsonValue::Object(_))
}

/// Adds a value to a column, a nested one as JSON text.
pub fn push(cells: &mut Cells, row: usize, value: &JsonValue<'_>) -> Result<()> {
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

/// A value as JSON text.
pub fn to_json(value: &JsonValue<'_>) -> String {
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
    last_row: Option<usize>,
    is_repeated: bool,
}

impl<'j> Gathered<'j> {
    fn add(&mut self, row: usize, value: &JsonValue<'j>) -> Result<()> {
        if self.last_row.replace(row) == Some(row) {
            // Of a key given twice, the last counts.
            self.is_repeated = true;
            self.nested.pop_if(|(last, _)| *last == row);
            self.plain.take_back(row);
        }
        if !is_nested(value) {
            return push(&mut self.plain, row, value);
        }
        self.nested.push((row, value.clone()));
        Ok(())
    }

    /// A list or struct column if every value is one, and otherwise cells with nested values as JSON text.
    fn finish(mut self, rows: usize, depth: usize, nesting: &mut Nesting) -> Result<DraftColumn> {
        if self.nested.is_empty() {
            return Ok(self.plain.finish(rows, Some));
        }
        let (mut items, mut records, mut lengths) = (Gathered::default(), Records::default(), vec![0; rows]);
        let (mut item_count, mut lists, mut present) = (0, 0, vec![false; rows]);
        let mut is_lookup = false;
        limits::check_nesting(depth + 1)?;
        for (row, value) in &self.nested {
            present[*row] = true;
            match value {
                JsonValue::Array(list) => {
                    list.iter().enumerate().try_for_each(|(at, item)| items.add(item_count + at, item))?;
                    (lengths[*row], item_count, lists) = (list.len(), item_count + list.len(), lists + 1);
                }
                JsonValue::Object(fields) if fields.len() > STRUCT_KEYS => is_lookup = true,
                JsonValue::Object(fields) if records.keys.len() <= STRUCT_KEYS => records.add(*row, fields)?,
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
                let values = inner(vec![items.finish(item_count, depth + 1, nesting)?], item_count)?.column(0).clone();
                let field = Arc::new(Field::new_list_field(values.data_type().clone(), true));
                Some(Arc::new(LargeListArray::try_new(field, OffsetBuffer::from_lengths(lengths), values, nulls)?))
            }
            (0, 0)
                if is_lookup || records.keys.len() > STRUCT_KEYS || rows * records.keys.len() > nesting.spare_cells =>
            {
                nesting.warn("Nested objects with very many different keys are kept as JSON text.", "");
                None
            }
            (0, 0) if !records.keys.is_empty() => {
                nesting.spare_cells -= rows * records.keys.len();
                let (schema, arrays, _) = inner(records.finish(rows, depth + 1, nesting)?, rows)?.into_parts();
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
pub struct Records<'j> {
    keys: Vec<(Cow<'j, str>, Gathered<'j>)>,
    places: hashbrown::HashMap<Cow<'j, str>, usize>,
    values: usize,
}

impl<'j> Records<'j> {
    /// The position of a key's column, which is made if there is none.
    pub fn place(&mut self, key: Cow<'j, str>) -> Result<usize> {
        let at = *self.places.entry(key.clone()).or_insert(self.keys.len());
        if at == self.keys.len() {
            limits::check_columns(at + 1)?;
            self.keys.push((key, Gathered::default()));
        }
        Ok(at)
    }

    /// Adds an object. Rows come in order.
    pub fn add(&mut self, row: usize, fields: &Fields<'j>) -> Result<()> {
        for (usual, (key, value)) in fields.iter().enumerate() {
            let in_usual_place = self.keys.get(usual).is_some_and(|(known, _)| known == key);
            let at = if in_usual_place { usual } else { self.place(key.clone())? };
            self.keys[at].1.add(row, value)?;
        }
        self.values += fields.len();
        Ok(())
    }

    /// Refuses objects that have next to no keys in common.
    pub fn check_shape(&self, rows: usize) -> Result<()> {
        limits::check_shape(rows, self.keys.len(), self.values)
    }

    /// A column for each key.
    pub fn finish(self, rows: usize, depth: usize, nesting: &mut Nesting) -> Result<Vec<DraftColumn>> {
        let column = |(key, values): (Cow<'_, str>, Gathered<'_>)| {
            if values.is_repeated {
                nesting.warn(
                    "Some objects give a key twice",
                    &format!(", such as {}; the last value counts.", quoted(&key)),
                );
            }
            Ok(DraftColumn { name: key.into_owned(), ..values.finish(rows, depth, nesting)? })
        };
        self.keys.into_iter().map(column).collect()
    }
}
