//! A made-up machine: a home, a project and a folder of managed settings.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Outcome, binaries, checkout};

/// The programs that take `--managed-dir`, and so would otherwise read this machine's.
const READ_SETTINGS: [&str; 6] = [
    "mcp-capture",
    "agent-listing",
    "request-split",
    "session-split",
    "deferral-resolve",
    "context-tare",
];

/// A folder that holds `home`, `project` and `managed`, and is removed when dropped.
pub struct Scratch {
    _folder: tempfile::TempDir,
    root: PathBuf,
    env: Vec<(String, String)>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Scratch {
    /// An empty machine.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().expect("a scratch folder");
        let root = folder.path().canonicalize().expect("the folder exists");
        for name in ["home", "project", "managed", "bin"] {
            fs::create_dir(root.join(name)).expect("the folder is writable");
        }
        Self { _folder: folder, root, env: Vec::new() }
    }

    /// A machine whose project is a copy of the sample.
    pub fn with_sample() -> Self {
        let scratch = Self::new();
        let mut copy = Command::new("cp");
        copy.arg("-R").arg(checkout().join("tests/sample/project")).arg(scratch.root());
        assert!(copy.status().expect("cp runs").success(), "the sample cannot be copied");
        scratch
    }

    /// The top folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A path below the top folder, such as `home/.claude.json`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Writes a text file. `{ROOT}` in it stands for the top folder, `{BIN}` for the binaries'.
    pub fn write(&self, name: &str, text: impl ToString) -> &Self {
        self.write_bytes(name, self.filled(&text.to_string()).as_bytes())
    }

    /// Writes a file as it is.
    pub fn write_bytes(&self, name: &str, bytes: &[u8]) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().expect("a file has a folder")).expect("a writable folder");
        fs::write(path, bytes).expect("a writable file");
        self
    }

    /// Reads a text file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Sets a variable for everything that is run from now on.
    pub fn env(&mut self, name: &str, value: &str) -> &mut Self {
        self.env.push((name.to_owned(), self.filled(value)));
        self
    }

    /// One of our binaries, ready to run in the project with `--managed-dir` given.
    pub fn command(&self, program: &str) -> Command {
        let mut command = self.isolated(&binaries().join(program));
        if READ_SETTINGS.contains(&program) {
            command.arg("--managed-dir").arg(self.path("managed"));
        }
        command
    }

    /// Runs one of our binaries with this input.
    pub fn run(&self, program: &str, args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        let mut command = self.command(program);
        command.args(args.iter().map(|arg| self.filled(arg)));
        finish(command, input.as_ref())
    }

    /// Runs a script in bash with `pipefail`, in the project. Our binaries are on its PATH, behind
    /// wrappers that give `--managed-dir`.
    pub fn shell(&self, script: &str) -> Outcome {
        let mut wrappers = String::new();
        for program in READ_SETTINGS {
            let (wrapper, real) = (self.path("bin").join(program), binaries().join(program));
            let line = format!(
                "exec \"{}\" --managed-dir \"{}\" \"$@\"",
                real.display(),
                self.path("managed").display()
            );
            // Written by the shell: a file that this process holds open cannot be executed, and
            // another test's fork may be holding it.
            wrappers += &format!(
                "[ -e '{0}' ] || {{ printf '%s\\n' '#!/bin/sh' '{line}' >'{0}'; chmod +x '{0}'; }}\n",
                wrapper.display()
            );
        }
        let mut command = self.isolated(Path::new("bash"));
        command.args(["-o", "pipefail", "-c", &(wrappers + &self.filled(script))]);
        finish(command, b"")
    }

    /// Any program, in the project, with only the scratch environment.
    pub fn isolated(&self, program: &Path) -> Command {
        let path = format!(
            "{}:{}:/usr/local/bin:/usr/bin:/bin",
            self.path("bin").display(),
            binaries().display()
        );
        let mut command = Command::new(program);
        command.current_dir(self.path("project")).env_clear();
        command.env("HOME", self.path("home")).env("PATH", path).envs(self.env.iter().cloned());
        command
    }

    fn filled(&self, text: &str) -> String {
        text.replace("{ROOT}", &self.root.to_string_lossy())
            .replace("{BIN}", &binaries().to_string_lossy())
    }
}

fn finish(mut command: Command, input: &[u8]) -> Outcome {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("the program starts");
    let mut stdin = child.stdin.take().expect("stdin is piped");
    std::thread::scope(|scope| {
        // A program may rightly end without reading its input.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().expect("the program ends").into()
    })
}
