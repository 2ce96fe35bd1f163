//! The one place where bytes become text.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::paths;

/// The most that a reader holds in one piece: a line, a field or a document.
pub const LONGEST_MIB: usize = 256;
pub const LONGEST: usize = LONGEST_MIB << 20;
/// A block and what is parsed from it fit in a core's own cache.
const BLOCK_BYTES: usize = 256 << 10;

/// A line of a file, as an error names it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub file: &'a Path,
    pub line: u64,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} line {}", self.file.display(), self.line)
    }
}

pub fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty()
}

/// A whole file. Offsets count line ends, so those stay as they are.
pub fn read_exact(file: &Path) -> Result<String> {
    let mut lines = Lines::open(file)?;
    let mut text = String::new();
    while let Some((place, line)) = lines.next_with_end()? {
        text.push_str(line);
        ensure!(text.len() <= LONGEST, "{place}: the text is over {LONGEST_MIB} MiB. Divide it.");
    }
    Ok(text)
}

/// Streams a file's lines. A line ends in LF, CRLF or CR.
pub struct Lines<'a> {
    source: BufReader<Box<dyn Read + Send + 'a>>,
    place: Place<'a>,
    bytes: Vec<u8>,
}

impl<'a> Lines<'a> {
    /// Opens a file, and unpacks it if its name ends in `.gz` or `.zst`.
    pub fn open(file: &'a Path) -> Result<Self> {
        let cannot_open = |error| paths::cannot_open(file, &error);
        let bytes = File::open(file).map_err(cannot_open)?;
        Ok(match paths::extension(file).as_str() {
            "gz" => Self::new(file, flate2::read::MultiGzDecoder::new(bytes)),
            "zst" => Self::new(file, zstd::Decoder::new(bytes).map_err(cannot_open)?),
            _ => Self::new(file, bytes),
        })
    }

    /// Reads UTF-8, or UTF-16 with a byte-order mark. `file` is only a name for errors.
    pub fn new(file: &'a Path, bytes: impl Read + Send + 'a) -> Self {
        // Passing UTF-8 through keeps invalid bytes for us to refuse; decoding would replace them.
        let utf8 = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let source = BufReader::with_capacity(1 << 14, Box::new(utf8) as Box<dyn Read + Send>);
        Self { source, place: Place { file, line: 0 }, bytes: Vec::new() }
    }

    /// The next line, without its end.
    pub fn next(&mut self) -> Result<Option<(Place<'a>, &str)>> {
        let line = self.next_with_end()?;
        Ok(line.map(|(place, text)| (place, text.trim_end_matches(['\r', '\n']))))
    }

    /// The next line that is not blank.
    pub fn next_filled(&mut self) -> Result<Option<(Place<'a>, &str)>> {
        while self.advance()? {
            if !self.bytes.trim_ascii_start().is_empty() {
                return Ok(Some((self.place, self.text()?.trim_end_matches(['\r', '\n']))));
            }
        }
        Ok(None)
    }

    /// The next line, with its end as the file has it.
    pub fn next_with_end(&mut self) -> Result<Option<(Place<'a>, &str)>> {
        Ok(if self.advance()? { Some((self.place, self.text()?)) } else { None })
    }

    /// The rest of the file in blocks of whole lines, which threads can share out. They are not
    /// checked to be UTF-8, and an error does not name the right line.
    pub fn into_blocks(mut self) -> impl Iterator<Item = Result<Vec<u8>>> + Send {
        let mut next = move || {
            // Room for the rest of the last line, too.
            let mut block = Vec::with_capacity(BLOCK_BYTES + 1024);
            self.source.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block)?;
            self.advance()?;
            block.extend_from_slice(&self.bytes);
            Ok(Some(block).filter(|block| !block.is_empty()))
        };
        std::iter::from_fn(move || next().transpose())
    }

    fn advance(&mut self) -> Result<bool> {
        self.place.line += 1;
        let place = self.place;
        self.read_line().map_err(|error| {
            anyhow!("{place}: {error}. Check that the file is whole, and is what its name says.")
        })?;
        ensure!(
            self.bytes.len() <= LONGEST,
            "{place}: the line is longer than {LONGEST_MIB} MiB. Break it into shorter ones."
        );
        Ok(!self.bytes.is_empty())
    }

    fn read_line(&mut self) -> io::Result<()> {
        self.bytes.clear();
        while self.bytes.len() <= LONGEST {
            let available = self.source.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', available);
            let taken = end.map_or(available.len(), |end| end + 1);
            self.bytes.extend_from_slice(&available[..taken]);
            self.source.consume(taken);
            if end.is_some() || taken == 0 {
                break;
            }
        }
        if self.bytes.ends_with(b"\r") && self.source.fill_buf()?.starts_with(b"\n") {
            self.bytes.push(b'\n');
            self.source.consume(1);
        }
        Ok(())
    }

    fn text(&self) -> Result<&str> {
        // NUL is valid UTF-8, but no text begins with it.
        let binary = self.place.line == 1 && self.bytes.iter().take(2).any(|&byte| byte == 0);
        str::from_utf8(&self.bytes).ok().filter(|_| !binary).ok_or_else(|| {
            anyhow!(
                "{}: the bytes are not UTF-8 text; the encoding may be Windows-1252, or UTF-16 \
                 without a byte-order mark. Save the file as UTF-8, or convert it with iconv.",
                self.place
            )
        })
    }
}
