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

    /// Sets all bits of the marks of the rows whose value may be near the one with this sketch.
    #[inline(always)]
    fn mark_near(&self, screen: Screen, own: Sketch, marks: &mut [[u32; LANES]]) {
        let x = own.words;
        match screen {
            Screen::Never if own.tags == [0, 0] => {}
            Screen::Never => self.mark(own, marks, |_| false),
            Screen::Always => self.mark(own, marks, |_| true),
            Screen::Letters(letters) => self.mark(own, marks, |y| letters.passes(x, y)),
            Screen::Slip | Screen::Words => self.mark(own, marks, |y| screen::ends_pass(x, y)),
            Screen::Date(reach) => self.mark(own, marks, |y| screen::date_passes(x, y, reach)),
            Screen::Gap(reach) => self.mark(own, marks, |y| {
                screen::gap_passes(x[0], y[0], reach) & screen::gap_passes(x[1], y[1], reach)
            }),
        }
    }

    #[inline(always)]
    fn mark(&self, own: Sketch, marks: &mut [[u32; LANES]], passes: impl Fn([u32; 2]) -> bool) {
        for (chunk, marks) in marks.iter_mut().enumerate().take(TILE_SIDE / LANES) {
            let mut new = *marks;
            for (k, mark) in new.iter_mut().enumerate() {
                let both = |lanes: &[Lanes; 2]| [lanes[0][chunk][k], lanes[1][chunk][k]];
                let other = Sketch { words: both(&self.words), tags: both(&self.tags) };
                let near = passes(other.words) | own.tags_may_meet(other);
                *mark |= all_bits(near & (self.codes[chunk][k] != MISSING));
            }
            *marks = new;
        }
    }

    #[inline(always)]
    fn mark_equal(&self, code: u32, marks: &mut [[u32; LANES]]) {
        for (mark, &other) in marks.as_flattened_mut().iter_mut().zip(self.codes.as_flattened()) {
            *mark |= all_bits(other == code);
        }
    }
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
        let last = usize::from(field.different()) + if count > 1 { 2 } else { 0 };
        for (level, &weight) in weights.levels[..=last].iter().enumerate() {
            match weights.usual_rarity.get(level) {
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

    /// Adds to `bounds` the most that this field can add for `record` against each loaded row.
    #[inline(always)]
    pub fn bound(&mut self, record: &[u32], bounds: &mut [[f32; LANES]]) {
        let Self { field, weights, columns, .. } = self;
        let (layout, marks) = (&field.layout, &mut self.levels[..bounds.len()]);
        marks.fill([0; LANES]);
        self.ceiling = self.most.0;
        for (i, code) in layout.columns.iter().map(|&column| record[column]).enumerate() {
            if code == MISSING {
                continue;
            }
            self.ceiling = self.ceiling.max(self.most.1 + weights.rarity[code as usize]);
            let own = field.sketches.get(code as usize).copied().unwrap_or_default();
            for (j, column) in columns[..layout.columns.len()].iter().enumerate() {
                if layout.crosses(i, j) {
                    column.mark_equal(code, marks);
                }
                if layout.crosses(i, j) || i + j == 0 {
                    column.mark_near(field.screen, own, marks);
                }
            }
        }
        let code = record[layout.columns[0]];
        if let Some(swap) = layout.swap.filter(|&swap| record[swap].min(code) != MISSING) {
            columns[layout.columns.len()].mark_equal(code, marks);
            columns[0].mark_equal(record[swap], marks);
        }

        let outcome = |level: u8| (u32::from(level), weights.levels[usize::from(level)]);
        let (level, near) = (field.different(), (UNSETTLED, self.ceiling));
        let (equal, present) = ((0, weights.levels[0] + weights.rarity[code as usize]), code != MISSING);
        let (different, absent) =
            (outcome(level + u8::from(!present)), outcome(level + 1 + u8::from(!present)));
        for ((bounds, marks), codes) in bounds.iter_mut().zip(marks).zip(&columns[0].codes) {
            let (mut new_bounds, mut levels) = (*bounds, *marks);
            for k in 0..LANES {
                let found = pick(all_bits(codes[k] == MISSING), absent, different);
                let found = pick(levels[k], near, found);
                let (level, weight) = pick(all_bits(present & (codes[k] == code)), equal, found);
                levels[k] = level;
                new_bounds[k] += weight;
            }
            (*bounds, *marks) = (new_bounds, levels);
        }
    }
}
