//! What two values must meet to reach a level of agreement.

use super::{
    spellings::{self, Positions, Spellings},
    tags::Tags,
    words::WordTest,
};

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Equal,
    /// Holds for any two values, so that a level's tags alone decide.
    Tagged,
    /// Each record has the other's value in the field's swap column, and the reverse.
    Swapped,
    Jaro(f64),
    JaroWinkler(f64),
    Levenshtein(usize),
    DamerauLevenshtein(usize),
    Jaccard(f64),
    Slip,
    Cosine(f64),
    Words(WordTest),
    Within(f64),
    WithinShare(f64),
    Difference(f64),
    PercentageDifference(f64),
    Distance(f64),
    DateSlip,
    DateParts,
}

impl Test {
    pub fn reads_letters(&self) -> bool {
        matches!(
            self,
            Self::Jaro(_)
                | Self::JaroWinkler(_)
                | Self::Levenshtein(_)
                | Self::DamerauLevenshtein(_)
                | Self::Jaccard(_)
                | Self::Slip
                | Self::Swapped
        )
    }

    #[inline(always)]
    pub fn passes_letters(&self, s: &[u32], t: &[u32], positions: &mut Positions) -> bool {
        match *self {
            Self::Jaro(least) => spellings::jaro(s, t, positions) >= least,
            Self::JaroWinkler(least) => spellings::jaro_winkler(s, t, positions) >= least,
            Self::Levenshtein(most) => spellings::levenshtein(s, t, positions) <= most,
            Self::DamerauLevenshtein(most) => spellings::damerau_levenshtein(s, t) <= most,
            Self::Jaccard(least) => spellings::jaccard(s, t) >= least,
            Self::Slip => s.len().min(t.len()) >= SHORTEST_SLIP && spellings::one_edit_apart(s, t),
            _ => false,
        }
    }

    pub fn reads_date(&self) -> bool {
        matches!(self, Self::DateSlip | Self::DateParts)
    }
}

/// Shorter codes are one edit apart too often for it to mean a slip.
pub const SHORTEST_SLIP: usize = 4;

/// Equal values reach every level.
pub struct Level {
    pub test: Test,
    /// One piece of each value, such as an email's user name, to test in place of the whole.
    pub part: Option<Spellings>,
    /// If given, the values must also meet in these.
    pub tags: Option<Tags>,
}
