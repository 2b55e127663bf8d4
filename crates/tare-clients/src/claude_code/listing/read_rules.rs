//! The deny rules on Read, which also keep a project's instruction files out of the request.

use std::path::Path;

use globset::{Glob, GlobBuilder, GlobSet, escape};
use tare_setup::files::{Layer, slashed, strings};

use crate::claude_code::config::ClaudeCode;
use crate::claude_code::config::permissions::parts;
use crate::claude_code::releases::READ_RULES_HIDE_INSTRUCTIONS;

#[derive(Default)]
pub struct ReadRules {
    /// The rules with a path, in the order of `paths`.
    rules: Vec<String>,
    paths: GlobSet,
    /// The rule that denies Read altogether.
    everything: Option<String>,
}

impl ReadRules {
    pub fn of(setup: &ClaudeCode) -> Self {
        if !setup.rule(&READ_RULES_HIDE_INSTRUCTIONS) {
            return Self::default();
        }
        let (mut rules, mut globs) = (Vec::new(), Vec::new());
        for layer in setup.settings.strongest_first() {
            let denied = strings(layer.value.pointer("/permissions/deny"));
            let patterns = Vec::from_iter(denied.filter_map(|rule| match parts(rule) {
                ("Read", Some(pattern)) => Some((rule, pattern)),
                _ => None,
            }));
            // An exception may bring any of the files back, so they all stay counted.
            if patterns.iter().any(|(_, pattern)| pattern.starts_with('!')) {
                continue;
            }
            for (rule, pattern) in patterns {
                for glob in globs_of(setup, layer, pattern).into_iter().flatten() {
                    rules.push(rule.to_owned());
                    globs.push(glob);
                }
            }
        }
        let everything = setup.denials.tool("Read").map(|denial| denial.rule.clone());
        Self { rules, paths: GlobSet::new(globs).unwrap_or_default(), everything }
    }

    /// Why a file of the project's is not loaded, if a rule covers it.
    pub fn why_hidden(&self, path: &Path) -> Option<String> {
        let by_path = || self.rules.get(*self.paths.matches(path).first()?);
        let rule = self.everything.as_ref().or_else(by_path)?;
        Some(format!("the deny rule {rule} keeps it from being read"))
    }
}

/// What a pattern names, and all that is below that. It is written as in `.gitignore`.
fn globs_of(setup: &ClaudeCode, layer: &Layer, pattern: &str) -> Option<[Glob; 2]> {
    let (cx, pattern) = (&setup.cx, pattern.trim_end_matches('/'));
    let (folder, rest) = match pattern.split_once('/') {
        Some(("", rest)) if rest.starts_with('/') => (Path::new(""), rest[1..].to_owned()),
        Some(("", rest)) if layer.is_in_repository() => (&*cx.project, rest.to_owned()),
        Some(("", rest)) => (layer.file.path.parent()?, rest.to_owned()),
        Some(("~", rest)) => (cx.home.as_deref()?, rest.to_owned()),
        Some((".", rest)) => (&*cx.project, rest.to_owned()),
        Some(_) => (&*cx.project, pattern.to_owned()),
        None => (&*cx.project, format!("**/{pattern}")),
    };
    let glob = |below| {
        let text = format!("{}/{rest}{below}", escape(&slashed(folder)));
        GlobBuilder::new(&text).literal_separator(true).build().ok()
    };
    Some([glob("")?, glob("/**")?])
}
