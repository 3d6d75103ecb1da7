//! Bindings for the string similarities and phonetic codes of `linkgauge.recordlinkage`.

use numpy::IntoPyArray;
use pyo3::{exceptions::PyValueError, prelude::*};
use rayon::prelude::*;

use super::{In, Out, run, text::Text};
use crate::{
    dictionary,
    monitor::{Halt, Monitor},
    similarity::{Method, Norm, Scores, Scratch, Similarity, Tokens, sounds},
};

/// Pairs per task. A single task runs on the calling thread, as starting a pool would take longer.
const CHUNK: usize = 8192;

fn parse(method: &str, options: &[f64]) -> Option<Method> {
    let norm = match method.rsplit('_').next()? {
        "min" | "overlap" => Norm::Shorter,
        "max" => Norm::Longer,
        "jaccard" => Norm::Union,
        _ => Norm::Mean,
    };
    Some(match (method, options) {
        ("jaro", []) => Method::Jaro,
        ("jaro_winkler", []) => Method::JaroWinkler,
        ("levenshtein", []) => Method::Levenshtein,
        ("damerau_levenshtein", []) => Method::DamerauLevenshtein,
        ("qgram" | "cosine", &[by_word, least, most]) if least >= 1.0 => {
            let tokens = Tokens { by_word: by_word != 0.0, least: least as usize, most: most as usize };
            if method == "qgram" { Method::QGram(tokens) } else { Method::Cosine(tokens) }
        }
        (_, &[equal, unequal, gap_start, gap_continue]) if method.starts_with("smith_waterman") => {
            Method::SmithWaterman(Scores { equal, unequal, gap_start, gap_continue }, norm)
        }
        (_, &[least]) if method.starts_with("lcs") => Method::CommonSubstrings(least.ceil() as usize, norm),
        _ => return None,
    })
}

/// `score` of each number below `count`, in parallel.
fn score_all(
    count: usize,
    similarity: &Similarity,
    monitor: &Monitor,
    score: impl Fn(usize, &mut Scratch) -> f64 + Sync,
) -> Result<Vec<f64>, Halt> {
    let mut scores = vec![0.0; count];
    scores.par_chunks_mut(CHUNK).enumerate().try_for_each_init(
        || similarity.scratch(),
        |scratch, (chunk, scores)| {
            scores.iter_mut().zip(chunk * CHUNK..).for_each(|(slot, pair)| *slot = score(pair, scratch));
            monitor.check()
        },
    )?;
    Ok(scores)
}

/// The similarity of rows `a` of the text before `split` and rows `b` of the text after it.
#[pyfunction]
pub fn similarities<'py>(
    py: Python<'py>,
    text: Text,
    split: usize,
    a: In<i64>,
    b: In<i64>,
    method: &str,
    options: Vec<f64>,
) -> PyResult<Out<'py, f64>> {
    let method = parse(method, &options).ok_or_else(|| PyValueError::new_err(method.to_owned()))?;
    let (a, b, values) = (a.as_slice()?, b.as_slice()?, text.values());
    let (codes, first_rows) = py.detach(|| dictionary::encode(text.keys()));
    let similarity =
        py.detach(|| Similarity::new(method, first_rows.iter().map(|&row| values[row as usize])));
    let codes_of = |pair: usize| (codes[a[pair] as usize] as usize, codes[split + b[pair] as usize] as usize);
    let score = |pair, scratch: &mut Scratch| {
        let (x, y) = codes_of(pair);
        similarity.score(x, y, scratch)
    };
    if a.len() <= CHUNK {
        let scratch = &mut similarity.scratch();
        let scores: Vec<f64> = py.detach(|| (0..a.len()).map(|pair| score(pair, scratch)).collect());
        return Ok(scores.into_pyarray(py));
    }
    let scores = run(py, None, |monitor| {
        let size = first_rows.len() + 1;
        if size.saturating_mul(size) > a.len() / 2 {
            return score_all(a.len(), &similarity, monitor, score);
        }
        // With few distinct values, each pair of them is scored once.
        let table = score_all(size * size, &similarity, monitor, |cell, scratch| {
            similarity.score(cell / size, cell % size, scratch)
        })?;
        score_all(a.len(), &similarity, monitor, |pair, _| {
            let (x, y) = codes_of(pair);
            table[x * size + y]
        })
    })??;
    Ok(scores.into_pyarray(py))
}

#[pyfunction]
pub fn sound_codes(py: Python, names: Text, method: &str, join_words: bool) -> PyResult<Vec<String>> {
    let encode = sounds::encoder(method).ok_or_else(|| PyValueError::new_err(method.to_owned()))?;
    let codes: Option<_> =
        py.detach(|| names.values().iter().map(|name| encode(&sounds::capitals(name, join_words))).collect());
    codes.ok_or_else(|| {
        PyValueError::new_err("match_rating takes only letters and spaces. Clean the names first.")
    })
}
