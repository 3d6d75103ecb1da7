//! Match probabilities when records compete for partners, by belief propagation over the kept pairs.
//!
//! A record with `k` partners has the prior weight `further ^ (k - 1)`. So `further` is 0 for a record that has
//! at most one partner, and 1 for a record whose pairs do not compete.

use rayon::prelude::*;

/// A record's claims, with the largest kept apart. They span many orders of magnitude, so "total minus own
/// term" would cancel to noise for the largest.
#[derive(Clone, Copy, Default)]
struct Claims {
    largest: f64,
    rest: f64,
}

/// The records at one end of the pairs.
pub struct End<'a> {
    pub rows: &'a [u32],
    pub further: f64,
}

impl End<'_> {
    /// The weight of meeting one claim, the other, or both.
    #[inline]
    fn either(&self, x: f64, y: f64) -> f64 {
        (x + y + self.further * x * y).min(1e150)
    }

    /// Per pair, how open its record is to it, from 0 to 1, given the claims of the record's other pairs.
    fn openness(&self, odds: &[f64], other_end: &[f64], claims: &mut [Claims], own: &mut [f64]) {
        claims.fill(Claims::default());
        for ((odds, open), &row) in odds.iter().zip(other_end).zip(self.rows) {
            let (claim, Claims { largest, rest }) = (odds * open, &mut claims[row as usize]);
            (*largest, *rest) = (largest.max(claim), self.either(*rest, largest.min(claim)));
        }
        (own, odds, other_end, self.rows).into_par_iter().with_min_len(1 << 14).for_each(
            |(own, odds, open, &row)| {
                let (claim, Claims { largest, rest }) = (odds * open, claims[row as usize]);
                let rivals = if claim == largest {
                    rest
                } else {
                    self.either(largest, (rest - claim).max(0.0) / (1.0 + self.further * claim))
                };
                *own = (1.0 + self.further * rivals) / (1.0 + rivals);
            },
        );
    }
}

/// What each pair's `odds` are multiplied by, as its records may have other partners.
pub fn openness(a: &End, b: &End, odds: &[f64], sweeps: usize) -> Vec<f64> {
    let records = a.rows.iter().chain(b.rows).max().map_or(0, |&row| row as usize + 1);
    let mut claims = vec![Claims::default(); records];
    let (mut at_a, mut at_b) = (vec![1.0; odds.len()], vec![1.0; odds.len()]);
    for _ in 0..sweeps {
        a.openness(odds, &at_b, &mut claims, &mut at_a);
        b.openness(odds, &at_a, &mut claims, &mut at_b);
    }
    at_a.iter_mut().zip(at_b).for_each(|(open, at_b)| *open *= at_b);
    at_a
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probabilities(a: &[u32], b: &[u32], odds: &[f64], further: f64) -> Vec<f64> {
        let open = openness(&End { rows: a, further }, &End { rows: b, further: 0.0 }, odds, 10);
        odds.iter().zip(open).map(|(odds, open)| odds * open / (1.0 + odds * open)).collect()
    }

    #[test]
    fn exact_on_a_path() {
        // The matchings are {}, {0}, {1}, {2} and {0, 2}, with weights 1, 2, 3, 4 and 8.
        let found = probabilities(&[0, 1, 1], &[2, 2, 3], &[2.0, 3.0, 4.0], 0.0);
        for (found, exact) in found.iter().zip([10.0 / 18.0, 3.0 / 18.0, 12.0 / 18.0]) {
            assert!((found - exact).abs() < 1e-9);
        }
    }

    #[test]
    fn exact_for_a_record_that_may_have_two_partners() {
        // {}, {0}, {1} and {0, 1} have the weights 1, 2, 3 and 2 * 3 * 0.5.
        let found = probabilities(&[0, 0], &[1, 2], &[2.0, 3.0], 0.5);
        assert!((found[0] - 5.0 / 9.0).abs() < 1e-9 && (found[1] - 6.0 / 9.0).abs() < 1e-9);
    }

    #[test]
    fn huge_odds_do_not_cancel() {
        let found = probabilities(&[0, 1], &[2, 2], &[1e30, 1e28], 0.0);
        assert!((found[1] - 1.0 / 101.0).abs() < 1e-6);
    }
}
