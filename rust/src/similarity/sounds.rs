//! Phonetic codes in the variants that the jellyfish package gives, which differ from those in `phonetic`.

use std::{iter::from_fn, sync::LazyLock};

use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use super::grams::is_space;

/// Encodes a name in capitals, or gives `None` for one that the method cannot take.
pub type Encoder = fn(&str) -> Option<String>;

pub fn encoder(method: &str) -> Option<Encoder> {
    Some(match method {
        "soundex" => |name| Some(soundex(name)),
        "nysiis" => |name| Some(nysiis(name)),
        "metaphone" => |name| Some(metaphone(name)),
        "match_rating" => match_rating,
        _ => return None,
    })
}

pub fn capitals(name: &str, join_words: bool) -> String {
    let separates = |letter| join_words && (is_space(letter) || matches!(letter, '-' | '_'));
    name.replace(separates, "").to_uppercase()
}

fn is_vowel(letter: &str) -> bool {
    matches!(letter, "A" | "E" | "I" | "O" | "U")
}

fn soundex(name: &str) -> String {
    const DIGITS: &[u8; 26] = b"01230120022455012623010202";
    let digit = |c: char| if c.is_ascii_uppercase() { DIGITS[c as usize - 65] as char } else { '0' };
    let mut letters = name.nfkd();
    let Some(first) = letters.next() else { return String::new() };
    let mut last = digit(first);
    let digits = letters.filter(|letter| !matches!(letter, 'H' | 'W')).map(digit);
    let changes = digits.filter(|&digit| std::mem::replace(&mut last, digit) != digit && digit != '0');
    [first].into_iter().chain(changes).chain(['0'; 3]).take(4).collect()
}

fn match_rating(name: &str) -> Option<String> {
    if !name.chars().all(|letter| letter.is_alphabetic() || letter == ' ') {
        return None;
    }
    let letters: Vec<&str> = name.graphemes(true).collect();
    let kept =
        (0..letters.len()).filter(|&i| i == 0 || !(is_vowel(letters[i]) || letters[i] == letters[i - 1]));
    let code: String = kept.map(|i| letters[i]).collect();
    if code.len() <= 6 {
        return Some(code);
    }
    let ending = code.chars().skip(code.chars().count().saturating_sub(3));
    Some(code.chars().take(3).chain(ending).collect())
}

struct Rule {
    before: &'static [u8],
    /// The letters that the rule reads, then those that must follow them.
    ahead: Vec<u8>,
    read: usize,
    sound: Vec<&'static str>,
}

/// Parses rules written `before(read)after>sound`, with the symbols of `fits` and at most one `before`.
/// The sound `*` is the letter read, and `<` is the one before it.
fn rules(table: &'static str) -> Vec<Rule> {
    let parse = |rule: &'static str| {
        let parts: Vec<&str> = rule.split(['(', ')', '>']).collect();
        let (ahead, sound) = (parts[1..3].concat().into_bytes(), parts[3].graphemes(true).collect());
        Rule { before: parts[0].as_bytes(), ahead, read: parts[1].len(), sound }
    };
    table.split_whitespace().map(parse).collect()
}

/// Whether a symbol of a rule stands for the letter at `place`. `#` is either edge of the name.
fn fits(symbol: u8, letters: &[&str], place: usize) -> bool {
    let Some(&letter) = letters.get(place) else { return symbol == b'#' };
    match symbol {
        b'A'..=b'Z' | b'*' => letter.as_bytes() == [symbol],
        b'_' => letter == " ",
        b'v' => is_vowel(letter),
        b'c' => !is_vowel(letter),
        b'e' => matches!(letter, "E" | "I" | "Y"),
        b'2' => letter == letters[place - 1],
        b'?' => !matches!(letter.as_bytes(), [b'A'..=b'Z' | b' ']),
        _ => symbol == b'.',
    }
}

/// The sounds from left to right. The first rule that fits decides, and without one a letter stays.
fn sounds<'a, 's>(rules: &'a [Rule], letters: &'a [&'s str]) -> impl Iterator<Item = &'a [&'s str]> {
    let mut next = 0;
    from_fn(move || {
        let (here, itself) = (next, letters.get(next..=next)?);
        let initial = itself[0].as_bytes()[0];
        let possible = |rule: &&Rule| rule.ahead[0] == initial || !rule.ahead[0].is_ascii_uppercase();
        let found = rules.iter().filter(possible).find(|rule| {
            rule.ahead.iter().zip(here..).all(|(&symbol, place)| fits(symbol, letters, place))
                && rule.before.iter().all(|&symbol| fits(symbol, letters, here.wrapping_sub(1)))
        });
        next += found.map_or(1, |rule| rule.read);
        Some(match found.map(|rule| &rule.sound[..]) {
            None | Some(["*"]) => itself,
            Some(["<"]) => &letters[here - 1..here],
            Some(sound) => sound,
        })
    })
}

fn nysiis(name: &str) -> String {
    // A start, how many letters it loses, and their stand-ins. An accent on its last letter does not hide it.
    const STARTS: [(&str, usize, &str); 6] =
        [("MAC", 2, "MC"), ("KN", 1, ""), ("K", 1, "C"), ("PH", 2, "FF"), ("PF", 2, "FF"), ("SCH", 3, "SSS")];
    const ENDS: [(&str, &str); 7] =
        [("EE", "Y"), ("IE", "Y"), ("DT", "D"), ("RT", "D"), ("RD", "D"), ("NT", "D"), ("ND", "D")];
    const BODY: &str = "#(.)>* (EV)>AF (v)>A v(H)v>H v(H)>A (H)>< v(W)><
        (K)N>N (K)>C (M)>N (PH)>F (Q)>G (SCH)>SS (Z)>S";
    const TRIM: &str = "(AYS)#>Y (AY)#>Y .(AS)#> .(A)#> .(S)#>";
    static PASSES: LazyLock<[Vec<Rule>; 2]> = LazyLock::new(|| [BODY, TRIM].map(rules));

    let [body, trim] = &*PASSES;
    let (_, lost, start) = STARTS.into_iter().find(|(start, ..)| name.starts_with(start)).unwrap_or_default();
    let mut letters: Vec<&str> = start.graphemes(true).chain(name.graphemes(true).skip(lost)).collect();
    if let Some((_, sound)) = ENDS.into_iter().find(|(end, _)| name.ends_with(end)) {
        letters.splice(letters.len().saturating_sub(2).., [sound]);
    }
    let mut code: Vec<&[&str]> = sounds(body, &letters).collect();
    code.dedup_by_key(|sound| sound.last().copied());
    sounds(trim, &code.concat()).flatten().copied().collect()
}

fn metaphone(name: &str) -> String {
    // C comes first, as the one letter that sounds twice when doubled. In jellyfish, `*` ends a word.
    const TABLE: &str = "
        (CI)A>X (CH)>X (Ce)>S (CK)>K (C)>K
        (.)2> (?)> #(v)>* _(v)>* (v)>
        M(B)#> M(B)*> (DGe)>J (D)>T
        (G)e>J (GH)c> (GH)#> (GN)#> (GN)*> (G)>K
        v(H)v>H v(H)> C(K)> (PH)>F (Q)>K
        (SH)>X (SIA)>X (SIO)>X
        (T)IA>X (T)IO>X (TH)>0 (T)CH>
        (V)>F #(WH)>W (W)v>W (W)> (Y)v>Y (Y)> (Z)>S
        #(X)H>X #(X)IA>X #(X)IO>X #(X)>S (X)>KS";
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| rules(TABLE));

    let silent = ["AE", "GN", "KN", "PN", "WR"].iter().any(|start| name.starts_with(start));
    let plain: String = name[usize::from(silent)..].nfkd().collect();
    let letters: Vec<&str> = plain.split_inclusive(|_| true).collect();
    let mut code: Vec<&str> = sounds(&RULES, &letters).flatten().copied().skip_while(|&x| x == " ").collect();
    code.dedup_by(|x, y| *x == " " && *y == " ");
    code.concat()
}
