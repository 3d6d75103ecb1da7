//! The most that a field can add to each pair of one record with a tile of others, found with vector
//! instructions and without reading a value.

use crate::{
    compare::{
        Field, Scratch, Weights,
        screen::{self, Screen, Sketch},
    },
    records::{MISSING, Records},
};

pub const LANES: usize = 8;
/// A tile's columns fit the first-level cache.
pub const TILE_SIDE: usize = 512;
/// The mark of a level that only the comparator can settle.
pub const UNSETTLED: u32 = u32::MAX;

type Lanes = [[u32; LANES]; TILE_SIDE / LANES];
const ZEROS: Lanes = [[0; LANES]; TILE_SIDE / LANES];

/// One column of the tile's rows.
struct Column {
    codes: Lanes,
    words: [Lanes; 2],
    tags: [Lanes; 2],
}

impl Column {
    #[inline(always)]
    fn load(&mut self, records: Records, rows: &[u32], column: usize, sketches: &[Sketch]) {
        for (code, &row) in self.codes.as_flattened_mut().iter_mut().zip(rows) {
            *code = records.code(row, column);
        }
        for j in 0..if sketches.is_empty() { 0 } else { rows.len() } {
            let (chunk, k) = (j / LANES, j % LANES);
            let sketch = sketches[self.codes[chunk][k] as usize];
            for half in 0..2 {
                (self.words[half][chunk][k], self.tags[half][chunk][k]) =
                    (sketch.words[half], sketch.tags[half]);
            }
        }
    }

    #[inline(always)]
    fn sketch(&self, chunk: usize, k: usize) -> Sketch {
        let both = |lanes: &[Lanes; 2]| [lanes[0][chunk][k], lanes[1][chunk][k]];
        Sketch { words: both(&self.words), tags: both(&self.tags) }
    }
}

/// Runs the body with `$passes` as the screen's test against `$own`. Each screen gets a loop of its own, which
/// then has no branch.
macro_rules! with_screen {
    ($screen:expr, $own:expr, |$passes:ident| $body:expr) => {{
        let (own, x): (Sketch, _) = ($own, $own.words);
        macro_rules! run {
            ($test:expr) => {{
                let test = $test;
                let $passes = |other: Sketch| test(other.words) | own.tags_may_meet(other);
                $body
            }};
        }
        match $screen {
            Screen::Never => run!(|_| false),
            Screen::Always => run!(|_| true),
            Screen::Letters(letters) => run!(|y| letters.passes(x, y)),
            Screen::Slip => run!(|y: [u32; 2]| (x[0] == y[0]) | (x[1] == y[1])),
            Screen::Words => run!(|y: [u32; 2]| (x[0] & y[0]) | (x[1] & y[1]) != 0),
            Screen::Date(reach) => run!(|y| screen::date_passes(x, y, reach)),
            Screen::Gap(reach) => run!(|y| screen::gaps_pass(x, y, reach)),
        }
    }};
}

#[inline(always)]
fn all_bits(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

/// A choice by bit masks, which compiles to a vector blend where `if` on a tuple would branch.
#[inline(always)]
fn pick(mask: u32, yes: (u32, f32), no: (u32, f32)) -> (u32, f32) {
    (yes.0 & mask | no.0 & !mask, f32::from_bits(yes.1.to_bits() & mask | no.1.to_bits() & !mask))
}

/// One field of a tile's `b` rows.
pub struct Bounder<'a> {
    pub field: &'a Field,
    pub weights: &'a Weights,
    pub scratch: Scratch,
    /// The field's columns, then its swap column.
    columns: Vec<Column>,
    /// The most that an unsettled level weighs: as it stands, and before a value's rarity is added.
    most: (f32, f32),
    /// The most that an unsettled level can add for the current `a` row.
    pub ceiling: f32,
    /// Against the current `a` row.
    levels: Lanes,
}

impl<'a> Bounder<'a> {
    pub fn new(field: &'a Field, weights: &'a Weights) -> Self {
        let count = field.layout.columns.len() + usize::from(field.layout.swap.is_some());
        let columns = (0..count).map(|_| Column { codes: ZEROS, words: [ZEROS; 2], tags: [ZEROS; 2] });
        let (mut plain, mut by_value) = (f32::MIN, f32::MIN);
        let crossed = field.layout.columns.len() > 1;
        let last = usize::from(field.different()) + if crossed { 2 } else { 0 };
        for (level, &weight) in weights.levels[..=last].iter().enumerate() {
            match weights.usual_rarity.get(level) {
                _ if !field.can_reach(level) => {}
                Some(Some(usual)) => by_value = by_value.max(weight - usual),
                _ if level == 0 && field.starts_with_equal() => {}
                _ => plain = plain.max(weight),
            }
        }
        let most = (plain, if crossed { by_value.max(weights.levels[0]) } else { by_value });
        let scratch = field.scratch();
        Self { field, weights, scratch, columns: columns.collect(), most, ceiling: 0.0, levels: ZEROS }
    }

    #[inline(always)]
    pub fn load(&mut self, records: Records, rows: &[u32]) {
        let layout = &self.field.layout;
        for (loaded, &column) in self.columns.iter_mut().zip(&layout.columns) {
            loaded.load(records, rows, column, &self.field.sketches);
        }
        if let Some(swap) = layout.swap {
            self.columns[layout.columns.len()].load(records, rows, swap, &[]);
        }
    }

    /// The level of the current `a` row against a loaded one, and the loaded row's own code.
    #[inline(always)]
    pub fn level(&self, j: usize) -> (u32, u32) {
        (self.levels.as_flattened()[j], self.columns[0].codes.as_flattened()[j])
    }

    fn sketch(&self, code: u32) -> Sketch {
        self.field.sketches.get(code as usize).copied().unwrap_or_default()
    }

    /// Marks the rows that may come near `record` through another column than the first of each.
    #[inline(always)]
    fn mark_crossings(&mut self, record: &[u32], chunks: usize) {
        let layout = &self.field.layout;
        self.levels[..chunks].fill([0; LANES]);
        for (i, code) in layout.columns.iter().map(|&x| record[x]).enumerate().filter(|x| x.1 != MISSING) {
            self.ceiling = self.ceiling.max(self.most.1 + self.weights.rarity[code as usize]);
            let own = self.sketch(code);
            for j in (0..layout.columns.len()).filter(|&j| layout.crosses(i, j)) {
                let column = &self.columns[j];
                with_screen!(self.field.screen, own, |passes| {
                    for (chunk, (marks, codes)) in
                        self.levels[..chunks].iter_mut().zip(&column.codes).enumerate()
                    {
                        let mut new = *marks;
                        for k in 0..LANES {
                            let near = passes(column.sketch(chunk, k)) | (codes[k] == code);
                            new[k] |= all_bits(near & (codes[k] != MISSING));
                        }
                        *marks = new;
                    }
                });
            }
        }
    }

    /// Adds to `bounds` the most that this field can add for `record` against each loaded row.
    #[inline(always)]
    pub fn bound(&mut self, record: &[u32], bounds: &mut [[f32; LANES]]) {
        let (field, weights, layout) = (self.field, self.weights, &self.field.layout);
        let (code, crossed) = (record[layout.columns[0]], all_bits(layout.columns.len() > 1));
        let (own, rarity, level) = (self.sketch(code), weights.rarity[code as usize], field.different());
        self.ceiling = self.most.0.max(self.most.1 + rarity);
        if crossed != 0 {
            self.mark_crossings(record, bounds.len());
        }
        let outcome = |level: u8| (u32::from(level), weights.levels[usize::from(level)]);
        let unsettled = (UNSETTLED, self.ceiling);
        let [equal, near, different, absent] = if code == MISSING {
            [level + 2, level + 1, level + 1, level + 2].map(outcome)
        } else {
            [(0, weights.levels[0] + rarity), unsettled, outcome(level), outcome(level + 1)]
        };
        // Without a swap column these are the field's own, and equality decides first.
        let (column, others) =
            (&self.columns[0], &self.columns[layout.swap.map_or(0, |_| layout.columns.len())]);
        let other = layout.swap.map_or(code, |swap| record[swap]);
        with_screen!(field.screen, own, |passes| {
            for (chunk, (bounds, levels)) in bounds.iter_mut().zip(&mut self.levels).enumerate() {
                let (mut new_bounds, mut new_levels, codes) = (*bounds, *levels, column.codes[chunk]);
                for k in 0..LANES {
                    let swapped = (codes[k] == other) | (others.codes[chunk][k] == code);
                    let found = pick(all_bits(passes(column.sketch(chunk, k)) | swapped), near, different);
                    let found = pick(all_bits(codes[k] == code), equal, found);
                    let found = pick(all_bits(codes[k] == MISSING), absent, found);
                    let (level, weight) = pick(new_levels[k] & crossed, unsettled, found);
                    new_levels[k] = level;
                    new_bounds[k] += weight;
                }
                (*bounds, *levels) = (new_bounds, new_levels);
            }
        });
    }
}
