//! Where a text file can be read in two ways: the likelier is taken, and a warning names the other.

use std::collections::HashSet;

use super::chunk::Shape;
use super::sniff::most_common;
use crate::read::draft::DraftColumn;
use crate::read::layout::RowNumbers;
use crate::read::layout::header::{HeadRow, Header};
use crate::table::report::RowList;
use crate::wording::{count, literal};

/// A label of more words than this is seldom the same length in every row.
const LABEL_WORDS: usize = 3;

/// Lines up a header that has more or fewer cells than the rows, and says how. `rows` are those that it was found in.
pub fn fit_names(header: &mut Header, rows: &[HeadRow], may_be_from_r: bool) -> Option<String> {
    let body = &rows[header.rows..];
    let (width, agreeing) = most_common(&body.iter().map(HeadRow::len).collect::<Vec<_>>())?;
    let (names, is_regular) = (header.names.len(), agreeing == body.len() && header.units.is_empty());
    let counts = format!("The header has {} and the rows have {width}", count(names, "cell"));
    let blanks: Vec<_> = (0..names).filter(|&column| header.names[column].is_empty()).collect();
    if let [blank] = blanks[..]
        && is_regular
        && names == width + 1
        && blank < width
    {
        header.names.remove(blank);
        return Some(format!("{counts}, so its blank cell was left out."));
    }
    if names == 0 || names >= width {
        return None;
    }
    // R writes no name above its row names, which never repeat.
    let has_row_names = || body.iter().map(|row| row.text(0)).collect::<HashSet<_>>().len() == body.len();
    let fills_last = body.iter().all(|row| !row.text(names).is_empty());
    if may_be_from_r && is_regular && names + 1 == width && blanks.is_empty() && fills_last && has_row_names() {
        header.names.insert(0, String::new());
        return Some(format!("{counts}, so the first column was taken for row names, as R writes them."));
    }
    Some(format!("{counts}. Its names went to the first columns; check that they fit."))
}

/// `product name` above `Pixel 8` may be one column or two.
pub fn weak_delimiter(Shape { dialect, width }: Shape) -> Option<String> {
    (dialect.delimiter == b' ' && !dialect.padded && width <= LABEL_WORDS).then(|| {
        format!(
            "Cells were split at spaces. If each line is one value, set read_options {{\"delimiter\": {}}}.",
            literal(",")
        )
    })
}

/// Two stray quotes make one well-formed cell of all that lies between them. Such a cell has, line by line, just the
/// delimiters of the rows that it took, which real text does not in every case.
pub fn swallowed_rows(
    columns: &[DraftColumn],
    Shape { dialect, width }: Shape,
    numbers: &RowNumbers,
) -> Option<String> {
    let in_column = |(at, column): (usize, &DraftColumn)| {
        let texts = column.texts().filter(|texts| memchr::memchr(b'\n', texts.values.value_data()).is_some())?;
        let holds_rows = |cell: &str| {
            let delimiters = |line: &str| memchr::memchr_iter(dialect.delimiter, line.as_bytes()).count();
            let [first, whole @ .., last] = &cell.split('\n').map(delimiters).collect::<Vec<_>>()[..] else {
                return false;
            };
            (*first + at + 1, *last) == (width, at)
                && whole.iter().all(|&count| count + 1 == width)
                && (width > 2 || !whole.is_empty())
        };
        let spans_lines = |cell: &str| cell.contains('\n');
        let all_do = texts.values.iter().flatten().filter(|cell| spans_lines(cell)).all(holds_rows);
        all_do.then(|| texts.rows_where(spans_lines)).filter(|rows| !rows.is_empty())
    };
    let rows = columns.iter().enumerate().take(width).filter(|_| width > 1).find_map(in_column)?;
    let rows = RowList::from(rows.into_iter().map(|row| numbers.get(row))).describe();
    Some(format!(
        "A quoted cell in {rows} runs over lines that look like rows. If its quotes are stray ones, those rows are \
         missing from the table: remove or double the quotes in the file."
    ))
}
