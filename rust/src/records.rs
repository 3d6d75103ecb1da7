//! The encoded records of a job: one row of dictionary codes per record, file A first.

/// The code of a missing value, in every column.
pub const MISSING: u32 = 0;

/// Row-major, so that reading one record costs one cache miss.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub codes: &'a [u32],
    pub width: usize,
}

impl<'a> Records<'a> {
    pub fn count(&self) -> usize {
        self.codes.len() / self.width
    }

    #[inline]
    pub fn row(&self, row: u32) -> &'a [u32] {
        &self.codes[row as usize * self.width..][..self.width]
    }

    #[inline]
    pub fn code(&self, row: u32, column: usize) -> u32 {
        self.codes[row as usize * self.width + column]
    }
}

/// The rows that may be paired: each of `a` with each of `b`, or without `b` the pairs within `a`.
#[derive(Clone, Copy)]
pub struct Pool<'a> {
    pub a: &'a [u32],
    pub b: Option<&'a [u32]>,
}
