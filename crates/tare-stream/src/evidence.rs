//! Matches items, servers and plugins with the names in `usage` and `need` records.

use std::collections::HashSet;

use wildmatch::WildMatchPattern;

use crate::{Item, ItemKind, Need, Needed, Server, Usage, Used};

type Wildcard = WildMatchPattern<'*', '\0'>;

/// All that speaks for keeping something. Where a name could mean two things, both are kept.
#[derive(Clone, Default)]
pub struct Evidence {
    /// What was called or is needed, by name.
    names: HashSet<(Needed, String)>,
    tool_patterns: Vec<Wildcard>,
    /// What the user asked to keep.
    kept: Vec<Wildcard>,
    /// Servers of which a resource or a prompt was used, in [`plain`] spelling.
    consulted: HashSet<String>,
    /// Servers of which a tool was called or is needed, in the same spelling.
    called_servers: HashSet<String>,
    /// What stands before the first colon in the name of a used agent or skill: a plugin's name.
    prefixes: HashSet<String>,
}

impl Evidence {
    /// Gathers one client's records.
    pub fn new<'a>(
        usage: impl IntoIterator<Item = &'a Usage>,
        needs: impl IntoIterator<Item = &'a Need>,
    ) -> Self {
        let mut evidence = Self::default();
        for usage in usage.into_iter().filter(|usage| usage.count > 0) {
            let Some(name) = &usage.name else { continue };
            match usage.of {
                Used::Tool => evidence.add(Needed::Tool, name),
                Used::Agent => evidence.add(Needed::Agent, name),
                Used::Skill => evidence.add(Needed::Skill, name),
                Used::Prompt => evidence.add(Needed::Prompt, name),
                Used::Server => evidence.consulted.insert(plain(name)),
                Used::Requests => false,
            };
        }
        for need in needs.into_iter().filter(|need| need.by.is_none()) {
            evidence.add(need.of, &need.name);
        }
        evidence
    }

    /// Notes that something is needed, and says whether that is news.
    pub fn add(&mut self, of: Needed, name: &str) -> bool {
        let name = if of == Needed::Server { plain(name) } else { name.to_owned() };
        if !self.names.insert(key(of, &name)) {
            return false;
        }
        let server = name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
        let server = server.map(|(server, _)| server);
        self.called_servers.extend(server.filter(|_| of == Needed::Tool).map(plain));
        match of {
            Needed::Any => self.kept.push(Wildcard::new(&name)),
            Needed::Tool if name.contains('*') => self.tool_patterns.push(Wildcard::new(&name)),
            Needed::Agent | Needed::Skill => {
                self.prefixes.extend(name.split_once(':').map(|(prefix, _)| prefix.to_owned()));
                // A server's prompt is typed as a command: `SERVER:PROMPT` or `mcp__SERVER__PROMPT`.
                let server = server.or(name.rsplit_once(':').map(|(server, _)| server));
                self.consulted.extend(server.map(plain));
            }
            _ => {}
        }
        true
    }

    fn has(&self, of: Needed, name: &str) -> bool {
        self.names.contains(&key(of, name))
    }

    /// Whether an item was used, is needed or is to be kept.
    pub fn wants(&self, item: &Item) -> bool {
        let name = item.sent_name.as_ref().unwrap_or(&item.name);
        let is_wanted = match Self::sort_of(item) {
            Some(Needed::Tool) => {
                self.has(Needed::Tool, name)
                    || self.tool_patterns.iter().any(|pattern| pattern.matches(name))
                    || item.server.as_ref().is_some_and(|it| self.has(Needed::Server, &plain(it)))
            }
            Some(of) => Self::call_names(item).any(|name| self.has(of, name)),
            None => false,
        };
        is_wanted || self.kept.iter().any(|pattern| is_called(item, pattern))
    }

    /// The names that an item has in a transcript. A plugin's `kit:deploy` is also `deploy`.
    pub fn call_names(item: &Item) -> impl Iterator<Item = &str> {
        let name = item.sent_name.as_ref().unwrap_or(&item.name);
        [name.as_str()].into_iter().chain(name.rsplit_once(':').map(|(_, bare)| bare))
    }

    /// Whether a server is wanted for anything other than one of its tools.
    pub fn wants_server(&self, server: &Server) -> bool {
        let name = plain(&server.name);
        self.consulted.contains(&name)
            || self.has(Needed::Server, &name)
            || self.keeps(&server.name)
            || server.plugin.as_ref().is_some_and(|plugin| self.keeps_plugin(plugin))
    }

    /// Whether a plugin is wanted for anything other than one of its items in the stream.
    pub fn wants_plugin(&self, id: &str) -> bool {
        let start = format!("plugin_{}_", plain(bare(id)));
        let mut servers = self.called_servers.iter().chain(&self.consulted);
        self.has(Needed::Plugin, id)
            || self.prefixes.contains(bare(id))
            || servers.any(|server| server.starts_with(&start))
            || self.keeps_plugin(id)
    }

    fn keeps(&self, name: &str) -> bool {
        self.kept.iter().any(|pattern| pattern.matches(name))
    }

    fn keeps_plugin(&self, id: &str) -> bool {
        self.keeps(id) || self.keeps(bare(id))
    }

    /// Whether a part of the client's own prompt is wanted.
    pub fn wants_feature(&self, name: &str) -> bool {
        self.has(Needed::Prompt, name) || self.keeps(name)
    }

    /// The evidence of one name to keep, and nothing else.
    pub fn keeping(name: &str) -> Self {
        let mut only = Self::default();
        only.add(Needed::Any, name);
        only
    }

    /// What an item is, whether it is the user's or the client's own. `None` for one that is never
    /// called on, such as an instruction file.
    pub fn sort_of(item: &Item) -> Option<Needed> {
        match (item.kind, item.of.as_deref()) {
            (ItemKind::Tool, _) | (ItemKind::Builtin, Some("tool")) => Some(Needed::Tool),
            (ItemKind::Agent, _) | (ItemKind::Builtin, Some("agent")) => Some(Needed::Agent),
            (ItemKind::Skill, _) | (ItemKind::Builtin, Some("skill")) => Some(Needed::Skill),
            (ItemKind::Builtin, Some("prompt")) => Some(Needed::Prompt),
            _ => None,
        }
    }
}

/// The client takes `Test Runner` for the agent `test-runner`.
fn key(of: Needed, name: &str) -> (Needed, String) {
    match of {
        Needed::Agent => (of, name.replace([' ', '-', '_'], "").to_lowercase()),
        _ => (of, name.to_owned()),
    }
}

/// Whether any name by which a user may know an item fits the pattern.
fn is_called(item: &Item, pattern: &Wildcard) -> bool {
    let in_server = item.server.as_ref().map(|server| format!("{server}/{}", item.name));
    let plugin = item.plugin.as_deref();
    let names = [
        Some(&*item.name),
        item.name.rsplit_once(':').map(|(_, name)| name),
        item.sent_name.as_deref(),
        item.server.as_deref(),
        in_server.as_deref(),
        plugin,
        plugin.map(bare),
    ];
    names.into_iter().flatten().any(|name| pattern.matches(name))
}

/// A plugin's name without its marketplace.
fn bare(id: &str) -> &str {
    id.rsplit_once('@').map_or(id, |(name, _)| name)
}

/// A server's name without the punctuation that clients rewrite when they put it in a tool's name.
fn plain(server: &str) -> String {
    let words = server.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(words).join("_")
}
