//! An open file that many threads read at once.
//!
//! It is read by position and never mapped, so a file that shrinks meanwhile gives an error and not a crash.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::time::SystemTime;

use crate::error::{Error, ErrorKind, Result};

/// A file and a position of this reader's own. Clones share the file.
#[derive(Clone, Debug)]
pub struct Input {
    file: Arc<File>,
    version: (u64, Option<SystemTime>),
    position: u64,
}

fn version(metadata: &Metadata) -> (u64, Option<SystemTime>) {
    (metadata.len(), metadata.modified().ok())
}

fn changed() -> Error {
    ErrorKind::Unreadable.because("the file changed while it was being read; try again once it is saved")
}

impl Input {
    /// Notes the file's size and time, for `check_unchanged`.
    pub fn new(file: File) -> Result<Self> {
        Ok(Self { version: version(&file.metadata()?), file: Arc::new(file), position: 0 })
    }

    /// The size when it was opened.
    pub fn size(&self) -> u64 {
        self.version.0
    }

    /// Another reader, starting at `position`.
    #[must_use]
    pub fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }

    /// Where the next read starts.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Fails if the file was written to since it was opened.
    pub fn check_unchanged(&self) -> Result<()> {
        if version(&self.file.metadata()?) == self.version { Ok(()) } else { Err(changed()) }
    }

    /// Whether `other` describes this very file.
    pub fn is_same_file(&self, other: &Metadata) -> Result<bool> {
        let own = self.file.metadata()?;
        #[cfg(unix)]
        let identity =
            |metadata| (std::os::unix::fs::MetadataExt::dev(metadata), std::os::unix::fs::MetadataExt::ino(metadata));
        #[cfg(not(unix))]
        let identity = |metadata: &Metadata| metadata.created().ok();
        Ok(identity(&own) == identity(other))
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A file that keeps growing must not keep the read going.
        let wanted = self.size().saturating_sub(self.position).min(buffer.len() as u64) as usize;
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(&*self.file, &mut buffer[..wanted], self.position)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(&*self.file, &mut buffer[..wanted], self.position)?;
        // It may be back at its old size, within one tick of its clock, by the time that it is checked.
        if count == 0 && wanted > 0 {
            return Err(io::Error::other(changed()));
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Up to `limit` bytes from the start of a stream.
pub fn head(stream: impl Read, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(limit);
    stream.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
