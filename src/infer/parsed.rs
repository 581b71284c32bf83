//! A column of cells being parsed under one spelling. The first cell that does not fit ends the attempt.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, DurationMicrosecondArray, Float64Array, Int64Array, Time64MicrosecondArray,
    TimestampMicrosecondArray, TimestampNanosecondArray,
};
use arrow_buffer::{Buffer, NullBuffer, NullBufferBuilder};

use super::missing::{self, Markers};
use super::number::{self, Mark, Number};
use super::seen::Seen;
use super::temporal::{self, Order};
use crate::table::text::reserve_times;
use crate::table::types::EXACT_IN_DOUBLE;

/// Microseconds in a day.
pub const DAY: i64 = 86_400_000_000;

/// One way of writing values as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// True and false, or yes and no.
    Boolean,
    /// Numbers, with the one unit that they may carry.
    Number(Mark, Option<&'static str>),
    /// Dates, with or without times, to the microsecond.
    Moment(Order),
    /// The same to the nanosecond, which only reaches from 1678 to 2261.
    FineMoment(Order),
    /// Times of day.
    Time,
    /// Lengths of time.
    Duration,
}

/// What values are, once their spelling no longer matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// 0 or 1.
    Boolean,
    /// Themselves.
    Int,
    /// The bits of a double.
    Float,
    /// Microseconds from 1970 to a midnight.
    Date,
    /// Microseconds from 1970.
    DateTime,
    /// Microseconds from midnight.
    Time,
    /// Microseconds.
    Duration,
}

impl ValueType {
    /// The array of these 64-bit words.
    pub fn array(self, words: Vec<i64>, nulls: Option<NullBuffer>) -> ArrayRef {
        match self {
            Self::Boolean => Arc::new(BooleanArray::new(words.iter().map(|&word| word != 0).collect(), nulls)),
            Self::Int => Arc::new(Int64Array::new(words.into(), nulls)),
            Self::Float => Arc::new(Float64Array::new(Buffer::from_vec(words).into(), nulls)),
            Self::Date => Arc::new(Date32Array::new(words.iter().map(|word| (word / DAY) as i32).collect(), nulls)),
            Self::DateTime => Arc::new(TimestampMicrosecondArray::new(words.into(), nulls)),
            Self::Time => Arc::new(Time64MicrosecondArray::new(words.into(), nulls)),
            Self::Duration => Arc::new(DurationMicrosecondArray::new(words.into(), nulls)),
        }
    }
}

/// The word of the double that equals an integer, if there surely is one.
#[inline]
pub fn int_as_float(value: i64) -> Option<i64> {
    (value.unsigned_abs() <= EXACT_IN_DOUBLE).then(|| (value as f64).to_bits() as i64)
}

/// How a column's cells were spelled, and what was noticed in them.
#[derive(Clone, Debug)]
pub struct Reading {
    /// The spelling that every cell fitted.
    pub spelling: Spelling,
    /// What was noticed.
    pub seen: Seen,
    /// The words that were taken for missing values.
    pub markers: Markers,
}

impl Reading {
    /// Whether the cells, each of which fitted, also make sense together.
    pub fn is_coherent(&self) -> bool {
        let has = |observation| self.seen.has(observation);
        has(Seen::VALUE)
            && match self.spelling {
                // NO alone is Norway.
                Spelling::Boolean => has(Seen::DECISIVE),
                // Beside 5%, 0.05 may or may not mean the same.
                Spelling::Number(_, Some("%" | "‰")) if has(Seen::BARE) => false,
                Spelling::Number(..) => {
                    has(Seen::DECISIVE) || !(has(Seen::ADDRESS) || (has(Seen::CODE) && !has(Seen::DOUBTFUL)))
                }
                _ => !(has(Seen::ZONED) && has(Seen::LOCAL)),
            }
    }

    /// Whether the other decimal mark or date order fits every cell too, and gives other values.
    pub fn is_doubtful(&self) -> bool {
        self.seen.has(Seen::DOUBTFUL) && !self.seen.has(Seen::DECISIVE)
    }
}

/// Values parsed so far, as 64-bit words.
pub struct Parsed {
    /// How they were spelled.
    pub reading: Reading,
    words: Vec<i64>,
    nulls: NullBufferBuilder,
}

impl Parsed {
    /// An empty column.
    pub fn new(spelling: Spelling) -> Self {
        let reading = Reading { spelling, seen: Seen::default(), markers: Markers::default() };
        Self { reading, words: Vec::new(), nulls: NullBufferBuilder::new(0) }
    }

    /// The cells under a spelling, or `None` if one of them does not fit.
    pub fn of<'a>(spelling: Spelling, cells: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let mut parsed = Self::new(spelling);
        parsed.words.reserve(cells.size_hint().0);
        match spelling {
            Spelling::Boolean => parsed.fill(cells, |cell, seen, _| boolean(cell, seen)),
            Spelling::Number(mark, unit) => parsed.fill(cells, |cell, seen, earlier| {
                match (number::parse(cell, mark, unit, seen)?, seen.has(Seen::FRACTION)) {
                    (Number::Int(value), false) => Some(value),
                    (Number::Int(value), true) => int_as_float(value),
                    (Number::Float(value), floats) => {
                        if !floats {
                            widen(earlier)?;
                            seen.add(Seen::FRACTION);
                        }
                        Some(value.to_bits() as i64)
                    }
                }
            }),
            Spelling::Moment(order) => {
                parsed.fill(cells, |cell, seen, _| temporal::moment(cell, order, seen)?.micros())
            }
            Spelling::FineMoment(order) => {
                parsed.fill(cells, |cell, seen, _| temporal::moment(cell, order, seen)?.nanos())
            }
            Spelling::Time => parsed.fill(cells, |cell, _, _| temporal::time(cell)?.micros()),
            Spelling::Duration => parsed.fill(cells, |cell, _, _| temporal::duration(cell)),
        }?;
        Some(parsed)
    }

    #[inline]
    fn fill<'a>(
        &mut self,
        cells: impl Iterator<Item = &'a [u8]>,
        parse: impl Fn(&[u8], &mut Seen, &mut [i64]) -> Option<i64>,
    ) -> Option<()> {
        let mut seen = Seen::default();
        let mut missing = 0;
        for whole in cells {
            let cell = match whole {
                [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] | [] => whole,
                _ => {
                    let cell = std::str::from_utf8(whole).ok()?.trim().as_bytes();
                    seen.add_if(cell.len() != whole.trim_ascii().len(), Seen::ODD_SPACES);
                    cell
                }
            };
            let word = if cell.is_empty() { None } else { parse(cell, &mut seen, &mut self.words) };
            if word.is_none() {
                if !cell.is_empty() {
                    self.reading.markers.add(std::str::from_utf8(cell).ok().filter(|text| missing::is_marker(text))?);
                }
                seen.add_if(cell.len() != whole.len(), Seen::ODD_SPACES);
                // Rows with values are only accounted for here and at the end, which keeps their path short.
                self.nulls.append_n_non_nulls(self.words.len() - self.nulls.len());
                self.nulls.append_null();
                missing += 1;
            }
            self.words.push(word.unwrap_or(0));
        }
        self.nulls.append_n_non_nulls(self.words.len() - self.nulls.len());
        seen.add_if(missing < self.words.len(), Seen::VALUE);
        self.reading.seen = seen;
        Some(())
    }

    /// Adds the next part of the column, or gives `None` if the two do not fit one type.
    pub fn append(&mut self, mut next: Self) -> Option<()> {
        match (self.reading.seen.has(Seen::FRACTION), next.reading.seen.has(Seen::FRACTION)) {
            (false, true) => widen(&mut self.words)?,
            (true, false) => widen(&mut next.words)?,
            _ => {}
        }
        self.reading.seen.add(next.reading.seen);
        self.reading.markers.merge(&next.reading.markers);
        self.words.extend_from_slice(&next.words);
        match next.nulls.finish() {
            Some(nulls) => self.nulls.append_buffer(&nulls),
            None => self.nulls.append_n_non_nulls(next.words.len()),
        }
        Some(())
    }

    /// Makes room for `times` as much as is here.
    pub fn reserve_times(&mut self, times: f64) {
        reserve_times(&mut self.words, times);
    }

    /// The column, and how it was spelled.
    pub fn finish(mut self) -> (ArrayRef, Reading) {
        let (words, nulls, seen) = (self.words, self.nulls.finish(), self.reading.seen);
        let zone = seen.has(Seen::ZONED).then_some("UTC");
        let array: ArrayRef = match self.reading.spelling {
            Spelling::Boolean => ValueType::Boolean.array(words, nulls),
            Spelling::Number(..) if seen.has(Seen::FRACTION) => ValueType::Float.array(words, nulls),
            Spelling::Number(..) => ValueType::Int.array(words, nulls),
            Spelling::Moment(_) if !seen.has(Seen::TIME) => ValueType::Date.array(words, nulls),
            Spelling::Moment(_) => {
                Arc::new(TimestampMicrosecondArray::new(words.into(), nulls).with_timezone_opt(zone))
            }
            Spelling::FineMoment(_) => {
                Arc::new(TimestampNanosecondArray::new(words.into(), nulls).with_timezone_opt(zone))
            }
            Spelling::Time => ValueType::Time.array(words, nulls),
            Spelling::Duration => ValueType::Duration.array(words, nulls),
        };
        (array, self.reading)
    }
}

/// Turns integers into doubles, unless one would change.
fn widen(words: &mut [i64]) -> Option<()> {
    words.iter_mut().try_for_each(|word| int_as_float(*word).map(|float| *word = float))
}

/// English, and the words that Excel writes in German, French and Spanish.
#[inline]
pub fn boolean(cell: &[u8], seen: &mut Seen) -> Option<i64> {
    let among = |words: &[&str]| words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(cell));
    let value = match cell {
        b"true" => 1,
        b"false" => 0,
        _ if among(&["false", "no", "falsch", "faux", "falso"]) => 0,
        _ => among(&["true", "yes", "wahr", "vrai", "verdadero"]).then_some(1)?,
    };
    seen.add_if(cell != b"NO", Seen::DECISIVE);
    Some(value)
}
