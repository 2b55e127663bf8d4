//! What a finished program left, and assertions about it.

use std::process::Output;

use serde_json::Value;

/// The result of a run.
#[derive(Debug)]
pub struct Outcome {
    /// The exit status; `None` if a signal ended it.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Outcome {
    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stderr: {}\nstdout: {:.4000}", self.stderr, self.stdout);
        self
    }

    /// Asserts that standard error says this.
    #[track_caller]
    pub fn complains(self, of: &str) -> Self {
        assert!(self.stderr.contains(of), "expected {of:?} in: {}", self.stderr);
        self
    }

    /// Every record of the output.
    #[track_caller]
    pub fn records(&self) -> Vec<Value> {
        let parse =
            |line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
        self.stdout.lines().map(parse).collect()
    }

    /// The records of one kind.
    #[track_caller]
    pub fn all(&self, kind: &str) -> Vec<Value> {
        self.records().into_iter().filter(|record| record["kind"] == kind).collect()
    }

    /// The only record of one kind.
    #[track_caller]
    pub fn one(&self, kind: &str) -> Value {
        let mut found = self.all(kind);
        assert_eq!(
            found.len(),
            1,
            "expected one {kind} in: {:.4000}\n{}",
            self.stdout,
            self.stderr
        );
        found.remove(0)
    }

    /// The first record of one kind that has this name.
    #[track_caller]
    pub fn named(&self, kind: &str, name: &str) -> Value {
        let found = self.all(kind).into_iter().find(|record| record["name"] == name);
        found.unwrap_or_else(|| {
            panic!("no {kind} {name} in: {:.4000}\n{}", self.stdout, self.stderr)
        })
    }

    /// The first warning whose message says this.
    #[track_caller]
    pub fn warning(&self, of: &str) -> Value {
        let all = self.all("warning");
        let says =
            |warning: &&Value| warning["message"].as_str().is_some_and(|text| text.contains(of));
        all.iter().find(says).unwrap_or_else(|| panic!("no warning of {of:?} in: {all:#?}")).clone()
    }
}
