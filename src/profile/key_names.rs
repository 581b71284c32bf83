//! What the names of columns say about keys.

/// Last words that mark a key.
const KEY_WORDS: [&str; 14] =
    ["id", "key", "code", "no", "nr", "number", "ref", "sku", "uuid", "guid", "zip", "isbn", "ean", "iso"];
/// Those that can be a whole name without saying what they identify.
const BARE_KEYS: [&str; 8] = ["id", "key", "code", "no", "nr", "number", "uuid", "guid"];
/// Names that any table may give to its own counter.
const COUNTERS: [&str; 9] = ["index", "idx", "row", "rowid", "n", "#", "column1", "unnamed0", "rownumber"];

/// How a column's name relates to that of a column it may refer to, from weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    None,
    /// Both are called `id` or the like, which says nothing of what they identify.
    Generic,
    /// `sku` and `SKU`, or `billing_customer_id` and `customer_id`.
    Same,
    /// `customer_id`, for `id` or `customer_id` of `customers`.
    NamedAfter,
}

/// The words of a name in snake, camel or spaced form, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut after_lower = false;
    for letter in name.chars() {
        let is_part = letter.is_alphanumeric() || letter == '#';
        if !is_part || (after_lower && letter.is_uppercase()) {
            words.push(String::new());
        }
        words.last_mut().expect("there is always a last word").extend(letter.to_lowercase().filter(|_| is_part));
        after_lower = letter.is_lowercase();
    }
    words.retain(|word| !word.is_empty());
    words
}

/// A column's name, taken apart once.
pub struct Name {
    words: Vec<String>,
    whole: String,
}

impl Name {
    pub fn of(name: &str) -> Self {
        let words = words(name);
        Self { whole: words.concat(), words }
    }

    /// Whether it ends in `id`, which no amount's name does.
    pub fn is_id(&self) -> bool {
        self.words.last().is_some_and(|word| word == "id")
    }

    /// Whether it ends as the names of keys do.
    pub fn is_key(&self) -> bool {
        self.words.last().is_some_and(|word| KEY_WORDS.contains(&word.as_str()))
    }
}

/// Whether `thing` is one of what a table called `word` holds.
fn is_one_of(thing: &str, word: &str) -> bool {
    let rest =
        word.strip_prefix(thing).or_else(|| word.strip_prefix(thing.strip_suffix('y')?).filter(|rest| *rest == "ies"));
    thing.len() > 1 && matches!(rest, Some("" | "s" | "es" | "ies" | "n" | "en"))
}

/// How `from` relates to the column `to` of `table`.
pub fn kinship(from: &Name, to: &Name, table: &str) -> Kinship {
    let is_bare_key = BARE_KEYS.contains(&to.whole.as_str());
    let is_same = from.whole == to.whole || (to.words.len() > 1 && from.words.ends_with(&to.words));
    if !is_bare_key && !is_same {
        return Kinship::None;
    }
    let table = words(table);
    let names_table = |thing: &[String]| {
        let runs = || (0..table.len()).flat_map(|start| (start..table.len()).map(move |end| start..=end));
        let mut endings = (0..thing.len()).map(|start| thing[start..].concat());
        endings.any(|thing| runs().any(|run| is_one_of(&thing, &table[run].concat())))
    };
    let thing = from.is_key().then(|| &from.words[..from.words.len() - 1]);
    let run_together = from.whole.strip_suffix(&to.whole).is_some_and(|thing| names_table(&[thing.to_owned()]));
    if thing.is_some_and(names_table) || (is_bare_key && (run_together || names_table(&from.words))) {
        Kinship::NamedAfter
    } else if !is_same {
        Kinship::None
    } else if is_bare_key || COUNTERS.contains(&to.whole.as_str()) {
        Kinship::Generic
    } else {
        Kinship::Same
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinships() {
        for (from, to, table, expected) in [
            ("customer_id", "id", "customers", Kinship::NamedAfter),
            ("CategoryID", "ID", "shop_categories", Kinship::NamedAfter),
            ("customerid", "id", "customers", Kinship::NamedAfter),
            ("MediaTypeId", "MediaTypeId", "chinook_MediaType", Kinship::NamedAfter),
            ("country", "code", "countries", Kinship::NamedAfter),
            ("billing customer id", "customer_id", "accounts", Kinship::Same),
            ("SKU", "sku", "stock", Kinship::Same),
            ("id", "ID", "customers", Kinship::Generic),
            ("order_id", "id", "customers", Kinship::None),
        ] {
            assert_eq!(kinship(&Name::of(from), &Name::of(to), table), expected, "{from} to {table}.{to}");
        }
    }
}
