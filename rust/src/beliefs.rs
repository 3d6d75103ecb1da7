//! Match probabilities when a record has at most one partner, by belief propagation over the kept pairs.
//!
//! With `psi` a pair's odds in isolation, the messages from its two records are
//! `mu = psi / (1 + sum of psi * nu over the a record's other pairs)` and
//! `nu = 1 / (1 + sum of mu over the b record's other pairs)`.

use rayon::prelude::*;

/// A sum that keeps its largest term apart. Terms span many orders of magnitude, so "total minus own term"
/// would cancel to noise for the largest.
#[derive(Clone, Copy, Default)]
struct Sum {
    largest: f32,
    rest: f32,
}

impl Sum {
    #[inline]
    fn add(&mut self, term: f32) {
        self.rest += self.largest.min(term);
        self.largest = self.largest.max(term);
    }

    #[inline]
    fn without(self, term: f32) -> f32 {
        if term == self.largest { self.rest } else { self.largest + (self.rest - term) }
    }
}

/// Odds are capped so that sums stay finite in single precision. Only contests between pairs that are both
/// past the cap are affected, and they become ties.
const MOST_ODDS: f64 = 1e36;

struct Edge {
    a: u32,
    b: u32,
    pattern: u32,
    /// The pair's place among those given.
    index: u32,
    scale: f32,
    mu: f32,
    probability: f32,
}

impl Edge {
    #[inline]
    fn add_to(&self, totals: &mut [[f64; 2]]) {
        let (total, probability) = (&mut totals[self.pattern as usize], f64::from(self.probability));
        *total = [total[0] + probability, total[1] + probability * probability];
    }
}

/// Which records may have only one partner.
#[derive(Clone, Copy)]
pub struct Exclusive {
    pub a: bool,
    pub b: bool,
}

/// Edges in one parallel task.
const PART: usize = 1 << 14;

/// What one sweep reads.
struct Round<'a> {
    pattern_odds: &'a [f64],
    record_factors: Option<&'a [f32]>,
    incoming: &'a [Sum],
    exclusive: Exclusive,
}

impl Round<'_> {
    fn update(&self, edges: &mut [Edge]) -> Vec<[f64; 2]> {
        let factor = |row: u32| self.record_factors.map_or(1.0, |factors| f64::from(factors[row as usize]));
        // In a loop of its own, without branches, so that its cache misses overlap.
        let claim = |edge: &Edge| {
            let odds = self.pattern_odds[edge.pattern as usize] * f64::from(edge.scale);
            let psi = (odds * factor(edge.a) * factor(edge.b)).min(MOST_ODDS) as f32;
            let rivals = if self.exclusive.b { self.incoming[edge.b as usize].without(edge.mu) } else { 0.0 };
            (psi, psi / (1.0 + rivals))
        };
        let claims: Vec<(f32, f32)> = edges.iter().map(claim).collect();
        let (mut totals, mut claims) = (vec![[0.0; 2]; self.pattern_odds.len()], &claims[..]);
        for edges in edges.chunk_by_mut(|x, y| self.exclusive.a && x.a == y.a) {
            let (own, mut outgoing) = (&claims[..edges.len()], Sum::default());
            claims = &claims[edges.len()..];
            own.iter().for_each(|&(_, claim)| outgoing.add(claim));
            for (edge, &(psi, claim)) in edges.iter_mut().zip(own) {
                let alternatives = 1.0 + outgoing.without(claim);
                edge.mu = psi / alternatives;
                edge.probability = 1.0 / (1.0 + alternatives / claim);
                edge.add_to(&mut totals);
            }
        }
        totals
    }
}

pub struct Beliefs {
    /// Sorted by `a`.
    edges: Vec<Edge>,
    /// Near-certain pairs without a rival, which sweeps no longer visit: each one's index and probability,
    /// and their sums by pattern and by record.
    settled: Vec<(u32, f32)>,
    settled_totals: Vec<[f64; 2]>,
    settled_partners: Vec<f32>,
    given: usize,
    exclusive: Exclusive,
    /// Per record, the sum of the messages that its pairs last sent it. Only `b` records are used.
    incoming: Vec<Sum>,
}

impl Beliefs {
    /// A pair's odds will be `exp(offset)` times its pattern's odds times its two records' factors.
    pub fn new(
        a: &[u32],
        b: &[u32],
        pattern: &[u32],
        offset: &[f32],
        rows: usize,
        exclusive: Exclusive,
    ) -> Self {
        let edge = |e: usize| Edge {
            a: a[e],
            b: b[e],
            pattern: pattern[e],
            index: e as u32,
            scale: offset[e].clamp(-80.0, 80.0).exp(),
            mu: 0.0,
            probability: 0.0,
        };
        let mut edges: Vec<Edge> = (0..a.len()).map(edge).collect();
        if !a.is_sorted() {
            edges.sort_by_key(|edge| edge.a);
        }
        let incoming = vec![Sum::default(); rows];
        Self {
            edges,
            settled: Vec::new(),
            settled_totals: Vec::new(),
            settled_partners: vec![0.0; rows],
            given: a.len(),
            exclusive,
            incoming,
        }
    }

    /// One round of messages. Returns, per pattern, the sums of the probabilities and of their squares.
    pub fn sweep(&mut self, pattern_odds: &[f64], record_factors: Option<&[f32]>) -> Vec<[f64; 2]> {
        let round =
            Round { pattern_odds, record_factors, incoming: &self.incoming, exclusive: self.exclusive };
        // Parts end between records and do not depend on the threads, so neither do the sums.
        let (mut parts, mut rest) = (Vec::new(), &mut self.edges[..]);
        while !rest.is_empty() {
            let last = rest[(PART + 4 * pattern_odds.len()).min(rest.len()) - 1].a;
            let part;
            (part, rest) = rest.split_at_mut(rest.partition_point(|edge| edge.a <= last));
            parts.push(part);
        }
        let sums: Vec<_> = parts.into_par_iter().map(|part| round.update(part)).collect();
        self.settled_totals.resize(pattern_odds.len(), [0.0; 2]);
        let mut totals = self.settled_totals.clone();
        for part in sums {
            totals
                .as_flattened_mut()
                .iter_mut()
                .zip(part.as_flattened())
                .for_each(|(total, sum)| *total += sum);
        }
        self.deliver();
        totals
    }

    /// Drops the pairs within `margin` of probability 0 and sets aside those within it of 1, so that later
    /// sweeps visit only the doubtful ones.
    pub fn prune(&mut self, margin: f32) {
        self.edges.retain(|edge| edge.probability >= margin);
        let mut degrees = vec![0_u8; self.incoming.len()];
        for row in self.edges.iter().flat_map(|edge| [edge.a, edge.b]) {
            degrees[row as usize] = degrees[row as usize].saturating_add(1);
        }
        let alone = |edge: &Edge| degrees[edge.a as usize] == 1 && degrees[edge.b as usize] == 1;
        for edge in self.edges.extract_if(.., |edge| edge.probability > 1.0 - margin && alone(edge)) {
            edge.add_to(&mut self.settled_totals);
            self.settled_partners[edge.a as usize] = edge.probability;
            self.settled_partners[edge.b as usize] = edge.probability;
            self.settled.push((edge.index, edge.probability));
        }
        self.edges.shrink_to_fit();
        self.deliver();
    }

    fn deliver(&mut self) {
        if !self.exclusive.b {
            return;
        }
        for edge in &self.edges {
            self.incoming[edge.b as usize] = Sum::default();
        }
        for edge in &self.edges {
            self.incoming[edge.b as usize].add(edge.mu);
        }
    }

    /// Of each pair given; 0 for those pruned.
    pub fn probabilities(&self) -> Vec<f32> {
        let mut probabilities = vec![0.0; self.given];
        for (index, probability) in
            self.edges.iter().map(|edge| (edge.index, edge.probability)).chain(self.settled.iter().copied())
        {
            probabilities[index as usize] = probability;
        }
        probabilities
    }

    /// The expected number of partners of each record.
    pub fn partners(&self) -> Vec<f32> {
        let mut partners = self.settled_partners.clone();
        for edge in &self.edges {
            partners[edge.a as usize] += edge.probability;
            partners[edge.b as usize] += edge.probability;
        }
        partners
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn converged(a: &[u32], b: &[u32], odds: &[f64]) -> Vec<f32> {
        let pattern: Vec<u32> = (0..odds.len() as u32).collect();
        let exclusive = Exclusive { a: true, b: true };
        let mut beliefs = Beliefs::new(a, b, &pattern, &vec![0.0; odds.len()], 4, exclusive);
        for _ in 0..10 {
            beliefs.sweep(odds, None);
        }
        beliefs.probabilities()
    }

    #[test]
    fn exact_on_a_path() {
        // The matchings are {}, {0}, {1}, {2} and {0, 2}, with weights 1, 2, 3, 4 and 8.
        let found = converged(&[0, 1, 1], &[2, 2, 3], &[2.0, 3.0, 4.0]);
        for (found, exact) in found.iter().zip([10.0 / 18.0, 3.0 / 18.0, 12.0 / 18.0]) {
            assert!((found - exact).abs() < 1e-6);
        }
    }

    #[test]
    fn huge_odds_do_not_cancel() {
        let found = converged(&[0, 1], &[2, 2], &[1e30, 1e28]);
        assert!((found[1] - 1.0 / 101.0).abs() < 1e-6);
    }
}
