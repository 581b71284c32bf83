//! Open files, and watching a read from another thread.

use std::fs::File;
use std::path::PathBuf;

use pyo3::prelude::*;

use super::columns::Columns;
use super::run::run;
use crate::error::ErrorKind;
use crate::read::{self, Extent, Options, SheetKind};
use crate::{limits, progress};

#[pyclass(frozen, module = "pandas_mcp_core._core")]
pub struct Progress(pub progress::Progress);

#[pymethods]
impl Progress {
    #[new]
    fn new() -> Self {
        Self(progress::Progress::default())
    }

    #[getter]
    fn done(&self) -> u64 {
        self.0.done()
    }

    #[getter]
    fn total(&self) -> u64 {
        self.0.total()
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}

/// A file of our own for a descriptor that Python keeps.
pub fn duplicate(py: Python<'_>, descriptor: i32) -> PyResult<File> {
    // Python raises if it is not open.
    py.import("os")?.call_method1("fstat", (descriptor,))?;
    // SAFETY: it is open, and the caller holds it for the length of the call.
    #[cfg(unix)]
    let borrowed = unsafe { std::os::fd::BorrowedFd::borrow_raw(descriptor) };
    #[cfg(windows)]
    let borrowed = {
        let handle: usize = py.import("msvcrt")?.call_method1("get_osfhandle", (descriptor,))?.extract()?;
        // SAFETY: as above.
        unsafe { std::os::windows::io::BorrowedHandle::borrow_raw(handle as _) }
    };
    Ok(borrowed.try_clone_to_owned()?.into())
}

#[pyfunction]
#[expect(clippy::needless_pass_by_value, reason = "PyO3 converts to an owned path")]
pub fn folder_files(py: Python<'_>, path: PathBuf) -> PyResult<Vec<std::ffi::OsString>> {
    Ok(py.detach(|| read::folder_files(&path))?.into_iter().map(PathBuf::into_os_string).collect())
}

#[pyclass(frozen, module = "pandas_mcp_core._core")]
pub struct Source(read::Source);

#[pymethods]
impl Source {
    #[new]
    #[pyo3(signature = (path, *, descriptor = None, max_file_size = None))]
    fn new(py: Python<'_>, path: PathBuf, descriptor: Option<i32>, max_file_size: Option<u64>) -> PyResult<Self> {
        let file = descriptor.map(|descriptor| duplicate(py, descriptor)).transpose()?;
        let limit = max_file_size.unwrap_or(limits::DEFAULT_FILE_SIZE);
        run(py, &progress::Progress::default(), move || read::Source::open(&path, file, limit)).map(Self)
    }

    #[getter(r#type)]
    fn format(&self) -> &'static str {
        self.0.format()
    }

    #[getter]
    fn size(&self) -> u64 {
        self.0.size
    }

    #[getter]
    fn sheets(&self) -> Vec<(&str, &'static str, bool)> {
        let kind = |kind| match kind {
            SheetKind::Sheet => "sheet",
            SheetKind::Chart => "chart",
            SheetKind::Table => "table",
            SheetKind::View => "view",
        };
        self.0.sheets.iter().map(|sheet| (sheet.name.as_str(), kind(sheet.kind), sheet.hidden)).collect()
    }

    fn find_sheet(&self, sheet: &Bound<'_, PyAny>) -> PyResult<Option<&str>> {
        let (name, index) = (sheet.extract::<String>().ok(), sheet.extract::<i64>().ok());
        if name.is_none() && index.is_none() && !sheet.is_none() {
            return Err(ErrorKind::InvalidArgument
                .because(format!("a sheet is a name or an index, not {sheet}"))
                .into());
        }
        Ok(self.0.find_sheet(name.as_deref(), index)?.map(|sheet| sheet.name.as_str()))
    }

    #[pyo3(signature = (sheets, options, progress = None))]
    fn read(
        &self,
        py: Python<'_>,
        sheets: Vec<Option<String>>,
        options: &str,
        progress: Option<&Progress>,
    ) -> PyResult<Vec<Columns>> {
        let (options, progress) =
            (Options::from_json(options)?, progress.map(|given| given.0.clone()).unwrap_or_default());
        let watched = progress.clone();
        let tables = run(py, &progress, move || self.0.read(&sheets, &options, Extent::default(), &watched))?;
        Ok(tables.into_iter().map(Columns::new).collect())
    }

    fn first_columns(&self, py: Python<'_>, options: &str) -> PyResult<Vec<String>> {
        let (options, progress) = (Options::from_json(options)?, progress::Progress::default());
        let start = Extent { start_only: true, ..Extent::default() };
        let tables = run(py, &progress, || self.0.read(&[None], &options, start, &progress))?;
        Ok(tables.into_iter().flat_map(|table| table.columns).map(|column| column.name).collect())
    }

    fn plain_read_differs(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        run(py, &progress::Progress::default(), || Ok(self.0.plain_read_differs()))
    }

    fn encoding(&self, py: Python<'_>) -> PyResult<Option<String>> {
        let progress = progress::Progress::default();
        run(py, &progress, || self.0.encoding(&progress))
    }
}
