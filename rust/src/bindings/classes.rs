//! Bindings for the latent-class model of value frequencies.

use numpy::{IntoPyArray, PyArray2};
use pyo3::prelude::*;

use super::{In, Out, run_on};
use crate::classes::{self, Outcome};

#[pyclass(frozen, module = "linkgauge.base._core")]
pub struct Classes {
    codes: Py<PyArray2<u32>>,
    model: classes::Classes,
}

#[pymethods]
impl Classes {
    #[new]
    fn new(
        codes: Bound<PyArray2<u32>>,
        rows: In<u32>,
        columns: Vec<usize>,
        sizes: Vec<usize>,
        rounds: usize,
        seed: u64,
    ) -> PyResult<Self> {
        let rows = rows.as_slice()?;
        let model = run_on(&codes, None, |records, _| {
            classes::Classes::fit(records, rows, columns, &sizes, rounds, seed)
        })?;
        Ok(Self { codes: codes.unbind(), model })
    }

    /// `outcomes` is flat, with 0 for equal, 1 for unequal and 2 for missing.
    fn log_lifts<'py>(
        &self,
        rows: In<'py, u32>,
        pattern: In<u32>,
        outcomes: In<u8>,
    ) -> PyResult<Out<'py, f32>> {
        let (py, rows, pattern) = (rows.py(), rows.as_slice()?, pattern.as_slice()?);
        let named = [Outcome::Equal, Outcome::Unequal, Outcome::Missing];
        let outcomes: Vec<_> =
            outcomes.as_slice()?.iter().map(|&outcome| named[usize::from(outcome)]).collect();
        let lifts = run_on(self.codes.bind(py), None, |records, _| {
            self.model.log_lifts(records, rows, pattern, &outcomes)
        })?;
        Ok(lifts.into_pyarray(py))
    }
}
