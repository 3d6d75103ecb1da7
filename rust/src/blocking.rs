//! Groups records into blocks: the rows that agree on every column of a rule.

use foldhash::HashMap;

use crate::records::{MISSING, Pool, Records};

/// Column numbers. The empty rule covers all pairs.
pub type Rule = Vec<usize>;

/// Whether two records agree on a rule. A missing value never agrees.
#[inline]
pub fn covers(rule: &[usize], a: &[u32], b: &[u32]) -> bool {
    rule.iter().all(|&column| a[column] == b[column] && a[column] != MISSING)
}

/// A hash of the rule's codes. A collision only adds pairs, which `covers` then rejects.
#[inline]
pub fn key(rule: &[usize], record: &[u32]) -> Option<u64> {
    let (key, complete) = rule.iter().fold((0_u64, true), |(key, complete), &column| {
        let key = key.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(u64::from(record[column]));
        (key, complete & (record[column] != MISSING))
    });
    complete.then_some(key)
}

const NO_BLOCK: u32 = u32::MAX;

/// Items sorted by group, stably.
pub struct Groups {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Groups {
    /// Items whose group is `count` or more are left out.
    pub fn new(items: &[u32], groups: &[u32], count: usize) -> Self {
        let mut starts = vec![0_u32; count + 2];
        let members = || items.iter().zip(groups).filter(|&(_, &group)| (group as usize) < count);
        for (_, &group) in members() {
            starts[group as usize + 2] += 1;
        }
        for group in 2..starts.len() {
            starts[group] += starts[group - 1];
        }
        let mut sorted = vec![0; starts[count + 1] as usize];
        for (&item, &group) in members() {
            let next = &mut starts[group as usize + 1];
            sorted[*next as usize] = item;
            *next += 1;
        }
        starts.pop();
        Self { starts, items: sorted }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get(&self, group: usize) -> &[u32] {
        &self.items[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}

/// The block of each row of a pool under one rule.
pub struct Membership {
    a: Vec<u32>,
    b: Option<Vec<u32>>,
    count: usize,
}

impl Membership {
    pub fn new(records: Records, pool: Pool, rule: &[usize]) -> Self {
        // The smaller file names the blocks, so that the table stays in cache when sizes are unequal.
        let (small, large, flipped) = match pool.b {
            Some(b) if b.len() < pool.a.len() => (b, Some(pool.a), true),
            b => (pool.a, b, false),
        };
        let mut blocks = HashMap::<u64, u32>::default();
        let key_of = |&row: &u32| key(rule, records.row(row));
        let named: Vec<u32> = small
            .iter()
            .map(|row| {
                let next = blocks.len() as u32;
                key_of(row).map_or(NO_BLOCK, |key| *blocks.entry(key).or_insert(next))
            })
            .collect();
        let find = |row| key_of(row).and_then(|key| blocks.get(&key).copied()).unwrap_or(NO_BLOCK);
        let count = blocks.len();
        match large.map(|rows| rows.iter().map(find).collect()) {
            Some(found) if flipped => Self { a: found, b: Some(named), count },
            found => Self { a: named, b: found, count },
        }
    }

    /// Per block, for each file: how many rows it holds, and one of them.
    pub fn tallies(&self, pool: Pool) -> impl Iterator<Item = ((u32, u32), (u32, u32))> + use<> {
        let tally = |rows: &[u32], blocks: &[u32]| {
            let mut tallies = vec![(0, 0); self.count];
            for (&row, &block) in rows.iter().zip(blocks) {
                if let Some(tally) = tallies.get_mut(block as usize) {
                    *tally = (tally.0 + 1, row);
                }
            }
            tallies
        };
        let b = tally(pool.b.unwrap_or(pool.a), self.b.as_ref().unwrap_or(&self.a));
        tally(pool.a, &self.a).into_iter().zip(b)
    }
}

/// The blocks of one rule.
pub struct Blocks {
    a: Groups,
    b: Option<Groups>,
}

/// A piece of a block: each row of `a` against each row of `b`, or on the diagonal of a one-file block,
/// where the two are the same, against each later row.
#[derive(Clone, Copy)]
pub struct Tile<'a> {
    pub a: &'a [u32],
    pub b: &'a [u32],
    pub diagonal: bool,
}

impl Tile<'_> {
    pub fn pairs(&self) -> u64 {
        let all = self.a.len() as u64 * self.b.len() as u64;
        if self.diagonal { (all - self.a.len() as u64) / 2 } else { all }
    }

    /// Tiles of at most `side` rows a side, so that one giant block can be shared between threads.
    pub fn split(self, side: usize) -> impl Iterator<Item = Self> {
        self.a.chunks(side).enumerate().flat_map(move |(i, a)| {
            let columns = self.b.chunks(side).enumerate().skip(if self.diagonal { i } else { 0 });
            columns.map(move |(j, b)| Tile { a, b, diagonal: self.diagonal && i == j })
        })
    }
}

impl Blocks {
    pub fn new(records: Records, pool: Pool, rule: &[usize]) -> Self {
        let Membership { a, b, count } = Membership::new(records, pool, rule);
        let b = pool.b.zip(b).map(|(rows, blocks)| Groups::new(rows, &blocks, count));
        Self { a: Groups::new(pool.a, &a, count), b }
    }

    /// Every block that holds a pair.
    pub fn iter(&self) -> impl Iterator<Item = Tile<'_>> {
        (0..self.a.count())
            .map(|block| Tile {
                a: self.a.get(block),
                b: self.b.as_ref().unwrap_or(&self.a).get(block),
                diagonal: self.b.is_none(),
            })
            .filter(|block| block.pairs() > 0)
    }

    pub fn pairs(&self) -> u64 {
        self.iter().map(|block| block.pairs()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_values_form_no_block() {
        let records = Records { codes: &[1, 0, 2, 1, 1, 0], width: 1 };
        let blocks = Blocks::new(records, Pool { a: &[0, 1, 2], b: Some(&[3, 4, 5]) }, &[0]);
        let found: Vec<_> = blocks.iter().map(|block| (block.a, block.b)).collect();
        assert_eq!(found, [(&[0][..], &[3, 4][..])]);
    }

    #[test]
    fn counts_past_32_bits_and_splitting_loses_no_pair() {
        let rows: Vec<u32> = (0..100_000).collect();
        let blocks = Blocks::new(Records { codes: &[], width: 0 }, Pool { a: &rows, b: None }, &[]);
        assert_eq!(blocks.pairs(), 4_999_950_000);
        let tiles = blocks.iter().flat_map(|block| block.split(777));
        assert_eq!(tiles.map(|tile| tile.pairs()).sum::<u64>(), 4_999_950_000);
    }
}
