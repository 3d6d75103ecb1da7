//! Bindings that sort records into units.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::{
    In, Out,
    comparer::{self, Comparer, WeightArguments},
    run_on,
};
use crate::{
    cluster::{
        Clustering, Prior,
        evidence::{Judge, Pairs, Sources},
    },
    union_find,
};

/// Per kept pair: its rows, and its evidence with and without its rivals.
type PairArguments<'py> = (In<'py, u32>, In<'py, u32>, In<'py, f32>, In<'py, f32>);
type RankedArrays<'py> = (Out<'py, u32>, Out<'py, u32>, Out<'py, f64>);

#[pyfunction]
pub fn cluster<'py>(
    comparer: &Comparer,
    weights: WeightArguments,
    pairs: PairArguments<'py>,
    prior: (f64, Vec<f64>, f64),
    forbidden: Vec<(u32, u32)>,
    sources: (In<'py, u8>, Vec<bool>, Vec<f64>),
    limit: u64,
) -> PyResult<RankedArrays<'py>> {
    let (log_odds, log_units, most) = prior;
    let sources = Sources { of: sources.0.as_slice()?, unique: &sources.1, say: &sources.2 };
    let (py, weights) = (pairs.0.py(), comparer::weights(weights)?);
    let (a, b) = (pairs.0.as_slice()?, pairs.1.as_slice()?);
    let pairs = &Pairs { a, b, evidence: pairs.2.as_slice()?, unrivalled: pairs.3.as_slice()? };
    let (a, b, probability) = run_on(comparer.codes.bind(py), None, |records, monitor| {
        let judge = Judge::new(records, &comparer.fields, &weights, pairs, sources);
        let forbidden = forbidden.into_iter().collect();
        Clustering { judge, pairs, rows: records.count(), forbidden, monitor }
            .run(&Prior { log_odds, log_units, most }, limit)
    })??;
    Ok((a.into_pyarray(py), b.into_pyarray(py), probability.into_pyarray(py)))
}

#[pyfunction]
pub fn components<'py>(rows: usize, a: In<'py, u32>, b: In<u32>) -> PyResult<Out<'py, u32>> {
    let (py, a, b) = (a.py(), a.as_slice()?, b.as_slice()?);
    Ok(py.detach(|| union_find::components(rows, a, b)).into_pyarray(py))
}

#[pyfunction]
pub fn rejoin<'py>(
    pairs: [In<'py, u32>; 2],
    forbidden: [In<u32>; 2],
    places: In<u64>,
    limit: usize,
) -> PyResult<(Out<'py, u32>, Out<'py, u32>, Out<'py, u32>)> {
    let (py, places) = (pairs[0].py(), places.as_slice()?.to_vec());
    let [pairs, forbidden] = [&pairs, &forbidden].map(|[a, b]| PyResult::Ok([a.as_slice()?, b.as_slice()?]));
    let (pairs, forbidden) = (pairs?, forbidden?);
    let (a, b, place) = py.detach(|| crate::cluster::rejoin::rejoin(pairs, forbidden, places, limit))?;
    Ok((a.into_pyarray(py), b.into_pyarray(py), place.into_pyarray(py)))
}
