//! One server, and the client in whose name it is asked.

use std::path::PathBuf;

use serde_json::{Value, json};
use tare_setup::{Handshake, Launch, Network, Setup, StatedVersion};

/// All that a server's answer may depend on. Equal inquiries share one answer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Inquiry {
    pub launch: Launch,
    pub handshake: &'static Handshake,
    client_name: String,
    client_version: String,
    /// The project's folder, which is the answer to `roots/list`.
    pub root: PathBuf,
    pub network: Network,
}

impl Inquiry {
    /// How the client of `setup` would ask the server that it calls `server`.
    pub fn new(setup: &dyn Setup, server: &str, launch: &Launch) -> Self {
        let cx = setup.context();
        let handshake = &cx.client.handshake;
        let version = match handshake.version {
            StatedVersion::OfRelease(on_record) => cx.version.as_deref().unwrap_or(on_record),
            StatedVersion::Fixed(version) => version,
        };
        Self {
            launch: launch.clone(),
            handshake,
            client_name: handshake.name.replace("{server}", server),
            client_version: version.to_owned(),
            root: cx.project.clone(),
            network: match launch {
                Launch::Remote(_) => setup.network(),
                Launch::Stdio(_) => Network::default(),
            },
        }
    }

    /// The same inquiry from any project. It has the same answer, unless the server asks which.
    pub fn without_root(&self) -> Self {
        Self { root: PathBuf::new(), ..self.clone() }
    }

    /// What the client says of itself.
    pub fn client_info(&self) -> Value {
        let mut info = json!({"name": self.client_name, "version": self.client_version});
        if let Some(title) = self.handshake.title {
            info["title"] = title.into();
        }
        info
    }
}
