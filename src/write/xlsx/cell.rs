//! What a value becomes in Excel: its own kind of cell where that holds it exactly, and otherwise text.

use arrow_array::timezone::Tz;
use chrono::{DateTime, TimeZone};

use crate::write::spelling::{self, Cells, SECONDS_PER_DAY, Ticks, Values};

/// The significant digits that Excel keeps of a number.
pub const DIGITS: usize = 15;
const TOO_MANY_DIGITS: u64 = 10_u64.pow(DIGITS as u32);
/// The places after the point that a number format can show.
const FORMAT_PLACES: i8 = 30;
/// Excel's times stop at milliseconds.
const TIME_PLACES: u32 = 3;
/// The days from 1970 that Excel has: 1900-01-01 to 9999-12-31.
const CALENDAR: std::ops::Range<i64> = -25_567..2_932_897;
/// 1900-03-01. Excel counts a 29 February before it that never was.
const AFTER_FALSE_LEAP_DAY: i64 = -25_508;
/// Excel's number for 1970-01-01.
const EPOCH_SERIAL: i64 = 25_569;

pub enum Cell<'a> {
    Number(f64),
    Boolean(bool),
    Text(&'a str),
    /// A value that is written as text.
    Misfit(Misfit),
}

/// Why Excel cannot hold a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Misfit {
    Digits,
    Infinite,
    Tiny,
    Year,
    RepeatedHour,
    Fraction,
    Span,
}

impl Misfit {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Digits => "numbers of over 15 digits, which Excel would round, are text that SUM passes over",
            Self::Infinite => "Excel has no infinity, so inf and -inf are text that SUM passes over",
            Self::Tiny => "numbers so near zero that Excel would make them 0 are text",
            Self::Year => "Excel has no dates before 1900 or after 9999, so those are text",
            Self::RepeatedHour => "times that occur twice as the clocks go back are text, with their offset from UTC",
            Self::Fraction => {
                "Excel would round times finer than a millisecond, so the column is text; to get Excel's own \
                 times, round it first"
            }
            Self::Span => "Excel cannot show negative durations or ones of thousands of years, so those are text",
        }
    }
}

/// A cell that is not missing.
#[inline]
pub fn of<'a>(cells: &Cells<'a>, row: usize) -> Cell<'a> {
    let number = match &cells.values {
        Values::Text(texts) => return Cell::Text(texts.get(row).unwrap_or_default()),
        Values::Boolean(values) => return Cell::Boolean(values.value(row)),
        values if loses_digits(values, row) => Err(Misfit::Digits),
        Values::Integer(values) => Ok(values[row] as f64),
        Values::Unsigned(values) => Ok(values[row] as f64),
        Values::Decimal(..) | Values::WideDecimal(..) => cells.text(row).parse().map_err(|_| Misfit::Digits),
        Values::Float(values) if values[row].is_infinite() => Err(Misfit::Infinite),
        Values::Float(values) if values[row].is_subnormal() => Err(Misfit::Tiny),
        Values::Float(values) => Ok(values[row]),
        Values::Date(days) => serial(days[row].into()),
        Values::Datetime(ticks, _) | Values::Time(ticks) | Values::Duration(ticks) if ticks.places > TIME_PLACES => {
            Err(Misfit::Fraction)
        }
        Values::Datetime(ticks, zone) => datetime(ticks, *zone, row),
        Values::Time(ticks) | Values::Duration(ticks) => {
            let days = ticks.get(row) as f64 / (ticks.per_second * SECONDS_PER_DAY) as f64;
            if (0.0..CALENDAR.end as f64).contains(&days) { Ok(days) } else { Err(Misfit::Span) }
        }
    };
    number.map_or_else(Cell::Misfit, Cell::Number)
}

/// Whether an exact number has more digits than Excel keeps. Zeros at the end of a fraction are no loss.
#[inline]
pub fn loses_digits(values: &Values<'_>, row: usize) -> bool {
    let is_long = |digits: String, scale: i8| {
        let digits = digits.trim_start_matches('-');
        let spare = (digits.len() - digits.trim_end_matches('0').len()).min(scale.max(0) as usize);
        digits.len() - spare > DIGITS
    };
    match *values {
        Values::Integer(values) => values[row].unsigned_abs() >= TOO_MANY_DIGITS,
        Values::Unsigned(values) => values[row] >= TOO_MANY_DIGITS,
        Values::Decimal(values, scale) => {
            values[row].unsigned_abs() >= TOO_MANY_DIGITS.into() && is_long(values[row].to_string(), scale)
        }
        Values::WideDecimal(values, scale) => is_long(values[row].to_string(), scale),
        _ => false,
    }
}

fn serial(day: i64) -> Result<f64, Misfit> {
    let serial = day + EPOCH_SERIAL - i64::from(day < AFTER_FALSE_LEAP_DAY);
    if CALENDAR.contains(&day) { Ok(serial as f64) } else { Err(Misfit::Year) }
}

/// With a zone, it is the time on that zone's clocks.
fn datetime(ticks: &Ticks, zone: Option<Tz>, row: usize) -> Result<f64, Misfit> {
    let (mut seconds, rest) = ticks.split(row);
    if let Some(zone) = zone {
        seconds += spelling::utc_offset(zone, seconds);
        let local = DateTime::from_timestamp(seconds, 0).ok_or(Misfit::Year)?.naive_utc();
        zone.offset_from_local_datetime(&local).single().ok_or(Misfit::RepeatedHour)?;
    }
    let clock = seconds.rem_euclid(SECONDS_PER_DAY) as f64 + rest as f64 / ticks.per_second as f64;
    Ok(serial(seconds.div_euclid(SECONDS_PER_DAY))? + clock / SECONDS_PER_DAY as f64)
}

/// The number format that shows a column's values in full, where the general one does not.
pub fn number_format(cells: &Cells<'_>) -> Option<String> {
    let seconds = |ticks: &Ticks| if ticks.places > 0 { "ss.000" } else { "ss" };
    Some(match &cells.values {
        Values::Text(_) | Values::Boolean(_) | Values::Float(_) => return None,
        Values::Decimal(_, scale) | Values::WideDecimal(_, scale) if *scale > FORMAT_PLACES => return None,
        Values::Decimal(_, scale @ 1..) | Values::WideDecimal(_, scale @ 1..) => {
            format!("0.{}", "0".repeat(*scale as usize))
        }
        Values::Integer(_) | Values::Unsigned(_) | Values::Decimal(..) | Values::WideDecimal(..) => "0".into(),
        Values::Date(_) => "yyyy-mm-dd".into(),
        Values::Datetime(ticks, _) => {
            let zone = spelling::zone_name(cells.column).map(|zone| format!(" \"{zone}\"")).unwrap_or_default();
            format!("yyyy-mm-dd hh:mm:{}{zone}", seconds(ticks))
        }
        Values::Time(ticks) => format!("hh:mm:{}", seconds(ticks)),
        Values::Duration(ticks) => format!("[h]:mm:{}", seconds(ticks)),
    })
}

/// Whether a spreadsheet could run this text if it were typed in. A negative number or a lone dash is harmless.
#[inline]
pub fn looks_like_formula(text: &str) -> bool {
    if text.as_bytes().first().is_none_or(u8::is_ascii_alphanumeric) {
        return false;
    }
    // Some programs drop spaces and control characters first, and some take full-width signs for the usual ones.
    let trimmed = text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}');
    let is_number = |rest: &str| {
        let digits = rest.strip_suffix('%').unwrap_or(rest).replace([',', '.'], "");
        digits.starts_with(|c: char| c.is_ascii_digit()) && digits.parse::<f64>().is_ok()
    };
    text.starts_with(['\t', '\r'])
        || match trimmed.strip_prefix('-') {
            Some(rest) => !rest.is_empty() && !is_number(rest),
            None => trimmed.starts_with(['=', '+', '@', '＝', '＋', '－', '＠']),
        }
}

/// The length of a text as Excel counts it.
pub fn utf16_length(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn negative_numbers_are_not_formulas() {
        for text in ["-5", "-0.5", "-.5", "-1,234.50", "-1e-7", "-12%", "-", "", "a=b", "'=1", "é"] {
            assert!(!looks_like_formula(text), "{text}");
        }
        for text in ["=1", "+1", "@a", "-1+1", "-A1", "-inf", "--1", " =1", "\n=1", "\t1", "＝1", "-1e1+1"] {
            assert!(looks_like_formula(text), "{text}");
        }
    }

    #[test]
    fn serials_step_over_the_false_leap_day() {
        let days = [-25_568, -25_567, -25_509, -25_508, 2_932_896, 2_932_897];
        let serials = [None, Some(1.0), Some(59.0), Some(61.0), Some(2_958_465.0), None];
        assert_eq!(days.map(|day| serial(day).ok()), serials);
    }
}
