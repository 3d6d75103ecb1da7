//! Bindings that read text, which arrives without a copy as a one-column polars frame.

use arrow_array::{
    Array, StringViewArray,
    cast::AsArray,
    ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader},
};
use numpy::IntoPyArray;
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::PyCapsule,
};

use super::{Out, run};
use crate::{dictionary, phonetic};

/// A column of text, in the chunks that Arrow holds it in.
pub struct Text(Vec<StringViewArray>);

impl<'py> FromPyObject<'_, 'py> for Text {
    type Error = PyErr;

    fn extract(frame: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let capsule = frame.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds an Arrow stream. `from_raw` moves it out and marks it released.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
        let failed = |error| PyValueError::new_err(format!("{error}"));
        let chunks = RecordBatchStreamReader::try_new(stream).map_err(failed)?.map(|batch| {
            let column = batch.map_err(failed)?.column(0).as_string_view_opt().cloned();
            column.ok_or_else(|| PyTypeError::new_err("expected a polars frame with one String column"))
        });
        chunks.collect::<PyResult<_>>().map(Self)
    }
}

/// Arrow holds up to 12 bytes inside a value's view, which compares faster than text does.
#[derive(Hash, PartialEq, Eq)]
pub enum Key<'a> {
    Short(u64, u64),
    Long(&'a str),
}

impl Text {
    pub fn iter(&self) -> impl Iterator<Item = Option<&str>> {
        self.0.iter().flatten()
    }

    pub fn keys(&self) -> impl Iterator<Item = Option<Key<'_>>> {
        self.0.iter().flat_map(|chunk| {
            chunk.views().iter().enumerate().map(move |(row, &view)| {
                let short = view as u32 <= 12;
                chunk.is_valid(row).then(|| {
                    if short {
                        Key::Short(view as u64, (view >> 64) as u64)
                    } else {
                        Key::Long(chunk.value(row))
                    }
                })
            })
        })
    }

    /// With null as empty text.
    pub fn values(&self) -> Vec<&str> {
        self.iter().map(Option::unwrap_or_default).collect()
    }
}

#[pyfunction]
pub fn encode<'py>(py: Python<'py>, text: Text) -> (Out<'py, u32>, Out<'py, u32>) {
    let (codes, first_rows) = py.detach(|| dictionary::encode(text.keys()));
    (codes.into_pyarray(py), first_rows.into_pyarray(py))
}

/// The rows in order, or else two rows that share an id.
type Order<'py> = (Out<'py, u32>, Option<(u32, u32)>);

#[pyfunction]
pub fn order_ids<'py>(py: Python<'py>, ids: Text, seed: u64) -> PyResult<Order<'py>> {
    let order = run(py, None, |_| dictionary::order_ids(&ids.values(), seed))?;
    let repeated = order.as_ref().err().copied();
    Ok((order.unwrap_or_default().into_pyarray(py), repeated))
}

#[pyfunction]
pub fn phonetic_codes(py: Python, names: Text, method: &str) -> PyResult<Vec<String>> {
    let encoder = phonetic::encoder(method).ok_or_else(|| PyValueError::new_err(method.to_owned()))?;
    let encoder = &*encoder;
    Ok(py.detach(|| names.values().into_iter().map(|name| phonetic::encode(encoder, name)).collect()))
}
