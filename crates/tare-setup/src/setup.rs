//! One client on one machine, and the questions that filters ask of it.

use std::path::Path;

use serde_json::Value;
use tare_stream::{Basis, Item, Mode, Need, Posture, Usage};

use crate::files::{ClientFile, Layer, Settings, Trust, read_each};
use crate::listing::Listing;
use crate::servers::{Draft, server_files};
use crate::{
    Askable, Context, Hook, HookLaunch, HookOutput, HookPermit, Network, OwnRules, Period,
    Placement, Probe, Served, ServerEntry, posture,
};

/// What one client does on one machine.
///
/// It is a trait for each of a client's usual files: `config`, `servers`, `listing`, `own` and
/// `probe`. Each method works from the client's table unless the client overrides it. None starts a
/// process or writes a file. Warnings gather in the context: see [`Context::take_warnings`].
pub trait Setup: Config + Servers + Lists + OwnRules + Probe {}

impl<T: Config + Servers + Lists + OwnRules + Probe> Setup for T {}

/// The model that a client would use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChosenModel {
    /// Its id, with any alias resolved.
    pub id: Option<String>,
    /// Its window, in tokens.
    pub context_window: Option<u64>,
}

/// What every client holds once it is opened. [`opened!`](crate::opened) writes such a type.
pub trait Opened {
    /// Reads the client's settings.
    fn open(cx: Context) -> Self
    where
        Self: Sized;

    /// The folders, variables and model that its rules are applied to.
    fn context(&self) -> &Context;

    /// The same, so that the model can be filled in once the settings have named it.
    fn context_mut(&mut self) -> &mut Context;

    /// Its configuration files.
    fn settings(&self) -> &Settings;
}

/// Declares a client's type: `cx`, `settings` and any further fields, which start at their defaults.
#[macro_export]
macro_rules! opened {
    ($name:ident $({ $($(#[$doc:meta])* $field:ident: $type:ty),* $(,)? })?) => {
        pub struct $name {
            cx: $crate::Context,
            settings: $crate::files::Settings,
            $($($(#[$doc])* $field: $type,)*)?
        }

        impl $crate::Opened for $name {
            fn open(cx: $crate::Context) -> Self {
                let settings = Default::default();
                let mut setup = Self { cx, settings, $($($field: Default::default(),)*)? };
                setup.settings = $crate::Config::read_settings(&mut setup);
                setup
            }

            fn context(&self) -> &$crate::Context {
                &self.cx
            }

            fn context_mut(&mut self) -> &mut $crate::Context {
                &mut self.cx
            }

            fn settings(&self) -> &$crate::files::Settings {
                &self.settings
            }
        }
    };
}

/// Its settings, its trust in the project, and its model.
pub trait Config: Opened {
    /// Its files of settings, the weakest first. A fault in one leaves the client's defaults.
    /// `_own` has the user's and the organisation's settings, or nothing while those are read.
    fn layers(&self, _own: &Settings) -> Vec<Layer> {
        let cx = self.context();
        let read = |file: ClientFile| {
            let json = file.reach.json(&file.path).ok(cx)?;
            Some(Layer::new(file, json.object.into()))
        };
        read_each(cx.client.settings.iter().flat_map(|at| at.files(cx)), read)
    }

    /// What it has on record about the project, given the user's and the organisation's settings.
    fn trust_on_record(&self, _own: &Settings) -> Trust {
        Trust::NotAsked
    }

    /// Reads its settings, as it is opened. Trust is settled first, since it decides which files
    /// apply, and neither the project nor a file of `--try` may give it.
    fn read_settings(&mut self) -> Settings {
        let (layers, _) = self.context().catching_warnings(|| self.layers(&Settings::default()));
        let own = layers.into_iter().filter(|layer| !layer.is_in_repository()).collect();
        self.context_mut().recorded_trust = self.trust_on_record(&own);
        Settings::applying(self.context(), self.layers(&own))
    }

    /// Fails if the command line names something that the set-up does not have.
    fn check(&self) -> anyhow::Result<()> {
        Ok(())
    }

    /// Whether the user has told the client to trust the project. `--trust` plays no part.
    fn has_recorded_trust(&self) -> bool {
        self.context().recorded_trust == Trust::Given
    }

    /// The model that its settings or variables name.
    fn configured_model(&self) -> Option<String> {
        None
    }

    /// The window of a model, or of its default one, in tokens.
    fn window(&self, _model: Option<&str>) -> Option<u64> {
        None
    }

    /// The model that it would use, given what `--model` asked for.
    fn model(&self, asked: Option<&str>) -> ChosenModel {
        let id = asked.map(str::to_owned).or_else(|| self.configured_model());
        ChosenModel { context_window: self.window(id.as_deref()), id }
    }
}

/// Its MCP servers, and how it sends their tools.
pub trait Servers: Opened {
    /// Brings a server's entry into the usual shape, and rules on it.
    fn adapt(&self, _draft: &mut Draft) {}

    /// The key of a server's entry for which it ignores the whole file, if there is one.
    fn spoiling_key(&self, _entry: &Value) -> Option<&'static str> {
        None
    }

    /// Its servers once precedence is applied, one for each name, in a stable order.
    fn servers(&self) -> Vec<ServerEntry> {
        server_files::all(self)
    }

    /// The servers in one file that the user named, and has thereby approved.
    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        server_files::named(self, file)
    }

    /// The proxy and the certificates with which it reaches remote servers.
    fn network(&self) -> Network {
        Network::of_shell(self.context())
    }

    /// What a server serves, as this client would send it: an item for each tool, the dropped ones
    /// as `excluded`, then one for any instructions. Servers are given in the order of their
    /// entries and may be remembered, since a name can clash across them.
    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        served.as_served(self.context(), entry, str::to_owned)
    }

    /// Whether it defers tools, and why.
    fn deferral(&self) -> Posture {
        let cx = self.context();
        let title = cx.client.title;
        let reason =
            format!("no deferral on record for {title}, so its tools are counted as loaded");
        posture(cx, Mode::NoDeferralOnRecord, Basis::NoRecord, reason)
    }

    /// [`Self::deferral`], with a warning for each fault in the settings. With `_strict`, only what
    /// is plainly stated is claimed.
    fn posture(&self, _strict: bool) -> Posture {
        let cx = self.context();
        // Where the settings share a file with the servers, that file's faults are told there.
        if !cx.client.holds_other_settings {
            cx.warn_of_settings();
        }
        self.deferral()
    }

    /// Says when an item that is not yet excluded is paid for. Its `text` may have been dropped.
    fn place(&self, posture: &Posture, item: &Item) -> Placement {
        Placement::by_mode(posture.mode, item)
    }

    /// How to ask the client itself, if it can be asked.
    fn askable(&self) -> Option<&dyn Askable> {
        None
    }
}

/// The user's instruction files, agents, skills and hooks, and how they are used.
pub trait Lists: Opened {
    /// Adds its instruction files, agents and skills.
    fn list(&self, _listing: &mut Listing) {}

    /// Its agents, skills and instruction files, the excluded ones too, in a stable order.
    fn listing(&self) -> Vec<Item> {
        let mut listing = Listing::new(self.context());
        self.list(&mut listing);
        listing.items
    }

    /// Its hooks that can add text to the request. With a `_permit`, each says how to start it.
    fn hooks(&self, _permit: Option<&HookPermit>) -> Vec<Hook> {
        Vec::new()
    }

    /// Gives a hook's item the text that the client would send of its output, or says why that
    /// cannot be told. `_earlier` are the items of the hooks before it.
    fn take_hook_output(
        &self,
        _item: &mut Item,
        _run: (&HookLaunch, &HookOutput),
        _earlier: &[Item],
    ) -> Result<(), &'static str> {
        Err("it is not known what the client does with its output")
    }

    /// How often its tools, agents and skills were used, by its own transcripts.
    fn usage(&self, _period: Period) -> Vec<Usage> {
        let cx = self.context();
        cx.remark(format!("the transcripts of {} are not read", cx.client.title));
        Vec::new()
    }

    /// What the used items among `_items`, and those that the user has `_kept`, depend on.
    fn needs(&self, _items: &[Item], _usage: &[Usage], _kept: &[Need]) -> Vec<Need> {
        Vec::new()
    }

    /// Whether a folder of `--plugin-dir` takes the place of a plugin that the settings enable.
    fn has_plugin_in_place_of_enabled(&self) -> bool {
        false
    }
}
