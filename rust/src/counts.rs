//! Counts each record's links under a symmetric rule, without storing a pair.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::{
    blocking::{Blocks, Rule},
    grouping,
    monitor::{Halt, Monitor},
    records::{MISSING, Pool, Records},
    scan::{Pair, Scan, Sink},
    union_find::UnionFind,
};

/// Up to this many rows, testing each pair is cheaper than grouping by several keys.
const FEW_ROWS: usize = 16;

/// Per record: its number of links, and the first record of its connected component.
pub type Counted = (Vec<u32>, Vec<u32>);

/// Links by equality on any of several keys.
pub struct Keys<'a> {
    pub records: Records<'a>,
    pub rows: u32,
    /// The first row of file B, if there are two files.
    pub split: Option<u32>,
    pub keys: &'a [Rule],
}

impl Keys<'_> {
    /// Per record, how many records agree with it on at least one key.
    pub fn counts(&self, monitor: &Monitor) -> Result<Vec<u32>, Halt> {
        let (rows, mut counts) = (Vec::from_iter(0..self.rows), vec![0; self.rows as usize]);
        let (a, b) = rows.split_at(self.split.unwrap_or(self.rows) as usize);
        self.add(Pool { a, b: self.split.and(Some(b)) }, self.keys, 1, &mut counts, monitor);
        monitor.check().map(|()| counts)
    }

    /// Per record of one file, the first record of its connected component.
    pub fn components(&self) -> Vec<u32> {
        let (rows, components) = (Vec::from_iter(0..self.rows), UnionFind::new(self.rows as usize));
        for key in self.keys {
            self.for_each_block(Pool { a: &rows, b: None }, key, &mut |block| {
                block.a[1..].iter().for_each(|&row| _ = components.join(block.a[0], row));
            });
        }
        components.roots()
    }

    fn all_agree(&self, key: &[usize], pool: Pool) -> bool {
        key.iter().all(|&column| {
            let code = |&row: &u32| self.records.code(row, column);
            let first = code(&pool.a[0]);
            first != MISSING && pool.a.iter().chain(pool.b.unwrap_or_default()).all(|row| code(row) == first)
        })
    }

    /// Inclusion and exclusion: each block of a key adds its size, less the partners in it that an earlier
    /// key has counted. Only blocks that hold a pair are entered, so most subsets of keys cost nothing.
    fn add(&self, pool: Pool, keys: &[Rule], sign: i32, counts: &mut [u32], monitor: &Monitor) {
        if pool.a.is_empty() || monitor.check().is_err() {
            return;
        }
        if pool.a.len() + pool.b.map_or(0, <[_]>::len) <= FEW_ROWS {
            for (at, &a) in pool.a.iter().enumerate() {
                for &b in pool.b.unwrap_or(&pool.a[at + 1..]) {
                    if keys.iter().any(|key| grouping::agree(key, self.records.row(a), self.records.row(b))) {
                        shift(counts, &[a, b], sign, 1);
                    }
                }
            }
            return;
        }
        // A key on which all rows agree makes the others redundant.
        if keys.iter().any(|key| self.all_agree(key, pool)) {
            return link_all(counts, pool, sign);
        }
        for (at, key) in keys.iter().enumerate() {
            self.for_each_block(pool, key, &mut |block| {
                link_all(counts, block, sign);
                if at > 0 {
                    self.add(block, &keys[..at], -sign, counts, monitor);
                }
            });
        }
    }

    /// Visits each block that holds a pair. One whose keys only share a hash is split a column at a time.
    fn for_each_block(&self, pool: Pool, key: &[usize], visit: &mut dyn FnMut(Pool)) {
        for block in Blocks::new(self.records, pool, key).iter() {
            let block = Pool { a: block.a, b: pool.b.and(Some(block.b)) };
            if key.len() < 2 || self.all_agree(key, block) {
                visit(block);
            } else {
                self.for_each_block(block, &key[..1], &mut |part| {
                    self.for_each_block(part, &key[1..], visit)
                });
            }
        }
    }
}

/// Counts every pair of a pool as a link.
fn link_all(counts: &mut [u32], Pool { a, b }: Pool, sign: i32) {
    shift(counts, a, sign, b.map_or(a.len() - 1, <[_]>::len));
    shift(counts, b.unwrap_or_default(), sign, a.len());
}

/// Partial sums may wrap, but no total does.
fn shift(counts: &mut [u32], rows: &[u32], sign: i32, links: usize) {
    for &row in rows {
        counts[row as usize] = counts[row as usize].wrapping_add_signed(sign * links as i32);
    }
}

#[derive(Clone, Copy)]
struct Counter<'a> {
    copies: &'a [u32],
    counts: &'a [AtomicU32],
    components: &'a UnionFind,
}

impl Sink for Counter<'_> {
    fn visit(&mut self, Pair { a, b, .. }: Pair) {
        self.counts[a as usize].fetch_add(self.copies[b as usize], Relaxed);
        self.counts[b as usize].fetch_add(self.copies[a as usize], Relaxed);
        self.components.join(a, b);
    }
}

/// Links are the pairs that reach the scan's threshold. Each row stands for its number of `copies`.
pub fn scanned(scan: &Scan, copies: &[u32], monitor: &Monitor) -> Result<Counted, Halt> {
    let counts: Vec<_> = copies.iter().map(|_| AtomicU32::new(0)).collect();
    let components = UnionFind::new(copies.len());
    scan.run(|| Counter { copies, counts: &counts, components: &components }, monitor)?;
    Ok((counts.into_iter().map(AtomicU32::into_inner).collect(), components.roots()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_on_two_keys_counts_once_and_components_chain() {
        let records = Records { codes: &[1, 5, 1, 5, 1, 6, 2, 6, 0, 0, 0, 0], width: 2 };
        let keys = Keys { records, rows: 6, split: None, keys: &[vec![0], vec![1]] };
        assert_eq!(keys.counts(&Monitor::default()), Ok(vec![2, 2, 3, 1, 0, 0]));
        assert_eq!(keys.components(), [0, 0, 0, 0, 4, 5]);
    }

    #[test]
    fn keys_that_only_share_a_hash_do_not_link() {
        let twins = [[1, 1], [2_971_215_074, 50_920_844]];
        let [x, y] = twins.map(|key| key.into_iter().fold(0, grouping::extend_hash));
        assert_eq!(x, y);
        let records = Records { codes: &twins.as_flattened().repeat(20), width: 2 };
        let keys = Keys { records, rows: 40, split: None, keys: &[vec![0, 1]] };
        assert_eq!(keys.counts(&Monitor::default()), Ok(vec![19; 40]));
        assert_eq!(keys.components(), [0, 1].repeat(20));
    }
}
