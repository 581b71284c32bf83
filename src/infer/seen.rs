//! What parsers notice about cells, gathered over a column to judge it as a whole.

/// A set of observations. Sets only ever grow, so chunks merge in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seen(u16);

impl Seen {
    /// A cell with a value.
    pub const VALUE: Self = Self(1);
    /// A number that is not an integer.
    pub const FRACTION: Self = Self(1 << 1);
    /// A cell that means something else under the other decimal mark or date order.
    pub const DOUBTFUL: Self = Self(1 << 2);
    /// A cell that only this spelling can explain.
    pub const DECISIVE: Self = Self(1 << 3);
    /// A number with its unit.
    pub const UNIT: Self = Self(1 << 4);
    /// A number other than zero without a unit.
    pub const BARE: Self = Self(1 << 5);
    /// A number with more to it than digits, a sign and a decimal mark.
    pub const DRESSED: Self = Self(1 << 6);
    /// A number with thousands separators.
    pub const GROUPED: Self = Self(1 << 7);
    /// A number that could as well be an IPv4 address.
    pub const ADDRESS: Self = Self(1 << 8);
    /// A date with a time of day.
    pub const TIME: Self = Self(1 << 9);
    /// A moment with an offset from UTC.
    pub const ZONED: Self = Self(1 << 10);
    /// A moment without one.
    pub const LOCAL: Self = Self(1 << 11);
    /// A year of two digits.
    pub const SHORT_YEAR: Self = Self(1 << 12);
    /// A moment whose offset from UTC is not zero.
    pub const SHIFTED: Self = Self(1 << 13);
    /// A number that could as well be a code, as `12E5` could.
    pub const CODE: Self = Self(1 << 14);
    /// Spaces that pandas does not pass over: no-break ones, or any in a missing value.
    pub const ODD_SPACES: Self = Self(1 << 15);

    /// Whether this was observed.
    #[inline]
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Records observations.
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// Records an observation if it holds.
    #[inline]
    pub fn add_if(&mut self, holds: bool, other: Self) {
        self.0 |= other.0 * u16::from(holds);
    }
}
