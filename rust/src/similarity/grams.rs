//! Strings as bags of character n-grams, cut as scikit-learn's `CountVectorizer` cuts them.

use foldhash::HashMap;

#[derive(Clone, Copy)]
pub struct Tokens {
    /// Whether each word is padded with spaces and cut on its own.
    pub by_word: bool,
    pub least: usize,
    pub most: usize,
}

#[derive(Default)]
pub struct Grams {
    /// Each string's distinct n-grams with their counts.
    entries: Vec<(u32, u32)>,
    starts: Vec<usize>,
    totals: Vec<u32>,
    norms: Vec<f64>,
    pub vocabulary: usize,
}

impl Grams {
    pub fn new<'a>(values: impl Iterator<Item = &'a str>, tokens: Tokens) -> Self {
        let mut grams = Self { starts: vec![0], ..Self::default() };
        let mut numbers = HashMap::<Vec<char>, u32>::default();
        let (mut letters, mut found) = (Vec::new(), Vec::new());
        for value in values {
            found.clear();
            tokens.cut(value, &mut letters, |gram| {
                let next = numbers.len() as u32;
                let known = numbers.get(gram).copied();
                found.push(known.unwrap_or_else(|| *numbers.entry(gram.to_vec()).or_insert(next)));
            });
            found.sort_unstable();
            let bag = found.chunk_by(u32::eq).map(|run| (run[0], run.len() as u32));
            grams.norms.push(bag.clone().map(|(_, count)| f64::from(count).powi(2)).sum::<f64>().sqrt());
            grams.entries.extend(bag);
            grams.totals.push(found.len() as u32);
            grams.starts.push(grams.entries.len());
        }
        Self { vocabulary: numbers.len(), ..grams }
    }

    pub fn overlap(&self, x: usize, y: usize, counts: &mut [u32]) -> f64 {
        self.sum(x, y, counts, u64::min) / f64::from(self.totals[x].max(self.totals[y]))
    }

    pub fn cosine(&self, x: usize, y: usize, counts: &mut [u32]) -> f64 {
        self.sum(x, y, counts, |m, n| m * n) / (self.norms[x] * self.norms[y])
    }

    /// Adds up `term` of the two counts of each n-gram. `counts` is all zero before and after.
    #[inline]
    fn sum(&self, x: usize, y: usize, counts: &mut [u32], term: impl Fn(u64, u64) -> u64) -> f64 {
        let bag = |code: usize| self.entries[self.starts[code]..self.starts[code + 1]].iter();
        bag(x).for_each(|&(gram, count)| counts[gram as usize] = count);
        let sum: u64 = bag(y).map(|&(gram, count)| term(counts[gram as usize].into(), count.into())).sum();
        bag(x).for_each(|&(gram, _)| counts[gram as usize] = 0);
        sum as f64
    }
}

/// White space as Python knows it, which includes four separator controls.
pub fn is_space(letter: char) -> bool {
    letter.is_whitespace() || ('\x1c'..='\x1f').contains(&letter)
}

impl Tokens {
    fn cut(self, value: &str, letters: &mut Vec<char>, mut emit: impl FnMut(&[char])) {
        if !self.by_word {
            let all: Vec<char> = value.chars().collect();
            let runs = all.chunk_by(|&x, &y| is_space(x) && is_space(y));
            *letters = runs.map(|run| if run.len() > 1 { ' ' } else { run[0] }).collect();
            let sizes = self.least..=self.most.min(letters.len());
            return sizes.flat_map(|size| letters.windows(size)).for_each(emit);
        }
        for word in value.split(is_space).filter(|word| !word.is_empty()) {
            letters.clear();
            letters.extend([' '].into_iter().chain(word.chars()).chain([' ']));
            // A word too short for any n-gram counts once, whole.
            let sizes = self.least.min(letters.len())..=self.most.min(letters.len());
            sizes.flat_map(|size| letters.windows(size)).for_each(&mut emit);
        }
    }
}
