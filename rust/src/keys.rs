//! Deterministic linking: the pairs that agree on a key and have no rival on either file.

use rayon::prelude::*;

use crate::{
    blocking::Rule,
    compare::{Field, Scratch},
    grouping::{self, Columns, Groups, Index},
    records::{MISSING, Records},
};

pub struct Key {
    /// Columns that must be equal.
    pub exact: Rule,
    /// Fields that must reach a level, as a field's number and the loosest level that agrees.
    pub tolerant: Vec<(usize, u8)>,
}

impl Key {
    fn tolerant_columns(&self, fields: &[Field]) -> Rule {
        self.tolerant.iter().flat_map(|&(field, _)| fields[field].layout.columns.clone()).collect()
    }
}

/// Per key: the pairs that agree on it, where neither record agrees with any other of the other file.
pub fn unique_matches(
    records: Records,
    fields: &[Field],
    a: &[u32],
    b: &[u32],
    keys: &[Key],
) -> Vec<(Vec<u32>, Vec<u32>)> {
    // The first file is indexed, so it should be the smaller.
    if b.len() < a.len() {
        return unique_matches(records, fields, b, a, keys).into_iter().map(|(b, a)| (a, b)).collect();
    }
    let used: Rule =
        keys.iter().flat_map(|key| [key.exact.clone(), key.tolerant_columns(fields)]).flatten().collect();
    let (a, b) = (Columns::new(records, a, &used), Columns::new(records, b, &used));
    keys.par_iter().with_max_len(1).map(|key| match_key(records, fields, &a, &b, key)).collect()
}

fn match_key(
    records: Records,
    fields: &[Field],
    a: &Columns,
    b: &Columns,
    key: &Key,
) -> (Vec<u32>, Vec<u32>) {
    let (mut index, in_a) = Index::new(a, &key.exact);
    let tolerant = key.tolerant_columns(fields);
    let mut candidates = candidates(a, &tolerant, &in_a);
    // A record without a value agrees with none, and would search its whole block in vain.
    for &(field, _) in &key.tolerant {
        let columns = &fields[field].layout.columns;
        candidates.retain(|&(_, x)| columns.iter().any(|&column| a.codes[column][x as usize] != MISSING));
    }
    if candidates.is_empty() {
        return Default::default();
    }
    let in_b = index.probe(b, candidates.iter().map(|&(block, _)| block as usize));

    let mut tolerance = Tolerance::new(fields, key, &tolerant, records.width);
    let mut found = Vec::new();
    for candidates in candidates.chunk_by(|x, y| x.0 == y.0) {
        let block = candidates[0].0 as usize;
        let mut link = |x: u32, y: u32| found.push((a.rows[x as usize], b.rows[y as usize]));
        let (block_a, block_b) = (in_a.get(block), in_b.get(block));
        if tolerant.is_empty() {
            if let &[y] = block_b {
                link(block_a[0], y);
            }
            continue;
        }
        for &(_, x) in candidates {
            if let Some(y) = tolerance.only_partner(a, x, b, block_b)
                && (block_a.len() == 1 || tolerance.only_partner(b, y, a, block_a).is_some())
            {
                link(x, y);
            }
        }
    }
    found.into_iter().filter(|&(a, b)| grouping::agree(&key.exact, records.row(a), records.row(b))).unzip()
}

/// The block and place of each record whose values no other shares. The rest are each other's rivals.
fn candidates(file: &Columns, tolerant: &[usize], blocks: &Groups) -> Vec<(u32, u32)> {
    let codes = |place: u32| tolerant.iter().map(move |&column| file.codes[column][place as usize]);
    let (mut values, mut found) = (Vec::new(), Vec::new());
    for block in 0..blocks.count() as u32 {
        match blocks.get(block as usize) {
            &[place] => found.push((block, place)),
            _ if tolerant.is_empty() => {}
            places => {
                values.clear();
                values
                    .extend(places.iter().map(|&place| (codes(place).fold(0, grouping::extend_hash), place)));
                values.sort_unstable_by_key(|&(hash, _)| hash);
                let alone = values.chunk_by(|x, y| x.0 == y.0).filter(|same| same.len() == 1);
                found.extend(alone.map(|same| (block, same[0].1)));
            }
        }
    }
    found
}

/// The parts of a key that need not be equal.
struct Tolerance<'a> {
    tests: Vec<(&'a Field, u8, Scratch)>,
    columns: &'a [usize],
    pair: [Vec<u32>; 2],
    /// With one column, whether two low codes agree, once they have been compared.
    known: Vec<[Option<bool>; LOW_CODES]>,
}

const LOW_CODES: usize = 256;

impl<'a> Tolerance<'a> {
    fn new(fields: &'a [Field], key: &Key, columns: &'a [usize], width: usize) -> Self {
        let test = |&(field, loosest): &(usize, u8)| (&fields[field], loosest, fields[field].scratch());
        Self {
            tests: key.tolerant.iter().map(test).collect(),
            columns,
            pair: [vec![MISSING; width], vec![MISSING; width]],
            known: vec![[None; LOW_CODES]; if columns.len() == 1 { LOW_CODES } else { 0 }],
        }
    }

    /// The one record of a block that agrees. Stopping at the second keeps large blocks cheap.
    fn only_partner(&mut self, own: &Columns, x: u32, other: &Columns, block: &[u32]) -> Option<u32> {
        let Self { tests, columns, pair: [first, second], known } = self;
        let mut known = known.get_mut(own.codes[columns[0]][x as usize] as usize);
        let codes = &other.codes[columns[0]][..];
        let mut compare = |y: u32| {
            for &column in *columns {
                (first[column], second[column]) =
                    (own.codes[column][x as usize], other.codes[column][y as usize]);
            }
            tests
                .iter_mut()
                .all(|(field, loosest, scratch)| field.compare(first, second, scratch).level <= *loosest)
        };
        let (mut partners, mut partner) = (0, 0);
        // Counting in runs, with no branch on the outcome, lets the cache misses overlap.
        for run in block.chunks(16) {
            for &y in run {
                let agrees = match known.as_mut().and_then(|known| known.get_mut(codes[y as usize] as usize))
                {
                    Some(agrees) => *agrees.get_or_insert_with(|| compare(y)),
                    None => compare(y),
                };
                partners += u32::from(agrees);
                partner |= y * u32::from(agrees);
            }
            if partners > 1 {
                break;
            }
        }
        (partners == 1).then_some(partner)
    }
}
