//! Strings as sequences of small integers, and the comparators that read them.

use foldhash::HashMap;
use unicode_segmentation::UnicodeSegmentation;

/// The strings of a dictionary, each character replaced by its number in the dictionary's own alphabet.
pub struct Spellings {
    letters: Vec<u32>,
    starts: Vec<usize>,
    alphabet: usize,
}

impl Spellings {
    pub fn new<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let mut beyond_ascii = HashMap::<char, u32>::default();
        let (mut letters, mut starts) = (Vec::new(), vec![0]);
        for value in values {
            letters.extend(value.chars().map(|character| {
                let next = 128 + beyond_ascii.len() as u32;
                if character.is_ascii() {
                    character as u32
                } else {
                    *beyond_ascii.entry(character).or_insert(next)
                }
            }));
            starts.push(letters.len());
        }
        Self { letters, starts, alphabet: 128 + beyond_ascii.len() }
    }

    /// With a letter and its combining marks as one letter.
    pub fn of_graphemes<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let mut beyond_ascii = HashMap::<&str, u32>::default();
        let (mut letters, mut starts) = (Vec::new(), vec![0]);
        for value in values {
            // CR LF is the only ASCII grapheme of two characters.
            if value.is_ascii() && !value.contains('\r') {
                letters.extend(value.bytes().map(u32::from));
            } else {
                letters.extend(value.graphemes(true).map(|grapheme| {
                    let next = 128 + beyond_ascii.len() as u32;
                    match grapheme.as_bytes() {
                        &[byte] => u32::from(byte),
                        _ => *beyond_ascii.entry(grapheme).or_insert(next),
                    }
                }));
            }
            starts.push(letters.len());
        }
        Self { letters, starts, alphabet: 128 + beyond_ascii.len() }
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u32] {
        &self.letters[self.starts[index]..self.starts[index + 1]]
    }

    pub fn alphabet(&self) -> usize {
        self.alphabet
    }
}

/// Scratch space for the bit-parallel comparators: per letter, the positions where one string holds it.
#[derive(Default)]
pub struct Positions(Vec<u64>);

impl Positions {
    pub fn new(alphabet: usize) -> Self {
        Self(vec![0; alphabet])
    }

    /// Runs `read` on the positions of `text`, which has at most 64 letters.
    #[inline]
    fn of<T>(&mut self, text: &[u32], read: impl FnOnce(&[u64]) -> T) -> T {
        for (position, &letter) in text.iter().enumerate() {
            self.0[letter as usize] |= 1 << position;
        }
        let result = read(&self.0);
        for &letter in text {
            self.0[letter as usize] = 0;
        }
        result
    }
}

pub fn jaro(s: &[u32], t: &[u32], scratch: &mut Positions) -> f64 {
    if s.len().max(t.len()) > 64 || s.is_empty() || t.is_empty() {
        return strsim::generic_jaro(&s.to_vec(), &t.to_vec());
    }
    let reach = (s.len().max(t.len()) / 2).saturating_sub(1);
    let (mut in_s, mut in_t) = scratch.of(t, |positions| {
        let (mut in_s, mut in_t) = (0_u64, 0_u64);
        let mut window = (2_u64 << reach) - 1;
        for (i, &letter) in s.iter().enumerate() {
            let free = positions[letter as usize] & window & !in_t;
            in_t |= free & free.wrapping_neg();
            in_s |= u64::from(free != 0) << i;
            window = window << 1 | u64::from(i < reach);
        }
        (in_s, in_t)
    });
    let (mut common, mut out_of_order) = (0_u32, 0_u32);
    while in_s != 0 {
        common += 1;
        out_of_order += u32::from(s[in_s.trailing_zeros() as usize] != t[in_t.trailing_zeros() as usize]);
        in_s &= in_s - 1;
        in_t &= in_t - 1;
    }
    if common == 0 {
        return 0.0;
    }
    let (in_order, common) = (f64::from(common - out_of_order / 2), f64::from(common));
    (common / s.len() as f64 + common / t.len() as f64 + in_order / common) / 3.0
}

/// Jaro's similarity with Winkler's bonus for up to four shared leading letters, given above 0.7.
pub fn jaro_winkler(s: &[u32], t: &[u32], scratch: &mut Positions) -> f64 {
    let similarity = jaro(s, t, scratch);
    if similarity > 0.7 { with_prefix_bonus(similarity, s, t) } else { similarity }
}

#[inline]
pub fn with_prefix_bonus(similarity: f64, s: &[u32], t: &[u32]) -> f64 {
    let prefix = s.iter().zip(t).take(4).take_while(|(x, y)| x == y).count();
    similarity + 0.1 * prefix as f64 * (1.0 - similarity)
}

/// Jaro's similarity where three letters out of order are one and a half transpositions, not one.
pub fn jaro_by_halves(s: &[u32], t: &[u32]) -> f64 {
    let reach = (s.len().max(t.len()) / 2).saturating_sub(1);
    let mut taken = vec![false; t.len()];
    let finds_partner = |&(i, letter): &(usize, &u32)| {
        let free =
            (i.saturating_sub(reach)..t.len().min(i + reach + 1)).find(|&j| !taken[j] && t[j] == *letter);
        free.inspect(|&j| taken[j] = true).is_some()
    };
    let in_s: Vec<_> = s.iter().enumerate().filter(finds_partner).map(|(_, letter)| letter).collect();
    if in_s.is_empty() {
        return 0.0;
    }
    let in_t = t.iter().zip(taken).filter_map(|(letter, taken)| taken.then_some(letter));
    let halves = in_t.zip(&in_s).filter(|(x, y)| x != *y).count() as f64;
    let common = in_s.len() as f64;
    (common / s.len() as f64 + common / t.len() as f64 + (common - halves / 2.0) / common) / 3.0
}

/// Edit distance, by Myers' bit-vector algorithm where the shorter string fits a word.
pub fn levenshtein(s: &[u32], t: &[u32], scratch: &mut Positions) -> usize {
    let (short, long) = if s.len() <= t.len() { (s, t) } else { (t, s) };
    if short.len() > 64 || short.is_empty() {
        return strsim::generic_levenshtein(&s.to_vec(), &t.to_vec());
    }
    scratch.of(short, |positions| {
        let (mut up, mut down, mut distance) = (u64::MAX, 0_u64, short.len());
        let last = 1 << (short.len() - 1);
        for &letter in long {
            let equal = positions[letter as usize];
            let diagonal = ((equal & up).wrapping_add(up) ^ up) | equal | down;
            let (grows, shrinks) = (down | !(diagonal | up), diagonal & up);
            distance = distance + usize::from(grows & last != 0) - usize::from(shrinks & last != 0);
            let grows = grows << 1 | 1;
            (up, down) = (shrinks << 1 | !(diagonal | grows), grows & diagonal);
        }
        distance
    })
}

/// Edit distance in which swapping two neighbours is one edit, by Lowrance and Wagner's algorithm.
pub fn damerau_levenshtein(s: &[u32], t: &[u32]) -> usize {
    const SIDE: usize = 32;
    if s.len().max(t.len()) >= SIDE {
        return strsim::generic_damerau_levenshtein(s, t);
    }
    let mut edits = [[0_u8; SIDE]; SIDE];
    edits[0] = std::array::from_fn(|j| j as u8);
    // For each letter of `t`, the last row whose letter equals it.
    let mut last_rows = [0; SIDE];
    for (i, &x) in (1..SIDE).zip(s) {
        let (mut last_column, mut left) = (0, i as u8);
        edits[i][0] = left;
        for (j, &y) in (1..SIDE).zip(t) {
            left = (edits[i - 1][j - 1] + u8::from(x != y)).min(edits[i - 1][j].min(left) + 1);
            let last_row = last_rows[j];
            if x == y {
                (last_rows[j], last_column) = (i, j);
            } else if last_row > 0 && last_column > 0 {
                let between = (i - last_row) + (j - last_column) - 1;
                left = left.min(edits[last_row - 1][last_column - 1] + between as u8);
            }
            edits[i][j] = left;
        }
    }
    usize::from(edits[s.len()][t.len()])
}

/// Whether one letter is wrong, added or dropped, or two neighbours are swapped, or nothing is.
#[inline]
pub fn one_edit_apart(s: &[u32], t: &[u32]) -> bool {
    let same = s.iter().zip(t).take_while(|(x, y)| x == y).count();
    match (&s[same..], &t[same..]) {
        ([], rest) | (rest, []) => rest.len() <= 1,
        (s, t) => {
            s[1..] == t[1..]
                || s[1..] == *t
                || *s == t[1..]
                || (s.len() > 1 && t.len() > 1 && (s[0], s[1]) == (t[1], t[0]) && s[2..] == t[2..])
        }
    }
}

/// The share of the distinct letters of either string that both hold.
pub fn jaccard(s: &[u32], t: &[u32]) -> f64 {
    fn distinct(text: &[u32]) -> impl Iterator<Item = &u32> {
        text.iter().enumerate().filter(|&(i, letter)| !text[..i].contains(letter)).map(|(_, letter)| letter)
    }
    let shared = distinct(s).filter(|letter| t.contains(letter)).count();
    shared as f64 / (distinct(s).count() + distinct(t).count() - shared) as f64
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]
        #[test]
        fn comparators_agree_with_the_plain_algorithms(s in "[abcé李]{0,70}", t in "[abcé李]{0,70}") {
            let spellings = Spellings::new([s.as_str(), t.as_str()].into_iter());
            let (x, y) = (spellings.get(0), spellings.get(1));
            let scratch = &mut Positions::new(spellings.alphabet());
            prop_assert_eq!(jaro_winkler(x, y, scratch), strsim::jaro_winkler(&s, &t));
            prop_assert_eq!(levenshtein(x, y, scratch), strsim::levenshtein(&s, &t));
            prop_assert_eq!(damerau_levenshtein(x, y), strsim::damerau_levenshtein(&s, &t));
        }

        #[test]
        fn one_edit_is_a_distance_of_at_most_one(s in "[ab]{0,5}", t in "[ab]{0,5}") {
            let spellings = Spellings::new([s.as_str(), t.as_str()].into_iter());
            let near = one_edit_apart(spellings.get(0), spellings.get(1));
            prop_assert_eq!(near, strsim::damerau_levenshtein(&s, &t) <= 1);
        }
    }
}
