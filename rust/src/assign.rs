//! Chooses links from weighted pairs so that a record is used at most once.

use std::{cmp::Reverse, collections::BinaryHeap};

use rayon::prelude::*;

use crate::{grouping::Groups, hash};

/// Which records may have only one partner.
#[derive(Clone, Copy)]
pub struct Exclusive {
    pub a: bool,
    pub b: bool,
}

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
    let (mut used_a, mut used_b) = (vec![false; span(a)], vec![false; span(b)]);
    let take = |&e: &u32| {
        let (i, j) = (a[e as usize] as usize, b[e as usize] as usize);
        let free = !used_a[i] && !used_b[j];
        used_a[i] |= free && exclusive.a;
        used_b[j] |= free && exclusive.b;
        free
    };
    order.into_iter().map(|key| key as u32).filter(take).collect()
}

fn span(rows: &[u32]) -> usize {
    rows.iter().max().map_or(0, |&last| last as usize + 1)
}

/// The one-to-one pairs with the largest total gain, as pair indexes in no particular order.
///
/// Rows of `a` enter one at a time, each by the cheapest chain of reassignments (Dijkstra's algorithm on
/// gains less prices). A chain ends at a free `b` or by leaving some `a` unlinked. A search touches only the
/// pairs that it reaches, so separate groups of records cost nothing to each other.
pub fn optimal(a: &[u32], b: &[u32], gains: &[f64]) -> Vec<u32> {
    const NONE: u32 = u32::MAX;
    let pairs_of = Groups::new(a.iter().copied().zip(0..), span(a));
    let (mut held_by_a, mut held_by_b) = (vec![NONE; span(a)], vec![NONE; span(b)]);
    let mut price = vec![0.0; span(b)];
    // Per `b`, in the current search: the least loss of a chain that takes it, and that chain's last pair.
    let (mut loss, mut via) = (vec![f64::INFINITY; span(b)], vec![NONE; span(b)]);
    let (mut reached, mut queue) = (Vec::new(), BinaryHeap::new());
    for start in 0..span(a) {
        let profit = |e: u32, price: &[f64]| gains[e as usize] - price[b[e as usize] as usize];
        let best = pairs_of.get(start).iter().map(|&e| profit(e, &price)).fold(0.0, f64::max);
        // The row that is being displaced, the loss so far, and the profit that it gives up.
        let (mut row, mut so_far, mut given_up) = (start, 0.0, best);
        let (mut least, mut unlinked) = (f64::INFINITY, start);
        let mut free_b = loop {
            if so_far + given_up < least {
                (least, unlinked) = (so_far + given_up, row);
            }
            for &e in pairs_of.get(row) {
                let (j, total) = (b[e as usize] as usize, so_far + (given_up - profit(e, &price)).max(0.0));
                if total < loss[j] && total < least {
                    (loss[j], via[j]) = (total, e);
                    reached.push(j);
                    // The bits of a non-negative float sort as it does. Among ties, a free `b` ends the search.
                    queue.push(Reverse((total.to_bits(), held_by_b[j] != NONE, j)));
                }
            }
            let next =
                std::iter::from_fn(|| queue.pop()).find(|Reverse((bits, _, j))| *bits == loss[*j].to_bits());
            match next {
                Some(Reverse((_, false, j))) if loss[j] < least => {
                    least = loss[j];
                    break Some(j);
                }
                Some(Reverse((_, true, j))) if loss[j] < least => {
                    let held = held_by_b[j];
                    (row, so_far, given_up) =
                        (a[held as usize] as usize, loss[j], profit(held, &price).max(0.0));
                }
                _ => {
                    let released = std::mem::replace(&mut held_by_a[unlinked], NONE);
                    break b.get(released as usize).map(|&j| j as usize);
                }
            }
        };
        while let Some(j) = free_b {
            held_by_b[j] = via[j];
            let released = std::mem::replace(&mut held_by_a[a[via[j] as usize] as usize], via[j]);
            free_b = b.get(released as usize).map(|&j| j as usize);
        }
        for j in reached.drain(..) {
            price[j] += (least - std::mem::replace(&mut loss[j], f64::INFINITY)).max(0.0);
        }
        queue.clear();
    }
    held_by_a.into_iter().filter(|&e| e != NONE).collect()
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

    #[test]
    fn optimal_takes_the_best_total() {
        assert_eq!(optimal(&[0, 0, 1, 1], &[0, 1, 0, 1], &[0.95, 0.94, 0.93, 0.01]), [1, 2]);
    }
}
