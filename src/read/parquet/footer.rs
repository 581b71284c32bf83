//! How deep a Parquet schema goes. The library builds it by recursion with no limit, which can overflow the stack,
//! so the list of its elements is skimmed first. The footer is in Thrift's compact protocol.

use std::io::{BufReader, Bytes, Read};

use crate::error::Result;
use crate::limits;
use crate::read::input::{Input, head};

/// What follows the footer: its length and the format's name.
const TRAILER_BYTES: u64 = 8;
/// The fields `FileMetaData.schema` and `SchemaElement.num_children`.
const SCHEMA: i64 = 2;
const CHILDREN: i64 = 5;
/// A list or a map takes two levels of the schema.
const LEVELS_PER_NESTING: usize = 2;

/// Refuses a schema that is far too deep. Whatever else is wrong with it is left for the library to name.
pub fn check_depth(input: &Input) -> Result<()> {
    let end = input.size().saturating_sub(TRAILER_BYTES);
    let length = head(input.at(end), 4)?.try_into().map_or(0, u32::from_le_bytes);
    let mut footer = Footer { bytes: BufReader::new(input.at(end.saturating_sub(length.into()))).bytes(), deepest: 0 };
    footer.skim();
    limits::check_nesting(footer.deepest.saturating_sub(2) / LEVELS_PER_NESTING)
}

struct Footer {
    bytes: Bytes<BufReader<Input>>,
    deepest: usize,
}

impl Footer {
    fn byte(&mut self) -> Option<u8> {
        self.bytes.next()?.ok()
    }

    fn unsigned(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn signed(&mut self) -> Option<i64> {
        self.unsigned().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// The type of the next field, which is 0 at the end of a struct. `id` moves on to that field.
    fn field(&mut self, id: &mut i64) -> Option<u8> {
        let header = self.byte()?;
        match (header >> 4, header & 0x0f) {
            (_, 0) => {}
            (0, _) => *id = self.signed()?,
            (step, _) => *id = id.wrapping_add(step.into()),
        }
        Some(header & 0x0f)
    }

    /// Passes over a value of any type that a schema uses.
    fn skip(&mut self, mut kind: u8) -> Option<()> {
        let mut open_structs = 0usize;
        loop {
            match kind {
                0 => open_structs = open_structs.checked_sub(1)?,
                1 | 2 => {}
                3 => _ = self.byte()?,
                4..=6 => _ = self.unsigned()?,
                8 => (0..self.unsigned()?).try_for_each(|_| self.byte().map(drop))?,
                12 => open_structs += 1,
                _ => return None,
            }
            if open_structs == 0 {
                return Some(());
            }
            kind = self.field(&mut 0)?;
        }
    }

    /// The value of the field `wanted` is left to `read`, up to the end of the struct or until `read` gives `None`.
    fn fields(&mut self, wanted: i64, mut read: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        let mut id = 0;
        loop {
            match self.field(&mut id)? {
                0 => return Some(()),
                _ if id == wanted => read(self)?,
                kind => self.skip(kind)?,
            }
        }
    }

    fn skim(&mut self) {
        self.fields(SCHEMA, |footer| {
            let count =
                Some(u64::from(footer.byte()? >> 4)).filter(|&count| count < 15).or_else(|| footer.unsigned())?;
            // For each open group, how many of its children are still to come.
            let mut open: Vec<i64> = Vec::new();
            for _ in 0..count {
                let mut children = 0;
                footer.fields(CHILDREN, |footer| footer.signed().map(|count| children = count))?;
                while open.pop_if(|left| *left <= 0).is_some() {}
                if let Some(left) = open.last_mut() {
                    *left -= 1;
                }
                open.push(children);
                footer.deepest = footer.deepest.max(open.len());
            }
            None
        });
    }
}
