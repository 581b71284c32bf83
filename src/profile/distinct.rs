//! Which rows of a column hold equal values. The method suits the column: a table indexed by value where values lie
//! close together, and hashing otherwise.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashSet, HashTable};
use rayon::prelude::*;

use crate::table::text::Texts;
use crate::table::{Table, json};

/// A bitmap beats hashing up to this many bits for each row.
const BITS_PER_ROW: u64 = 160;
/// A larger bitmap would outgrow the processor's cache.
const BITMAP_BITS: u64 = 1 << 26;
/// Adding this to a smaller double leaves its nearest integer in the low bits, where `round` would be a call.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// With this many bits for each row, about one unique value in eight shares its bit.
const FILTER_BITS_PER_ROW: usize = 8;
/// How many rows show whether a column's values are mostly different.
const TRIAL_ROWS: usize = 4096;

/// How many rows one task hashes.
const HASHED_TOGETHER: usize = 8192;

/// A value, as the first row that holds it, and how many rows do.
pub type Group = (usize, usize);

/// For each row, something that is equal exactly when the values are.
enum Keys<'a> {
    Narrow(Cow<'a, [i32]>),
    Wide(&'a [i64]),
    Floats(&'a [f64]),
    Text(Texts<'a>),
    Rendered(Vec<String>),
}

impl<'a> Keys<'a> {
    fn of(array: &'a dyn Array, data: &'a arrow_data::ArrayData) -> Self {
        use DataType as T;
        let rows = array.len();
        match (array.data_type(), Texts::of(array)) {
            (_, Some(Texts { codes: Some(codes), .. })) => Self::Narrow(codes.values()[..].into()),
            (_, Some(texts)) => Self::Text(texts),
            (T::Boolean, _) => Self::Narrow(array.as_boolean().values().iter().map(i32::from).collect()),
            (T::Date32, _) => Self::Narrow(data.buffer(0)[..rows].into()),
            (T::Int64 | T::UInt64 | T::Timestamp(..) | T::Time64(_) | T::Duration(_), _) => {
                Self::Wide(&data.buffer(0)[..rows])
            }
            (T::Float64, _) => Self::Floats(&data.buffer(0)[..rows]),
            _ => Self::Rendered((0..rows).map(|row| json::cell(array, row).to_string()).collect()),
        }
    }
}

impl Keys<'_> {
    /// A row's key, as a number or as text.
    #[inline]
    fn get(&self, row: usize) -> (u64, &str) {
        match self {
            Self::Narrow(keys) => (keys[row] as u64, ""),
            Self::Wide(keys) => (keys[row] as u64, ""),
            Self::Floats(values) => (float_key(values[row]), ""),
            Self::Text(texts) => (0, texts.values.value(row)),
            Self::Rendered(keys) => (0, &keys[row]),
        }
    }
}

/// Zero and minus zero are equal.
#[inline]
fn float_key(value: f64) -> u64 {
    (value + 0.0).to_bits()
}

/// An integer that stands for `value * scale`, in the same order and as far from its neighbours.
#[inline]
fn scaled(value: f64, scale: f64) -> i64 {
    (value * scale + ROUNDER).to_bits() as i64
}

/// The rows that have a value.
#[derive(Clone, Copy)]
pub struct Present<'a> {
    rows: usize,
    nulls: Option<&'a NullBuffer>,
}

impl<'a> Present<'a> {
    pub fn of(array: &'a dyn Array) -> Self {
        Self { rows: array.len(), nulls: array.nulls().filter(|nulls| nulls.null_count() > 0) }
    }

    /// The runs of neighbouring rows that have values.
    pub fn runs(self) -> impl Iterator<Item = Range<usize>> {
        let whole = self.nulls.is_none().then_some(0..self.rows);
        whole
            .into_iter()
            .chain(self.nulls.into_iter().flat_map(NullBuffer::valid_slices).map(|(start, end)| start..end))
    }

    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        for run in self.runs() {
            for row in run {
                visit(row);
            }
        }
    }

    /// The power of ten that makes every value an integer, as for prices and readings with a few decimals.
    /// Each value is checked to come back from its integer, so different values have different integers.
    fn decimal_scale(self, values: &[f64]) -> Option<f64> {
        let fits = |value: f64, scale: f64| {
            ((value * scale + ROUNDER - ROUNDER) / scale == value) & ((value * scale).abs() < ROUNDER / 4.0)
        };
        let start = || self.runs().flatten().take(64).map(|row| values[row]);
        let scale =
            (0..8).map(|decimals| 10f64.powi(decimals)).find(|&scale| start().all(|value| fits(value, scale)))?;
        let all_fit = |values: &[f64]| values.iter().fold(true, |all, &value| all & fits(value, scale));
        self.runs().all(|run| values[run].chunks(TRIAL_ROWS).all(all_fit)).then_some(scale)
    }

    /// The least key, and how far above it the greatest lies, if that is less than `limit`.
    fn range(self, key: impl Fn(usize) -> i64, limit: u64) -> Option<(i64, usize)> {
        let (mut least, mut greatest) = (i64::MAX, i64::MIN);
        self.for_each(|row| (least, greatest) = (least.min(key(row)), greatest.max(key(row))));
        (least <= greatest && greatest.abs_diff(least) < limit).then(|| (least, greatest.abs_diff(least) as usize))
    }

    fn count_integers(self, key: impl Fn(usize) -> i64 + Copy) -> usize {
        let Some((least, span)) = self.range(key, (self.rows as u64 * BITS_PER_ROW).min(BITMAP_BITS)) else {
            return self.count_hashed(key);
        };
        let mut bits = vec![0u64; span / 64 + 1];
        self.for_each(|row| {
            let place = (key(row) - least) as usize;
            // Writing only new bits keeps a column of few values from waiting on its own stores.
            if bits[place / 64] & (1 << (place % 64)) == 0 {
                bits[place / 64] |= 1 << (place % 64);
            }
        });
        bits.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// In a large column of mostly different values, a hash table is slow because it outgrows the processor's cache.
    /// So bitmaps of the hashes come first: a row whose bit no other row has is unique, and only the rest are compared.
    fn count_hashed<K: Hash + Eq>(self, key: impl Fn(usize) -> K) -> usize {
        let mut seen = HashSet::with_capacity(self.rows.min(TRIAL_ROWS));
        seen.extend(self.runs().flatten().take(TRIAL_ROWS).map(&key));
        if self.rows < TRIAL_ROWS * 2 || seen.len() * 100 < TRIAL_ROWS * 98 {
            self.for_each(|row| _ = seen.insert(key(row)));
            return seen.len();
        }
        let (hasher, slots) = (RandomState::default(), (self.rows * FILTER_BITS_PER_ROW).min(u32::MAX as usize));
        let mut places: Vec<u32> = Vec::with_capacity(self.rows);
        self.runs().for_each(|run| {
            places.extend(run.map(|row| (((hasher.hash_one(key(row)) >> 32) * slots as u64) >> 32) as u32));
        });
        // For 32 slots: which were hit at all, and which more than once.
        let mut hits = vec![[0u32; 2]; slots.div_ceil(32)];
        for &place in &places {
            let ([once, again], bit) = (&mut hits[place as usize / 32], 1 << (place % 32));
            *again |= *once & bit;
            *once |= bit;
        }
        let (mut shared, mut count, mut at) = (vec![0u32; places.len()], 0, 0);
        self.for_each(|row| {
            shared[count] = row as u32;
            count += (hits[places[at] as usize / 32][1] >> (places[at] % 32) & 1) as usize;
            at += 1;
        });
        seen.clear();
        seen.reserve(count / 2);
        shared[..count].iter().for_each(|&row| _ = seen.insert(key(row as usize)));
        places.len() - count + seen.len()
    }

    fn group_integers(self, key: impl Fn(usize) -> i64 + Copy) -> Vec<Group> {
        let Some((least, span)) = self.range(key, self.rows as u64 * 2) else { return self.group_hashed(key) };
        let mut groups = vec![(0, 0); span + 1];
        self.for_each(|row| {
            let group = &mut groups[(key(row) - least) as usize];
            *group = (if group.1 == 0 { row } else { group.0 }, group.1 + 1);
        });
        groups.retain(|(_, count)| *count > 0);
        groups
    }

    fn group_hashed<K: Hash + Eq>(self, key: impl Fn(usize) -> K) -> Vec<Group> {
        let mut groups: HashMap<K, Group> = HashMap::new();
        self.for_each(|row| groups.entry(key(row)).or_insert((row, 0)).1 += 1);
        groups.into_values().collect()
    }
}

/// The number of different values.
pub fn count(array: &dyn Array) -> usize {
    let (present, data) = (Present::of(array), array.to_data());
    match Keys::of(array, &data) {
        Keys::Narrow(keys) => present.count_integers(|row| keys[row].into()),
        Keys::Wide(keys) => present.count_integers(|row| keys[row]),
        Keys::Floats(values) => match present.decimal_scale(values) {
            Some(scale) => present.count_integers(|row| scaled(values[row], scale)),
            None => present.count_hashed(|row| float_key(values[row])),
        },
        Keys::Text(texts) => present.count_hashed(|row| texts.values.value(row)),
        Keys::Rendered(keys) => present.count_hashed(|row| &keys[row]),
    }
}

/// Each different value, in no particular order.
pub fn groups(array: &dyn Array) -> Vec<Group> {
    let (present, data) = (Present::of(array), array.to_data());
    match Keys::of(array, &data) {
        Keys::Narrow(keys) => present.group_integers(|row| keys[row].into()),
        Keys::Wide(keys) => present.group_integers(|row| keys[row]),
        Keys::Floats(values) => match present.decimal_scale(values) {
            Some(scale) => present.group_integers(|row| scaled(values[row], scale)),
            None => present.group_hashed(|row| float_key(values[row])),
        },
        Keys::Text(texts) => present.group_hashed(|row| texts.values.value(row)),
        Keys::Rendered(keys) => present.group_hashed(|row| &keys[row]),
    }
}

/// The rows that equal an earlier row in every column. Missing values equal each other.
pub fn repeated_rows(table: &Table) -> Vec<usize> {
    let data: Vec<_> = table.columns.iter().map(|column| column.array.to_data()).collect();
    let columns: Vec<_> = table
        .columns
        .par_iter()
        .zip(&data)
        .map(|(column, data)| (data.nulls(), Keys::of(&column.array, data)))
        .collect();
    let key = |column: usize, row: usize| {
        columns[column].0.is_none_or(|nulls| nulls.is_valid(row)).then(|| columns[column].1.get(row))
    };
    let (state, mut hashes) = (RandomState::default(), vec![0u64; table.rows]);
    hashes.par_chunks_mut(HASHED_TOGETHER).enumerate().for_each(|(part, hashes)| {
        for column in 0..columns.len() {
            for (row, hash) in (part * HASHED_TOGETHER..).zip(hashes.iter_mut()) {
                *hash = match key(column, row) {
                    Some((number, "")) => state.hash_one((*hash, number)),
                    other => state.hash_one((*hash, other)),
                };
            }
        }
    });
    let mut seen: HashTable<usize> = HashTable::with_capacity(table.rows);
    let is_repeat = |&row: &usize| {
        let equal = |&earlier: &usize| {
            hashes[earlier] == hashes[row] && (0..columns.len()).all(|column| key(column, earlier) == key(column, row))
        };
        *seen.entry(hashes[row], equal, |&other| hashes[other]).or_insert(row).get() != row
    };
    (0..table.rows).filter(is_repeat).collect()
}
