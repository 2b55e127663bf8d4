//! Reads a transcript's lines, in order or by their place, in memory that does not grow with it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use super::json::{Json, Place};
use super::{Reader, Take};

/// Small enough to stay in the processor's cache while its lines are searched.
const BUFFER_BYTES: usize = 128 << 10;
/// The most bytes of a line that are read. A million tokens of text take about a third of this.
const LONGEST: usize = if cfg!(test) { 3 * BUFFER_BYTES } else { 12 << 20 };

/// Reads a file line by line.
pub struct Lines<'f> {
    file: BufReader<&'f File>,
    /// No line that starts here or later is given.
    end: u64,
    /// How many lines have been given.
    number: usize,
    damage: Damage,
    /// Where the next line starts.
    at: u64,
    /// How much of the buffer the last line still takes up.
    lent: usize,
    /// The last line, if it crossed the end of the buffer. No other is copied.
    copied: Vec<u8>,
    /// The last line, if it is not UTF-8 as it stands.
    mended: String,
    places: Vec<Place>,
}

/// The lines that could not be read.
#[derive(Clone, Copy, Default)]
pub struct Damage {
    /// How many there were.
    pub lines: usize,
    /// How many of them were only too long.
    pub too_long: usize,
    /// The number of the first.
    pub first: usize,
    /// Whether the file ends in a part of a line, which is not among them.
    pub is_growing: bool,
}

impl Damage {
    /// Words that name the first, if there is any.
    pub fn in_words(self) -> Option<String> {
        let others =
            if self.lines > 1 { format!(" (nor can {} more)", self.lines - 1) } else { "".into() };
        (self.lines > 0).then(|| format!("line {} cannot be read{others}", self.first))
    }
}

/// One line of a file.
pub struct Line<'l> {
    /// Where it starts in the file.
    pub at: u64,
    /// Without white space at its ends, or a byte order mark.
    pub bytes: &'l [u8],
    /// Those bytes, if they are a JSON object.
    pub json: Option<Json<'l>>,
    /// How it ends.
    pub end: LineEnd,
}

/// How a line ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineEnd {
    /// As it should.
    LineFeed,
    /// The client may still be writing it.
    EndOfFile,
    /// It is over the limit, so only its start was read.
    Cut,
}

impl<'f> Lines<'f> {
    /// Reads from the start of the file.
    pub fn new(mut file: &'f File) -> io::Result<Self> {
        file.rewind()?;
        let file = BufReader::with_capacity(BUFFER_BYTES, file);
        let (number, damage, at, lent, copied, mended, places) = Default::default();
        Ok(Self { file, end: u64::MAX, number, damage, at, lent, copied, mended, places })
    }

    /// Reads only the lines that start within this many bytes.
    pub fn up_to(self, end: u64) -> Self {
        Self { end, ..self }
    }

    /// Notes that the line that was given last cannot be read.
    pub fn note_damage(&mut self) {
        if self.damage.lines == 0 {
            self.damage.first = self.number;
        }
        self.damage.lines += 1;
    }

    /// What could not be read so far.
    pub fn damage(&self) -> Damage {
        self.damage
    }

    /// Gives the events of the next line to `take`, and says whether there was a line.
    pub fn read(&mut self, reader: &mut dyn Reader, take: &mut Take) -> io::Result<bool> {
        let Some(Line { bytes, json, end, .. }) = self.next_line()? else { return Ok(false) };
        if bytes.is_empty() || json.is_some_and(|json| reader.read(json, take).is_ok()) {
            return Ok(true);
        }
        if end == LineEnd::EndOfFile && !bytes.iter().any(u8::is_ascii_control) {
            self.damage.is_growing = true;
        } else {
            self.damage.too_long += usize::from(end == LineEnd::Cut);
            self.note_damage();
        }
        Ok(true)
    }

    /// Goes to a place in the file, which may be within a line.
    pub fn seek(&mut self, at: u64) -> io::Result<()> {
        self.file.consume(std::mem::take(&mut self.lent));
        self.file.seek_relative(at.wrapping_sub(self.at) as i64)?;
        self.at = at;
        Ok(())
    }

    /// The next line, if there is one.
    pub fn next_line(&mut self) -> io::Result<Option<Line<'_>>> {
        self.file.consume(std::mem::take(&mut self.lent));
        self.number += 1;
        let at = self.at;
        let (bytes, end) = match memchr::memchr(b'\n', self.file.fill_buf()?) {
            Some(length) => {
                self.lent = length + 1;
                self.at += self.lent as u64;
                (&self.file.buffer()[..length], LineEnd::LineFeed)
            }
            None => {
                let end = self.copy_line()?;
                (&self.copied[..], end)
            }
        };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
        let text = simdutf8::basic::from_utf8(bytes).unwrap_or_else(|_| {
            self.mended = String::from_utf8_lossy(bytes).into();
            &self.mended
        });
        let json = Json::parse(text, &mut self.places);
        Ok((self.at > at && at < self.end).then_some(Line { at, bytes, json, end }))
    }

    fn copy_line(&mut self) -> io::Result<LineEnd> {
        self.copied.clear();
        let length = self.file.by_ref().take(LONGEST as u64).read_until(b'\n', &mut self.copied)?;
        self.at += length as u64;
        if self.copied.ends_with(b"\n") {
            Ok(LineEnd::LineFeed)
        } else if length == LONGEST {
            self.at += self.file.skip_until(b'\n')? as u64;
            Ok(LineEnd::Cut)
        } else {
            Ok(LineEnd::EndOfFile)
        }
    }

    /// The line that starts at `at`, which has no members if it is not JSON.
    pub fn json_at(&mut self, at: u64) -> io::Result<Json<'_>> {
        self.seek(at)?;
        Ok(self.next_line()?.and_then(|line| line.json).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn lines_and_their_places_are_the_same_wherever_the_buffer_ends() {
        let mut random = fastrand::Rng::with_seed(1);
        let lengths = [0, 1, 70, BUFFER_BYTES - 1, BUFFER_BYTES, 2 * BUFFER_BYTES + 1];
        let line = |_| random.alphabetic().to_string().repeat(lengths[random.usize(..6)]);
        let mut texts = Vec::from_iter((0..40).map(line));
        texts.extend(["x".repeat(LONGEST + 5), r#"{"a":7}"#.to_owned()]);
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(texts.join("\n").as_bytes()).unwrap();

        let (mut lines, mut at) = (Lines::new(&file).unwrap(), 0);
        let ends = [LineEnd::LineFeed; 40].into_iter().chain([LineEnd::Cut, LineEnd::EndOfFile]);
        for (text, end) in texts.iter().zip(ends) {
            let line = lines.next_line().unwrap().unwrap();
            assert_eq!((line.at, line.end), (at, end));
            assert!(*line.bytes == text.as_bytes()[..text.len().min(LONGEST)]);
            at += text.len() as u64 + 1;
        }
        assert!(lines.next_line().unwrap().is_none());
        assert!(!lines.json_at(0).unwrap().exists());
        assert_eq!(lines.json_at(at - 8).unwrap().get("a").number(), Some(7));
    }
}
