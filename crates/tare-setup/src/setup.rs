//! One client on one machine, and the questions that filters ask of it.

use std::path::Path;

use tare_stream::{Item, Need, Posture, Usage};

use crate::files::settings::Settings;
use crate::hook::{Hook, HookLaunch, HookOutput, HookPermit};
use crate::listing::Listing;
use crate::{
    Askable, Context, Network, Period, Placement, Served, ServerEntry, by_table, own_load,
};

/// The model that a client would use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChosenModel {
    /// Its id, with any alias resolved.
    pub id: Option<String>,
    /// Its window, in tokens.
    pub context_window: Option<u64>,
}

/// One client on one machine, with its settings read once.
///
/// Each method works from the client's table unless the client overrides it. None starts a process
/// or writes a file. Warnings gather in the context: see [`Context::take_warnings`].
pub trait Setup {
    /// The folders, variables and model that its rules are applied to.
    fn context(&self) -> &Context;

    /// The same, so that the model can be filled in once the settings have named it.
    fn context_mut(&mut self) -> &mut Context;

    /// Its configuration files.
    fn settings(&self) -> &Settings;

    /// Whether the user has told the client to trust the project. `--trust` plays no part.
    fn has_recorded_trust(&self) -> bool {
        (self.context().client.trusts)(self.context(), self.settings())
    }

    /// The model that it would use, given what `--model` asked for.
    fn model(&self, asked: Option<&str>) -> ChosenModel {
        let configured = || (self.context().client.model)(self.context(), self.settings());
        ChosenModel { id: asked.map(str::to_owned).or_else(configured), context_window: None }
    }

    /// Its servers once precedence is applied, one for each name, in a stable order.
    fn servers(&self) -> Vec<ServerEntry> {
        by_table::servers(self.context(), self.settings())
    }

    /// The servers in one file that the user named, and has thereby approved.
    fn servers_in(&self, file: &Path) -> Vec<ServerEntry> {
        by_table::servers_in(self.context(), self.settings(), file)
    }

    /// The proxy and the certificates with which it reaches remote servers.
    fn network(&self) -> Network {
        Network::of_shell(self.context())
    }

    /// What a server serves, as this client would send it: an item for each tool, the dropped ones
    /// as `excluded`, then one for any instructions. Servers are given in the order of their
    /// entries and may be remembered, since a name can clash across them.
    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        (self.context().client.present)(self.context(), self.settings(), entry, served)
    }

    /// Its agents, skills and instruction files, the excluded ones too, in a stable order.
    fn listing(&self) -> Vec<Item> {
        let mut listing = Listing::new(self.context());
        (self.context().client.list)(&mut listing, self.settings());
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

    /// The client's own load, as `builtin` items. `listed` is what [`Self::listing`] gave.
    fn own_items(&self, listed: &[Item]) -> Vec<Item> {
        own_load::items(self.context(), self.settings(), listed)
    }

    /// How often its tools, agents and skills were used, by its own transcripts.
    fn usage(&self, _period: Period) -> Vec<Usage> {
        let cx = self.context();
        cx.warn(cx.warning(format!("the transcripts of {} are not read", cx.client.title)));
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

    /// Whether it defers tools, and why. With `_strict`, only what is plainly stated is claimed.
    fn posture(&self, _strict: bool) -> Posture {
        let cx = self.context();
        // Where the settings share a file with the servers, that file's faults are told there.
        if !cx.client.holds_other_settings {
            cx.warn_of_settings();
        }
        (cx.client.posture)(cx, self.settings())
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
