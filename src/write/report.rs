//! The rows of an HTML report: JSON in script elements that never run.
//!
//! Every cell is text or null, since JavaScript's numbers would round some. There is an element for each block of
//! rows, since browsers limit the length of a string.

use std::io;

use memchr::memchr;

use super::Output;
use super::spelling::{self, Cells, Values};
use crate::table::Table;

pub fn write(table: &Table, mut output: Output) -> io::Result<Vec<String>> {
    let (table, warnings) = spelling::flatten(table);
    let columns = Cells::all(&table);
    output.write_blocks(&table, |rows, out| {
        out.extend_from_slice(br#"<script type="application/json" class="rows">["#);
        for cells in &columns {
            out.push(b'[');
            for row in rows.clone() {
                push_cell(cells, row, out);
                out.push(b',');
            }
            out.pop();
            out.extend_from_slice(b"],");
        }
        out.pop();
        out.extend_from_slice(b"]</script>\n");
    })?;
    Ok(warnings)
}

#[inline]
fn push_cell(cells: &Cells<'_>, row: usize, out: &mut Vec<u8>) {
    if cells.is_missing(row) {
        out.extend_from_slice(b"null");
    } else if let Values::Text(texts) = cells.values {
        let start = out.len();
        serde_json::to_writer(&mut *out, &texts.get(row)).expect("memory takes any text");
        // With no "<" in it, no text can close the element.
        if memchr(b'<', &out[start..]).is_some() {
            let escaped = String::from_utf8_lossy(&out.split_off(start)).replace('<', "\\u003c");
            out.extend_from_slice(escaped.as_bytes());
        }
    } else {
        out.push(b'"');
        cells.spell(row, out);
        out.push(b'"');
    }
}
