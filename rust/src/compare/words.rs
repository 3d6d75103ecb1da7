//! Names of several words, compared word by word in any order.

use foldhash::{HashMap, HashSet};

use super::{
    screen::bloom,
    spellings::{Spellings, one_edit_apart},
};

/// Later words are ignored, so that a bit mask can mark those that are paired.
const MOST_WORDS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum WordTest {
    /// Every word of each is in the other.
    All,
    /// Two words are the same, and the rest are initials or absent.
    Same,
    /// The same, with slips and nicknames.
    Similar,
    /// One word agrees, and the rest are initials or absent.
    Compatible,
    /// At least this many words agree, whatever the rest are.
    Shared(usize),
}

/// How the words of two values pair up. A word of one letter is an initial.
#[derive(Clone, Copy, Default)]
pub struct Alignment {
    same: usize,
    slips: usize,
    nicknames: usize,
    /// Whether the other words, in order, agree as far as initials show.
    compatible: bool,
    /// Whether both have as many of those.
    even: bool,
}

impl Alignment {
    pub fn passes(self, test: WordTest) -> bool {
        let agreeing = self.same + self.slips + self.nicknames;
        // Nicknames alone are no likeness, and the screen would not see them.
        self.same + self.slips > 0
            && match test {
                WordTest::All => self.compatible && self.even,
                WordTest::Same => self.compatible && self.same >= 2 && agreeing == self.same,
                WordTest::Similar => self.compatible && agreeing >= 2,
                WordTest::Compatible => self.compatible,
                WordTest::Shared(least) => agreeing >= least,
            }
    }
}

/// The words of each value of a dictionary, by number.
pub struct Words {
    words: Vec<u32>,
    starts: Vec<usize>,
    spellings: Spellings,
    /// Per word, whether it has no digit. Numbers differ by one digit on purpose.
    spelt: Vec<bool>,
    nicknames: HashSet<(u32, u32)>,
}

impl Words {
    pub fn new<'a>(values: impl Iterator<Item = &'a str>, nicknames: &[(String, String)]) -> Self {
        let (mut numbers, mut vocabulary) = (HashMap::<&str, u32>::default(), Vec::new());
        let (mut words, mut starts) = (Vec::new(), vec![0]);
        for value in values {
            words.extend(value.split_whitespace().take(MOST_WORDS).map(|word| {
                *numbers.entry(word).or_insert_with(|| {
                    vocabulary.push(word);
                    vocabulary.len() as u32 - 1
                })
            }));
            starts.push(words.len());
        }
        let held = nicknames.iter().filter_map(|(x, y)| numbers.get(&**x).zip(numbers.get(&**y)));
        let nicknames = held.flat_map(|(&x, &y)| [(x, y), (y, x)]).collect();
        let spelt = vocabulary.iter().map(|word| !word.chars().any(char::is_numeric)).collect();
        Self { words, starts, spellings: Spellings::new(vocabulary.into_iter()), spelt, nicknames }
    }

    fn get(&self, code: usize) -> &[u32] {
        &self.words[self.starts[code]..self.starts[code + 1]]
    }

    fn letters(&self, word: u32) -> &[u32] {
        self.spellings.get(word as usize)
    }

    /// A bit for the first two letters of each word, and one for its last two. A slip leaves one of them.
    pub fn ends(&self, code: usize) -> [u32; 2] {
        let whole = self.get(code).iter().map(|&word| self.letters(word)).filter(|word| word.len() > 1);
        whole.fold([0, 0], |[first, last], x| [first | bloom(&x[..2]), last | bloom(&x[x.len() - 2..])])
    }

    fn is_slip(&self, v: u32, w: u32) -> bool {
        let (s, t) = (self.letters(v), self.letters(w));
        s.len().min(t.len()) >= 3
            && (s[..2] == t[..2] || s[s.len() - 2..] == t[t.len() - 2..])
            && one_edit_apart(s, t)
            && self.spelt[v as usize]
            && self.spelt[w as usize]
    }

    fn is_initial(&self, v: u32, w: u32) -> bool {
        let (s, t) = (self.letters(v), self.letters(w));
        v == w || (s.len().min(t.len()) == 1 && s[0] == t[0] && self.spelt[v as usize])
    }

    pub fn align(&self, x: usize, y: usize) -> Alignment {
        let (s, t) = (self.get(x), self.get(y));
        let (mut in_s, mut in_t) = (0_u64, 0_u64);
        let mut pair_up = |agree: &dyn Fn(u32, u32) -> bool| {
            let before = in_s.count_ones();
            for (i, &v) in s.iter().enumerate() {
                if in_s >> i & 1 == 0
                    && let Some(j) = (0..t.len()).find(|&j| in_t >> j & 1 == 0 && agree(v, t[j]))
                {
                    (in_s, in_t) = (in_s | 1 << i, in_t | 1 << j);
                }
            }
            (in_s.count_ones() - before) as usize
        };
        let same = pair_up(&|v, w| v == w && self.letters(v).len() > 1);
        let slips = pair_up(&|v, w| self.is_slip(v, w));
        if same + slips == 0 {
            return Alignment::default();
        }
        let nicknames = pair_up(&|v, w| self.nicknames.contains(&(v, w)));
        let rest = |count: usize, paired: u64| (0..count).filter(move |at| paired >> at & 1 == 0);
        let compatible =
            rest(s.len(), in_s).zip(rest(t.len(), in_t)).all(|(i, j)| self.is_initial(s[i], t[j]));
        Alignment { same, slips, nicknames, compatible, even: s.len() == t.len() }
    }
}
