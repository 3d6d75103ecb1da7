//! Connected components by union-find.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Each row's parent. Threads can join rows at once: a parent is never above its child, so each root is the
/// lowest row of its component whatever the order of joining.
pub struct UnionFind(Vec<AtomicU32>);

impl UnionFind {
    pub fn new(rows: usize) -> Self {
        Self((0..rows as u32).map(AtomicU32::new).collect())
    }

    pub fn root(&self, mut row: u32) -> u32 {
        loop {
            let parent = self.0[row as usize].load(Relaxed);
            let above = self.0[parent as usize].load(Relaxed);
            if above == parent {
                return parent;
            }
            self.0[row as usize].store(above, Relaxed);
            row = above;
        }
    }

    /// Returns the root that the two now share.
    pub fn join(&self, mut a: u32, mut b: u32) -> u32 {
        loop {
            (a, b) = (self.root(a), self.root(b));
            let (low, high) = (a.min(b), a.max(b));
            if a == b || self.0[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
                return low;
            }
        }
    }

    pub fn roots(&self) -> Vec<u32> {
        (0..self.0.len() as u32).map(|row| self.root(row)).collect()
    }
}

/// The connected component of each row, numbered in order of first appearance.
pub fn components(rows: usize, a: &[u32], b: &[u32]) -> Vec<u32> {
    let sets = UnionFind::new(rows);
    for (&a, &b) in a.iter().zip(b) {
        sets.join(a, b);
    }
    let (mut numbers, mut count) = (sets.roots(), 0);
    for row in 0..rows {
        let root = numbers[row] as usize;
        numbers[row] = if root == row { count } else { numbers[root] };
        count += u32::from(root == row);
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_follow_chains() {
        assert_eq!(components(6, &[5, 1, 3], &[3, 4, 0]), [0, 1, 2, 0, 1, 0]);
    }
}
