//! A table between its cells and its types. Every reader of untyped or loosely typed cells ends here, so rows are
//! set aside, and text becomes values, in one way for all of them.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, BooleanArray};
use rayon::prelude::*;

use super::cells::{self, Values};
use super::layout::RowNumbers;
use super::layout::extras::{self, Rows};
use super::layout::header::Header;
use super::options::Options;
use super::typing;
use crate::error::Result;
use crate::infer::number::{self, Mark};
use crate::infer::parsed::{Parsed, Reading, ValueType};
use crate::infer::{Hints, Shape, shape};
use crate::table::Table;
use crate::table::report::{Reason, Report, RowList};
use crate::table::text::Texts;

/// What kind of file the cells came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Delimited text, which has no types.
    Text,
    /// A sheet, where people type numbers and missing values as text too.
    Sheet,
    /// A database or JSON, whose text is meant as text unless it spells a date.
    Records,
}

/// Gives the text of these columns, which were parsed without keeping it.
pub type AsText<'a> = &'a (dyn Fn(&[usize]) -> Result<Vec<ArrayRef>> + Sync);

/// A column whose type is still open. With none of its three forms, its text is yet to be fetched.
#[derive(Default)]
pub struct DraftColumn {
    /// Blank if the file gives none.
    pub name: String,
    /// From a row of units.
    pub unit: Option<String>,
    /// The cells that are text.
    pub text: Option<ArrayRef>,
    /// Those same cells as values, and how they were spelled.
    pub parsed: Option<(ArrayRef, Reading)>,
    /// The cells that have a type of their own.
    pub values: Option<Values>,
    /// The finished column, where the reader made it whole.
    pub ready: Option<ArrayRef>,
}

impl DraftColumn {
    /// A column of text.
    pub fn text(text: ArrayRef) -> Self {
        Self::cells(Some(text), None)
    }

    /// A column whose every cell fitted a spelling.
    pub fn parsed(parsed: Parsed) -> Self {
        Self { parsed: Some(parsed.finish()), ..Self::default() }
    }

    /// A column of text and typed cells.
    pub fn cells(text: Option<ArrayRef>, values: Option<Values>) -> Self {
        Self { text, values, ..Self::default() }
    }

    /// The cells that are text.
    pub fn texts(&self) -> Option<Texts<'_>> {
        Texts::of(self.text.as_ref()?)
    }

    /// The text of a cell.
    pub fn cell_text(&self, row: usize) -> Option<&str> {
        self.texts()?.get(row)
    }

    fn is_typed(&self, row: usize) -> bool {
        self.parsed.as_ref().is_some_and(|(array, _)| array.is_valid(row))
            || self.values.as_ref().is_some_and(|values| values.get(row).is_some())
    }

    /// Whether a cell holds nothing but spaces.
    pub fn is_empty(&self, row: usize) -> bool {
        !self.is_typed(row) && self.cell_text(row).is_none_or(|text| text.trim().is_empty())
    }

    /// Whether a cell is or spells a number, date or boolean.
    pub fn is_value(&self, row: usize) -> bool {
        self.is_typed(row)
            || self.cell_text(row).is_some_and(|text| !matches!(shape(text.as_bytes()), Shape::Text | Shape::Missing))
    }

    /// The number that each of the first `rows` cells is or spells, under the mark that explains the most of them.
    pub fn numbers(&self, rows: usize, likely: Option<Mark>) -> Vec<Option<f64>> {
        if let Some((array, _)) = &self.parsed {
            let array = array.slice(0, rows);
            let whole =
                array.as_primitive_opt::<Int64Type>().map(|ints| ints.iter().map(|int| Some(int? as f64)).collect());
            let floats = || Some(array.as_primitive_opt::<Float64Type>()?.iter().collect());
            return whole.or_else(floats).unwrap_or_else(|| vec![None; rows]);
        }
        let under = |mark: Mark| {
            let number = |row| match self.values.as_ref().and_then(|values| values.get(row)) {
                Some((ValueType::Int, word)) => Some(word as f64),
                Some((ValueType::Float, word)) => Some(f64::from_bits(word as u64)),
                _ => number::parse_any(self.cell_text(row)?.as_bytes(), mark).map(|(number, _)| number.to_f64()),
            };
            (0..rows).map(number).collect::<Vec<_>>()
        };
        let marks = if likely == Some(Mark::Comma) { [Mark::Comma, Mark::Point] } else { [Mark::Point, Mark::Comma] };
        let [first, other] = marks.map(under);
        if other.iter().flatten().count() > first.iter().flatten().count() { other } else { first }
    }

    fn retain(&mut self, keep: &[bool]) -> Result<()> {
        self.text = self.text.as_ref().map(|text| retain(text, keep)).transpose()?;
        if let Some((array, _)) = &mut self.parsed {
            *array = retain(array, keep)?;
        }
        if let Some(values) = &mut self.values {
            values.retain(keep);
        }
        Ok(())
    }
}

fn retain(array: &ArrayRef, keep: &[bool]) -> Result<ArrayRef> {
    let kept = arrow_select::filter::filter(array, &BooleanArray::from(keep.to_vec()))?;
    Ok(cells::without_unused(&kept))
}

/// Columns of equal length whose types are still open.
pub struct Draft {
    columns: Vec<DraftColumn>,
    rows: usize,
    source: Source,
    report: Report,
    /// For a file with a layout, the number of each row.
    numbers: Option<RowNumbers>,
}

impl Draft {
    /// From columns of `rows` cells each.
    pub fn new(columns: Vec<DraftColumn>, rows: usize, source: Source, report: Report) -> Self {
        Self { columns, rows, source, report, numbers: None }
    }

    /// Names the columns and reports the rows that were passed over. `last_blank` is the last that is worth a word.
    pub fn lay_out(&mut self, header: &Header, numbers: RowNumbers, last_blank: Option<usize>) {
        for (at, column) in self.columns.iter_mut().enumerate() {
            column.name = header.names.get(at).cloned().unwrap_or_default();
            column.unit = header.units.get(at).cloned().flatten();
        }
        let (report, (titles, first_title)) = (&mut self.report, &header.titles);
        report.info.header_row = Some(header.number);
        report.set_aside(Reason::Title, titles.iter().copied().into(), first_title.as_deref());
        report.warnings.extend(header.warning.clone());
        let first = if header.rows == 0 { numbers.get(0) } else { header.last_number + 1 };
        report.set_aside(Reason::Empty, numbers.gaps(first, self.rows, last_blank), None);
        report.plain_read_differs.extend(match header.number {
            0 => Some("it has no header".into()),
            number if titles.first().is_some_and(|&title| title < number) => {
                Some(format!("the header is in row {number}"))
            }
            number => (number != header.last_number).then(|| "the header takes several rows".into()),
        });
        report.plain_read_differs.extend(header.is_padded.then(|| "column names keep stray spaces".into()));
        self.numbers = Some(numbers);
    }

    /// The table, for a reader that keeps all its text.
    pub fn finish(self, options: &Options) -> Result<Table> {
        Ok(self.finish_with(options, &|_| Ok(Vec::new()))?.0)
    }

    /// The table, and the numbers in order of the rows that were set aside here.
    pub fn finish_with(mut self, options: &Options, as_text: AsText<'_>) -> Result<(Table, Vec<usize>)> {
        let delimiter = self.report.info.delimiter;
        let hints = Hints {
            temporal_only: self.source == Source::Records,
            semicolons: delimiter == Some(';'),
            ..options.hints
        };
        // A column that is sure of its decimal mark speaks for those that are not.
        let informed = |draft: &Self| Hints { mark: hints.mark.or_else(|| typing::file_mark(&draft.columns)), ..hints };
        let unsettled = |column: &DraftColumn, informed: Hints| {
            let is_settled = |(_, reading): &(_, Reading)| hints.settle(reading) && informed.settle(reading);
            column.text.is_none() && !column.parsed.as_ref().is_some_and(is_settled)
        };
        let fetch = |draft: &mut Self, informed: Hints, keep: Option<&[bool]>| -> Result<()> {
            let wanted: Vec<usize> =
                (0..draft.columns.len()).filter(|&at| unsettled(&draft.columns[at], informed)).collect();
            if draft.source == Source::Text && !wanted.is_empty() {
                for (&at, text) in wanted.iter().zip(as_text(&wanted)?) {
                    draft.columns[at].text = Some(keep.map_or(Ok(text.clone()), |keep| retain(&text, keep))?);
                    draft.columns[at].parsed = None;
                }
            }
            Ok(())
        };
        let early = informed(&self);
        fetch(&mut self, early, None)?;
        let (keep, removed) = self.set_extras_aside(early.mark)?;
        if !options.keep_text {
            self.columns.par_iter_mut().for_each(|column| typing::parse(column, hints));
        }
        let hints = informed(&self);
        fetch(&mut self, hints, keep.as_deref())?;
        if delimiter == Some(',') && options.hints.mark.is_none() {
            self.report.warnings.extend(typing::comma_warning(&self.columns));
        }
        self.drop_margins();
        let (rows, source) = (self.rows, self.source);
        let settle = |column| typing::settle(column, rows, (!options.keep_text).then_some(hints), source);
        let (columns, differences): (Vec<_>, Vec<_>) = self.columns.into_par_iter().map(settle).unzip();
        let mut table = Table { columns, rows, report: self.report };
        table.name_columns();
        if source == Source::Text {
            let all = typing::describe_differences(&table.columns, &differences);
            table.report.plain_read_differs.extend(all);
        } else {
            table.report.plain_read_differs.clear();
        }
        Ok((table, removed))
    }

    /// Removes totals and the like. Gives which rows were kept, if not all, and the numbers of the others.
    fn set_extras_aside(&mut self, mark: Option<Mark>) -> Result<(Option<Vec<bool>>, Vec<usize>)> {
        let Some(numbers) = &self.numbers else { return Ok((None, Vec::new())) };
        let found = extras::find(&Rows { columns: &self.columns, count: self.rows, numbers, mark });
        let list = |rows: &[usize]| RowList::from(rows.iter().map(|&row| numbers.get(row)));
        let mut removed = Vec::new();
        for (reason, rows) in found.set_aside.iter().filter(|(_, rows)| !rows.is_empty()) {
            let label =
                self.columns.iter().find_map(|column| column.cell_text(rows[0]).filter(|text| !text.trim().is_empty()));
            self.report.set_aside(*reason, list(rows), label);
            self.report.plain_read_differs.push(format!("{} must be left out", list(rows).describe()));
            removed.extend_from_slice(rows);
        }
        if !found.doubtful_totals.is_empty() {
            self.report.warnings.push(format!(
                "Kept {}, labelled as a total but not proved one by the numbers. If it is one, leave it out of sums.",
                list(&found.doubtful_totals).describe()
            ));
        }
        self.report.warnings.extend(found.summary.map(|row| {
            format!("Kept {}, which seems to sum up the other rows. If it does, leave it out.", list(&[row]).describe())
        }));
        if removed.is_empty() {
            return Ok((None, removed));
        }
        removed.sort_unstable();
        removed.dedup();
        let mut keep = vec![true; self.rows];
        for &row in &removed {
            keep[row] = false;
        }
        self.rows -= removed.len();
        let removed = removed.into_iter().map(|row| numbers.get(row)).collect();
        self.columns.par_iter_mut().try_for_each(|column| column.retain(&keep))?;
        Ok((Some(keep), removed))
    }

    /// Drops the columns at either side that have neither a name nor a value.
    fn drop_margins(&mut self) {
        if self.numbers.is_some() {
            let is_used =
                |column: &DraftColumn| !column.name.is_empty() || !(0..self.rows).all(|row| column.is_empty(row));
            let end = self.columns.iter().rposition(is_used).map_or(self.columns.len(), |last| last + 1);
            let start = self.columns.iter().position(is_used).unwrap_or(0);
            self.columns.truncate(end);
            self.columns.drain(..start);
        }
    }
}
