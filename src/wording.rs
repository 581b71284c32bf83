//! Numbers, lists and quotations as messages show them.

use std::borrow::Cow;

/// How many items a message lists before it gives a count.
const LISTED: usize = 12;
/// How much of a value a message quotes.
const QUOTED_CHARS: usize = 60;

/// `1,234,567`.
pub fn number(value: usize) -> String {
    let digits = value.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 row`, `2 rows`.
pub fn count(value: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

/// `16 MiB`.
pub fn bytes(size: u64) -> String {
    let units = [("GiB", 30), ("MiB", 20), ("KiB", 10)];
    let (unit, shift) = units.into_iter().find(|(_, shift)| size >> shift > 0).unwrap_or(("bytes", 0));
    format!("{} {unit}", (size as f64 / f64::from(1u32 << shift) * 10.0).round() / 10.0)
}

/// The start of a long text, marked as cut.
pub fn shorten(text: &str, chars: usize) -> Cow<'_, str> {
    text.char_indices().nth(chars).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]).into())
}

/// Text in double quotes, with JSON's escapes, which Python shares.
pub fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The start of a value, in double quotes.
pub fn quoted(text: &str) -> String {
    literal(&shorten(text, QUOTED_CHARS))
}

/// `a, b, c and 40 more`.
pub fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(LISTED);
    let listed = items.take(LISTED).collect::<Vec<_>>().join(", ");
    if more == 0 { listed } else { format!("{listed} and {} more", number(more)) }
}

/// `"a", "b"`.
pub fn quoted_list<T: AsRef<str>>(items: &[T]) -> String {
    list(items.iter().map(|item| quoted(item.as_ref())))
}
