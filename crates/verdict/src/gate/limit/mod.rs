//! A ceiling on some part of a client's load.

mod ceiling;
pub mod reading;

use std::collections::BTreeMap;

use globset::{Glob, GlobMatcher};
use serde::{Deserialize, Deserializer, Serialize, de};
use tare_ledger::{Size, Which, WholeNumber, label_of};
use tare_stream::{Item, ItemKind, Unit};

use crate::gate::Level;

/// What a limit holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    #[serde(alias = "per-request")]
    PerRequest,
    #[default]
    #[serde(alias = "fully-loaded")]
    FullyLoaded,
    /// The user's items, the client's own and what the API adds.
    #[serde(alias = "whole-request")]
    WholeRequest,
    /// What loads later, such as a skill's body.
    #[serde(alias = "on-use")]
    OnUse,
    /// What each request carries of the user's, and the files that load by themselves.
    Automatic,
    /// A server's list of tools as it serves it, whatever a client makes of it.
    Served,
    /// The number of tools.
    Tools,
}

/// What a limit holds one at a time, instead of their sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Each {
    Item,
    Server,
}

/// A name, in which `*` and `?` are wildcards.
#[derive(Clone, Debug)]
pub struct Pattern(GlobMatcher);

impl Pattern {
    pub fn text(&self) -> &str {
        self.0.glob().glob()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.text() == name || self.0.is_match(name)
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let glob = Glob::new(&String::deserialize(deserializer)?);
        Ok(Self(glob.map_err(|error| de::Error::custom(error.kind()))?.compile_matcher()))
    }
}

/// Names that have a ceiling of their own, or none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exceptions(pub BTreeMap<String, Option<u64>>);

impl<'de> Deserialize<'de> for Exceptions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a list of names, or a table of names and limits")]
        enum Written {
            Exempt(Vec<String>),
            Held(BTreeMap<String, WholeNumber>),
        }

        Ok(Self(match Written::deserialize(deserializer)? {
            Written::Exempt(names) => names.into_iter().map(|name| (name, None)).collect(),
            Written::Held(held) => {
                held.into_iter().map(|(name, max)| (name, Some(max.0))).collect()
            }
        }))
    }
}

/// A `[limit.NAME]` of a budget, or a flag such as `--max`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    /// A percentage is of the window.
    pub max: Size,
    #[serde(default)]
    pub measure: Measure,
    pub unit: Option<Unit>,
    #[serde(default)]
    pub level: Level,
    pub client: Option<String>,
    pub kind: Option<ItemKind>,
    pub server: Option<Pattern>,
    pub item: Option<Pattern>,
    pub each: Option<Each>,
    #[serde(default)]
    pub except: Exceptions,
}

impl Limit {
    /// A limit on a whole total of every client.
    pub fn on(measure: Measure, max: Size, unit: Option<Unit>) -> Self {
        Self {
            max,
            measure,
            unit,
            level: Level::Fail,
            client: None,
            kind: None,
            server: None,
            item: None,
            each: None,
            except: Exceptions::default(),
        }
    }

    /// Its unit, given the one that holds where it names none.
    pub fn unit_or(&self, usual: Unit) -> Unit {
        match self.unit.unwrap_or(usual) {
            // No model is sent a list as it was served, so it has no count in Claude's form.
            Unit::Claude if self.measure == Measure::Served => Unit::O200k,
            unit => unit,
        }
    }

    /// Why its keys make no sense together, if they do not.
    pub fn fault(&self) -> Option<&'static str> {
        let is_about_items =
            self.kind.is_some() || self.item.is_some() || self.each == Some(Each::Item);
        Some(match self.measure {
            _ if self.each.is_none() && !self.except.0.is_empty() => {
                "`except` needs `each`; add each = \"item\" or \"server\""
            }
            _ if self.kind == Some(ItemKind::Message) => "the conversation cannot have a limit",
            Measure::WholeRequest if !self.is_on_a_total() => {
                "`whole_request` is everything, so it takes no `kind`, `server`, `item` or `each`"
            }
            Measure::Served if is_about_items => {
                "`served` is about whole servers, so it takes no `kind`, `item` or each = \"item\""
            }
            Measure::Served if self.unit == Some(Unit::Claude) => {
                "`served` has no count in `claude`; use o200k"
            }
            Measure::Tools if matches!(self.max, Size::Percent(_)) => {
                "a limit on `tools` is a number, not a percentage"
            }
            Measure::Tools if self.each == Some(Each::Item) => {
                "`tools` cannot be limited for each item; use each = \"server\""
            }
            _ => return None,
        })
    }

    /// Whether it holds the client's own load, alone or with the rest.
    pub fn is_about_own_load(&self) -> bool {
        self.measure == Measure::WholeRequest || self.kind == Some(ItemKind::Builtin)
    }

    /// Whether an item fits its `kind`, `server` and `item`.
    pub fn names(&self, item: &Item) -> bool {
        let (server, label) = (item.server.as_deref(), || label_of(item));
        self.kind.is_none_or(|kind| kind == item.kind) && self.fits(server, &item.name, label)
    }

    /// Whether these names fit its `server` and `item`.
    pub fn fits(&self, server: Option<&str>, name: &str, label: impl FnOnce() -> String) -> bool {
        self.server.as_ref().is_none_or(|wanted| server.is_some_and(|it| wanted.matches(it)))
            && self.item.as_ref().is_none_or(|it| it.matches(name) || it.matches(&label()))
    }

    /// The total that it is, or is a part of.
    fn which(&self) -> Which {
        match self.measure {
            Measure::PerRequest | Measure::Tools => Which::PerRequest,
            Measure::FullyLoaded | Measure::Served => Which::FullyLoaded,
            Measure::WholeRequest => Which::WholeRequest,
            Measure::OnUse => Which::OnUse,
            Measure::Automatic => Which::Automatic,
        }
    }

    /// Whether it holds, in sum, what the user adds to each request.
    pub fn holds_every_request(&self) -> bool {
        self.is_on_a_total() && !matches!(self.measure, Measure::Tools | Measure::OnUse)
    }

    /// Whether nothing narrows it to a part of a total.
    pub fn is_on_a_total(&self) -> bool {
        self.kind.is_none()
            && self.server.is_none()
            && self.item.is_none()
            && self.each.is_none()
            && self.measure != Measure::Served
    }
}
