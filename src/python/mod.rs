//! The extension module. A binding converts, releases the GIL, calls the library and converts back.

mod columns;
mod confine;
mod run;
mod share;
mod source;
mod write;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(confine::confine, module)?)?;
    module.add_function(wrap_pyfunction!(share::write_arrow, module)?)?;
    module.add_function(wrap_pyfunction!(write::write_table, module)?)?;
    module.add("DEFAULT_MAX_FILE_SIZE", crate::limits::DEFAULT_FILE_SIZE)?;
    module.add("DATA_EXTENSIONS", crate::read::DATA_EXTENSIONS.to_vec())?;
    module.add_function(wrap_pyfunction!(source::folder_files, module)?)?;
    module.add_class::<source::Progress>()?;
    module.add_class::<source::Source>()?;
    module.add_class::<columns::Columns>()?;
    Ok(())
}
