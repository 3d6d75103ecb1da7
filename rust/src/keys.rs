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

/// The pairs that agree on the key, where neither record agrees with any other of the other file.
pub fn unique_matches(
    records: Records,
    fields: &[Field],
    a: &[u32],
    b: &[u32],
    key: &Key,
) -> (Vec<u32>, Vec<u32>) {
    let pool = Pool { a, b: Some(b) };
    let equal = |&(a, b): &(u32, u32)| blocking::covers(&key.exact, records.row(a), records.row(b));
    if key.tolerant.is_empty() {
        return Membership::new(records, pool, &key.exact, true).lone_pairs().filter(equal).unzip();
    }
    let mut scratches: Vec<_> = key.tolerant.iter().map(|&(field, _)| fields[field].scratch()).collect();
    let mut agree = |a: u32, b: u32| {
        let (a, b) = (records.row(a), records.row(b));
        let mut tests = key.tolerant.iter().zip(&mut scratches);
        tests.all(|(&(field, loosest), scratch)| fields[field].compare(a, b, scratch).0 <= loosest)
    };
    let complete =
        |&&row: &&u32| key.tolerant.iter().all(|&(field, _)| fields[field].is_present(records.row(row)));
    let columns: Rule = key.tolerant.iter().flat_map(|&(field, _)| fields[field].columns.clone()).collect();
    let hash =
        |row| columns.iter().fold(0, |key, &column| blocking::extend_key(key, records.row(row)[column]));
    let (mut values, mut found) = (Vec::new(), Vec::new());
    for Tile { a: rows_a, b: rows_b, .. } in Blocks::new(records, pool, &key.exact).iter() {
        values.clear();
        values.extend(rows_a.iter().filter(complete).map(|&a| (hash(a), a)));
        values.sort_unstable();
        // Rows with the same values are each other's rivals, so only the others need a search.
        for &(_, a) in values.chunk_by(|x, y| x.0 == y.0).filter(|same| same.len() == 1).flatten() {
            if let Some(b) = only(rows_b, |b| agree(a, b))
                && only(rows_a, |rival| agree(rival, b)).is_some()
            {
                found.push((a, b));
            }
        }
    }
    found.into_iter().filter(equal).unzip()
}

/// The one row that passes. Stopping at the second keeps large blocks cheap.
fn only(rows: &[u32], mut passes: impl FnMut(u32) -> bool) -> Option<u32> {
    let mut passing = rows.iter().copied().filter(|&row| passes(row));
    passing.next().filter(|_| passing.next().is_none())
}
