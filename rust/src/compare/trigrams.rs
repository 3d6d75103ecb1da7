//! Long text as vectors of word trigrams, weighted by rarity, so that word order and extra words matter little.

use foldhash::HashMap;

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

impl Trigrams {
    pub fn new<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let mut numbers = HashMap::<[char; 3], u32>::default();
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
        let mut holders = vec![0_u32; numbers.len()];
        for &(term, _) in &terms {
            holders[term as usize] += 1;
        }
        // Smoothed inverse document frequency, which stays positive for a trigram that every value holds.
        let rarity: Vec<f32> =
            holders.iter().map(|&count| (starts.len() as f32 / count as f32).ln()).collect();
        for bounds in starts.windows(2) {
            let vector = &mut terms[bounds[0]..bounds[1]];
            vector.iter_mut().for_each(|(term, weight)| *weight *= rarity[*term as usize]);
            let length = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            vector.iter_mut().for_each(|(_, weight)| *weight /= length);
        }
        Self { terms, starts, vocabulary: numbers.len() }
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
        let trigrams = Trigrams::new(["red fox", "fox red", "blue whale", "red whale"].into_iter());
        let dense = &mut Dense::default();
        assert!((trigrams.cosine(0, 1, dense) - 1.0).abs() < 1e-6);
        assert_eq!(trigrams.cosine(2, 0, dense), 0.0);
        assert!((0.1..0.6).contains(&trigrams.cosine(0, 3, dense)));
    }
}
