//! What a column's values are like, beyond their type. A pattern is named only if every value fits it.

use arrow_array::Array;
use arrow_schema::DataType;
use serde::Serialize;

use super::key_names::Name;
use crate::infer::{Shape, shape};
use crate::table::text::Texts;

/// In fewer rows, values are all different by chance.
const IDENTIFIER_ROWS: usize = 10;
/// The longest code, and the longest identifier.
const CODE_BYTES: usize = 16;
const IDENTIFIER_BYTES: usize = 64;

/// A recognised kind of value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// Short capitals and digits, such as `DE` or `SKU-104`.
    Code,
    /// Text that spells dates, times, months or quarters.
    DateLike,
    /// Text that spells numbers.
    NumericText,
    /// A different value in every row.
    Identifier,
}

/// The patterns of a column with `distinct` different values.
pub fn of(name: &str, array: &dyn Array, distinct: usize) -> Vec<Pattern> {
    let present = array.len() - array.null_count();
    let named_as_key = Name::of(name).is_key();
    let unique = distinct == present && (present >= IDENTIFIER_ROWS || (named_as_key && present > 1));
    let Some(texts) = Texts::of(array).filter(|_| present > 0) else {
        // Amounts can all differ too, but they do not count up.
        let values = array.as_any().downcast_ref::<arrow_array::Int64Array>();
        let counts_up = || {
            values.is_some_and(|values| values.values().windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(1)))
        };
        let is_key = unique && *array.data_type() == DataType::Int64 && (named_as_key || counts_up());
        return is_key.then_some(Pattern::Identifier).into_iter().collect();
    };
    let all = |test: &dyn Fn(&str) -> bool| texts.values.iter().flatten().all(test);
    let numeric = all(&|text| shape(text.as_bytes()) == Shape::Number);
    let dates = !numeric && all(&|text| shape(text.as_bytes()) == Shape::Temporal || is_period(text));
    let padded = numeric
        && all(&|text| text.bytes().all(|byte| byte.is_ascii_digit()))
        && !all(&|text| text.len() < 2 || !text.starts_with('0'));
    let is_token = |text: &str| text.len() <= IDENTIFIER_BYTES && !text.contains(' ');
    [
        (padded || (!numeric && !dates && all(&is_code)), Pattern::Code),
        (dates, Pattern::DateLike),
        (numeric, Pattern::NumericText),
        (unique && !dates && all(&is_token), Pattern::Identifier),
    ]
    .into_iter()
    .filter_map(|(holds, pattern)| holds.then_some(pattern))
    .collect()
}

fn is_code(text: &str) -> bool {
    let fits = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || b"-_./".contains(&byte);
    text.len() <= CODE_BYTES
        && text.bytes().all(fits)
        && (text.len() <= 4 || text.bytes().any(|byte| byte.is_ascii_digit()))
}

/// `2024-03`, `03/2024`, `Mar 2024`, `2024-Q1` or `Q1 2024`.
fn is_period(text: &str) -> bool {
    let is_year = |part: &str| part.len() == 4 && part.parse::<u16>().is_ok();
    let is_quarter = |part: &str| matches!(part.as_bytes(), [b'Q', b'1'..=b'4']);
    let is_month = |part: &str| {
        part.parse::<u8>().is_ok_and(|month| (1..=12).contains(&month))
            || shape(format!("1 {part} 2000").as_bytes()) == Shape::Temporal
    };
    text.split_once(['-', '/', ' ']).is_some_and(|(a, b)| {
        [(a, b), (b, a)].iter().any(|(year, part)| is_year(year) && (is_quarter(part) || is_month(part)))
    })
}
