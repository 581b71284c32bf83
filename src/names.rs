//! Names of columns and sheets: making them unique, and finding the one that was meant.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use crate::error::{ErrorKind, Result};
use crate::wording::{literal, quoted, quoted_list};

/// Below this likeness (1 is equal), a suggestion would mislead more than help.
const SUGGESTION_LIKENESS: f64 = 0.5;
/// Likeness takes quadratic time, and the start of a name is enough to judge it.
const COMPARED_CHARS: usize = 100;

/// What is left of a name without its case and spacing.
fn folded(name: &str) -> String {
    name.nfkc().filter(|&c| !c.is_whitespace() && c != '_').flat_map(char::to_lowercase).collect()
}

/// The position of `wanted`: its exact name, or else the only one that differs in nothing but case and spacing.
pub fn find(wanted: &str, names: &[&str], noun: &str, kind: ErrorKind) -> Result<usize> {
    if let Some(exact) = names.iter().position(|&name| name == wanted) {
        return Ok(exact);
    }
    let key = folded(wanted);
    let fitting: Vec<usize> = (0..names.len()).filter(|&at| folded(names[at]) == key).collect();
    let asked = quoted(wanted);
    let message = match fitting[..] {
        [only] => return Ok(only),
        [] if names.is_empty() => format!("no {noun} {asked}; there are no {noun}s"),
        [] => {
            let hint = nearest(&key, names).map_or(String::new(), |name| format!(" did you mean {}?", literal(name)));
            let start = if hint.is_empty() { "the" } else { "The" };
            format!("no {noun} {asked};{hint} {start} {noun}s are {}", quoted_list(names))
        }
        _ => {
            let choices: Vec<_> = fitting.iter().map(|&at| names[at]).collect();
            format!("{asked} fits several {noun}s; give one of {} exactly", quoted_list(&choices))
        }
    };
    Err(kind.because(message))
}

fn nearest<'a>(key: &str, names: &[&'a str]) -> Option<&'a str> {
    let start = |text: &str| text.chars().take(COMPARED_CHARS).collect::<String>();
    let key = start(key);
    let likeness = |name: &str| {
        let name = start(&folded(name));
        let contained = if key.len() > 2 && name.contains(&key) { SUGGESTION_LIKENESS } else { 0.0 };
        strsim::normalized_damerau_levenshtein(&key, &name).max(contained)
    };
    let scored = names.iter().rev().map(|&name| (likeness(name), name));
    scored.filter(|(score, _)| *score >= SUGGESTION_LIKENESS).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// Names blank columns `column_3` and repeats `name_2`, leaving every other name alone. Returns the new names.
pub fn make_unique(names: &mut [String]) -> Vec<String> {
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut counts: HashMap<String, usize> = HashMap::new();
    let mut given = Vec::new();
    for (position, name) in names.iter_mut().enumerate() {
        let used = counts.entry(name.clone()).or_default();
        *used += 1;
        if *used == 1 && !name.is_empty() {
            continue;
        }
        let mut fresh = if name.is_empty() { format!("column_{}", position + 1) } else { format!("{name}_{used}") };
        while !taken.insert(fresh.clone()) {
            fresh.push('_');
        }
        given.push(fresh.clone());
        *name = fresh;
    }
    given
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(wanted: &str, names: &[&str]) -> std::result::Result<usize, String> {
        find(wanted, names, "column", ErrorKind::UnknownColumn).map_err(|error| error.message)
    }

    #[test]
    fn case_and_spacing_resolve_only_when_one_name_fits() {
        assert_eq!(column(" unit_PRICE", &["id", "Unit Price"]), Ok(1));
        assert_eq!(column("id", &["ID", "id"]), Ok(1));
        assert_eq!(
            column("Id", &["ID", "id"]).unwrap_err(),
            r#""Id" fits several columns; give one of "ID", "id" exactly"#
        );
    }

    #[test]
    fn a_slip_gets_the_nearest_name() {
        assert!(column("Regoin", &["id", "Region"]).unwrap_err().contains(r#"did you mean "Region"?"#));
        assert!(!column("zzz", &["id", "Region"]).unwrap_err().contains("did you mean"));
    }

    #[test]
    fn new_names_never_take_one_that_the_file_has() {
        let mut names = ["a", "a", "a_2", "", "column_4"].map(String::from);
        make_unique(&mut names);
        assert_eq!(names, ["a", "a_2_", "a_2", "column_4_", "column_4"]);
    }
}
