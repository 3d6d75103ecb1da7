//! Collects the few pairs that can still matter, from a scan or from a list.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use rayon::prelude::*;

use crate::{
    assign::Exclusive,
    compare::{self, Field, Pattern, Weights},
    grouping::Groups,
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
    /// Per pattern, how many pairs reached the threshold, outclassed or not.
    pub counts: Vec<u64>,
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

/// Renumbers each task's patterns as those of all tasks, and counts the pairs in each.
fn unify(keepers: &mut [Keeper]) -> (Vec<Pattern>, Vec<u64>) {
    let (mut numbering, mut counts) = (Numbering::default(), Vec::new());
    for keeper in keepers {
        let numbers: Vec<u32> =
            keeper.numbering.patterns.iter().map(|&found| numbering.number(found)).collect();
        counts.resize(numbering.patterns.len(), 0);
        for (_, _, pattern, _) in &mut keeper.pairs {
            *pattern = numbers[*pattern as usize];
            counts[*pattern as usize] += 1;
        }
    }
    (numbering.patterns, counts)
}

/// Drops each pair that differs in a field and weighs far less than one of its records' pairs that differs in
/// none. Most such pairs are relatives and namesakes of a record whose partner is plain to see. A rival that
/// differs in a field does not count, because relatives can outweigh a match who has moved.
fn drop_outclassed(keepers: &mut [Keeper], patterns: &[Pattern], scan: &Scan, exclusive: Exclusive) {
    const MARGIN: f32 = 11.0;
    let judge = |levels: &[u8]| {
        let weights =
            scan.weights.iter().zip(levels).map(|(weights, &level)| weights.levels[usize::from(level)]);
        (weights.sum(), scan.fields.iter().zip(levels).all(|(field, &level)| level != field.different()))
    };
    let judged: Vec<(f32, bool)> =
        compare::unpack(scan.fields, patterns).chunks(scan.fields.len()).map(judge).collect();
    let mut best = vec![f32::MIN; scan.records.count()];
    for &(a, b, pattern, rarity) in keepers.iter().flat_map(|keeper| &keeper.pairs) {
        if let (weight, true) = judged[pattern as usize] {
            for (row, _) in [(a, exclusive.a), (b, exclusive.b)].into_iter().filter(|side| side.1) {
                best[row as usize] = best[row as usize].max(weight + rarity);
            }
        }
    }
    keepers.par_iter_mut().for_each(|keeper| {
        keeper.pairs.retain(|&(a, b, pattern, rarity)| {
            let (weight, whole) = judged[pattern as usize];
            whole | (weight + rarity + MARGIN > best[a as usize].max(best[b as usize]))
        });
        keeper.pairs.shrink_to_fit();
    });
}

/// The pairs of a scan, in order of their `a` row, less those outclassed on an `exclusive` side. It stops
/// if more than `limit` reach the threshold.
pub fn scanned(scan: &Scan, exclusive: Exclusive, limit: u64, monitor: &Monitor) -> Result<Kept, Halt> {
    let total = AtomicU64::new(0);
    let mut keepers = scan.run(|| Keeper::new(scan.fields, &total, limit), monitor)?;
    let (patterns, counts) = unify(&mut keepers);
    if exclusive.a || exclusive.b {
        drop_outclassed(&mut keepers, &patterns, scan, exclusive);
    }
    let by_row = keepers.iter().flat_map(|keeper| &keeper.pairs).map(|&pair| (pair.0, pair));
    let pairs = Groups::new(by_row, scan.records.count()).items;
    drop(keepers);
    let (a, b, pattern, rarity) = pairs.into_iter().collect();
    Ok(Kept { a, b, pattern, rarity, patterns, counts })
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
                let outcome = field.compare(records.row(a), records.row(b), &mut scratches[f]);
                levels[f] = outcome.level;
                rarity += weights[f].added(outcome);
            }
            keeper.visit(Pair { a, b, levels: &levels, rarity });
        }
        keeper
    };
    let mut keepers: Vec<_> = a.par_chunks(TASK).zip(b.par_chunks(TASK)).map(compare_task).collect();
    let (patterns, counts) = unify(&mut keepers);
    let (a, b, pattern, rarity) = keepers.into_iter().flat_map(|keeper| keeper.pairs).collect();
    Kept { a, b, pattern, rarity, patterns, counts }
}
