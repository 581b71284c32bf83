//! From text to typed values.
//!
//! A column gets the first spelling that fits every one of its cells, and otherwise stays text. So a guess from a
//! sample that then fits all the rows is the very answer that all the rows would have given.

pub mod labels;
pub mod leftover;
pub mod missing;
pub mod number;
pub mod parsed;
pub mod seen;
pub mod temporal;

use number::Mark;
use parsed::{Parsed, Reading, Spelling};
use seen::Seen;
use temporal::Order;

/// What is known before looking at a column.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    /// The decimal mark.
    pub mark: Option<Mark>,
    /// The order of day and month.
    pub order: Option<Order>,
    /// The format has numbers and booleans of its own, so its text is only tried as dates and times.
    pub temporal_only: bool,
    /// Semicolons separate the cells, as they do where a point marks thousands.
    pub semicolons: bool,
}

impl Hints {
    /// The decimal marks to try.
    pub fn marks(self) -> impl Iterator<Item = Mark> + Clone {
        [Mark::Point, Mark::Comma].into_iter().filter(move |&mark| self.mark.is_none_or(|known| known == mark))
    }

    /// The date orders to try.
    pub fn orders(self) -> impl Iterator<Item = Order> + Clone {
        [Order::DayFirst, Order::MonthFirst]
            .into_iter()
            .filter(move |&order| self.order.is_none_or(|known| known == order))
    }

    /// Whether a reading leaves nothing to choose. With no other evidence `1.234` has a decimal point, as in any
    /// clean file, unless semicolons or a euro sign cast doubt on it. `1,234` could always be either.
    pub fn settle(self, reading: &Reading) -> bool {
        !reading.is_doubtful()
            || match reading.spelling {
                Spelling::Number(mark, unit) => {
                    let is_usual = !(reading.seen.has(Seen::GROUPED) || self.semicolons || unit == Some("€"));
                    self.mark.map_or(is_usual, |known| known == mark)
                }
                _ => self.order.is_some(),
            }
    }
}

/// The cells under the first spelling that fits them all. It may yet be doubtful.
pub fn parse<'a>(cells: &(impl Iterator<Item = &'a [u8]> + Clone), hints: Hints) -> Option<Parsed> {
    let attempt = |spelling| Parsed::of(spelling, cells.clone()).filter(|parsed| parsed.reading.is_coherent());
    let numbers = |mark| {
        attempt(Spelling::Number(mark, None)).or_else(|| attempt(Spelling::Number(mark, Some(unit(cells, mark)?))))
    };
    let plain = || attempt(Spelling::Boolean).or_else(|| hints.marks().find_map(numbers));
    let moments = hints.orders().map(Spelling::Moment).chain(hints.orders().map(Spelling::FineMoment));
    let temporal = || moments.chain([Spelling::Time, Spelling::Duration]).find_map(attempt);
    if hints.temporal_only { temporal() } else { plain().or_else(temporal) }
}

/// The first unit among the cells, looking no further than the first that is no number.
fn unit<'a>(cells: &(impl Iterator<Item = &'a [u8]> + Clone), mark: Mark) -> Option<&'static str> {
    let values = cells.clone().filter(|cell| shape(cell) != Shape::Missing);
    values.map_while(|cell| number::parse_any(cell, mark)).find_map(|(_, unit)| unit)
}

/// What one cell looks like by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Blank, or a word for a missing value.
    Missing,
    /// A number under either decimal mark, or digits alone.
    Number,
    /// A date, time or duration.
    Temporal,
    /// True, false, yes or no.
    Boolean,
    /// Anything else.
    Text,
}

/// What one cell looks like by itself.
pub fn shape(cell: &[u8]) -> Shape {
    let text = std::str::from_utf8(cell).unwrap_or_default().trim();
    let (cell, hints, seen) = (text.as_bytes(), Hints::default(), &mut Seen::default());
    if cell.is_empty() || missing::is_marker(text) {
        Shape::Missing
    } else if !cell.iter().any(u8::is_ascii_digit) {
        if parsed::boolean(cell, seen).is_some() { Shape::Boolean } else { Shape::Text }
    } else if cell.iter().all(u8::is_ascii_digit) || hints.marks().any(|mark| number::parse_any(cell, mark).is_some()) {
        Shape::Number
    } else if hints.orders().any(|order| temporal::moment(cell, order, seen).is_some())
        || temporal::time(cell).is_some()
        || temporal::duration(cell).is_some()
    {
        Shape::Temporal
    } else {
        Shape::Text
    }
}

/// What a reader should know about values that were parsed from text.
pub fn warnings(reading: &Reading) -> Vec<String> {
    let mut warnings: Vec<String> = reading.markers.warning().into_iter().collect();
    if reading.seen.has(Seen::SHORT_YEAR) {
        let first = temporal::FIRST_SHORT_YEAR;
        warnings.push(format!("Two-digit years were taken to come last and to lie in {first}-{}.", first + 99));
    }
    if reading.seen.has(Seen::SHIFTED) {
        warnings.push("Times with offsets were converted to UTC.".into());
    }
    warnings
}

/// Why a doubtful column stays text, and the option that settles it.
pub fn doubt<'a>(reading: &Reading, mut cells: impl Iterator<Item = &'a [u8]>) -> String {
    let is_doubtful =
        |cell: &&[u8]| Parsed::of(reading.spelling, [*cell].into_iter()).is_some_and(|one| one.reading.is_doubtful());
    let example = crate::wording::quoted(String::from_utf8_lossy(cells.find(is_doubtful).unwrap_or_default()).trim());
    match reading.spelling {
        Spelling::Number(..) => format!(
            "Kept as text: {example} is ambiguous, since its separator may mark thousands or decimals. \
             Set read_options {{\"decimal\": \".\"}} or {{\"decimal\": \",\"}} to name the decimal mark."
        ),
        _ => format!(
            "Kept as text: dates such as {example} are ambiguous, since all fit both day-first and month-first order. \
             Set read_options {{\"day_first\": true}} or {{\"day_first\": false}}."
        ),
    }
}
