//! Finds the rows that hold the sums of other rows. A label makes a row a candidate, and its numbers decide.

use rayon::prelude::*;

use super::extras::{Extras, Rows};
use crate::read::draft::DraftColumn;
use crate::table::report::Reason;

/// Words for a total, in lower case.
const TOTAL_WORDS: [&str; 24] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
    "insgesamt",
    "zwischensumme",
    "totaal",
    "totale",
    "totalt",
    "totaux",
    "somme",
    "suma",
    "razem",
    "toplam",
    "итого",
    "всего",
    "合计",
    "总计",
    "合計",
    "الإجمالي",
];
/// Words that may stand beside one of those without naming anything.
const TOTAL_QUALIFIERS: [&str; 6] = ["grand", "sub", "sous", "overall", "general", "général"];
/// No longer cell labels a total.
const TOTAL_LABEL_BYTES: usize = 60;
/// A total may be rounded to cents.
const ROUNDING: f64 = 0.005_001;
/// A whole number below this easily equals a sum by chance.
const SMALL: f64 = 20.0;
/// A missing label says something only below this many rows that have one.
const KEYED_ROWS: usize = 1000;

/// Why a row may be a total, from the best reason down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    /// `Total` and nothing else.
    Plain,
    /// `Total North`, which may as well be a product's name.
    Longer,
    /// It is the last row, and says `All`.
    All,
    /// It is the last row, and says `Average`.
    Average,
    /// It is the last row, and has no label.
    Blank,
}

/// A quick look at a word's first letter and length, since every short cell of a file is asked.
fn may_be_total(word: &[u8]) -> bool {
    const fn slot(first: u8) -> usize {
        if first.is_ascii() { first as usize % 32 } else { 0 }
    }
    const LENGTHS: [u64; 32] = {
        let (mut lengths, mut at) = ([0; 32], 0);
        while at < TOTAL_WORDS.len() {
            lengths[slot(TOTAL_WORDS[at].as_bytes()[0])] |= 1 << TOTAL_WORDS[at].len();
            at += 1;
        }
        lengths
    };
    LENGTHS[slot(word[0])] >> word.len() & 1 == 1
}

/// The label of a total that a cell is, if any.
pub fn total_label(text: &str) -> Option<Label> {
    let is_among = |words: &[&str], word: &[u8]| match word {
        [0x80..=0xff, ..] => words.contains(&String::from_utf8_lossy(word).to_lowercase().as_str()),
        _ => words.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word)),
    };
    if text.len() > TOTAL_LABEL_BYTES {
        return None;
    }
    // Digits and brackets may be the marks of footnotes.
    let is_break = |byte: &u8| matches!(byte, b' '..=b'?' | b'[' | b']');
    let mut words = text.trim().as_bytes().split(is_break).filter(|word| !word.is_empty());
    let is_total = |word: &[u8]| may_be_total(word) && is_among(&TOTAL_WORDS, word);
    let mut ends = words.clone();
    (ends.next().is_some_and(is_total) || ends.next_back().is_some_and(is_total))
        .then(|| words.all(|word| is_total(word) || is_among(&TOTAL_QUALIFIERS, word)))
        .map(|is_plain| if is_plain { Label::Plain } else { Label::Longer })
}

/// Rows with a total's label, in order.
pub fn labelled(rows: &Rows<'_>) -> Vec<(usize, Label)> {
    let in_column = |column: &DraftColumn| {
        let rows = column.texts().map_or(Vec::new(), |texts| texts.rows_where(|text| total_label(text).is_some()));
        rows.into_iter().filter_map(|row| Some((row, total_label(column.cell_text(row)?)?))).collect::<Vec<_>>()
    };
    let mut found: Vec<_> = rows.columns.par_iter().flat_map_iter(in_column).collect();
    found.sort_unstable();
    found.dedup_by_key(|(row, _)| *row);
    found
}

/// What the first cell of a table's last row hints at.
fn closing_label(rows: &Rows<'_>, last: usize) -> Option<Label> {
    let first = rows.columns.iter().find(|column| last > 1 && !column.is_empty(last - 1))?;
    match first.cell_text(last).map(|text| text.trim().to_lowercase()).as_deref() {
        Some("all" | "overall") => Some(Label::All),
        Some("average" | "mean") => rows.columns.iter().any(|column| column.is_value(last)).then_some(Label::Average),
        _ => (0..=last).rev().take(KEYED_ROWS).filter(|&row| first.is_empty(row)).eq([last]).then_some(Label::Blank),
    }
}

/// Judges the labelled rows among those before `end`. The `skipped` ones count towards nothing.
pub fn check(rows: &Rows<'_>, mut labelled: Vec<(usize, Label)>, end: usize, skipped: &[usize]) -> Extras {
    if let Some(last) = end.checked_sub(1).filter(|last| labelled.last().is_none_or(|(row, _)| row != last)) {
        labelled.extend(closing_label(rows, last).map(|label| (last, label)));
    }
    let has_figures = |column: &&DraftColumn| labelled.iter().any(|&(row, _)| column.is_value(row));
    let in_column = |column: &DraftColumn| judge(&column.numbers(end, rows.mark), &labelled, skipped);
    let merge = |a: Vec<Verdicts>, b: Vec<Verdicts>| {
        a.iter().zip(b).map(|(a, b)| std::array::from_fn(|at| a[at].max(b[at]))).collect()
    };
    let verdicts = rows.columns.par_iter().filter(has_figures).map(in_column).reduce_with(merge);
    let verdicts = verdicts.unwrap_or_else(|| vec![[Verdict::Silent; 4]; labelled.len()]);

    // Among many rows, a few match their block by chance. Subtotals match as a rule.
    let named = labelled.iter().filter(|(_, label)| *label <= Label::Longer).count();
    let is_habit = |side: usize| {
        let matching = |test: fn(Verdict) -> bool| {
            verdicts[..named].iter().filter(|row| [0, 1, side].iter().any(|&at| test(row[at]))).count()
        };
        matching(Verdict::is_sum) > 0 && matching(Verdict::matches) * 3 > named * 2
    };
    let (close_blocks, open_blocks) = (is_habit(2), named > 1 && is_habit(3));
    let (mut found, mut totals) = (Extras::default(), Vec::new());
    for (&(row, label), &[without, with, above, below]) in labelled.iter().zip(&verdicts) {
        let (is_last, is_plain) = (row + 1 == end, label == Label::Plain);
        let best = if with.is_sum() && without != Verdict::Sum { with } else { without };
        let is_grand = best == Verdict::Sum
            || (best == Verdict::SmallSum && is_plain && (named == 1 || close_blocks || open_blocks))
            || (best.matches() && is_plain && is_last);
        let is_subtotal = (is_plain || named > 1 || above == Verdict::Sum)
            && ((close_blocks && above.matches()) || (open_blocks && below.matches()));
        match label {
            Label::Plain | Label::Longer if is_grand || is_subtotal => totals.push(row),
            Label::Plain | Label::Longer => {
                // Within the table, a row whose numbers all lie among the others' is a thing of that name.
                let has_numbers = if is_last { without != Verdict::Silent } else { without == Verdict::Differs };
                let is_doubtful = (is_plain && is_last) || ((is_plain || is_last) && has_numbers) || best.is_sum();
                found.doubtful_totals.extend(is_doubtful.then_some(row));
            }
            Label::All if best == Verdict::Sum => totals.push(row),
            Label::All if best.is_sum() => found.summary = Some(row),
            Label::Average if without == Verdict::Silent => found.summary = Some(row),
            _ => found.summary = (best == Verdict::Sum).then_some(row),
        }
    }
    found.set_aside.push((Reason::Total, totals));
    found
}

/// A labelled row against all unlabelled rows, against those and the `Longer` ones, and against the blocks above
/// and below it.
type Verdicts = [Verdict; 4];

/// What one column says of each labelled row.
fn judge(numbers: &[Option<f64>], labelled: &[(usize, Label)], skipped: &[usize]) -> Vec<Verdicts> {
    let (mut without, mut with) = (Sum::default(), Sum::default());
    let (mut blocks, mut passed) = (vec![Sum::default(); labelled.len() + 1], 0);
    for (row, number) in numbers.iter().enumerate() {
        let label = labelled.get(passed).filter(|&&(next, _)| next == row).map(|&(_, label)| label);
        passed += usize::from(label.is_some());
        match (number.filter(|_| skipped.binary_search(&row).is_err()), label) {
            (Some(number), None) => {
                for sum in [&mut without, &mut with, &mut blocks[passed]] {
                    sum.add(number);
                }
            }
            (Some(number), Some(label)) if label != Label::Plain => with.add(number),
            _ => {}
        }
    }
    let verdicts = |(&(row, label), around): (&(usize, Label), &[Sum])| {
        let others = if label == Label::Plain { with } else { without };
        [without, others, around[0], around[1]].map(|sum| sum.judge(numbers[row]))
    };
    labelled.iter().zip(blocks.windows(2)).map(verdicts).collect()
}

/// What one column says of a labelled row. The greatest among the columns is the row's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    /// It has no number, a zero or the mean.
    Silent,
    /// It repeats the only other number.
    Copy,
    SmallSum,
    /// It lies among the others, as a rate for all of them would, or it is the 100 of rounded shares.
    Rate,
    Sum,
    Differs,
}

impl Verdict {
    fn is_sum(self) -> bool {
        matches!(self, Self::SmallSum | Self::Sum)
    }

    fn matches(self) -> bool {
        self == Self::Copy || self.is_sum()
    }
}

#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    size: f64,
    count: usize,
    least: f64,
    greatest: f64,
}

impl Sum {
    fn add(&mut self, number: f64) {
        let (least, greatest) = if self.count == 0 { (number, number) } else { (self.least, self.greatest) };
        (self.least, self.greatest) = (least.min(number), greatest.max(number));
        (self.total, self.size, self.count) = (self.total + number, self.size + number.abs(), self.count + 1);
    }

    fn judge(self, claimed: Option<f64>) -> Verdict {
        let Some(claimed) = claimed else { return Verdict::Silent };
        let equals = |figure: f64| (figure - claimed).abs() <= ROUNDING.min(figure.abs() / 100.0) + self.size * 1e-12;
        let is_whole_share = (claimed - 100.0).abs() < ROUNDING && (self.total - 100.0).abs() <= 1.0;
        match self.count {
            0 => Verdict::Differs,
            _ if equals(self.total) && claimed == 0.0 => Verdict::Silent,
            1 if equals(self.total) => Verdict::Copy,
            _ if equals(self.total) && claimed.abs() < SMALL && claimed.fract() == 0.0 => Verdict::SmallSum,
            _ if equals(self.total) => Verdict::Sum,
            count if equals(self.total / count as f64) => Verdict::Silent,
            _ if is_whole_share || (self.least..=self.greatest).contains(&claimed) => Verdict::Rate,
            _ => Verdict::Differs,
        }
    }
}
