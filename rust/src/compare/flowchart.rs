//! Levels that combine tests of several columns, as SQL conditions do. Equal values get no special treatment.

use super::{
    Outcome,
    level::{Level, Test},
    spellings::{self, Positions, Spellings},
    words::WordTest,
};
use crate::records::MISSING;

/// Precedes each item of a part. A part with no letters at all is null.
const ITEM: u32 = 0x1f;
const EARTH_RADIUS_KM: f64 = 6371.0;
/// The numbers that describe a step: four places, where to go if its test holds or fails, and `on_spark`.
const ROW: usize = 7;

struct Step {
    test: Test,
    parts: Spellings,
    /// Per code, its items as numbers, if the test reads numbers.
    numbers: Vec<Box<[f64]>>,
    /// Twice the number of a column, plus one if it is read in the second record.
    places: [usize; 4],
    /// A later step or, counting on from the last step, a level. After "different" comes "missing".
    next: [usize; 2],
    /// Whether Jaro's similarities are those of Splink's functions for Spark.
    on_spark: bool,
}

pub struct Flowchart {
    steps: Vec<Step>,
    /// Per level, the column whose frequencies adjust its weight.
    pub weighed: Vec<usize>,
    codes: usize,
}

impl Flowchart {
    /// Whether these are the tests of a flowchart, which starts by asking if a part is present.
    pub fn starts(tests: &[Level]) -> bool {
        matches!(tests.first(), Some(Level { test: Test::Tagged, part: Some(_), .. }))
    }

    /// `table` has a row for each test, and then a column for each level.
    pub fn new(tests: Vec<Level>, table: &[f64], codes: usize) -> Self {
        let table: Vec<_> = table.iter().map(|&x| x as usize).collect();
        let (rows, weighed) = table.split_at(ROW * tests.len());
        let step = |(Level { test, part, .. }, row): (Level, &[usize])| {
            let parts = part.expect("each test of a flowchart has a part");
            let numeric = matches!(
                test,
                Test::Difference(_) | Test::PercentageDifference(_) | Test::Distance(_) | Test::Cosine(_)
            );
            let numbers = (0..if numeric { codes } else { 0 })
                .map(|x| items(parts.get(x)).map(number).collect())
                .collect();
            Step {
                test,
                parts,
                numbers,
                places: [row[0], row[1], row[2], row[3]],
                next: [row[4], row[5]],
                on_spark: row[6] != 0,
            }
        };
        Self {
            steps: tests.into_iter().zip(rows.chunks(ROW)).map(step).collect(),
            weighed: weighed.to_vec(),
            codes,
        }
    }

    pub fn alphabet(&self) -> usize {
        self.steps.iter().map(|step| step.parts.alphabet()).max().unwrap_or(0)
    }

    #[inline(never)]
    pub fn compare(&self, columns: &[usize], pair: [&[u32]; 2], positions: &mut Positions) -> Outcome {
        let code = |place: usize| pair[place % 2][columns[place / 2]];
        let mut at = 0;
        while let Some(step) = self.steps.get(at) {
            at = step.next[usize::from(!step.holds(step.places.map(|x| code(x) as usize), positions))];
        }
        let level = at - self.steps.len();
        let both_missing = level > self.weighed.len() && code(0).max(code(1)) == MISSING;
        let (x, y) = self.weighed.get(level).map_or((MISSING, MISSING), |c| (code(2 * c), code(2 * c + 1)));
        Outcome {
            level: level as u8 + u8::from(both_missing),
            // A missing value has no frequency, so the other one's counts.
            codes: if x.min(y) == MISSING { (x.max(y), x.max(y)) } else { (x, y) },
            table: (level + 1) * self.codes,
        }
    }
}

impl Step {
    fn holds(&self, codes: [usize; 4], positions: &mut Positions) -> bool {
        let (s, t) = (self.parts.get(codes[0]), self.parts.get(codes[1]));
        let numbers = || codes.map(|code| self.numbers[code].first().copied().unwrap_or(f64::NAN));
        match self.test {
            Test::Tagged => !s.is_empty(),
            Test::Equal => !s.is_empty() && s == t,
            Test::Words(WordTest::Shared(least)) => {
                let distinct = items(s).enumerate().filter(|&(i, x)| items(s).take(i).all(|y| x != y));
                distinct.filter(|&(_, x)| items(t).any(|y| x == y)).count() >= least
            }
            // On text, this is Hamming's distance.
            Test::Within(most) => {
                !s.is_empty()
                    && s.len() == t.len()
                    && s.iter().zip(t).filter(|(x, y)| x != y).count() as f64 <= most
            }
            Test::Difference(most) => (numbers()[0] - numbers()[1]).abs() <= most,
            Test::PercentageDifference(limit) => {
                let [x, y, ..] = numbers();
                (x - y).abs() / x.max(y) < limit
            }
            Test::Distance(most) => kilometres(numbers()) <= most,
            Test::Cosine(least) => {
                let (x, y) = (&self.numbers[codes[0]], &self.numbers[codes[1]]);
                x.len() == y.len() && dot(x, y) / (dot(x, x) * dot(y, y)).sqrt() >= least
            }
            _ => items(s).any(|x| items(t).any(|y| self.spelt_alike(x, y, positions))),
        }
    }

    fn spelt_alike(&self, s: &[u32], t: &[u32], positions: &mut Positions) -> bool {
        match self.test {
            // That function finds no likeness between single letters.
            Test::Jaro(least) if self.on_spark && s.len().max(t.len()) == 1 => least <= 0.0,
            Test::Jaro(least) if self.on_spark => spellings::jaro_by_halves(s, t) >= least,
            Test::JaroWinkler(least) if self.on_spark => {
                let plain = spellings::jaro_by_halves(s, t);
                least <= if plain >= 0.7 { spellings::with_prefix_bonus(plain, s, t) } else { plain }
            }
            test => test.passes_letters(s, t, positions),
        }
    }
}

fn items(part: &[u32]) -> impl Iterator<Item = &[u32]> {
    part.split(|&letter| letter == ITEM).skip(1)
}

fn number(item: &[u32]) -> f64 {
    item.iter().filter_map(|&letter| char::from_u32(letter)).collect::<String>().parse().unwrap_or(f64::NAN)
}

fn dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(p, q)| p * q).sum()
}

/// From two latitudes and two longitudes, in single precision as SQL's FLOAT is.
fn kilometres([p, q, from, to]: [f64; 4]) -> f64 {
    let (p, q) = (p.to_radians(), q.to_radians());
    let cosine = p.sin() * q.sin() + p.cos() * q.cos() * (to - from).to_radians().cos();
    f64::from((cosine.clamp(-1.0, 1.0).acos() * EARTH_RADIUS_KM) as f32)
}
