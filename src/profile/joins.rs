//! Likely keys between tables, from their names and values.
//!
//! Small integers overlap by chance, so they need their names to agree. Text and scattered integers can convince alone.

use std::cmp::Reverse;
use std::sync::OnceLock;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Float64Type, Int64Type};
use hashbrown::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::distinct;
use super::key_names::{Kinship, Name, kinship};
use crate::table::text::Texts;
use crate::table::types::{self, EXACT_IN_DOUBLE};
use crate::table::{Column, Table};
use crate::wording::{count, number};

/// No longer text is a key.
const KEY_BYTES: i64 = 128;
/// How many values are looked up before a pair with no match among them is given up.
const PROBES: usize = 256;
/// The most joins given for one pair of tables; two copies of a table would match on every column.
const PER_PAIR: usize = 3;
/// Integers are scattered if they fill less than one in this many places of their range.
const SCATTERED: u64 = 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Key<'a> {
    Whole(i64),
    Day(i32),
    Text(&'a str),
}

/// How sure a join is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Confidence {
    High,
    Medium,
    Low,
}

/// A likely join. The left side refers to the right one.
#[derive(Serialize)]
pub struct Join<'a> {
    left: &'a str,
    left_column: &'a str,
    right: &'a str,
    right_column: &'a str,
    /// The share of left rows with a key that find it on the right.
    match_rate: f64,
    cardinality: &'static str,
    /// Left rows whose key is not on the right.
    orphans: usize,
    /// Left rows that have no key.
    null_keys: usize,
    /// The rows of an inner join.
    joined_rows: u64,
    confidence: Confidence,
    #[serde(skip_serializing_if = "Option::is_none")]
    warning: Option<String>,
    #[serde(skip)]
    matched_values: usize,
    #[serde(skip)]
    names: Kinship,
}

struct Candidate<'a> {
    table: &'a str,
    column: &'a Column,
    name: Name,
    /// Some key of the column, which shows their sort.
    first: Key<'a>,
    counts: OnceLock<HashMap<Key<'a>, usize>>,
    range: OnceLock<Option<(i64, i64)>>,
}

impl<'a> Candidate<'a> {
    fn of(table: &'a str, column: &'a Column) -> Option<Self> {
        let array = column.array.as_ref();
        let row = (0..array.len()).find(|&row| array.is_valid(row))?;
        let first = if let Some(texts) = Texts::of(array) {
            texts.values.value_offsets().windows(2).all(|ends| ends[1] - ends[0] <= KEY_BYTES).then_some(())?;
            // A key that one file stores as a number, another may store as its digits.
            let are_digits = texts
                .values
                .iter()
                .flatten()
                .all(|text| text.parse::<i64>().is_ok_and(|whole| whole.to_string() == text));
            if are_digits { Key::Whole(0) } else { Key::Text("") }
        } else if let Some(floats) = array.as_primitive_opt::<Float64Type>() {
            // pandas writes integers with gaps as floats.
            floats
                .iter()
                .flatten()
                .all(|float| float.fract() == 0.0 && float.abs() <= EXACT_IN_DOUBLE as f64)
                .then_some(Key::Whole(0))?
        } else {
            let day = || Some(Key::Day(array.as_primitive_opt::<Date32Type>()?.value(row)));
            array.as_primitive_opt::<Int64Type>().map(|_| Key::Whole(0)).or_else(day)?
        };
        Some(Self {
            table,
            column,
            name: Name::of(&column.name),
            first,
            counts: OnceLock::new(),
            range: OnceLock::new(),
        })
    }

    fn key(&self, row: usize) -> Key<'a> {
        let array = self.column.array.as_ref();
        match (self.first, Texts::of(array).and_then(|texts| texts.get(row))) {
            (Key::Whole(_), Some(digits)) => digits.parse().map_or(Key::Text(digits), Key::Whole),
            (_, Some(text)) => Key::Text(text),
            (Key::Day(_), _) => Key::Day(array.as_primitive::<Date32Type>().value(row)),
            _ => Key::Whole(match array.as_primitive_opt::<Int64Type>() {
                Some(ints) => ints.value(row),
                None => array.as_primitive::<Float64Type>().value(row) as i64,
            }),
        }
    }

    fn counts(&self) -> &HashMap<Key<'a>, usize> {
        self.counts.get_or_init(|| {
            distinct::groups(&self.column.array).into_iter().map(|(row, count)| (self.key(row), count)).collect()
        })
    }

    fn present(&self) -> usize {
        self.column.array.len() - self.column.array.null_count()
    }

    /// The share of its values that are different.
    fn uniqueness(&self) -> f64 {
        self.counts().len() as f64 / self.present() as f64
    }

    /// The least and greatest key, if they are integers.
    fn range(&self) -> Option<(i64, i64)> {
        *self.range.get_or_init(|| match (self.counts().keys().min()?, self.counts().keys().max()?) {
            (Key::Whole(least), Key::Whole(greatest)) => Some((*least, *greatest)),
            _ => None,
        })
    }

    /// Whether a value that is among these is unlikely to be so by chance.
    fn is_distinctive(&self) -> bool {
        let is_scattered =
            |(least, greatest): (i64, i64)| greatest.abs_diff(least) / SCATTERED > self.counts().len() as u64;
        matches!(self.first, Key::Text(_)) || self.range().is_some_and(is_scattered)
    }

    /// Whether they are integers that are no years, and so more likely amounts than keys.
    fn is_measure(&self) -> bool {
        self.range().is_some_and(|(least, greatest)| least < 1800 || greatest > 2200)
    }
}

/// The likely joins among named tables, surest first.
pub fn find<'a>(tables: &[(&'a str, &'a Table)]) -> Vec<Join<'a>> {
    let of_table = |&(name, table): &(&'a str, &'a Table)| {
        table.columns.iter().filter_map(|column| Candidate::of(name, column)).collect()
    };
    let candidates: Vec<Vec<Candidate<'a>>> = tables.par_iter().map(of_table).collect();
    candidates.par_iter().flatten().for_each(|candidate| _ = candidate.counts());
    let rank = |join: &Join<'_>| {
        (join.confidence, join.warning.is_some(), Reverse(join.match_rate.to_bits()), Reverse(join.matched_values))
    };
    let between = |(a, b): (usize, usize)| {
        let pairs = candidates[a].iter().flat_map(|one| candidates[b].iter().map(move |other| (one, other)));
        let mut joins: Vec<_> = pairs.filter_map(|(one, other)| judge(one, other)).collect();
        // Beside a key that is named after its table, another column that matches is likely a copy, such as an address.
        if joins.iter().any(|join| join.names == Kinship::NamedAfter) {
            for join in joins.iter_mut().filter(|join| join.names != Kinship::NamedAfter) {
                join.confidence = join.confidence.max(Confidence::Medium);
            }
        }
        joins.sort_by_key(rank);
        joins.truncate(PER_PAIR);
        joins
    };
    let pairs: Vec<_> = (0..tables.len()).flat_map(|a| (a + 1..tables.len()).map(move |b| (a, b))).collect();
    let mut joins: Vec<_> = pairs.into_par_iter().flat_map_iter(between).collect();
    joins.sort_by_key(rank);
    joins
}

/// How the values of two columns meet.
#[derive(Default)]
struct Overlap {
    values: usize,
    /// The rows of each side that have a match.
    rows: [usize; 2],
    joined: u64,
}

fn overlap(sides: [&Candidate<'_>; 2]) -> Option<Overlap> {
    let few = usize::from(sides[1].counts().len() < sides[0].counts().len());
    let (smaller, larger) = (sides[few].counts(), sides[1 - few].counts());
    let array = &sides[few].column.array;
    let mut probes = (0..array.len()).step_by(array.len().div_ceil(PROBES)).filter(|&row| array.is_valid(row));
    if smaller.len() > PROBES
        && array.null_count() * 2 < array.len()
        && !probes.any(|row| larger.contains_key(&sides[few].key(row)))
    {
        return None;
    }
    let mut overlap = Overlap::default();
    for (&here, &there) in smaller.iter().filter_map(|(key, here)| Some((here, larger.get(key)?))) {
        overlap.values += 1;
        overlap.rows[few] += here;
        overlap.rows[1 - few] += there;
        overlap.joined += here as u64 * there as u64;
    }
    (overlap.values > 0).then_some(overlap)
}

fn judge<'a>(one: &Candidate<'a>, other: &Candidate<'a>) -> Option<Join<'a>> {
    if std::mem::discriminant(&one.first) != std::mem::discriminant(&other.first) {
        return None;
    }
    let refers = |from: &Candidate<'a>, to: &Candidate<'a>| kinship(&from.name, &to.name, to.table);
    // The side that is referred to is the one that the other is named after, or else the more unique, or the larger.
    let standing = |side: &Candidate<'a>, other: &Candidate<'a>| {
        (refers(other, side), side.uniqueness().to_bits(), side.counts().len())
    };
    let (left, right) = if standing(one, other) > standing(other, one) { (other, one) } else { (one, other) };
    let (names, is_lookup) = (refers(left, right), right.uniqueness() >= 0.9);
    let is_named_key = left.name.is_key() || right.name.is_key();
    let is_text = matches!(left.first, Key::Text(_));
    if names <= Kinship::Generic && !(is_lookup && right.is_distinctive()) {
        return None;
    }
    let met = overlap([left, right])?;
    let match_rate = met.rows[0] as f64 / left.present() as f64;
    let covered = met.values as f64 / left.counts().len().min(right.counts().len()) as f64;
    let convinces = || {
        met.values >= 3
            && covered >= if is_text { 0.5 } else { 0.8 }
            && right.is_distinctive()
            && (is_text || met.values >= 5)
    };
    let confidence = match names {
        Kinship::NamedAfter | Kinship::Same if covered < 0.2 && match_rate < 0.2 => return None,
        Kinship::NamedAfter => Confidence::High,
        Kinship::Same if is_named_key || (is_lookup && convinces()) => {
            if is_lookup {
                Confidence::High
            } else {
                Confidence::Medium
            }
        }
        // A calendar or a table of years is looked up by many rows; two counters merely overlap.
        Kinship::Same
            if is_lookup
                && match_rate >= 0.9
                && (left.uniqueness() < 0.9 || matches!(left.first, Key::Day(_)))
                && right.counts().len() > 2
                && !right.is_measure() =>
        {
            Confidence::Medium
        }
        Kinship::Same if is_text && met.values > 1 && covered >= 0.5 => Confidence::Low,
        _ if is_lookup && convinces() && (is_text || is_named_key) => {
            if names == Kinship::Generic {
                Confidence::High
            } else {
                Confidence::Medium
            }
        }
        _ => return None,
    };
    let cardinality = match (left.uniqueness() < 1.0, right.uniqueness() < 1.0) {
        (false, false) => "one-to-one",
        (true, false) => "many-to-one",
        (false, true) => "one-to-many",
        (true, true) => "many-to-many",
    };
    Some(Join {
        left: left.table,
        left_column: &left.column.name,
        right: right.table,
        right_column: &right.column.name,
        match_rate,
        cardinality,
        orphans: left.present() - met.rows[0],
        null_keys: left.column.array.null_count(),
        joined_rows: met.joined,
        confidence,
        warning: warning(left, right, &met),
        matched_values: met.values,
        names,
    })
}

fn warning<'a>(left: &Candidate<'a>, right: &Candidate<'a>, met: &Overlap) -> Option<String> {
    let multiplies = (met.joined > met.rows[0] as u64).then(|| {
        let (before, after) = (count(met.rows[0], "matching row"), number(met.joined as usize));
        format!("Keys repeat in {0}, so this join multiplies rows: {before} of {1} become {after}. Aggregate or deduplicate {0} first.", right.table, left.table)
    });
    let [from, to] = [left, right].map(|side| types::name(side.column.array.data_type()));
    let casts = (from != to && [from, to].contains(&"string"))
        .then(|| format!("The types differ ({from} and {to}), so cast one side."));
    Some([multiplies, casts].into_iter().flatten().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}
