//! Bindings for blocking and comparing.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;

use super::{In, Out, fields::FieldArguments, run, run_on};
use crate::{
    blocking::{Rule, RuleBlocks},
    compare::{self, Field, Weights},
    keep::{self, Kept},
    keys::{self, Key},
    monitor::{Halt, Monitor},
    records::{Pool, Records},
    scan::Scan,
    tally,
};

type KeyArguments = (Rule, Vec<(usize, u8)>);
type KeyArrays<'py> = (Out<'py, u32>, Out<'py, u32>);
/// Per field, the weight of each level, the rarity of each code, and the usual rarity of each level.
pub type WeightArguments<'py> = Vec<(Vec<f32>, In<'py, f32>, Vec<Option<f32>>)>;
/// Per pair `a`, `b`, pattern number and rarity; then the levels of each pattern, and its count.
type KeptArrays<'py> =
    (Out<'py, u32>, Out<'py, u32>, Out<'py, u32>, Out<'py, f32>, Out<'py, u8>, Out<'py, u64>);

pub fn weights(arguments: WeightArguments) -> PyResult<Vec<Weights>> {
    arguments
        .into_iter()
        .map(|(levels, rarity, usual_rarity): (_, In<f32>, _)| {
            Ok(Weights { levels, rarity: rarity.to_vec()?, usual_rarity })
        })
        .collect()
}

/// The blocks of some rules over some rows.
#[pyclass(frozen, module = "linkgauge.base._core")]
pub struct Blocking {
    keys: Py<PyArray2<u32>>,
    blocks: Vec<RuleBlocks>,
}

#[pymethods]
impl Blocking {
    #[new]
    fn new(
        keys: Bound<PyArray2<u32>>,
        rules: Vec<Vec<Vec<usize>>>,
        a: In<u32>,
        b: Option<In<u32>>,
    ) -> PyResult<Self> {
        let pool = Pool { a: a.as_slice()?, b: b.as_ref().map(|b| b.as_slice()).transpose()? };
        let blocks = run_on(&keys, None, |records, _| {
            rules.into_par_iter().map(|rule| RuleBlocks::new(records, pool, rule)).collect()
        })?;
        Ok(Self { keys: keys.unbind(), blocks })
    }

    /// The pairs that each rule covers, whether or not another does too.
    fn pairs(&self) -> Vec<u64> {
        self.blocks.iter().map(|rule| rule.blocks.pairs()).collect()
    }
}

/// The encoded records and the fields to compare them on.
#[pyclass(frozen, module = "linkgauge.base._core")]
pub struct Comparer {
    pub codes: Py<PyArray2<u32>>,
    pub fields: Arc<[Field]>,
}

impl Comparer {
    /// Runs a kernel on the scan of these blocks.
    pub fn run_scan<T: Send>(
        &self,
        blocking: &Blocking,
        arguments: WeightArguments,
        threshold: f32,
        progress: &Bound<PyAny>,
        kernel: impl FnOnce(&Scan, &Monitor) -> Result<T, Halt> + Send,
    ) -> PyResult<T> {
        let (blocks, weights) = (&blocking.blocks, &weights(arguments)?);
        let keys = blocking.keys.bind(progress.py()).readonly();
        let keys = Records { codes: keys.as_slice()?, width: keys.shape()[1] };
        Ok(run_on(self.codes.bind(progress.py()), Some(progress.as_unbound()), |records, monitor| {
            kernel(&Scan { records, fields: &self.fields, weights, keys, blocks, threshold }, monitor)
        })??)
    }

    fn arrays<'py>(&self, py: Python<'py>, kept: Kept) -> KeptArrays<'py> {
        let levels = compare::unpack(&self.fields, &kept.patterns).into_pyarray(py);
        let [a, b, pattern] = [kept.a, kept.b, kept.pattern].map(|values| values.into_pyarray(py));
        (a, b, pattern, kept.rarity.into_pyarray(py), levels, kept.counts.into_pyarray(py))
    }
}

#[pymethods]
impl Comparer {
    #[new]
    fn new(py: Python, codes: Py<PyArray2<u32>>, fields: Vec<FieldArguments>) -> PyResult<Self> {
        let makers: Vec<_> = fields.into_iter().map(FieldArguments::read).collect::<PyResult<_>>()?;
        let fields: Vec<_> = run(py, None, |_| makers.into_par_iter().map(|make| make()).collect())?;
        Ok(Self { codes, fields: fields.into() })
    }

    /// The same fields, for other records with the same codes.
    fn on(&self, codes: Py<PyArray2<u32>>) -> Self {
        Self { codes, fields: Arc::clone(&self.fields) }
    }

    /// The blocked pairs whose weight reaches the threshold.
    fn keep<'py>(
        &self,
        blocking: &Blocking,
        weights: WeightArguments,
        threshold: f32,
        exclusive: (bool, bool),
        limit: u64,
        progress: &Bound<'py, PyAny>,
    ) -> PyResult<KeptArrays<'py>> {
        let kept = self.run_scan(blocking, weights, threshold, progress, |scan, monitor| {
            keep::scanned(scan, exclusive.into(), limit, monitor)
        })?;
        Ok(self.arrays(progress.py(), kept))
    }

    /// The levels of each pattern among all blocked pairs, and how many pairs have it.
    fn tally<'py>(
        &self,
        py: Python<'py>,
        blocking: &Blocking,
        weights: WeightArguments,
        progress: &Bound<'py, PyAny>,
    ) -> PyResult<(Out<'py, u8>, Out<'py, u64>)> {
        let (patterns, counts) =
            self.run_scan(blocking, weights, f32::NEG_INFINITY, progress, tally::patterns)?;
        Ok((compare::unpack(&self.fields, &patterns).into_pyarray(py), counts.into_pyarray(py)))
    }

    /// Per key: the pairs that agree on it without a rival.
    fn match_keys<'py>(
        &self,
        py: Python<'py>,
        keys: Vec<KeyArguments>,
        a: In<u32>,
        b: In<u32>,
    ) -> PyResult<Vec<KeyArrays<'py>>> {
        let (a, b) = (a.as_slice()?, b.as_slice()?);
        let keys: Vec<_> = keys.into_iter().map(|(exact, tolerant)| Key { exact, tolerant }).collect();
        let found = run_on(self.codes.bind(py), None, |records, _| {
            keys::unique_matches(records, &self.fields, a, b, &keys)
        })?;
        Ok(found.into_iter().map(|(a, b)| (a.into_pyarray(py), b.into_pyarray(py))).collect())
    }

    /// The given pairs, whatever their weight.
    fn compare<'py>(
        &self,
        py: Python<'py>,
        a: In<u32>,
        b: In<u32>,
        weights: WeightArguments,
    ) -> PyResult<KeptArrays<'py>> {
        let (a, b, weights) = (a.as_slice()?, b.as_slice()?, self::weights(weights)?);
        let kept = run_on(self.codes.bind(py), None, |records, _| {
            keep::listed(records, &self.fields, &weights, a, b)
        })?;
        Ok(self.arrays(py, kept))
    }
}
