//! Weighs the first rows against the columns below them, to find where the header starts and ends.

use super::columns::Columns;
use super::row::HeadRow;

/// The most rows that one header takes.
const HEADER_ROWS: usize = 4;

/// The indexes of the header's first row and of the first row of data.
pub fn locate(rows: &[HeadRow]) -> (usize, usize) {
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
        && !rows[end].is_rule()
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
        let is_full = row.len() == usual_len && row.width() >= usual_len;
        let names_follow = next.is_some_and(|next| {
            next.len() == usual_len
                && if is_full {
                    next.width() * 2 > usual_len && columns.is_names(next)
                } else {
                    columns.is_all_labels(next)
                }
        });
        // `#` can be a column's name, and a header can be commented out.
        let is_comment = row.is_comment() && (!is_full || names_follow || next.is_some_and(HeadRow::is_sure_comment));
        let title_with_commas = row.len() != usual_len && names_follow && row.len() != next.map_or(0, HeadRow::width);
        let complete = row.width() >= 2 && row.len() == usual_len && row.width() == row.len();
        let beside_index = at == 0
            && row.text(0).is_empty()
            && row.width() + 1 == row.len()
            && row.len() == usual_len
            && !names_follow;
        let wide = row.width() * 2 > usual_width && row.width() >= usual_width.min(2);
        let is_detail = row.is_detail()
            && if row.width() <= 2 { usual_width > 2 || names_follow } else { names_follow && row.has_value() };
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

/// Where a block of export details is followed by a header, after a gap or with more cells, the index of that header.
fn after_details(rows: &[HeadRow], start: usize, columns: &Columns<'_>) -> Option<usize> {
    let mut longest = 0;
    let next = (start + 1..rows.len().saturating_sub(1)).find(|&at| {
        let (before, row) = (&rows[at - 1], &rows[at]);
        longest = before.len().max(longest);
        let widens = row.width() > longest && rows[at + 1].len() == row.len() && columns.is_names(row);
        widens || row.number > before.number + 1
    })?;
    let (block, row) = (&rows[start..next], &rows[next]);
    let widest = block.iter().map(HeadRow::width).max()?;
    // Rows of values under a row of names are a table, whatever follows them.
    let with_values = block.iter().filter(|row| row.has_value() && !row.is_detail()).count();
    let is_own_table = with_values >= 3
        && with_values * 5 >= block.len() * 4
        && (widest > 2 || row.width() == widest || !block[0].has_value());
    let below = Columns::of(&rows[next..], row.width());
    let is_long = block.len() > 4 && with_values == 0;
    let like_header =
        below.is_all_labels(row) || (columns.typed().next().is_none() && row.width() > widest && !is_long);
    let is_same_table = block.len() > 1
        && below.is_all_labels(&block[0])
        && block[1..].iter().all(|other| !other.is_detail() && other.has_value() && below.is_data(other));
    let same_width =
        row.width() == widest && widest <= 2 && !row.has_same_text(&block[0]) && !is_long && !is_same_table;
    // One long row is not the start of a wider table.
    let is_wider = row.width() > widest && rows[next + 1].len() > widest;
    (like_header && !is_own_table && (is_wider || same_width)).then_some(next)
}

/// Whether `lower` belongs to the same header as the row above it.
fn continues(upper: &HeadRow, lower: &HeadRow, columns: &Columns<'_>) -> bool {
    if lower.has_same_text(upper) {
        return lower.width() > 1;
    }
    // Survey tools put a question above its first choice, and nothing under the names of their own columns.
    let mut gaps = (1..upper.len()).filter(|&column| upper.text(column).is_empty()).peekable();
    let lists_choices = gaps.peek().is_some() && gaps.all(|column| !lower.text(column).is_empty());
    if lists_choices
        && !upper.text(0).is_empty()
        && lower.text(0).is_empty()
        && columns.has_keys()
        && !lower.has_value()
    {
        return true;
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
    let more_names = labels >= 3 && !lower.has_repeats() && (columns.is_names(lower) || lower.annotates());
    names_gaps || columns.is_units(lower) || (covers_all && (upper.has_repeats() || more_names))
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
