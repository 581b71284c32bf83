//! Dates, times and durations as people write them.

use chrono::NaiveDate;

use super::seen::Seen;

const SECONDS_PER_DAY: i64 = 86_400;
/// As POSIX has it: 69 is 1969 and 68 is 2068.
pub const FIRST_SHORT_YEAR: u32 = 1969;
/// No longer cell is a date.
const LONGEST: usize = 64;
/// English, German, French, Spanish, Italian, Portuguese and Dutch. A start of three letters or more will do.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Which of two numbers before a year is the day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// 31/01/2024
    DayFirst,
    /// 01/31/2024
    MonthFirst,
}

/// Seconds, and the nanoseconds after them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span(i64, u32);

impl Span {
    /// `None` where that would drop digits.
    #[inline]
    pub fn micros(self) -> Option<i64> {
        self.1.is_multiple_of(1000).then(|| self.0.checked_mul(1_000_000)?.checked_add(i64::from(self.1 / 1000)))?
    }

    /// For a value that was a double before it was text, and whose last digits mean nothing.
    pub fn nearest_micros(self) -> i64 {
        self.0 * 1_000_000 + i64::from((self.1 + 500) / 1000)
    }

    /// `None` beyond about 292 years.
    pub fn nanos(self) -> Option<i64> {
        self.0.checked_mul(1_000_000_000)?.checked_add(self.1.into())
    }
}

/// Reads a date, with or without a time and an offset, as the time since 1970 (in UTC if it has an offset).
#[inline]
pub fn moment(cell: &[u8], order: Order, seen: &mut Seen) -> Option<Span> {
    let mut text = Cursor(cell);
    let (year, month, day) = match text.fixed_iso_date() {
        Some(date) => date,
        None => text.any_date(order, seen)?,
    };
    let days = NaiveDate::from_ymd_opt(year as i32, month, day)?.to_epoch_days();
    let midnight = i64::from(days) * SECONDS_PER_DAY;
    if text.0.is_empty() {
        seen.add(Seen::LOCAL);
        return Some(Span(midnight, 0));
    }
    if !text.skip_all(b"T, ") {
        return None;
    }
    let Span(seconds, nanos) = text.time_of_day()?;
    seen.add(Seen::TIME);
    let offset = if text.0.is_empty() { None } else { Some(text.offset()?) };
    seen.add(if offset.is_some() { Seen::ZONED } else { Seen::LOCAL });
    seen.add_if(offset.is_some_and(|offset| offset != 0), Seen::SHIFTED);
    text.0.is_empty().then(|| Span(midnight + seconds - offset.unwrap_or(0), nanos))
}

/// Reads `14:30`, `14:30:15.5` or `2:30 PM` as the time since midnight.
pub fn time(cell: &[u8]) -> Option<Span> {
    let mut text = Cursor(cell);
    text.time_of_day().filter(|_| text.0.is_empty())
}

/// Reads `36:15:00`, `-0:00:30`, `2 days 03:00:00` or `P1DT2H` as microseconds.
pub fn duration(cell: &[u8]) -> Option<i64> {
    let mut text = Cursor(cell);
    let sign = if text.skip(b'-') { -1 } else { 1 };
    let micros = if text.skip(b'P') {
        sign * text.iso_duration()?
    } else if text.0.contains(&b'd') {
        // As pandas and Python print them, the sign belongs to the days alone.
        let days = i64::from(text.digits(1, 6)?);
        text.skip_all(b" ");
        (text.skip_word("days") || text.skip_word("day")).then_some(())?;
        text.skip_all(b", +");
        sign * days * SECONDS_PER_DAY * 1_000_000 + if text.0.is_empty() { 0 } else { text.time_of_day()?.micros()? }
    } else {
        // Without seconds, 25:30 could be hours or minutes.
        let (hours, rest, has_seconds) = text.clock(6)?;
        sign * has_seconds.then(|| Span(i64::from(hours) * 3600 + rest.0, rest.1).micros())??
    };
    text.0.is_empty().then_some(micros)
}

/// The part of a cell that is still to be read.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    #[inline]
    fn skip(&mut self, byte: u8) -> bool {
        self.0.split_first().filter(|(first, _)| **first == byte).map(|(_, rest)| self.0 = rest).is_some()
    }

    #[inline]
    fn skip_all(&mut self, bytes: &[u8]) -> bool {
        let count = self.0.iter().take_while(|byte| bytes.iter().any(|other| other == *byte)).count();
        self.0 = &self.0[count..];
        count > 0
    }

    fn skip_word(&mut self, word: &str) -> bool {
        let found =
            self.0.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()));
        found.map(|(_, rest)| self.0 = rest).is_some()
    }

    /// A number of `fewest` to `most` digits.
    #[inline]
    fn digits(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let (mut value, mut count) = (0, 0);
        while count < most
            && let Some(digit @ 0..=9) = self.0.get(count).map(|byte| byte.wrapping_sub(b'0'))
        {
            value = value * 10 + u32::from(digit);
            count += 1;
        }
        self.0 = &self.0[count..];
        (count >= fewest).then_some(value)
    }

    /// A number of up to four digits, and how many it had.
    fn counted(&mut self) -> Option<(u32, usize)> {
        let before = self.0.len();
        Some((self.digits(1, 4)?, before - self.0.len()))
    }

    fn word(&mut self) -> String {
        let length = self.0.iter().take_while(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()).count();
        let (word, rest) = self.0.split_at(length);
        self.0 = rest;
        String::from_utf8_lossy(word).to_lowercase()
    }

    /// `2024-01-31`, which most large files use.
    #[inline]
    fn fixed_iso_date(&mut self) -> Option<(u32, u32, u32)> {
        let (&[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2], rest) = self.0.split_first_chunk()? else { return None };
        let date = (pair(y1, y2)? * 100 + pair(y3, y4)?, pair(m1, m2)?, pair(d1, d2)?);
        self.0 = rest;
        Some(date)
    }

    /// Year, month and day.
    fn any_date(&mut self, order: Order, seen: &mut Seen) -> Option<(u32, u32, u32)> {
        if self.0.len() > LONGEST {
            return None;
        }
        let start = *self;
        self.numeric_date(order, seen).or_else(|| {
            *self = start;
            self.named_date(seen)
        })
    }

    fn numeric_date(&mut self, order: Order, seen: &mut Seen) -> Option<(u32, u32, u32)> {
        let (first, first_digits) = self.counted()?;
        if first_digits == 4 && self.skip_word("年") {
            let month = self.digits(1, 2).filter(|_| self.skip_word("月"))?;
            return Some((first, month, self.digits(1, 2).filter(|_| self.skip_word("日"))?));
        }
        let separator = *self.0.first().filter(|byte| matches!(byte, b'-' | b'/' | b'.'))?;
        self.skip(separator);
        let (second, second_digits) = self.counted().filter(|(_, digits)| *digits <= 2 && self.skip(separator))?;
        if first_digits == 4 {
            return Some((first, second, self.digits(1, 2)?));
        }
        // 24-01-15 may start with its year, and 1.2.10 is a version.
        let short_year_fits = separator == b'/' || (separator == b'.' && first_digits + second_digits == 4);
        let year = self.year(short_year_fits, seen).filter(|_| first_digits <= 2)?;
        let (day, month) = if order == Order::DayFirst { (first, second) } else { (second, first) };
        seen.add_if(day != month, if day > 12 { Seen::DECISIVE } else { Seen::DOUBTFUL });
        Some((year, month, day))
    }

    /// `31 Jan 2024`, `31. Januar 2024`, `31-Jan-24`, `Wed, January 31st, 2024`.
    fn named_date(&mut self, seen: &mut Seen) -> Option<(u32, u32, u32)> {
        if !self.0.iter().any(u8::is_ascii_digit) {
            return None;
        }
        let mut word = self.word();
        if word.len() >= 3 && WEEKDAYS.iter().any(|day| day.starts_with(&word)) {
            self.skip_all(b"., ");
            word = self.word();
        }
        self.skip_joiner();
        let day = self.digits(1, 2)?;
        let ordinal = ["st", "nd", "rd", "th", "er"].into_iter().any(|ending| self.skip_word(ending));
        let apart = self.skip_joiner() || ordinal;
        if word.is_empty() {
            word = self.word();
            self.skip_joiner();
        } else if !apart {
            // Jan 2024 is a month, not the 20th.
            return None;
        }
        let is_named = |month: &u32| MONTHS[*month as usize - 1].split(' ').any(|name| name.starts_with(&word));
        let mut months = (1..=12).filter(is_named);
        let month = months.next().filter(|_| word.len() >= 3 && months.next().is_none())?;
        Some((self.year(true, seen)?, month, day))
    }

    fn skip_joiner(&mut self) -> bool {
        let skipped = self.skip_all(b" ,.-/");
        let _ = self.skip_word("de ") || self.skip_word("of ");
        skipped
    }

    fn year(&mut self, may_be_short: bool, seen: &mut Seen) -> Option<u32> {
        match self.counted()? {
            (year, 4) => Some(year),
            (year, 2) if may_be_short => {
                seen.add(Seen::SHORT_YEAR);
                Some(FIRST_SHORT_YEAR + (year + 100 - FIRST_SHORT_YEAR % 100) % 100)
            }
            _ => None,
        }
    }

    /// The hours, the rest, and whether seconds were given.
    #[inline]
    fn clock(&mut self, hour_digits: usize) -> Option<(u32, Span, bool)> {
        let hours = self.digits(1, hour_digits)?;
        let minutes = self.sixtieths()?;
        let seconds = self.sixtieths();
        let nanos = if seconds.is_some() { self.fraction()? } else { 0 };
        Some((hours, Span(i64::from(minutes * 60 + seconds.unwrap_or(0)), nanos), seconds.is_some()))
    }

    /// `:00` to `:59`.
    #[inline]
    fn sixtieths(&mut self) -> Option<u32> {
        let (&[b':', tens, ones], rest) = self.0.split_first_chunk()? else { return None };
        pair(tens, ones).filter(|&value| value < 60).inspect(|_| self.0 = rest)
    }

    /// Nanoseconds.
    #[inline]
    fn fraction(&mut self) -> Option<u32> {
        if !self.skip(b'.') && !self.skip(b',') {
            return Some(0);
        }
        let before = self.0.len();
        Some(self.digits(1, 9)? * 10u32.pow((9 + self.0.len() - before) as u32))
    }

    #[inline]
    fn time_of_day(&mut self) -> Option<Span> {
        let (mut hours, rest, _) = self.clock(2)?;
        if !self.0.is_empty() {
            let _ = self.skip_all(b" ") || self.skip_word("\u{202f}");
            let afternoon = self.skip_word("pm") || self.skip_word("p.m.");
            if afternoon || self.skip_word("am") || self.skip_word("a.m.") {
                hours = (hours <= 12).then_some(hours % 12 + if afternoon { 12 } else { 0 })?;
            }
        }
        (hours < 24).then(|| Span(i64::from(hours) * 3600 + rest.0, rest.1))
    }

    /// Seconds ahead of UTC.
    fn offset(&mut self) -> Option<i64> {
        self.skip_all(b" ");
        if (self.skip(b'Z') || self.skip_word("UTC") || self.skip_word("GMT")) && self.0.is_empty() {
            return Some(0);
        }
        let sign = if self.skip(b'-') { -1 } else { self.skip(b'+').then_some(1)? };
        // No zone lies further out, and 12:00-13:30 is a span of time.
        let hours = self.digits(1, 2).filter(|&hours| hours <= if sign < 0 { 12 } else { 14 })?;
        let has_minutes = self.skip(b':') || !self.0.is_empty();
        let minutes = if has_minutes { self.digits(2, 2).filter(|&minutes| minutes < 60)? } else { 0 };
        Some(sign * i64::from(hours * 3600 + minutes * 60))
    }

    /// What follows the `P`. Years and months have no fixed length, and `P5D` alone may be a product code.
    fn iso_duration(&mut self) -> Option<i64> {
        let mut part = Self(self.0);
        let days = part.digits(1, 6).filter(|_| part.skip(b'D')).inspect(|_| *self = part).unwrap_or(0);
        let mut total = Span(i64::from(days) * SECONDS_PER_DAY, 0);
        (self.skip(b'T') && !self.0.is_empty()).then_some(())?;
        for (letter, seconds) in [(b'H', 3600), (b'M', 60), (b'S', 1)] {
            part = *self;
            let Some(amount) = part.digits(1, 9) else { break };
            let nanos = if letter == b'S' { part.fraction()? } else { 0 };
            if part.skip(letter) {
                total = Span(total.0 + i64::from(amount) * seconds, nanos);
                *self = part;
            }
        }
        total.micros()
    }
}

#[inline]
fn pair(tens: u8, ones: u8) -> Option<u32> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens <= 9 && ones <= 9).then(|| u32::from(tens * 10 + ones))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn iso(cell: &str, order: Order) -> Option<String> {
        let Span(seconds, nanos) = moment(cell.as_bytes(), order, &mut Seen::default())?;
        Some(chrono::DateTime::from_timestamp(seconds, nanos)?.naive_utc().to_string())
    }

    #[test]
    fn spellings_of_one_day() {
        let numeric = ["2024-01-31", "2024/1/31", "31/01/2024", "31.1.2024", "31.01.24", "2024年1月31日"];
        let named = ["31 Jan 2024", "31-JAN-24", "31JAN2024", "Wed, January 31st, 2024", "31. Jänner 2024"];
        for cell in numeric.into_iter().chain(named).chain(["31 de enero de 2024", "Jan. 31, 2024"]) {
            assert_eq!(iso(cell, Order::DayFirst).as_deref(), Some("2024-01-31 00:00:00"), "{cell}");
        }
    }

    #[test]
    fn times_and_offsets() {
        for (cell, expected) in [
            ("2024-01-31T23:30:00.25Z", "2024-01-31 23:30:00.250"),
            ("2024-01-31 23:30-05:30", "2024-02-01 05:00:00"),
            ("1/31/2024 12:05 AM", "2024-01-31 00:05:00"),
            ("Wed, 31 Jan 2024 10:00:00 +0100", "2024-01-31 09:00:00"),
        ] {
            assert_eq!(iso(cell, Order::MonthFirst).as_deref(), Some(expected), "{cell}");
        }
    }

    #[test]
    fn near_misses_are_not_dates() {
        let cells = ["2023-02-29", "2024-01", "Jan 2024", "1.2.10", "24-01-15", "2024-01-31 24:00", "5 jui 2024"];
        for cell in cells.into_iter().chain(["2024-01-311", "2024-01-31 10:00 EST", "12 Main 2024", "1/2", ""]) {
            assert_eq!(iso(cell, Order::DayFirst), None, "{cell}");
        }
    }

    #[test]
    fn durations() {
        let seconds = |cell: &str| duration(cell.as_bytes()).map(|micros| micros as f64 / 1e6);
        assert_eq!(seconds("36:15:00"), Some(130_500.0));
        assert_eq!(seconds("-0:00:30.5"), Some(-30.5));
        assert_eq!(seconds("-1 days +23:00:00"), Some(-3600.0));
        assert_eq!(seconds("P1DT2M0.5S"), Some(86_520.5));
        assert_eq!(["25:30", "PT", "P5D", "PT5"].map(seconds), [None; 4]);
    }
}
