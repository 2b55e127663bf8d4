//! `mcp-capture`.

mod as_client;
mod command_line;
mod http;
mod misbehaving;
mod networks;
mod processes;
mod protocol;
mod real_servers;
mod real_sign_in;
mod saved;
mod secrets;
mod sign_in;
mod sign_in_providers;
mod sign_in_renewal;
mod stand_in;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch};

/// The tools array of [`tool`] `a`, and what `sha256sum` gives for it.
const WIRE_A: &str = r#"[{"name":"a","description":"Does a.","inputSchema":{"type":"object"}}]"#;
const SHA_A: &str = "26cfd31d1d7a2ddb3f0d67f911ae20a70f113d3abff9038b18a26e0a43ab246e";

fn tool(name: &str) -> Value {
    json!({"name": name, "description": format!("Does {name}."), "inputSchema": {"type": "object"}})
}

/// Runs `mcp-capture`, which must succeed.
#[track_caller]
fn capture(scratch: &Scratch, args: &[&str]) -> Outcome {
    scratch.run("mcp-capture", args, "").exits(0)
}

/// Captures a stdio `mock-server` that follows `script`.
#[track_caller]
fn capture_mock(scratch: &Scratch, script: impl ToString, flags: &[&str]) -> Outcome {
    scratch.write("project/mock.json", script);
    capture(scratch, &[flags, &["--", "mock-server", "mock.json"]].concat())
}

/// Captures the servers of a configuration file that no client owns.
#[track_caller]
fn capture_config(scratch: &Scratch, servers: Value, flags: &[&str]) -> Outcome {
    scratch.write("project/servers.json", json!({"mcpServers": servers}));
    capture(scratch, &[flags, &["--config", "servers.json"]].concat())
}

#[track_caller]
fn names(outcome: &Outcome, kind: &str) -> Vec<String> {
    let name = |record: Value| record["name"].as_str().expect("a name").to_owned();
    outcome.all(kind).into_iter().map(name).collect()
}

#[track_caller]
fn assert_status(server: &Value, status: &str, reason: &str) {
    let said = server["reason"].as_str().unwrap_or_default();
    assert!(server["status"] == status && said.contains(reason), "{}: {said}", server["status"]);
}

/// What a mock with `"log": "log"` has received.
fn logged(scratch: &Scratch) -> Vec<Value> {
    scratch.read("project/log").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A `mock-server` that listens on loopback until it is dropped.
struct Listening {
    child: Child,
    port: String,
}

impl Listening {
    fn start(scratch: &Scratch, script: Value) -> Self {
        scratch.write("project/listening.json", script);
        let mut command = scratch.command("mock-server");
        command.arg("listening.json").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let port = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, port }
    }

    fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
