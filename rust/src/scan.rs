//! The fused kernel: walks the blocks, compares and weighs each pair, and hands those that reach a
//! threshold to a sink. Pairs are never listed.

use multiversion::multiversion;
use rayon::prelude::*;

use crate::{
    blocking::{Blocks, Rule, Tile},
    compare::{
        Field, Scratch, Weights,
        screen::{self, Screen, Sketch},
    },
    grouping,
    monitor::{Halt, Monitor},
    records::{MISSING, Records},
};

const LANES: usize = 8;
/// A tile's columns fit the first-level cache.
const TILE_SIDE: usize = 512;
/// Work between two progress reports, in pairs; reading a record costs about `ROW_COST` pairs.
const TASK_COST: u64 = 1 << 18;
const ROW_COST: u64 = 16;
const WARMED_TILES: usize = 16;
/// The mark of a level that only the comparator can settle.
const UNSETTLED: u32 = u32::MAX;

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
    pub rules: &'a [Rule],
    /// The blocks of each rule.
    pub blocks: &'a [Blocks],
    pub threshold: f32,
}

impl Scan<'_> {
    /// Visits once each pair that some rule covers and whose weight reaches the threshold. Tasks, and so
    /// the sinks that come back, do not depend on the number of threads.
    pub fn run<S: Sink>(&self, sink: impl Fn() -> S + Sync, monitor: &Monitor) -> Result<Vec<S>, Halt> {
        let mut sinks = Vec::new();
        for (rule, blocks) in self.blocks.iter().enumerate() {
            let mut tiles = blocks.iter().flat_map(|block| block.split(TILE_SIDE)).peekable();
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

/// One field of a tile's `b` rows, laid out for vector instructions.
struct Column<'a> {
    field: &'a Field,
    weights: &'a Weights,
    /// The most that an unsettled level can add.
    ceiling: f32,
    scratch: Scratch,
    codes: [u32; TILE_SIDE],
    bits: [u32; TILE_SIDE],
    shapes: [u32; TILE_SIDE],
    /// Against the current `a` row.
    levels: [u32; TILE_SIDE],
}

impl<'a> Column<'a> {
    fn new(field: &'a Field, weights: &'a Weights) -> Self {
        let most = |values: &[f32]| values.iter().copied().fold(f32::MIN, f32::max);
        let ceiling = if field.columns.len() > 1 {
            most(&weights.levels) + most(&weights.rarity)
        } else {
            most(&weights.levels[usize::from(field.starts_with_equal())..=usize::from(field.different())])
        };
        let zeros = [0; TILE_SIDE];
        let scratch = field.scratch();
        Self { field, weights, ceiling, scratch, codes: zeros, bits: zeros, shapes: zeros, levels: zeros }
    }

    #[inline(always)]
    fn load(&mut self, records: Records, rows: &[u32]) {
        for (code, &row) in self.codes.iter_mut().zip(rows) {
            *code = records.row(row)[self.field.columns[0]];
        }
        if !self.field.sketches.is_empty() {
            for j in 0..rows.len() {
                Sketch { bits: self.bits[j], shape: self.shapes[j] } =
                    self.field.sketches[self.codes[j] as usize];
            }
        }
    }

    /// Adds to `bounds` the most that this field can add for `record` against each loaded row.
    #[inline(always)]
    fn bound(&mut self, record: &[u32], bounds: &mut [f32]) {
        if self.field.columns.len() > 1 {
            self.levels[..bounds.len()].fill(UNSETTLED);
            return bounds.iter_mut().for_each(|bound| *bound += self.ceiling);
        }
        let code = record[self.field.columns[0]];
        let own = self.field.sketches.get(code as usize).copied().unwrap_or_default();
        match self.field.screen {
            Screen::Never => self.bound_with(code, bounds, |_| false),
            Screen::Always => self.bound_with(code, bounds, |_| true),
            Screen::Letters(letters) => self.bound_with(code, bounds, |other| letters.passes(own, other)),
            Screen::Date => self.bound_with(code, bounds, |other| screen::date_passes(own, other)),
        }
    }

    #[inline(always)]
    fn bound_with(&mut self, code: u32, bounds: &mut [f32], may_be_near: impl Fn(Sketch) -> bool) {
        let outcome = |level: u8| (u32::from(level), self.weights.levels[usize::from(level)]);
        let level = self.field.different();
        let [equal, near, different, absent] = if code == MISSING {
            [outcome(level + 2), outcome(level + 1), outcome(level + 1), outcome(level + 2)]
        } else {
            let equal = (0, self.weights.levels[0] + self.weights.rarity[code as usize]);
            [equal, (UNSETTLED, self.ceiling), outcome(level), outcome(level + 1)]
        };
        let inputs = lanes(&self.codes).zip(lanes(&self.bits)).zip(lanes(&self.shapes));
        let outputs =
            bounds.as_chunks_mut::<LANES>().0.iter_mut().zip(self.levels.as_chunks_mut::<LANES>().0);
        for ((bounds, levels), ((codes, bits), shapes)) in outputs.zip(inputs) {
            let (mut new_bounds, mut new_levels) = (*bounds, [0; LANES]);
            for k in 0..LANES {
                let found = pick(may_be_near(Sketch { bits: bits[k], shape: shapes[k] }), near, different);
                let found = pick(codes[k] == code, equal, found);
                let (level, weight) = pick(codes[k] == MISSING, absent, found);
                new_levels[k] = level;
                new_bounds[k] += weight;
            }
            (*bounds, *levels) = (new_bounds, new_levels);
        }
    }
}

#[inline(always)]
fn lanes(values: &[u32]) -> impl Iterator<Item = &[u32; LANES]> {
    values.as_chunks().0.iter()
}

/// A choice by bit masks, which compiles to a vector blend where `if` on a tuple would branch.
#[inline(always)]
fn pick(condition: bool, yes: (u32, f32), no: (u32, f32)) -> (u32, f32) {
    let mask = u32::from(condition).wrapping_neg();
    (yes.0 & mask | no.0 & !mask, f32::from_bits(yes.1.to_bits() & mask | no.1.to_bits() & !mask))
}

struct Worker<'a> {
    scan: &'a Scan<'a>,
    rule: usize,
    columns: Vec<Column<'a>>,
    levels: Vec<u8>,
}

impl<'a> Worker<'a> {
    fn new(scan: &'a Scan<'a>, rule: usize) -> Self {
        let columns =
            scan.fields.iter().zip(scan.weights).map(|(field, weights)| Column::new(field, weights));
        Self { scan, rule, columns: columns.collect(), levels: vec![0; scan.fields.len()] }
    }

    /// Settles the levels of a pair whose bound reaches the threshold, giving up as soon as it no longer does.
    /// Returns the pair's rarity.
    #[inline(always)]
    fn settle(&mut self, a: &[u32], b: &[u32], j: usize, mut bound: f32) -> Option<f32> {
        let rules = self.scan.rules;
        if rules.iter().position(|rule| grouping::agree(rule, a, b)) != Some(self.rule) {
            return None;
        }
        let mut rarity = 0.0;
        for (column, level) in self.columns.iter_mut().zip(&mut self.levels) {
            if column.levels[j] == UNSETTLED {
                let shared;
                (*level, shared) = column.field.compare(a, b, &mut column.scratch);
                let extra = column.weights.rarity[shared as usize];
                rarity += extra;
                bound += column.weights.levels[usize::from(*level)] + extra - column.ceiling;
                if bound < self.scan.threshold {
                    return None;
                }
            } else {
                *level = column.levels[j] as u8;
                rarity += column.weights.rarity[if *level == 0 { column.codes[j] } else { MISSING } as usize];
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
        std::hint::black_box(rows().map(|record| record[field.columns[0]] as usize).fold(0, |all, code| {
            all ^ weights.rarity[code].to_bits() ^ field.sketches.get(code).map_or(0, |sketch| sketch.bits)
        }));
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn scan_tiles<S: Sink>(worker: &mut Worker, tiles: &[Tile], sink: &mut S) {
    let Scan { records, threshold, .. } = *worker.scan;
    let mut bounds = [0.0_f32; TILE_SIDE];
    for (number, tile) in tiles.iter().enumerate() {
        if number % WARMED_TILES == 0 {
            warm(worker.scan, &tiles[number..tiles.len().min(number + WARMED_TILES)]);
        }
        for column in &mut worker.columns {
            column.load(records, tile.b);
        }
        let bounds = &mut bounds[..tile.b.len().next_multiple_of(LANES)];
        for (i, &a) in tile.a.iter().enumerate() {
            let record = records.row(a);
            bounds.fill(0.0);
            for column in &mut worker.columns {
                column.bound(record, bounds);
            }
            let wanted = if tile.diagonal { i + 1 } else { 0 }..tile.b.len();
            for (chunk, lanes) in bounds.as_chunks::<LANES>().0.iter().enumerate().skip(wanted.start / LANES)
            {
                let mut reaching =
                    (0..LANES).fold(0_u32, |mask, k| mask | u32::from(lanes[k] >= threshold) << k);
                while reaching != 0 {
                    let j = chunk * LANES + reaching.trailing_zeros() as usize;
                    reaching &= reaching - 1;
                    if wanted.contains(&j)
                        && let Some(rarity) = worker.settle(record, records.row(tile.b[j]), j, bounds[j])
                    {
                        sink.visit(Pair { a, b: tile.b[j], levels: &worker.levels, rarity });
                    }
                }
            }
        }
    }
}
