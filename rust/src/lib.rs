//! The per-pair and per-record loops of linkgauge. Only `bindings` knows about Python.

pub mod assign;
pub mod beliefs;
#[cfg(feature = "python")]
mod bindings;
pub mod blocking;
pub mod bounds;
pub mod classes;
pub mod cluster;
pub mod compare;
pub mod counts;
pub mod dictionary;
pub mod grouping;
pub mod hash;
pub mod keep;
pub mod keys;
pub mod monitor;
pub mod phonetic;
pub mod records;
pub mod scan;
pub mod similarity;
pub mod simulate;
pub mod tally;
pub mod union_find;
