//! The one error type. A model reads these messages and retries, so each names the mistake and the way out.

use std::{fmt, io};

/// What sort of failure it is. `pandas_mcp_core.errors.ErrorKind` lists the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// There is no such file.
    NotFound,
    /// The system refuses access.
    Forbidden,
    /// The input is past one of the `limits`.
    TooLarge,
    /// The file is empty, binary, damaged or encrypted, or changed while it was read.
    Unreadable,
    /// There is no such sheet or table.
    UnknownSheet,
    /// There is no such column.
    UnknownColumn,
    /// An option makes no sense.
    InvalidArgument,
    /// The caller gave up.
    Cancelled,
}

impl ErrorKind {
    /// The name that Python sees.
    pub fn name(self) -> &'static str {
        match self {
            Self::NotFound => "not_found",
            Self::Forbidden => "forbidden",
            Self::TooLarge => "too_large",
            Self::Unreadable => "unreadable",
            Self::UnknownSheet => "unknown_sheet",
            Self::UnknownColumn => "unknown_column",
            Self::InvalidArgument => "invalid_argument",
            Self::Cancelled => "cancelled",
        }
    }

    /// An error of this kind.
    pub fn because(self, message: impl fmt::Display) -> Error {
        Error { kind: self, message: message.to_string() }
    }
}

/// A failure, with a message for the person or model that caused it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What sort of failure it is.
    pub kind: ErrorKind,
    /// The mistake and the way out.
    pub message: String,
}

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// A library's complaint about a file of the named format.
    pub fn damaged(format: &str, cause: impl fmt::Display) -> Self {
        ErrorKind::Unreadable.because(format!("the {format} is damaged or truncated ({cause}); save or copy it again"))
    }

    /// The same failure, said of a file or sheet.
    #[must_use]
    pub fn of(self, subject: &str) -> Self {
        self.kind.because(format!("{subject}: {}", self.message))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        // Our own readers pass their errors through `io::Read`.
        match error.downcast::<Self>() {
            Ok(ours) => ours,
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound => ErrorKind::NotFound.because("no such file"),
                io::ErrorKind::PermissionDenied => ErrorKind::Forbidden.because("permission denied"),
                _ => Self::damaged("file", error),
            },
        }
    }
}

impl From<arrow_schema::ArrowError> for Error {
    fn from(error: arrow_schema::ArrowError) -> Self {
        ErrorKind::Unreadable.because(format!("the columns cannot be read ({error})"))
    }
}
