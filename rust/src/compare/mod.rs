//! Compares one field of two records and says which level of agreement they reach.

pub mod dates;
pub mod screen;
pub mod spellings;
pub mod trigrams;

use self::{
    screen::{Screen, Sketch},
    spellings::{Positions, Spellings},
    trigrams::{Dense, Trigrams},
};
use crate::records::MISSING;

/// What a pair must meet to reach a level. Equal values meet every test.
#[derive(Clone, Copy, Debug)]
pub enum Test {
    Equal,
    Jaro(f64),
    JaroWinkler(f64),
    Levenshtein(usize),
    DamerauLevenshtein(usize),
    Cosine(f64),
    Within(f64),
    WithinShare(f64),
    Difference(f64),
    PercentageDifference(f64),
    Jaccard(f64),
    DateSlip,
    DateParts,
    /// The parts of two values pass the test of the field's `Part` with this number.
    Part(usize),
}

impl Test {
    fn reads_letters(&self) -> bool {
        matches!(
            self,
            Self::Jaro(_)
                | Self::JaroWinkler(_)
                | Self::Levenshtein(_)
                | Self::DamerauLevenshtein(_)
                | Self::Jaccard(_)
        )
    }

    #[inline(always)]
    fn passes_letters(&self, s: &[u32], t: &[u32], positions: &mut Positions) -> bool {
        match *self {
            Self::Jaro(least) => spellings::jaro(s, t, positions) >= least,
            Self::JaroWinkler(least) => spellings::jaro_winkler(s, t, positions) >= least,
            Self::Levenshtein(most) => spellings::levenshtein(s, t, positions) <= most,
            Self::DamerauLevenshtein(most) => spellings::damerau_levenshtein(s, t) <= most,
            Self::Jaccard(least) => spellings::jaccard(s, t) >= least,
            _ => false,
        }
    }

    fn reads_date(&self) -> bool {
        matches!(self, Self::DateSlip | Self::DateParts)
    }
}

/// One piece of each value, such as an email's user name, and a test of spelling for it.
pub struct Part {
    test: Test,
    spellings: Spellings,
}

impl Part {
    /// `values` is aligned with the field's dictionary, and empty where a value has no such piece.
    pub fn new(test: Test, values: &[&str]) -> Self {
        Self { test, spellings: Spellings::new(std::iter::once("").chain(values.iter().copied())) }
    }

    fn passes(&self, x: usize, y: usize, positions: &mut Positions) -> bool {
        let (s, t) = (self.spellings.get(x), self.spellings.get(y));
        !s.is_empty() && !t.is_empty() && (s == t || self.test.passes_letters(s, t, positions))
    }
}

/// A field's levels are its tests in order, then "different", "one missing" and "both missing".
pub struct Field {
    /// The field's own column, then others in which its value may turn up. They share one dictionary.
    pub columns: Vec<usize>,
    tests: Vec<Test>,
    pub screen: Screen,
    pub sketches: Vec<Sketch>,
    spellings: Spellings,
    trigrams: Trigrams,
    dates: Vec<u32>,
    numbers: Vec<f64>,
    parts: Vec<Part>,
}

/// A thread's working space for one field.
pub struct Scratch {
    positions: Positions,
    dense: Dense,
}

impl Field {
    /// `values` and `numbers` hold the dictionary, from code 1. `numbers` may be empty if no test reads it.
    pub fn new(columns: Vec<usize>, tests: Vec<Test>, values: &[&str], numbers: &[f64]) -> Self {
        let values_if = |reads: fn(&Test) -> bool| {
            let needed = if tests.iter().any(reads) { values } else { &[] };
            std::iter::once("").chain(needed.iter().copied())
        };
        let spellings = Spellings::new(values_if(Test::reads_letters));
        let trigrams = Trigrams::new(values_if(|test| matches!(test, Test::Cosine(_))));
        let dates: Vec<u32> = values_if(Test::reads_date).map(dates::pack).collect();
        let screen = Screen::new(&tests);
        let sketches = match screen {
            Screen::Letters(_) => {
                (0..=values.len()).map(|code| Sketch::of_letters(spellings.get(code))).collect()
            }
            Screen::Date => dates.iter().copied().map(Sketch::of_date).collect(),
            Screen::Never | Screen::Always => Vec::new(),
        };
        let numbers = std::iter::once(f64::NAN).chain(numbers.iter().copied()).collect();
        Self { columns, tests, screen, sketches, spellings, trigrams, dates, numbers, parts: Vec::new() }
    }

    pub fn with_parts(self, parts: Vec<Part>) -> Self {
        Self { parts, ..self }
    }

    pub fn scratch(&self) -> Scratch {
        let alphabets = self.parts.iter().map(|part| part.spellings.alphabet());
        let alphabet = alphabets.fold(self.spellings.alphabet(), usize::max);
        Scratch { positions: Positions::new(alphabet), dense: Dense::default() }
    }

    #[inline]
    pub fn different(&self) -> u8 {
        self.tests.len() as u8
    }

    pub fn starts_with_equal(&self) -> bool {
        matches!(self.tests.first(), Some(Test::Equal))
    }

    pub fn level_count(&self) -> usize {
        self.tests.len() + 3
    }

    /// The level of two records, and the code they share, which is `MISSING` if they share none.
    #[inline(always)]
    pub fn compare(&self, a: &[u32], b: &[u32], scratch: &mut Scratch) -> (u8, u32) {
        let own = self.columns[0];
        let mut best = self.compare_codes(a[own], b[own], scratch);
        // Never one other column against another: where names may be swapped, two surnames are no first name.
        for &other in &self.columns[1..] {
            for (x, y) in [(a[own], b[other]), (a[other], b[own])] {
                let crossed = self.compare_codes(x, y, scratch);
                if crossed.0 < best.0.min(self.different()) {
                    best = crossed;
                }
            }
        }
        best
    }

    #[inline(always)]
    fn compare_codes(&self, x: u32, y: u32, scratch: &mut Scratch) -> (u8, u32) {
        match (x, y) {
            (MISSING, MISSING) => (self.different() + 2, MISSING),
            (MISSING, _) | (_, MISSING) => (self.different() + 1, MISSING),
            _ if x == y => (0, x),
            _ => (self.near_level(x as usize, y as usize, scratch), MISSING),
        }
    }

    fn near_level(&self, x: usize, y: usize, scratch: &mut Scratch) -> u8 {
        // Tolerances such as 0.1 have no exact binary form.
        const SLACK: f64 = 1.0 + 1e-9;
        let Scratch { positions, dense } = scratch;
        let letters = |code| self.spellings.get(code);
        let gap = || (self.numbers[x] - self.numbers[y]).abs();
        let (mut winkler, mut cosine) = (None, None);
        let passes = |test: &Test| match *test {
            Test::Equal => false,
            Test::JaroWinkler(least) => {
                *winkler.get_or_insert_with(|| spellings::jaro_winkler(letters(x), letters(y), positions))
                    >= least
            }
            Test::Jaro(_) | Test::Levenshtein(_) | Test::DamerauLevenshtein(_) | Test::Jaccard(_) => {
                test.passes_letters(letters(x), letters(y), positions)
            }
            Test::Part(part) => self.parts[part].passes(x, y, positions),
            Test::Difference(most) => gap() <= most,
            Test::PercentageDifference(limit) => gap() / self.numbers[x].max(self.numbers[y]) < limit,
            Test::Cosine(least) => *cosine.get_or_insert_with(|| self.trigrams.cosine(x, y, dense)) >= least,
            Test::Within(most) => gap() <= most * SLACK,
            Test::WithinShare(share) => {
                gap() <= share * self.numbers[x].abs().max(self.numbers[y].abs()) * SLACK
            }
            Test::DateSlip => dates::one_slip_apart(self.dates[x], self.dates[y]),
            Test::DateParts => dates::two_parts_agree(self.dates[x], self.dates[y]),
        };
        self.tests.iter().position(passes).map_or(self.different(), |level| level as u8)
    }
}

/// The weight that each outcome of one field adds to a pair.
pub struct Weights {
    pub levels: Vec<f32>,
    /// Per code, from `MISSING`: what agreeing on that value adds beyond the first level's weight.
    pub rarity: Vec<f32>,
}

/// The levels of all fields as one number, the last field lowest. Callers check that it fits.
pub type Pattern = u128;

#[inline]
pub fn pack(fields: &[Field], levels: &[u8]) -> Pattern {
    fields
        .iter()
        .zip(levels)
        .fold(0, |pattern, (field, &level)| pattern * field.level_count() as Pattern + Pattern::from(level))
}

/// The levels of each pattern, one pattern after another.
pub fn unpack(fields: &[Field], patterns: &[Pattern]) -> Vec<u8> {
    let mut levels = vec![0; patterns.len() * fields.len()];
    for (row, &(mut pattern)) in levels.chunks_mut(fields.len().max(1)).zip(patterns) {
        for (level, field) in row.iter_mut().zip(fields).rev() {
            *level = (pattern % field.level_count() as Pattern) as u8;
            pattern /= field.level_count() as Pattern;
        }
    }
    levels
}
