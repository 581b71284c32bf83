//! One of the first rows of a file, and what it says by itself.

use std::collections::HashSet;

use crate::infer::labels::tidy_label;
use crate::infer::{Shape, shape};

/// Units that a row below the names may give without brackets.
const UNITS: &str = "% ‰ $ € £ ¥ usd eur gbp chf jpy kg g mg t lb lbs m km cm mm ft in m2 m3 m² m³ l ml s sec ms min h hrs hours \
                     days years °c °f K pa kpa hpa bar V mv W kw kwh mwh hz db pcs units count ppm m/s km/h mph";

/// A row near the top of a file.
#[derive(Clone, Debug)]
pub struct HeadRow {
    /// As a spreadsheet shows it.
    pub number: usize,
    cells: Vec<(String, Shape)>,
    /// Whether any cell had spaces around its text.
    pub(super) is_padded: bool,
}

impl HeadRow {
    /// From the text of each cell.
    pub fn new(number: usize, cells: impl Iterator<Item = String>) -> Self {
        let mut is_padded = false;
        let cell = |text: String| {
            let label = tidy_label(&text).into_owned();
            is_padded |= !label.is_empty() && label != text;
            (label, shape(text.as_bytes()))
        };
        Self { number, cells: cells.map(cell).collect(), is_padded }
    }

    /// The number of cells, empty ones included.
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The text of a cell, empty past the end.
    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |(text, _)| text)
    }

    pub(super) fn shape(&self, column: usize) -> Shape {
        self.cells.get(column).map_or(Shape::Missing, |(_, shape)| *shape)
    }

    /// The columns that have text.
    pub(super) fn filled(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).filter(|&column| !self.text(column).is_empty())
    }

    pub(super) fn width(&self) -> usize {
        self.filled().count()
    }

    pub(super) fn first_text(&self) -> &str {
        self.filled().next().map_or("", |column| self.text(column))
    }

    pub(super) fn has_repeats(&self) -> bool {
        self.filled().map(|column| self.text(column)).collect::<HashSet<_>>().len() < self.width()
    }

    pub(super) fn has_same_text(&self, other: &Self) -> bool {
        (0..self.len().max(other.len())).all(|column| self.text(column) == other.text(column))
    }

    pub(super) fn is_comment(&self) -> bool {
        ["#", "//", "```"].iter().any(|sign| self.text(0).starts_with(sign)) && !self.text(0).starts_with("# of ")
    }

    /// Whether it is a comment that no value, such as `#1` or `#ff0000`, would be taken for.
    pub fn is_sure_comment(&self) -> bool {
        let text = self.text(0);
        self.is_comment() && (text == "#" || ["# ", "##", "// ", "```"].iter().any(|sign| text.starts_with(sign)))
    }

    pub(super) fn is_detail(&self) -> bool {
        self.first_text().ends_with(':')
    }

    pub(super) fn has_value(&self) -> bool {
        self.filled().any(|column| matches!(self.shape(column), Shape::Number | Shape::Temporal))
    }

    pub(super) fn is_numbers(&self) -> bool {
        self.filled().all(|column| self.shape(column) == Shape::Number)
    }

    /// Whether it is the line that SQL shells and Markdown draw under the names.
    pub(super) fn is_rule(&self) -> bool {
        self.width() > 0
            && self.filled().all(|column| super::is_drawn(self.text(column)))
            && self.filled().any(|column| self.text(column).len() > 2)
    }

    /// Whether a cell is a unit or a remark in brackets.
    pub(super) fn is_unit(&self, column: usize) -> bool {
        let text = self.text(column);
        // S, M and L are sizes.
        let is_spelled = |unit: &str| if text.len() == 1 { unit == text } else { unit == text.to_lowercase() };
        (text.starts_with(['(', '[']) && text.ends_with([')', ']'])) || UNITS.split_whitespace().any(is_spelled)
    }

    /// Whether it holds units, remarks in brackets or hashtags, which are no part of a name.
    pub(super) fn annotates(&self) -> bool {
        let is_tag =
            |column| self.text(column).strip_prefix('#').is_some_and(|tag| tag.starts_with(char::is_alphabetic));
        self.filled().filter(|&column| self.is_unit(column) || is_tag(column)).count() * 2 >= self.width().max(1)
    }
}
