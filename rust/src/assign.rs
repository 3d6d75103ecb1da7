//! Chooses links from weighted pairs so that a record is used at most once.

use rayon::prelude::*;

use crate::{beliefs::Exclusive, hash};

/// Takes pairs from the highest weight down, skipping those that would reuse a record. Ties are settled by a
/// hash of the seed and the pair. `a` and `b` number their own files. Returns pair indexes, best first.
pub fn greedy(a: &[u32], b: &[u32], weights: &[f64], exclusive: Exclusive, seed: u64) -> Vec<u32> {
    let sort_key = |e: usize| {
        // Flips the bits so that integer order is descending float order. Adding zero turns -0 into 0.
        let bits = (weights[e] + 0.0).to_bits();
        let descending = if bits >> 63 == 0 { !bits ^ 1 << 63 } else { bits };
        u128::from(descending) << 64 | u128::from(hash::of_pair(seed, a[e], b[e]) << 32) | e as u128
    };
    let mut order: Vec<u128> = (0..a.len()).into_par_iter().map(sort_key).collect();
    order.par_sort_unstable();
    let unused = |rows: &[u32]| vec![false; rows.iter().max().map_or(0, |&last| last as usize + 1)];
    let (mut used_a, mut used_b) = (unused(a), unused(b));
    let take = |&e: &u32| {
        let (i, j) = (a[e as usize] as usize, b[e as usize] as usize);
        let free = !used_a[i] && !used_b[j];
        used_a[i] |= free && exclusive.a;
        used_b[j] |= free && exclusive.b;
        free
    };
    order.into_iter().map(|key| key as u32).filter(take).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greedy_takes_the_best_pair_first() {
        let both = Exclusive { a: true, b: true };
        assert_eq!(greedy(&[0, 0, 1, 1], &[0, 1, 0, 1], &[0.95, 0.94, 0.93, 0.01], both, 1), [0, 3]);
        assert_eq!(greedy(&[0, 1, 2], &[0, 1, 2], &[-2.0, 1.0, -1.0], both, 1), [1, 2, 0]);
    }
}
