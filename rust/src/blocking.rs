//! Groups records into blocks: the rows that agree on every column of a rule.

use foldhash::{HashMap, HashMapExt};

use crate::records::{MISSING, Pool, Records};

/// Column numbers. The empty rule covers all pairs.
pub type Rule = Vec<usize>;

/// Whether two records agree on a rule. A missing value never agrees.
#[inline]
pub fn covers(rule: &[usize], a: &[u32], b: &[u32]) -> bool {
    rule.iter().all(|&column| a[column] == b[column] && a[column] != MISSING)
}

/// Adds a code to the hash of a key. A collision only adds pairs, which `covers` then rejects.
#[inline]
pub fn extend_key(key: u64, code: u32) -> u64 {
    key.wrapping_add(u64::from(code)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Visits the rows whose key is complete and `wanted`. They are hashed and sifted in batches without a
/// branch, so that the lookups of `visit` overlap their cache misses.
#[inline]
fn for_each_key(
    records: Records,
    rows: &[u32],
    rule: &[usize],
    wanted: impl Fn(u64) -> bool,
    mut visit: impl FnMut(u32, u64),
) {
    let mut keys = [0; 64];
    for rows in rows.chunks(keys.len()) {
        let mut passing = 0_u64;
        for (at, (key, &row)) in keys.iter_mut().zip(rows).enumerate() {
            let record = records.row(row);
            let add = |(key, least): (u64, u32), &column: &usize| {
                (extend_key(key, record[column]), least.min(record[column]))
            };
            let (hash, least) = rule.iter().fold((0, u32::MAX), add);
            *key = hash;
            passing |= u64::from((least != MISSING) & wanted(hash)) << at;
        }
        while passing != 0 {
            let at = passing.trailing_zeros() as usize;
            visit(rows[at], keys[at]);
            passing &= passing - 1;
        }
    }
}

/// Items sorted by group, stably.
pub struct Groups {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Groups {
    pub fn new(items: &[u32], groups: &[u32], count: usize) -> Self {
        let mut starts = vec![0_u32; count + 2];
        let members = || items.iter().zip(groups);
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

/// The rows of one file that are in a block, and the block of each.
#[derive(Default)]
struct Members {
    rows: Vec<u32>,
    blocks: Vec<u32>,
}

impl Members {
    fn push(&mut self, row: u32, block: u32) {
        self.rows.push(row);
        self.blocks.push(block);
    }
}

/// The rows of a pool that one rule puts in blocks.
struct Membership {
    a: Members,
    b: Option<Members>,
    count: usize,
}

impl Membership {
    fn new(records: Records, pool: Pool, rule: &[usize]) -> Self {
        // The smaller file names the blocks, so that the table stays in cache when sizes are unequal.
        let (small, large, flipped) = match pool.b {
            Some(b) if b.len() < pool.a.len() => (b, Some(pool.a), true),
            b => (pool.a, b, false),
        };
        let mut blocks = HashMap::<u64, u32>::with_capacity(small.len().min(1 << 16));
        let mut named = Members::default();
        let name = |row, key| {
            let next = blocks.len() as u32;
            named.push(row, *blocks.entry(key).or_insert(next));
        };
        for_each_key(records, small, rule, |_| true, name);
        let count = blocks.len();
        let Some(large) = large else { return Self { a: named, b: None, count } };

        // A bit per hash turns away most rows that have no block.
        let mut held = vec![0_u64; (blocks.len() / 4).next_power_of_two()];
        let shift = 58 - held.len().ilog2();
        let place = |key: u64| ((key >> shift) as usize / 64, 1 << ((key >> shift) % 64));
        blocks.keys().map(|&key| place(key)).for_each(|(word, bit)| held[word] |= bit);
        let mut found = Members::default();
        let find = |row, key| blocks.get(&key).into_iter().for_each(|&block| found.push(row, block));
        for_each_key(records, large, rule, |key| held[place(key).0] & place(key).1 != 0, find);
        let (a, b) = if flipped { (found, named) } else { (named, found) };
        Self { a, b: Some(b), count }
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
        let group = |members: Members| Groups::new(&members.rows, &members.blocks, count);
        Self { a: group(a), b: b.map(group) }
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
