//! Deterministic linking: the pairs that agree on a key and have no rival on either file.

use crate::{
    blocking::{self, Blocks, Membership, Rule, Tile},
    compare::Field,
    records::{Pool, Records},
};

pub struct Key {
    /// Columns that must be equal.
    pub exact: Rule,
    /// Fields that must reach a level, as a field's number and the loosest level that agrees.
    pub tolerant: Vec<(usize, u8)>,
}

#[derive(Default)]
pub struct KeyMatches {
    pub a: Vec<u32>,
    pub b: Vec<u32>,
    /// All pairs that agree on the exact columns, with or without rivals.
    pub pairs: u64,
}

/// The pairs that agree on the key, where neither record agrees with any other of the other file.
pub fn unique_matches(records: Records, fields: &[Field], a: &[u32], b: &[u32], key: &Key) -> KeyMatches {
    let pool = Pool { a, b: Some(b) };
    let mut found = KeyMatches::default();
    let add = |found: &mut KeyMatches, a: u32, b: u32| {
        if blocking::covers(&key.exact, records.row(a), records.row(b)) {
            found.a.push(a);
            found.b.push(b);
        }
    };
    if key.tolerant.is_empty() {
        for ((count_a, a), (count_b, b)) in Membership::new(records, pool, &key.exact).tallies(pool) {
            found.pairs += u64::from(count_a) * u64::from(count_b);
            if count_a == 1 && count_b == 1 {
                add(&mut found, a, b);
            }
        }
        return found;
    }
    let mut scratches: Vec<_> = key.tolerant.iter().map(|&(field, _)| fields[field].scratch()).collect();
    let mut agree = |a: u32, b: u32| {
        let (a, b) = (records.row(a), records.row(b));
        let mut tests = key.tolerant.iter().zip(&mut scratches);
        tests.all(|(&(field, loosest), scratch)| fields[field].compare(a, b, scratch).0 <= loosest)
    };
    let complete =
        |&&row: &&u32| key.tolerant.iter().all(|&(field, _)| fields[field].is_present(records.row(row)));
    for block @ Tile { a: rows_a, b: rows_b, .. } in Blocks::new(records, pool, &key.exact).iter() {
        found.pairs += block.pairs();
        for &a in rows_a.iter().filter(complete) {
            if let Some(b) = only(rows_b, |b| agree(a, b))
                && only(rows_a, |rival| agree(rival, b)).is_some()
            {
                add(&mut found, a, b);
            }
        }
    }
    found
}

/// The one row that passes. Stopping at the second keeps large blocks cheap.
fn only(rows: &[u32], mut passes: impl FnMut(u32) -> bool) -> Option<u32> {
    let mut passing = rows.iter().copied().filter(|&row| passes(row));
    passing.next().filter(|_| passing.next().is_none())
}
