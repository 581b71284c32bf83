//! What may be wrong with a column, each with rows to look at.

use std::collections::HashMap;

use arrow_array::Array;
use arrow_schema::{DataType, TimeUnit};
use serde::Serialize;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::describe::shown;
use super::distinct::Group;
use super::ordered::{Ordered, Spread};
use super::patterns::Pattern;
use crate::infer::{Shape, shape};
use crate::table::Column;
use crate::table::text::Texts;
use crate::wording::{count, list, number, quoted};

/// How many rows an issue points to.
pub const EXAMPLE_ROWS: usize = 3;
/// Tukey's fences lie this many interquartile ranges outside the quartiles.
const FENCE: f64 = 1.5;
/// What people enter where a number is required and unknown.
const SENTINELS: [f64; 17] = [
    -1.0,
    -9.0,
    -99.0,
    -99.9,
    -999.0,
    -999.9,
    -999.25,
    -9999.0,
    -99_999.0,
    -999_999.0,
    99.0,
    999.0,
    999.9,
    9999.0,
    99_999.0,
    999_999.0,
    9_999_999.0,
];
/// The same for dates, in days from 1970: 0001-01-01, 1753-01-01, 1899-12-30, 1900-01-01, 1970-01-01, 2099-12-31, 9999-12-31.
const SENTINEL_DAYS: [f64; 7] = [-719_162.0, -79_257.0, -25_569.0, -25_567.0, 0.0, 47_481.0, 2_932_896.0];
/// With fewer other values than this, nothing can be said to stand apart from them.
const USUAL_VALUES: usize = 5;
/// How many values show whether a text column may be numbers.
const NUMBER_TRIAL: usize = 64;

/// How likely an issue is to make an answer wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    High,
    Medium,
    Low,
}

/// The sorts of issue, in the order in which equally serious ones are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    SentinelValues,
    InconsistentSpelling,
    NumbersAsText,
    DuplicateRows,
    InfiniteValues,
    MissingValues,
    Outliers,
    ConstantColumn,
    Identifier,
}

/// One finding.
#[derive(Debug, Serialize)]
pub struct Issue<'a> {
    pub severity: Severity,
    pub kind: Kind,
    /// None for the table as a whole.
    pub column: Option<&'a str>,
    pub detail: String,
    /// How many rows it concerns.
    pub count: usize,
    /// Positions from 0, as `df.iloc` takes them.
    pub example_rows: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub example_values: Vec<Value>,
}

/// Gathers the issues of one column.
pub struct Finder<'a> {
    column: &'a Column,
    pub found: Vec<Issue<'a>>,
}

/// `12.5%`, never rounded to none or all.
pub fn share(part: usize, whole: usize) -> String {
    let percent = part as f64 * 100.0 / whole as f64;
    match percent {
        _ if part == whole => "100%".into(),
        ..0.1 => "under 0.1%".into(),
        _ => format!("{:.1}%", percent.min(99.9)),
    }
}

impl<'a> Finder<'a> {
    pub fn new(column: &'a Column) -> Self {
        Self { column, found: Vec::new() }
    }

    fn add(
        &mut self,
        (severity, kind): (Severity, Kind),
        count: usize,
        rows: impl Iterator<Item = usize>,
        detail: String,
    ) {
        let example_rows: Vec<usize> = rows.take(EXAMPLE_ROWS).collect();
        let example_values =
            example_rows.iter().map(|&row| shown(&self.column.array, row)).filter(|value| !value.is_null()).collect();
        self.found.push(Issue {
            severity,
            kind,
            column: Some(&self.column.name),
            detail,
            count,
            example_rows,
            example_values,
        });
    }

    /// Missing values, and columns that never vary or never repeat.
    pub fn any_type(&mut self, distinct: usize, patterns: &[Pattern]) {
        let array = self.column.array.as_ref();
        let (rows, missing) = (array.len(), array.null_count());
        let where_missing = |wanted: bool| (0..rows).filter(move |&row| array.is_null(row) == wanted);
        if missing > 0 {
            let severity = match missing * 100 / rows {
                50.. => Severity::High,
                5.. => Severity::Medium,
                _ => Severity::Low,
            };
            let detail = format!("{} of {} missing ({}).", number(missing), count(rows, "value"), share(missing, rows));
            self.add((severity, Kind::MissingValues), missing, where_missing(true), detail);
        }
        if distinct == 1 && rows - missing > 1 {
            let detail = "Every value is the same, so it explains nothing.".into();
            self.add((Severity::Low, Kind::ConstantColumn), rows - missing, where_missing(false), detail);
        }
        if patterns.contains(&Pattern::Identifier) {
            let detail = "Every value differs: it identifies rows, so sums and groups of it mean nothing.".into();
            self.add((Severity::Low, Kind::Identifier), rows - missing, where_missing(false), detail);
        }
    }

    /// Infinities, and values outside Tukey's fences. Gives the number of each.
    pub fn extremes(&mut self, values: &Ordered<'_>, spread: Option<&Spread>) -> (usize, usize) {
        let finite = values.finite();
        let infinite = values.sorted.len() - finite.len();
        if infinite > 0 {
            let detail = format!("{}; the other figures leave them out.", count(infinite, "infinite value"));
            let rows = values.rows_where(|key| values.number(key).is_infinite());
            self.add((Severity::High, Kind::InfiniteValues), infinite, rows, detail);
        }
        let Some(&Spread { q1, q3, .. }) = spread else { return (infinite, 0) };
        let (low, high) = (q1 - FENCE * (q3 - q1), q3 + FENCE * (q3 - q1));
        let (below, within) = (
            finite.partition_point(|&key| values.number(key) < low),
            finite.partition_point(|&key| values.number(key) <= high),
        );
        let outliers = below + finite.len() - within;
        // Where most values are equal, the fences close and everything else would be an outlier.
        if outliers > 0 && q3 > q1 {
            let beyond = |key: i64| (low - values.number(key)).max(values.number(key) - high);
            let mut farthest: Vec<i64> = finite[..below.min(EXAMPLE_ROWS)]
                .iter()
                .chain(finite[within..].iter().rev().take(EXAMPLE_ROWS))
                .copied()
                .collect();
            farthest.sort_by(|&a, &b| beyond(b).total_cmp(&beyond(a)));
            farthest.dedup();
            let severity = if beyond(farthest[0]) > 2.0 * FENCE * (q3 - q1) { Severity::Medium } else { Severity::Low };
            let rows = farthest.iter().filter_map(|&wanted| values.rows_where(|key| key == wanted).next());
            let [low, high] = [low, high].map(|fence| format!("{fence:.5e}").parse().unwrap_or(fence));
            let detail = format!(
                "{} ({}) outside {low} to {high}, 1.5 IQR from the quartiles.",
                count(outliers, "value"),
                share(outliers, finite.len())
            );
            self.add((severity, Kind::Outliers), outliers, rows, detail);
        }
        (infinite, outliers)
    }

    /// Well-known stand-ins for "unknown" that lie apart from all the other values.
    pub fn sentinels(&mut self, values: &Ordered<'_>) {
        let per_day = units_per_day(self.column.array.data_type());
        if per_day.is_none() && !self.column.array.data_type().is_numeric() {
            return;
        }
        let size = |key: i64| per_day.map_or(values.number(key), |units| (values.number(key) / units).floor());
        let is_known =
            |key: &&i64| if per_day.is_some() { &SENTINEL_DAYS[..] } else { &SENTINELS }.contains(&size(**key));
        let keys = values.finite();
        let start = keys.iter().take_while(is_known).count();
        let end = keys.len() - keys[start..].iter().rev().take_while(is_known).count();
        let usual = &keys[start..end];
        if usual.len() < USUAL_VALUES {
            return;
        }
        let (least, greatest) = (size(usual[0]), size(usual[usual.len() - 1]));
        let stands_apart = |run: &&[i64]| match size(run[0]) {
            // Beside 0 and 1, -1 is one more step on a scale.
            -1.0 => run.len() > 1 && least >= 0.0 && greatest > 2.0 && keys[..start].last() == run.last(),
            value if value < -1.0 && least >= 0.0 && per_day.is_none() => value < -9.0 || run.len() > 1,
            value => (least - value).max(value - greatest) > (greatest - least).max(value.abs() / 2.0),
        };
        for run in keys[..start].chunk_by(|a, b| a == b).chain(keys[end..].chunk_by(|a, b| a == b)).filter(stands_apart)
        {
            let rows = || values.rows_where(|key| key == run[0]);
            let value = rows().next().map(|row| shown(&self.column.array, row)).unwrap_or_default();
            let severity = if size(run[0]) == -1.0 || (run.len() == 1 && size(run[0]) > 0.0) {
                Severity::Medium
            } else {
                Severity::High
            };
            let detail = format!(
                "{value} is in {}, apart from all other values. It may mean \"unknown\", and would then distort sums and means.",
                count(run.len(), "row")
            );
            self.add((severity, Kind::SentinelValues), run.len(), rows(), detail);
        }
    }

    /// Values that differ only in case, spacing, accents or punctuation. `groups` come most frequent first.
    pub fn spellings(&mut self, texts: Texts<'_>, groups: &[Group]) {
        let text = |group: &Group| texts.get(group.0).unwrap_or_default();
        let (mut places, mut families): (HashMap<String, usize>, Vec<Vec<&Group>>) = Default::default();
        for (group, key) in groups.iter().map(|group| (group, folded(text(group)))).filter(|(_, key)| !key.is_empty()) {
            let place = *places.entry(key).or_insert(families.len());
            families.resize_with(families.len().max(place + 1), Vec::new);
            families[place].push(group);
        }
        families.retain(|family| family.len() > 1);
        let rarer = || families.iter().flat_map(|family| &family[1..]);
        let describe = |family: &Vec<&Group>| {
            list(family.iter().map(|group| format!("{} ({})", quoted(text(group)), number(group.1))))
        };
        if !families.is_empty() {
            let first: Vec<String> = families.iter().take(3).map(describe).collect();
            let detail = format!(
                "{} spelled in several ways, which splits groups: {}.",
                count(families.len(), "value"),
                first.join("; ")
            );
            self.add(
                (Severity::High, Kind::InconsistentSpelling),
                rarer().map(|group| group.1).sum(),
                rarer().map(|group| group.0),
                detail,
            );
        }
    }

    /// Text that is mostly numbers, unless they are codes whose zeros or length keep them from being numbers.
    pub fn numbers_as_text(&mut self, texts: Texts<'_>, patterns: &[Pattern]) {
        let shapes = || {
            texts
                .iter()
                .enumerate()
                .filter_map(|(row, text)| Some((row, shape(text?.as_bytes()))))
                .filter(|(_, shape)| *shape != Shape::Missing)
        };
        let is_number = |(_, shape): &(usize, Shape)| *shape == Shape::Number;
        let is_key = patterns.contains(&Pattern::NumericText)
            && (patterns.contains(&Pattern::Code) || texts.iter().flatten().any(|text| text.len() > 18));
        if is_key || shapes().take(NUMBER_TRIAL).filter(is_number).count() * 4 <= shapes().take(NUMBER_TRIAL).count() {
            return;
        }
        let (numbers, words): (Vec<_>, Vec<_>) = shapes().partition(is_number);
        if numbers.len() > words.len() * 2 {
            let others = if words.is_empty() {
                String::new()
            } else {
                format!(", beside {}", count(words.len(), "other value"))
            };
            let detail = format!(
                "{} stored as text{others}. Convert them before you sum or sort.",
                count(numbers.len(), "number")
            );
            self.add(
                (Severity::High, Kind::NumbersAsText),
                numbers.len(),
                words.iter().chain(&numbers).map(|(row, _)| *row),
                detail,
            );
        }
    }
}

/// How many of a date or datetime column's own units make a day.
pub fn units_per_day(data_type: &DataType) -> Option<f64> {
    match data_type {
        DataType::Date32 => Some(1.0),
        DataType::Timestamp(TimeUnit::Second, _) => Some(86_400.0),
        DataType::Timestamp(TimeUnit::Millisecond, _) => Some(86_400e3),
        DataType::Timestamp(TimeUnit::Microsecond, _) => Some(86_400e6),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => Some(86_400e9),
        _ => None,
    }
}

/// A label without case, accents, or what joins its words. `A+` and `A-`, or `1.5` and `15`, stay apart.
fn folded(text: &str) -> String {
    let letters: Vec<char> =
        text.trim().nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).flat_map(char::to_lowercase).collect();
    let joins = |at: usize| {
        let (before, after) = (at.checked_sub(1).map(|at| letters[at]), letters.get(at + 1));
        match letters[at] {
            ' ' => !(before.is_some_and(|c| c.is_ascii_digit()) && after.is_some_and(char::is_ascii_digit)),
            '.' | '\'' | '’' => before.is_some_and(char::is_alphabetic),
            '-' | '_' => before.is_some_and(char::is_alphabetic) && after.is_some(),
            _ => false,
        }
    };
    (0..letters.len()).filter(|&at| !joins(at)).map(|at| letters[at]).collect()
}
