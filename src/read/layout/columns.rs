//! What the lower rows say that each column holds, and so whether another row is names or data.

use super::row::HeadRow;
use crate::infer::{Shape, missing};

const YEARS: std::ops::RangeInclusive<i64> = 1900..=2100;

/// What each column mostly holds, judged from the lower rows.
pub struct Columns<'a> {
    shapes: Vec<Shape>,
    rows: &'a [HeadRow],
    /// The rows that are most surely data.
    pub body: Vec<&'a HeadRow>,
}

impl<'a> Columns<'a> {
    pub fn of(rows: &'a [HeadRow], usual_width: usize) -> Self {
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
        Self { shapes: (0..rows.iter().map(HeadRow::len).max().unwrap_or(0)).map(shape_of).collect(), rows, body }
    }

    pub fn typed(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.shapes.len()).filter(|&column| !matches!(self.shapes[column], Shape::Text | Shape::Missing))
    }

    /// The typed columns in which a row has a value of the column's own kind.
    pub fn values(&self, row: &'a HeadRow) -> impl Iterator<Item = usize> + Clone {
        // Above True and False, No is a name.
        let is_spelled_alike = move |column: usize| {
            let is_short = |row: &HeadRow| row.text(column).len() <= "yes".len();
            self.body.iter().any(|other| other.shape(column) == Shape::Boolean && is_short(other) == is_short(row))
        };
        self.typed().filter(move |&column| {
            row.shape(column) == self.shapes[column]
                && (row.shape(column) != Shape::Boolean || is_spelled_alike(column))
        })
    }

    /// The typed columns in which a row has something else.
    pub fn labels(&self, row: &'a HeadRow) -> impl Iterator<Item = usize> + Clone {
        let is_label = |column: usize| match row.shape(column) {
            Shape::Missing => row.text(column).len() > 1 && !missing::is_marker(row.text(column)),
            found => found != self.shapes[column],
        };
        self.typed().filter(move |&column| is_label(column))
    }

    /// Whether a row is nothing but names, some of them over typed columns.
    pub fn is_all_labels(&self, row: &'a HeadRow) -> bool {
        self.labels(row).next().is_some() && (self.values(row).next().is_none() || self.counts_columns(row))
    }

    /// Whether a row's labels are the only ones in most of their columns, as a header's are and a `<0.1` is not.
    pub fn stands_out(&self, row: &'a HeadRow) -> bool {
        let below = self.rows.iter().filter(|other| other.number > row.number && other.width() >= row.width().min(2));
        let data: Vec<_> = below.skip_while(|other| self.values(other).next().is_none()).collect();
        let is_pure = |column: &usize| data.iter().all(|other| other.shape(*column) != Shape::Text);
        self.labels(row).filter(is_pure).count() * 2 > self.labels(row).count()
    }

    /// Whether a row is so surely names that a full row above it needs another explanation.
    pub fn is_names(&self, row: &'a HeadRow) -> bool {
        let is_word = |column| row.text(column).contains(char::is_alphabetic) || row.text(column).chars().count() == 1;
        self.is_all_labels(row) && (self.counts_columns(row) || (row.filled().all(is_word) && self.stands_out(row)))
    }

    /// Whether a row gives units, and is not an item such as `shirt,M` above `shoe,42`.
    pub fn is_units(&self, row: &'a HeadRow) -> bool {
        let is_tags = row.width() > 1 && row.filled().all(|column| row.text(column).starts_with('#'));
        let names_item = |column: usize| match row.shape(column) {
            _ if row.is_unit(column) || row.text(column) == "1" => false,
            Shape::Number | Shape::Temporal => true,
            Shape::Text if self.shapes.get(column) == Some(&Shape::Text) => {
                !row.text(column).to_lowercase().starts_with("unit")
            }
            _ => false,
        };
        row.annotates()
            && (is_tags || (self.labels(row).any(|column| row.is_unit(column)) && !row.filled().any(names_item)))
            && self.stands_out(row)
    }

    /// Whether the first column has a value in every row of data.
    pub fn has_keys(&self) -> bool {
        self.body.iter().all(|row| !row.text(0).is_empty())
    }

    pub fn is_data(&self, row: &'a HeadRow) -> bool {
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

    /// Whether a row's numbers name columns: years over other figures, 1, 2, 3 beside a heading, or pandas' 0, 1, 2.
    pub fn counts_columns(&self, row: &'a HeadRow) -> bool {
        let columns: Vec<usize> = self.values(row).collect();
        let integers = |row: &HeadRow| {
            let integer = |&column: &usize| row.text(column).trim_end_matches('%').parse::<i32>().ok().map(i64::from);
            columns.iter().map(integer).collect::<Option<Vec<_>>>()
        };
        let Some(numbers) = integers(row).filter(|numbers| !numbers.is_empty()) else { return false };
        let are_years = |numbers: &[i64]| numbers.iter().all(|number| YEARS.contains(number));
        let go_up_by =
            |step: i64, numbers: &[i64]| step > 0 && numbers.windows(2).all(|pair| pair[1] - pair[0] == step);
        let below = || self.body.iter().filter(|other| other.number > row.number);
        let any_below =
            |test: &dyn Fn(&[i64]) -> bool| below().filter_map(|other| integers(other)).any(|all| test(&all));
        let has_heading = columns[0] > 0;
        if are_years(&numbers) && (numbers.len() > 1 || has_heading) && !any_below(&are_years) {
            return true;
        }
        let step = numbers.get(1).map_or(1, |second| second - numbers[0]);
        if !go_up_by(step, &numbers) {
            return false;
        }
        let from_zero = numbers[0] == 0 && step == 1;
        let beside_index = from_zero && columns[0] == 1 && row.width() == numbers.len() && self.has_keys();
        let after_label = self.labels(row).next().is_some_and(|label| label < columns[0]) && self.stands_out(row);
        let over_fractions = below().count() > 1 && !any_below(&|_| true);
        let counts = numbers.len() > 2 && step == 1 && (from_zero || (numbers[0] == 1 && has_heading));
        beside_index
            || (numbers.len() > 1 && (after_label || (from_zero && over_fractions)))
            || (numbers.len() > 2 && has_heading && over_fractions)
            || (counts && !any_below(&|other| go_up_by(1, other)))
    }
}
