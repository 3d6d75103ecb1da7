//! Simulated linkages in which every pair's comparison is drawn independently, given whether it is a match.

pub mod pairs;
pub mod procedure;
pub mod ranks;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg as Random;
use rayon::prelude::*;

use crate::{hash, monitor::Halt};

/// Links, and how many of them are right.
pub type Tally = [u64; 2];

fn count(tally: &mut Tally, right: bool) {
    tally[0] += 1;
    tally[1] += u64::from(right);
}

/// Joins the tallies of all replicates. Each has its own random stream, and `at_once` bounds the memory.
fn replicated(
    replicates: usize,
    at_once: usize,
    seed: u64,
    one: impl Fn(&mut Random) -> Result<Vec<Tally>, Halt> + Sync,
) -> Result<Vec<Tally>, Halt> {
    let seeds: Vec<_> = (0..replicates as u32).map(|number| hash::of_pair(seed, number, 0)).collect();
    let mut tallies = Vec::new();
    for batch in seeds.chunks(at_once.max(1)) {
        let done = batch.par_iter().map(|&seed| one(&mut Random::seed_from_u64(seed)));
        tallies.extend(done.collect::<Result<Vec<_>, _>>()?.into_iter().flatten());
    }
    Ok(tallies)
}

/// Running totals, from the first chance to the sum of all.
fn cumulative(chances: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let add = |total: &mut f64, chance| {
        *total += chance;
        Some(*total)
    };
    chances.into_iter().scan(0.0, add).collect()
}

/// An index, in proportion to the steps of `totals`.
fn pick(totals: &[f64], random: &mut Random) -> usize {
    let last = totals.len() - 1;
    let point = random.random::<f64>() * totals[last];
    totals[..last].partition_point(|&total| total <= point)
}
