//! Bindings that turn kept pairs into probabilities and links.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::{In, Out, run};
use crate::{
    assign,
    beliefs::{self, Exclusive},
};

impl From<(bool, bool)> for Exclusive {
    fn from((a, b): (bool, bool)) -> Self {
        Self { a, b }
    }
}

#[pyclass(module = "linkgauge.base._core")]
pub struct Beliefs(beliefs::Beliefs);

#[pymethods]
impl Beliefs {
    #[new]
    fn new(
        a: In<u32>,
        b: In<u32>,
        pattern: In<u32>,
        offset: In<f32>,
        rows: usize,
        exclusive: (bool, bool),
    ) -> PyResult<Self> {
        let py = a.py();
        let (a, b, pattern, offset) = (a.as_slice()?, b.as_slice()?, pattern.as_slice()?, offset.as_slice()?);
        Ok(Self(py.detach(|| beliefs::Beliefs::new(a, b, pattern, offset, rows, exclusive.into()))))
    }

    fn sweep<'py>(
        &mut self,
        pattern_odds: In<'py, f64>,
        record_factors: Option<In<f32>>,
    ) -> PyResult<Out<'py, f64>> {
        let (py, odds) = (pattern_odds.py(), pattern_odds.as_slice()?);
        let factors = record_factors.as_ref().map(|factors| factors.as_slice()).transpose()?;
        Ok(run(py, None, |_| self.0.sweep(odds, factors).into_flattened())?.into_pyarray(py))
    }

    fn prune(&mut self, margin: f32) {
        self.0.prune(margin);
    }

    fn probabilities<'py>(&self, py: Python<'py>) -> Out<'py, f32> {
        self.0.probabilities().into_pyarray(py)
    }

    fn partners<'py>(&self, py: Python<'py>) -> Out<'py, f32> {
        self.0.partners().into_pyarray(py)
    }
}

#[pyfunction]
pub fn assign_greedy<'py>(
    a: In<'py, u32>,
    b: In<u32>,
    weights: In<f64>,
    exclusive: (bool, bool),
    seed: u64,
) -> PyResult<Out<'py, u32>> {
    let py = a.py();
    let (a, b, weights) = (a.as_slice()?, b.as_slice()?, weights.as_slice()?);
    Ok(run(py, None, |_| assign::greedy(a, b, weights, exclusive.into(), seed))?.into_pyarray(py))
}

#[pyfunction]
pub fn assign_optimal<'py>(a: In<'py, u32>, b: In<u32>, gains: In<f64>) -> PyResult<Out<'py, u32>> {
    let py = a.py();
    let (a, b, gains) = (a.as_slice()?, b.as_slice()?, gains.as_slice()?);
    Ok(py.detach(|| assign::optimal(a, b, gains)).into_pyarray(py))
}
