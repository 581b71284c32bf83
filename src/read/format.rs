//! Which format a file has. Its content decides, since extensions are often wrong.

use std::io::BufReader;

use super::input::{Input, head};
use super::stream::{Packing, Stream};
use super::workbook::{self, Flavour};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::progress::Progress;
use crate::wording::quoted_list;

/// The extensions of files that may hold a table.
pub const DATA_EXTENSIONS: [&str; 29] = [
    "csv", "tsv", "tab", "psv", "ssv", "txt", "dat", "xlsx", "xlsm", "xltx", "xlsb", "xls", "ods", "parquet", "pq",
    "arrow", "arrows", "feather", "ipc", "json", "jsonl", "ndjson", "db", "db3", "sqlite", "sqlite3", "gz", "zst",
    "zip",
];
/// How much of a file's start tells its format.
const SIGNATURE_BYTES: usize = 4096;
/// How much of the list of a LibreOffice file's parts is looked at.
const MANIFEST_BYTES: usize = 64 << 10;
/// Starts of files that hold no table we read, and what they are.
const FOREIGN: [(&[u8], &str); 11] = [
    (b"%PDF-", "a PDF document"),
    (b"\x89PNG", "a PNG image"),
    (b"\xff\xd8\xff", "a JPEG image"),
    (b"\xfd7zXZ", "an xz archive; unpack it first"),
    (b"7z\xbc\xaf", "a 7z archive; unpack it first"),
    (b"Rar!\x1a", "a RAR archive; unpack it first"),
    (b"PARE\x15", "an encrypted Parquet file"),
    (b"FEA1\0", "a Feather version 1 file; save it as version 2"),
    (b"\xff\xfe\0\0", "UTF-32 text; save it as UTF-8"),
    (b"\0\0\xfe\xff", "UTF-32 text; save it as UTF-8"),
    (b"version https://git-lfs", "a Git LFS pointer; fetch the real file with git lfs pull"),
];

/// Starts of files that are read only when nothing is packed around them.
const PACKED_AGAIN: [&[u8]; 7] = [
    b"PAR1\x15",
    b"ARROW1\0",
    b"SQLite format 3\0",
    b"\xd0\xcf\x11\xe0",
    b"PK\x03\x04",
    b"\x1f\x8b",
    b"\x28\xb5\x2f\xfd",
];

/// What a file turned out to be.
pub enum Format {
    /// Delimited text.
    Delimited(Stream),
    /// JSON or JSON Lines.
    Json(Stream),
    /// A workbook.
    Workbook(Flavour),
    /// Parquet.
    Parquet,
    /// Arrow's file or stream format.
    Arrow,
    /// An SQLite database.
    Sqlite,
}

fn unreadable<T>(message: impl std::fmt::Display) -> Result<T> {
    Err(ErrorKind::Unreadable.because(message))
}

/// Looks at a file's start.
pub fn detect(input: &Input, max_file_size: u64) -> Result<Format> {
    let start = head(input.at(0), SIGNATURE_BYTES)?;
    let unpacked_limit = limits::unpacked_size(input.size(), max_file_size);
    let packing = match start[..] {
        // A CSV file may start with PAR1, but has no control character next.
        [b'P', b'A', b'R', b'1', 0x15 | 0, ..] => return Ok(Format::Parquet),
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, _, _, _, 0, ..] => {
            return Ok(Format::Arrow);
        }
        _ if start.starts_with(b"SQLite format 3\0") => return Ok(Format::Sqlite),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => return Ok(Format::Workbook(Flavour::Xls)),
        [b'P', b'K', 3 | 5, 4 | 6, ..] => match look_in_archive(input, unpacked_limit)? {
            Ok(flavour) => return Ok(Format::Workbook(flavour)),
            Err(member) => Packing::Zip(member),
        },
        [0x1f, 0x8b, ..] => Packing::Gzip,
        // The second is a frame to skip, which parallel packers put first.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Packing::Zstd,
        _ => Packing::Plain,
    };
    let stream = Stream { input: input.clone(), packing, unpacked_limit };
    let start = stream.bytes(&Progress::default(), |bytes| head(bytes, SIGNATURE_BYTES))?;
    if let Some((_, what)) = FOREIGN.iter().find(|(signature, _)| start.starts_with(signature)) {
        return unreadable(format!("it is not a table that can be read, but {what}"));
    }
    if matches!(start[..], [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..]) {
        return unreadable("it is a bzip2 archive; unpack it first");
    }
    stream.check_unpacked_size()?;
    let is_tar = start.get(257..).is_some_and(|rest| rest.starts_with(b"ustar\0") || rest.starts_with(b"ustar  \0"));
    if is_tar || (packing != Packing::Plain && PACKED_AGAIN.iter().any(|signature| start.starts_with(signature))) {
        return unreadable("it is an archive of something other than one text file; unpack it first");
    }
    let text = encoding_rs::UTF_8.decode(&start).0;
    let text = text.trim_start();
    if text.is_empty() && start.len() < SIGNATURE_BYTES {
        return unreadable("the file is empty");
    }
    let opens_with = |tag: &str| text.get(..tag.len()).is_some_and(|first| first.eq_ignore_ascii_case(tag));
    if ["<!doctype html", "<html", "<?xml", "<table"].into_iter().any(opens_with) {
        return unreadable(
            "it is an HTML or XML page, whatever its name says; open it in a spreadsheet program and save it as xlsx or CSV",
        );
    }
    Ok(if super::json::starts(text) { Format::Json(stream) } else { Format::Delimited(stream) })
}

/// The kind of workbook that a zip archive is, or else the index of its one file.
fn look_in_archive(input: &Input, unpacked_limit: u64) -> Result<std::result::Result<Flavour, usize>> {
    let damaged = |error| Error::damaged("workbook or zip archive", error);
    let mut archive = zip::ZipArchive::new(BufReader::new(input.at(0))).map_err(damaged)?;
    let (mut files, mut unpacked) = (Vec::new(), 0u64);
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).and_then(std::result::Result::ok).unwrap_or_default().into_owned();
        let member = archive.by_index_raw(index).map_err(damaged)?;
        if member.encrypted() {
            return unreadable("the zip archive is password-protected; unpack it first");
        }
        unpacked = unpacked.saturating_add(member.size());
        // macOS adds a hidden twin of every file that it packs.
        if !name.ends_with('/') && !name.split('/').any(|part| part.starts_with('.') || part == "__MACOSX") {
            files.push((index, name));
        }
    }
    limits::check_unpacked(unpacked, unpacked_limit)?;
    let has = |ending: &str| files.iter().any(|(_, name)| name.to_ascii_lowercase().ends_with(ending));
    match &files[..] {
        _ if has("workbook.bin") => Ok(Ok(Flavour::Xlsb)),
        _ if has("word/document.xml") || has("ppt/presentation.xml") => {
            unreadable("it is a Word or PowerPoint document")
        }
        _ if has("[content_types].xml") || has("workbook.xml") => Ok(Ok(Flavour::Xlsx)),
        _ if has("meta-inf/manifest.xml") => {
            let manifest = head(archive.by_name("META-INF/manifest.xml").map_err(damaged)?, MANIFEST_BYTES)?;
            let mentions = |word: &str| memchr::memmem::find(&manifest, word.as_bytes()).is_some();
            if mentions("encryption-data") {
                return Err(workbook::locked());
            }
            if mentions("opendocument.spreadsheet") {
                Ok(Ok(Flavour::Ods))
            } else {
                unreadable("it is a document, not a workbook")
            }
        }
        _ if has("content.xml") => Ok(Ok(Flavour::Ods)),
        [(index, _)] => Ok(Err(*index)),
        [] => unreadable("the zip archive is empty"),
        _ if has(".iwa") => unreadable("it is an Apple Numbers file; export it as xlsx or CSV"),
        _ => {
            let names: Vec<_> = files.iter().map(|(_, name)| name).collect();
            unreadable(format!("the zip archive holds several files ({}); unpack it and name one", quoted_list(&names)))
        }
    }
}

/// Refuses decoded text that is not text. Real text has next to no control characters; other data has one in ten.
pub fn check_is_text(start: &[u8]) -> Result<()> {
    let start = &start[..start.len().min(SIGNATURE_BYTES)];
    let controls = start.iter().filter(|byte| matches!(byte, 0 | 2..=8 | 0x0e..=0x1a)).count();
    if controls < 3 || controls * 25 < start.len() {
        return Ok(());
    }
    let wide = start.iter().skip(1).step_by(2).take(8).all(|&byte| byte == 0) && start[0] != 0;
    let hint = if wide { "; if it is UTF-16 text, set read_options {\"encoding\": \"utf-16-le\"}" } else { "" };
    unreadable(format!("it holds binary data, not text, a workbook, Parquet, Arrow or SQLite{hint}"))
}
