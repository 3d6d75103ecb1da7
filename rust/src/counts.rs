//! Counts each record's links under a symmetric rule, without storing a pair.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::{
    blocking::{self, Rule},
    monitor::{Halt, Monitor},
    records::{MISSING, Records},
    scan::{Pair, Scan, Sink},
    union_find::UnionFind,
};

/// Up to this many rows, testing each pair is cheaper than sorting by several keys.
const FEW_ROWS: usize = 8;
/// From this many rows, sorting is shared between threads.
const MANY_ROWS: usize = 1 << 14;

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

/// A row in the low half, and in the high half the code that it is being sorted by.
type Entry = u64;

impl Keys<'_> {
    /// Per record, how many records agree with it on at least one key.
    pub fn counts(&self, monitor: &Monitor) -> Result<Vec<u32>, Halt> {
        let mut counts = vec![0; self.rows as usize];
        self.add(&mut self.entries(), self.keys, 1, &mut counts, monitor);
        monitor.check().map(|()| counts)
    }

    /// Per record, the first record of its connected component.
    pub fn components(&self) -> Vec<u32> {
        let components = UnionFind::new(self.rows as usize);
        for key in self.keys {
            self.for_each_block(&mut self.entries(), key, &mut |block| {
                block[1..].iter().for_each(|&entry| _ = components.join(block[0] as u32, entry as u32));
            });
        }
        components.roots()
    }

    fn entries(&self) -> Vec<Entry> {
        (0..Entry::from(self.rows)).collect()
    }

    fn in_b(&self, entry: Entry) -> bool {
        self.split.is_some_and(|split| entry as u32 >= split)
    }

    /// How many partners a row of A, and a row of B, has in a block that is not empty.
    fn partners(&self, block: &[Entry]) -> [u32; 2] {
        let rows = block.len() as u32;
        if self.split.is_none() {
            return [rows - 1; 2];
        }
        let of_b = block.iter().filter(|&&entry| self.in_b(entry)).count() as u32;
        [of_b, rows - of_b]
    }

    /// Inclusion and exclusion: each block of a key adds its size, less the partners in it that an earlier
    /// key has counted. Only blocks that hold a pair are entered, so most subsets of keys cost nothing.
    fn add(&self, entries: &mut [Entry], keys: &[Rule], sign: i32, counts: &mut [u32], monitor: &Monitor) {
        if keys.is_empty() || entries.is_empty() || monitor.check().is_err() {
            return;
        }
        let agree = |key: &Rule, a: Entry, b: Entry| {
            blocking::covers(key, self.records.row(a as u32), self.records.row(b as u32))
        };
        if entries.len() <= FEW_ROWS {
            for &a in &*entries {
                let paired = |&&b: &&Entry| a != b && (self.split.is_none() || self.in_b(a) != self.in_b(b));
                let links = entries.iter().filter(paired).filter(|&&b| keys.iter().any(|k| agree(k, a, b)));
                shift(counts, a, sign, links.count() as u32);
            }
            return;
        }
        // A key on which all rows agree makes the others redundant.
        let shared = keys.iter().find(|key| entries.iter().all(|&entry| agree(key, entries[0], entry)));
        let keys = shared.map_or(keys, std::slice::from_ref);
        for (at, key) in keys.iter().enumerate() {
            self.for_each_block(entries, key, &mut |block| {
                let partners = self.partners(block);
                for &entry in &*block {
                    shift(counts, entry, sign, partners[usize::from(self.in_b(entry))]);
                }
                self.add(block, &keys[..at], -sign, counts, monitor);
            });
        }
    }

    /// Visits each group of entries that agree on the key and hold a pair.
    fn for_each_block(&self, entries: &mut [Entry], key: &[usize], visit: &mut dyn FnMut(&mut [Entry])) {
        if entries.len() < 2 || self.partners(entries).contains(&0) {
            return;
        }
        let Some((&column, rest)) = key.split_first() else { return visit(entries) };
        for entry in &mut *entries {
            let row = *entry as u32;
            *entry = Entry::from(self.records.row(row)[column]) << 32 | Entry::from(row);
        }
        let code = |entry: &Entry| (entry >> 32) as u32;
        if entries.len() < MANY_ROWS {
            entries.sort_unstable_by_key(code);
        } else {
            entries.par_sort_unstable_by_key(code);
        }
        for block in entries.chunk_by_mut(|a, b| code(a) == code(b)) {
            if code(&block[0]) != MISSING {
                self.for_each_block(block, rest, visit);
            }
        }
    }
}

/// Partial sums may wrap, but no total does.
fn shift(counts: &mut [u32], entry: Entry, sign: i32, links: u32) {
    let count = &mut counts[entry as u32 as usize];
    *count = count.wrapping_add(links.wrapping_mul(sign.cast_unsigned()));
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
}
