//! Dates as eight hexadecimal digits, 0xYYYYMMDD, so that impossible dates can still be compared.

/// Packs `YYYYMMDD`. Any other character becomes 0xF.
pub fn pack(date: &str) -> u32 {
    date.chars().fold(0, |packed, character| packed << 4 | character.to_digit(10).unwrap_or(0xF))
}

#[inline(always)]
pub fn swap_day_and_month(date: u32) -> u32 {
    date & 0xFFFF_0000 | (date & 0xFF) << 8 | (date >> 8) & 0xFF
}

/// The lowest bit of each digit in which two dates differ.
#[inline(always)]
pub fn differing_digits(x: u32, y: u32) -> u32 {
    let bits = x ^ y;
    (bits | bits >> 1 | bits >> 2 | bits >> 3) & 0x1111_1111
}

/// Whether the year, the month and the day each have a digit. Parts that two dates both lack do not agree.
#[inline(always)]
pub fn is_whole(date: u32) -> bool {
    (date >> 16 != 0xFFFF) & (date & 0xFF00 != 0xFF00) & (date & 0xFF != 0xFF)
}

/// One digit is wrong, two neighbouring digits are swapped, or the day and the month are.
pub fn one_slip_apart(x: u32, y: u32) -> bool {
    let differing = differing_digits(x, y);
    let shift = differing.trailing_zeros() % 32;
    let swapped = || differing >> shift == 0x11 && ((x >> shift) as u8).rotate_left(4) == (y >> shift) as u8;
    differing.count_ones() <= 1 || swapped() || x == swap_day_and_month(y)
}

/// At least two of the year, the month and the day agree.
#[inline(always)]
pub fn two_parts_agree(x: u32, y: u32) -> bool {
    let bits = x ^ y;
    (bits & 0x0000_FFFF == 0) | (bits & 0xFFFF_00FF == 0) | (bits & 0xFFFF_FF00 == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips() {
        let slip = |other| one_slip_apart(pack("19840307"), pack(other));
        assert!(slip("19841307") && slip("19480307") && slip("19840703") && slip("198?0307"));
        assert!(!slip("19750307") && !slip("19850308"));
        assert!(two_parts_agree(pack("19840307"), pack("19750307")));
        assert!(!two_parts_agree(pack("19840307"), pack("19850308")));
    }
}
