//! Writing a table where a worker can map it, so that the server needs no Arrow library in Python.

use std::fs::File;
use std::io::BufWriter;
use std::sync::Arc;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, DataType, Field, Schema};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// Write any object with `__arrow_c_stream__` to a descriptor, which the caller keeps, as an Arrow IPC stream.
#[pyfunction]
pub fn write_arrow(py: Python<'_>, table: &Bound<'_, PyAny>, descriptor: i32) -> PyResult<()> {
    let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: a capsule of that name holds a stream, and this leaves a released one in its place.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
    let file = duplicate(descriptor)?;
    py.detach(|| write(RecordBatchStreamReader::try_new(stream)?, file)).map_err(|error| match error {
        ArrowError::IoError(_, cause) => cause.into(),
        other => PyOSError::new_err(other.to_string()),
    })
}

#[cfg(unix)]
fn duplicate(descriptor: i32) -> std::io::Result<File> {
    // SAFETY: the caller holds the descriptor open for the length of the call.
    Ok(unsafe { std::os::fd::BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?.into())
}

#[cfg(not(unix))]
fn duplicate(_descriptor: i32) -> std::io::Result<File> {
    Err(std::io::ErrorKind::Unsupported.into())
}

fn write(batches: RecordBatchStreamReader, file: File) -> Result<(), ArrowError> {
    let schema =
        Arc::new(Schema::new(batches.schema().fields().iter().map(|f| as_pandas_holds(f)).collect::<Vec<_>>()));
    let mut writer = StreamWriter::try_new(BufWriter::new(file), &schema)?;
    for batch in batches {
        let batch = batch?;
        let pairs = batch.columns().iter().zip(schema.fields());
        let columns = pairs.map(|(column, field)| arrow_cast::cast(column, field.data_type()));
        writer.write(&RecordBatch::try_new(schema.clone(), columns.collect::<Result<_, _>>()?)?)?;
    }
    writer.finish()?;
    writer.flush()
}

/// pandas keeps text with 64-bit offsets, and would convert any other form on every load.
fn as_pandas_holds(field: &Field) -> Field {
    match field.data_type() {
        DataType::Utf8 | DataType::Utf8View => field.clone().with_data_type(DataType::LargeUtf8),
        _ => field.clone(),
    }
}
