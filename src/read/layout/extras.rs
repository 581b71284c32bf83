//! Finds the rows below the header that are not data: the header again, totals and footnotes.
//!
//! Each needs evidence that a row of data would not give. Without it, the row stays.

use super::{RowNumbers, notes, totals};
use crate::infer::number::Mark;
use crate::read::draft::DraftColumn;
use crate::table::report::Reason;

/// The rows of a table, as far as they have been read.
pub struct Rows<'a> {
    /// The columns, in order.
    pub columns: &'a [DraftColumn],
    /// How many rows there are.
    pub count: usize,
    /// Their numbers in the file.
    pub numbers: &'a RowNumbers,
    /// The decimal mark, if it is known yet.
    pub mark: Option<Mark>,
}

/// What `find` found, by index among the rows.
#[derive(Default)]
pub struct Extras {
    /// Rows that are not data.
    pub set_aside: Vec<(Reason, Vec<usize>)>,
    /// Rows labelled as totals whose numbers are not the sums of the others.
    pub doubtful_totals: Vec<usize>,
    /// A last row that sums up the others without the label of a total.
    pub summary: Option<usize>,
}

/// Looks through the rows.
pub fn find(rows: &Rows<'_>) -> Extras {
    let mut labelled = totals::labelled(rows);
    let notes_start = notes::start(rows, &labelled);
    let repeated = rows.repeated_headers();
    labelled.retain(|&(row, _)| row < notes_start && repeated.binary_search(&row).is_err());
    let mut found = totals::check(rows, labelled, notes_start, &repeated);
    found.set_aside.insert(0, (Reason::RepeatedHeader, repeated));
    found.set_aside.push((Reason::Footnote, (notes_start..rows.count).collect()));
    found
}

impl Rows<'_> {
    fn repeated_headers(&self) -> Vec<usize> {
        let mut named = self.columns.iter().filter(|column| !column.name.is_empty());
        let Some(first) = named.next().filter(|_| named.clone().next().is_some()) else { return Vec::new() };
        let is_name = |column: &DraftColumn, text: &str| text.trim().trim_start_matches('\u{feff}') == column.name;
        let mut rows = first.texts().map_or(Vec::new(), |texts| texts.rows_where(|text| is_name(first, text)));
        rows.retain(|&row| named.clone().all(|column| column.cell_text(row).is_some_and(|text| is_name(column, text))));
        rows
    }
}
