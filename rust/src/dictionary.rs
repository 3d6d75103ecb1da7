//! Turns text into integers: dictionary codes for values, and an order for ids.

use std::hash::Hash;

use foldhash::HashMap;
use rayon::prelude::*;

use crate::{hash, records::MISSING};

/// A code for each value, from 1 in order of first appearance, and the row where each first appears.
pub fn encode<T: Hash + Eq>(values: impl Iterator<Item = Option<T>>) -> (Vec<u32>, Vec<u32>) {
    let mut known = HashMap::<T, u32>::default();
    let mut first_rows = Vec::new();
    let codes = values
        .zip(0..)
        .map(|(value, row)| {
            value.map_or(MISSING, |value| {
                *known.entry(value).or_insert_with(|| {
                    first_rows.push(row);
                    first_rows.len() as u32
                })
            })
        })
        .collect();
    (codes, first_rows)
}

/// Rows in a pseudo-random order that depends on the seed and the ids alone, or two rows that share an id.
pub fn order_ids(ids: &[&str], seed: u64) -> Result<Vec<u32>, (u32, u32)> {
    let mut keyed: Vec<u64> =
        ids.par_iter().enumerate().map(|(row, id)| hash::of_text(seed, id) << 32 | row as u64).collect();
    keyed.par_sort_unstable();
    let id = |key: &u64| ids[*key as u32 as usize];
    for collision in keyed.chunk_by_mut(|x, y| x >> 32 == y >> 32).filter(|run| run.len() > 1) {
        collision.sort_by_key(id);
        if let Some(twice) = collision.windows(2).find(|two| id(&two[0]) == id(&two[1])) {
            return Err((twice[0] as u32, twice[1] as u32));
        }
    }
    Ok(keyed.into_iter().map(|key| key as u32).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_follow_first_appearance() {
        let values = [Some("b"), None, Some("a"), Some("b")];
        assert_eq!(encode(values.into_iter()), (vec![1, 0, 2, 1], vec![0, 2]));
    }

    #[test]
    fn order_ignores_row_position() {
        let ids = ["x", "y", "z", "w"];
        let reversed = ["w", "z", "y", "x"];
        let sorted = |ids: [&'static str; 4]| -> Vec<_> {
            order_ids(&ids, 7).unwrap().into_iter().map(|row| ids[row as usize]).collect()
        };
        assert_eq!(sorted(ids), sorted(reversed));
    }

    #[test]
    fn a_repeated_id_gives_its_rows() {
        assert_eq!(order_ids(&["x", "y", "x"], 7), Err((0, 2)));
    }
}
