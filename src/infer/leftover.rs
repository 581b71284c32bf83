//! Says why a column that mostly looks like numbers or dates stayed text.

use super::number::{self, Mark};
use super::{Shape, shape};
use crate::wording::{count, number, quoted, quoted_list};

/// How many values, spread over the column, decide what it mostly is.
const SAMPLE: usize = 64;
/// How many different stray words a warning shows.
const SHOWN: usize = 8;

/// The warning for a column of `rows` cells, if it has one. `cell` gives a row's text, or none.
pub fn explain<'a>(rows: usize, cell: impl Fn(usize) -> Option<&'a str>) -> Option<String> {
    let is_value = |text: &&str| shape(text.as_bytes()) != Shape::Missing;
    let values = || (0..rows).filter_map(&cell).map(str::trim).filter(is_value);
    let step = rows.div_ceil(SAMPLE).max(1);
    let first_value_from = |start: usize| (start..rows.min(start + step)).filter_map(&cell).find(is_value);
    let sample: Vec<&str> = (0..rows).step_by(step).filter_map(first_value_from).collect();
    let most_are = |test: &dyn Fn(&str) -> bool| {
        !sample.is_empty() && sample.iter().filter(|text| test(text)).count() * 2 >= sample.len()
    };
    let kinds = [
        (Shape::Number, ["is a number", "are numbers"]),
        (Shape::Temporal, ["is a date or time", "are dates or times"]),
    ];
    let Some((usual, [one, several])) =
        kinds.into_iter().find(|(usual, _)| most_are(&|text| shape(text.as_bytes()) == *usual))
    else {
        let with_words =
            |text: &str| text.trim().split_once(' ').is_some_and(|(amount, unit)| is_measure(amount, unit));
        let example = sample.iter().find(|text| with_words(text)).filter(|_| most_are(&with_words))?;
        return Some(format!(
            "Kept as text: the numbers have a unit or word beside them, such as {}.",
            quoted(example)
        ));
    };
    let (mut all, mut strays, mut shown) = (0, 0, Vec::new());
    for text in values() {
        all += 1;
        if shape(text.as_bytes()) != usual {
            strays += 1;
            if shown.len() < SHOWN && !shown.contains(&text) {
                shown.push(text);
            }
        }
    }
    if strays > 0 {
        let noun = if all - strays == 1 { one } else { several };
        let (usual, strays, shown) = (number(all - strays), count(strays, "other value"), quoted_list(&shown));
        return Some(format!("Kept as text: {usual} {noun}, but it has {strays}: {shown}."));
    }
    Some(format!(
        "Kept as text: {}.",
        if usual == Shape::Number { why_not_numbers(values()) } else { MIXED_DATES.into() }
    ))
}

const MIXED_DATES: &str =
    "it mixes day-first and month-first dates, dates and times, or times with and without offsets";

fn is_measure(amount: &str, unit: &str) -> bool {
    shape(amount.as_bytes()) == Shape::Number && unit.chars().count() <= 5 && !unit.contains(' ')
}

fn why_not_numbers<'a>(values: impl Iterator<Item = &'a str>) -> String {
    let (mut units, mut only, mut code) = (Vec::new(), [None, None], None);
    for text in values {
        let [point, comma] = [Mark::Point, Mark::Comma].map(|mark| number::parse_any(text.as_bytes(), mark));
        let Some((_, unit)) = point.or(comma) else {
            let damage = if text.starts_with('0') { "its leading zero" } else { "digits" };
            return format!("as a number, {} would lose {damage}", quoted(text));
        };
        if code.is_none() && text.contains('E') && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            code = Some(text);
        }
        if !units.iter().any(|(known, _)| *known == unit) {
            units.push((unit, text));
        }
        if point.is_none() || comma.is_none() {
            only[usize::from(point.is_none())].get_or_insert(text);
        }
    }
    match (only, &units[..]) {
        ([Some(point), Some(comma)], _) => format!("it mixes decimal marks, as in {}", quoted_list(&[point, comma])),
        (_, [_, _, ..]) => {
            format!("it mixes units, as in {}", quoted_list(&units.iter().map(|unit| unit.1).collect::<Vec<_>>()))
        }
        _ => code.map_or_else(
            || "no one kind of number holds all its values exactly under the decimal mark in use".into(),
            |code| format!("{} may be a code rather than a power of ten", quoted(code)),
        ),
    }
}
