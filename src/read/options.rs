//! What a caller can settle in place of detection.

use serde_json::Value;

use crate::error::{ErrorKind, Result};
use crate::infer::Hints;
use crate::infer::number::Mark;
use crate::infer::temporal::Order;
use crate::names;

const KEYS: [&str; 6] = ["infer_types", "delimiter", "encoding", "header_row", "decimal", "day_first"];

/// The options of a read. `None` leaves a matter to detection.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Text cells stay as they are written.
    pub keep_text: bool,
    /// What separates cells.
    pub delimiter: Option<u8>,
    /// A codec name.
    pub encoding: Option<String>,
    /// Counted from 1; 0 means that there is no header.
    pub header_row: Option<usize>,
    /// The decimal mark and the order of dates.
    pub hints: Hints,
}

impl Options {
    /// From a JSON object with the keys of `read_table`.
    pub fn from_json(json: &str) -> Result<Self> {
        let Ok(Value::Object(given)) = serde_json::from_str(json) else {
            return Err(
                ErrorKind::InvalidArgument.because(format!("read options are an object with {}", KEYS.join(", ")))
            );
        };
        let mut options = Self::default();
        for (key, value) in given {
            let key = KEYS[names::find(&key, &KEYS, "read option", ErrorKind::InvalidArgument)?];
            if !value.is_null() {
                options.set(key, &value).map_err(|expected| {
                    ErrorKind::InvalidArgument.because(format!("{key} must be {expected}, not {value}"))
                })?;
            }
        }
        Ok(options)
    }

    fn set(&mut self, key: &str, value: &Value) -> std::result::Result<(), &'static str> {
        let flag = || value.as_bool().ok_or("true or false");
        match key {
            "infer_types" => self.keep_text = !flag()?,
            "day_first" => self.hints.order = Some(if flag()? { Order::DayFirst } else { Order::MonthFirst }),
            "encoding" => self.encoding = Some(value.as_str().ok_or("a name such as \"cp1252\"")?.to_owned()),
            "header_row" => {
                self.header_row = Some(value.as_u64().ok_or("a row number from 1, or 0 for no header")? as usize);
            }
            "decimal" => {
                self.hints.mark = Some(serde_json::from_value::<Mark>(value.clone()).or(Err("\".\" or \",\""))?);
            }
            _ => {
                self.delimiter = Some(match value.as_str().map(str::as_bytes) {
                    Some(b"\\t") => b'\t',
                    Some(&[byte]) if !b"\"\r\n".contains(&byte) => byte,
                    _ => return Err("one ASCII character other than a quote or a line end"),
                });
            }
        }
        Ok(())
    }
}
