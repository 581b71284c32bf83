//! Tables, and the figures computed from them.

use std::ffi::CStr;
use std::sync::OnceLock;

use arrow_array::RecordBatchIterator;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use serde::Serialize;

use super::run::run;
use crate::error::{ErrorKind, Result};
use crate::profile::{counts, describe, joins, shrink, summary};
use crate::progress::Progress;
use crate::table::{Table, json, types};

const STREAM_CAPSULE: &CStr = c"arrow_array_stream";

/// Takes the stream of any object with `__arrow_c_stream__`.
pub fn take_stream(exporter: &Bound<'_, PyAny>) -> PyResult<FFI_ArrowArrayStream> {
    let capsule = exporter.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(STREAM_CAPSULE))?;
    // SAFETY: a capsule of that name holds a stream, and this leaves a released one in its place.
    Ok(unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) })
}

fn compute<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    run(py, &Progress::default(), work)
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| ErrorKind::Unreadable.because(error))
}

#[pyclass(frozen, module = "pandas_mcp_core._core")]
pub struct Columns {
    pub table: Table,
    description: OnceLock<String>,
}

impl Columns {
    pub fn new(table: Table) -> Self {
        Self { table, description: OnceLock::new() }
    }
}

#[pymethods]
impl Columns {
    #[staticmethod]
    fn from_arrow(py: Python<'_>, stream: &Bound<'_, PyAny>) -> PyResult<Self> {
        let stream = take_stream(stream)?;
        compute(py, || Table::from_batches(RecordBatchStreamReader::try_new(stream)?)).map(Self::new)
    }

    #[getter]
    fn names(&self) -> Vec<&str> {
        self.table.columns.iter().map(|column| column.name.as_str()).collect()
    }

    #[getter]
    fn types(&self) -> Vec<&'static str> {
        self.table.columns.iter().map(|column| types::name(column.array.data_type())).collect()
    }

    #[getter]
    fn row_count(&self) -> usize {
        self.table.rows
    }

    #[getter]
    fn nbytes(&self) -> usize {
        self.table.byte_size()
    }

    fn report(&self) -> String {
        let (report, columns) = (&self.table.report, &self.table.columns);
        let per_column =
            columns.iter().flat_map(|column| column.warnings.iter().map(|warning| (&column.name, warning)));
        let units = columns.iter().filter_map(|column| Some((column.name.clone(), column.unit.as_deref()?.into())));
        serde_json::json!({
            "info": report.info,
            "warnings": report.warnings,
            "column_warnings": per_column.collect::<Vec<_>>(),
            "units": units.collect::<serde_json::Map<_, _>>(),
            "plain_read_differs": report.plain_read_differs,
        })
        .to_string()
    }

    fn find_column(&self, name: &str) -> PyResult<usize> {
        Ok(self.table.find_column(name)?)
    }

    #[expect(clippy::needless_pass_by_value, reason = "PyO3 converts to an owned list")]
    fn select(&self, columns: Vec<usize>) -> PyResult<Self> {
        Ok(Self::new(self.table.select(&columns)?))
    }

    fn describe(&self, py: Python<'_>) -> PyResult<&str> {
        if let Some(known) = self.description.get() {
            return Ok(known);
        }
        let description = compute(py, || to_json(&describe::table(&self.table)))?;
        Ok(self.description.get_or_init(|| description))
    }

    fn value_counts(
        &self,
        py: Python<'_>,
        columns: Vec<usize>,
        offset: usize,
        limit: Option<usize>,
    ) -> PyResult<String> {
        compute(py, move || to_json(&counts::table(&self.table.select(&columns)?, offset, limit.unwrap_or(usize::MAX))))
    }

    fn profile(&self, py: Python<'_>, columns: Vec<String>) -> PyResult<String> {
        let positions = columns.into_iter().map(|name| self.table.find_column(&name)).collect::<Result<Vec<_>>>()?;
        compute(py, || to_json(&summary::profile(&self.table, &positions)?))
    }

    #[staticmethod]
    #[expect(clippy::needless_pass_by_value, reason = "PyO3 converts to an owned list")]
    fn find_joins(py: Python<'_>, tables: Vec<(String, Py<Self>)>) -> PyResult<String> {
        let tables: Vec<_> = tables.iter().map(|(name, columns)| (name.as_str(), &columns.get().table)).collect();
        compute(py, || to_json(&joins::find(&tables)))
    }

    fn rows(&self, py: Python<'_>, offset: usize, limit: usize) -> PyResult<String> {
        compute(py, || to_json(&json::rows(&self.table, offset, limit)))
    }

    fn smallest_types(&self, py: Python<'_>) -> PyResult<Vec<Option<&'static str>>> {
        compute(py, || Ok(shrink::smallest_types(&self.table)))
    }

    fn for_polars(&self, py: Python<'_>) -> PyResult<Self> {
        let mut table = self.table.clone();
        compute(py, || {
            table
                .columns
                .iter_mut()
                .try_for_each(|column| types::for_polars(&column.array).map(|array| column.array = array))
        })?;
        Ok(Self::new(table))
    }

    fn to_stream<'py>(&self, py: Python<'py>, coded: bool) -> PyResult<Bound<'py, PyCapsule>> {
        let batch = compute(py, || self.table.to_batch(coded))?;
        let schema = batch.schema();
        let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema)));
        PyCapsule::new_with_value(py, stream, STREAM_CAPSULE)
    }
}
