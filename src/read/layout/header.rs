//! Finds the header among the first rows: below titles and comments, over one row or several, or nowhere.
//!
//! The first row is the header unless there is evidence against it, so a clean file is never "repaired".

use super::locate::locate;
pub use super::row::HeadRow;
use crate::error::{ErrorKind, Result};

/// The rows looked at are at least this many, and hold at least this many values: narrow rows above a table, such as
/// an instrument's settings, can run to hundreds.
const ROWS_EXAMINED: usize = 32;
const CELLS_EXAMINED: usize = 768;
/// However many comments were read, no more rows than this are weighed.
const ROWS_WEIGHED: usize = 1000;

/// Whether so many rows that are not blank, with so many values, are enough to find the header.
pub fn has_seen_enough(rows: usize, cells: usize) -> bool {
    rows >= ROWS_EXAMINED && cells >= CELLS_EXAMINED
}

/// The top of a table.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// How many of the rows examined come before the data.
    pub rows: usize,
    /// The number of the first row of names; 0 if there is none.
    pub number: usize,
    /// The number of the last row that comes before the data; 0 if there is none.
    pub last_number: usize,
    /// The numbers of the rows above the header, and the text of the first.
    pub titles: (Vec<usize>, Option<String>),
    /// Blank where the file gives none.
    pub names: Vec<String>,
    /// Whether names had spaces around them.
    pub is_padded: bool,
    /// From a row of units below the names.
    pub units: Vec<Option<String>>,
    /// What was concluded, if it was not the obvious.
    pub warning: Option<String>,
}

/// Finds the header among the first rows that are not blank. `given` is the caller's `header_row`.
pub fn find(rows: &[HeadRow], given: Option<usize>) -> Result<Header> {
    let (start, end) = match given {
        Some(0) => (0, 0),
        Some(number) => {
            let empty = || {
                ErrorKind::InvalidArgument
                    .because(format!("header_row is {number}, but that row is empty or past the end"))
            };
            rows.iter().position(|row| row.number == number).map(|at| (at, at + 1)).ok_or_else(empty)?
        }
        None if rows.is_empty() => (0, 0),
        None => {
            // Only the last comments of a long run can be the header.
            let comments = rows.iter().position(|row| !row.is_sure_comment()).unwrap_or(0).saturating_sub(2);
            let (start, end) = locate(&rows[comments..rows.len().min(comments + ROWS_WEIGHED)]);
            (comments + start, comments + end)
        }
    };
    let rule = rows.get(end).filter(|row| end > start && row.is_rule());
    let last_number = rule.or(rows[..end].last()).map_or(0, |row| row.number);
    let mut header = Header { rows: end + usize::from(rule.is_some()), last_number, ..Header::default() };
    header.titles = (
        rows[..start].iter().chain(rule).map(|row| row.number).collect(),
        rows[..start].first().or(rule).map(|row| row.first_text().to_owned()),
    );
    let remedy = "set read_options {\"header_row\": N}";
    let mut lines = &rows[start..end];
    if lines.is_empty() {
        header.warning = (given.is_none() && !rows.is_empty()).then(|| {
            format!(
                "Row {} looks like data, so there is no header and columns are numbered. If there is one, {remedy}.",
                rows[start].number
            )
        });
        return Ok(header);
    }
    header.number = lines[0].number;
    header.is_padded = lines[0].is_padded;
    if given.is_none() && lines[0].width() == lines[0].len() && lines[0].is_numbers() {
        let number = header.number;
        header.warning = Some(format!(
            "The numbers in row {number} were taken for names. If they are data, set read_options {{\"header_row\": 0}}."
        ));
    }
    if lines.len() > 1 {
        let (first, last) = (header.number, rows[end - 1].number);
        header.warning = Some(format!("Rows {first}-{last} together are the header. For one row alone, {remedy}."));
    }
    let width = lines.iter().map(HeadRow::len).max().unwrap_or(0);
    if let [names @ .., _, last] = lines
        && last.annotates()
    {
        let unit = |column| {
            let unit = last.text(column).trim_matches(['(', ')', '[', ']']);
            (!unit.is_empty() && !unit.starts_with('#')).then(|| unit.to_owned())
        };
        header.units = (0..width).map(unit).collect();
        lines = &lines[..=names.len()];
    }
    header.names = join_names(lines, width);
    Ok(header)
}

/// Joins each column's names from top to bottom. A group's name reaches right until the next one.
fn join_names(lines: &[HeadRow], width: usize) -> Vec<String> {
    let mut groups = vec![""; lines.len()];
    let name = |column| {
        let mut parts: Vec<&str> = Vec::new();
        for (level, line) in lines.iter().enumerate() {
            let own = line.text(column);
            if !own.is_empty() {
                groups[level..].fill("");
                groups[level] = own;
            }
            let has_lower = lines[level + 1..].iter().any(|lower| !lower.text(column).is_empty());
            let part = if has_lower { groups[level] } else { own };
            parts.extend(Some(part).filter(|part| !part.is_empty() && !parts.contains(part)));
        }
        parts.join(" ")
    };
    (0..width).map(name).collect()
}
