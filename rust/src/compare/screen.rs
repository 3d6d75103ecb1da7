//! Branch-free tests that rule out near agreement from a few words per value, before any string is read.
//! A screen may pass values that are not near. It never stops values that are.

use super::{dates, level::Test};

/// What the screens know of a value.
#[derive(Clone, Copy, Default)]
pub struct Sketch {
    /// As the field's `Screen` describes.
    pub words: [u32; 2],
    /// A bit for each tag that the value seeks, and for each that it offers.
    pub tags: [u32; 2],
}

impl Sketch {
    #[inline(always)]
    pub fn tags_may_meet(self, other: Self) -> bool {
        (self.tags[0] & other.tags[1]) | (self.tags[1] & other.tags[0]) != 0
    }
}

pub fn hash(items: &[u32]) -> u32 {
    items.iter().fold(0, |hash: u32, &x| (hash.rotate_left(9) ^ x).wrapping_mul(0x9e37_79b1))
}

/// One of 32 bits, the same for equal sequences.
pub fn bloom(items: &[u32]) -> u32 {
    1 << (hash(items) >> 27)
}

pub fn of_letters(letters: &[u32]) -> [u32; 2] {
    // 32 apart in ASCII are a digit and a letter; the shift keeps digits off the commonest letters.
    let bits = letters.iter().fold(0, |bits, &x| bits | 1 << ((x + (x >> 6) * 11) % 32));
    [bits, letters.first().copied().unwrap_or(0) << 16 | letters.len().min(0xFFFF) as u32]
}

pub fn of_number(number: f64) -> u32 {
    (number.clamp(-1e37, 1e37) as f32).to_bits()
}

/// For the levels that have no tags.
#[derive(Clone, Copy)]
pub enum Screen {
    /// There is no such level.
    Never,
    /// Nothing cheap is known.
    Always,
    /// From a bit for each letter that a string holds, and its first letter and length.
    Letters(Letters),
    /// From a hash of the start of a code and one of its end, which one slip cannot both change.
    Slip,
    /// From a bit for the start of each word and one for its end.
    Words,
    /// From a date's digits and its day number, which may be this far from the other's.
    Date(f32),
    /// From a number, or two coordinates, each of which may be this far from the other's.
    Gap(f32),
}

impl Screen {
    pub fn new(tests: impl Iterator<Item = Test>) -> Self {
        let near: Vec<_> = tests.filter(|test| !matches!(test, Test::Equal | Test::Swapped)).collect();
        let reach = |test: &Test| match *test {
            Test::Within(most) | Test::Difference(most) | Test::Distance(most) => Some(most as f32 * 1.001),
            _ => None,
        };
        let widest = near.iter().filter_map(reach).fold(f32::NEG_INFINITY, f32::max);
        let all = |holds: &dyn Fn(&Test) -> bool| near.iter().all(holds);
        if near.is_empty() {
            Self::Never
        } else if all(&|test| reach(test).is_some()) {
            Self::Gap(widest)
        } else if all(&|test| test.reads_date() || reach(test).is_some()) {
            Self::Date(widest)
        } else if all(&|test| matches!(test, Test::Slip)) {
            Self::Slip
        } else if all(&|test| matches!(test, Test::Words(_))) {
            Self::Words
        } else {
            let strictest = Letters { share: 3.0, share_with_prefix: 3.0, edits: -1 };
            near.iter().try_fold(strictest, Letters::allowing).map_or(Self::Always, Self::Letters)
        }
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
    pub fn passes(self, [s_bits, s_shape]: [u32; 2], [t_bits, t_shape]: [u32; 2]) -> bool {
        let (s_length, t_length) = ((s_shape & 0xFFFF) as i32, (t_shape & 0xFFFF) as i32);
        let s_spare = (s_bits & !t_bits).count_ones() as i32;
        let t_spare = (t_bits & !s_bits).count_ones() as i32;
        let common = (s_length - s_spare).min(t_length - t_spare);
        let share = if (s_shape ^ t_shape) >> 16 == 0 { self.share_with_prefix } else { self.share };
        let (s_size, t_size) = (s_length as f32, t_length as f32);
        (common as f32 * (s_size + t_size) >= share * s_size * t_size)
            | (s_length.max(t_length) - common <= self.edits)
    }
}

#[inline(always)]
pub fn gaps_pass(x: [u32; 2], y: [u32; 2], reach: f32) -> bool {
    gap_passes(x[0], y[0], reach) & gap_passes(x[1], y[1], reach)
}

/// With room for the rounding of each number to single precision.
#[inline(always)]
fn gap_passes(x: u32, y: u32, reach: f32) -> bool {
    let (x, y) = (f32::from_bits(x), f32::from_bits(y));
    (x - y).abs() <= reach + 2e-7 * (x.abs() + y.abs()) + f32::MIN_POSITIVE
}

#[inline(always)]
pub fn date_passes([x, x_day]: [u32; 2], [y, y_day]: [u32; 2], reach: f32) -> bool {
    let differing = dates::differing_digits(x, y);
    let lowest = differing & differing.wrapping_neg();
    let within_two_neighbours = differing & !(lowest | lowest << 4) == 0;
    let swapped = dates::swap_day_and_month(x) == y;
    within_two_neighbours | dates::two_parts_agree(x, y) | swapped | gap_passes(x_day, y_day, reach)
}
