//! What could not be measured, why a figure is a range, and what would settle either.

use serde::{Deserialize, Serialize};
use tare_cli::wording::shell_word;
use tare_stream::{Basis, Item, ItemKind, Load, Server, Status, Unit, Warning, word};

use crate::{PLUGIN, Row, describe, hook_subject, is_unrun_hook};

/// A cost that is missing from the stream, so that a sum is only a lower bound: a floor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gap {
    /// The server that it lies within, if that is known.
    pub server: Option<String>,
    pub why: String,
    /// What would settle it, unless `why` says so already.
    pub settle: Option<String>,
    /// Set if it can be told that what is missing has not changed.
    pub unchanging: Option<Identity>,
}

/// Names something that was not measured, as it stood.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub subject: String,
    pub fingerprint: String,
}

impl Identity {
    pub fn of(warning: &Warning) -> Option<Self> {
        Some(Self { subject: warning.subject.clone()?, fingerprint: warning.fingerprint.clone()? })
    }
}

impl Gap {
    pub fn new(why: String, settle: impl Into<String>) -> Self {
        Self { settle: Some(settle.into()), ..Self::said(why) }
    }

    /// A gap whose `why` says what to do as well.
    pub fn said(why: String) -> Self {
        Self { server: None, why, settle: None, unchanging: None }
    }

    pub fn of_server(server: &Server) -> Self {
        let reason = server.reason.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        let status = word(&server.status);
        let why = format!("server {} was not measured ({status}{reason})", server.name);
        let name = shell_word(&server.name);
        let repair = match server.status {
            Status::Unapproved => "give --trust".to_owned(),
            Status::AuthRequired => format!("sign in with --login {name}"),
            _ => format!("repair it, give its saved list with --stand-in {name}=FILE"),
        };
        let settle = format!("{repair}, or {}", how_to_allow(&server.name));
        Self { server: Some(server.name.clone()), ..Self::new(why, settle) }
    }

    /// A warning names the server that it is about, but may stand for more that is missing.
    pub fn of_warning(warning: &Warning) -> Self {
        let allow = warning.subject.as_deref().map(how_to_allow);
        let ways = Vec::from_iter(warning.settle.iter().cloned().chain(allow));
        // Our messages give what to do after a semicolon.
        let is_bare = warning.path.is_some() && !warning.message.contains("; ");
        let settle = match ways.is_empty() {
            true => is_bare.then(|| "repair that file, or remove it".to_owned()),
            false => Some(ways.join(", or ")),
        };
        Self { settle, unchanging: Identity::of(warning), ..Self::said(warning.message.clone()) }
    }

    /// Set for what no size can be found for: a plugin that is not on this machine or that runs code
    /// in the client, and an imported file that git ignores.
    pub fn unbounded(&self) -> Option<&Identity> {
        let is_such = |it: &&Identity| {
            [PLUGIN, "mod:", "ignored:"].iter().any(|start| it.subject.starts_with(start))
        };
        self.unchanging.as_ref().filter(is_such)
    }

    /// What tells one gap from another.
    pub fn name(&self) -> &String {
        self.server.as_ref().or(self.unchanging.as_ref().map(|it| &it.subject)).unwrap_or(&self.why)
    }

    /// What is missing, and what to do about it.
    pub fn sentence(&self) -> String {
        let settle = self.settle.as_ref().map(|settle| format!("; {settle}"));
        format!("{}{}", self.why, settle.unwrap_or_default())
    }
}

/// The words that offer an allowance for what has this name.
pub fn how_to_allow(name: &str) -> String {
    format!("give its size with --allow {}=N", shell_word(name))
}

/// The cause of a row's range.
#[derive(Clone, Copy)]
pub enum Uncertainty<'a> {
    HookNotRun(&'a Item),
    /// A part of its text is not in the stream, as when a secret was taken out.
    TextUnseen(&'a Item),
    /// It is not known whether it is deferred.
    Deferral,
    /// It was counted without the vocabulary.
    Estimate,
    /// It is a part of the client's own load that was recorded for another release or model.
    NotOnRecord,
    /// It is a part of the client's own load that differs from run to run.
    Varies(&'a Item),
    /// The API turns it into a text that we can rebuild only nearly.
    Rendering,
    /// What the API adds for this model, or how it counts, is not on record.
    Billing,
}

impl<'a> Uncertainty<'a> {
    /// `None` for a row that is exact.
    pub fn of(row: &Row<'a>, unit: Unit) -> Option<Self> {
        row.costs.per_request.range().or(row.costs.fully_loaded.range())?;
        Some(match row.item().filter(|_| row.load != Load::Unknown) {
            None => Self::Deferral,
            Some(item) if is_unrun_hook(item) => Self::HookNotRun(item),
            Some(item) if item.unseen_chars.is_some() => Self::TextUnseen(item),
            Some(item) if is_estimate(item, unit) => Self::Estimate,
            Some(item) if item.kind != ItemKind::Builtin => Self::Rendering,
            Some(item) if item.basis == Some(Basis::Inferred) => Self::NotOnRecord,
            Some(item) => Self::Varies(item),
        })
    }

    /// Whether two counts of one item are off in the same direction, so that it cancels out when
    /// they are compared.
    pub fn is_systematic(self) -> bool {
        matches!(self, Self::NotOnRecord | Self::Varies(_) | Self::Rendering)
    }

    /// The cause in words.
    pub fn cause(self) -> String {
        match self {
            Self::HookNotRun(hook) => format!("the {} was not run", describe(hook)),
            Self::TextUnseen(item) => {
                format!("a part of {} may be a secret, so only its length is known", describe(item))
            }
            Self::Deferral => "it cannot be told whether tools are deferred".to_owned(),
            Self::Estimate => "the counts are estimates".to_owned(),
            Self::NotOnRecord => {
                "the client's own load is on record only for another release or model".to_owned()
            }
            Self::Varies(item) => format!("the client's {} differs from run to run", item.name),
            Self::Rendering => "what the API makes of a tool is known only nearly".to_owned(),
            Self::Billing => "how the API bills this model is not on record".to_owned(),
        }
    }

    /// The cause, and what would settle a check that it leaves open.
    pub fn sentence(self) -> String {
        const RAISE: &str = "raise the limit to the higher figure";
        let settle = match self {
            Self::HookNotRun(hook) => {
                format!("give --run-hooks, or {}", how_to_allow(&hook_subject(hook)))
            }
            Self::Deferral => format!("ask the client with --ask, or {RAISE}"),
            Self::Estimate => "get Claude's vocabulary with context-tare --fetch-vocab".to_owned(),
            Self::NotOnRecord | Self::Varies(_) => {
                format!("measure a real request with --probe, or {RAISE}")
            }
            Self::TextUnseen(_) | Self::Rendering | Self::Billing => RAISE.to_owned(),
        };
        format!("{}; {settle}", self.cause())
    }
}

pub fn is_estimate(item: &Item, unit: Unit) -> bool {
    item.methods.get(unit.name()).is_some_and(|method| method.starts_with("estimate"))
}
