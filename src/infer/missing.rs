//! The words that people and programs write for a missing value.

/// What spreadsheets show where a formula failed, in English and as German Excel saves them.
const SPREADSHEET_ERRORS: [&str; 13] = [
    "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#NV", "#WERT!",
    "#BEZUG!", "#ZAHL!",
];
/// Never a real value, even among other text. Case matters: Null and Nan are names.
const IN_TEXT: [&str; 8] = ["N/A", "n/a", "NULL", "null", "NaN", "nan", "<NA>", "\\N"];
/// Missing among numbers, dates and booleans, in any case, but possibly meant among text.
const AMONG_VALUES: [&str; 19] = [
    "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "(null)", "none", "-", "--", "–", "—", "?", ".", "..", "...",
    "…", ":",
];
/// The longest of all these.
pub const LONGEST: usize = 7;

/// Whether a cell means "missing" in a text column. `NA` is left to the caller, who sees the other values.
pub fn is_marker_in_text(cell: &str) -> bool {
    cell.len() <= LONGEST && (IN_TEXT.contains(&cell) || SPREADSHEET_ERRORS.contains(&cell))
}

/// Whether a trimmed cell means "missing" in a column of numbers, dates or booleans.
pub fn is_marker(cell: &str) -> bool {
    // Accounting formats show a dash beside the currency sign.
    let is_dash = || cell.trim_matches(['$', '€', '£', '¥', ' ', '\u{a0}']) == "-";
    (cell.len() <= LONGEST
        && (is_marker_in_text(cell) || AMONG_VALUES.iter().any(|word| word.eq_ignore_ascii_case(cell))))
        || is_dash()
}

/// Whether `pd.read_csv` takes a cell for missing, in any column.
pub fn is_known_to_pandas(cell: &str) -> bool {
    matches!(
        cell,
        "NA" | "N/A" | "n/a" | "#N/A" | "#NA" | "<NA>" | "NULL" | "null" | "None" | "NaN" | "nan" | "-nan" | "-NaN"
    )
}

/// The markers met in a column, and how often.
#[derive(Clone, Debug, Default)]
pub struct Markers {
    words: Vec<String>,
    cells: usize,
}

impl Markers {
    /// Counts one cell.
    pub fn add(&mut self, word: &str) {
        self.cells += 1;
        self.remember(word);
    }

    /// Counts the cells of a later part of the column.
    pub fn merge(&mut self, other: &Self) {
        self.cells += other.cells;
        other.words.iter().for_each(|word| self.remember(word));
    }

    fn remember(&mut self, word: &str) {
        if !self.words.iter().any(|known| known == word) {
            self.words.push(word.to_owned());
        }
    }

    /// Whether there is one that `pd.read_csv` takes for text.
    pub fn unknown_to_pandas(&self) -> bool {
        self.words.iter().any(|word| !is_known_to_pandas(word))
    }

    /// The sentence that reports them.
    pub fn warning(&self) -> Option<String> {
        use crate::wording::{count, quoted_list};
        (self.cells > 0)
            .then(|| format!("Read {} as missing: {}.", count(self.cells, "cell"), quoted_list(&self.words)))
    }
}
