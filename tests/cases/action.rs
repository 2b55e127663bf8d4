//! The steps of the GitHub Action, run on a local repository against a mock of GitHub's API.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tare_tests::{Outcome, Scratch, checkout};

const TOKEN: &str = "a-token-that-may-write";
const PERSONAL: &str = "a-persons-token";
const CUT_SHORT: &str = "a-token-whose-answers-are-cut-short";
const COMMENTS: &str = "/repos/acme/shop/issues/7/comments";

/// The comments on one pull request, each with its place in the list as its id.
type Comments = Arc<Mutex<Vec<Value>>>;

fn serve(stream: TcpStream, comments: &mut Vec<Value>) {
    let mut reader = BufReader::new(&stream);
    let lines = reader.by_ref().lines().map(Result::unwrap);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let length = header("Content-Length: ").map_or(0, |length| length.parse().unwrap());
    let sent: Value = serde_json::from_reader(reader.take(length)).unwrap_or_default();
    let [method, path, _] = head[0].split(' ').collect::<Vec<_>>()[..] else { panic!("{head:?}") };

    let token = header("Authorization: Bearer ").unwrap_or_default();
    let (status, answer) = match (method, path.rsplit_once(['=', '/']).unwrap().1) {
        _ if token == CUT_SHORT => {
            return write!(&stream, "HTTP/1.0 200 -\r\nContent-Length: 50\r\n\r\n[").unwrap();
        }
        ("GET", "user") if token == PERSONAL => (200, json!({"login": "Owner"})),
        ("GET", "user") => (403, json!({})),
        ("GET", page) => {
            let page = comments.chunks(100).nth(page.parse::<usize>().unwrap() - 1);
            (200, json!(page.unwrap_or_default()))
        }
        _ if ![TOKEN, PERSONAL].contains(&token) => (403, json!({})),
        ("POST", _) if path == COMMENTS => {
            let author = if token == PERSONAL { "Owner" } else { "Bot" };
            comments.push(comment(comments.len(), author, &sent["body"]));
            (201, json!({}))
        }
        ("PATCH", id) => {
            comments[id.parse::<usize>().unwrap()]["body"] = sent["body"].clone();
            (200, json!({}))
        }
        _ => (404, json!({})),
    };
    write!(&stream, "HTTP/1.0 {status} -\r\n\r\n{answer}").unwrap();
}

fn comment(id: usize, author: &str, body: &Value) -> Value {
    let sort = if author == "Bot" { "Bot" } else { "User" };
    json!({"id": id, "user": {"type": sort, "login": author}, "body": body})
}

/// A runner that has made a shallow clone of a pull request, which adds to CLAUDE.md.
struct Runner {
    scratch: Scratch,
    comments: Comments,
}

impl Runner {
    fn new() -> Self {
        let comments = Comments::default();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::clone(&comments);
        std::thread::spawn(move || {
            listener.incoming().for_each(|it| serve(it.unwrap(), &mut shared.lock().unwrap()));
        });

        let mut scratch = Scratch::new();
        let base = scratch.write("project/CLAUDE.md", "Be brief.").commit();
        let head = scratch.write("project/CLAUDE.md", "Be brief. ".repeat(900)).commit();
        let request = json!({"number": 7, "base": {"sha": base}, "head": {"sha": head}});
        scratch.write("event.json", json!({"pull_request": request}));
        scratch.shell("git clone -q --depth 1 file://$PWD ../clone").exits(0);
        scratch.link("temp/context-tare/bin/context-tare", "{ROOT}/bin/context-tare");
        for (name, value) in [
            ("RUNNER_TEMP", "{ROOT}/temp"),
            ("GITHUB_API_URL", &address),
            ("GITHUB_REPOSITORY", "acme/shop"),
            ("GITHUB_EVENT_NAME", "pull_request"),
            ("GITHUB_EVENT_PATH", "{ROOT}/event.json"),
            ("GITHUB_OUTPUT", "{ROOT}/output"),
            ("GITHUB_STEP_SUMMARY", "{ROOT}/summary"),
            ("INPUT_COMMENT", "true"),
            ("INPUT_TOKEN", TOKEN),
        ] {
            scratch.env(name, value);
        }
        Self { scratch, comments }
    }

    /// Runs the two steps as action.yml does, with one more variable.
    fn run(&mut self, name: &str, value: &str) -> Outcome {
        let script = checkout().join("scripts/action/gate.py");
        self.scratch.env(name, value).env("SCRIPT", script.to_str().unwrap()).shell(
            r#"set -e; cd ../clone; : >../output; : >../summary
               python3 -I "$SCRIPT" measure
               STATUS=$(sed -n 's/^status=//p' ../output) python3 -I "$SCRIPT" report"#,
        )
    }

    fn bodies(&self) -> Vec<String> {
        let comments = self.comments.lock().unwrap();
        comments.iter().map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
    }
}

#[test]
#[ignore = "needs Python"]
fn growth_fails_the_job_and_one_comment_is_kept_up_to_date() {
    let mut runner = Runner::new();
    runner.run("INPUT_BASE", "").exits(1);
    let summary = runner.scratch.read("summary");
    assert!(summary.contains("CLAUDE.md"), "{summary}");
    let [first] = &runner.bodies()[..] else { panic!("{:?}", runner.bodies()) };
    assert!(first.starts_with(&summary));

    // A person quotes the comment, mark and all, until ours is on the second page.
    let authors = ["User"; 100].into_iter().chain(["Bot"]).enumerate();
    *runner.comments.lock().unwrap() =
        authors.map(|(id, author)| comment(id, author, &json!(first))).collect();
    runner.run("INPUT_MAX_INCREASE", "1000000").exits(0);
    let bodies = runner.bodies();
    assert_eq!((bodies.len(), &bodies[0]), (101, first));
    assert!(bodies[100] != *first && bodies[100].starts_with(&runner.scratch.read("summary")));
}

#[test]
#[ignore = "needs Python"]
fn a_branch_that_is_checked_out_unmerged_is_compared_with_where_it_left_its_base() {
    let mut runner = Runner::new();
    runner.scratch.shell("git switch -qc topic").exits(0);
    let head = runner.scratch.write("project/a.js", 1).commit();
    runner.scratch.shell("git switch -q main").exits(0);
    let base = runner.scratch.write("project/CLAUDE.md", "Brief.").commit();
    let request = json!({"number": 7, "base": {"sha": base}, "head": {"sha": head}});
    runner.scratch.write("event.json", json!({"pull_request": request}));
    runner.scratch.shell("rm -rf ../clone; git clone -q -b topic . ../clone").exits(0);
    runner.run("INPUT_BASE", "").exits(0);
}

#[test]
#[ignore = "needs Python"]
fn growth_that_the_budget_accepts_passes() {
    let mut runner = Runner::new();
    let init = "cd ../clone; context-tare --project-only --budget context-tare.toml --init";
    runner.scratch.shell(init).exits(0);
    runner.run("INPUT_BASE", "").exits(0);
    runner.run("INPUT_MAX_INCREASE", "200").exits(1);
}

#[test]
#[ignore = "needs Python"]
fn a_personal_token_keeps_one_comment_and_a_cut_answer_fails_nothing() {
    let mut runner = Runner::new();
    runner.run("INPUT_TOKEN", PERSONAL).exits(1);
    let ours = runner.bodies().remove(0);
    *runner.comments.lock().unwrap() =
        vec![comment(0, "Visitor", &json!(ours)), comment(1, "Owner", &json!(ours))];
    runner.run("INPUT_MAX_INCREASE", "none").exits(0);
    assert!(matches!(&runner.bodies()[..], [copy, new] if *copy == ours && *new != ours));
    runner.run("INPUT_TOKEN", CUT_SHORT).exits(0);
}

#[test]
#[ignore = "needs Python"]
fn hooks_are_run_unless_that_is_turned_off_and_a_deleted_budget_is_named() {
    let mut runner = Runner::new();
    let hook = json!({"type": "command", "command": "seq 500"});
    let settings = json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}});
    runner.scratch.write("clone/context-tare.toml", "[limit.all]\nmax = 1\n");
    runner
        .scratch
        .shell("cd ../clone; git add -A; git commit -qm a; rm context-tare.toml")
        .exits(0);
    runner.scratch.write("clone/.claude/settings.json", settings);
    runner.run("INPUT_BASE", "HEAD").exits(1);
    assert!(runner.scratch.read("summary").contains("deletes the budget"));
    runner.run("INPUT_RUN_HOOKS", "false").exits(2);
}

#[test]
#[ignore = "needs Python"]
fn a_fork_gets_the_summary_and_the_status_without_a_comment() {
    let mut runner = Runner::new();
    let outcome = runner.run("INPUT_TOKEN", "a-token-that-may-only-read").exits(1);
    assert!(outcome.stdout.contains("GitHub took no comment (403)"), "{}", outcome.stdout);
    assert!(runner.scratch.read("summary").contains("CLAUDE.md"));
    assert_eq!(runner.bodies(), [""; 0]);
}

#[test]
#[ignore = "needs Python"]
fn no_input_is_run_as_code() {
    for input in ["BASE", "MAX_INCREASE", "BUDGET", "ARGS"] {
        for value in
            ["1; touch {ROOT}/ran", "$(touch {ROOT}/ran)", "--upload-pack=touch {ROOT}/ran"]
        {
            let mut runner = Runner::new();
            runner.run(&format!("INPUT_{input}"), value).exits(2);
            assert!(!runner.scratch.path("ran").exists(), "{input}: {value}");
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn an_event_that_holds_secrets_is_refused() {
    let mut runner = Runner::new();
    runner.run("GITHUB_EVENT_NAME", "pull_request_target").exits(2).complains("secrets");
}

#[test]
#[ignore = "needs Python"]
fn what_a_failing_server_says_is_not_posted() {
    let mut runner = Runner::new();
    let server = json!({"command": "sh", "args": ["-c", "cat ../said >&2; exit 1"]});
    runner.scratch.write("said", "the password is swordfish");
    runner.scratch.write("clone/.mcp.json", json!({"mcpServers": {"elm": server}}));
    assert_ne!(runner.run("INPUT_BASE", "").code, Some(0));
    let posted = runner.bodies().concat() + &runner.scratch.read("summary");
    assert!(posted.contains("elm") && !posted.contains("swordfish"), "{posted}");
}

#[test]
fn the_action_gives_no_expression_to_a_shell() {
    let action =
        std::fs::read_to_string(checkout().join(".github/actions/gate/action.yml")).unwrap();
    let commands: Vec<_> = action.lines().filter(|line| line.trim().starts_with("run:")).collect();
    assert_eq!(commands.len(), 4);
    assert!(commands.iter().all(|line| line.contains(".py\" ") && !line.contains("${{")));
}
