//! Bindings for counting each record's links.

use numpy::{IntoPyArray, PyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::{
    In, Out,
    comparer::{Blocking, Comparer, WeightArguments},
    run_on,
};
use crate::{
    blocking::Rule,
    counts::{self, Keys},
};

/// Per record, how many others agree on any key. With a `split`, only those across it count.
#[pyfunction]
pub fn count_key_links<'py>(
    codes: &Bound<'py, PyArray2<u32>>,
    keys: Vec<Rule>,
    split: Option<u32>,
) -> PyResult<Out<'py, u32>> {
    let (py, rows) = (codes.py(), codes.shape()[0] as u32);
    let counts =
        run_on(codes, None, |records, monitor| Keys { records, rows, split, keys: &keys }.counts(monitor))??;
    Ok(counts.into_pyarray(py))
}

/// Per record of one file, the first record that a chain of agreements on any key leads to.
#[pyfunction]
pub fn key_components<'py>(codes: &Bound<'py, PyArray2<u32>>, keys: Vec<Rule>) -> PyResult<Out<'py, u32>> {
    let (py, rows) = (codes.py(), codes.shape()[0] as u32);
    let roots =
        run_on(codes, None, |records, _| Keys { records, rows, split: None, keys: &keys }.components())?;
    Ok(roots.into_pyarray(py))
}

/// Per record, its blocked pairs that reach the threshold, and the first record of its component.
#[pyfunction]
pub fn count_scanned_links<'py>(
    comparer: &Comparer,
    blocking: &Blocking,
    weights: WeightArguments,
    threshold: f32,
    copies: In<'py, u32>,
    progress: &Bound<'py, PyAny>,
) -> PyResult<(Out<'py, u32>, Out<'py, u32>)> {
    let (py, copies) = (copies.py(), copies.as_slice()?);
    let (counts, roots) = comparer.run_scan(blocking, weights, threshold, progress, |scan, monitor| {
        counts::scanned(scan, copies, monitor)
    })?;
    Ok((counts.into_pyarray(py), roots.into_pyarray(py)))
}
