//! The made-up machines of `tests/observed`, laid out as the recorders lay them out.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::Value;

use crate::Scratch;

/// The cases in a file of recordings.
pub fn cases(file: &Path) -> Vec<Value> {
    let text =
        fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    text.lines().map(|line| serde_json::from_str(line).expect("a case is JSON")).collect()
}

/// Text as Windows saves "Unicode".
pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

impl Scratch {
    /// The machine of one case.
    pub fn for_case(case: &Value) -> Self {
        let mut scratch = Self::new();
        // Cases start `python3 {REPLAY} FILE`. The mock server stands in, so no Python is needed.
        symlink("/bin/sh", scratch.path("bin/python3")).expect("a new link");
        scratch.write("bin/replay", "exec {BIN}/mock-server \"$1\"");
        let members = |key: &str| case[key].as_object().into_iter().flatten();
        for (name, content) in members("files") {
            let text = content.as_str().map_or_else(|| content.to_string(), str::to_owned);
            let file = name.replace("{SLUG}", &scratch.slug());
            scratch.write(&file, text.replace("{REPLAY}", "{ROOT}/bin/replay"));
            if case["encodings"][name] == "utf-16" {
                scratch.write_bytes(&file, &utf16(&scratch.read(&file)));
            }
        }
        for (name, target) in members("links") {
            scratch.link(name, target.as_str().expect("a link's target is text"));
        }
        for (name, value) in members("env") {
            scratch.env(name, value.as_str().expect("a variable is text"));
        }
        fs::create_dir_all(scratch.path(case["cwd"].as_str().unwrap_or("project")))
            .expect("a folder");
        scratch
    }

    /// Makes a symbolic link. `{ROOT}` in its target stands for the top folder.
    pub fn link(&self, name: &str, target: &str) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a link has a folder")).expect("a writable folder");
        symlink(target.replace("{ROOT}", &self.root().to_string_lossy()), path)
            .expect("a new link");
        self
    }

    /// Output with the top folder written as recordings write it.
    pub fn as_recorded(&self, text: &str) -> String {
        text.replace(&*self.root().to_string_lossy(), "{ROOT}").replace(&self.slug(), "{SLUG}")
    }

    fn slug(&self) -> String {
        self.root().to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    }
}
