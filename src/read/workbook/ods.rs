//! LibreOffice's workbooks. calamine fills in the whole box around a sheet's cells, which takes gigabytes for one
//! far-away cell, so the XML is walked here.

use std::io::{BufRead, BufReader};

use calamine::{CellErrorType, Data};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::collector::Run;
use super::{BUFFER_BYTES, Parsed, damaged};
use crate::error::Result;
use crate::limits;
use crate::read::input::Input;
use crate::read::{Sheet, SheetKind};

/// Every sheet with its cells. Repeated cells count in full against `unpacked_limit`.
pub fn parse(input: &Input, unpacked_limit: u64) -> Result<Parsed> {
    let mut archive = zip::ZipArchive::new(BufReader::new(input.at(0))).map_err(damaged)?;
    let content = archive.by_name("content.xml").map_err(damaged)?;
    let mut xml = Reader::from_reader(BufReader::with_capacity(BUFFER_BYTES, content));
    xml.config_mut().expand_empty_elements = true;
    let mut walk = Walk { xml, buffer: Vec::new(), unpacked: 0, unpacked_limit };
    let (mut sheets, mut style, mut hidden_styles, mut buffer) = (Vec::new(), None, Vec::new(), Vec::new());
    loop {
        buffer.clear();
        match walk.xml.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(tag) => match tag.name().as_ref() {
                "style:style" => style = attribute(&tag, "style:name")?,
                "style:table-properties" if attribute(&tag, "table:display")?.as_deref() == Some("false") => {
                    hidden_styles.extend(style.take());
                }
                "table:table" => {
                    let hidden = attribute(&tag, "table:style-name")?.is_some_and(|own| hidden_styles.contains(&own));
                    let name = attribute(&tag, "table:name")?.unwrap_or_else(|| format!("Sheet{}", sheets.len() + 1));
                    sheets.push((Sheet { name, kind: SheetKind::Sheet, hidden }, walk.sheet()?));
                }
                "table:dde-links" | "table:tracked-changes" => walk.skip(&tag)?,
                _ => {}
            },
            Event::Eof => return Ok(sheets),
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> Result<Option<String>> {
    let Some(found) = tag.try_get_attribute(name).map_err(damaged)? else { return Ok(None) };
    Ok(Some(found.normalized_value(XmlVersion::Implicit1_0).map_err(damaged)?.into_owned()))
}

fn times(tag: &BytesStart<'_>, name: &str) -> Result<u32> {
    attribute(tag, name)?.map_or(Ok(1), |times| times.parse().map_err(damaged))
}

/// Comments, drawings and tables inside a cell are no part of its value.
fn is_aside(tag: &BytesStart<'_>) -> bool {
    let name = tag.name();
    matches!(name.as_ref(), "office:annotation" | "table:table") || name.as_ref().starts_with("draw:")
}

struct Walk<R> {
    xml: Reader<R>,
    buffer: Vec<u8>,
    unpacked: u64,
    unpacked_limit: u64,
}

impl<R: BufRead> Walk<R> {
    fn skip(&mut self, tag: &BytesStart<'_>) -> Result<()> {
        self.xml.read_to_end_into(tag.name(), &mut self.buffer).map(drop).map_err(damaged)
    }

    fn sheet(&mut self) -> Result<Vec<Run>> {
        let (mut runs, mut rows, mut column, mut buffer) = (Vec::new(), 0..0u32, 0u32, Vec::new());
        let too_far = || damaged("a cell lies past the end of any sheet");
        loop {
            buffer.clear();
            match self.xml.read_event_into(&mut buffer).map_err(damaged)? {
                Event::Start(tag) => match tag.name().as_ref() {
                    "table:table-row" => {
                        let end = rows.end.checked_add(times(&tag, "table:number-rows-repeated")?);
                        (rows, column) = (rows.end..end.ok_or_else(too_far)?, 0);
                    }
                    "table:table-cell" | "table:covered-table-cell" => {
                        let end = column.checked_add(times(&tag, "table:number-columns-repeated")?);
                        let columns = column..end.ok_or_else(too_far)?;
                        column = columns.end;
                        let (value, is_formula) = self.cell(&tag)?;
                        if is_formula || value != Data::Empty {
                            let run = Run { rows: rows.clone(), columns, value, is_formula };
                            self.unpacked = self.unpacked.saturating_add(run.size());
                            limits::check_unpacked(self.unpacked, self.unpacked_limit)?;
                            runs.push(run);
                        }
                    }
                    _ if is_aside(&tag) => self.skip(&tag)?,
                    _ => {}
                },
                Event::End(tag) if tag.name().as_ref() == "table:table" => return Ok(runs),
                Event::Eof => return Err(damaged("it ends inside a sheet")),
                _ => {}
            }
        }
    }

    /// A cell's value, and whether a formula gives it.
    fn cell(&mut self, tag: &BytesStart<'_>) -> Result<(Data, bool)> {
        let (mut value, mut is_formula, mut is_error, mut is_text) = (None, false, false, false);
        for found in tag.attributes().with_checks(false) {
            let found = found.map_err(damaged)?;
            let text = || found.normalized_value(XmlVersion::Implicit1_0).map(String::from).map_err(damaged);
            match found.key.as_ref() {
                "office:value" => value = found.value.parse().ok().map(Data::Float),
                "office:date-value" => value = Some(Data::DateTimeIso(text()?)),
                "office:time-value" => value = Some(Data::DurationIso(text()?)),
                "office:boolean-value" => value = Some(Data::Bool(found.value.eq_ignore_ascii_case("true"))),
                "office:string-value" => value = value.or(Some(Data::String(text()?))),
                "office:value-type" | "calcext:value-type" => {
                    is_error |= found.value == "error";
                    is_text |= found.value == "string";
                }
                "table:formula" => is_formula = true,
                _ => {}
            }
        }
        let shown = self.shown_text()?;
        let value = match value {
            _ if is_error => Data::Error(CellErrorType::Value),
            Some(value) => value,
            None if shown.is_empty() && !(is_text && is_formula) => Data::Empty,
            None => Data::String(shown),
        };
        Ok((value, is_formula))
    }

    /// The paragraphs of the cell that has just started, up to its end.
    fn shown_text(&mut self) -> Result<String> {
        let (mut text, mut depth, mut paragraphs) = (String::new(), 0, 0);
        loop {
            self.buffer.clear();
            match self.xml.read_event_into(&mut self.buffer).map_err(damaged)? {
                Event::Start(tag) if is_aside(&tag) => {
                    let tag = tag.into_owned();
                    self.skip(&tag)?;
                }
                Event::Start(tag) => {
                    depth += 1;
                    match tag.name().as_ref() {
                        "text:p" | "text:h" => {
                            text.extend((paragraphs > 0).then_some('\n'));
                            paragraphs += 1;
                        }
                        "text:s" => {
                            let spaces = times(&tag, "text:c")? as usize;
                            limits::check_cell(text.len() + spaces)?;
                            text.extend(std::iter::repeat_n(' ', spaces));
                        }
                        "text:tab" => text.push('\t'),
                        "text:line-break" => text.push('\n'),
                        _ => {}
                    }
                }
                Event::End(_) if depth == 0 => return Ok(text),
                Event::End(_) => depth -= 1,
                // Between paragraphs there is only indentation.
                Event::Text(part) if depth > 0 => text.push_str(&part.xml10_content()),
                Event::CData(part) => text.push_str(&part.xml10_content()),
                Event::GeneralRef(name) => {
                    text.push_str(
                        &quick_xml::escape::unescape(&format!("&{};", name.xml10_content())).map_err(damaged)?,
                    );
                }
                Event::Eof => return Err(damaged("it ends inside a cell")),
                _ => {}
            }
        }
    }
}
