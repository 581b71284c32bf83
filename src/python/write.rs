//! Writing a table as a file.

use pyo3::prelude::*;

use super::columns::Columns;
use super::run::run;
use super::source::{Progress, duplicate};
use crate::error::{Error, ErrorKind};
use crate::write::{self, Format};

/// Write the first `rows` rows to a descriptor, which the caller keeps, and return the warnings.
#[pyfunction]
pub fn write_table(
    py: Python<'_>,
    columns: &Columns,
    rows: usize,
    format: &str,
    descriptor: i32,
    progress: &Progress,
) -> PyResult<Vec<String>> {
    let format = match format {
        "csv" => Format::Csv,
        "xlsx" => Format::Xlsx,
        "parquet" => Format::Parquet,
        "report_rows" => Format::ReportRows,
        other => return Err(ErrorKind::InvalidArgument.because(format!("there is no format {other}")).into()),
    };
    let file = duplicate(py, descriptor)?;
    let written = run(py, &progress.0, || Ok(write::table(&columns.table, rows, format, file, &progress.0)))?;
    written.map_err(|error| error.downcast::<Error>().map_or_else(PyErr::from, PyErr::from))
}
