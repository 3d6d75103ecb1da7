//! The fused kernel: walks the blocks, compares and weighs each pair, and hands those that reach a
//! threshold to a sink. Pairs are never listed.

use multiversion::multiversion;
use rayon::prelude::*;

use crate::{
    blocking::{RuleBlocks, Tile},
    bounds::{Bounder, LANES, TILE_SIDE, UNSETTLED},
    compare::{Field, Weights},
    monitor::{Halt, Monitor},
    records::{MISSING, Records},
};

/// Work between two progress reports, in pairs; reading a record costs about `ROW_COST` pairs.
const TASK_COST: u64 = 1 << 18;
const ROW_COST: u64 = 16;
const WARMED_TILES: usize = 16;

/// A pair at or above the threshold.
pub struct Pair<'a> {
    pub a: u32,
    pub b: u32,
    pub levels: &'a [u8],
    /// The part of the weight that comes from how rare the shared values are.
    pub rarity: f32,
}

/// Receives the pairs of one task.
pub trait Sink: Send {
    fn visit(&mut self, pair: Pair);

    /// Called when the task's last pair has been seen.
    fn finish(&mut self) -> Result<(), Halt> {
        Ok(())
    }
}

pub struct Scan<'a> {
    pub records: Records<'a>,
    pub fields: &'a [Field],
    pub weights: &'a [Weights],
    /// The same records, as the rules read them.
    pub keys: Records<'a>,
    /// The blocks of each rule.
    pub blocks: &'a [RuleBlocks],
    pub threshold: f32,
}

impl Scan<'_> {
    /// Visits once each pair that some rule covers and whose weight reaches the threshold. Tasks, and so
    /// the sinks that come back, do not depend on the number of threads.
    pub fn run<S: Sink>(&self, sink: impl Fn() -> S + Sync, monitor: &Monitor) -> Result<Vec<S>, Halt> {
        let mut sinks = Vec::new();
        for (rule, blocks) in self.blocks.iter().enumerate() {
            let mut tiles = blocks.blocks.iter().flat_map(|block| block.split(TILE_SIDE)).peekable();
            // Tasks are made a batch at a time, because a giant block has millions of them.
            while tiles.peek().is_some() {
                let tasks: Vec<_> = std::iter::from_fn(|| next_task(&mut tiles)).take(1024).collect();
                let finished: Result<Vec<S>, Halt> = tasks
                    .par_iter()
                    .map_init(
                        || Worker::new(self, rule),
                        |worker, task| {
                            let mut sink = sink();
                            scan_tiles(worker, task, &mut sink);
                            sink.finish()?;
                            monitor.advance(task.iter().map(Tile::pairs).sum())?;
                            Ok(sink)
                        },
                    )
                    .collect();
                sinks.extend(finished?);
            }
        }
        Ok(sinks)
    }
}

fn next_task<'a>(tiles: &mut impl Iterator<Item = Tile<'a>>) -> Option<Vec<Tile<'a>>> {
    let (mut task, mut cost) = (Vec::new(), 0);
    while cost < TASK_COST
        && let Some(tile) = tiles.next()
    {
        cost += tile.pairs() + ROW_COST * (tile.a.len() + tile.b.len()) as u64;
        task.push(tile);
    }
    (!task.is_empty()).then_some(task)
}

struct Worker<'a> {
    scan: &'a Scan<'a>,
    rule: usize,
    fields: Vec<Bounder<'a>>,
    levels: Vec<u8>,
}

impl<'a> Worker<'a> {
    fn new(scan: &'a Scan<'a>, rule: usize) -> Self {
        let fields =
            scan.fields.iter().zip(scan.weights).map(|(field, weights)| Bounder::new(field, weights));
        Self { scan, rule, fields: fields.collect(), levels: vec![0; scan.fields.len()] }
    }

    /// Settles the levels of a pair whose bound reaches the threshold, giving up as soon as it no longer does.
    /// Returns the pair's rarity.
    #[inline(always)]
    fn settle(&mut self, (a, b): (u32, u32), block: u32, j: usize, mut bound: f32) -> Option<f32> {
        let Scan { records, keys, blocks, .. } = *self.scan;
        let (of_a, of_b) = (keys.row(a), keys.row(b));
        if blocks[..self.rule].iter().any(|earlier| earlier.covers(of_a, of_b))
            || !blocks[self.rule].is_first_block(block, of_a, of_b)
        {
            return None;
        }
        let mut rarity = 0.0;
        for (field, level) in self.fields.iter_mut().zip(&mut self.levels) {
            let (known, code) = field.level(j);
            if known == UNSETTLED {
                let outcome = field.field.compare(records.row(a), records.row(b), &mut field.scratch);
                let added = field.weights.added(outcome);
                *level = outcome.level;
                rarity += added;
                bound += field.weights.levels[usize::from(*level)] + added - field.ceiling;
                if bound < self.scan.threshold {
                    return None;
                }
            } else {
                *level = known as u8;
                rarity += field.weights.rarity[if known == 0 { code } else { MISSING } as usize];
            }
        }
        Some(rarity)
    }
}

/// Reads what the next tiles will need. In a loop that does nothing else, the cache misses of many small
/// blocks overlap.
#[inline(always)]
fn warm(scan: &Scan, tiles: &[Tile]) {
    let rows = || tiles.iter().flat_map(|tile| [tile.a, tile.b]).flatten().map(|&row| scan.records.row(row));
    std::hint::black_box(rows().fold(0, |all, record| all ^ record[0] ^ record[record.len() - 1]));
    for (field, weights) in scan.fields.iter().zip(scan.weights) {
        std::hint::black_box(rows().map(|record| record[field.layout.columns[0]] as usize).fold(
            0,
            |all, code| {
                all ^ weights.rarity[code].to_bits()
                    ^ field.sketches.get(code).map_or(0, |sketch| sketch.words[0])
            },
        ));
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn scan_tiles<S: Sink>(worker: &mut Worker, tiles: &[Tile], sink: &mut S) {
    let Scan { records, threshold, .. } = *worker.scan;
    let mut bounds = [[0.0_f32; LANES]; TILE_SIDE / LANES];
    for (number, tile) in tiles.iter().enumerate() {
        if number % WARMED_TILES == 0 {
            warm(worker.scan, &tiles[number..tiles.len().min(number + WARMED_TILES)]);
        }
        for field in &mut worker.fields {
            field.load(records, tile.b);
        }
        let bounds = &mut bounds[..tile.b.len().div_ceil(LANES)];
        for (i, &a) in tile.a.iter().enumerate() {
            bounds.fill([0.0; LANES]);
            for field in &mut worker.fields {
                field.bound(records.row(a), bounds);
            }
            let wanted = if tile.diagonal { i + 1 } else { 0 }..tile.b.len();
            for (chunk, lanes) in bounds.iter().enumerate().skip(wanted.start / LANES) {
                let mut reaching =
                    (0..LANES).fold(0_u32, |mask, k| mask | u32::from(lanes[k] >= threshold) << k);
                while reaching != 0 {
                    let j = chunk * LANES + reaching.trailing_zeros() as usize;
                    reaching &= reaching - 1;
                    if wanted.contains(&j)
                        && let Some(rarity) = worker.settle((a, tile.b[j]), tile.block, j, lanes[j % LANES])
                    {
                        sink.visit(Pair { a, b: tile.b[j], levels: &worker.levels, rarity });
                    }
                }
            }
        }
    }
}
