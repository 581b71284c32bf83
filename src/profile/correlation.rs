//! Pearson's r for every pair of columns, each pair over the rows where both are finite.
//!
//! All the sums come from two matrix products for each block of rows, so a wide table costs little more than reading it.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef};
use rayon::prelude::*;

/// The values of one block stay in the processor's cache.
const BLOCK_ROWS: usize = 512;
/// The rows are cut into this many parts whatever the number of threads, so that the sums always round alike.
const PARTS: usize = 16;
/// Below this share of its sum of squares, what is left of a variance is rounding.
const LOST_IN_ROUNDING: f64 = 1e-10;

/// A column of integers or doubles that varies.
pub struct Variable {
    pub array: ArrayRef,
    pub centre: f64,
    pub scale: f64,
    /// Whether any value is missing or infinite.
    pub has_gaps: bool,
}

impl Variable {
    /// Standardised values from row `start`, with NaN for a gap.
    fn fill(&self, start: usize, out: &mut [f64]) {
        let scale = 1.0 / self.scale;
        if let Some(ints) = self.array.as_primitive_opt::<Int64Type>() {
            let centre = self.centre as i64;
            let step = |int: i64| int.checked_sub(centre).map_or(int as f64 - self.centre, |step| step as f64);
            out.iter_mut().zip(&ints.values()[start..]).for_each(|(out, &int)| *out = step(int) * scale);
        } else {
            let floats = &self.array.as_primitive::<Float64Type>().values()[start..];
            out.iter_mut().zip(floats).for_each(|(out, float)| *out = float * scale - self.centre * scale);
        }
        if let Some(nulls) = self.array.nulls() {
            out.iter_mut().enumerate().filter(|(at, _)| nulls.is_null(start + at)).for_each(|(_, out)| *out = f64::NAN);
        }
    }
}

/// Adds to `sums[i * right_count + j]` the product of column `i` of `left` and column `j` of `right`.
fn add_products(left: &[f64], right: &[f64], sums: &mut [f64]) {
    let (left_count, right_count) = (left.len() / BLOCK_ROWS, right.len() / BLOCK_ROWS);
    assert_eq!(sums.len(), left_count * right_count);
    let (rows, width) = (BLOCK_ROWS as isize, right_count as isize);
    // SAFETY: the three slices have just the sizes that these dimensions and strides describe.
    unsafe {
        matrixmultiply::dgemm(
            left_count,
            BLOCK_ROWS,
            right_count,
            1.0,
            left.as_ptr(),
            rows,
            1,
            right.as_ptr(),
            1,
            rows,
            1.0,
            sums.as_mut_ptr(),
            width,
            1,
        );
    }
}

/// For each pair whose r is defined: their positions, r, and the number of rows.
pub fn pairs(variables: &[Variable], rows: usize) -> Vec<(usize, usize, f64, usize)> {
    let count = variables.len();
    // Each variable has a column of ones where it has values. Those without gaps share the first.
    let mut masks = 1;
    let mask_of: Vec<usize> = variables
        .iter()
        .map(|variable| {
            if variable.has_gaps {
                masks += 1;
                masks - 1
            } else {
                0
            }
        })
        .collect();
    let blocks = rows.div_ceil(BLOCK_ROWS);
    let sum_part = |part: usize| {
        let (mut products, mut masked) = (vec![0.0; count * count], vec![0.0; (2 * count + masks) * masks]);
        // The values, their squares, then the masks.
        let mut block = vec![0.0; (2 * count + masks) * BLOCK_ROWS];
        for start in (blocks * part / PARTS..blocks * (part + 1) / PARTS).map(|index| index * BLOCK_ROWS) {
            let length = BLOCK_ROWS.min(rows - start);
            block.fill(0.0);
            let (values, rest) = block.split_at_mut(count * BLOCK_ROWS);
            let (squares, ones) = rest.split_at_mut(count * BLOCK_ROWS);
            for (at, variable) in variables.iter().enumerate() {
                let (values, mask) = (&mut values[at * BLOCK_ROWS..][..length], &mut ones[mask_of[at] * BLOCK_ROWS..]);
                variable.fill(start, values);
                for ((value, square), one) in values.iter_mut().zip(&mut squares[at * BLOCK_ROWS..]).zip(mask) {
                    (*value, *one) = if value.is_finite() { (*value, 1.0) } else { (0.0, 0.0) };
                    *square = *value * *value;
                }
            }
            add_products(values, values, &mut products);
            add_products(&block, &block[2 * count * BLOCK_ROWS..], &mut masked);
        }
        [products, masked]
    };
    let parts: Vec<[Vec<f64>; 2]> = (0..PARTS).into_par_iter().map(sum_part).collect();
    let total = |matrix: usize, at: usize| parts.iter().map(|part| part[matrix][at]).sum::<f64>();
    let pair = |(a, b): (usize, usize)| {
        let where_present = |column: usize, other: usize| total(1, column * masks + mask_of[other]);
        let n = where_present(2 * count + mask_of[a], b);
        let (sum_a, sum_b) = (where_present(a, b), where_present(b, a));
        let variation =
            |sum: f64, squares: f64| Some(squares - sum * sum / n).filter(|left| *left > squares * LOST_IN_ROUNDING);
        let spread = variation(sum_a, where_present(count + a, b))? * variation(sum_b, where_present(count + b, a))?;
        let r = (total(0, a * count + b) - sum_a * sum_b / n) / spread.sqrt();
        (n >= 3.0).then_some((a, b, r.clamp(-1.0, 1.0), n as usize))
    };
    (0..count).flat_map(|a| (a + 1..count).map(move |b| (a, b))).filter_map(pair).collect()
}
