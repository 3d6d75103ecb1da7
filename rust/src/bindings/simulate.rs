//! Bindings of the simulation estimator. Both return flat tallies: links, then right links.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::{In, LimitError, Out, run};
use crate::simulate::{
    pairs::{Files, Pass, Sampler, Variable, Weighing},
    procedure,
    ranks::{self, Block, Ladder},
};

#[pyfunction]
pub fn simulate_ranks<'py>(
    py: Python<'py>,
    chances: (In<f64>, In<f64>),
    blocks: (In<u64>, In<u64>, In<f64>),
    matches: (u64, f64),
    replicates: usize,
    seed: u64,
) -> PyResult<Out<'py, u64>> {
    let ladder = Ladder::new(chances.0.as_slice()?, chances.1.as_slice()?);
    let sizes = blocks.0.as_slice()?.iter().zip(blocks.1.as_slice()?).zip(blocks.2.as_slice()?);
    let blocks: Vec<_> = sizes.map(|((&a, &b), &density)| Block { a, b, density }).collect();
    let tallies =
        run(py, None, |monitor| ranks::simulate(&ladder, &blocks, matches, replicates, seed, monitor))??;
    Ok(tallies.into_flattened().into_pyarray(py))
}

type PassArguments = (Vec<u128>, Option<(Vec<Vec<f64>>, f64, bool)>);

#[pyfunction]
#[expect(clippy::too_many_arguments)]
pub fn simulate_passes<'py>(
    py: Python<'py>,
    variables: Vec<(Vec<f64>, Vec<f64>, Vec<u128>)>,
    passes: Vec<PassArguments>,
    files: (u32, u32, u32),
    floors: Vec<f64>,
    limit: f64,
    replicates: usize,
    seed: u64,
) -> PyResult<Out<'py, u64>> {
    let variables = variables.into_iter().map(|(m, u, flags)| Variable { m, u, flags }).collect();
    let pass = |(rules, weighing): PassArguments| Pass {
        rules,
        weighing: weighing.map(|(weights, min_weight, optimal)| Weighing { weights, min_weight, optimal }),
    };
    let files = Files { a: files.0, b: files.1, matches: files.2 };
    let sampler = Sampler::new(variables, passes.into_iter().map(pass).collect(), files);
    if sampler.draws() > limit {
        return Err(LimitError::new_err(format!(
            "Simulating these passes needs about {:.0} pairs, and the limit is {limit:.0}. Raise min_weight, \
             tighten the keys and blocking rules, or simulate one greedy pass with one rule, which has no limit.",
            sampler.draws()
        )));
    }
    let tallies =
        run(py, None, |monitor| procedure::simulate(&sampler, &floors, limit, replicates, seed, monitor))??;
    Ok(tallies.into_flattened().into_pyarray(py))
}
