//! Hashes that are the same on every platform and in every release, so that one seed gives one answer.

/// The SplitMix64 finaliser: a bijection that spreads every input bit over the output.
pub fn mix(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// A pseudo-random number for a pair of rows.
pub fn of_pair(seed: u64, a: u32, b: u32) -> u64 {
    mix(mix(seed) ^ (u64::from(a) << 32 | u64::from(b)))
}

pub fn of_text(seed: u64, text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), seed)
}
