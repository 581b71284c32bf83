//! Folders of Parquet files, partitioned as `year=2024/part-0.parquet`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use arrow_array::{ArrayRef, new_null_array};
use arrow_schema::DataType;
use rayon::prelude::*;

use super::{load, read, table_size};
use crate::error::{ErrorKind, Result};
use crate::infer::{self, Hints};
use crate::limits;
use crate::progress::Progress;
use crate::read::input::Input;
use crate::table::text::{TextBuilder, Texts};
use crate::table::{Column, Table, types};
use crate::wording::{count, quoted};

/// What Hive and Spark call a partition whose key is missing.
const MISSING_KEY: &str = "__HIVE_DEFAULT_PARTITION__";
/// How deep partition folders go.
const FOLDER_DEPTH: usize = 8;
/// Delta Lake and Hudi keep old parts beside the current ones, and only these logs tell them apart.
const TABLE_LOGS: [&str; 2] = ["_delta_log", ".hoodie"];

/// The Parquet files of a folder, in order. Links and hidden or bookkeeping files are passed over.
pub fn folder_files(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(walk(folder)?.0)
}

/// The parts, and how many other entries might hold rows.
fn walk(folder: &Path) -> Result<(Vec<PathBuf>, usize)> {
    let (mut files, mut others, mut folders) = (Vec::new(), 0, vec![(folder.to_owned(), 0)]);
    while let Some((folder, depth)) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name().to_string_lossy().to_lowercase(), entry.file_type()?);
            if name.starts_with('.') || (name.starts_with('_') && !name.contains('=')) {
                continue;
            }
            if kind.is_dir() && name.contains('=') && depth < FOLDER_DEPTH {
                folders.push((entry.path(), depth + 1));
            } else if kind.is_file() && matches!(name.rsplit_once('.'), Some((_, "parquet" | "pq"))) {
                files.push(entry.path());
            } else {
                others += 1;
            }
        }
    }
    files.sort();
    Ok((files, others))
}

/// Opens each part in turn, so that a folder of thousands holds few of them open.
fn each_part<T: Send>(
    folder: &Path,
    files: &[PathBuf],
    work: impl Fn(&Input, &Path) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let visit = |path: &PathBuf| {
        let inner = path.strip_prefix(folder).unwrap_or(path);
        let open_and_work = || {
            let input = Input::new(File::open(path)?)?;
            if !input.is_same_file(&fs::symlink_metadata(path)?)? {
                return Err(ErrorKind::Unreadable.because("it was replaced while it was being read"));
            }
            let done = work(&input, inner);
            input.check_unchanged().and(done)
        };
        open_and_work().map_err(|error| error.of(&inner.to_string_lossy()))
    };
    files.par_iter().map(visit).collect()
}

/// Reads the files of a folder as one table, with a column for each key in their paths.
pub fn read_folder(folder: &Path, files: &[PathBuf], limit: u64, progress: &Progress) -> Result<Table> {
    if TABLE_LOGS.iter().any(|log| folder.join(log).exists()) {
        return Err(ErrorKind::Unreadable.because(
            "it is a Delta Lake or Hudi table, whose files may hold deleted rows too; export it as plain Parquet",
        ));
    }
    let sizes = each_part(folder, files, |input, _| Ok(table_size(&load(input)?)))?;
    limits::check_table_size(sizes.into_iter().fold(0, u64::saturating_add), limit)?;
    let parts = each_part(folder, files, |input, path| {
        let mut table = read(input, limit, progress)?;
        let stored = table.columns.len();
        add_keys(&mut table, path);
        Ok((table, stored))
    })?;
    let (mut names, mut seen) = (Vec::new(), hashbrown::HashSet::new());
    for (table, stored) in &parts {
        let own = table.columns.iter().enumerate().map(|(at, column)| (column.name.as_str(), at >= *stored));
        names.extend(own.filter(|(name, _)| seen.insert(*name)));
    }
    names.sort_by_key(|(_, is_key)| *is_key);
    let tables: Vec<&Table> = parts.iter().map(|(table, _)| table).collect();
    let rows = tables.iter().map(|table| table.rows).sum();
    limits::check_shape(rows, names.len(), tables.iter().map(|table| table.rows * table.columns.len()).sum())?;
    let columns = names.par_iter().map(|&(name, is_key)| stack(&tables, name, is_key)).collect::<Result<_>>()?;
    let mut table = Table { columns, rows, ..Table::default() };
    table.report.warnings = once_each(tables.iter().flat_map(|part| &part.report.warnings));
    let others = walk(folder)?.1;
    table.report.warnings.extend((others > 0).then(|| {
        format!(
            "Left out {} of the folder: only .parquet files and key=value folders are read, and no links.",
            count(others, "item")
        )
    }));
    Ok(table)
}

fn once_each<'a>(warnings: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut seen = hashbrown::HashSet::new();
    warnings.filter(|warning| seen.insert(*warning)).cloned().collect()
}

fn add_keys(table: &mut Table, path: &Path) {
    for part in path.parent().into_iter().flat_map(Path::iter) {
        let part = part.to_string_lossy();
        let Some((key, value)) =
            part.split_once('=').filter(|(key, _)| table.columns.iter().all(|column| column.name != *key))
        else {
            continue;
        };
        let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
        let mut text = TextBuilder::new(true);
        (0..table.rows).for_each(|_| text.push((value != MISSING_KEY).then_some(value.as_bytes())));
        table.columns.push(Column::new(key.into(), text.finish()));
    }
}

/// The type in which the parts of a column can be joined with no value changed, if there is one.
fn common_type(one: &DataType, other: &DataType) -> Option<DataType> {
    use DataType as T;
    match (one, other) {
        _ if one == other || (types::name(one), types::name(other)) == ("string", "string") => Some(one.clone()),
        // pandas writes whole numbers as floats in the parts where some are missing.
        (T::Int64, T::Float64) | (T::Float64, T::Int64) => Some(T::Float64),
        (T::Int64, T::UInt64) | (T::UInt64, T::Int64) => Some(T::UInt64),
        (T::Timestamp(unit, zone), T::Timestamp(other_unit, other_zone)) if zone == other_zone => {
            Some(T::Timestamp(*unit.max(other_unit), zone.clone()))
        }
        // Writers name the items of a list in their own ways.
        _ => one
            .equals_datatype(other)
            .then(|| one.clone())
            .filter(|_| matches!(one, T::List(item) if !item.data_type().is_nested())),
    }
}

/// One column of all the parts, missing where a part lacks it.
fn stack(tables: &[&Table], name: &str, is_key: bool) -> Result<Column> {
    let found: Vec<Option<&Column>> =
        tables.iter().map(|table| table.columns.iter().find(|column| column.name == name)).collect();
    let has_values = |array: &&ArrayRef| array.null_count() < array.len();
    let arrays = found.iter().flatten().map(|column| &column.array);
    let first = arrays.clone().find(has_values).or(arrays.clone().next()).expect("some part has the column");
    let disagree = |one: &DataType, other: &DataType| {
        let name = quoted(name);
        ErrorKind::Unreadable
            .because(format!("its files disagree on column {name}, which is {one} in one and {other} in another"))
    };
    let common = arrays.filter(has_values).try_fold(first.data_type().clone(), |common, array| {
        common_type(&common, array.data_type()).ok_or_else(|| disagree(&common, array.data_type()))
    })?;
    let part = |(column, table): (Option<&Column>, &&Table)| {
        let Some(array) = column.map(|column| &column.array).filter(has_values) else {
            return Ok(new_null_array(&common, table.rows));
        };
        let is_exact = |cast: &ArrayRef| {
            *array.data_type() != DataType::Int64
                || types::cast(cast, array.data_type()).is_ok_and(|back| *back == **array)
        };
        types::cast(array, &common).ok().filter(is_exact).ok_or_else(|| disagree(&common, array.data_type()))
    };
    let array = types::gather(&common, &found.iter().copied().zip(tables).map(part).collect::<Result<Vec<_>>>()?)?;
    let typed = Texts::of(&array).filter(|_| is_key).and_then(|texts| infer::parse(&texts.cells(), Hints::default()));
    let typed = typed.filter(|parsed| Hints::default().settle(&parsed.reading)).map(|parsed| parsed.finish().0);
    let mut column =
        Column::new(name.into(), typed.filter(|typed| typed.null_count() == array.null_count()).unwrap_or(array));
    column.warnings = once_each(found.iter().flatten().flat_map(|column| &column.warnings));
    let lacking = found.iter().filter(|column| column.is_none()).count();
    column.warnings.extend((lacking > 0).then(|| format!("Missing from {} of the folder.", count(lacking, "file"))));
    Ok(column)
}
