//! Reads one server's entry, in the shapes that clients share, into a [`Launch`].

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};
use tare_stream::js;

use crate::{Launch, OauthApp, Program, Remote, Transport};

/// Replaces the variables in one string, or says why the server cannot be started.
pub type Expand<'a> = dyn FnMut(&str) -> Result<String, String> + 'a;

impl Launch {
    /// Reads an entry of the usual shape that has no variables, such as a `launch` record.
    pub fn from_entry(entry: &Map<String, Value>, folder: &Path) -> Result<Self, String> {
        Fields::new(entry, &mut |text| Ok(text.to_owned())).launch(folder)
    }
}

/// Reads the fields of one entry. Errors and notes name keys and never values.
pub struct Fields<'a, 'e> {
    entry: &'a Map<String, Value>,
    expand: &'a mut Expand<'e>,
    /// Keys, such as `env.DEPTH`, that held a number or a boolean where a string belongs.
    pub not_strings: Vec<String>,
    /// Whether only the members of objects, such as `env`, have their variables replaced.
    pub expands_only_members: bool,
}

impl<'a, 'e> Fields<'a, 'e> {
    /// `expand` fills in the variables of each value.
    pub fn new(entry: &'a Map<String, Value>, expand: &'a mut Expand<'e>) -> Self {
        Self { entry, expand, not_strings: Vec::new(), expands_only_members: false }
    }

    /// The usual shape: `command`, `args`, `env` and `cwd`, or `url` and `headers`, with or
    /// without `type`. A relative `cwd` is taken from `folder`, which is also the default.
    pub fn launch(&mut self, folder: &Path) -> Result<Launch, String> {
        let transport = match self.entry.get("type").and_then(Value::as_str) {
            Some("stdio" | "local") => None,
            Some("http" | "streamable-http" | "streamableHttp") => Some(Transport::Http),
            Some("sse") => Some(Transport::Sse),
            Some("remote") => Some(Transport::Either),
            Some(_) => return Err("its `type` is a transport that cannot be measured".to_owned()),
            None if self.entry.contains_key("command") => None,
            None if self.entry.contains_key("url") => Some(Transport::Either),
            None => return Err("its entry has neither `command` nor `url`".to_owned()),
        };
        match transport {
            None => self.program("env", folder).map(Launch::Stdio),
            Some(transport) => self.remote("url", "headers", transport).map(Launch::Remote),
        }
    }

    /// `command`, as a string or as a list that holds the arguments too, and what goes with it.
    pub fn program(&mut self, env_key: &str, folder: &Path) -> Result<Program, String> {
        let mut words = match self.entry.get("command") {
            Some(Value::Array(_)) => self.list("command")?,
            _ => self.text("command")?.into_iter().collect(),
        };
        if words.first().is_none_or(String::is_empty) {
            return Err("its entry has no `command`".to_owned());
        }
        let command = words.remove(0);
        words.extend(self.list("args")?);
        let env: BTreeMap<_, _> = self.pairs(env_key)?.into_iter().collect();
        let cwd = self.text("cwd")?.map_or_else(|| folder.to_owned(), |cwd| folder.join(cwd));
        Ok(Program { command, args: words, env, inherits: None, cwd })
    }

    /// The server that the entry reaches over the network.
    pub fn remote(
        &mut self,
        url_key: &str,
        headers_key: &str,
        transport: Transport,
    ) -> Result<Remote, String> {
        let url = self.text(url_key)?.ok_or_else(|| format!("its entry has no `{url_key}`"))?;
        let headers = self.pairs(headers_key)?;
        let oauth = self.entry.get("oauth").or(self.entry.get("auth")).unwrap_or(&Value::Null);
        let oauth = Box::new(OauthApp::read(oauth, |text| (self.expand)(text).ok()));
        Ok(Remote { url, headers, transport, headers_helper: None, oauth })
    }

    /// The string at `key`, with its variables filled in.
    pub fn text(&mut self, key: &str) -> Result<Option<String>, String> {
        let value = self.entry.get(key).filter(|value| !value.is_null());
        value.map(|value| self.scalar(key, value)).transpose()
    }

    /// The strings at `key`, with their variables filled in.
    pub fn list(&mut self, key: &str) -> Result<Vec<String>, String> {
        match self.entry.get(key) {
            None | Some(Value::Null) => Ok(Vec::new()),
            Some(Value::Array(items)) => items.iter().map(|item| self.scalar(key, item)).collect(),
            Some(_) => Err(format!("`{key}` must be a list")),
        }
    }

    /// The members of an object, less those that are null.
    pub fn pairs(&mut self, key: &str) -> Result<Vec<(String, String)>, String> {
        match self.entry.get(key) {
            None | Some(Value::Null) => Ok(Vec::new()),
            Some(Value::Object(members)) => members
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(name, value)| {
                    Ok((name.clone(), self.scalar(&format!("{key}.{name}"), value)?))
                })
                .collect(),
            Some(_) => Err(format!("`{key}` must be an object")),
        }
    }

    fn scalar(&mut self, key: &str, value: &Value) -> Result<String, String> {
        match value {
            Value::String(text) if self.expands_only_members && !key.contains('.') => {
                Ok(text.clone())
            }
            Value::String(text) => (self.expand)(text),
            Value::Number(_) | Value::Bool(_) => {
                self.not_strings.push(key.to_owned());
                Ok(js::to_string(value))
            }
            _ => Err(format!("`{key}` must hold strings")),
        }
    }
}
