//! The one parser of a transcript's line.
//!
//! Most of a transcript is long strings that we never read, such as a client's own copy of each
//! result. So this only notes where each value stands, and decodes a string when it is asked for.
//! That takes a third of the time in which `serde_json` or `simd-json` get to the end of a line.

use std::cell::OnceCell;
use std::ops::Range;

use memchr::memchr;
use serde_json::Value;

/// A line past either limit is not read, so that none can use up the memory or the stack.
const MOST_VALUES: usize = 1 << 20;
const DEEPEST: usize = 500;
/// Strings are searched this many bytes at a time.
const BLOCK: usize = 32;

/// A value in a line. One that is missing has no members and no text, so look-ups can be chained.
#[derive(Clone, Copy, Default)]
pub struct Json<'a> {
    line: &'a str,
    /// Its own, and then those of all that is inside it.
    places: &'a [Place],
}

/// Where one value stands in its line.
pub struct Place {
    /// Its key without the quotes, if it is in an object.
    key: Range<u32>,
    value: Range<u32>,
    /// How many values it is made of, itself included.
    size: u32,
    decoded: OnceCell<Vec<u8>>,
}

impl<'a> Json<'a> {
    /// `None` unless `line` is one object. `places` is room to work in.
    pub fn parse(line: &'a str, places: &'a mut Vec<Place>) -> Option<Self> {
        // A crash leaves zeros in place of what was lost, which may have been several lines.
        if !line.starts_with('{') || memchr(0, line.as_bytes()).is_some() {
            return None;
        }
        places.clear();
        let mut parser = Parser { line: line.as_bytes(), at: 0, places };
        parser.value(0..0, 0)?;
        (parser.at == line.len()).then_some(Self { line, places })
    }

    /// The member of an object.
    #[inline(always)]
    pub fn get(self, key: &str) -> Self {
        // As a loop in its caller, this compares a known number of bytes, which needs no call.
        for member in self.inside() {
            let Range { start, end } = member.places[0].key;
            if self.line.as_bytes().get(start as usize..end as usize) == Some(key.as_bytes()) {
                return member;
            }
        }
        Self::default()
    }

    /// The member of an object, if it is a string.
    #[inline(always)]
    pub fn text_of(self, key: &str) -> Option<&'a str> {
        self.get(key).text()
    }

    /// The keys and the members of an object.
    pub fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.inside().map(|it| (it.part(&it.places[0].key), it))
    }

    /// The members of a list. A lone value is a list of one, and null a list of none.
    pub fn all(self) -> impl Iterator<Item = Self> {
        let rest = self.places.get(usize::from(self.is_list())..).filter(|_| self.exists());
        Self::each_in(self.line, rest.unwrap_or_default())
    }

    /// The strings that it is or holds.
    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        self.all().filter_map(Self::text)
    }

    /// The string, if it is one.
    pub fn text(self) -> Option<&'a str> {
        let inside = self.source().strip_prefix('"')?.strip_suffix('"')?;
        if memchr(b'\\', inside.as_bytes()).is_none() {
            return Some(inside);
        }
        simdutf8::basic::from_utf8(self.places[0].decoded.get_or_init(|| decode(inside.as_bytes())))
            .ok()
    }

    /// The text of a block of a message, which is a string or has one as `text`.
    pub fn block_text(self) -> Option<&'a str> {
        self.text().or_else(|| self.text_of("text"))
    }

    /// The number, if it is a whole one that is not negative.
    pub fn number(self) -> Option<u64> {
        // JavaScript has one type of number, so `40.0` is as good a count as `40`.
        self.source().strip_suffix(".0").unwrap_or(self.source()).parse().ok()
    }

    /// A count of one request's tokens, or 0 if it is missing. `None` if it is no such count. None
    /// comes near the limit, and so no sum of them can overflow.
    pub fn tokens(self) -> Option<u64> {
        if self.exists() { self.number().filter(|it| *it <= u32::MAX.into()) } else { Some(0) }
    }

    /// Whether it is there, and is not null.
    pub fn exists(self) -> bool {
        !matches!(self.source(), "" | "null")
    }

    /// Whether it is `true`.
    pub fn is_true(self) -> bool {
        self.source() == "true"
    }

    /// Whether it is a list.
    pub fn is_list(self) -> bool {
        self.source().starts_with('[')
    }

    /// Itself, if it is an object.
    pub fn object(self) -> Option<Self> {
        self.source().starts_with('{').then_some(self)
    }

    /// As it is written in the line.
    #[inline]
    pub fn source(self) -> &'a str {
        self.places.first().map_or("", |place| self.part(&place.value))
    }

    /// A copy that outlives the line. It is null if it is past the limits of a request.
    pub fn value(self) -> Value {
        tare_request::parse(self.source()).unwrap_or_default()
    }

    #[inline]
    fn part(self, range: &Range<u32>) -> &'a str {
        &self.line[range.start as usize..range.end as usize]
    }

    #[inline]
    fn inside(self) -> impl Iterator<Item = Self> {
        Self::each_in(self.line, self.places.get(1..).unwrap_or_default())
    }

    #[inline]
    fn each_in(line: &'a str, mut rest: &'a [Place]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let size = rest.first()?.size as usize;
            Some(Self { line, places: rest.split_off(..size)? })
        })
    }
}

struct Parser<'p> {
    line: &'p [u8],
    at: usize,
    places: &'p mut Vec<Place>,
}

impl Parser<'_> {
    fn value(&mut self, key: Range<u32>, depth: usize) -> Option<()> {
        let (first, index) = (self.next_byte()?, self.places.len());
        let start = self.at - 1;
        (index < MOST_VALUES && depth < DEEPEST).then_some(())?;
        self.places.push(Place { key, value: 0..0, size: 0, decoded: OnceCell::new() });
        match first {
            b'"' => self.end_string()?,
            b'{' => self.end_members(b'}', depth)?,
            b'[' => self.end_members(b']', depth)?,
            _ => {
                let is_of_word = |it: &&u8| it.is_ascii_alphanumeric() || b"+-.".contains(it);
                self.at += self.line[self.at..].iter().take_while(is_of_word).count();
                let word = &self.line[start..self.at];
                matches!(word, b"true" | b"false" | b"null" | [b'-' | b'0'..=b'9', ..])
                    .then_some(())?
            }
        }
        let size = (self.places.len() - index) as u32;
        let place = &mut self.places[index];
        (place.value, place.size) = (start as u32..self.at as u32, size);
        Some(())
    }

    fn end_members(&mut self, close: u8, depth: usize) -> Option<()> {
        if self.next_byte()? == close {
            return Some(());
        }
        self.at -= 1;
        loop {
            let key = if close == b'}' { self.key()? } else { 0..0 };
            self.value(key, depth + 1)?;
            match self.next_byte()? {
                b',' => {}
                other => return (other == close).then_some(()),
            }
        }
    }

    fn key(&mut self) -> Option<Range<u32>> {
        self.next_byte().filter(|it| *it == b'"')?;
        let start = self.at as u32;
        self.end_string()?;
        let key = start..self.at as u32 - 1;
        (self.next_byte()? == b':').then_some(key)
    }

    #[inline(always)]
    fn end_string(&mut self) -> Option<()> {
        loop {
            let end = quote_from(self.line, self.at)?;
            self.at = end + 1;
            if self.line[..end].iter().rev().take_while(|it| **it == b'\\').count() % 2 == 0 {
                return Some(());
            }
        }
    }

    /// Takes the next byte that is not white space.
    #[inline(always)]
    fn next_byte(&mut self) -> Option<u8> {
        loop {
            let byte = *self.line.get(self.at)?;
            self.at += 1;
            if !byte.is_ascii_whitespace() {
                return Some(byte);
            }
        }
    }
}

/// The next quote from `at` on, which is at least 2. Those that are plainly escaped are passed over.
#[inline(always)]
fn quote_from(line: &[u8], mut at: usize) -> Option<usize> {
    while let Some(near) = line[at - 2..].first_chunk::<{ 2 + BLOCK }>() {
        let found = first_where(|it| {
            (near[it + 2] == b'"') & ((near[it + 1] != b'\\') | (near[it] == b'\\'))
        });
        if found < BLOCK {
            return Some(at + found);
        }
        at += BLOCK;
    }
    Some(at + memchr(b'"', &line[at..])?)
}

/// The first place in a block that passes the test, or else its length. All are tested, so that the
/// compiler can vectorise it. Quotes and escapes are too near each other for `memchr` to pay off.
#[inline(always)]
fn first_where(test: impl Fn(usize) -> bool) -> usize {
    let mut passed = [0; BLOCK];
    for (at, passed) in passed.iter_mut().enumerate() {
        *passed = u8::from(test(at)).wrapping_neg();
    }
    if passed.iter().fold(0, |any, it| any | it) == 0 {
        return BLOCK;
    }
    let zeros = |half: &[u8; 16]| u128::from_le_bytes(*half).trailing_zeros() as usize / 8;
    let [low, high] = [0, 1].map(|half| zeros(&passed.as_chunks().0[half]));
    if low < 16 { low } else { 16 + high }
}

/// The text between a string's quotes. A client that cuts a text short may leave half of a
/// character, which becomes U+FFFD.
fn decode(mut rest: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(rest.len());
    loop {
        // Copying a whole block and taking some back is quicker than copying just enough.
        let before = text.len();
        let plain = if let Some(block) = rest.first_chunk::<BLOCK>() {
            text.extend_from_slice(block);
            first_where(|at| block[at] == b'\\')
        } else {
            text.extend_from_slice(rest);
            memchr(b'\\', rest).unwrap_or(rest.len())
        };
        text.truncate(before + plain);
        rest = &rest[plain..];
        match rest {
            [] | [b'\\'] => return text,
            [b'\\', b'u', ..] if unit(rest).is_some() => {
                let units = std::iter::from_fn(|| unit(rest).inspect(|_| rest = &rest[6..]));
                for character in char::decode_utf16(units) {
                    text.extend(character.unwrap_or('\u{FFFD}').encode_utf8(&mut [0; 4]).bytes());
                }
            }
            [b'\\', letter, after @ ..] => {
                text.push(ESCAPED[usize::from(*letter)]);
                rest = after;
            }
            _ => {}
        }
    }
}

/// What each byte stands for after a backslash.
const ESCAPED: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = match byte as u8 {
            b'n' => b'\n',
            b't' => b'\t',
            b'r' => b'\r',
            b'b' => 8,
            b'f' => 12,
            itself => itself,
        };
        byte += 1;
    }
    table
};

/// The UTF-16 unit whose escape a text starts with.
fn unit(text: &[u8]) -> Option<u16> {
    u16::from_str_radix(str::from_utf8(text.strip_prefix(br"\u")?.get(..4)?).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rebuilt(json: Json) -> Value {
        match json.text() {
            Some(text) => text.into(),
            None if json.is_list() => json.all().map(rebuilt).collect(),
            None if json.object().is_some() => {
                json.members().map(|(key, it)| (key, rebuilt(it))).collect()
            }
            None => json.value(),
        }
    }

    #[test]
    fn a_line_reads_as_with_serde_json_and_no_part_of_it_passes_for_a_whole() {
        let (mut random, mut places) = (fastrand::Rng::with_seed(1), Vec::new());
        for _ in 0..300 {
            let mut text = || {
                String::from_iter((0..40).filter_map(|_| {
                    random.choice(Vec::from_iter(
                        "a\\\"\n\t\u{8}\u{c}\r\0{,:é😀uxyz0123456789 ".chars(),
                    ))
                }))
            };
            let value =
                json!({"a": [text(), {"b": text(), "c": []}, null, -1.5e30], "d": {}, "e": true});
            for line in [value.to_string(), format!("{value:#}").replace('😀', r"\ud83d\ude00")] {
                assert_eq!(rebuilt(Json::parse(&line, &mut places).unwrap()), value);
                let start = &line[..line.floor_char_boundary(random.usize(1..line.len()))];
                assert!(Json::parse(start, &mut places).is_none());
                assert!(Json::parse(&[start, &line].concat(), &mut places).is_none());
            }
        }
        let half = Json::parse(r#"{"a":"x\ud83d\n","b":40.0}"#, &mut places).unwrap();
        assert_eq!(half.text_of("a"), Some("x\u{FFFD}\n"));
        assert_eq!(half.get("b").tokens(), Some(40));
        assert!(Json::parse("{\"a\":\"x\0\0y\"}", &mut places).is_none());
    }
}
