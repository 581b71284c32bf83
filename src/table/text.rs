//! Text columns: building them, and reading them whether or not they are dictionary-coded.
//!
//! A coded column holds each distinct value once, so equal codes mean equal text and the reverse.
//! Its dictionary may hold values that no row uses.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, DictionaryArray, Int32Array, LargeStringArray};
use arrow_buffer::{NullBuffer, NullBufferBuilder, OffsetBuffer};
use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// A dictionary this large that still grows with every other row costs more than it saves.
const LARGE_DICTIONARY: usize = 1 << 16;

/// A text column, read in place.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    /// The dictionary if there are `codes`, and otherwise one value for each row.
    pub values: &'a LargeStringArray,
    /// For each row, its place in `values`.
    pub codes: Option<&'a Int32Array>,
}

impl<'a> Texts<'a> {
    /// `None` for a column that is not text.
    pub fn of(array: &'a dyn Array) -> Option<Self> {
        match array.as_dictionary_opt::<Int32Type>() {
            Some(coded) => Some(Self { values: coded.values().as_string_opt()?, codes: Some(coded.keys()) }),
            None => Some(Self { values: array.as_string_opt()?, codes: None }),
        }
    }

    /// The number of rows.
    pub fn rows(self) -> usize {
        self.codes.map_or(self.values.len(), Array::len)
    }

    /// The text of a row, unless it is missing.
    #[inline]
    pub fn get(self, row: usize) -> Option<&'a str> {
        match self.codes {
            Some(codes) => codes.is_valid(row).then(|| self.values.value(codes.value(row) as usize)),
            None => self.values.is_valid(row).then(|| self.values.value(row)),
        }
    }

    /// Every row.
    pub fn iter(self) -> impl Iterator<Item = Option<&'a str>> + Clone {
        (0..self.rows()).map(move |row| self.get(row))
    }

    /// Every row's bytes, with none for a missing value.
    pub fn cells(self) -> impl Iterator<Item = &'a [u8]> + Clone {
        self.iter().map(|text| text.unwrap_or("").as_bytes())
    }

    /// The rows whose text passes a test, which a coded column takes once for each value.
    pub fn rows_where(self, test: impl Fn(&str) -> bool) -> Vec<usize> {
        let passed: Vec<bool> = self.values.iter().map(|value| value.is_some_and(&test)).collect();
        match self.codes {
            _ if !passed.contains(&true) => Vec::new(),
            Some(codes) => {
                (0..codes.len()).filter(|&row| codes.is_valid(row) && passed[codes.value(row) as usize]).collect()
            }
            None => (0..passed.len()).filter(|&row| passed[row]).collect(),
        }
    }
}

/// Values laid end to end.
struct Strings {
    ends: Vec<i64>,
    bytes: Vec<u8>,
}

impl Default for Strings {
    fn default() -> Self {
        Self { ends: vec![0], bytes: Vec::new() }
    }
}

impl Strings {
    fn len(&self) -> usize {
        self.ends.len() - 1
    }

    #[inline]
    fn get(&self, at: usize) -> &[u8] {
        &self.bytes[self.ends[at] as usize..self.ends[at + 1] as usize]
    }

    #[inline]
    fn push(&mut self, value: &[u8]) {
        self.bytes.extend_from_slice(value);
        self.ends.push(self.bytes.len() as i64);
    }

    fn finish(self, nulls: Option<NullBuffer>) -> LargeStringArray {
        // Arrow's own check of the text takes several times as long as this one.
        let text = simdutf8::basic::from_utf8(&self.bytes).expect("values are UTF-8");
        assert!(self.ends.iter().all(|&end| text.is_char_boundary(end as usize)));
        assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == self.len()));
        // SAFETY: the text, its boundaries and the length of `nulls` were just checked, and `new` checks the order.
        unsafe { LargeStringArray::new_unchecked(OffsetBuffer::new(self.ends.into()), self.bytes.into(), nulls) }
    }
}

/// Gives each distinct value a code, in order of first appearance.
#[derive(Default)]
pub struct Dictionary {
    values: Strings,
    index: HashTable<i32>,
    hasher: RandomState,
}

impl Dictionary {
    /// The code of a value, which must be UTF-8.
    #[inline]
    pub fn code(&mut self, value: &[u8]) -> i32 {
        let Self { values, index, hasher } = self;
        let hash = hasher.hash_one(value);
        if let Some(&code) = index.find(hash, |&code| values.get(code as usize) == value) {
            return code;
        }
        let code = values.len() as i32;
        values.push(value);
        index.insert_unique(hash, code, |&code| hasher.hash_one(values.get(code as usize)));
        code
    }

    /// The value of a code.
    pub fn value(&self, code: i32) -> &[u8] {
        self.values.get(code as usize)
    }

    /// The column that these codes spell.
    pub fn finish(self, codes: Int32Array) -> ArrayRef {
        if self.values.len() == 0 {
            return Arc::new(LargeStringArray::new_null(codes.len()));
        }
        Arc::new(DictionaryArray::new(codes, Arc::new(self.values.finish(None))))
    }
}

enum Store {
    Plain(Strings),
    Coded(Dictionary, Vec<i32>),
}

/// Builds a text column from UTF-8 values.
pub struct TextBuilder {
    store: Store,
    nulls: NullBufferBuilder,
}

impl TextBuilder {
    /// Coding pays when values repeat.
    pub fn new(coded: bool) -> Self {
        let store =
            if coded { Store::Coded(Dictionary::default(), Vec::new()) } else { Store::Plain(Strings::default()) };
        Self { store, nulls: NullBufferBuilder::new(0) }
    }

    /// Whether values are being coded.
    pub fn is_coded(&self) -> bool {
        matches!(self.store, Store::Coded(..))
    }

    /// The number of rows so far.
    pub fn rows(&self) -> usize {
        self.nulls.len()
    }

    /// Adds a row.
    #[inline]
    pub fn push(&mut self, value: Option<&[u8]>) {
        self.nulls.append(value.is_some());
        match &mut self.store {
            Store::Plain(values) => values.push(value.unwrap_or_default()),
            Store::Coded(dictionary, codes) => codes.push(value.map_or(0, |value| dictionary.code(value))),
        }
    }

    /// Adds a row for each cell; an empty one is missing.
    #[inline]
    pub fn extend<'a>(&mut self, cells: impl Iterator<Item = &'a [u8]> + Clone) {
        match &mut self.store {
            Store::Plain(Strings { ends, bytes }) => {
                ends.reserve(cells.size_hint().0);
                bytes.reserve(cells.clone().map(<[u8]>::len).sum());
            }
            Store::Coded(_, codes) => codes.reserve(cells.size_hint().0),
        }
        for cell in cells {
            self.push((!cell.is_empty()).then_some(cell));
        }
    }

    /// Makes room for `times` as much as is here.
    pub fn reserve_times(&mut self, times: f64) {
        match &mut self.store {
            Store::Plain(Strings { ends, bytes }) => {
                reserve_times(ends, times);
                reserve_times(bytes, times);
            }
            Store::Coded(_, codes) => reserve_times(codes, times),
        }
    }

    /// Adds the rows of another column.
    pub fn append(&mut self, other: Texts<'_>) {
        let nulls = match (&mut self.store, other.codes) {
            (Store::Plain(values), None) => {
                let ends = other.values.value_offsets();
                let shift = values.bytes.len() as i64 - ends[0];
                values
                    .bytes
                    .extend_from_slice(&other.values.value_data()[ends[0] as usize..ends[ends.len() - 1] as usize]);
                values.ends.extend(ends[1..].iter().map(|end| end + shift));
                other.values.nulls()
            }
            // Recoding costs a look-up for each entry, so it is for dictionaries no larger than their column.
            (Store::Coded(dictionary, codes), Some(theirs)) if other.values.len() <= theirs.len() => {
                let recoded: Vec<i32> =
                    other.values.iter().map(|value| dictionary.code(value.unwrap_or("").as_bytes())).collect();
                codes.extend(theirs.values().iter().map(|&code| recoded.get(code as usize).copied().unwrap_or(0)));
                theirs.nulls()
            }
            _ => {
                other.iter().for_each(|value| self.push(value.map(str::as_bytes)));
                return self.stop_coding_if_useless();
            }
        };
        match nulls {
            Some(nulls) => self.nulls.append_buffer(nulls),
            None => self.nulls.append_n_non_nulls(other.rows()),
        }
        self.stop_coding_if_useless();
    }

    fn stop_coding_if_useless(&mut self) {
        let Store::Coded(dictionary, codes) = &self.store else { return };
        if dictionary.values.len() > LARGE_DICTIONARY.max(codes.len() / 2) {
            let mut values = Strings::default();
            for (row, &code) in codes.iter().enumerate() {
                values.push(if self.nulls.is_valid(row) { dictionary.value(code) } else { b"" });
            }
            self.store = Store::Plain(values);
        }
    }

    /// The column.
    pub fn finish(mut self) -> ArrayRef {
        let nulls = self.nulls.finish();
        match self.store {
            Store::Plain(values) => Arc::new(values.finish(nulls)),
            Store::Coded(dictionary, codes) => dictionary.finish(Int32Array::new(codes.into(), nulls)),
        }
    }
}

/// Makes room for `times` as many items as are here, so that a large column is not copied as it grows.
pub fn reserve_times<T>(items: &mut Vec<T>, times: f64) {
    // It is only an estimate, so growing later is the answer to a refusal.
    let _ = items.try_reserve_exact(((items.len() as f64 * times) as usize).saturating_sub(items.len()));
}

/// A coded column as plain text; any other column as it is.
pub fn spell_out(array: &ArrayRef) -> ArrayRef {
    let Some(Texts { values, codes: Some(codes) }) = Texts::of(array) else { return array.clone() };
    arrow_select::take::take(values, codes, None).expect("codes lie within their dictionary")
}
