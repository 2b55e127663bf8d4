//! Reads JSON whose fields have no fixed type, in one pass and without copying what is skipped.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Damaged;

/// A field that is a text on one sort of line, an object on another, and a list on a third.
#[derive(Default)]
pub enum Loose<'a, T = IgnoredAny> {
    /// A string.
    Text(Cow<'a, str>),
    /// An object.
    One(Box<T>),
    /// A list.
    Many(Vec<Self>),
    /// Anything else.
    #[default]
    Other,
}

impl<T> Loose<'_, T> {
    /// The string, if it is one.
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The object, if it is one.
    pub fn one(&self) -> Option<&T> {
        if let Self::One(one) = self { Some(one) } else { None }
    }

    /// The members of a list. A lone text or object is a list of one.
    pub fn all(&self) -> &[Self] {
        match self {
            Self::Many(all) => all,
            Self::Other => &[],
            one => std::slice::from_ref(one),
        }
    }

    /// The strings that it is or holds.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.all().iter().filter_map(Self::text)
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Loose<'a, T> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(Any(PhantomData))
    }
}

struct Any<'a, T>(PhantomData<Loose<'a, T>>);

macro_rules! skip {
    ($($method:ident $($value:ty)?),*) => {
        $(fn $method<E>(self $(, _: $value)?) -> Result<Self::Value, E> { Ok(Loose::Other) })*
    };
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Visitor<'de> for Any<'a, T> {
    type Value = Loose<'a, T>;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("JSON")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Loose::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Loose::Text(text.to_owned().into()))
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Self::Value, M::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(|one| Loose::One(Box::new(one)))
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut list: S) -> Result<Self::Value, S::Error> {
        let mut all = Vec::new();
        while let Some(member) = list.next_element()? {
            all.extend(Some(member).filter(|it| !matches!(it, Loose::Other)));
        }
        Ok(Loose::Many(all))
    }

    skip!(visit_unit, visit_bool bool, visit_u64 u64, visit_i64 i64, visit_f64 f64);
}

/// Reads a line. A client that cuts a text short may leave half a character, which JavaScript
/// accepts and `serde_json` does not. Such a line is mended into `spare`, and read from there.
pub fn parse<'a, T: Deserialize<'a>>(line: &'a [u8], spare: &'a mut String) -> Result<T, Damaged> {
    if !line.starts_with(b"{") {
        return Err(Damaged);
    }
    serde_json::from_slice(line).or_else(|_| {
        *spare = tare_request::parse(&String::from_utf8_lossy(line)).or(Err(Damaged))?.to_string();
        serde_json::from_str(spare).or(Err(Damaged))
    })
}
