//! Text that stays text: words for missing values become nulls, and labels that look the same become the same.
//!
//! Only a column of short values holds labels. Prose keeps its spaces.

use std::borrow::Cow;

use arrow_array::ArrayRef;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::missing::{self, Markers};
use crate::table::text::{TextBuilder, Texts};
use crate::wording::count;

/// A column with a longer value than this holds prose.
const LABEL_BYTES: i64 = 100;

/// What stands beside North America.
const REGIONS: [&str; 11] =
    ["europe", "asia", "africa", "oceania", "south america", "eu", "emea", "apac", "latam", "anz", "mea"];

/// A text column after tidying.
pub struct Tidied {
    /// The values.
    pub array: ArrayRef,
    /// What changed.
    pub warnings: Vec<String>,
    /// Whether `pd.read_csv` takes one of the values, such as `NA`, for missing.
    pub pandas_loses_label: bool,
    /// Whether it takes one of the missing values for text.
    pub pandas_keeps_marker: bool,
    /// Whether any label was respelled, or was nothing but spaces.
    pub respelled: bool,
}

/// A label without outer or no-break spaces, and with its accents composed.
pub fn tidy_label(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    if text.is_ascii() || !text.contains(|c| c == '\u{a0}' || is_combining_mark(c)) {
        return text.into();
    }
    text.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c }).collect::<String>().into()
}

/// Tidies a text column.
pub fn tidy(array: &ArrayRef) -> Tidied {
    let texts = Texts::of(array).expect("a text column");
    let values = || texts.values.iter().flatten();
    let are_labels = texts.values.value_offsets().windows(2).all(|ends| ends[1] - ends[0] <= LABEL_BYTES);
    let tidy = |text| if are_labels { tidy_label(text) } else { Cow::from(text) };
    let may_change = |text| {
        let label = tidy(text);
        label.len() != text.len()
            || matches!(label, Cow::Owned(_))
            || missing::is_known_to_pandas(&label)
            || missing::is_marker_in_text(&label)
    };
    let mut tidied = Tidied {
        array: array.clone(),
        warnings: Vec::new(),
        pandas_loses_label: false,
        pandas_keeps_marker: false,
        respelled: false,
    };
    if !values().any(may_change) {
        return tidied;
    }
    let na_is_code = na_is_code(texts);
    let mut builder = TextBuilder::new(texts.codes.is_some());
    let (mut markers, mut respelled) = (Markers::default(), 0);
    for text in texts.iter() {
        let label = text.map(tidy).filter(|label| !label.is_empty());
        let marker =
            label.as_deref().filter(|&label| missing::is_marker_in_text(label) || (label == "NA" && !na_is_code));
        marker.inspect(|marker| markers.add(marker));
        let kept = label.as_deref().filter(|_| marker.is_none());
        respelled += usize::from(kept.is_some() && kept != text);
        tidied.pandas_loses_label |= kept.is_some_and(missing::is_known_to_pandas);
        tidied.respelled |= text.is_some_and(|text| !text.is_empty() && label.as_deref() != Some(text));
        builder.push(kept.map(str::as_bytes));
    }
    tidied.array = builder.finish();
    tidied.pandas_keeps_marker = markers.unknown_to_pandas();
    tidied.warnings.extend(markers.warning());
    if respelled > 0 {
        let values = count(respelled, "value");
        tidied.warnings.push(format!("Tidied {values}: outer spaces, no-break spaces or separate accents."));
    }
    tidied
}

/// Beside DE or EMEA, NA is Namibia or North America; beside Europe, too.
fn na_is_code(texts: Texts<'_>) -> bool {
    let is_code = |text: &str| matches!(text.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z']);
    let is_region = |text: &str| REGIONS.iter().any(|name| name.eq_ignore_ascii_case(text));
    let (mut others, mut codes, mut regions) = (0, 0, 0);
    for text in
        texts.values.iter().flatten().map(str::trim).filter(|text| !text.is_empty() && !missing::is_marker(text))
    {
        others += 1;
        codes += usize::from(is_code(text));
        regions += usize::from(is_region(text));
    }
    // With nothing beside it, NA is what R writes for a column of missing values.
    regions > 0 || (others > 0 && codes * 2 >= others)
}
