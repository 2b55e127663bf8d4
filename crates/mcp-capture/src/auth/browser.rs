//! Shows the user a web page.

use std::process::{Command, Stdio};

use tare_cli::Env;
use url::Url;

/// Starts a browser, and says whether there was one. It is left running.
pub fn open(url: &Url, env: &Env) -> bool {
    let has = |name: &&str| env.get(name).is_some_and(|value| !value.is_empty());
    if cfg!(windows) && !has(&"BROWSER") {
        // `cmd /c start` would take the address's & for its own.
        return start(["rundll32", "url.dll,FileProtocolHandler"].map(Into::into).into(), url, env);
    }
    let commands = match env.text("BROWSER") {
        Some(chosen) if !chosen.is_empty() => chosen,
        _ if cfg!(target_os = "macos") && !has(&"SSH_CONNECTION") => "/usr/bin/open",
        // With no display, it would start a text browser that takes over the terminal.
        _ if ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(has) => "xdg-open",
        _ => return false,
    };
    commands.split(':').filter_map(shlex::split).any(|words| start(words, url, env))
}

/// As is usual for `BROWSER`, the address takes the place of `%s`, or else comes last.
fn start(mut words: Vec<String>, url: &Url, env: &Env) -> bool {
    if !words.iter().any(|word| word.contains("%s")) {
        words.push("%s".to_owned());
    }
    let [program, arguments @ ..] = &words[..] else { return false };
    Command::new(program)
        .args(arguments.iter().map(|word| word.replace("%s", url.as_str())))
        .env_clear()
        .envs(&env.variables)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .is_ok()
}
