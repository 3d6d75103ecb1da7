//! Groups rows by key: the codes that they hold in some columns. Two files meet in a hash join.
//!
//! Rows are grouped by a 64-bit hash of their key, so a group can, very rarely, hold two keys. Whoever pairs
//! its rows confirms them with `agree`.

use std::{hint::black_box, ops::Range};

use multiversion::multiversion;
use rayon::prelude::*;

use crate::records::{MISSING, Records};

/// Rows hashed at once. A place among them fits a byte.
const BATCH: usize = 256;
/// A table of this size stays in cache.
const CACHED_SLOTS: usize = 1 << 17;

/// Whether two records have the same key. A missing value never agrees.
#[inline]
pub fn agree(key: &[usize], a: &[u32], b: &[u32]) -> bool {
    key.iter().all(|&column| a[column] == b[column] && a[column] != MISSING)
}

/// Adds a code to the hash of a key. Keys of one column never collide.
#[inline(always)]
pub fn extend_hash(hash: u64, code: u32) -> u64 {
    hash.wrapping_add(u64::from(code)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Items sorted by group, stably.
pub struct Groups<T = u32> {
    starts: Vec<u32>,
    pub items: Vec<T>,
}

impl<T: Clone + Default> Groups<T> {
    /// From each item's group, which is below `count`, and the item.
    pub fn new(members: impl Iterator<Item = (u32, T)> + Clone, count: usize) -> Self {
        let mut starts = vec![0_u32; count + 2];
        members.clone().for_each(|(group, _)| starts[group as usize + 2] += 1);
        for group in 2..starts.len() {
            starts[group] += starts[group - 1];
        }
        let mut items = vec![T::default(); starts[count + 1] as usize];
        members.for_each(|(group, item)| {
            let next = &mut starts[group as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        Self { starts, items }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 2
    }

    pub fn size(&self, group: usize) -> u32 {
        self.starts[group + 1] - self.starts[group]
    }

    pub fn get(&self, group: usize) -> &[T] {
        &self.items[self.starts[group] as usize..self.starts[group + 1] as usize]
    }
}

/// Rows to group.
pub trait File {
    fn count(&self) -> usize;
    fn codes(&self, column: usize, places: Range<usize>) -> impl Iterator<Item = u32>;
    /// What a group holds for the row at this place.
    fn item(&self, place: usize) -> u32;
}

/// Some rows, read where they are. Groups hold their row numbers.
impl File for (Records<'_>, &[u32]) {
    fn count(&self) -> usize {
        self.1.len()
    }

    fn codes(&self, column: usize, places: Range<usize>) -> impl Iterator<Item = u32> {
        self.1[places].iter().map(move |&row| self.0.code(row, column))
    }

    fn item(&self, place: usize) -> u32 {
        self.1[place]
    }
}

/// Some rows copied by column, which pays when they are grouped by many keys. Groups hold places in `rows`.
pub struct Columns<'a> {
    pub rows: &'a [u32],
    pub codes: Vec<Vec<u32>>,
}

impl<'a> Columns<'a> {
    /// Columns that are not `used` stay empty.
    pub fn new(records: Records, rows: &'a [u32], used: &[usize]) -> Self {
        let count = |column| if used.contains(&column) { rows.len() } else { 0 };
        let copy = |column| (records, rows).codes(column, 0..count(column)).collect();
        Self { rows, codes: (0..records.width).into_par_iter().map(copy).collect() }
    }
}

impl File for Columns<'_> {
    fn count(&self) -> usize {
        self.rows.len()
    }

    fn codes(&self, column: usize, places: Range<usize>) -> impl Iterator<Item = u32> {
        self.codes[column][places].iter().copied()
    }

    fn item(&self, place: usize) -> u32 {
        place as u32
    }
}

/// Numbers the keys of one file in order of first appearance. Index the smaller of two files, so that the
/// table stays in cache.
pub struct Index<'a> {
    key: &'a [usize],
    /// A hash table with linear probing. A slot holds a place in `hashes`, or 0 if it is free.
    slots: Vec<u32>,
    /// The hash being looked up, so that a free slot also ends the search; then the hash of each group.
    hashes: Vec<u64>,
    count: u32,
}

impl<'a> Index<'a> {
    /// Also gives the file's groups. A row with a missing value in its key is in none.
    pub fn new(file: &impl File, key: &'a [usize]) -> (Self, Groups) {
        let slots = vec![0; (file.count() * 3 / 2 + 2).next_power_of_two()];
        let mut index = Self { key, slots, hashes: vec![0; file.count() + 2], count: 0 };
        let groups = index.group(file, |_| true, true);
        (index, groups)
    }

    /// The groups of another file, under the same numbers. Only the `wanted` ones are sure to be complete.
    pub fn probe(&mut self, file: &impl File, wanted: impl ExactSizeIterator<Item = usize>) -> Groups {
        // A Bloom filter of one hash, with about 16 bits per group, spares most rows the table.
        let mut filter = vec![0_u64; (wanted.len() / 4).next_power_of_two()];
        let shift = 58 - filter.len().ilog2();
        for bit in wanted.map(|group| self.hashes[group + 1] >> shift) {
            filter[bit as usize / 64] |= 1 << (bit % 64);
        }
        let words = &filter[..];
        let passes = move |hash: u64| words[(hash >> shift) as usize / 64] >> ((hash >> shift) % 64) & 1 == 1;
        self.group(file, passes, false)
    }

    fn group(&mut self, file: &impl File, passes: impl Fn(u64) -> bool + Copy, insert: bool) -> Groups {
        let (mut members, mut batch) = (Vec::with_capacity(file.count()), [(0, 0); BATCH]);
        let (shift, mask) = (64 - self.slots.len().ilog2(), self.slots.len() - 1);
        for start in (0..file.count()).step_by(BATCH) {
            let count = hash_batch(file, self.key, start, passes, &mut batch);
            if self.slots.len() > CACHED_SLOTS {
                // In a loop that does nothing else, the cache misses overlap.
                let groups = batch[..count].iter().map(|&(hash, _)| self.slots[(hash >> shift) as usize]);
                black_box(groups.fold(0, |all, group| all ^ self.hashes[group as usize]));
            }
            for &(hash, item) in &batch[..count] {
                let mut at = (hash >> shift) as usize;
                self.hashes[0] = hash;
                while self.hashes[self.slots[at] as usize] != hash {
                    at = (at + 1) & mask;
                }
                if insert {
                    // Without a branch, as whether a key is new is hard to predict.
                    let new = u32::from(self.slots[at] == 0);
                    self.hashes[self.count as usize + 1] = hash;
                    self.count += new;
                    self.slots[at] |= new.wrapping_neg() & self.count;
                }
                members.extend(self.slots[at].checked_sub(1).map(|group| (group, item)));
            }
        }
        Groups::new(members.iter().copied(), self.count as usize)
    }
}

/// Lists, without a branch, the hash and item of each row from `start` that has a whole key and `passes`.
/// Returns their number.
#[multiversion(targets("x86_64+avx2+bmi2"))]
fn hash_batch<F: File, P: Fn(u64) -> bool>(
    file: &F,
    key: &[usize],
    start: usize,
    passes: P,
    batch: &mut [(u64, u32); BATCH],
) -> usize {
    let size = BATCH.min(file.count() - start);
    let (mut hashes, mut whole) = ([0; BATCH], [1_u32; BATCH]);
    for &column in key {
        for (at, code) in (0..size).zip(file.codes(column, start..start + size)) {
            hashes[at] = extend_hash(hashes[at], code);
            whole[at] &= u32::from(code != MISSING);
        }
    }
    let (mut passing, mut count) = ([0_u8; BATCH], 0);
    for at in 0..size {
        passing[count % BATCH] = at as u8;
        count += (whole[at] & u32::from(passes(hashes[at]))) as usize;
    }
    for (entry, at) in batch.iter_mut().zip(passing[..count].iter().map(|&at| usize::from(at))) {
        *entry = (hashes[at], file.item(start + at));
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_follow_first_appearance_in_the_indexed_file() {
        let records = Records { codes: &[7, 0, 3, 7, 3, 9, 0, 3], width: 1 };
        let (mut index, a) = Index::new(&(records, &[0, 1, 2, 3][..]), &[0]);
        let b = index.probe(&Columns::new(records, &[4, 5, 6, 7], &[0]), 0..2);
        assert_eq!([a.get(0), a.get(1), b.get(0), b.get(1)], [&[0, 3][..], &[2], &[], &[0, 3]]);
    }
}
