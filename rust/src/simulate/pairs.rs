//! Draws the matches, and only those non-matches that some pass could use.
//!
//! Each rule of each pass proposes comparison vectors from the part of their distribution that it can use. A
//! proposal stands only if no earlier rule could use it too, so every vector comes up at exactly its own chance.

use rand::RngExt;
use rand_distr::{Distribution, Exp1};

use super::{Random, cumulative, pick};
use crate::monitor::{Halt, Monitor};

/// Steps into which a pass's range of weights is cut, to propose only vectors near or above its cut-off.
const GRID: f64 = 2048.0;

/// The outcomes of one field, or of fields that are drawn together.
pub struct Variable {
    pub m: Vec<f64>,
    pub u: Vec<f64>,
    /// Per outcome, a bit for each agreement that a rule can ask for.
    pub flags: Vec<u128>,
}

pub struct Pass {
    /// The flags that each blocking rule needs. A key has one rule.
    pub rules: Vec<u128>,
    /// None for a key.
    pub weighing: Option<Weighing>,
}

pub struct Weighing {
    /// Per variable and outcome.
    pub weights: Vec<Vec<f64>>,
    pub min_weight: f64,
    pub optimal: bool,
}

impl Weighing {
    pub fn of(&self, vector: &[u16]) -> f64 {
        self.weights.iter().zip(vector).map(|(weights, &outcome)| weights[outcome as usize]).sum()
    }
}

impl Pass {
    /// The first rule under which the pass can use a pair.
    pub fn rule_for(&self, flags: u128, vector: &[u16]) -> Option<usize> {
        let rule = self.rules.iter().position(|&rule| flags & rule == rule)?;
        self.weighing.as_ref().is_none_or(|x| x.of(vector) > x.min_weight).then_some(rule)
    }
}

/// Non-match vectors that meet a rule and lose no more than `budget` grid steps from the best weight.
struct Proposal {
    /// The pass and its rule, or None if all vectors are proposed.
    owner: Option<(usize, usize)>,
    /// Per variable, its allowed outcomes with their chances and losses.
    options: Vec<Vec<(u16, f64, usize)>>,
    /// Per variable and budget, the chance that it and the later variables are allowed and within the budget.
    within: Vec<Vec<f64>>,
    budget: usize,
}

impl Proposal {
    fn new(
        variables: &[Variable],
        owner: Option<(usize, usize)>,
        rule: u128,
        weighing: Option<&Weighing>,
    ) -> Self {
        let most = |weights: &[f64]| weights.iter().copied().fold(f64::MIN, f64::max);
        let weighing = weighing.filter(|x| x.min_weight.is_finite());
        let slack = weighing.map_or(0.0, |x| x.weights.iter().map(|w| most(w)).sum::<f64>() - x.min_weight);
        let budget = if slack > 0.0 { GRID as usize } else { 0 };
        // Losses are rounded down, so no usable vector is left out.
        let loss = |v: usize, outcome: usize| {
            weighing.map_or(0.0, |x| (most(&x.weights[v]) - x.weights[v][outcome]) / slack.max(1e-9) * GRID)
                as usize
        };
        let allowed = |(v, variable): (usize, &Variable)| {
            let needed = rule & variable.flags.iter().fold(0, |all, flags| all | flags);
            let outcomes = (0..variable.u.len()).filter(|&o| variable.flags[o] & needed == needed);
            outcomes.map(|o| (o as u16, variable.u[o], loss(v, o))).collect::<Vec<_>>()
        };
        let options: Vec<_> = variables.iter().enumerate().map(allowed).collect();
        let mut within = vec![vec![1.0; budget + 1]; variables.len() + 1];
        for (v, options) in options.iter().enumerate().rev() {
            for left in 0..=budget {
                let affordable = options.iter().filter(|option| option.2 <= left);
                within[v][left] =
                    affordable.map(|&(_, chance, loss)| chance * within[v + 1][left - loss]).sum();
            }
        }
        Self { owner, options, within, budget }
    }

    fn chance(&self) -> f64 {
        self.within[0][self.budget]
    }

    fn draw(&self, vector: &mut [u16], random: &mut Random) {
        let mut left = self.budget;
        for (v, options) in self.options.iter().enumerate() {
            let mut point = random.random::<f64>() * self.within[v][left];
            let mut lost = 0;
            for &(outcome, chance, loss) in options.iter().filter(|option| option.2 <= left) {
                (vector[v], lost) = (outcome, loss);
                point -= chance * self.within[v + 1][left - loss];
                if point < 0.0 {
                    break;
                }
            }
            left -= lost;
        }
    }
}

/// Record `i` of A matches record `i` of B, for each `i` below `matches`.
#[derive(Clone, Copy)]
pub struct Files {
    pub a: u32,
    pub b: u32,
    pub matches: u32,
}

#[derive(Default)]
pub struct Pairs {
    pub a: Vec<u32>,
    pub b: Vec<u32>,
    pub flags: Vec<u128>,
    /// A row of outcomes per pair.
    pub vectors: Vec<u16>,
}

pub struct Sampler {
    pub variables: Vec<Variable>,
    pub passes: Vec<Pass>,
    pub files: Files,
    proposals: Vec<Proposal>,
    totals: Vec<f64>,
}

impl Sampler {
    pub fn new(variables: Vec<Variable>, passes: Vec<Pass>, files: Files) -> Self {
        let mut proposals = Vec::new();
        for (p, pass) in passes.iter().enumerate() {
            for (r, &rule) in pass.rules.iter().enumerate() {
                proposals.push(Proposal::new(&variables, Some((p, r)), rule, pass.weighing.as_ref()));
            }
        }
        if proposals.iter().map(Proposal::chance).sum::<f64>() >= 1.0 {
            proposals = vec![Proposal::new(&variables, None, 0, None)];
        }
        let totals = cumulative(proposals.iter().map(Proposal::chance));
        Self { variables, passes, files, proposals, totals }
    }

    fn rate(&self) -> f64 {
        self.totals.last().map_or(0.0, |total| total.min(1.0))
    }

    /// How many vectors a replicate draws, on average.
    pub fn draws(&self) -> f64 {
        f64::from(self.files.matches) + self.rate() * f64::from(self.files.a) * f64::from(self.files.b)
    }

    pub(super) fn draw(&self, random: &mut Random, monitor: &Monitor) -> Result<Pairs, Halt> {
        let mut pairs = Pairs::default();
        let mut vector = vec![0; self.variables.len()];
        let m: Vec<_> = self.variables.iter().map(|x| cumulative(x.m.iter().copied())).collect();
        for row in 0..self.files.matches {
            monitor.check()?;
            vector.iter_mut().zip(&m).for_each(|(outcome, totals)| *outcome = pick(totals, random) as u16);
            self.offer(&mut pairs, (row, row), &vector, None);
        }
        if self.rate() <= 0.0 {
            return Ok(pairs);
        }
        let (columns, hazard) = (u64::from(self.files.b), -(-self.rate()).ln_1p());
        let mut next = 0_u64;
        loop {
            monitor.check()?;
            let step: f64 = Exp1.sample(random);
            let cell = next.saturating_add((step / hazard) as u64);
            if cell >= u64::from(self.files.a) * columns {
                return Ok(pairs);
            }
            next = cell + 1;
            let (a, b) = ((cell / columns) as u32, (cell % columns) as u32);
            if a != b || a >= self.files.matches {
                let proposal = &self.proposals[pick(&self.totals, random)];
                proposal.draw(&mut vector, random);
                self.offer(&mut pairs, (a, b), &vector, proposal.owner);
            }
        }
    }

    fn offer(&self, pairs: &mut Pairs, (a, b): (u32, u32), vector: &[u16], owner: Option<(usize, usize)>) {
        let flags =
            self.variables.iter().zip(vector).fold(0, |all, (x, &outcome)| all | x.flags[outcome as usize]);
        let first =
            self.passes.iter().enumerate().find_map(|(p, pass)| Some((p, pass.rule_for(flags, vector)?)));
        if first.is_some() && (owner.is_none() || owner == first) {
            pairs.a.push(a);
            pairs.b.push(b);
            pairs.flags.push(flags);
            pairs.vectors.extend(vector);
        }
    }
}
