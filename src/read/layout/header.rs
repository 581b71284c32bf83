//! Finds the header among the first rows: below titles and comments, over one row or several, or nowhere.
//!
//! The first row is the header unless there is evidence against it, so a clean file is never "repaired".

use std::collections::HashSet;

use crate::error::{ErrorKind, Result};
use crate::infer::labels::tidy_label;
use crate::infer::{Shape, shape};

/// The rows looked at are at least this many, and hold at least this many values: narrow rows above a table, such as
/// an instrument's settings, can run to hundreds.
const ROWS_EXAMINED: usize = 32;
const CELLS_EXAMINED: usize = 768;
/// The most rows that one header takes.
const HEADER_ROWS: usize = 4;
const YEARS: std::ops::RangeInclusive<i64> = 1900..=2100;
/// Units that a row below the names may give without brackets.
const UNITS: &str = "% ‰ $ € £ ¥ usd eur gbp chf jpy kg g mg t lb lbs m km cm mm ft in m2 m3 m² m³ l ml s sec ms min h hrs hours \
                     days years °c °f k pa kpa hpa bar v mv w kw kwh mwh hz db pcs units count ppm m/s km/h mph";

/// Whether so many rows that are not blank, with so many values, are enough to find the header.
pub fn has_seen_enough(rows: usize, cells: usize) -> bool {
    rows >= ROWS_EXAMINED && cells >= CELLS_EXAMINED
}

/// A row near the top of a file.
#[derive(Clone, Debug)]
pub struct HeadRow {
    /// As a spreadsheet shows it.
    pub number: usize,
    cells: Vec<(String, Shape)>,
}

impl HeadRow {
    /// From the text of each cell.
    pub fn new(number: usize, cells: impl Iterator<Item = String>) -> Self {
        let cell = |text: String| (tidy_label(&text).into_owned(), shape(text.as_bytes()));
        Self { number, cells: cells.map(cell).collect() }
    }

    /// The number of cells, empty ones included.
    #[expect(clippy::len_without_is_empty, reason = "a row has at least one cell")]
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |(text, _)| text)
    }

    fn shape(&self, column: usize) -> Shape {
        self.cells.get(column).map_or(Shape::Missing, |(_, shape)| *shape)
    }

    /// The columns that have text.
    fn filled(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).filter(|&column| !self.text(column).is_empty())
    }

    fn width(&self) -> usize {
        self.filled().count()
    }

    fn first_text(&self) -> &str {
        self.filled().next().map_or("", |column| self.text(column))
    }

    fn has_repeats(&self) -> bool {
        self.filled().map(|column| self.text(column)).collect::<HashSet<_>>().len() < self.width()
    }

    fn has_same_text(&self, other: &Self) -> bool {
        (0..self.len().max(other.len())).all(|column| self.text(column) == other.text(column))
    }

    fn is_comment(&self) -> bool {
        ["#", "//", "```"].iter().any(|sign| self.text(0).starts_with(sign))
    }

    fn is_detail(&self) -> bool {
        self.first_text().ends_with(':')
    }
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
    /// From a row of units below the names.
    pub units: Vec<Option<String>>,
    /// What was concluded, if it was not the obvious.
    pub warning: Option<String>,
}

/// What each column mostly holds, judged from the lower rows.
struct Columns<'a> {
    shapes: Vec<Shape>,
    body: Vec<&'a HeadRow>,
}

impl<'a> Columns<'a> {
    fn of(rows: &'a [HeadRow], usual_width: usize) -> Self {
        let below = &rows[rows.len().min(1)..];
        let wide: Vec<_> = below.iter().filter(|row| row.width() * 2 > usual_width).collect();
        let body = if wide.len() * 2 < below.len() && wide.len() < 2 { below.iter().collect() } else { wide };
        let body = body[body.len() * 2 / 5..].to_vec();
        let shape_of = |column| {
            let shapes = || body.iter().map(|row| row.shape(column)).filter(|&shape| shape != Shape::Missing);
            let is_usual =
                |usual: &Shape| shapes().filter(|shape| shape == usual).count() * 2 >= shapes().count().max(1);
            [Shape::Number, Shape::Temporal, Shape::Boolean, Shape::Text]
                .into_iter()
                .find(is_usual)
                .unwrap_or(Shape::Missing)
        };
        Self { shapes: (0..rows.iter().map(HeadRow::len).max().unwrap_or(0)).map(shape_of).collect(), body }
    }

    fn typed(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.shapes.len()).filter(|&column| !matches!(self.shapes[column], Shape::Text | Shape::Missing))
    }

    /// The typed columns in which a row has a value of the column's own kind.
    fn values(&self, row: &'a HeadRow) -> impl Iterator<Item = usize> + Clone {
        self.typed().filter(|&column| row.shape(column) == self.shapes[column])
    }

    /// The typed columns in which a row has something else.
    fn labels(&self, row: &'a HeadRow) -> impl Iterator<Item = usize> + Clone {
        let is_label = |column: usize| match row.shape(column) {
            Shape::Missing => row.text(column).len() > 1 && !crate::infer::missing::is_marker(row.text(column)),
            found => found != self.shapes[column],
        };
        self.typed().filter(move |&column| is_label(column))
    }

    /// Whether a row is nothing but names, some of them over typed columns.
    fn is_all_labels(&self, row: &'a HeadRow) -> bool {
        self.labels(row).next().is_some() && (self.values(row).next().is_none() || self.counts_columns(row))
    }

    fn is_data(&self, row: &'a HeadRow) -> bool {
        if self.body.is_empty() {
            return row.filled().filter(|&column| matches!(row.shape(column), Shape::Number | Shape::Temporal)).count()
                * 2
                > row.width();
        }
        let (values, labels) = (self.values(row).count(), self.labels(row).count());
        if values + labels > 0 {
            return values > labels && !self.counts_columns(row);
        }
        // Among text, a name is no email or web address, and does not come again below itself.
        let is_address = |text: &str| {
            !text.contains(' ')
                && (text.contains("://")
                    || text.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.')))
        };
        let others = || self.body.iter().filter(|other| other.number != row.number && !other.has_same_text(row));
        let recurs = |column: &usize| others().filter(|other| other.text(*column) == row.text(*column)).count() >= 2;
        let address_above_others =
            |column| is_address(row.text(column)) && others().any(|other| is_address(other.text(column)));
        row.filled().any(address_above_others)
            || (row.width() > 1 && row.filled().filter(recurs).count() * 2 > row.width())
    }

    /// Whether a row's numbers name columns: years over other figures, or 1, 2, 3 beside a heading.
    fn counts_columns(&self, row: &'a HeadRow) -> bool {
        let columns: Vec<usize> = self.values(row).collect();
        let integers = |row: &HeadRow| {
            columns.iter().map(|&column| row.text(column).parse::<i64>().ok()).collect::<Option<Vec<_>>>()
        };
        let Some(numbers) = integers(row).filter(|numbers| !numbers.is_empty()) else { return false };
        let are_years = |numbers: &[i64]| numbers.iter().all(|number| YEARS.contains(number));
        let count_up = |numbers: &[i64]| {
            numbers.len() >= 3 && numbers.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(1))
        };
        let any_below = |test: &dyn Fn(&[i64]) -> bool| {
            self.body
                .iter()
                .filter(|other| other.number > row.number)
                .filter_map(|other| integers(other))
                .any(|numbers| test(&numbers))
        };
        let has_heading = columns[0] > 0;
        (are_years(&numbers) && (numbers.len() > 1 || has_heading) && !any_below(&are_years))
            || (count_up(&numbers) && (numbers[0] == 0 || (numbers[0] == 1 && has_heading)) && !any_below(&count_up))
    }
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
        None => locate(rows),
    };
    let mut header =
        Header { rows: end, last_number: end.checked_sub(1).map_or(0, |last| rows[last].number), ..Header::default() };
    header.titles = (
        rows[..start].iter().map(|row| row.number).collect(),
        rows[..start].first().map(|row| row.first_text().to_owned()),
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
    if lines.len() > 1 {
        let (first, last) = (header.number, header.last_number);
        header.warning = Some(format!("Rows {first}-{last} together are the header. For one row alone, {remedy}."));
    }
    let width = lines.iter().map(HeadRow::len).max().unwrap_or(0);
    if let [names @ .., _, last] = lines
        && annotates(last)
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

/// The indexes of the header's first row and of the first row of data.
fn locate(rows: &[HeadRow]) -> (usize, usize) {
    // One bad row cannot set the width, since two neighbours have to reach it.
    let usual_width = rows.windows(2).map(|pair| pair[0].width().min(pair[1].width())).max().unwrap_or(0);
    let usual_width = if rows.len() <= 3 { usual_width.max(rows[rows.len() - 1].width()) } else { usual_width };
    let mut columns = Columns::of(rows, usual_width);
    let mut start = first_wide_row(rows, usual_width, &columns);
    while let Some(later) = after_details(rows, start, &columns) {
        start = later;
        columns = Columns::of(&rows[start..], usual_width);
    }
    let above = |at: usize| at.checked_sub(1).filter(|&before| rows[before].number + 1 == rows[at].number);
    if columns.is_data(&rows[start]) {
        let is_header = |at: &usize| {
            let row = &rows[*at];
            !row.is_comment()
                && !row.is_detail()
                && (row.width() > 1 || row.text(0).is_empty())
                && !columns.is_data(row)
        };
        let Some(before) = above(start).filter(is_header) else { return (start, start) };
        start = before;
    }
    let mut end = start + 1;
    while end - start < HEADER_ROWS
        && end < rows.len()
        && above(end).is_some()
        && continues(&rows[end - 1], &rows[end], &columns)
    {
        end += 1;
    }
    while let Some(before) =
        above(start).filter(|&before| end - start < HEADER_ROWS && groups(&rows[before], &rows[start]))
    {
        start = before;
    }
    (start, end)
}

/// The first row that is no title or comment.
fn first_wide_row(rows: &[HeadRow], usual_width: usize, columns: &Columns<'_>) -> usize {
    let usual_len = columns.body.first().map_or(0, |row| row.len());
    let fits = |at: usize| {
        let (row, next) = (&rows[at], rows.get(at + 1));
        let names_follow = next.is_some_and(|next| columns.is_all_labels(next) && next.len() == usual_len);
        // `#` can be a column's name, and a header can be commented out.
        let is_comment = row.is_comment()
            && (row.len() != usual_len
                || row.width() < usual_len
                || names_follow
                || next.is_some_and(HeadRow::is_comment));
        let title_with_commas = row.len() != usual_len && names_follow && row.len() != next.map_or(0, HeadRow::width);
        let complete = row.width() >= 2 && row.len() == usual_len && row.width() == row.len();
        let beside_index = at == 0
            && row.text(0).is_empty()
            && row.width() + 1 == row.len()
            && row.len() == usual_len
            && !names_follow;
        let wide = row.width() * 2 > usual_width && row.width() >= usual_width.min(2);
        let is_detail = row.is_detail() && row.width() <= 2 && (usual_width > 2 || names_follow);
        let hashes_are_data = row.is_comment() && columns.body.iter().all(|other| other.is_comment());
        (hashes_are_data || !is_comment) && !title_with_commas && !is_detail && (complete || beside_index || wide)
    };
    let first = (0..rows.len()).find(|&at| fits(at)).unwrap_or(0);
    // A long run of narrow rows with values is a table whose last columns start empty.
    let sparse_rows = rows[..first].iter().filter(|row| row.width() > 1 && columns.is_data(row)).count();
    if sparse_rows >= 3 && columns.is_data(&rows[first]) {
        rows.iter().position(|row| row.width() > 1).unwrap_or(0)
    } else {
        first
    }
}

/// Where a block of export details is followed by a gap and a header, the index of that header.
fn after_details(rows: &[HeadRow], start: usize, columns: &Columns<'_>) -> Option<usize> {
    let next = (start + 1..rows.len().saturating_sub(1)).find(|&at| rows[at].number > rows[at - 1].number + 1)?;
    let (block, row) = (&rows[start..next], &rows[next]);
    let widest = block.iter().map(HeadRow::width).max()?;
    // Rows of values under a row of names are a table, whatever follows them.
    let has_value =
        |row: &HeadRow| row.filled().any(|column| matches!(row.shape(column), Shape::Number | Shape::Temporal));
    let with_values = block.iter().filter(|row| has_value(row) && !row.is_detail()).count();
    let is_own_table = with_values >= 3
        && with_values * 5 >= block.len() * 4
        && (widest > 2 || row.width() == widest || !has_value(&block[0]));
    let below = Columns::of(&rows[next..], row.width());
    let is_long = block.len() > 4 && with_values == 0;
    let like_header =
        below.is_all_labels(row) || (columns.typed().next().is_none() && row.width() > widest && !is_long);
    let same_width = row.width() == widest && widest <= 2 && !row.has_same_text(&block[0]) && !is_long;
    (like_header && !is_own_table && (row.width() > widest || same_width)).then_some(next)
}

/// Whether `lower` belongs to the same header as the row above it.
fn continues(upper: &HeadRow, lower: &HeadRow, columns: &Columns<'_>) -> bool {
    if lower.has_same_text(upper) {
        return lower.width() > 1;
    }
    let labels = columns.labels(lower).count();
    let is_all_labels =
        columns.is_all_labels(lower) || (columns.counts_columns(lower) && columns.labels(lower).next().is_none());
    let recurs =
        |column| columns.body.iter().any(|row| row.number > lower.number && row.text(column) == lower.text(column));
    if !is_all_labels || columns.labels(lower).any(recurs) {
        return false;
    }
    let names_gaps = columns
        .typed()
        .filter(|&column| !lower.text(column).is_empty())
        .any(|column| column > 0 && upper.text(column).is_empty());
    let covers_all = labels == columns.typed().count();
    names_gaps || annotates(lower) || (covers_all && (upper.has_repeats() || (labels >= 3 && !lower.has_repeats())))
}

/// Whether `upper` names groups of the columns below it, as merged cells do.
fn groups(upper: &HeadRow, lower: &HeadRow) -> bool {
    let filled: Vec<usize> = upper.filled().collect();
    let spread = filled.windows(2).any(|pair| pair[1] > pair[0] + 1);
    let stands_alone = filled.iter().any(|&column| lower.text(column).is_empty());
    let is_detail = upper.is_comment() || filled.iter().any(|&column| upper.text(column).ends_with(':'));
    filled.len() > 1
        && !is_detail
        && (lower.len() / 2 + 1..=lower.len()).contains(&upper.len())
        && (spread || stands_alone || lower.has_repeats())
}

/// Whether a row holds units, remarks in brackets or hashtags, which are no part of a name.
fn annotates(row: &HeadRow) -> bool {
    let is_unit = |column: &usize| {
        let text = row.text(*column).to_lowercase();
        let bracketed = text.starts_with(['(', '[']) && text.ends_with([')', ']']);
        bracketed || text.starts_with('#') || UNITS.split_whitespace().any(|unit| unit == text)
    };
    row.filled().filter(is_unit).count() * 2 >= row.width().max(1)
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
