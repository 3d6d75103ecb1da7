//! Branch-free tests that rule out near agreement from two words per value, before any string is read.
//! A screen may pass values that are not near. It never stops values that are.

use super::{Test, dates};

/// For a string, a bit for each letter it holds, and its length and first letter. For a date, its digits.
#[derive(Clone, Copy, Default)]
pub struct Sketch {
    pub bits: u32,
    pub shape: u32,
}

impl Sketch {
    pub fn of_letters(letters: &[u32]) -> Self {
        // 32 apart in ASCII are a digit and a letter; the shift keeps digits off the commonest letters.
        let bits = letters.iter().fold(0, |bits, &x| bits | 1 << ((x + (x >> 6) * 11) % 32));
        let initial = letters.first().copied().unwrap_or(0);
        Self { bits, shape: initial << 16 | letters.len().min(0xFFFF) as u32 }
    }

    pub fn of_date(date: u32) -> Self {
        Self { bits: date, shape: dates::swap_day_and_month(date) }
    }
}

#[derive(Clone, Copy)]
pub enum Screen {
    /// The field has no near level.
    Never,
    /// Nothing cheap is known.
    Always,
    Letters(Letters),
    Date,
}

impl Screen {
    pub fn new(tests: &[Test]) -> Self {
        let near = || tests.iter().filter(|test| !matches!(test, Test::Equal));
        if near().count() == 0 {
            return Self::Never;
        }
        if near().all(Test::reads_date) {
            return Self::Date;
        }
        let strictest = Letters { share: 3.0, share_with_prefix: 3.0, edits: -1 };
        near().try_fold(strictest, Letters::allowing).map_or(Self::Always, Self::Letters)
    }
}

/// Bounds from the most letters that two strings can have in common.
#[derive(Clone, Copy)]
pub struct Letters {
    /// The least `common / |s| + common / |t|` that can reach a Jaro threshold.
    share: f32,
    /// The same where the first letters agree, so that Winkler's bonus may apply.
    share_with_prefix: f32,
    edits: i32,
}

impl Letters {
    fn allowing(mut self, test: &Test) -> Option<Self> {
        let share = |jaro: f64| (3.0 * jaro - 1.0 - 1e-4) as f32;
        let (plain, with_prefix) = match *test {
            Test::Jaro(least) => (least, least),
            // The bonus closes at most 0.4 of the gap to 1, and only above 0.7.
            Test::JaroWinkler(least) => (least, ((least - 0.4) / 0.6).max(0.7).min(least)),
            Test::Levenshtein(edits) | Test::DamerauLevenshtein(edits) => {
                self.edits = self.edits.max(edits.min(0xFFFF) as i32);
                return Some(self);
            }
            _ => return None,
        };
        self.share = self.share.min(share(plain));
        self.share_with_prefix = self.share_with_prefix.min(share(with_prefix));
        Some(self)
    }

    #[inline(always)]
    pub fn passes(self, s: Sketch, t: Sketch) -> bool {
        let (s_length, t_length) = ((s.shape & 0xFFFF) as i32, (t.shape & 0xFFFF) as i32);
        let s_spare = (s.bits & !t.bits).count_ones() as i32;
        let t_spare = (t.bits & !s.bits).count_ones() as i32;
        let common = (s_length - s_spare).min(t_length - t_spare);
        let share = if (s.shape ^ t.shape) >> 16 == 0 { self.share_with_prefix } else { self.share };
        let (s_size, t_size) = (s_length as f32, t_length as f32);
        (common as f32 * (s_size + t_size) >= share * s_size * t_size)
            | (s_length.max(t_length) - common <= self.edits)
    }
}

#[inline(always)]
pub fn date_passes(x: Sketch, y: Sketch) -> bool {
    let differing = dates::differing_digits(x.bits, y.bits);
    let lowest = differing & differing.wrapping_neg();
    let within_two_neighbours = differing & !(lowest | lowest << 4) == 0;
    within_two_neighbours | dates::two_parts_agree(x.bits, y.bits) | (x.bits == y.shape)
}
