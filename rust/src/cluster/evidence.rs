//! How strongly two groups of records look like one unit.

use crate::{
    compare::{Field, Scratch, Weights},
    records::Records,
};

/// A group speaks through at most this many members, so that a huge one costs no more.
pub const SPEAKERS: usize = 6;

/// How much less often a record repeats a variant of its unit than the value that most of the unit holds.
const INHERITED: f32 = 0.5;

/// The kept pairs of one file, in order of `a`, which is below `b`.
pub struct Pairs<'a> {
    pub a: &'a [u32],
    pub b: &'a [u32],
    /// The log likelihood ratio under the whole model.
    pub evidence: &'a [f32],
    /// The plain sum of its fields' weights. The difference is what dependencies and relatives change.
    pub weight: &'a [f32],
}

pub struct Judge<'a> {
    records: Records<'a>,
    fields: &'a [Field],
    weights: &'a [Weights],
    pairs: &'a Pairs<'a>,
    scratches: Vec<Scratch>,
}

impl<'a> Judge<'a> {
    pub fn new(
        records: Records<'a>,
        fields: &'a [Field],
        weights: &'a [Weights],
        pairs: &'a Pairs<'a>,
    ) -> Self {
        Self { records, fields, weights, pairs, scratches: fields.iter().map(Field::scratch).collect() }
    }

    /// The log likelihood ratio of two groups that the kept pair `edge` spans.
    ///
    /// Each field counts once, by its mean ratio over the pairs that have it: a record with gaps cannot bridge
    /// two groups that disagree, and scattered agreements add up. A member of `y` then counts against the
    /// merge as far as `x` explains it worse than the rest of `y` does, because two groups that each confirm
    /// their own value are not one unit with an error. The groups' most alike pair says how much of all this
    /// is to be expected of relatives.
    pub fn evidence(&mut self, x: &[u32], y: &[u32], edge: usize) -> f64 {
        if x.len() == 1 && y.len() == 1 {
            return f64::from(self.pairs.evidence[edge]);
        }
        let (x, y) = if x.len() >= y.len() { (x, y) } else { (y, x) };
        let (mut total, mut pair_weights) = (0.0, [[0.0; SPEAKERS]; SPEAKERS]);
        for f in 0..self.fields.len() {
            let (mut sum, mut pairs) = (0.0_f32, 0.0_f32);
            for (j, &b) in y.iter().enumerate() {
                let (mut across, mut heard) = (0.0, 0.0);
                for (i, &a) in x.iter().enumerate() {
                    if let Some(weight) = self.weight(f, a, b) {
                        (across, heard) = (across + weight.exp(), heard + 1.0);
                        pair_weights[i][j] += weight;
                    }
                }
                if heard == 0.0 {
                    continue;
                }
                let earlier = y[..j].iter().filter_map(|&c| self.weight(f, c, b));
                let (within, count) =
                    earlier.fold((0.0, 0.0), |(sum, count), weight| (sum + weight.exp(), count + 1.0));
                if count > 0.0 {
                    total += ((across + INHERITED * within) / (heard + INHERITED * count) * count / within)
                        .ln()
                        .min(0.0);
                }
                (sum, pairs) = (sum + across, pairs + heard);
            }
            total += if pairs > 0.0 { (sum / pairs).ln() } else { 0.0 };
        }
        let pairs = (0..x.len()).flat_map(|i| (0..y.len()).map(move |j| (i, j)));
        let most_alike = pairs.max_by(|p, q| pair_weights[p.0][p.1].total_cmp(&pair_weights[q.0][q.1]));
        let change = |e: usize| self.pairs.evidence[e] - self.pairs.weight[e];
        let kept = most_alike.and_then(|(i, j)| self.find(x[i].min(y[j]), x[i].max(y[j])));
        f64::from(total + kept.map_or(change(edge).min(0.0), change))
    }

    /// Of one field, if both records have it.
    #[inline]
    fn weight(&mut self, f: usize, a: u32, b: u32) -> Option<f32> {
        let (field, weights) = (&self.fields[f], &self.weights[f]);
        let outcome = field.compare(self.records.row(a), self.records.row(b), &mut self.scratches[f]);
        (outcome.level <= field.different())
            .then(|| weights.levels[usize::from(outcome.level)] + weights.added(outcome))
    }

    fn find(&self, a: u32, b: u32) -> Option<usize> {
        let Pairs { a: firsts, b: seconds, .. } = *self.pairs;
        (firsts.partition_point(|&row| row < a)..firsts.len())
            .take_while(|&e| firsts[e] == a)
            .find(|&e| seconds[e] == b)
    }
}
