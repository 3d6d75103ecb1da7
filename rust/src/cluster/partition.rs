//! Records in disjoint groups that can be joined.

/// Each group is a chain of its members, which joining never reorders: a group as it once was stays a run
/// of the chain that holds it.
#[derive(Clone)]
pub struct Partition {
    group: Vec<u32>,
    next: Vec<u32>,
    /// By a group's first member: its last member and its size.
    last: Vec<u32>,
    size: Vec<u32>,
}

/// The members of a group at one time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Run {
    pub first: u32,
    pub size: u32,
}

impl Partition {
    pub fn new(rows: usize) -> Self {
        let own: Vec<u32> = (0..rows as u32).collect();
        Self { group: own.clone(), next: own.clone(), last: own, size: vec![1; rows] }
    }

    pub fn of(&self, row: u32) -> Run {
        let first = self.group[row as usize];
        Run { first, size: self.size[first as usize] }
    }

    pub fn members(&self, run: Run) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(Some(run.first), |&row| Some(self.next[row as usize])).take(run.size as usize)
    }

    /// Joins two different groups, relabelling the smaller.
    pub fn join(&mut self, x: Run, y: Run) {
        let (large, small) = if x.size >= y.size { (x, y) } else { (y, x) };
        let mut row = small.first;
        for _ in 0..small.size {
            self.group[row as usize] = large.first;
            row = self.next[row as usize];
        }
        let head = large.first as usize;
        self.next[self.last[head] as usize] = small.first;
        self.last[head] = self.last[small.first as usize];
        self.size[head] += small.size;
    }

    pub fn groups(&self) -> impl Iterator<Item = Run> {
        (0..self.group.len() as u32)
            .map(|row| (row, self.of(row)))
            .filter(|(row, run)| run.first == *row)
            .map(|x| x.1)
    }
}

/// The connected component of each row, numbered in order of first appearance.
pub fn components(rows: usize, a: &[u32], b: &[u32]) -> Vec<u32> {
    let mut partition = Partition::new(rows);
    for (&a, &b) in a.iter().zip(b) {
        let (x, y) = (partition.of(a), partition.of(b));
        if x.first != y.first {
            partition.join(x, y);
        }
    }
    let (mut numbers, mut count) = (vec![None; rows], 0..);
    let mut number =
        |group: u32| *numbers[group as usize].get_or_insert_with(|| count.next().unwrap_or_default());
    partition.group.iter().map(|&group| number(group)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_follow_chains() {
        assert_eq!(components(6, &[5, 1, 3], &[3, 4, 0]), [0, 1, 2, 0, 1, 0]);
    }
}
