//! Confinement, for a worker to call on itself.

use std::path::PathBuf;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::confine::Grants;

/// Confine this process for good, or raise `OSError` with the reason why that cannot be done.
#[pyfunction]
#[pyo3(signature = (*, readable, listable, scratch, max_file_size))]
pub fn confine(readable: Vec<PathBuf>, listable: Vec<PathBuf>, scratch: PathBuf, max_file_size: u64) -> PyResult<()> {
    crate::confine::confine(&Grants { readable, listable, scratch, max_file_size })
        .map_err(|reason| PyOSError::new_err(reason.to_string()))
}
