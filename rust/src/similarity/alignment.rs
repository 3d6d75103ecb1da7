//! Local alignment and common substrings.

/// What each step of an alignment adds.
#[derive(Clone, Copy)]
pub struct Scores {
    pub equal: f64,
    pub unequal: f64,
    pub gap_start: f64,
    pub gap_continue: f64,
}

/// Working space: one row of each table, and what is left of two strings.
#[derive(Default)]
pub struct Cells {
    /// A cell's score, and its score after a gap downwards.
    scores: Vec<(f64, f64)>,
    runs: Vec<usize>,
    rest: [Vec<u32>; 2],
}

impl Cells {
    /// The best local score. A gap continues only from a cell whose own best step was that gap.
    pub fn smith_waterman(&mut self, s: &[u32], t: &[u32], step: Scores) -> f64 {
        let after_gap = |score: f64, by_gap: f64| {
            score + if score > 0.0 && score == by_gap { step.gap_continue } else { step.gap_start }
        };
        self.scores.clear();
        self.scores.resize(t.len(), (0.0, step.gap_start));
        let mut best = 0.0_f64;
        for x in s {
            let (mut diagonal, mut across) = (0.0, step.gap_start);
            for (y, cell) in t.iter().zip(&mut self.scores) {
                let (above, down) = *cell;
                let aligned = diagonal + if x == y { step.equal } else { step.unequal };
                let score = aligned.max(down).max(0.0).max(across);
                *cell = (score, after_gap(score, down));
                (diagonal, across, best) = (above, after_gap(score, across), best.max(score));
            }
        }
        best
    }

    /// How many letters go when the longest common substring is cut out until it is shorter than `least`.
    pub fn common_substrings(&mut self, s: &[u32], t: &[u32], least: usize) -> usize {
        let [rest_s, rest_t] = &mut self.rest;
        s.clone_into(rest_s);
        t.clone_into(rest_t);
        loop {
            let (length, end_s, end_t) = first_longest(rest_s, rest_t, &mut self.runs);
            if length < least.max(1) {
                return s.len() - rest_s.len();
            }
            rest_s.drain(end_s - length..end_s);
            rest_t.drain(end_t - length..end_t);
        }
    }
}

/// The length of the longest common substring that ends first in `s`, and where it ends in each string.
fn first_longest(s: &[u32], t: &[u32], runs: &mut Vec<usize>) -> (usize, usize, usize) {
    runs.clear();
    runs.resize(t.len(), 0);
    let mut best = (0, 0, 0);
    for (i, x) in s.iter().enumerate() {
        let mut diagonal = 0;
        for (j, (y, run)) in t.iter().zip(runs.iter_mut()).enumerate() {
            diagonal = std::mem::replace(run, (diagonal + 1) * usize::from(x == y));
            if *run > best.0 {
                best = (*run, i + 1, j + 1);
            }
        }
    }
    best
}
