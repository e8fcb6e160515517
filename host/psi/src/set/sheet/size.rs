//! What a spreadsheet unpacks to. `calamine` takes whatever memory a file asks for, so this comes first.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use quick_xml::events::{BytesStart, Event};
use velu_net::internal::memory;
use zip::ZipArchive;

use crate::{Error, Result};

/// The most bytes that a spreadsheet may unpack to, and the most in its cells.
pub const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// The most cells in an ods file, counting the empty ones above and left of the last.
const MAX_ODS_CELLS: u64 = 1 << 24;
/// What `calamine` holds at most for each of them, and for each byte of text.
const BYTES_PER_ODS_CELL: u64 = 192;
const BYTES_PER_BYTE: u64 = 3;

const ODS_CONTENT: &str = "content.xml";

pub enum Format {
    Xlsx,
    Ods,
}

pub fn damaged(cause: impl Display) -> Error {
    // The cause may quote the file.
    let cause = velu_net::internal::printable(cause.to_string().as_bytes());
    Error::File(format!("it is not a whole xlsx or ods spreadsheet: {cause}"))
}

pub fn check_unpacked(bytes: u64) -> Result<()> {
    let refusal =
        || Error::File("a spreadsheet may unpack to 1 GiB at most; save it as CSV".into());
    (bytes <= MAX_UNPACKED_BYTES).then_some(()).ok_or_else(refusal)
}

fn check_memory(bytes: u64) -> Result<()> {
    memory::check(bytes.try_into().unwrap_or(usize::MAX)).map_err(Error::too_large)
}

pub fn check(bytes: &[u8]) -> Result<Format> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut unpacked = 0u64;
    for index in 0..archive.len() {
        unpacked = unpacked.saturating_add(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    check_unpacked(unpacked)?;
    check_memory(BYTES_PER_BYTE * unpacked)?;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let stated = part.size();
        if io::copy(&mut part.take(stated + 1), &mut io::sink()).map_err(damaged)? > stated {
            return Err(damaged("it unpacks to more than it states"));
        }
    }

    let Ok(content) = archive.by_name(ODS_CONTENT) else { return Ok(Format::Xlsx) };
    let Expansion { cells, text, .. } = Expansion::of(BufReader::new(content)).map_err(damaged)?;
    check_unpacked(text)?;
    if cells > MAX_ODS_CELLS {
        return Err(Error::File(
            "an ods file may unpack to 2^24 cells at most; save it as CSV".into(),
        ));
    }
    check_memory(BYTES_PER_ODS_CELL * cells + BYTES_PER_BYTE * text)?;
    Ok(Format::Ods)
}

/// What an ods file's repeated rows, cells and spaces come to.
#[derive(Default)]
struct Expansion {
    cells: u64,
    text: u64,
    /// The cells of earlier sheets.
    earlier: u64,
    /// Where the current cell ends, and how many rows and columns it stands for.
    end: [u64; 2],
    repeats: [u64; 2],
    width: u64,
}

impl Expansion {
    fn of(content: impl BufRead) -> quick_xml::Result<Self> {
        let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
        reader.config_mut().expand_empty_elements = true;
        let (mut total, mut in_cell) = (Self::default(), false);
        loop {
            buffer.clear();
            match reader.read_event_into(&mut buffer)? {
                Event::Eof => return Ok(total),
                Event::Start(tag) if in_cell => total.fill(count(&tag, "text:c")?),
                Event::Start(tag) => in_cell = total.open(&tag)?,
                Event::End(tag) => in_cell &= !is_cell(tag.name().as_ref()),
                event if in_cell => total.fill(event.len() as u64),
                _ => {}
            }
        }
    }

    /// Takes a tag outside any cell, and tells whether it opens one.
    fn open(&mut self, tag: &BytesStart) -> quick_xml::Result<bool> {
        match tag.name().as_ref() {
            "table:table" => (self.earlier, self.end, self.width) = (self.cells, [0; 2], 0),
            "table:table-row" => {
                self.repeats[0] = count(tag, "table:number-rows-repeated")?.max(1);
                self.end = [self.end[0].saturating_add(self.repeats[0]), 0];
            }
            name if is_cell(name) => {
                self.repeats[1] = count(tag, "table:number-columns-repeated")?;
                self.end[1] = self.end[1].saturating_add(self.repeats[1]);
                for attribute in tag.attributes() {
                    let attribute = attribute?;
                    let name: &str = attribute.key.as_ref();
                    if name.contains("value") || name == "table:formula" {
                        self.fill(attribute.value.len() as u64);
                    }
                }
                return Ok(true);
            }
            _ => {}
        }
        Ok(false)
    }

    /// Adds so many bytes to the current cell, which is then not empty.
    fn fill(&mut self, bytes: u64) {
        let copies = self.repeats[0].saturating_mul(self.repeats[1]);
        self.text = self.text.saturating_add(bytes.saturating_mul(copies));
        self.width = self.width.max(self.end[1]);
        self.cells = self.earlier.saturating_add(self.end[0].saturating_mul(self.width));
    }
}

fn is_cell(name: &str) -> bool {
    matches!(name, "table:table-cell" | "table:covered-table-cell")
}

/// The number in an attribute, which is 1 if there is none.
fn count(tag: &BytesStart, name: &str) -> quick_xml::Result<u64> {
    let attribute = tag.try_get_attribute(name)?;
    Ok(attribute.map_or(1, |attribute| attribute.value.parse().unwrap_or(u64::MAX)))
}
