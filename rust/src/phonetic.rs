//! Phonetic codes of names.

use rphonetic::{Cologne, DoubleMetaphone, Encoder, Metaphone, Nysiis, Soundex};

/// The encoder with this name.
pub fn encoder(method: &str) -> Option<Box<dyn Encoder + Sync>> {
    Some(match method {
        "soundex" => Box::new(Soundex::default()),
        "nysiis" => Box::new(Nysiis::default()),
        "metaphone" => Box::new(Metaphone::default()),
        "double_metaphone" => Box::new(DoubleMetaphone::default()),
        "cologne" => Box::new(Cologne),
        _ => return None,
    })
}

/// The code of a name's Latin letters. A name in another script has no code, and stands for itself.
pub fn encode(encoder: &dyn Encoder, name: &str) -> String {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    if letters.is_empty() { name.to_owned() } else { encoder.encode(&letters) }
}
