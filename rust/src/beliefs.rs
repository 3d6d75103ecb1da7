//! Match probabilities when a record has at most one partner, by belief propagation over the kept pairs.
//!
//! With `psi` a pair's odds in isolation, the messages from its two records are
//! `mu = psi / (1 + sum of psi * nu over the a record's other pairs)` and
//! `nu = 1 / (1 + sum of mu over the b record's other pairs)`.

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

pub struct Beliefs {
    /// Sorted by `a`.
    edges: Vec<Edge>,
    /// Near-certain pairs without a rival, which sweeps no longer visit, and their sum in each pattern.
    settled: Vec<Edge>,
    settled_totals: Vec<[f64; 2]>,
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
        Self { edges, settled: Vec::new(), settled_totals: Vec::new(), given: a.len(), exclusive, incoming }
    }

    /// One round of messages. Returns, per pattern, the sums of the probabilities and of their squares.
    pub fn sweep(&mut self, pattern_odds: &[f64], record_factors: Option<&[f32]>) -> Vec<[f64; 2]> {
        self.settled_totals.resize(pattern_odds.len(), [0.0; 2]);
        let mut totals = self.settled_totals.clone();
        let factor = |row: u32| record_factors.map_or(1.0, |factors| f64::from(factors[row as usize]));
        let mut terms = Vec::new();
        for edges in self.edges.chunk_by_mut(|x, y| x.a == y.a) {
            let mut outgoing = Sum::default();
            terms.clear();
            for edge in edges.iter() {
                let odds = pattern_odds[edge.pattern as usize] * f64::from(edge.scale);
                let psi = (odds * factor(edge.a) * factor(edge.b)).min(MOST_ODDS) as f32;
                let rivals =
                    if self.exclusive.b { self.incoming[edge.b as usize].without(edge.mu) } else { 0.0 };
                let claim = psi / (1.0 + rivals);
                outgoing.add(claim);
                terms.push((psi, claim));
            }
            for (edge, &(psi, claim)) in edges.iter_mut().zip(&terms) {
                let alternatives = 1.0 + if self.exclusive.a { outgoing.without(claim) } else { 0.0 };
                edge.mu = psi / alternatives;
                edge.probability = 1.0 / (1.0 + alternatives / claim);
                edge.add_to(&mut totals);
            }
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
            self.settled.push(edge);
        }
        self.edges.shrink_to_fit();
        self.deliver();
    }

    fn deliver(&mut self) {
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
        for edge in self.edges.iter().chain(&self.settled) {
            probabilities[edge.index as usize] = edge.probability;
        }
        probabilities
    }

    /// The expected number of partners of each record.
    pub fn partners(&self) -> Vec<f32> {
        let mut partners = vec![0.0; self.incoming.len()];
        for edge in self.edges.iter().chain(&self.settled) {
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
