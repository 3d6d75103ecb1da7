//! Compares one field of two records and says which level of agreement they reach.

pub mod dates;
pub mod flowchart;
pub mod level;
pub mod screen;
pub mod spellings;
pub mod tags;
pub mod trigrams;
pub mod words;

use self::{
    flowchart::Flowchart,
    level::{Level, SHORTEST_SLIP, Test},
    screen::{Screen, Sketch},
    spellings::{Positions, Spellings},
    trigrams::{Dense, Rarities, Trigrams},
    words::Words,
};
use crate::records::MISSING;

/// How alike the second word of a swap must be, if the first is equal.
const SWAPPED_WORD: Test = Test::JaroWinkler(0.85);

/// Where a field's values are. All these columns share one dictionary.
pub struct Layout {
    /// The field's own column, then others in which its value may turn up.
    pub columns: Vec<usize>,
    /// Whether they are the elements of a list, of which none is more the field's own than another.
    pub listed: bool,
    /// The column of a field that may have changed places with this one.
    pub swap: Option<usize>,
}

impl Layout {
    /// Whether two of the columns, by their places, are compared. Two former surnames are no surname.
    #[inline(always)]
    pub fn crosses(&self, i: usize, j: usize) -> bool {
        i + j > 0 && (self.listed || i == 0 || j == 0)
    }
}

/// The values of a field, from code 1. Whatever no level reads may be empty.
pub struct Dictionary<'a> {
    pub values: &'a [&'a str],
    /// One for each value, dates as days; or three for each place, in metres; or a flowchart's table.
    pub numbers: &'a [f64],
    pub nicknames: &'a [(String, String)],
    pub trigrams: Option<&'a Rarities>,
}

/// After its own levels, a field has "different", "one missing" and "both missing".
pub struct Field {
    pub layout: Layout,
    levels: Vec<Level>,
    pub screen: Screen,
    /// Per code, or empty if no screen reads them.
    pub sketches: Vec<Sketch>,
    spellings: Spellings,
    trigrams: Trigrams,
    words: Words,
    dates: Vec<u32>,
    numbers: Vec<f64>,
    /// If given, it decides the level.
    flowchart: Option<Flowchart>,
}

/// A thread's working space for one field.
pub struct Scratch {
    positions: Positions,
    dense: Dense,
}

/// The level that two records reach, and the codes by which they do.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub level: u8,
    pub codes: (u32, u32),
    /// Where the level's own rarities start in `Weights::rarity`, or 0 if it has none.
    pub table: usize,
}

impl Field {
    pub fn new(layout: Layout, levels: Vec<Level>, dictionary: Dictionary) -> Self {
        if Flowchart::starts(&levels) {
            let chart = Flowchart::new(levels, dictionary.numbers, dictionary.values.len() + 1);
            let open = chart.weighed.iter().map(|_| Level { test: Test::Tagged, part: None, tags: None });
            let unscreened = Self::new(layout, open.collect(), Dictionary { numbers: &[], ..dictionary });
            return Self { flowchart: Some(chart), ..unscreened };
        }
        let whole = || levels.iter().filter(|level| level.part.is_none());
        let values_if = |reads: fn(&Test) -> bool| {
            let needed = if whole().any(|level| reads(&level.test)) { dictionary.values } else { &[] };
            std::iter::once("").chain(needed.iter().copied())
        };
        let untagged = whole().filter(|level| level.tags.is_none()).map(|level| level.test);
        let mut field = Self {
            screen: if whole().count() < levels.len() { Screen::Always } else { Screen::new(untagged) },
            sketches: Vec::new(),
            spellings: Spellings::new(values_if(Test::reads_letters)),
            trigrams: Trigrams::new(values_if(|test| matches!(test, Test::Cosine(_))), dictionary.trigrams),
            words: Words::new(values_if(|test| matches!(test, Test::Words(_))), dictionary.nicknames),
            dates: values_if(Test::reads_date).map(dates::pack).collect(),
            numbers: dictionary.numbers.to_vec(),
            flowchart: None,
            layout,
            levels,
        };
        field.sketches = field.sketch(dictionary.values.len());
        field
    }

    fn sketch(&self, values: usize) -> Vec<Sketch> {
        let tags: Vec<_> = self.levels.iter().filter_map(|level| level.tags.as_ref()).collect();
        let end = match self.screen {
            Screen::Always => return Vec::new(),
            Screen::Never if tags.is_empty() => return Vec::new(),
            Screen::Slip => {
                let lengths = (1..=values).map(|code| self.spellings.get(code).len());
                lengths.filter(|&length| length >= SHORTEST_SLIP).min().map_or(0, |least| (least - 1) / 2)
            }
            _ => 0,
        };
        let of = |code: usize| {
            let words = match self.screen {
                Screen::Never | Screen::Always => [0, 0],
                Screen::Letters(_) => screen::of_letters(self.spellings.get(code)),
                Screen::Slip => match self.spellings.get(code) {
                    short if short.len() < SHORTEST_SLIP => [0, 0],
                    letters => [&letters[..end], &letters[letters.len() - end..]].map(screen::hash),
                },
                Screen::Words => self.words.ends(code),
                Screen::Date(_) => [self.dates[code], screen::of_number(self.number(code))],
                Screen::Gap(_) if self.numbers.len() > values => {
                    [0, 1].map(|x| screen::of_number(self.place(code)[x]))
                }
                Screen::Gap(_) => [screen::of_number(self.number(code)), 0],
            };
            let bits = tags.iter().zip(0..).map(|(tags, salt)| tags.bits(code, salt));
            Sketch { words, tags: bits.fold([0, 0], |all, own| [all[0] | own[0], all[1] | own[1]]) }
        };
        std::iter::once(Sketch::default()).chain((1..=values).map(of)).collect()
    }

    fn number(&self, code: usize) -> f64 {
        self.numbers.get(code - 1).copied().unwrap_or(f64::NAN)
    }

    fn place(&self, code: usize) -> &[f64] {
        &self.numbers[3 * (code - 1)..3 * code]
    }

    pub fn scratch(&self) -> Scratch {
        let alphabets = self.levels.iter().flat_map(|level| &level.part).map(Spellings::alphabet);
        let alphabets = alphabets.chain(self.flowchart.as_ref().map(Flowchart::alphabet));
        let alphabet = alphabets.fold(self.spellings.alphabet(), usize::max);
        Scratch { positions: Positions::new(alphabet), dense: Dense::default() }
    }

    #[inline]
    pub fn different(&self) -> u8 {
        self.levels.len() as u8
    }

    pub fn starts_with_equal(&self) -> bool {
        matches!(self.levels[0].test, Test::Equal)
    }

    /// False for a level whose tags relate no values.
    pub fn can_reach(&self, level: usize) -> bool {
        self.levels.get(level).and_then(|level| level.tags.as_ref()).is_none_or(|tags| !tags.is_empty())
    }

    pub fn level_count(&self) -> usize {
        self.levels.len() + 3
    }

    #[inline(always)]
    pub fn compare(&self, a: &[u32], b: &[u32], scratch: &mut Scratch) -> Outcome {
        let columns = &self.layout.columns;
        if let Some(chart) = &self.flowchart {
            return chart.compare(columns, [a, b], &mut scratch.positions);
        }
        let codes = (a[columns[0]], b[columns[0]]);
        let swapped =
            self.layout.swap.is_some_and(|x| self.is_swap([(codes.0, b[x]), (a[x], codes.1)], scratch));
        let mut best = self.compare_codes(codes, swapped, scratch);
        if columns.len() > 1 {
            for (i, &x) in columns.iter().enumerate().filter(|&(_, &x)| a[x] != MISSING) {
                for (_, &y) in columns.iter().enumerate().filter(|&(j, _)| self.layout.crosses(i, j)) {
                    let crossed = self.compare_codes((a[x], b[y]), false, scratch);
                    if crossed.level < best.level.min(self.different()) {
                        best = crossed;
                    }
                }
            }
        }
        best
    }

    /// Both words must cross over, or one shared word would count in two fields.
    #[inline(always)]
    fn is_swap(&self, crossed: [(u32, u32); 2], scratch: &mut Scratch) -> bool {
        let letters = |code: u32| self.spellings.get(code as usize);
        crossed.iter().any(|(x, y)| x == y)
            && crossed.iter().all(|&(x, y)| {
                x.min(y) != MISSING
                    && (x == y || SWAPPED_WORD.passes_letters(letters(x), letters(y), &mut scratch.positions))
            })
    }

    #[inline(always)]
    fn compare_codes(&self, codes: (u32, u32), swapped: bool, scratch: &mut Scratch) -> Outcome {
        let level = match codes {
            (MISSING, MISSING) => self.different() + 2,
            (MISSING, _) | (_, MISSING) => self.different() + 1,
            (x, y) if x == y => 0,
            (x, y) => self.near_level(x as usize, y as usize, swapped, scratch),
        };
        Outcome { level, codes, table: 0 }
    }

    fn near_level(&self, x: usize, y: usize, swapped: bool, scratch: &mut Scratch) -> u8 {
        // Tolerances such as 0.1 have no exact binary form.
        const SLACK: f64 = 1.0 + 1e-9;
        let Scratch { positions, dense } = scratch;
        let letters = |code| self.spellings.get(code);
        let gap = || (self.number(x) - self.number(y)).abs();
        let dates = |test: fn(u32, u32) -> bool| {
            let (x, y) = (self.dates[x], self.dates[y]);
            (dates::is_whole(x) || dates::is_whole(y)) && test(x, y)
        };
        let (mut winkler, mut cosine, mut alignment) = (None, None, None);
        // Most pairs get here by passing one screen, and the other spares them its tests.
        let sketches = self.sketches.get(x).zip(self.sketches.get(y));
        let tagged = sketches.is_none_or(|(s, t)| s.tags_may_meet(*t));
        let spelt = match (self.screen, sketches) {
            (Screen::Letters(letters), Some((s, t))) => letters.passes(s.words, t.words),
            _ => true,
        };
        let passes = |level: &Level| {
            let screened = if level.tags.is_some() { tagged } else { spelt || swapped };
            if !screened || level.tags.as_ref().is_some_and(|tags| !tags.meet(x, y)) {
                return false;
            }
            if let Some(parts) = &level.part {
                let (s, t) = (parts.get(x), parts.get(y));
                return !s.is_empty()
                    && !t.is_empty()
                    && (s == t || level.test.passes_letters(s, t, positions));
            }
            match level.test {
                Test::Equal => false,
                Test::Tagged => true,
                Test::Swapped => swapped,
                Test::JaroWinkler(least) => {
                    *winkler.get_or_insert_with(|| spellings::jaro_winkler(letters(x), letters(y), positions))
                        >= least
                }
                Test::Jaro(_)
                | Test::Levenshtein(_)
                | Test::DamerauLevenshtein(_)
                | Test::Jaccard(_)
                | Test::Slip => level.test.passes_letters(letters(x), letters(y), positions),
                Test::Cosine(least) => {
                    *cosine.get_or_insert_with(|| self.trigrams.cosine(x, y, dense)) >= least
                }
                Test::Words(test) => alignment.get_or_insert_with(|| self.words.align(x, y)).passes(test),
                Test::Difference(most) => gap() <= most,
                Test::PercentageDifference(limit) => gap() / self.number(x).max(self.number(y)) < limit,
                Test::Within(most) => gap() <= most * SLACK,
                Test::WithinShare(share) => {
                    gap() <= share * self.number(x).abs().max(self.number(y).abs()) * SLACK
                }
                Test::Distance(most) => {
                    self.place(x).iter().zip(self.place(y)).map(|(p, q)| (p - q).powi(2)).sum::<f64>()
                        <= most * most
                }
                Test::DateSlip => dates(dates::one_slip_apart),
                Test::DateParts => dates(dates::two_parts_agree),
            }
        };
        self.levels.iter().position(passes).map_or(self.different(), |level| level as u8)
    }
}

/// The weight that each outcome of one field adds to a pair.
pub struct Weights {
    pub levels: Vec<f32>,
    /// Per code, from `MISSING`: what agreeing on that value adds beyond the first level's weight.
    /// A flowchart's levels may follow with as many again each.
    pub rarity: Vec<f32>,
    /// Per level at which the commoner value's rarity counts: the rarity that is usual there.
    pub usual_rarity: Vec<Option<f32>>,
}

impl Weights {
    /// What the values add to the weight of their level.
    #[inline(always)]
    pub fn added(&self, Outcome { level, codes: (x, y), table }: Outcome) -> f32 {
        let own = |code: u32| self.rarity.get(table + code as usize).copied().unwrap_or(0.0);
        match self.usual_rarity.get(usize::from(level)) {
            _ if table > 0 => own(x).min(own(y)),
            _ if x == y => self.rarity[x as usize],
            Some(Some(usual)) => self.rarity[x as usize].min(self.rarity[y as usize]) - usual,
            _ => 0.0,
        }
    }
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
