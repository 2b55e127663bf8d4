//! Reads a `text/event-stream`.

use std::io::{self, BufRead, ErrorKind};
use std::time::Duration;

/// One event that has data.
#[derive(Debug, PartialEq, Eq)]
pub struct Event {
    /// Its type; `message` if it gave none.
    pub name: String,
    /// Its `data` lines, joined by line feeds.
    pub data: Vec<u8>,
}

/// The events of a stream, in bounded memory.
pub struct Events<R> {
    input: R,
    max_bytes: usize,
    at_start: bool,
    /// The last line ended in CR, so an LF that comes next belongs to it.
    after_cr: bool,
    /// The `id` of the last whole event that had one, from which the stream can be resumed.
    pub last_id: Option<String>,
    /// How long the server asks us to wait before resuming.
    pub retry: Option<Duration>,
}

impl<R: BufRead> Events<R> {
    /// A line or an event of more than `max_bytes` is an error of the kind `FileTooLarge`.
    pub fn new(input: R, max_bytes: usize) -> Self {
        Self { input, max_bytes, at_start: true, after_cr: false, last_id: None, retry: None }
    }

    /// The next event, or `None` at the end. An event that the end cuts off is dropped.
    pub fn next_event(&mut self) -> io::Result<Option<Event>> {
        let (mut name, mut data, mut id) = (String::new(), Vec::new(), None);
        while let Some(line) = self.next_line()? {
            if line.is_empty() {
                if let Some(id) = id.take() {
                    self.last_id = Some(id).filter(|id: &String| !id.is_empty());
                }
                let name = std::mem::take(&mut name);
                data.pop();
                if !data.is_empty() {
                    let name = if name.is_empty() { "message".to_owned() } else { name };
                    return Ok(Some(Event { name, data }));
                }
                continue;
            }
            let mut parts = line.splitn(2, |byte| *byte == b':');
            let (field, value) = (parts.next().unwrap_or(&[]), parts.next().unwrap_or(&[]));
            let value = value.strip_prefix(b" ").unwrap_or(value);
            let text = || String::from_utf8_lossy(value).into_owned();
            match field {
                b"data" if data.len() + value.len() > self.max_bytes => {
                    return Err(ErrorKind::FileTooLarge.into());
                }
                b"data" => {
                    data.extend_from_slice(value);
                    data.push(b'\n');
                }
                b"event" => name = text(),
                b"id" if !value.contains(&0) => id = Some(text()),
                b"retry" if value.iter().all(u8::is_ascii_digit) => {
                    self.retry = text().parse().ok().map(Duration::from_millis).or(self.retry);
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// Never looks past a CR, which could mean waiting for bytes that the server has yet to send.
    fn next_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        loop {
            let buffer = match self.input.fill_buf() {
                Ok([]) => return Ok(None),
                Ok(buffer) => buffer,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            if std::mem::take(&mut self.after_cr) && buffer[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\r' | b'\n'));
            let length = end.unwrap_or(buffer.len());
            if line.len() + length > self.max_bytes {
                return Err(ErrorKind::FileTooLarge.into());
            }
            line.extend_from_slice(&buffer[..length]);
            self.after_cr = buffer.get(length) == Some(&b'\r');
            self.input.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                let mark = "\u{feff}".as_bytes();
                if std::mem::take(&mut self.at_start) && line.starts_with(mark) {
                    line.drain(..mark.len());
                }
                return Ok(Some(line));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufReader, Read};

    use super::*;

    fn all(bytes: &[u8], chunk: usize) -> Vec<(String, String)> {
        let mut events = Events::new(BufReader::with_capacity(chunk, bytes), 1000);
        std::iter::from_fn(|| events.next_event().unwrap())
            .map(|event| (event.name, String::from_utf8(event.data).unwrap()))
            .collect()
    }

    #[test]
    fn fields_are_read_as_the_standard_says() {
        let stream = "\u{feff}event: e\ndata:  a\ndata\ndata:b:c\n: note\nodd\n\n\
                      event: lost\ndata:\n\ndata: x\n\ndata: cut off\n";
        let expected = [("e", " a\n\nb:c"), ("message", "x")].map(|(a, b)| (a.into(), b.into()));
        assert_eq!(all(stream.as_bytes(), 64), expected);
    }

    #[test]
    fn only_a_whole_event_moves_the_place_to_resume_from() {
        let mut events = Events::new(&b"id: 1\nretry: 250\ndata:\n\nretry: x\nid: 2\n"[..], 100);
        assert_eq!(events.next_event().unwrap(), None);
        assert_eq!(events.last_id.as_deref(), Some("1"));
        assert_eq!(events.retry, Some(Duration::from_millis(250)));
    }

    #[test]
    fn an_endless_line_or_event_is_refused() {
        let lines = b"data: x\n".repeat(100);
        let inputs: [Box<dyn Read>; 2] = [Box::new(io::repeat(b'x')), Box::new(&lines[..])];
        for input in inputs {
            let error = Events::new(BufReader::new(input), 100).next_event().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::FileTooLarge);
        }
    }

    #[test]
    fn random_events_come_back_whatever_the_line_ends_and_chunks() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let (mut lines, mut expected) = (Vec::new(), Vec::new());
            for _ in 0..random.usize(..4) {
                let name = random.choice(["message", "endpoint"]).unwrap();
                let pieces = ["{", " ", ":", "é", "\n", "data: "];
                let data: String =
                    (0..random.usize(1..8)).filter_map(|_| random.choice(pieces)).collect();
                lines.extend(random.choice([": ping", "id: 7", "", "other"]).map(String::from));
                lines.extend((name != "message").then(|| format!("event:{name}")));
                lines.extend(data.split('\n').map(|line| format!("data: {line}")));
                lines.push(String::new());
                expected.push((name.to_owned(), data));
            }
            let end = random.choice(["\n", "\r\n", "\r"]).unwrap();
            let stream: String = lines.iter().map(|line| format!("{line}{end}")).collect();
            assert_eq!(all(stream.as_bytes(), random.usize(1..9)), expected, "{stream:?}");
        }
    }
}
