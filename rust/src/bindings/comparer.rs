//! Bindings for blocking and comparing.

use numpy::{IntoPyArray, PyArray2, PyArrayMethods};
use pyo3::{exceptions::PyValueError, prelude::*};
use rayon::prelude::*;

use super::{In, Out, run, run_on, text::Text};
use crate::{
    blocking::{Blocks, Rule},
    compare::{self, Field, Part, Test, Weights},
    keep::{self, Kept},
    keys::{self, Key},
    monitor::{Halt, Monitor},
    records::Pool,
    scan::Scan,
    tally,
};

fn test(name: &str, threshold: f64) -> PyResult<Test> {
    Ok(match name {
        "equal" => Test::Equal,
        "jaro" => Test::Jaro(threshold),
        "jaro_winkler" => Test::JaroWinkler(threshold),
        "levenshtein" => Test::Levenshtein(threshold as usize),
        "damerau_levenshtein" => Test::DamerauLevenshtein(threshold as usize),
        "cosine" => Test::Cosine(threshold),
        "within" => Test::Within(threshold),
        "within_share" => Test::WithinShare(threshold),
        "difference" => Test::Difference(threshold),
        "percentage_difference" => Test::PercentageDifference(threshold),
        "jaccard" => Test::Jaccard(threshold),
        "date_slip" => Test::DateSlip,
        "date_parts" => Test::DateParts,
        _ => return Err(PyValueError::new_err(format!("unknown test {name}"))),
    })
}

/// A test's name and threshold, and the part of each value that it reads, unless it reads the whole.
type TestArguments = (String, f64, Option<Text>);
/// Columns, tests, and the dictionary as text and as numbers.
type FieldArguments<'py> = (Vec<usize>, Vec<TestArguments>, Text, In<'py, f64>);
type KeyArguments = (Rule, Vec<(usize, u8)>);
type KeyArrays<'py> = (Out<'py, u32>, Out<'py, u32>);
/// Per field, the weight of each level and the rarity of each code.
pub type WeightArguments<'py> = Vec<(Vec<f32>, In<'py, f32>)>;
/// Per pair `a`, `b`, pattern number and rarity; then the levels of each pattern, and its count.
type KeptArrays<'py> =
    (Out<'py, u32>, Out<'py, u32>, Out<'py, u32>, Out<'py, f32>, Out<'py, u8>, Out<'py, u64>);

pub fn weights(arguments: WeightArguments) -> PyResult<Vec<Weights>> {
    arguments.into_iter().map(|(levels, rarity)| Ok(Weights { levels, rarity: rarity.to_vec()? })).collect()
}

/// The blocks of some rules over some rows.
#[pyclass(frozen, module = "linkgauge.base._core")]
pub struct Blocking {
    rules: Vec<Rule>,
    blocks: Vec<Blocks>,
}

#[pymethods]
impl Blocking {
    #[new]
    fn new(codes: &Bound<PyArray2<u32>>, rules: Vec<Rule>, a: In<u32>, b: Option<In<u32>>) -> PyResult<Self> {
        let pool = Pool { a: a.as_slice()?, b: b.as_ref().map(|b| b.as_slice()).transpose()? };
        let blocks = run_on(codes, None, |records, _| {
            rules.par_iter().map(|rule| Blocks::new(records, pool, rule)).collect()
        })?;
        Ok(Self { rules, blocks })
    }

    /// The pairs that each rule covers, whether or not another does too.
    fn pairs(&self) -> Vec<u64> {
        self.blocks.iter().map(Blocks::pairs).collect()
    }
}

/// The encoded records and the fields to compare them on.
#[pyclass(frozen, module = "linkgauge.base._core")]
pub struct Comparer {
    pub codes: Py<PyArray2<u32>>,
    pub fields: Vec<Field>,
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
        let (Blocking { rules, blocks }, weights) = (blocking, &weights(arguments)?);
        Ok(run_on(self.codes.bind(progress.py()), Some(progress.as_unbound()), |records, monitor| {
            kernel(&Scan { records, fields: &self.fields, weights, rules, blocks, threshold }, monitor)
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
        let mut read = Vec::new();
        for (columns, arguments, values, numbers) in fields {
            let (mut tests, mut parts) = (Vec::new(), Vec::new());
            for (name, threshold, pieces) in arguments {
                let test = test(&name, threshold)?;
                tests.push(if pieces.is_some() { Test::Part(parts.len()) } else { test });
                parts.extend(pieces.map(|pieces| Part::new(test, &pieces.values())));
            }
            read.push((columns, tests, parts, values, numbers.to_vec()?));
        }
        let build = |(columns, tests, parts, values, numbers): (_, _, _, Text, Vec<f64>)| {
            Field::new(columns, tests, &values.values(), &numbers).with_parts(parts)
        };
        Ok(Self { codes, fields: run(py, None, |_| read.into_par_iter().map(build).collect())? })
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
