//! Zed's servers, and which of their tools its default profile sends.

use tare_setup::files::members;
use tare_setup::servers::{Draft, NameList, exclude_instructions};
use tare_setup::{Served, ServerEntry, Servers};
use tare_stream::Item;

use super::Zed;

impl Servers for Zed {
    fn adapt(&self, draft: &mut Draft) {
        draft.disable_by("enabled", false);
        if let Some(older) = draft.settings["command"].as_object().cloned() {
            older.into_iter().for_each(|(key, value)| draft.set(&key, value));
            draft.rename("path", "command");
        }
        let why = "an extension starts it, and its command is in no file; measure it with mcp-capture -- COMMAND";
        draft.give_up_if(!draft.has("command") && !draft.has("url"), why);
        let agent = self.settings.get("/agent");
        let name = agent["default_profile"].as_str().unwrap_or("write");
        let profile = &agent["profiles"][name];
        let by_default = matches!(name, "write" | "ask");
        let enables_all = profile["enable_all_context_servers"].as_bool().unwrap_or(by_default);
        let switched = |on: bool| {
            let switches = members(&profile["context_servers"][&draft.name]["tools"]);
            let names =
                switches.filter(|it| (*it.1 != false) == on).map(|it| it.0.clone()).collect();
            NameList { names, reason: "the default profile does not enable it".to_owned() }
        };
        draft.policy.denied = Some(switched(false));
        draft.policy.allowed = (!enables_all).then(|| switched(true));
    }

    /// Its type for a server's greeting has no field for instructions.
    fn present(&mut self, entry: &ServerEntry, served: &Served) -> Vec<Item> {
        let mut items = served.as_served(&self.cx, entry, str::to_owned);
        exclude_instructions(&self.cx, &mut items);
        items
    }
}
