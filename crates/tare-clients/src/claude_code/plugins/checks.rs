//! Why Claude Code refuses to load a plugin: its manifest, its entry in the marketplace, or what
//! it depends on.

use std::collections::{HashMap, HashSet};

use semver::{Version, VersionReq};
use serde_json::Value;
use tare_setup::files::values::one_or_many;

use super::Plugin;

pub type ValueCheck = fn(&Value) -> bool;

/// The keys of a manifest that were seen to spoil it, and what each must be.
const CHECKS: [(&str, ValueCheck, &str); 13] = [
    ("version", Value::is_string, "a string"),
    ("agents", |it| are_all(it, |path| is_path_to(path, ".md")), "paths such as ./agents/a.md"),
    ("commands", are_commands, "paths that start with ./, or an object of commands"),
    ("skills", |it| are_all(it, is_path), PATHS),
    ("outputStyles", |it| are_all(it, is_path), PATHS),
    ("workflows", |it| are_all(it, is_path), PATHS),
    ("hooks", |it| are_all(it, is_path_or_object), PATHS_OR_OBJECTS),
    ("lspServers", |it| are_all(it, is_path_or_object), PATHS_OR_OBJECTS),
    ("mcpServers", |it| are_all(it, is_server_source), PATHS_OR_OBJECTS),
    ("dependencies", Value::is_array, "a list"),
    ("settings", Value::is_object, "an object"),
    ("userConfig", are_options, "an object of options that each have a `type`"),
    ("name", |name| name.as_str().is_some_and(is_name), "a name without spaces"),
];
const PATHS: &str = "paths that start with ./";
const PATHS_OR_OBJECTS: &str = "paths that start with ./, or objects";

/// What an entry with `"strict": false` may declare only if the plugin has no manifest.
const COMPONENTS: [&str; 6] = ["agents", "commands", "hooks", "outputStyles", "skills", "themes"];

/// What is wrong with a manifest, together with its entry in the marketplace.
pub fn fault(manifest: &Value, listed: &Value) -> Option<String> {
    let fails = |(key, check, _): &&(&str, ValueCheck, &str)| match manifest.get(key) {
        Some(value) => !check(value),
        None => *key == "name",
    };
    if let Some((key, _, wanted)) = CHECKS.iter().find(fails) {
        return Some(format!("`{key}` in its plugin.json must be {wanted}"));
    }
    let key =
        COMPONENTS.iter().find(|key| listed["strict"] == false && listed.get(key).is_some())?;
    Some(format!(
        "it has a plugin.json, and its marketplace entry has `{key}` with \"strict\": false; \
         set `strict` to true"
    ))
}

fn are_all(values: &Value, check: impl Fn(&Value) -> bool) -> bool {
    one_or_many(values).iter().all(check)
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(' ')
}

fn is_path(path: &Value) -> bool {
    is_path_to(path, "") || path == "."
}

fn is_path_to(path: &Value, ending: &str) -> bool {
    path.as_str().is_some_and(|path| path.starts_with("./") && path.ends_with(ending))
}

fn is_path_or_object(source: &Value) -> bool {
    is_path(source) || source.is_object()
}

fn is_server_source(source: &Value) -> bool {
    is_path_or_object(source) || source.as_str().is_some_and(|url| url.starts_with("http"))
}

fn are_commands(commands: &Value) -> bool {
    let has_text = |it: &Value| it["source"].is_string() || it["content"].is_string();
    commands.as_object().map_or(are_all(commands, is_path), |named| named.values().all(has_text))
}

fn are_options(options: &Value) -> bool {
    options.as_object().is_some_and(|all| all.values().all(|option| option["type"].is_string()))
}

/// Another plugin that a manifest asks for.
pub struct Dependency<'a> {
    /// `NAME@MARKETPLACE`.
    pub id: String,
    /// A range of versions, as npm writes one.
    range: Option<&'a str>,
}

impl<'a> Dependency<'a> {
    /// `entry` is a name or an object. Without a marketplace of its own it has that of `user`.
    pub fn read(user: &Plugin, entry: &'a Value) -> Option<Self> {
        let written = entry.as_str().or(entry["name"].as_str())?;
        // It may be written as NAME@MARKETPLACE, and may end in a range such as `@^2`.
        let mut parts = written.split('@').filter(|part| !part.starts_with(['^', '~', '>', '=']));
        let name = parts.next()?;
        let market = parts.next().or(entry["marketplace"].as_str()).unwrap_or(user.market());
        Some(Self { id: format!("{name}@{market}"), range: entry["version"].as_str() })
    }

    fn name(&self) -> &str {
        self.id.split('@').next().unwrap_or_default()
    }

    /// A range or a version that cannot be read is taken to fit, so that the plugin is counted.
    fn accepts(&self, version: Option<&str>) -> bool {
        let version = version.and_then(|version| Version::parse(version).ok());
        let Some((range, version)) = self.range.zip(version) else { return true };
        range.split("||").any(|range| {
            // npm parts its conditions by spaces, and means a bare version exactly.
            let is_bare = |it: &str| it.chars().all(|c| c.is_ascii_digit() || c == '.');
            let written = |it: &str| if is_bare(it) { format!("={it}") } else { it.to_owned() };
            let conditions = Vec::from_iter(range.split_whitespace().map(written)).join(",");
            VersionReq::parse(&conditions).map_or(true, |range| range.matches(&version))
        })
    }
}

/// The position of each plugin that lacks a dependency, and what it lacks. A plugin in `elsewhere`
/// is enabled and is only missing from this machine.
pub fn unmet(plugins: &[Plugin], elsewhere: &HashSet<&str>) -> HashMap<usize, String> {
    let by_id: HashMap<&str, usize> = plugins.iter().map(|it| &*it.id).zip(0..).collect();
    let by_name: HashMap<&str, usize> = plugins.iter().map(|it| &*it.name).zip(0..).collect();
    let names_elsewhere: HashSet<_> =
        elsewhere.iter().filter_map(|id| id.split('@').next()).collect();
    let (mut users, mut failing) = (vec![Vec::new(); plugins.len()], Vec::new());
    for (at, plugin) in plugins.iter().enumerate() {
        for needed in plugin.dependencies() {
            // A plugin from a folder has no marketplace, so names alone must match.
            let namesake = by_name.get(needed.name());
            let namesake =
                namesake.filter(|it| plugin.is_from_folder() || plugins[**it].is_from_folder());
            match by_id.get(&*needed.id).or(namesake) {
                Some(found) if needed.accepts(plugins[*found].version()) => users[*found].push(at),
                Some(_) => failing.push((at, format!("another version of {}", needed.name()))),
                None if elsewhere.contains(&*needed.id) => {}
                None if plugin.is_from_folder() && names_elsewhere.contains(needed.name()) => {}
                None => failing.push((at, format!("{}, which is not enabled", needed.name()))),
            }
        }
    }
    let mut unmet = HashMap::new();
    while let Some((at, lacks)) = failing.pop() {
        let lacks_this = |user| (user, format!("{}, which does not load", plugins[at].name));
        failing.extend(std::mem::take(&mut users[at]).into_iter().map(lacks_this));
        unmet.entry(at).or_insert(lacks);
    }
    unmet
}
