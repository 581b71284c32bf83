//! Arrow's file and stream formats. Feather is the file format.

use std::io::BufReader;

use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};

use super::input::{Input, head};
use crate::error::{Error, Result};
use crate::limits;
use crate::progress::Progress;
use crate::table::{Table, foreign};

/// What follows a file's footer: its length and the format's name.
const TRAILER_BYTES: u64 = 10;
/// What comes before the length of a message, except in the oldest files.
const CONTINUATION: i32 = -1;

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::damaged("Arrow file", error)
}

/// Reads a file whose table takes no more than `limit` bytes.
pub fn read(input: &Input, limit: u64, progress: &Progress) -> Result<Table> {
    let (file, mut sizes) = (BufReader::new(input.at(0)), Sizes { input, limit, unpacked: 0, cells: 0 });
    let reader: Box<dyn RecordBatchReader> = if bytes(input, 0, 1)? == b"A" {
        sizes.add_file()?;
        Box::new(FileReader::try_new(file, None).map_err(damaged)?)
    } else {
        let mut next = Some(0);
        while let Some(at) = next.filter(|&at| at < input.size()) {
            next = sizes.add_message(at)?;
        }
        Box::new(StreamReader::try_new(file, None).map_err(damaged)?)
    };
    let schema = reader.schema();
    let batches = reader.map(|batch| progress.check().and(batch.map_err(damaged))).collect::<Result<Vec<_>>>()?;
    let mut table = Table::from_batches(RecordBatchIterator::new(batches.into_iter().map(Ok), schema.clone()))?;
    foreign::add_range_index(&mut table, &schema);
    Ok(table)
}

fn bytes(input: &Input, at: u64, length: u64) -> Result<Vec<u8>> {
    if at.saturating_add(length) > input.size() {
        return Err(damaged("it ends too soon"));
    }
    head(input.at(at), length as usize)
}

fn integer<const N: usize>(input: &Input, at: u64) -> Result<[u8; N]> {
    bytes(input, at, N as u64)?.try_into().map_err(|_| damaged("it ends too soon"))
}

/// Adds up what the messages say that they hold, before any of it is unpacked.
struct Sizes<'a> {
    input: &'a Input,
    limit: u64,
    unpacked: u64,
    cells: u64,
}

impl Sizes<'_> {
    fn add_file(&mut self) -> Result<()> {
        let end = self.input.size().saturating_sub(TRAILER_BYTES);
        let length = u32::from_le_bytes(integer(self.input, end)?).into();
        let footer = bytes(self.input, end.wrapping_sub(length), length)?;
        let footer = arrow_ipc::root_as_footer(&footer).map_err(|_| damaged("its footer is missing"))?;
        for block in footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten() {
            if block.bodyLength() as u64 > self.input.size() || block.metaDataLength() as u64 > self.input.size() {
                return Err(damaged("it ends too soon"));
            }
            self.add_message(block.offset() as u64)?;
        }
        Ok(())
    }

    /// Gives the place of the next message, unless this one ends the stream.
    fn add_message(&mut self, mut at: u64) -> Result<Option<u64>> {
        if i32::from_le_bytes(integer(self.input, at)?) == CONTINUATION {
            at += 4;
        }
        let length = u32::from_le_bytes(integer(self.input, at)?).into();
        if length == 0 {
            return Ok(None);
        }
        let (message, body) = (bytes(self.input, at + 4, length)?, at + 4 + length);
        let message = arrow_ipc::root_as_message(&message).map_err(|_| damaged("a message makes no sense"))?;
        let batch = message.header_as_record_batch().or_else(|| message.header_as_dictionary_batch()?.data());
        if let Some(batch) = batch {
            let lengths = batch.nodes().into_iter().flatten().map(|node| node.length() as u64);
            self.cells = self.cells.saturating_add(lengths.fold(0, u64::saturating_add).max(batch.length() as u64));
            for buffer in batch.buffers().into_iter().flatten() {
                // A packed buffer starts with its full length, or with -1 if packing did not help.
                let mut length = buffer.length();
                if batch.compression().is_some() && length > 0 {
                    let start = body.saturating_add(buffer.offset() as u64);
                    length = length.max(i64::from_le_bytes(integer(self.input, start)?));
                }
                self.unpacked = self.unpacked.saturating_add(length as u64);
            }
        }
        limits::check_table_size(self.unpacked.max(self.cells.saturating_mul(8)), self.limit)?;
        Ok(Some(body.saturating_add(message.bodyLength() as u64)))
    }
}
