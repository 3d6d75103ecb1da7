//! Phonetic codes in the variants that the jellyfish package gives, which differ from those in `phonetic`.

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

fn nysiis(name: &str) -> String {
    let mut letters: Vec<&str> = name.graphemes(true).collect();
    match name.as_bytes() {
        [] => return String::new(),
        [b'M', b'A', b'C', ..] => letters[1] = "C",
        [b'K', b'N', ..] => _ = letters.remove(0),
        [b'K', ..] => letters[0] = "C",
        [b'P', b'H' | b'F', ..] => letters[..2].fill("F"),
        [b'S', b'C', b'H', ..] => letters[..3].fill("S"),
        _ => {}
    }
    match letters[..] {
        [.., "I" | "E", "E"] => drop(letters.splice(letters.len() - 2.., ["Y"])),
        [.., "D" | "R" | "N", "T"] | [.., "R" | "N", "D"] => drop(letters.splice(letters.len() - 2.., ["D"])),
        _ => {}
    }
    let (mut code, mut i) = (vec![letters[0]], 1);
    while i < letters.len() {
        let before = letters[i - 1];
        let (sound, read): (&[&str], usize) = match letters[i..] {
            ["E", "V", ..] => (&["A", "F"], 2),
            [letter, ..] if is_vowel(letter) => (&["A"], 1),
            ["Q", ..] => (&["G"], 1),
            ["Z", ..] => (&["S"], 1),
            ["M", ..] | ["K", "N", ..] => (&["N"], 1),
            ["K", ..] => (&["C"], 1),
            ["S", "C", "H", ..] => (&["S", "S"], 3),
            ["P", "H", ..] => (&["F"], 2),
            ["H", after, ..] if is_vowel(before) && is_vowel(after) => (&["H"], 1),
            ["H", ..] if is_vowel(before) => (&["A"], 1),
            ["H", ..] => (&letters[i - 1..i], 1),
            ["W", ..] if is_vowel(before) => (&letters[i - 1..i], 1),
            _ => (&letters[i..=i], 1),
        };
        if sound.last() != code.last() {
            code.extend(sound);
        }
        i += read;
    }
    if let [_, .., "S"] = code[..] {
        code.pop();
    }
    if let [.., "A", "Y"] = code[..] {
        code.remove(code.len() - 2);
    }
    if let [_, .., "A"] = code[..] {
        code.pop();
    }
    code.concat()
}

fn metaphone(name: &str) -> String {
    let silent_first = ["KN", "GN", "PN", "WR", "AE"].iter().any(|start| name.starts_with(start));
    let letters: Vec<char> = name[usize::from(silent_first)..].nfkd().collect();
    let vowel = |letter: char| "AEIOU".contains(letter);
    let (mut code, mut i) = (String::new(), 0);
    while i < letters.len() {
        let before = i.checked_sub(1).map(|i| letters[i]);
        let mut itself = [0; 4];
        let itself = &*letters[i].encode_utf8(&mut itself);
        let (sound, read) = match letters[i..] {
            [x, y, ..] if x == y && x != 'C' => ("", 1),
            [x, ..] if vowel(x) && matches!(before, None | Some(' ')) => (itself, 1),
            ['B'] if before == Some('M') => ("", 1),
            ['C', 'I', 'A', ..] | ['C' | 'S', 'H', ..] => ("X", 2),
            ['C', 'I' | 'E' | 'Y', ..] => ("S", 2),
            ['C', 'K', ..] => ("K", 2),
            ['D', 'G', 'I' | 'E' | 'Y', ..] => ("J", 3),
            ['D', ..] => ("T", 1),
            ['G', 'I' | 'E' | 'Y', ..] => ("J", 1),
            ['G', 'H', x, ..] if !vowel(x) => ("", 2),
            ['G', 'H' | 'N'] => ("", 2),
            ['C' | 'G' | 'Q', ..] => ("K", 1),
            ['H', ref rest @ ..] if !before.is_some_and(vowel) || rest.first().is_some_and(|&x| vowel(x)) => {
                ("H", 1)
            }
            ['K', ..] if before != Some('C') => ("K", 1),
            ['P', 'H', ..] => ("F", 2),
            ['S', 'I', 'O' | 'A', ..] => ("X", 3),
            ['T', 'I', 'O' | 'A', ..] => ("X", 1),
            ['T', 'H', ..] => ("0", 2),
            ['T', 'C', 'H', ..] => ("", 1),
            ['V', ..] => ("F", 1),
            ['W', 'H', ..] if i == 0 => ("W", 2),
            ['W' | 'Y', x, ..] if vowel(x) => (itself, 1),
            ['X', 'H', ..] | ['X', 'I', 'O' | 'A', ..] if i == 0 => ("X", 1),
            ['X', ..] if i > 0 => ("KS", 1),
            ['X' | 'Z', ..] => ("S", 1),
            [' ', ..] if !code.is_empty() && !code.ends_with(' ') => (" ", 1),
            ['B' | 'F' | 'J' | 'L' | 'M' | 'N' | 'P' | 'R' | 'S' | 'T', ..] => (itself, 1),
            _ => ("", 1),
        };
        code.push_str(sound);
        i += read;
    }
    code
}
