//! Runs any sequence of passes on drawn pairs.

use rand::RngExt;

use super::{
    Random, Tally, count,
    pairs::{Files, Pairs, Sampler, Weighing},
    replicated,
};
use crate::{
    assign,
    assign::Exclusive,
    monitor::{Halt, Monitor},
};

/// Per replicate, a tally for each pass and then for each rung of the last weight pass.
/// `floors` are the falling weights that part the rungs. No more than about `room` pairs are held at once.
pub fn simulate(
    sampler: &Sampler,
    floors: &[f64],
    room: f64,
    replicates: usize,
    seed: u64,
    monitor: &Monitor,
) -> Result<Vec<Tally>, Halt> {
    let Sampler { passes, files, variables, .. } = sampler;
    let last_weighed = passes.iter().rposition(|pass| pass.weighing.is_some());
    replicated(replicates, (room / sampler.draws()) as usize, seed, |random| {
        let pairs = sampler.draw(random, monitor)?;
        let vector = |e: usize| &pairs.vectors[e * variables.len()..][..variables.len()];
        let mut tallies = vec![[0; 2]; passes.len() + floors.len() + 1];
        let (mut free_a, mut free_b) = (vec![true; files.a as usize], vec![true; files.b as usize]);
        for (p, pass) in passes.iter().enumerate() {
            monitor.check()?;
            let free = |&e: &usize| free_a[pairs.a[e] as usize] && free_b[pairs.b[e] as usize];
            let usable = (0..pairs.a.len()).filter(|&e| pass.rule_for(pairs.flags[e], vector(e)).is_some());
            let links: Vec<_> = match &pass.weighing {
                None => unrivalled(&pairs, usable.collect(), *files).filter(free).collect(),
                Some(weighing) => {
                    let open: Vec<_> = usable.filter(free).collect();
                    let weights = open.iter().map(|&e| weighing.of(vector(e))).collect();
                    assigned(&pairs, &open, weights, weighing, random)
                }
            };
            for e in links {
                let (a, b) = (pairs.a[e], pairs.b[e]);
                (free_a[a as usize], free_b[b as usize]) = (false, false);
                let right = a == b && a < files.matches;
                count(&mut tallies[p], right);
                if let Some(weighing) = pass.weighing.as_ref().filter(|_| last_weighed == Some(p)) {
                    let weight = weighing.of(vector(e));
                    count(
                        &mut tallies[passes.len() + floors.partition_point(|&floor| floor > weight)],
                        right,
                    );
                }
            }
        }
        Ok(tallies)
    })
}

/// Those of the agreeing pairs whose records agree with no other, linked or not.
fn unrivalled(pairs: &Pairs, agreeing: Vec<usize>, files: Files) -> impl Iterator<Item = usize> {
    let [of_a, of_b] = [(&pairs.a, files.a), (&pairs.b, files.b)].map(|(rows, size)| {
        let mut partners = vec![0_u8; size as usize];
        for &e in &agreeing {
            partners[rows[e] as usize] = partners[rows[e] as usize].saturating_add(1);
        }
        partners
    });
    agreeing.into_iter().filter(move |&e| of_a[pairs.a[e] as usize] == 1 && of_b[pairs.b[e] as usize] == 1)
}

fn assigned(
    pairs: &Pairs,
    open: &[usize],
    mut weights: Vec<f64>,
    by: &Weighing,
    random: &mut Random,
) -> Vec<usize> {
    let [a, b] = [&pairs.a, &pairs.b].map(|rows| open.iter().map(|&e| rows[e]).collect::<Vec<_>>());
    let chosen = if by.optimal {
        let floor = if by.min_weight.is_finite() { by.min_weight.min(0.0) } else { 0.0 };
        // Matches lie on the diagonal and come first, so ties must not be left to the order of the pairs.
        weights.iter_mut().for_each(|weight| *weight += 1e-9 * (random.random::<f64>() - 0.5) - floor);
        assign::optimal(&a, &b, &weights)
    } else {
        assign::greedy(&a, &b, &weights, Exclusive { a: true, b: true }, random.random())
    };
    chosen.into_iter().map(|place| open[place as usize]).collect()
}
