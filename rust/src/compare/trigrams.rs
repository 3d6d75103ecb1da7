//! Long text as vectors of word trigrams, weighted by rarity, so that word order and extra words matter little.

use foldhash::HashMap;

type Trigram = [char; 3];

/// Unit-length sparse vectors, one per value of a dictionary.
pub struct Trigrams {
    terms: Vec<(u32, f32)>,
    starts: Vec<usize>,
    vocabulary: usize,
}

/// One value's vector written out in full. It stays in place while that value meets a whole block.
#[derive(Default)]
pub struct Dense {
    weights: Vec<f32>,
    holds: Option<usize>,
}

/// How rare each trigram is among some values: its smoothed inverse document frequency, which stays
/// positive for a trigram that every value holds.
pub struct Rarities {
    holders: HashMap<Trigram, u32>,
    values: usize,
}

impl Rarities {
    pub fn new<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let (counted, numbers) = Trigrams::counted(values);
        Self::of(&counted, &numbers)
    }

    fn of(counted: &Trigrams, numbers: &HashMap<Trigram, u32>) -> Self {
        let mut holders = vec![0_u32; numbers.len()];
        for &(term, _) in &counted.terms {
            holders[term as usize] += 1;
        }
        let holders = numbers.iter().map(|(&trigram, &term)| (trigram, holders[term as usize])).collect();
        Self { holders, values: counted.starts.len() }
    }

    fn get(&self, trigram: &Trigram) -> f32 {
        (self.values as f32 / self.holders.get(trigram).copied().unwrap_or(1) as f32).ln()
    }
}

impl Trigrams {
    /// Vectors of plain counts, and the number of each trigram.
    fn counted<'a>(values: impl Iterator<Item = &'a str>) -> (Self, HashMap<Trigram, u32>) {
        let mut numbers = HashMap::default();
        let (mut terms, mut starts) = (Vec::new(), vec![0]);
        let mut found = Vec::new();
        for value in values {
            for word in value.split(' ') {
                let mut trigram = [' '; 3];
                for (position, character) in word.chars().chain([' ']).enumerate() {
                    trigram = [trigram[1], trigram[2], character];
                    if position > 0 {
                        let next = numbers.len() as u32;
                        found.push(*numbers.entry(trigram).or_insert(next));
                    }
                }
            }
            found.sort_unstable();
            terms.extend(found.chunk_by(u32::eq).map(|run| (run[0], run.len() as f32)));
            starts.push(terms.len());
            found.clear();
        }
        (Self { terms, starts, vocabulary: numbers.len() }, numbers)
    }

    /// Weighted by the `frozen` rarities, or else by those among the values themselves.
    pub fn new<'a>(values: impl Iterator<Item = &'a str>, frozen: Option<&Rarities>) -> Self {
        let (counted, numbers) = Self::counted(values);
        let rarities = if let Some(frozen) = frozen { frozen } else { &Rarities::of(&counted, &numbers) };
        let mut rarity = vec![0.0; numbers.len()];
        for (trigram, &term) in &numbers {
            rarity[term as usize] = rarities.get(trigram);
        }
        let Self { mut terms, starts, vocabulary } = counted;
        for bounds in starts.windows(2) {
            let vector = &mut terms[bounds[0]..bounds[1]];
            vector.iter_mut().for_each(|(term, weight)| *weight *= rarity[*term as usize]);
            let length = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            vector.iter_mut().for_each(|(_, weight)| *weight /= length);
        }
        Self { terms, starts, vocabulary }
    }

    fn get(&self, index: usize) -> &[(u32, f32)] {
        &self.terms[self.starts[index]..self.starts[index + 1]]
    }

    pub fn cosine(&self, x: usize, y: usize, dense: &mut Dense) -> f64 {
        if dense.holds != Some(x) {
            dense.weights.resize(self.vocabulary, 0.0);
            for &(term, _) in dense.holds.map_or(&[][..], |previous| self.get(previous)) {
                dense.weights[term as usize] = 0.0;
            }
            for &(term, weight) in self.get(x) {
                dense.weights[term as usize] = weight;
            }
            dense.holds = Some(x);
        }
        f64::from(
            self.get(y).iter().map(|&(term, weight)| weight * dense.weights[term as usize]).sum::<f32>(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn word_order_does_not_matter() {
        let trigrams = Trigrams::new(["red fox", "fox red", "blue whale", "red whale"].into_iter(), None);
        let dense = &mut Dense::default();
        assert!((trigrams.cosine(0, 1, dense) - 1.0).abs() < 1e-6);
        assert_eq!(trigrams.cosine(2, 0, dense), 0.0);
        assert!((0.1..0.6).contains(&trigrams.cosine(0, 3, dense)));
    }

    #[test]
    fn frozen_rarities_give_one_cosine_in_any_company() {
        let all = ["red fox", "red whale", "red kite", "blue whale"];
        let (frozen, dense) = (Rarities::new(all.into_iter()), || Dense::default());
        let among_all = Trigrams::new(all.into_iter(), None).cosine(0, 1, &mut dense());
        let alone = |frozen| Trigrams::new(all[..2].iter().copied(), frozen).cosine(0, 1, &mut dense());
        assert!((alone(Some(&frozen)) - among_all).abs() < 1e-6);
        assert!((alone(None) - among_all).abs() > 0.01);
    }
}
