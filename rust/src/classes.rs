//! A latent-class model of the fields with few values, which says how common a combination of values is.
//! Fields are independent within a class, so region can predict birthplace, and age marital status.

use multiversion::multiversion;
use rayon::prelude::*;

use crate::{
    hash,
    records::{MISSING, Records},
};

const CLASSES: usize = 64;
type PerClass = [f32; CLASSES];
/// Each class starts from this many records of the whole population, so that it cannot fit noise.
const PSEUDO_RECORDS: f32 = 4.0;
const TASK: usize = 2048;

/// How one field of a pair turned out.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Equal,
    Unequal,
    Missing,
}

pub struct Classes {
    columns: Vec<usize>,
    shares: PerClass,
    /// Per field and code, the value's chance in each class. It is 1 for `MISSING`.
    chances: Vec<Vec<PerClass>>,
    /// The same over all classes.
    overall: Vec<Vec<f32>>,
}

impl Classes {
    /// Fits by EM to some rows. `sizes` holds the number of codes in each column, `MISSING` included.
    pub fn fit(
        records: Records,
        rows: &[u32],
        columns: Vec<usize>,
        sizes: &[usize],
        rounds: usize,
        seed: u64,
    ) -> Self {
        let frequencies = |(&column, &size): (&usize, &usize)| {
            let mut counts = vec![0.5_f32; size];
            rows.iter().for_each(|&row| counts[records.row(row)[column] as usize] += 1.0);
            let total: f32 = counts[1..].iter().sum();
            counts.iter().map(|count| count / total).collect()
        };
        let overall: Vec<Vec<f32>> = columns.iter().zip(sizes).map(frequencies).collect();
        let mut model = Self { columns, shares: [1.0; CLASSES], chances: Vec::new(), overall };
        // Each class starts around one record.
        let mut counts = model.no_counts();
        for class in 0..CLASSES {
            let row = rows[(hash::of_pair(seed, 0, class as u32) % rows.len() as u64) as usize];
            for (field, &column) in counts.iter_mut().zip(&model.columns) {
                field[records.row(row)[column] as usize][class] = PSEUDO_RECORDS / 2.0;
            }
        }
        model.update(counts);
        for _ in 0..rounds {
            let parts: Vec<_> =
                rows.par_chunks(TASK).map(|rows| expected_counts(&model, records, rows)).collect();
            let mut counts = model.no_counts();
            for part in parts {
                counts.iter_mut().flatten().zip(part.iter().flatten()).for_each(|(sum, x)| add(sum, x));
            }
            model.update(counts);
        }
        for (overall, chances) in model.overall.iter_mut().zip(&model.chances) {
            for (chance, by_class) in overall.iter_mut().zip(chances) {
                *chance = by_class.iter().zip(&model.shares).map(|(x, share)| x * share).sum();
            }
        }
        model
    }

    fn no_counts(&self) -> Vec<Vec<PerClass>> {
        self.overall.iter().map(|field| vec![[0.0; CLASSES]; field.len()]).collect()
    }

    fn update(&mut self, mut counts: Vec<Vec<PerClass>>) {
        self.shares = [1e-3; CLASSES];
        counts[0].iter().for_each(|x| add(&mut self.shares, x));
        let total = sum(&self.shares);
        self.shares = self.shares.map(|share| share / total);
        for (field, overall) in counts.iter_mut().zip(&self.overall) {
            let mut present = [PSEUDO_RECORDS; CLASSES];
            field[1..].iter().for_each(|x| add(&mut present, x));
            for (by_class, usual) in field.iter_mut().zip(overall) {
                *by_class = std::array::from_fn(|c| (by_class[c] + PSEUDO_RECORDS * usual) / present[c]);
            }
            field[MISSING as usize] = [1.0; CLASSES];
        }
        self.chances = counts;
    }

    /// Per item, the log of how much likelier a random record is to show these outcomes against this record
    /// than if the fields were independent. `outcomes` has a row per pattern.
    pub fn log_lifts(
        &self,
        records: Records,
        rows: &[u32],
        pattern: &[u32],
        outcomes: &[Outcome],
    ) -> Vec<f32> {
        let mut lifts = vec![0.0; rows.len()];
        let tasks = lifts.par_chunks_mut(TASK).zip(rows.par_chunks(TASK).zip(pattern.par_chunks(TASK)));
        tasks.for_each(|(lifts, (rows, pattern))| fill_lifts(self, records, rows, pattern, outcomes, lifts));
        lifts
    }
}

#[inline(always)]
fn add(sum: &mut PerClass, terms: &PerClass) {
    sum.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// In eight running sums, which vector instructions can keep.
#[inline(always)]
fn sum(terms: &PerClass) -> f32 {
    let add = |sums: [f32; 8], terms: &[f32; 8]| std::array::from_fn(|k| sums[k] + terms[k]);
    terms.as_chunks().0.iter().fold([0.0; 8], add).iter().sum()
}

#[multiversion(targets("x86_64+avx2"))]
fn expected_counts(model: &Classes, records: Records, rows: &[u32]) -> Vec<Vec<PerClass>> {
    let mut counts = model.no_counts();
    for &row in rows {
        let codes = || model.columns.iter().map(|&column| records.row(row)[column] as usize);
        let mut posterior = model.shares;
        for (f, (chances, code)) in model.chances.iter().zip(codes()).enumerate() {
            posterior.iter_mut().zip(&chances[code]).for_each(|(x, chance)| *x *= chance);
            // Often enough that single precision cannot underflow.
            if f % 4 == 3 || f + 1 == model.columns.len() {
                let scale = 1.0 / sum(&posterior).max(f32::MIN_POSITIVE);
                posterior.iter_mut().for_each(|x| *x *= scale);
            }
        }
        counts.iter_mut().zip(codes()).for_each(|(field, code)| add(&mut field[code], &posterior));
    }
    counts
}

#[multiversion(targets("x86_64+avx2"))]
fn fill_lifts(
    model: &Classes,
    records: Records,
    rows: &[u32],
    pattern: &[u32],
    outcomes: &[Outcome],
    lifts: &mut [f32],
) {
    let width = model.columns.len();
    for ((lift, &row), &pattern) in lifts.iter_mut().zip(rows).zip(pattern) {
        let mut terms = model.shares;
        for (f, &outcome) in outcomes[pattern as usize * width..][..width].iter().enumerate() {
            let code = records.row(row)[model.columns[f]] as usize;
            if outcome != Outcome::Missing && code != MISSING as usize {
                let (base, sign) = if outcome == Outcome::Equal { (0.0, 1.0) } else { (1.0, -1.0) };
                let scale = 1.0 / (base + sign * model.overall[f][code]);
                terms
                    .iter_mut()
                    .zip(&model.chances[f][code])
                    .for_each(|(x, p)| *x *= (base + sign * p) * scale);
            }
        }
        *lift = sum(&terms).clamp(1e-30, 1e30).ln();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_that_copies_another_adds_nothing() {
        // Four equally common values: agreeing on both fields has chance 1/4, not 1/16.
        let codes: Vec<u32> = (0..8000).flat_map(|row| [1 + row % 4; 2]).collect();
        let records = Records { codes: &codes, width: 2 };
        let rows: Vec<u32> = (0..8000).collect();
        let classes = Classes::fit(records, &rows, vec![0, 1], &[5, 5], 30, 1);
        let outcomes = [Outcome::Equal, Outcome::Equal, Outcome::Equal, Outcome::Missing];
        let lifts = classes.log_lifts(records, &[0, 0], &[0, 1], &outcomes);
        assert!((lifts[0].exp() - 4.0).abs() < 0.25 && lifts[1].abs() < 1e-4, "{lifts:?}");
    }
}
