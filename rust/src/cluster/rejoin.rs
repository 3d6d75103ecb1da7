//! Makes clusters again from pairs that are already ranked, keeping apart what must stay apart.

use foldhash::HashMap;

use super::partition::Partition;
use crate::monitor::Halt;

/// Each pair inside a cluster, with the place of the given pair that brought its records together.
pub type Joined = (Vec<u32>, Vec<u32>, Vec<u32>);

/// Joins the groups of each pair in turn, unless they hold a `forbidden` pair or share one of their `places`.
pub fn rejoin(
    pairs: [&[u32]; 2],
    forbidden: [&[u32]; 2],
    places: Vec<u64>,
    limit: usize,
) -> Result<Joined, Halt> {
    let (mut partition, mut joined) = (Partition::new(places.len(), places), Joined::default());
    // By a group's first member, the records that it may not have.
    let mut barred = HashMap::<u32, Vec<u32>>::default();
    for (&a, &b) in forbidden[0].iter().zip(forbidden[1]) {
        barred.entry(a).or_default().push(b);
        barred.entry(b).or_default().push(a);
    }
    for ((&a, &b), place) in pairs[0].iter().zip(pairs[1]).zip(0..) {
        let [x, y] = [a, b].map(|row| partition.of(row));
        let [small, large] = if x.size < y.size { [x, y] } else { [y, x] };
        let bars = |rows: &Vec<u32>| rows.iter().any(|&row| partition.of(row) == large);
        if x == y || partition.clash(x, y) || barred.get(&small.first).is_some_and(bars) {
            continue;
        }
        if joined.0.len() + x.size as usize * y.size as usize > limit {
            return Err(Halt::TooManyKept(limit as u64));
        }
        for a in partition.members(x) {
            joined.extend(partition.members(y).map(|b| (a.min(b), a.max(b), place)));
        }
        partition.join(large, small);
        if let Some(rows) = barred.remove(&small.first) {
            barred.entry(large.first).or_default().extend(rows);
        }
    }
    Ok(joined)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_breaks_at_its_weakest_pair() {
        let found = rejoin([&[0, 2, 1], &[1, 3, 2]], [&[0], &[3]], vec![0; 4], 10).unwrap();
        assert_eq!(found, (vec![0, 2], vec![1, 3], vec![0, 1]));
    }

    #[test]
    fn a_unique_source_has_one_place() {
        let found = rejoin([&[0, 1, 0], &[2, 2, 3]], [&[], &[]], vec![1, 1, 0, 0], 10).unwrap();
        assert_eq!(found, (vec![0, 0, 2], vec![2, 3, 3], vec![0, 2, 2]));
    }
}
