//! `--login` and `--logout`, and the command that a report suggests for a server that needs one.

use std::io;
use std::time::Instant;

use anyhow::{Context as _, anyhow, bail, ensure};
use tare_cli::Env;
use tare_cli::exit::complain;
use tare_cli::wording::shell_word;
use tare_setup::{Context, Disposition, Launch, Remote, ServerEntry, Setup};
use tare_stream::{Scope, Stdin, UNKNOWN_CLIENT, Writer};

use crate::address::parse_address;
use crate::auth::{CodeFlow, Login, Slot, Store, User};
use crate::capture::Capture;
use crate::failure::Failure;
use crate::flags::{COMMAND, CommandLine, SignInTask};
use crate::inquiry::Inquiry;
use crate::mcp::{Asking, RemoteServer};
use crate::secrets::Secrets;
use crate::sources::{self, ClientServers, the_servers};
use crate::transport::Endpoint;

/// How often the user is asked for consent, if the server keeps changing what it wants.
const MAX_CONSENTS: usize = 3;

/// A remote server that has the name that was asked for.
struct NamedRemote<'a> {
    setup: &'a dyn Setup,
    entry: &'a ServerEntry,
    launch: &'a Launch,
    remote: &'a Remote,
}

pub fn run(
    task: &SignInTask,
    command_line: &CommandLine,
    env: &Env,
    stdin: Stdin,
) -> anyhow::Result<()> {
    let asking = &command_line.asking;
    let store = asking.keyring.store.as_ref();
    let store = store.context("set HOME or XDG_STATE_HOME, to say where sign-ins are kept")?;
    let groups =
        sources::gather(command_line, &stdin, &mut Writer::begin(COMMAND.name, io::sink())?)?;
    let found = find(task.server.as_deref(), &groups);
    let Some(patience) = task.login_patience else {
        return log_out(task.server.as_deref(), found, store, asking);
    };
    let found = found?;
    let (name, mut capture) = (&found.entry.name, Capture::default());
    let user = User { env: &asking.env, stdin, patience, waived: &task.waived };
    let Err(failure) = log_in(&found, user, store, asking, &mut capture) else {
        complain(&format!("signed in to {name}; later runs use and renew its token by themselves"));
        return Ok(());
    };
    capture.fail(failure.clone());
    let secrets = Secrets::of(found.entry, &capture, env)?;
    let reason = failure.reason.shown(|text| secrets.excerpt(text, &mut false));
    bail!("cannot sign in to {name}: {reason}")
}

/// The server of this name or, with no name, the one whose address was given.
fn find<'a>(name: Option<&str>, groups: &'a [ClientServers]) -> anyhow::Result<NamedRemote<'a>> {
    let (mut all, mut obstacle) = (Vec::new(), None);
    for ClientServers { setup, targets, .. } in groups {
        let is_wanted = |entry: &&ServerEntry| match name {
            Some(name) => entry.name == name,
            None => entry.scope == Scope::Given && entry.path.is_none(),
        };
        for entry in targets.iter().map(|target| &target.entry).filter(is_wanted) {
            match &entry.plan {
                Disposition::Start(launch @ Launch::Remote(remote)) => {
                    all.push(NamedRemote { setup: &**setup, entry, launch, remote });
                }
                Disposition::Start(_) => {
                    obstacle = Some("it is a local program, which has no sign-in")
                }
                Disposition::Disabled(why)
                | Disposition::Unapproved(why)
                | Disposition::Unusable(why) => obstacle = Some(why),
            }
        }
    }
    // An address that lacks its scheme is taken for a name, and its path may be a secret.
    let name = name.map_or("the server", |name| name.split('/').next().unwrap_or_default());
    ensure!(
        all.windows(2).all(|pair| pair[0].remote.url == pair[1].remote.url),
        "several clients have a server called {name}, at different addresses; pick one with --client"
    );
    all.into_iter().next().ok_or_else(|| match obstacle {
        Some(why) => anyhow!("server {name}: {why}"),
        None => anyhow!("no server is called {name}; {}", the_servers(groups)),
    })
}

fn log_in(
    found: &NamedRemote,
    user: User,
    store: &Store,
    asking: &Asking,
    capture: &mut Capture,
) -> Result<(), Failure> {
    let name = &found.entry.name;
    let inquiry = Inquiry::new(found.setup, name, found.launch);
    let server = RemoteServer::new(found.remote, &inquiry, asking, capture)?;
    let mut endpoint = server.endpoint.clone();
    if endpoint.has_authorization() {
        return Err(Failure::other(
            "its entry gives it an Authorization header or a password, which is used in place of \
             a sign-in; remove that first",
        ));
    }
    let slot = store.slot(&endpoint.url);
    // A store that cannot be written should show before the user has done anything.
    drop(slot.lock(endpoint.deadline)?);
    let mut refusal = match server.ask(&endpoint, capture) {
        Err(failure) => Some(failure.challenge().cloned().ok_or(failure)?),
        Ok(()) => None,
    };
    let configured =
        asking.keyring.for_login(&endpoint.url, &found.remote.oauth, found.entry.scope);
    let mut flow = CodeFlow::new(user, configured)?;
    let mut consents = 1..MAX_CONSENTS;
    loop {
        let granted = flow.run(&mut endpoint, refusal.as_ref());
        capture.made_secrets.append(&mut flow.secrets.0);
        let (source, tokens) = granted?;
        let listed = server.ask(&source.authorise(&endpoint, &tokens)?, capture);
        refusal = listed.as_ref().err().and_then(Failure::challenge).cloned();
        match &refusal {
            Some(challenge) if flow.could_meet(challenge) && consents.next().is_some() => {
                complain(&format!("{name} wants more permissions before it lists its tools"));
            }
            Some(challenge)
                if flow.has_moved(&endpoint, challenge) && consents.next().is_some() =>
            {
                complain(&format!("{name} has just changed to another sign-in server"));
            }
            Some(challenge) if challenge.wants_more_scope() => {
                let lead = "it wants more scopes than were asked for (see TARE_OAUTH_SCOPE): ";
                return listed.map_err(|it| it.after(lead));
            }
            Some(_) => return listed.map_err(|it| it.after("it refuses the new token: ")),
            // Any other failure may not be the token's, and the next run will report it.
            None => {
                if let Err(failure) = listed {
                    let reason = failure.reason.summary();
                    complain(&format!(
                        "{name} gave a token, and then did not list its tools: {reason}"
                    ));
                }
                let login = Login { name: name.clone(), source, tokens };
                return slot.lock(Instant::now() + asking.timeout)?.write(&login);
            }
        }
    }
}

fn log_out(
    name: Option<&str>,
    found: anyhow::Result<NamedRemote>,
    store: &Store,
    asking: &Asking,
) -> anyhow::Result<()> {
    let plainly = |failure: Failure| anyhow!("cannot sign out: {}", failure.reason.summary());
    let deadline = Instant::now() + asking.timeout;
    let (name, slots, server) = match (found, name) {
        (Ok(NamedRemote { setup, entry, remote, .. }), _) => {
            let url = parse_address(&remote.url).map_err(plainly)?;
            let server = Endpoint::new(&url, Default::default(), &setup.network(), deadline);
            (&*entry.name, vec![store.slot(&url)], server.ok())
        }
        (Err(_), Some(name)) if !store.slots_named(name).is_empty() => {
            (name, store.slots_named(name), None)
        }
        (Err(error), _) => return Err(error),
    };
    for slot in slots {
        let outcome = forget(&slot, server.as_ref(), deadline).map_err(plainly)?;
        complain(&format!("{name}: {outcome}"));
    }
    for slot in store.slots_named(name) {
        complain(&format!(
            "a sign-in to another address is also called {name}, and is kept; to forget that too, \
             delete {}",
            slot.path.display()
        ));
    }
    Ok(())
}

fn forget(
    slot: &Slot,
    server: Option<&Endpoint>,
    deadline: Instant,
) -> Result<&'static str, Failure> {
    if !slot.path.exists() {
        return Ok("you were not signed in");
    }
    let locked = slot.lock(deadline)?;
    let login = slot.read().ok().flatten();
    locked.remove()?;
    Ok(match login.zip(server) {
        Some((login, server)) if login.source.revoke(&login.tokens, server) => {
            "signed out; its token is revoked and deleted"
        }
        _ => "signed out; its token is deleted here, but was not revoked at the server",
    })
}

/// The command that signs in to this server. An address is not shown, since it may hold a secret.
pub fn command_for(entry: &ServerEntry, cx: &Context) -> String {
    let path = entry.path.as_ref().map(|path| path.to_string_lossy());
    let mut words = vec![COMMAND.name, "--login", &entry.name];
    match (entry.scope, &path) {
        (Scope::Given, Some(path)) => words.extend(["--config", path]),
        (Scope::Given, None) => words.extend(["--url", "ITS_ADDRESS"]),
        (Scope::User | Scope::Managed, _) => {}
        _ => words.extend(cx.trust.then_some("--trust")),
    }
    if cx.client.id != UNKNOWN_CLIENT {
        words.extend(["--client", cx.client.id]);
    }
    words.into_iter().map(shell_word).collect::<Vec<_>>().join(" ")
}
