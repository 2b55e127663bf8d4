//! Reads a transcript's lines, in order or by their place, in memory that does not grow with it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};

use serde_json::Value;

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
    /// The number of the first line that could not be read, and how many there were.
    damaged: Option<(usize, usize)>,
    /// Where the next line starts.
    at: u64,
    /// How much of the buffer the last line still takes up.
    lent: usize,
    /// The last line, if it crossed the end of the buffer. No other is copied.
    copied: Vec<u8>,
}

/// One line of a file.
pub struct Line<'l> {
    /// Where it starts in the file.
    pub at: u64,
    /// Without white space at its ends, or a byte order mark.
    pub bytes: &'l [u8],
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
        Ok(Self { file, end: u64::MAX, number: 0, damaged: None, at: 0, lent: 0, copied: vec![] })
    }

    /// Reads only the lines that start within this many bytes.
    pub fn up_to(self, end: u64) -> Self {
        Self { end, ..self }
    }

    /// Notes that the line that was given last cannot be read.
    pub fn note_damage(&mut self) {
        self.damaged.get_or_insert((self.number, 0)).1 += 1;
    }

    /// The number of the first line that could not be read, and words that say so.
    pub fn damage(&self) -> Option<(usize, String)> {
        let (first, count) = self.damaged?;
        let others = if count > 1 { format!(" (nor can {} more)", count - 1) } else { "".into() };
        Some((first, format!("line {first} cannot be read{others}")))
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
        Ok((self.at > at && at < self.end).then_some(Line { at, bytes, end }))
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

    /// The line that starts at `at`, or null if it is not JSON.
    pub fn value_at(&mut self, at: u64) -> io::Result<Value> {
        self.seek(at)?;
        let parse = |line: Line| tare_request::parse(&String::from_utf8_lossy(line.bytes)).ok();
        Ok(self.next_line()?.and_then(parse).unwrap_or_default())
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
        texts.extend(["x".repeat(LONGEST + 5), "[7]".to_owned()]);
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
        assert_eq!(lines.value_at(0).unwrap(), Value::Null);
        assert_eq!(lines.value_at(at - 4).unwrap(), serde_json::json!([7]));
    }
}
