//! Finds the rows below the header that are not data: the header again, totals and footnotes.
//!
//! Each needs evidence that a row of data would not give. Without it, the row stays.

use rayon::prelude::*;

use super::RowNumbers;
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
/// How notes below a table begin, in lower case.
const NOTE_STARTS: [&str; 16] = [
    "source:",
    "sources:",
    "note:",
    "notes:",
    "nb:",
    "quelle:",
    "fuente:",
    "generated ",
    "exported ",
    "printed ",
    "* ",
    "# ",
    "©",
    "```",
    "copyright ",
    "end of ",
];
/// The most rows of notes below a table.
const NOTE_ROWS: usize = 60;
/// A total may be rounded to cents.
const ROUNDING: f64 = 0.005_001;

/// The rows of a table, as far as they have been read.
pub struct Rows<'a> {
    /// The columns, in order.
    pub columns: &'a [DraftColumn],
    /// How many rows there are.
    pub count: usize,
    /// Their numbers in the file.
    pub numbers: &'a RowNumbers,
}

/// What `find` found, by index among the rows.
#[derive(Default)]
pub struct Extras {
    /// Rows that are not data.
    pub set_aside: Vec<(Reason, Vec<usize>)>,
    /// Rows labelled as totals whose numbers are not the sums of the others.
    pub doubtful_totals: Vec<usize>,
}

/// Looks through the rows.
pub fn find(rows: &Rows<'_>) -> Extras {
    let labelled = rows.labelled_as_totals();
    let notes_start = rows.notes_start(&labelled);
    let repeated = rows.repeated_headers();
    let labelled: Vec<_> =
        labelled.into_iter().filter(|&(row, _)| row < notes_start && repeated.binary_search(&row).is_err()).collect();
    let (totals, doubtful_totals) = rows.check_totals(&labelled, notes_start, &repeated);
    let notes = (notes_start..rows.count).collect();
    Extras {
        set_aside: vec![(Reason::RepeatedHeader, repeated), (Reason::Total, totals), (Reason::Footnote, notes)],
        doubtful_totals,
    }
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

/// Whether a cell labels a total, and if so whether it says nothing else, as `Total North` does.
fn total_label(text: &str) -> Option<bool> {
    let is_among = |words: &[&str], word: &[u8]| match word {
        [0x80..=0xff, ..] => words.contains(&String::from_utf8_lossy(word).to_lowercase().as_str()),
        _ => words.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word)),
    };
    if text.len() > TOTAL_LABEL_BYTES {
        return None;
    }
    let mut words =
        text.as_bytes().split(|byte| matches!(byte, b' ' | b':' | b'-' | b'*')).filter(|word| !word.is_empty());
    let is_total = |word: &[u8]| may_be_total(word) && is_among(&TOTAL_WORDS, word);
    let mut ends = words.clone();
    (ends.next().is_some_and(is_total) || ends.next_back().is_some_and(is_total))
        .then(|| words.all(|word| is_total(word) || is_among(&TOTAL_QUALIFIERS, word)))
}

impl Rows<'_> {
    fn filled(&self, row: usize) -> impl Iterator<Item = &DraftColumn> {
        self.columns.iter().filter(move |column| !column.is_empty(row))
    }

    fn repeated_headers(&self) -> Vec<usize> {
        let mut named = self.columns.iter().filter(|column| !column.name.is_empty());
        let Some(first) = named.next().filter(|_| named.clone().next().is_some()) else { return Vec::new() };
        let is_name = |column: &DraftColumn, text: &str| text.trim().trim_start_matches('\u{feff}') == column.name;
        let mut rows = first.texts().map_or(Vec::new(), |texts| texts.rows_where(|text| is_name(first, text)));
        rows.retain(|&row| named.clone().all(|column| column.cell_text(row).is_some_and(|text| is_name(column, text))));
        rows
    }

    /// Rows with a total's label, in order, and whether the label says nothing else.
    fn labelled_as_totals(&self) -> Vec<(usize, bool)> {
        let in_column = |column: &DraftColumn| {
            let rows = column.texts().map_or(Vec::new(), |texts| texts.rows_where(|text| total_label(text).is_some()));
            rows.into_iter()
                .map(|row| (row, column.cell_text(row).and_then(total_label) == Some(true)))
                .collect::<Vec<_>>()
        };
        let mut rows: Vec<_> = self.columns.par_iter().flat_map_iter(in_column).collect();
        rows.sort_unstable_by_key(|&(row, plain)| (row, !plain));
        rows.dedup_by_key(|(row, _)| *row);
        rows
    }

    /// Splits labelled rows into those that hold the sums of all other rows or of their own block, and doubtful ones.
    fn check_totals(&self, labelled: &[(usize, bool)], end: usize, skipped: &[usize]) -> (Vec<usize>, Vec<usize>) {
        if labelled.is_empty() {
            return Default::default();
        }
        let has_figures = |column: &&DraftColumn| labelled.iter().any(|&(row, _)| column.is_value(row));
        let verdicts = |column: &DraftColumn| {
            let numbers = column.numbers(self.count);
            // A label that says more may be a product's name, so there is a sum with those rows and one without.
            let (mut without, mut with, mut block, mut blocks) =
                (Sum::default(), Sum::default(), Sum::default(), Vec::new());
            for (row, number) in numbers[..end].iter().enumerate() {
                let label = labelled.get(blocks.len()).filter(|&&(next, _)| next == row);
                blocks.extend(label.map(|_| std::mem::take(&mut block)));
                match (number.filter(|_| skipped.binary_search(&row).is_err()), label) {
                    (Some(number), None) => {
                        [&mut without, &mut with, &mut block].into_iter().for_each(|sum| sum.add(number))
                    }
                    (Some(number), Some((_, false))) => with.add(number),
                    _ => {}
                }
            }
            let judge = |(&(row, plain), block): (&(usize, bool), Sum)| {
                [without, if plain { with } else { without }, block].map(|sum| sum.judge(numbers[row]))
            };
            labelled.iter().zip(blocks).map(judge).collect::<Vec<_>>()
        };
        let merge = |a: Vec<[Verdict; 3]>, b: Vec<[Verdict; 3]>| {
            a.iter().zip(b).map(|(a, b)| [0, 1, 2].map(|at| a[at].max(b[at]))).collect()
        };
        let verdicts = self.columns.par_iter().filter(has_figures).map(verdicts).reduce_with(merge);
        let verdicts = verdicts.unwrap_or_else(|| vec![[Verdict::Silent; 3]; labelled.len()]);
        // Among many rows, a few match their block by chance. Subtotals match as a rule.
        let matching = |wanted: &[Verdict]| {
            verdicts.iter().filter(|row| row.iter().any(|verdict| wanted.contains(verdict))).count()
        };
        let has_subtotals =
            matching(&[Verdict::Sum]) > 0 && matching(&[Verdict::Sum, Verdict::Copy]) * 3 > labelled.len() * 2;
        let (mut totals, mut doubtful) = (Vec::new(), Vec::new());
        for (&(row, plain), &[without, with, block]) in labelled.iter().zip(&verdicts) {
            let is_last = row + 1 == end;
            let is_total = [without, with].contains(&Verdict::Sum) || (without == Verdict::Copy && plain && is_last);
            if is_total || (has_subtotals && matches!(block, Verdict::Sum | Verdict::Copy)) {
                totals.push(row);
            } else if (plain && is_last) || ((plain || is_last) && without != Verdict::Silent) {
                doubtful.push(row);
            }
        }
        (totals, doubtful)
    }

    /// The index of the first row of notes, or the row count if there are none.
    fn notes_start(&self, totals: &[(usize, bool)]) -> usize {
        let note = |row: usize| {
            let first = self.filled(row).next()?;
            let text = first.cell_text(row)?.trim();
            let cells = self.filled(row).take(3).count();
            let is_labelled =
                text.ends_with(':') && cells == 2 && self.columns.len() > 2 && total_label(text).is_none();
            (cells == 1 || is_labelled).then_some((first, text))
        };
        let run =
            (1..self.count).rev().take(NOTE_ROWS).take_while(|&row| note(row).is_some()).last().unwrap_or(self.count);
        let is_note = |row: &usize| {
            let Some((column, text)) = note(*row) else { return false };
            let lower = text.to_lowercase();
            let set_apart =
                self.numbers.follows_gap(*row) || totals.iter().any(|&(total, plain)| plain && total + 1 == *row);
            let is_phrase = text.split_whitespace().count() >= 3 || text.contains(": ") || text.ends_with(':');
            let above = || (0..run).rev().take(NOTE_ROWS).filter(|&row| !column.is_empty(row));
            let among_values =
                above().count() > 0 && above().filter(|&row| column.is_value(row)).count() * 2 > above().count();
            let begins_like_note = NOTE_STARTS.iter().any(|start| {
                lower.starts_with(start)
                    && !above()
                        .any(|row| column.cell_text(row).is_some_and(|other| other.to_lowercase().starts_with(start)))
            });
            if self.columns.len() == 1 {
                return text == "```"
                    || (begins_like_note && (set_apart || among_values))
                    || (set_apart && is_phrase && among_values);
            }
            let longest = above().map(|row| column.cell_text(row).map_or(0, str::len)).max().unwrap_or(0);
            let is_long = text.split_whitespace().count() >= 5 && text.len() > longest * 2;
            begins_like_note
                || (is_phrase && (set_apart || among_values))
                || (set_apart && among_values)
                || (is_long && above().count() >= 3)
        };
        (run..self.count).find(is_note).unwrap_or(self.count)
    }
}

/// What one column says of a labelled row. The greatest among the columns is the row's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    /// It has no number, a zero or the mean.
    Silent,
    /// It repeats the only number above it.
    Copy,
    Sum,
    Differs,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    size: f64,
    count: usize,
}

impl Sum {
    fn add(&mut self, number: f64) {
        *self = Self { total: self.total + number, size: self.size + number.abs(), count: self.count + 1 };
    }

    fn judge(self, claimed: Option<f64>) -> Verdict {
        let Some(claimed) = claimed else { return Verdict::Silent };
        let equals = |figure: f64| (figure - claimed).abs() <= ROUNDING.min(figure.abs() / 100.0) + self.size * 1e-12;
        match self.count {
            0 => Verdict::Differs,
            _ if equals(self.total) && claimed == 0.0 => Verdict::Silent,
            1 if equals(self.total) => Verdict::Copy,
            _ if equals(self.total) => Verdict::Sum,
            count if equals(self.total / count as f64) => Verdict::Silent,
            _ => Verdict::Differs,
        }
    }
}
