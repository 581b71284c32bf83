//! Which rows of a column hold equal values. The method suits the column: a table indexed by value where values lie
//! close together, and hashing otherwise.

use std::borrow::Cow;
use std::hash::Hash;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use hashbrown::{HashMap, HashSet};

use crate::table::json;
use crate::table::text::Texts;

/// A bitmap beats hashing up to this many bits for each row.
const BITS_PER_ROW: u64 = 64;
/// After this many rows, a column whose values were nearly all new gets room for all its rows at once.
const TRIAL_ROWS: usize = 4096;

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

/// Zero and minus zero are equal.
#[inline]
fn float_key(value: f64) -> u64 {
    (value + 0.0).to_bits()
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

    #[inline]
    pub fn for_each(self, visit: impl FnMut(usize)) {
        match self.nulls {
            Some(nulls) => nulls.valid_indices().for_each(visit),
            None => (0..self.rows).for_each(visit),
        }
    }

    /// The least key, and how far above it the greatest lies, if that is less than `limit`.
    fn range(self, key: impl Fn(usize) -> i64, limit: u64) -> Option<(i64, usize)> {
        let (mut least, mut greatest) = (i64::MAX, i64::MIN);
        self.for_each(|row| (least, greatest) = (least.min(key(row)), greatest.max(key(row))));
        (least <= greatest && greatest.abs_diff(least) < limit).then(|| (least, greatest.abs_diff(least) as usize))
    }

    fn count_integers(self, key: impl Fn(usize) -> i64 + Copy) -> usize {
        let Some((least, span)) = self.range(key, self.rows as u64 * BITS_PER_ROW) else {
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

    fn count_hashed<K: Hash + Eq>(self, key: impl Fn(usize) -> K) -> usize {
        let (mut seen, mut rows) = (HashSet::with_capacity(self.rows.min(TRIAL_ROWS)), 0);
        self.for_each(|row| {
            seen.insert(key(row));
            rows += 1;
            if rows == TRIAL_ROWS && seen.len() * 100 > rows * 98 {
                seen.reserve(self.rows - rows);
            }
        });
        seen.len()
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
        Keys::Floats(values) => present.count_hashed(|row| float_key(values[row])),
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
        Keys::Floats(values) => present.group_hashed(|row| float_key(values[row])),
        Keys::Text(texts) => present.group_hashed(|row| texts.values.value(row)),
        Keys::Rendered(keys) => present.group_hashed(|row| &keys[row]),
    }
}
