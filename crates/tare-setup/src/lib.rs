//! The parts from which a client is described. It cannot see the list of clients.
//!
//! There are three roles. A [`Client`] is a table of the data that holds for one client anywhere. A
//! [`Context`] has the folders, variables and model of one run. Opening a client in a context reads
//! its settings, once, and gives a [`Setup`], which has its behaviour. Filters ask the `Setup` for
//! [`ServerEntry`]s, items and a posture, and then take the warnings that have gathered in its
//! context.
//!
//! Clients are built from [`files`] (guarded reading, and settings laid over each other),
//! [`servers`] (entries, variables and tools) and [`listing`] (agents, skills and instruction
//! files). [`request`] obtains what a client really sent, and has it cut into the same items.
//! [`own_load`] has the recorded sizes of a client's own prompt and tools, [`usage`] the evidence
//! of what is used, and [`levers`] the files in which settings cut the load.

pub mod client;
pub mod context;
pub mod deferral;
pub mod files;
pub mod hook;
pub mod installed;
pub mod levers;
pub mod listing;
pub mod own_load;
pub mod question;
pub mod release;
pub mod request;
pub mod servers;
pub mod setup;
pub mod transcript;
pub mod usage;

pub use client::{Client, Location, Readers, ServerFormat};
pub use context::Context;
pub use deferral::{Cap, Placement, posture};
pub use hook::{Hook, HookLaunch, HookOutput, HookPermit};
pub use installed::Installation;
pub use levers::{Levers, settings_files};
pub use own_load::{Offered, OwnRules};
pub use question::{Answer, AnsweredTool, Askable};
pub use release::{Claim, Dated, Version};
pub use request::probe::Probe;
pub use servers::entry::{
    Disposition, HeadersHelper, Launch, OauthApp, Program, Remote, ServerEntry, Transport,
};
pub use servers::handshake::{Handshake, Paging, StatedVersion};
pub use servers::network::{Network, Variable, host_of};
pub use servers::policy::{ToolKeys, ToolPolicy};
pub use servers::present::{Served, ServedTool};
pub use setup::{ChosenModel, Config, Lists, Opened, Servers, Setup};
pub use usage::{Day, Evidence, Period};
