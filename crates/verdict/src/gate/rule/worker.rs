//! Runs a rule in a process of its own. jaq has no limit on steps, depth or memory, and a thread
//! that overflows its stack takes its whole process with it.

use std::io::{self, Write};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use serde_json::Value;
use tare_cli::jq::{self, Expression, Val};

use super::strict::tightened;

/// The only argument of the process that runs a rule.
pub const ARGUMENT: &str = "--internal-rule-worker";

const CPU_SECONDS: u64 = 3;
const MEMORY_BYTES: u64 = 1 << 30;
/// For systems that do not limit processor time. It is long, so that load cannot fail a rule.
const DEADLINE: Duration = Duration::from_secs(60);

type RuleResults = Result<Vec<bool>, String>;

/// Whether `code` is true of each input.
pub fn ask(code: &str, inputs: Vec<Value>) -> anyhow::Result<Vec<bool>> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(ARGUMENT).env_clear();
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().context("cannot start a process to run it in")?;
    let question = serde_json::to_vec(&(code, inputs))?;
    // It reads all before it writes. If it has died, the missing answer says so.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(&question));
    let answer = serde_json::from_slice::<RuleResults>(&child.wait_with_output()?.stdout);
    let limits = format!("{CPU_SECONDS} s, {} GiB and its stack", MEMORY_BYTES >> 30);
    let answer =
        answer.map_err(|_| anyhow!("it did not finish within {limits}; see whether it loops"));
    answer?.map_err(anyhow::Error::msg)
}

/// The whole of the process that [`ask`] starts.
pub fn serve() -> ExitCode {
    std::thread::spawn(|| {
        std::thread::sleep(DEADLINE);
        std::process::exit(2);
    });
    let answer = || -> anyhow::Result<Vec<bool>> {
        tare_cli::os::limit_self(CPU_SECONDS, MEMORY_BYTES)?;
        let (code, inputs): (String, Vec<Value>) = serde_json::from_reader(io::stdin().lock())?;
        // As written first, so that an error's position is one in the user's text.
        Expression::compile(&code)?;
        let program = Expression::compile(&tightened(&code)?)?;
        inputs.iter().map(|input| truth(&program, jq::value(&input.to_string())?)).collect()
    };
    let answer: RuleResults = answer().map_err(|error| format!("{:.300}", error.to_string()));
    let _ = serde_json::to_writer(io::stdout(), &answer);
    // Never success: this is no gate, even if it is called as one.
    ExitCode::from(2)
}

fn truth(program: &Expression, input: Val) -> anyhow::Result<bool> {
    let results: Vec<Val> =
        program.run(input).take(2).collect::<Result<_, _>>().map_err(reworded)?;
    match results[..] {
        [Val::Bool(truth)] => Ok(truth),
        [] => bail!("it gave no result, and must give one true or false"),
        [ref other] => bail!("it must give true or false, and gave {other}"),
        _ => bail!("it gave several results; join them with all(…) or any(…)"),
    }
}

/// Puts an error that comes from [`tightened`] in terms of what the user wrote.
fn reworded(error: anyhow::Error) -> anyhow::Error {
    let text = error.to_string();
    if let Some(name) = text.trim_matches('"').strip_prefix("no field ") {
        return match name {
            "changes" | "increase" => anyhow!("`{name}` needs a --baseline in the rule's unit"),
            _ => anyhow!("there is no `{name}` at that level; see RULES in man verdict"),
        };
    }
    let between = |start, end| text.strip_prefix(start)?.strip_suffix(end);
    match between("cannot calculate ", " - 0").or_else(|| between("cannot use ", " as number")) {
        Some(value) => anyhow!("it needs a number, and got {value:.60}"),
        None => error,
    }
}
