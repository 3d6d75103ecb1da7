//! Bindings that turn kept pairs into probabilities and links.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::{In, Out, run};
use crate::{
    assign::{self, Exclusive},
    beliefs::{self, End},
};

impl From<(bool, bool)> for Exclusive {
    fn from((a, b): (bool, bool)) -> Self {
        Self { a, b }
    }
}

#[pyfunction]
pub fn openness<'py>(
    a: In<'py, u32>,
    b: In<u32>,
    odds: In<f64>,
    further: (f64, f64),
    sweeps: usize,
) -> PyResult<Out<'py, f64>> {
    let (py, odds) = (a.py(), odds.as_slice()?);
    let (a, b) =
        (End { rows: a.as_slice()?, further: further.0 }, End { rows: b.as_slice()?, further: further.1 });
    Ok(py.detach(|| beliefs::openness(&a, &b, odds, sweeps)).into_pyarray(py))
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
