//! One greedy pass, simulated without its pairs.
//!
//! A pair's rank is the share of its kind (matches or non-matches) that the pass meets before it, with ties in
//! random order. Ranks are uniform, so on the clock `-ln(1 - rank)` the first of `n` waiting pairs comes after an
//! exponential step of rate `n`. Free records are interchangeable, so a block's state is three counts.

use rand::RngExt;
use rand_distr::{Binomial, Distribution, Exp1};

use super::{Random, Tally, count, cumulative, replicated};
use crate::monitor::{Halt, Monitor};

const STEPS_BETWEEN_CHECKS: u32 = 1 << 16;

pub struct Block {
    pub a: u64,
    pub b: u64,
    /// The share of its non-matches that are compared: below 1 if it stands for many smaller blocks.
    pub density: f64,
}

/// The weights above the cut-off, heaviest first.
pub struct Ladder {
    /// The rank at which each weight starts, and the last one ends, among matches and among non-matches.
    m: Vec<f64>,
    u: Vec<f64>,
    /// Where each weight ends on the matches' clock.
    ends: Vec<f64>,
}

fn clock(rank: f64) -> f64 {
    -(-rank.min(1.0)).ln_1p()
}

fn wait(rate: u64, random: &mut Random) -> f64 {
    let step: f64 = Exp1.sample(random);
    if rate == 0 { f64::INFINITY } else { step / rate as f64 }
}

impl Ladder {
    pub fn new(m: &[f64], u: &[f64]) -> Self {
        let [m, u] = [m, u].map(|chances| cumulative([0.0].iter().chain(chances).copied()));
        Self { ends: m[1..].iter().map(|&rank| clock(rank)).collect(), m, u }
    }

    /// The rung of a non-match of this rank, unless it is below the cut-off, and its time on the matches' clock.
    fn place(&self, rank: f64) -> (Option<usize>, f64) {
        let rung = self.u[1..].partition_point(|&end| end <= rank);
        if rung == self.ends.len() {
            return (None, clock(self.m[rung]));
        }
        let part = (rank - self.u[rung]) / (self.u[rung + 1] - self.u[rung]);
        (Some(rung), clock(self.m[rung] + part * (self.m[rung + 1] - self.m[rung])))
    }
}

/// A tally per replicate and rung. Each of the `matches` falls inside a block with the chance `inside`.
pub fn simulate(
    ladder: &Ladder,
    blocks: &[Block],
    (matches, inside): (u64, f64),
    replicates: usize,
    seed: u64,
    monitor: &Monitor,
) -> Result<Vec<Tally>, Halt> {
    let room = |block: &Block| block.a.min(block.b);
    let all_room: u64 = blocks.iter().map(room).sum();
    replicated(replicates, replicates, seed, |random| {
        let tallies = vec![[0; 2]; ladder.ends.len()];
        let mut unplaced = Binomial::new(matches, inside).map_or(0, |x| x.sample(random)).min(all_room);
        let mut room_left = all_room;
        let mut run = Run { ladder, tallies, random, monitor, steps: 0 };
        for block in blocks {
            // Selection sampling spreads the matches evenly over the places that could hold one.
            let before = unplaced;
            for _ in 0..room(block) {
                unplaced -= u64::from(run.random.random_range(0..room_left) < unplaced);
                room_left -= 1;
            }
            run.link(block, before - unplaced)?;
        }
        Ok(run.tallies)
    })
}

struct Run<'a> {
    ladder: &'a Ladder,
    tallies: Vec<Tally>,
    random: &'a mut Random,
    monitor: &'a Monitor,
    steps: u32,
}

impl Run<'_> {
    /// `intact` counts the matches with both records free. They are the first `intact` rows and columns.
    fn link(&mut self, &Block { mut a, mut b, density }: &Block, mut intact: u64) -> Result<(), Halt> {
        let ends = &self.ladder.ends;
        let (mut match_time, mut other_time) = (0.0, 0.0);
        while a > 0 && b > 0 {
            let rivals = a * b - intact;
            other_time += wait(rivals, self.random);
            let rank = if other_time.is_finite() { -(-other_time).exp_m1() / density } else { f64::INFINITY };
            let (rung, until) = self.ladder.place(rank);
            loop {
                self.step()?;
                match_time += wait(intact, self.random);
                if match_time >= until {
                    break;
                }
                count(
                    &mut self.tallies[ends.partition_point(|&end| end <= match_time).min(ends.len() - 1)],
                    true,
                );
                (a, b, intact) = (a - 1, b - 1, intact - 1);
            }
            match_time = until;
            let Some(rung) = rung else { break };
            // The matches just linked may have taken one of this non-match's records.
            if self.random.random_range(0..rivals) < a * b - intact {
                let (row, column) = loop {
                    let cell = (self.random.random_range(0..a), self.random.random_range(0..b));
                    if cell.0 != cell.1 || cell.0 >= intact {
                        break cell;
                    }
                };
                count(&mut self.tallies[rung], false);
                intact -= u64::from(row < intact) + u64::from(column < intact);
                (a, b) = (a - 1, b - 1);
            }
        }
        Ok(())
    }

    fn step(&mut self) -> Result<(), Halt> {
        self.steps = self.steps.wrapping_add(1);
        if self.steps.is_multiple_of(STEPS_BETWEEN_CHECKS) { self.monitor.check() } else { Ok(()) }
    }
}
