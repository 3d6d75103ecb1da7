//! Bindings that turn kept pairs into probabilities and links.

use numpy::{PyReadonlyArray2, prelude::*};
use pyo3::prelude::*;
use rayon::prelude::*;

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
    Ok(run(py, None, |_| beliefs::openness(&a, &b, odds, sweeps))?.into_pyarray(py))
}

/// Per pair, the dot product of its record's row of one matrix and its pattern's row of another.
#[pyfunction]
pub fn pair_products<'py>(
    by_record: PyReadonlyArray2<'py, f32>,
    by_pattern: PyReadonlyArray2<f32>,
    rows: In<u32>,
    pattern: In<u32>,
) -> PyResult<Out<'py, f32>> {
    let (py, width) = (by_record.py(), by_record.shape()[1]);
    let (by_record, by_pattern) = (by_record.as_slice()?, by_pattern.as_slice()?);
    let product = |(&row, &pattern): (&u32, &u32)| {
        let (x, y) = (&by_record[row as usize * width..][..width], &by_pattern[pattern as usize * width..]);
        x.iter().zip(y).map(|(x, y)| x * y).sum()
    };
    let pairs = (rows.as_slice()?, pattern.as_slice()?).into_par_iter().with_min_len(1 << 14);
    Ok(run(py, None, |_| pairs.map(product).collect::<Vec<f32>>())?.into_pyarray(py))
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
