//! Writing a table where a worker can map it, so that the server needs no Arrow library in Python.

use std::fs::File;
use std::io::BufWriter;

use arrow_array::RecordBatchReader;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::ArrowError;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use super::columns::take_stream;
use super::source::duplicate;

/// Write any object with `__arrow_c_stream__` to a descriptor, which the caller keeps, as an Arrow IPC stream.
#[pyfunction]
pub fn write_arrow(py: Python<'_>, table: &Bound<'_, PyAny>, descriptor: i32) -> PyResult<()> {
    let stream = take_stream(table)?;
    let file = duplicate(py, descriptor)?;
    py.detach(|| write(RecordBatchStreamReader::try_new(stream)?, file)).map_err(|error| match error {
        ArrowError::IoError(_, cause) => cause.into(),
        other => PyOSError::new_err(other.to_string()),
    })
}

fn write(batches: RecordBatchStreamReader, file: File) -> Result<(), ArrowError> {
    let mut writer = StreamWriter::try_new(BufWriter::new(file), &batches.schema())?;
    for batch in batches {
        writer.write(&batch?)?;
    }
    writer.finish()?;
    writer.flush()
}
