//! Blocks: the rows that agree on every column of a rule.

use crate::{
    grouping::{Groups, Index},
    records::{MISSING, Pool, Records},
};

/// Column numbers. The empty rule covers all pairs.
pub type Rule = Vec<usize>;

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
    pub block: u32,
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
            columns.map(move |(j, b)| Tile { a, b, diagonal: self.diagonal && i == j, ..self })
        })
    }
}

impl Blocks {
    pub fn new(records: Records, pool: Pool, rule: &[usize]) -> Self {
        // The smaller file is indexed.
        if let Some(b) = pool.b.filter(|b| b.len() < pool.a.len()) {
            let swapped = Self::new(records, Pool { a: b, b: Some(pool.a) }, rule);
            return Self { a: swapped.b.expect("two files"), b: Some(swapped.a) };
        }
        let (mut index, a) = Index::new(&(records, pool.a), rule);
        Self { b: pool.b.map(|b| index.probe(&(records, b), 0..a.count())), a }
    }

    /// Every block that holds a pair.
    pub fn iter(&self) -> impl Iterator<Item = Tile<'_>> {
        let (a, b, diagonal) = (&self.a, self.b.as_ref().unwrap_or(&self.a), self.b.is_none());
        // Without a branch, as whether a group holds a pair is hard to predict.
        let (mut blocks, mut count) = (vec![0; a.count()], 0);
        for group in 0..a.count() {
            blocks[count] = group as u32;
            count += usize::from(a.size(group).min(b.size(group)) > u32::from(diagonal));
        }
        let tile = move |block| Tile { a: a.get(block as usize), b: b.get(block as usize), diagonal, block };
        blocks.into_iter().take(count).map(tile)
    }

    pub fn pairs(&self) -> u64 {
        self.iter().map(|block| block.pairs()).sum()
    }
}

/// The blocks of a blocking rule. Each part of it has one column or several, of which any may agree with any.
/// A record is then in a block for each choice of its values.
pub struct RuleBlocks {
    parts: Vec<Vec<usize>>,
    pub blocks: Blocks,
    /// Per block, its code in each part, if a pair can be in several.
    keys: Vec<u32>,
}

impl RuleBlocks {
    pub fn new(records: Records, pool: Pool, parts: Vec<Vec<usize>>) -> Self {
        if parts.iter().all(|part| part.len() == 1) {
            return Self { blocks: Blocks::new(records, pool, &parts.concat()), parts, keys: Vec::new() };
        }
        let (mut codes, mut owners) = (Vec::new(), Vec::new());
        let mut spread = |rows: &[u32]| {
            let (start, key) = (owners.len() as u32, &mut Vec::new());
            for &row in rows {
                for_each_key(&parts, records.row(row), key, &mut |key| {
                    codes.extend(key);
                    owners.push(row);
                });
            }
            (start..owners.len() as u32).collect::<Vec<_>>()
        };
        let (a, b) = (spread(pool.a), pool.b.map(spread));
        let (choices, columns) =
            (Records { codes: &codes, width: parts.len() }, Vec::from_iter(0..parts.len()));
        let mut blocks = Blocks::new(choices, Pool { a: &a, b: b.as_deref() }, &columns);
        let member = |block| blocks.a.get(block).first().copied().unwrap_or(0);
        let keys = (0..blocks.a.count()).flat_map(|block| choices.row(member(block))).copied().collect();
        for item in blocks.a.items.iter_mut().chain(blocks.b.iter_mut().flat_map(|b| &mut b.items)) {
            *item = owners[*item as usize];
        }
        Self { parts, blocks, keys }
    }

    #[inline]
    pub fn covers(&self, a: &[u32], b: &[u32]) -> bool {
        self.parts.iter().all(|part| least_shared(part, a, b).is_some())
    }

    /// Whether a pair belongs to this block before any other, so that it is visited once.
    #[inline]
    pub fn is_first_block(&self, block: u32, a: &[u32], b: &[u32]) -> bool {
        if self.keys.is_empty() {
            return self.covers(a, b);
        }
        let key = &self.keys[block as usize * self.parts.len()..];
        self.parts.iter().zip(key).all(|(part, &code)| least_shared(part, a, b) == Some(code))
    }
}

#[inline(always)]
fn least_shared(part: &[usize], a: &[u32], b: &[u32]) -> Option<u32> {
    if let &[column] = part {
        return (a[column] == b[column] && a[column] != MISSING).then_some(a[column]);
    }
    part.iter().map(|&x| a[x]).filter(|&code| code != MISSING && part.iter().any(|&y| b[y] == code)).min()
}

fn for_each_key(parts: &[Vec<usize>], record: &[u32], key: &mut Vec<u32>, visit: &mut impl FnMut(&[u32])) {
    let Some((part, rest)) = parts.split_first() else { return visit(key) };
    for (at, code) in part.iter().map(|&column| record[column]).enumerate() {
        if code != MISSING && part[..at].iter().all(|&earlier| record[earlier] != code) {
            key.push(code);
            for_each_key(rest, record, key, visit);
            key.pop();
        }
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
