//! Numbers as people write them: `1234.5`, `1.234,5`, `($1,234.50)`, `12 %`.
//!
//! A cell is refused where reading it as a number would lose something: leading zeros, a phone number's plus sign,
//! or more digits than 64 bits hold.

use serde::Deserialize;

use super::seen::Seen;

/// Signs that may touch their number. Longer ones come first, so that `US$` is not taken for `$`.
const SIGNS: [&str; 27] = [
    "US$", "HK$", "NZ$", "CA$", "AU$", "R$", "A$", "C$", "S$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫",
    "₴", "₱", "฿", "円", "元", "%", "‰",
];
/// Currencies written in letters, which need a space: `USD100` may be a product code.
const WORDS: [&str; 24] = [
    "USD", "EUR", "GBP", "CHF", "JPY", "CNY", "CAD", "AUD", "INR", "BRL", "MXN", "SEK", "NOK", "DKK", "PLN", "CZK",
    "kr.", "kr", "zł", "Kč", "Ft", "Fr.", "Rs.", "руб.",
];
/// Up to this many digits, both they and their power of ten are exact in a double, so one division rounds correctly.
const EXACT_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; EXACT_DIGITS + 1] =
    [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
/// No program writes a double with more digits before its mark; such a cell is an identifier or an exact amount.
const WHOLE_DIGITS: usize = 17;
/// With a plus sign, this many digits make a phone number.
const PHONE_DIGITS: usize = 8;
/// No longer cell is a number.
const LONGEST: usize = 80;

/// The decimal mark. The other of the two may separate thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Mark {
    /// `1,234.5`
    #[serde(rename = ".")]
    Point,
    /// `1.234,5`
    #[serde(rename = ",")]
    Comma,
}

impl Mark {
    fn byte(self) -> u8 {
        if self == Self::Point { b'.' } else { b',' }
    }

    fn thousands(self) -> char {
        if self == Self::Point { ',' } else { '.' }
    }
}

/// The value of a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Written without a decimal mark or exponent.
    Int(i64),
    /// Written with one.
    Float(f64),
}

impl Number {
    /// The nearest double.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

/// Reads a cell whose unit, if it has one, must be `unit`.
#[expect(clippy::inline_always, reason = "a call for each cell costs a tenth of a numeric file's time")]
#[inline(always)]
pub fn parse(cell: &[u8], mark: Mark, unit: Option<&str>, seen: &mut Seen) -> Option<Number> {
    let negative = cell.first() == Some(&b'-');
    let (number, found) = match unsigned(&cell[usize::from(negative)..], negative, mark, seen) {
        Some(number) => (number, None),
        None => dressed(cell, mark, seen).filter(|(_, found)| found.is_none() || *found == unit)?,
    };
    if unit.is_some() {
        seen.add_if(found.is_some(), Seen::UNIT);
        seen.add_if(found.is_none() && number.to_f64() != 0.0, Seen::BARE);
    }
    Some(number)
}

/// Reads a cell with any unit, and gives that too.
pub fn parse_any(cell: &[u8], mark: Mark) -> Option<(Number, Option<&'static str>)> {
    dressed(cell, mark, &mut Seen::default())
}

/// Digits, with or without a decimal mark and an exponent. `seen` changes only if they are a number.
#[expect(clippy::inline_always, reason = "as for `parse`")]
#[inline(always)]
fn unsigned(text: &[u8], negative: bool, mark: Mark, seen: &mut Seen) -> Option<Number> {
    let mut mantissa = 0u64;
    let mut digits_from = |start: usize| {
        let mut end = start;
        while let Some(digit @ 0..=9) = text.get(end).map(|byte| byte.wrapping_sub(b'0')) {
            mantissa = mantissa.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        end
    };
    let whole = digits_from(0);
    if whole > 1 && text[0] == b'0' {
        return None;
    }
    if whole == text.len() {
        // Nineteen digits cannot wrap around.
        let value = i128::from(mantissa) * if negative { -1 } else { 1 };
        return (1..=19).contains(&whole).then(|| i64::try_from(value).ok().map(Number::Int))?;
    }
    let has_mark = text[whole] == mark.byte();
    let end = if has_mark { digits_from(whole + 1) } else { whole };
    let decimals = end - whole - usize::from(has_mark);
    if whole + decimals == 0 || whole > WHOLE_DIGITS || (mark == Mark::Comma && has_mark && decimals == 0) {
        return None;
    }
    let size = if end == text.len() && whole + decimals <= EXACT_DIGITS {
        mantissa as f64 / POWERS_OF_TEN[decimals]
    } else {
        let size = long_float(text, whole, has_mark, end)?;
        seen.add_if(!has_mark && matches!(text[whole..], [b'E', b'0'..=b'9', ..]), Seen::CODE);
        size
    };
    let could_be_thousands = decimals == 3 && end == text.len() && (1..=3).contains(&whole) && text[0] != b'0';
    seen.add_if(has_mark, if could_be_thousands { Seen::DOUBTFUL } else { Seen::DECISIVE });
    Some(Number::Float(if negative { -size } else { size }))
}

#[inline(never)]
fn long_float(text: &[u8], whole: usize, has_mark: bool, digits_end: usize) -> Option<f64> {
    if !matches!(text.get(digits_end), None | Some(b'e' | b'E')) || text.len() > LONGEST {
        return None;
    }
    let size: f64 = if has_mark && text[whole] == b',' {
        fast_float2::parse([&text[..whole], b".", &text[whole + 1..]].concat()).ok()?
    } else {
        fast_float2::parse(text).ok()?
    };
    size.is_finite().then_some(size)
}

/// A number with anything around or inside it: spaces, signs, brackets, a unit, thousands separators.
#[inline(never)]
fn dressed(cell: &[u8], mark: Mark, seen: &mut Seen) -> Option<(Number, Option<&'static str>)> {
    if cell.len() > LONGEST || (cell.len() > " -infinity ".len() && !cell.iter().any(u8::is_ascii_digit)) {
        return None;
    }
    let whole = std::str::from_utf8(cell).ok()?.trim();
    let (mut text, mut negative, mut unit) = (whole, None, None);
    // The sign may lie inside or outside the unit: `-$5`, `$-5`, `($5)`, `$ (5)`.
    for _ in 0..2 {
        if negative.is_none() {
            (text, negative) = split_sign(text);
        }
        if unit.is_none() {
            (text, unit) = split_unit(text);
        }
    }
    if negative == Some(false) && text.len() >= PHONE_DIGITS && text.bytes().all(|b| b.is_ascii_digit() || b == b' ') {
        return None;
    }
    let negative = negative == Some(true);
    let mut noticed = Seen::default();
    let number = if text.eq_ignore_ascii_case("inf") || text.eq_ignore_ascii_case("infinity") {
        Number::Float(if negative { f64::NEG_INFINITY } else { f64::INFINITY })
    } else {
        unsigned(text.as_bytes(), negative, mark, &mut noticed)
            .or_else(|| grouped(text, negative, mark, &mut noticed))?
    };
    noticed.add_if(whole.trim_start_matches(['+', '-']) != text || noticed.has(Seen::GROUPED), Seen::DRESSED);
    seen.add(noticed);
    Some((number, unit))
}

/// The rest of the text, and whether its sign, if any, is negative.
fn split_sign(text: &str) -> (&str, Option<bool>) {
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    match bracketed.or_else(|| text.strip_prefix(['-', '−', '–'])).or_else(|| text.strip_suffix('-')) {
        Some(rest) => (rest.trim(), Some(true)),
        None => text.strip_prefix('+').map_or((text, None), |rest| (rest, Some(false))),
    }
}

fn split_unit(text: &str) -> (&str, Option<&'static str>) {
    if text.starts_with(|c: char| c.is_ascii_digit()) && text.ends_with(|c: char| c.is_ascii_digit()) {
        return (text, None);
    }
    let sign = |sign| Some((text.strip_prefix(sign).or_else(|| text.strip_suffix(sign))?, sign));
    let word = |word| {
        let before = text.strip_prefix(word).and_then(|rest| rest.strip_prefix(char::is_whitespace));
        Some((before.or_else(|| text.strip_suffix(word)?.strip_suffix(char::is_whitespace))?, word))
    };
    let found = SIGNS.into_iter().find_map(sign).or_else(|| WORDS.into_iter().find_map(word));
    found.map_or((text, None), |(rest, unit)| (rest.trim(), Some(unit)))
}

/// Groups of three digits, or India's twos before a last three, under one separator.
fn grouped(text: &str, negative: bool, mark: Mark, seen: &mut Seen) -> Option<Number> {
    let (whole, fraction) = text.split_at(text.find(char::from(mark.byte())).unwrap_or(text.len()));
    let separator = whole.chars().find(|c| !c.is_ascii_digit())?;
    if separator != mark.thousands() && !matches!(separator, ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’') {
        return None;
    }
    let (first, rest) = whole.split_once(separator)?;
    let sizes = || rest.rsplit(separator).map(str::len);
    let indian = separator == ',' && first.len() <= 2 && sizes().skip(1).all(|size| size == 2);
    let regular = sizes().next() == Some(3) && (indian || sizes().all(|size| size == 3));
    if !regular || !(1..=3).contains(&first.len()) || first.starts_with('0') {
        return None;
    }
    let mut digits = [0; LONGEST];
    let mut length = 0;
    for part in whole.split(separator).chain([fraction]) {
        digits[length..length + part.len()].copy_from_slice(part.as_bytes());
        length += part.len();
    }
    let number = unsigned(&digits[..length], negative, mark, seen)?;
    seen.add(Seen::GROUPED);
    if separator == mark.thousands() {
        let address =
            separator == '.' && sizes().count() == 3 && text.split('.').all(|part| part.parse::<u8>().is_ok());
        seen.add(match (sizes().count(), fraction) {
            _ if address => Seen::ADDRESS,
            (1, "") => Seen::DOUBTFUL,
            _ => Seen::DECISIVE,
        });
    }
    Some(number)
}

#[cfg(test)]
mod tests {
    use super::Number::{Float, Int};
    use super::*;

    #[test]
    fn spellings() {
        for (cell, mark, number, unit) in [
            ("-9223372036854775808", Mark::Point, Int(i64::MIN), None),
            (" 1,234.50 ", Mark::Point, Float(1234.5), None),
            ("12,34,567", Mark::Point, Int(1_234_567), None),
            ("1'234.5", Mark::Point, Float(1234.5), None),
            ("1\u{a0}234,5 €", Mark::Comma, Float(1234.5), Some("€")),
            ("($1,200)", Mark::Point, Int(-1200), Some("$")),
            ("$ (5.25)", Mark::Point, Float(-5.25), Some("$")),
            ("R$ -3,5", Mark::Comma, Float(-3.5), Some("R$")),
            ("12.5%", Mark::Point, Float(12.5), Some("%")),
            ("20.75-", Mark::Point, Float(-20.75), None),
            ("−1,5E3", Mark::Comma, Float(-1500.0), None),
            (".5", Mark::Point, Float(0.5), None),
            ("-Inf", Mark::Point, Float(f64::NEG_INFINITY), None),
        ] {
            assert_eq!(parse_any(cell.as_bytes(), mark), Some((number, unit)), "{cell}");
        }
    }

    #[test]
    fn what_a_number_would_damage_is_refused() {
        let cells = ["007", "+4915112345678", "9223372036854775808", "1e999", "1,23", "12,3456", "0,123", "USD100"];
        for cell in cells.into_iter().chain(["", "-", ".", "--5", "1e", "1.2.3", "(5", "$", "1 2", "1,234,", "5-3"]) {
            assert_eq!(parse_any(cell.as_bytes(), Mark::Point), None, "{cell}");
        }
    }

    #[test]
    fn every_decimal_rounds_as_the_standard_library_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200_000 {
            let value = (random.f64() - 0.5) * 10f64.powi(random.i32(-3..15));
            let text = format!("{value:.*}", random.usize(1..20));
            let parsed = parse(text.as_bytes(), Mark::Point, None, &mut Seen::default());
            assert_eq!(parsed, Some(Float(text.parse().unwrap())), "{text}");
        }
    }
}
