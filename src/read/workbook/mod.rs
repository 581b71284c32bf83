//! Workbooks. Sheets of xlsx and xlsb files are streamed by calamine; the other kinds are parsed whole when opened.

mod collector;
mod ods;
mod xls;

use std::io::BufReader;
use std::sync::{Mutex, PoisonError};

use calamine::{Reader, SheetType, SheetVisible, Xlsb, Xlsx, XlsxError};

use super::input::{Input, head};
use super::options::Options;
use super::{Sheet, SheetKind};
use crate::error::{Error, ErrorKind, Result};
use crate::progress::Progress;
use crate::table::Table;
use collector::{Collector, Run};

const BUFFER_BYTES: usize = 64 << 10;

/// The kinds of workbook.
#[derive(Clone, Copy, Debug)]
pub enum Flavour {
    /// Excel since 2007, with or without macros.
    Xlsx,
    /// Its binary form.
    Xlsb,
    /// Excel 97 to 2003. An encrypted xlsx file looks the same from outside.
    Xls,
    /// LibreOffice.
    Ods,
}

type Parsed = Vec<(Sheet, Vec<Run>)>;

/// An open workbook.
pub struct Workbook(Content);

enum Content {
    /// A reader serves one sheet at a time, so sheets that are read side by side get one each.
    Streamed {
        input: Input,
        flavour: Flavour,
        idle: Mutex<Vec<Book>>,
    },
    Parsed(Parsed),
}

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::damaged("workbook", error)
}

/// The error for an encrypted workbook.
pub fn locked() -> Error {
    ErrorKind::Unreadable.because("the workbook is password-protected; save a copy without the password")
}

fn list(sheets: &[calamine::Sheet]) -> Vec<Sheet> {
    let sheet = |sheet: &calamine::Sheet| Sheet {
        name: sheet.name.clone(),
        kind: if sheet.typ == SheetType::ChartSheet { SheetKind::Chart } else { SheetKind::Sheet },
        hidden: sheet.visible != SheetVisible::Visible,
    };
    sheets.iter().map(sheet).collect()
}

impl Workbook {
    /// Opens it and lists its sheets.
    pub fn open(input: &Input, flavour: Flavour, unpacked_limit: u64) -> Result<(Self, Vec<Sheet>)> {
        let parsed = match flavour {
            Flavour::Xls => xls::parse(input)?,
            Flavour::Ods => ods::parse(input, unpacked_limit)?,
            Flavour::Xlsx | Flavour::Xlsb => {
                check_string_count(input)?;
                let book = Book::open(input, flavour)?;
                let sheets = list(book.sheets());
                let content = Content::Streamed { input: input.clone(), flavour, idle: Mutex::new(vec![book]) };
                return Ok((Self(content), sheets));
            }
        };
        let sheets = parsed.iter().map(|(sheet, _)| sheet.clone()).collect();
        Ok((Self(Content::Parsed(parsed)), sheets))
    }

    /// Reads one sheet.
    pub fn read(&self, sheet: &Sheet, options: &Options, progress: &Progress) -> Result<Table> {
        let mut collector = Collector::new(progress);
        match &self.0 {
            _ if sheet.kind == SheetKind::Chart => {}
            Content::Parsed(sheets) => {
                let runs = sheets.iter().find(|(other, _)| other.name == sheet.name).map(|(_, runs)| runs);
                runs.into_iter().flatten().try_for_each(|run| collector.add_run(run))?;
            }
            Content::Streamed { input, flavour, idle } => {
                let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
                let spare = idle().pop();
                let mut book = spare.map_or_else(|| Book::open(input, *flavour), Ok)?;
                book.stream(&sheet.name, &mut collector)?;
                idle().push(book);
            }
        }
        collector.into_table(options)
    }
}

/// calamine reserves memory for as many shared strings as the file says that it has.
fn check_string_count(input: &Input) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(input.at(0))).map_err(damaged)?;
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).and_then(std::result::Result::ok).unwrap_or_default();
        if name.to_ascii_lowercase().ends_with("sharedstrings.xml") {
            let member = archive.by_index(index).map_err(damaged)?;
            let size = member.size();
            let start = String::from_utf8_lossy(&head(member, BUFFER_BYTES)?).into_owned();
            let stated = start.split_once("uniqueCount").and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
            if stated.and_then(|count| count.parse::<u64>().ok()).is_some_and(|count| count > size.max(1 << 20)) {
                return Err(damaged("it holds fewer strings than it says"));
            }
        }
    }
    Ok(())
}

enum Book {
    Xlsx(Box<Xlsx<BufReader<Input>>>),
    Xlsb(Box<Xlsb<BufReader<Input>>>),
}

impl Book {
    fn open(input: &Input, flavour: Flavour) -> Result<Self> {
        let file = BufReader::with_capacity(BUFFER_BYTES, input.at(0));
        Ok(match flavour {
            Flavour::Xlsb => Self::Xlsb(Box::new(Xlsb::new(file).map_err(damaged)?)),
            _ => Self::Xlsx(Box::new(Xlsx::new(file).map_err(damaged)?)),
        })
    }

    fn sheets(&self) -> &[calamine::Sheet] {
        match self {
            Self::Xlsx(book) => book.sheets_metadata(),
            Self::Xlsb(book) => book.sheets_metadata(),
        }
    }

    fn stream(&mut self, name: &str, collector: &mut Collector) -> Result<()> {
        match self {
            Self::Xlsx(book) => {
                let mut cells = match book.worksheet_cells_reader(name) {
                    Err(XlsxError::NotAWorksheet(_)) => return Ok(()),
                    cells => cells.map_err(damaged)?,
                };
                loop {
                    match cells.next_cell_with_formula_metadata() {
                        Ok(Some(cell)) => collector.add(cell.pos, &cell.value, cell.formula.is_some())?,
                        Ok(None) => return Ok(()),
                        // Newer errors, such as #SPILL!, are unknown to calamine, which goes on with the next cell.
                        Err(XlsxError::CellError(_)) => collector.add_error(),
                        Err(error) => return Err(damaged(error)),
                    }
                }
            }
            Self::Xlsb(book) => {
                let mut cells = book.worksheet_cells_reader(name).map_err(damaged)?;
                while let Some(cell) = cells.next_cell().map_err(damaged)? {
                    collector.add(cell.get_position(), cell.get_value(), false)?;
                }
                Ok(())
            }
        }
    }
}
