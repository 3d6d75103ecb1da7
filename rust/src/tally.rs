//! Counts the comparison patterns of a scan. Memory follows the patterns, not the pairs.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

use crate::{
    compare::{self, Field, Pattern},
    monitor::{Halt, Monitor},
    scan::{Pair, Scan, Sink},
};

type Counts = HashMap<Pattern, u64>;

/// The counts of one task, which join the total when it ends.
struct Tally<'a> {
    fields: &'a [Field],
    own: Counts,
    total: &'a Mutex<Counts>,
}

impl Sink for Tally<'_> {
    #[inline]
    fn visit(&mut self, pair: Pair) {
        *self.own.entry(compare::pack(self.fields, pair.levels)).or_default() += 1;
    }

    fn finish(&mut self) -> Result<(), Halt> {
        let mut total = self.total.lock().unwrap_or_else(PoisonError::into_inner);
        for (pattern, count) in std::mem::take(&mut self.own) {
            *total.entry(pattern).or_default() += count;
        }
        Ok(())
    }
}

/// The patterns that occur, in ascending order, and how many pairs have each.
pub fn patterns(scan: &Scan, monitor: &Monitor) -> Result<(Vec<Pattern>, Vec<u64>), Halt> {
    let total = Mutex::default();
    scan.run(|| Tally { fields: scan.fields, own: Counts::default(), total: &total }, monitor)?;
    let mut counts: Vec<_> = total.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter().collect();
    counts.sort_unstable();
    Ok(counts.into_iter().unzip())
}
