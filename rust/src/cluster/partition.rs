//! Records in disjoint groups that can be joined and listed.

use crate::union_find::UnionFind;

/// Each group is a chain of its members, which joining never reorders: a group as it once was stays a run
/// of the chain that holds it.
pub struct Partition {
    sets: UnionFind,
    next: Vec<u32>,
    /// By root: the group and its last member.
    chains: Vec<(Run, u32)>,
    /// By root, a bit for each unique source that the group has a record of. Empty if there are none.
    unique: Vec<u64>,
}

/// The members of a group at one time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Run {
    pub first: u32,
    pub size: u32,
}

impl Partition {
    pub fn new(rows: usize, unique: Vec<u64>) -> Self {
        let chains = (0..rows as u32).map(|row| (Run { first: row, size: 1 }, row)).collect();
        Self { sets: UnionFind::new(rows), next: vec![0; rows], chains, unique }
    }

    pub fn of(&self, row: u32) -> Run {
        self.chains[self.sets.root(row) as usize].0
    }

    pub fn members(&self, run: Run) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(Some(run.first), |&row| Some(self.next[row as usize])).take(run.size as usize)
    }

    /// Whether both groups have a record of one unique source, and so cannot be one unit.
    pub fn clash(&self, x: Run, y: Run) -> bool {
        self.sources(x) & self.sources(y) != 0
    }

    pub fn sources(&self, run: Run) -> u64 {
        if self.unique.is_empty() { 0 } else { self.unique[self.sets.root(run.first) as usize] }
    }

    /// Joins two different groups, the larger first.
    pub fn join(&mut self, x: Run, y: Run) {
        let (large, small) = if x.size >= y.size { (x, y) } else { (y, x) };
        let [middle, last] = [large, small].map(|run| self.chains[self.sets.root(run.first) as usize].1);
        self.next[middle as usize] = small.first;
        let sources = self.sources(x) | self.sources(y);
        let root = self.sets.join(x.first, y.first);
        if sources != 0 {
            self.unique[root as usize] = sources;
        }
        self.chains[root as usize] = (Run { first: large.first, size: x.size + y.size }, last);
    }
}
