//! The account of a read: what was found, guessed and set aside.

use serde::Serialize;

use crate::wording::{list, number};

/// How many row numbers a reply gives for one reason.
const ROWS_LISTED: usize = 100;

/// Everything about a table but its values.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The file and sheet, as messages name them.
    pub subject: Option<String>,
    /// The facts.
    pub info: Info,
    /// Sentences about the table as a whole.
    pub warnings: Vec<String>,
    /// The ways in which `pd.read_csv(path)` with no options would misread the file.
    pub plain_read_differs: Vec<String>,
}

/// The facts of a read, as `Table.info` gives them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Info {
    /// The format.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub format: Option<&'static str>,
    /// The worksheet or SQLite table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// A Python codec name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// What separates cells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<char>,
    /// What the text was packed in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compression: Option<&'static str>,
    /// The row of the names, counted from 1; 0 when there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header_row: Option<usize>,
    /// Rows of the file that are not rows of the table.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub set_aside: Vec<SetAside>,
}

/// Why rows of a file are not data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Titles, comments and export details above the header.
    Title,
    /// No cell has a value.
    Empty,
    /// The header again, as where exports were pasted together.
    RepeatedHeader,
    /// The sums of other rows.
    Total,
    /// Notes below the table.
    Footnote,
}

/// The rows set aside for one reason.
#[derive(Clone, Debug, Serialize)]
pub struct SetAside {
    /// Why.
    pub reason: Reason,
    /// Which.
    #[serde(flatten)]
    pub rows: RowList,
}

/// Row numbers as a spreadsheet shows them: the first few, and how many there are.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RowList {
    rows: Vec<usize>,
    count: usize,
}

impl RowList {
    /// Adds rows that come after those already here.
    pub fn extend(&mut self, rows: impl ExactSizeIterator<Item = usize>) {
        self.count += rows.len();
        self.rows.extend(rows.take(ROWS_LISTED - self.rows.len()));
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// `row 4`, or `rows 1-3, 9`.
    pub fn describe(&self) -> String {
        let span = |run: &[usize]| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        };
        let runs: Vec<_> = self.rows.chunk_by(|a, b| a + 1 == *b).map(span).collect();
        match self.count {
            1 => format!("row {}", runs[0]),
            count if count > self.rows.len() || runs.len() > 8 => {
                format!("{} rows ({}, …)", number(count), list(runs.into_iter().take(5)))
            }
            _ => format!("rows {}", list(runs.into_iter())),
        }
    }
}

impl<I: ExactSizeIterator<Item = usize>> From<I> for RowList {
    fn from(rows: I) -> Self {
        let mut list = Self::default();
        list.extend(rows);
        list
    }
}

impl Report {
    /// Records rows that are not data. `sample` is the text of the first, if it has any.
    pub fn set_aside(&mut self, reason: Reason, rows: RowList, sample: Option<&str>) {
        if rows.is_empty() {
            return;
        }
        let what = match reason {
            Reason::Title => "above the table",
            Reason::Empty => "empty",
            Reason::RepeatedHeader => "the header again",
            Reason::Total => "totals that equal the sums of other rows",
            Reason::Footnote => "notes below the table",
        };
        let sample = sample.map_or(String::new(), |text| format!(" ({})", crate::wording::quoted(text)));
        self.warnings.push(format!("Set aside {}: {what}{sample}.", rows.describe()));
        self.info.set_aside.push(SetAside { reason, rows });
    }
}
