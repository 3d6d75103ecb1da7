//! Relations between values that tables define, such as a nickname and its name, or a year and its dates.
//! Each value seeks some tags and offers some. Two values meet if either offers a tag that the other seeks.

use super::screen::bloom;
use crate::grouping::Groups;

pub struct Tags {
    seeks: Groups,
    offers: Groups,
}

impl Tags {
    /// Each list holds the code of a value and then one of its tags, again and again.
    pub fn new(seeks: &[u32], offers: &[u32], codes: usize) -> Self {
        let by_code =
            |list: &[u32]| Groups::new(list.as_chunks().0.iter().map(|&[code, tag]| (code, tag)), codes);
        Self { seeks: by_code(seeks), offers: by_code(offers) }
    }

    pub fn is_empty(&self) -> bool {
        self.seeks.items.is_empty()
    }

    #[inline]
    pub fn meet(&self, x: usize, y: usize) -> bool {
        let finds = |x, y| self.seeks.get(x).iter().any(|tag| self.offers.get(y).contains(tag));
        finds(x, y) || finds(y, x)
    }

    /// A bit for each tag that a value seeks, and for each that it offers.
    pub fn bits(&self, code: usize, salt: u32) -> [u32; 2] {
        [&self.seeks, &self.offers]
            .map(|tags| tags.get(code).iter().fold(0, |all, &tag| all | bloom(&[salt, tag])))
    }
}
