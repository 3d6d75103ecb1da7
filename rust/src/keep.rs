//! Collects the few pairs that can still matter, from a scan or from a list.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use rayon::prelude::*;

use crate::{
    compare::{self, Field, Pattern, Weights},
    monitor::{Halt, Monitor},
    records::Records,
    scan::{Pair, Scan, Sink},
};

/// Pairs with their comparison patterns.
#[derive(Default)]
pub struct Kept {
    pub a: Vec<u32>,
    pub b: Vec<u32>,
    /// An index into `patterns`.
    pub pattern: Vec<u32>,
    pub rarity: Vec<f32>,
    pub patterns: Vec<Pattern>,
}

/// Numbers patterns in order of first appearance.
#[derive(Default)]
struct Numbering {
    numbers: HashMap<Pattern, u32>,
    patterns: Vec<Pattern>,
}

impl Numbering {
    fn number(&mut self, pattern: Pattern) -> u32 {
        *self.numbers.entry(pattern).or_insert_with(|| {
            self.patterns.push(pattern);
            self.patterns.len() as u32 - 1
        })
    }
}

/// The pairs of one task, with patterns numbered within the task.
struct Keeper<'a> {
    fields: &'a [Field],
    pairs: Vec<(u32, u32, u32, f32)>,
    numbering: Numbering,
    total: &'a AtomicU64,
    limit: u64,
}

impl<'a> Keeper<'a> {
    fn new(fields: &'a [Field], total: &'a AtomicU64, limit: u64) -> Self {
        Self { fields, pairs: Vec::new(), numbering: Numbering::default(), total, limit }
    }
}

impl Sink for Keeper<'_> {
    #[inline]
    fn visit(&mut self, pair: Pair) {
        let pattern = self.numbering.number(compare::pack(self.fields, pair.levels));
        self.pairs.push((pair.a, pair.b, pattern, pair.rarity));
    }

    fn finish(&mut self) -> Result<(), Halt> {
        self.pairs.shrink_to_fit();
        self.numbering.numbers = HashMap::default();
        let count = self.pairs.len() as u64;
        if self.total.fetch_add(count, Relaxed) + count > self.limit {
            return Err(Halt::TooManyKept(self.limit));
        }
        Ok(())
    }
}

/// Joins the tasks' pairs. `place` gives each its position in the result.
fn merge(keepers: Vec<Keeper>, mut place: impl FnMut(u32) -> usize) -> Kept {
    let count = keepers.iter().map(|keeper| keeper.pairs.len()).sum();
    let mut pairs = vec![(0, 0, 0, 0.0); count];
    let mut numbering = Numbering::default();
    for keeper in keepers {
        let numbers: Vec<u32> =
            keeper.numbering.patterns.iter().map(|&found| numbering.number(found)).collect();
        for (a, b, pattern, rarity) in keeper.pairs {
            pairs[place(a)] = (a, b, numbers[pattern as usize], rarity);
        }
    }
    let (a, b, pattern, rarity) = pairs.into_iter().collect();
    Kept { a, b, pattern, rarity, patterns: numbering.patterns }
}

/// The pairs of a scan, in order of their `a` row. It stops if there are more than `limit`.
pub fn scanned(scan: &Scan, limit: u64, monitor: &Monitor) -> Result<Kept, Halt> {
    let total = AtomicU64::new(0);
    let keepers = scan.run(|| Keeper::new(scan.fields, &total, limit), monitor)?;
    let mut next = vec![0_u32; scan.records.count() + 1];
    for &(a, ..) in keepers.iter().flat_map(|keeper| &keeper.pairs) {
        next[a as usize + 1] += 1;
    }
    for row in 1..next.len() {
        next[row] += next[row - 1];
    }
    Ok(merge(keepers, |a| {
        next[a as usize] += 1;
        next[a as usize] as usize - 1
    }))
}

/// The given pairs, compared, in the order given.
pub fn listed(records: Records, fields: &[Field], weights: &[Weights], a: &[u32], b: &[u32]) -> Kept {
    const TASK: usize = 1 << 14;
    let unused = AtomicU64::new(0);
    let compare_task = |(a, b): (&[u32], &[u32])| {
        let mut keeper = Keeper::new(fields, &unused, u64::MAX);
        let mut scratches: Vec<_> = fields.iter().map(Field::scratch).collect();
        let mut levels = vec![0; fields.len()];
        for (&a, &b) in a.iter().zip(b) {
            let mut rarity = 0.0;
            for (f, field) in fields.iter().enumerate() {
                let (level, shared) = field.compare(records.row(a), records.row(b), &mut scratches[f]);
                levels[f] = level;
                rarity += weights[f].rarity[shared as usize];
            }
            keeper.visit(Pair { a, b, levels: &levels, rarity });
        }
        keeper
    };
    let mut positions = 0..;
    let keepers = a.par_chunks(TASK).zip(b.par_chunks(TASK)).map(compare_task).collect();
    merge(keepers, |_| positions.next().unwrap_or_default())
}
