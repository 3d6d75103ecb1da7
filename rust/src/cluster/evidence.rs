//! How strongly two groups of records look like one unit.

use crate::{
    compare::{Field, Scratch, Weights},
    records::Records,
};

/// A group speaks through at most this many members, so that a huge one costs no more.
pub const SPEAKERS: usize = 6;

/// The kept pairs of one file, in order of `a`, which is below `b`.
pub struct Pairs<'a> {
    pub a: &'a [u32],
    pub b: &'a [u32],
    /// The log likelihood ratio under the whole model.
    pub evidence: &'a [f32],
    /// The same, before rivals in unique sources are allowed for.
    pub unrivalled: &'a [f32],
}

/// Where records come from. All three are empty for one file.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// Per record.
    pub of: &'a [u8],
    /// Per source, whether it holds each unit at most once.
    pub unique: &'a [bool],
    /// Per two sources, how much their pairs count in a group's evidence.
    pub say: &'a [f64],
}

impl Sources<'_> {
    /// A bit for the record's source, if that is unique.
    pub fn place(&self, row: u32) -> u64 {
        self.of.get(row as usize).map_or(0, |&source| u64::from(self.unique[usize::from(source)]) << source)
    }

    fn say(&self, a: u32, b: u32) -> f64 {
        let source = |row: u32| usize::from(self.of[row as usize]);
        if self.of.is_empty() { 1.0 } else { self.say[source(a) * self.unique.len() + source(b)] }
    }
}

pub struct Judge<'a> {
    pub sources: Sources<'a>,
    records: Records<'a>,
    fields: &'a [Field],
    weights: &'a [Weights],
    pairs: &'a Pairs<'a>,
    /// Per record, the first of its pairs.
    starts: Vec<u32>,
}

impl<'a> Judge<'a> {
    pub fn new(
        records: Records<'a>,
        fields: &'a [Field],
        weights: &'a [Weights],
        pairs: &'a Pairs<'a>,
        sources: Sources<'a>,
    ) -> Self {
        let mut starts = vec![pairs.a.len() as u32; records.count()];
        pairs.a.iter().enumerate().rev().for_each(|(e, &row)| starts[row as usize] = e as u32);
        Self { sources, records, fields, weights, pairs, starts }
    }

    /// Each thread needs its own.
    pub fn scratches(&self) -> Vec<Scratch> {
        self.fields.iter().map(Field::scratch).collect()
    }

    /// The log likelihood ratio of two groups that the kept pair `edge` spans.
    ///
    /// It is midway between the geometric mean over their pairs, which records with gaps would dilute, and the
    /// arithmetic mean, which would let one such record bridge two units.
    /// A pair that was not kept counts by its plain weight, and for no more than `edge` does.
    pub fn evidence(&self, x: &[u32], y: &[u32], edge: usize, scratches: &mut [Scratch]) -> f64 {
        self.blend(self.pairs.evidence, [x, y], edge, scratches)
    }

    pub fn unrivalled(&self, x: &[u32], y: &[u32], edge: usize, scratches: &mut [Scratch]) -> f64 {
        self.blend(self.pairs.unrivalled, [x, y], edge, scratches)
    }

    fn blend(&self, by_pair: &[f32], [x, y]: [&[u32]; 2], edge: usize, scratches: &mut [Scratch]) -> f64 {
        let mut of_pair = |(a, b): (u32, u32)| match self.find(a.min(b), a.max(b)) {
            Some(kept) => by_pair[kept],
            None => self.weight(a, b, scratches).min(by_pair[edge]),
        };
        let (mut count, mut logs, mut plain) = (0.0, 0.0, 0.0);
        for (a, b) in x.iter().flat_map(|&a| y.iter().map(move |&b| (a, b))) {
            let (say, log) = (self.sources.say(a, b), f64::from(of_pair((a, b))));
            (count, logs, plain) = (count + say, logs + say * log, plain + say * log.exp());
        }
        f64::midpoint(logs / count, (plain / count).ln())
    }

    fn weight(&self, a: u32, b: u32, scratches: &mut [Scratch]) -> f32 {
        let (a, b) = (self.records.row(a), self.records.row(b));
        let of_field = |((field, weights), scratch): ((&Field, &Weights), &mut Scratch)| {
            let outcome = field.compare(a, b, scratch);
            weights.levels[usize::from(outcome.level)] + weights.added(outcome)
        };
        self.fields.iter().zip(self.weights).zip(scratches).map(of_field).sum()
    }

    fn find(&self, a: u32, b: u32) -> Option<usize> {
        let Pairs { a: firsts, b: seconds, .. } = *self.pairs;
        let mut from_a = (self.starts[a as usize] as usize..firsts.len()).take_while(|&e| firsts[e] == a);
        from_a.find(|&e| seconds[e] == b)
    }
}
