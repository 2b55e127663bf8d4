//! Reads one server's entry, in the shapes that clients share, into a [`Launch`].

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};
use tare_stream::js;

use super::dialect::{Form, Variables};
use crate::files::{env_file, string_or_strings};
use crate::{Launch, OauthApp, Program, Remote, Transport};

impl Launch {
    /// Reads an entry of the usual shape that has no variables, such as a `launch` record.
    pub fn from_entry(entry: &Map<String, Value>, folder: &Path) -> Result<Self, String> {
        Fields { entry, variables: None, not_strings: &mut Vec::new() }.launch(folder)
    }
}

/// Reads the fields of one entry. Errors name keys and never values.
pub(super) struct Fields<'a, 'v> {
    pub entry: &'a Map<String, Value>,
    /// Fills in the variables of each value.
    pub variables: Option<&'a mut Variables<'v>>,
    /// Keys, such as `env.DEPTH`, that held a number or a boolean where a string belongs.
    pub not_strings: &'a mut Vec<String>,
}

impl Fields<'_, '_> {
    /// The usual shape: `command`, `args`, `env` and `cwd`, or `url` and `headers`, with or
    /// without `type`. A relative `cwd` is taken from `folder`, which is also the default.
    pub fn launch(&mut self, folder: &Path) -> Result<Launch, String> {
        match self.entry.get("type").and_then(Value::as_str) {
            Some("stdio" | "local") => self.program(folder),
            Some("http" | "streamable-http" | "streamableHttp") => self.remote(Transport::Http),
            Some("sse") => self.remote(Transport::Sse),
            Some("remote") => self.remote(Transport::Either),
            Some(_) => Err("its `type` is a transport that cannot be measured".to_owned()),
            None if self.entry.contains_key("command") => self.program(folder),
            None if self.entry.contains_key("url") => self.remote(Transport::Either),
            None => Err("its entry has neither `command` nor `url`".to_owned()),
        }
    }

    /// `command`, as a string or as a list that holds the arguments too, and what goes with it.
    fn program(&mut self, folder: &Path) -> Result<Launch, String> {
        let mut args = match self.entry.get("command") {
            Some(Value::Array(_)) => self.list("command")?,
            _ => self.text("command")?.into_iter().collect(),
        };
        if args.first().is_none_or(String::is_empty) {
            return Err("its entry has no `command`".to_owned());
        }
        let command = args.remove(0);
        args.extend(self.list("args")?);
        let stated = self.pairs("env")?;
        let cwd = self.text("cwd")?.map_or_else(|| folder.to_owned(), |cwd| folder.join(cwd));
        // Of two assignments in the file, the first counts.
        let env = BTreeMap::from_iter(self.env_file(folder)?.into_iter().rev().chain(stated));
        Ok(Launch::Stdio(Program { command, args, env, inherits: None, cwd }))
    }

    /// The assignments in the entry's `envFile`, for a client that reads one.
    fn env_file(&mut self, folder: &Path) -> Result<Vec<(String, String)>, String> {
        let path = if self.has(Form::EnvFile) { self.text("envFile")? } else { None };
        let Some((path, variables)) = path.zip(self.variables.as_ref()) else { return Ok(vec![]) };
        Ok(env_file::parse(&variables.read(folder, &path, "its `envFile`")?))
    }

    fn remote(&mut self, transport: Transport) -> Result<Launch, String> {
        let url = self.text("url")?.ok_or("its entry has no `url`")?;
        let (headers, oauth) = (self.pairs("headers")?, Box::new(self.oauth()));
        Ok(Launch::Remote(Remote { url, headers, transport, headers_helper: None, oauth }))
    }

    /// The entry's `oauth` object, in any client's spelling. A value that cannot be filled in is
    /// left out, since only a sign-in needs it.
    fn oauth(&mut self) -> OauthApp {
        let oauth = self.entry.get("oauth").or(self.entry.get("auth")).unwrap_or(&Value::Null);
        let mut first = |keys: &[&str]| {
            let words = string_or_strings(keys.iter().find_map(|key| oauth.get(key))?);
            self.expand(&Vec::from_iter(words).join(" ")).ok().filter(|text| !text.is_empty())
        };
        let port = oauth["callbackPort"].as_u64();
        OauthApp {
            id: first(&["clientId", "client_id", "CLIENT_ID"]),
            secret: first(&["clientSecret", "client_secret", "CLIENT_SECRET"]),
            scope: first(&["scopes", "scope"]),
            redirect: first(&["redirectUri"])
                .or(port.map(|port| format!("http://localhost:{port}/callback"))),
            metadata_url: first(&["authServerMetadataUrl"]),
        }
    }

    fn text(&mut self, key: &str) -> Result<Option<String>, String> {
        let value = self.entry.get(key).filter(|value| !value.is_null());
        value.map(|value| self.scalar(key, value)).transpose()
    }

    fn list(&mut self, key: &str) -> Result<Vec<String>, String> {
        match self.entry.get(key) {
            None | Some(Value::Null) => Ok(Vec::new()),
            Some(Value::Array(items)) => items.iter().map(|item| self.scalar(key, item)).collect(),
            Some(_) => Err(format!("`{key}` must be a list")),
        }
    }

    /// The members of an object, less those that are null.
    fn pairs(&mut self, key: &str) -> Result<Vec<(String, String)>, String> {
        match self.entry.get(key) {
            None | Some(Value::Null) => Ok(Vec::new()),
            Some(Value::Object(members)) => members
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(name, it)| Ok((name.clone(), self.scalar(&format!("{key}.{name}"), it)?)))
                .collect(),
            Some(_) => Err(format!("`{key}` must be an object")),
        }
    }

    fn scalar(&mut self, key: &str, value: &Value) -> Result<String, String> {
        let is_as_written = self.has(Form::OnlyInEnvAndHeaders) && !key.contains('.');
        match value {
            Value::String(text) if is_as_written => Ok(text.clone()),
            Value::String(text) => self.expand(text),
            Value::Number(_) | Value::Bool(_) => {
                self.not_strings.push(key.to_owned());
                Ok(js::to_string(value))
            }
            _ => Err(format!("`{key}` must hold strings")),
        }
    }

    fn expand(&mut self, text: &str) -> Result<String, String> {
        self.variables.as_mut().map_or(Ok(text.to_owned()), |variables| variables.expand(text))
    }

    fn has(&self, form: Form) -> bool {
        self.variables.as_ref().is_some_and(|variables| variables.has(form))
    }
}
