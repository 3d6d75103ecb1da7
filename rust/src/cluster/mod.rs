//! Sorts records into units, and gives each pair inside a unit a probability.
//!
//! Groups merge, best pair first, when their pairs' mean evidence times the prior for their sizes is above 1.
//! Each merge is then doubted again: its smaller side is taken out, and may return, join a neighbour or stay
//! alone. A pair is as likely as the weakest merge between its records, so every cut-off gives whole clusters.

pub mod evidence;
pub mod partition;
pub mod rejoin;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use self::{
    evidence::{Judge, Pairs, SPEAKERS},
    partition::{Partition, Run},
    rejoin::rejoin,
};
use crate::{
    compare::Scratch,
    grouping::Groups,
    monitor::{Halt, Monitor},
};

/// Merges with lower log odds are made at no cut-off.
const LEAST_MERGE: f64 = -4.0;
/// What keeps a tie just short of even odds.
const TIE: f64 = 1e-3;

/// The prior odds that two groups are one unit.
pub struct Prior {
    /// For two single records.
    pub log_odds: f64,
    /// By size from 0, the log of the number of units of that size. The last stands for the rest.
    pub log_units: Vec<f64>,
    /// The most that sizes may add, or large groups would feed themselves.
    pub most: f64,
}

impl Prior {
    /// It follows how usual the unit's size would be. The smaller group may be copies, so it counts as one.
    fn log_odds(&self, x: u32, y: u32) -> f64 {
        let units = |size: u32| self.log_units[(size as usize).min(self.log_units.len() - 1)];
        let by_sizes = |x: u32, y: u32| f64::from(x.max(y) + 1).ln() + units(x + y) - units(x) - units(y);
        self.log_odds + (by_sizes(x, y) - by_sizes(1, 1)).min(self.most)
    }
}

struct Edge {
    a: u32,
    b: u32,
    evidence: f32,
    /// Its place among the kept pairs.
    index: u32,
}

struct Merge {
    edge: usize,
    sides: [Run; 2],
    log_odds: f64,
}

pub struct Clustering<'a> {
    pub judge: Judge<'a>,
    pub pairs: &'a Pairs<'a>,
    pub rows: usize,
    /// Pairs, the lower row first, that may not share a unit.
    pub forbidden: HashSet<(u32, u32)>,
    pub monitor: &'a Monitor,
}

/// Pairs, best first, with their probabilities.
pub type Ranked = (Vec<u32>, Vec<u32>, Vec<f64>);

impl Clustering<'_> {
    /// It stops if the clusters hold more than `limit` pairs.
    pub fn run(&self, prior: &Prior, limit: u64) -> Result<Ranked, Halt> {
        let (edges, sources) = (self.plausible_edges(prior.log_odds), self.judge.sources);
        let places = (0..sources.of.len() as u32).map(|row| sources.place(row)).collect();
        let (mut partition, judged) = (Partition::new(self.rows, places), &mut HashMap::default());
        let merges = self.merge(&mut partition, &edges, prior, 0.0, judged)?;
        let ends = edges.iter().flat_map(|edge| [(edge.a, edge.index), (edge.b, edge.index)]);
        let edges_of = Groups::new(ends.filter(|&(row, _)| partition.of(row).size > 1), self.rows);
        let doubt = |scratches: &mut Vec<Scratch>, merge: &Merge| {
            let smallest = merge.sides[0].size.min(merge.sides[1].size);
            let sides = merge.sides.iter().filter(|side| side.size == smallest);
            let chances =
                sides.map(|&side| self.belongs(side, merge.edge, &partition, &edges_of, prior, scratches));
            self.monitor.check().map(|()| (chances.fold(1.0, f64::min), merge.edge))
        };
        let mut ranked: Vec<_> =
            merges.par_iter().map_init(|| self.judge.scratches(), doubt).collect::<Result<_, _>>()?;
        let unlikely = self.merge(&mut partition, &edges, prior, LEAST_MERGE, judged)?;
        ranked.extend(
            unlikely.iter().map(|merge| (1.0 / (1.0 + (-merge.log_odds.min(0.0)).exp()), merge.edge)),
        );
        self.spell_out(ranked, limit)
    }

    /// Best first.
    fn plausible_edges(&self, log_prior: f64) -> Vec<Edge> {
        let Pairs { a, b, evidence, .. } = *self.pairs;
        let plausible = (0..a.len()).filter(|&e| f64::from(evidence[e]) + log_prior > LEAST_MERGE);
        let mut edges: Vec<_> =
            plausible.map(|e| Edge { a: a[e], b: b[e], evidence: evidence[e], index: e as u32 }).collect();
        edges.par_sort_unstable_by(|x, y| y.evidence.total_cmp(&x.evidence).then(x.index.cmp(&y.index)));
        edges
    }

    fn groups_of(&self, partition: &Partition, edge: usize) -> [Run; 2] {
        [partition.of(self.pairs.a[edge]), partition.of(self.pairs.b[edge])]
    }

    /// Merges until no pair of groups has log odds above `least`. A pair that failed is tried again if one
    /// of its groups has grown. `judged` remembers the log odds of groups that have met.
    fn merge(
        &self,
        partition: &mut Partition,
        edges: &[Edge],
        prior: &Prior,
        least: f64,
        judged: &mut HashMap<[Run; 2], f64>,
    ) -> Result<Vec<Merge>, Halt> {
        let (mut merges, scratches) = (Vec::new(), &mut self.judge.scratches());
        let (mut grown, alone) = (vec![true; self.rows], prior.log_odds(1, 1));
        while grown.contains(&true) {
            let grown_before = std::mem::replace(&mut grown, vec![false; self.rows]);
            for edge in
                edges.iter().filter(|edge| grown_before[edge.a as usize] || grown_before[edge.b as usize])
            {
                let sides @ [x, y] = [partition.of(edge.a), partition.of(edge.b)];
                let log_odds = if x.size + y.size == 2 {
                    f64::from(edge.evidence) + alone
                } else if x.first != y.first {
                    self.monitor.advance(0)?;
                    *judged.entry([x.min(y), x.max(y)]).or_insert_with(|| {
                        let [ours, theirs] = sides.map(|run| speakers(partition.members(run)));
                        self.judge.evidence(&ours, &theirs, edge.index as usize, scratches)
                            + prior.log_odds(x.size, y.size)
                    })
                } else {
                    continue;
                };
                if log_odds > least && self.allowed(partition, x, y) {
                    sides
                        .iter()
                        .flat_map(|&run| partition.members(run).take(4 * SPEAKERS))
                        .for_each(|row| grown[row as usize] = true);
                    partition.join(x, y);
                    merges.push(Merge { edge: edge.index as usize, sides, log_odds });
                }
            }
        }
        Ok(merges)
    }

    fn allowed(&self, partition: &Partition, x: Run, y: Run) -> bool {
        let apart = |a: u32| partition.members(y).any(|b| self.forbidden.contains(&(a.min(b), a.max(b))));
        !partition.clash(x, y) && (self.forbidden.is_empty() || !partition.members(x).any(apart))
    }

    /// The probability that part of a group belongs with the rest of it.
    fn belongs(
        &self,
        part: Run,
        edge: usize,
        partition: &Partition,
        edges_of: &Groups,
        prior: &Prior,
        scratches: &mut [Scratch],
    ) -> f64 {
        let home = partition.of(part.first);
        let mut inside: Vec<u32> = partition.members(part).collect();
        let ours = speakers(inside.iter().copied());
        inside.sort_unstable();
        let rest = speakers(partition.members(home).filter(|row| inside.binary_search(row).is_err()));
        let size_prior = prior.log_odds(part.size, home.size - part.size);
        let staying = self.judge.evidence(&ours, &rest, edge, scratches) + size_prior;
        let places = inside.iter().fold(0, |all, &row| all | self.judge.sources.place(row));
        // The evidence of a pair already allows for its rivals in a unique source, so those only set a limit.
        let (mut alternatives, mut limit) = ((-staying).exp(), f64::NEG_INFINITY);
        for (rival, between) in self.neighbours(&inside, home, partition, edges_of) {
            let (theirs, its_prior) =
                (speakers(partition.members(rival)), prior.log_odds(part.size, rival.size));
            if !partition.clash(home, rival) {
                alternatives +=
                    (self.judge.evidence(&ours, &theirs, between, scratches) + its_prior - staying).exp();
            } else if partition.sources(rival) & places == 0 {
                let [there, here] = [(&theirs, between), (&rest, edge)]
                    .map(|(others, edge)| self.judge.unrivalled(&ours, others, edge, scratches));
                limit = limit.max(there + its_prior - here - size_prior);
            }
        }
        for (rival, between) in
            self.neighbours(if places == 0 { &[] } else { &rest }, home, partition, edges_of)
        {
            // It could take this part's place, and has no other.
            if partition.sources(rival) == places {
                let theirs = speakers(partition.members(rival));
                let [instead, now] = [(&theirs, between), (&ours, edge)]
                    .map(|(others, edge)| self.judge.unrivalled(others, &rest, edge, scratches));
                limit = limit.max(instead - now);
            }
        }
        1.0 / (1.0 + alternatives.max((limit + TIE).exp()))
    }

    /// The other groups that these rows have a pair with, each with the first such pair.
    fn neighbours(
        &self,
        rows: &[u32],
        home: Run,
        partition: &Partition,
        edges_of: &Groups,
    ) -> Vec<(Run, usize)> {
        let mut heard = HashSet::from_iter([home.first]);
        let edges = rows.iter().flat_map(|&row| edges_of.get(row as usize)).map(|&edge| edge as usize);
        let groups = edges.flat_map(|edge| self.groups_of(partition, edge).map(|group| (group, edge)));
        groups.filter(|(group, _)| heard.insert(group.first)).collect()
    }

    fn spell_out(&self, mut merges: Vec<(f64, usize)>, limit: u64) -> Result<Ranked, Halt> {
        merges.sort_by(|x, y| y.0.total_cmp(&x.0));
        let [a, b] =
            [self.pairs.a, self.pairs.b].map(|rows| Vec::from_iter(merges.iter().map(|x| rows[x.1])));
        let (a, b, places) = rejoin([&a, &b], [&[], &[]], vec![0; self.rows], limit as usize)?;
        Ok((a, b, places.into_iter().map(|place| merges[place as usize].0).collect()))
    }
}

fn speakers(members: impl Iterator<Item = u32>) -> Vec<u32> {
    members.take(SPEAKERS).collect()
}
