//! The text inside a file: unpacked and decoded to UTF-8, from the start, as often as a reader needs it.

use std::io::{self, BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::input::{Input, head};
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::progress::Progress;
use crate::wording::quoted;

/// How much of a file's start is looked at before reading it.
pub const HEAD_BYTES: usize = 64 << 10;
/// The detector is slow, so it sees only lines with accents, and only this much of them.
const DETECTOR_BYTES: usize = 32 << 10;
const BUFFER_BYTES: usize = 128 << 10;
/// How much is unpacked to see how tightly a file is packed, and the ratio that few tables reach.
const TRIAL_BYTES: u64 = 4 << 20;
const TIGHT_RATIO: u64 = 25;
/// Where Python's name for a codec is not the web's, or means a smaller one.
const PYTHON_CODECS: [(&str, &str); 10] = [
    ("Shift_JIS", "cp932"),
    ("EUC-KR", "cp949"),
    ("GBK", "gb18030"),
    ("Big5", "big5hkscs"),
    ("windows-874", "cp874"),
    ("macintosh", "mac-roman"),
    ("x-mac-cyrillic", "mac-cyrillic"),
    ("UTF-16LE", "utf-16-le"),
    ("UTF-16BE", "utf-16-be"),
    ("UTF-8", "utf-8-sig"),
];

/// What a text file is packed in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// Nothing.
    Plain,
    /// gzip.
    Gzip,
    /// Zstandard.
    Zstd,
    /// The member of a zip archive at this index.
    Zip(usize),
}

/// How bytes become text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decoding {
    /// The bytes are used as they are, and the reader checks that they are UTF-8.
    Unchecked,
    /// A byte-order mark names the encoding.
    Marked(&'static Encoding),
    /// The caller named it.
    Given(&'static Encoding),
    /// The bytes are not valid UTF-8, and this is the detector's guess.
    Guessed(&'static Encoding),
}

impl Decoding {
    fn encoding(self) -> Option<&'static Encoding> {
        match self {
            Self::Unchecked => None,
            Self::Marked(encoding) | Self::Given(encoding) | Self::Guessed(encoding) => Some(encoding),
        }
    }

    /// A name that Python's `bytes.decode` takes.
    pub fn python_name(self) -> String {
        match (self, self.encoding().unwrap_or(UTF_8)) {
            (Self::Marked(_), encoding) => if encoding == UTF_8 { "utf-8-sig" } else { "utf-16" }.into(),
            (_, encoding) if encoding == UTF_8 => "utf-8".into(),
            (_, encoding) => {
                let known = PYTHON_CODECS.iter().find(|(web, _)| *web == encoding.name());
                known.map_or_else(|| encoding.name().to_lowercase(), |(_, python)| (*python).into())
            }
        }
    }

    /// What the reader should know about it. `replaced` says whether any bytes had no meaning in it.
    pub fn warning(self, replaced: bool) -> Option<String> {
        let name = self.python_name();
        let remedy = "set read_options {\"encoding\": …}";
        match self {
            Self::Unchecked => None,
            _ if replaced => Some(format!(
                "Some bytes are not valid {name} and show as \u{fffd}; if it has another encoding, {remedy}."
            )),
            Self::Guessed(_) => {
                Some(format!("The text is not UTF-8; {name} is a guess. If accents look wrong, {remedy}."))
            }
            _ => None,
        }
    }
}

/// A text file, packed or not.
#[derive(Clone, Debug)]
pub struct Stream {
    /// The file.
    pub input: Input,
    /// What the text is packed in.
    pub packing: Packing,
    /// How much it may unpack to.
    pub unpacked_limit: u64,
}

impl Stream {
    /// The packing's name, if there is any.
    pub fn compression(&self) -> Option<&'static str> {
        match self.packing {
            Packing::Plain => None,
            Packing::Gzip => Some("gzip"),
            Packing::Zstd => Some("zstd"),
            Packing::Zip(_) => Some("zip"),
        }
    }

    /// Calls `read` with the unpacked bytes.
    pub fn bytes<T>(&self, progress: &Progress, read: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        let mut file = Watched { inner: self.input.at(0), progress };
        let limited =
            |unpacked: &mut dyn Read| read(&mut Limited { inner: unpacked, count: 0, limit: self.unpacked_limit });
        match self.packing {
            Packing::Plain => limited(&mut file),
            Packing::Gzip => limited(&mut flate2::read::MultiGzDecoder::new(file)),
            Packing::Zstd => limited(&mut zstd::Decoder::new(file)?),
            Packing::Zip(index) => {
                let damaged = |error| Error::damaged("zip archive", error);
                let mut archive =
                    zip::ZipArchive::new(BufReader::with_capacity(BUFFER_BYTES, file)).map_err(damaged)?;
                limited(&mut archive.by_index(index).map_err(damaged)?)
            }
        }
    }

    /// Where the start is very tightly packed, unpacks the whole once and keeps none of it, so that a file past the
    /// limit is refused before its rows fill memory.
    pub fn check_unpacked_size(&self) -> Result<()> {
        if !matches!(self.packing, Packing::Gzip | Packing::Zstd) {
            return Ok(());
        }
        let progress = Progress::default();
        progress.begin(self.input.size());
        self.bytes(&progress, |bytes| {
            let mut bytes = BufReader::with_capacity(BUFFER_BYTES, bytes);
            let unpacked = io::copy(&mut bytes.by_ref().take(TRIAL_BYTES), &mut io::sink())?;
            if unpacked > progress.done() * TIGHT_RATIO {
                io::copy(&mut bytes, &mut io::sink())?;
            }
            Ok(())
        })
    }

    /// Calls `read` with the text, without its byte-order mark.
    pub fn text<T>(
        &self,
        decoding: Decoding,
        progress: &Progress,
        read: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        self.bytes(progress, |bytes| match decoding.encoding() {
            None => read(bytes),
            encoding => {
                let mut builder = DecodeReaderBytesBuilder::new();
                read(
                    &mut builder
                        .encoding(encoding)
                        .bom_override(true)
                        .build_with_buffer(bytes, vec![0; BUFFER_BYTES])?,
                )
            }
        })
    }

    /// The decoding to try first: the one named, that of a byte-order mark, or UTF-8 if the start allows it.
    pub fn first_decoding(&self, named: Option<&str>, progress: &Progress) -> Result<Decoding> {
        let start = self.bytes(progress, |bytes| head(bytes, HEAD_BYTES))?;
        if let Some((encoding, _)) = Encoding::for_bom(&start) {
            return Ok(Decoding::Marked(encoding));
        }
        match named {
            Some(name) => encoding_named(name).map(Decoding::Given),
            None if simdutf8::compat::from_utf8(&start).is_err_and(|error| error.error_len().is_some()) => {
                self.guess(progress)
            }
            None => Ok(Decoding::Unchecked),
        }
    }

    /// The decoding of the whole file.
    pub fn decoding(&self, progress: &Progress) -> Result<Decoding> {
        let first = self.first_decoding(None, progress)?;
        if first != Decoding::Unchecked {
            return Ok(first);
        }
        let mut valid = true;
        self.each_line(progress, |line| {
            valid = simdutf8::basic::from_utf8(line).is_ok();
            valid
        })?;
        if valid { Ok(first) } else { self.guess(progress) }
    }

    /// The detector's guess for bytes that are not all valid UTF-8, wherever in the file the accents are.
    pub fn guess(&self, progress: &Progress) -> Result<Decoding> {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let mut fed = 0;
        self.each_line(progress, |line| {
            if !line.is_ascii() {
                let start = Encoding::ascii_valid_up_to(line).saturating_sub(DETECTOR_BYTES / 2);
                let part = &line[start..line.len().min(start + DETECTOR_BYTES)];
                detector.feed(part, false);
                fed += part.len();
            }
            fed < DETECTOR_BYTES
        })?;
        detector.feed(b"", fed < DETECTOR_BYTES);
        Ok(Decoding::Guessed(detector.guess(None, Utf8Detection::Allow)))
    }

    /// Visits lines until `visit` says to stop.
    fn each_line(&self, progress: &Progress, mut visit: impl FnMut(&[u8]) -> bool) -> Result<()> {
        self.bytes(progress, |bytes| {
            let (mut lines, mut line) = (BufReader::with_capacity(BUFFER_BYTES, bytes), Vec::new());
            while lines.by_ref().take(limits::ROW_BYTES as u64).read_until(b'\n', &mut line)? > 0 && visit(&line) {
                line.clear();
            }
            Ok(())
        })
    }
}

fn encoding_named(name: &str) -> Result<&'static Encoding> {
    let dashed = name.trim().to_lowercase().replace('_', "-");
    let web = PYTHON_CODECS.iter().find(|(_, python)| *python == dashed).map_or(name, |(web, _)| web);
    let found = [web, &dashed, &dashed.replace('-', "")]
        .into_iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    found.ok_or_else(|| {
        let known = "utf-8, utf-16-le, cp1250 to cp1258, iso-8859-*, cp866, koi8-r, mac-roman, shift_jis, euc-jp, euc-kr, gbk and big5";
        ErrorKind::InvalidArgument.because(format!("unknown encoding {}; known ones include {known}", quoted(name)))
    })
}

/// Reports progress through a file, and ends the read when it is cancelled.
struct Watched<'a> {
    inner: Input,
    progress: &'a Progress,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.progress.check().map_err(io::Error::other)?;
        self.inner.read(buffer).inspect(|_| self.progress.reach(self.inner.position()))
    }
}

impl io::Seek for Watched<'_> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }
}

struct Limited<'a> {
    inner: &'a mut dyn Read,
    count: u64,
    limit: u64,
}

impl Read for Limited<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.count += count as u64;
        limits::check_unpacked(self.count, self.limit).map_err(io::Error::other)?;
        Ok(count)
    }
}
