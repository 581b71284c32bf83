//! Gives each column of a draft its final type, and the warnings that go with it.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef};

use super::cells::Values;
use super::draft::{DraftColumn, Source};
use crate::infer::missing::{self, Markers};
use crate::infer::number::Mark;
use crate::infer::parsed::{Parsed, Reading, Spelling};
use crate::infer::seen::Seen;
use crate::infer::{self, Hints, labels, leftover};
use crate::table::Column;
use crate::table::text::Texts;
use crate::table::types::{self, EXACT_IN_DOUBLE};
use crate::wording::quoted_list;

/// What `pd.read_csv` with no options would get wrong about a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Difference {
    /// It would leave numbers as text.
    NumbersAsText,
    /// It would turn digit strings into numbers.
    DigitsAsNumbers,
    /// It would take the label NA or None for a missing value.
    LosesLabel,
    /// It would take a word for a missing value for a label.
    KeepsMarker,
    /// It would round large integers, because some are missing.
    RoundsIntegers,
    /// It would keep labels apart that differ only in spaces.
    KeepsSpaces,
}

/// Tries the spellings on a column's text.
pub fn parse(column: &mut DraftColumn, hints: Hints) {
    // Beside real numbers, text that spells one is meant as one in any format.
    let hints = Hints { temporal_only: hints.temporal_only && column.values.is_none(), ..hints };
    if let Some(texts) = column.texts() {
        let parsed = infer::parse(&texts.cells(), hints);
        column.parsed = parsed.map(Parsed::finish);
    }
}

/// The decimal mark of the columns that leave no doubt of theirs, if they agree.
pub fn file_mark(columns: &[DraftColumn]) -> Option<Mark> {
    let mut marks = columns.iter().filter_map(|column| match column.parsed.as_ref()?.1 {
        Reading { spelling: Spelling::Number(mark, _), seen, .. } if seen.has(Seen::DECISIVE) => Some(mark),
        _ => None,
    });
    marks.next().filter(|&first| marks.all(|mark| mark == first))
}

/// Between commas, a decimal comma is rare enough that `1,2` may be a survey's list of choices.
pub fn comma_warning(columns: &[DraftColumn]) -> Option<String> {
    let has_commas = |column: &&DraftColumn| {
        column.parsed.as_ref().is_some_and(|(_, reading)| {
            reading.spelling == Spelling::Number(Mark::Comma, None) && reading.seen.has(Seen::FRACTION)
        })
    };
    let names: Vec<_> = columns.iter().filter(has_commas).map(|column| &column.name).collect();
    (!names.is_empty()).then(|| {
        let names = quoted_list(&names);
        format!(
            "Commas in {names} were read as decimal marks. If they are not, set read_options {{\"decimal\": \".\"}}."
        )
    })
}

/// The finished column. Without `hints`, text stays as it is written.
pub fn settle(
    mut draft: DraftColumn,
    rows: usize,
    hints: Option<Hints>,
    source: Source,
) -> (Column, Option<Difference>) {
    let mut column = Column::new(std::mem::take(&mut draft.name), types::all_missing(0));
    column.unit = draft.unit.take();
    if let Some(ready) = draft.ready.take() {
        column.array = ready;
        return (column, None);
    }
    let is_open =
        |draft: &DraftColumn, hints: Hints| draft.parsed.as_ref().is_none_or(|(_, reading)| !hints.settle(reading));
    let mut doubt = None;
    if let Some(hints) = hints {
        // Text that was fetched late, or read under a decimal mark that other columns speak against.
        if is_open(&draft, hints) && (draft.parsed.is_some() || source == Source::Text) && hints.mark.is_some() {
            parse(&mut draft, hints);
        }
        if is_open(&draft, hints) {
            doubt = draft
                .parsed
                .take()
                .zip(draft.texts())
                .map(|((_, reading), texts)| infer::doubt(&reading, texts.cells()));
        }
    }
    if let Some((array, reading)) = &draft.parsed
        && let Some(array) = draft.values.as_ref().map_or(Some(array.clone()), |values| values.merged_with(array))
    {
        column.warnings = infer::warnings(reading);
        if let Spelling::Number(_, Some(unit)) = reading.spelling {
            column.unit = Some(unit.into());
        }
        column.array = array;
        let difference = parsed_difference(&column.array, reading);
        return (column, difference);
    }
    if let Some(values) = &draft.values
        && let Some(markers) = only_markers(draft.texts(), hints.is_some())
        && let Some(array) = values.to_array()
    {
        column.warnings.extend(markers.warning());
        column.array = array;
        return (column, None);
    }
    let is_mixed = draft.values.is_some();
    let rendered = draft.values.as_ref().map(|values: &Values| values.to_text(draft.texts()));
    column.array = rendered.or(draft.text).unwrap_or_else(|| types::all_missing(rows));
    let difference = hints.and_then(|_| finish_text(&mut column, doubt, source, is_mixed));
    (column, difference)
}

/// The words for missing values among a column's text, if it has no other text.
fn only_markers(texts: Option<Texts<'_>>, infer_types: bool) -> Option<Markers> {
    let mut markers = Markers::default();
    for text in texts.into_iter().flat_map(Texts::iter).flatten().map(str::trim).filter(|text| !text.is_empty()) {
        markers.add(Some(text).filter(|text| infer_types && missing::is_marker(text))?);
    }
    Some(markers)
}

fn finish_text(column: &mut Column, doubt: Option<String>, source: Source, is_mixed: bool) -> Option<Difference> {
    let mut difference = None;
    if source != Source::Records {
        let tidied = labels::tidy(&column.array);
        (column.array, column.warnings) = (tidied.array, tidied.warnings);
        let found = [
            (tidied.pandas_loses_label, Difference::LosesLabel),
            (tidied.pandas_keeps_marker, Difference::KeepsMarker),
            (tidied.respelled, Difference::KeepsSpaces),
        ];
        difference = found.into_iter().find_map(|(holds, difference)| holds.then_some(difference));
    }
    let texts = Texts::of(&column.array)?;
    let explain =
        || (source != Source::Records || is_mixed).then(|| leftover::explain(texts.rows(), |row| texts.get(row)))?;
    let mixed = || is_mixed.then(|| "Kept as text: its cells are of several types.".to_owned());
    let mut values = texts.iter().flatten().peekable();
    let all_digits = values.peek().is_some() && values.all(|text| text.parse::<f64>().is_ok());
    column.warnings.extend(doubt.or_else(explain).or_else(mixed));
    all_digits.then_some(Difference::DigitsAsNumbers).or(difference)
}

fn parsed_difference(array: &ArrayRef, reading: &Reading) -> Option<Difference> {
    let has_odd_gaps = reading.markers.unknown_to_pandas() || reading.seen.has(Seen::ODD_SPACES);
    let Spelling::Number(mark, _) = reading.spelling else { return has_odd_gaps.then_some(Difference::KeepsMarker) };
    if mark == Mark::Comma || reading.seen.has(Seen::DRESSED) || has_odd_gaps {
        return Some(Difference::NumbersAsText);
    }
    let ints = array.as_primitive_opt::<Int64Type>().filter(|ints| ints.null_count() > 0)?;
    ints.values().iter().any(|int| int.unsigned_abs() > EXACT_IN_DOUBLE).then_some(Difference::RoundsIntegers)
}

/// One phrase for each kind of difference, naming its columns.
pub fn describe_differences(columns: &[Column], differences: &[Option<Difference>]) -> Vec<String> {
    let phrases = [
        (Difference::NumbersAsText, "numbers stay text or change"),
        (Difference::DigitsAsNumbers, "leading zeros or digits are lost"),
        (Difference::LosesLabel, "the value None or NA becomes missing"),
        (Difference::KeepsMarker, "missing values stay text"),
        (Difference::RoundsIntegers, "large integers are rounded"),
        (Difference::KeepsSpaces, "labels keep stray spaces"),
    ];
    let describe = |(kind, phrase)| {
        let affected = columns.iter().zip(differences).filter(|(_, difference)| **difference == Some(kind));
        let names: Vec<_> = affected.map(|(column, _)| &column.name).collect();
        (!names.is_empty()).then(|| format!("{phrase} in {}", quoted_list(&names)))
    };
    phrases.into_iter().filter_map(describe).collect()
}
