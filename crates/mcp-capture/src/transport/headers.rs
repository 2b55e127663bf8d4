//! The headers that the user's configuration adds to every request.

use std::time::Instant;

use serde_json::{Map, Value};
use tare_cli::Env;
use tare_cli::os::process::{Process, Unfinished, shell};
use tare_setup::{HeadersHelper, Remote};
use tare_stream::js;
use ureq::http::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use crate::address::basic_credentials;
use crate::failure::{Cause, Failure};

/// The most that a helper may print, in bytes.
const MAX_HELPER_BYTES: usize = 1 << 20;

/// The URL's credentials, then the fixed headers, then the helper's; a later one wins. Those that
/// the entry does not show are added to `made`.
pub fn gather(
    remote: &Remote,
    env: &Env,
    url: &Url,
    deadline: Instant,
    made: &mut Vec<(String, String)>,
) -> Result<HeaderMap, Failure> {
    let basic =
        basic_credentials(url).map(|token| ("Authorization".into(), format!("Basic {token}")));
    let helped =
        remote.headers_helper.as_ref().map(|helper| run(helper, env, deadline)).transpose()?;
    made.extend(helped.iter().flatten().cloned());
    let mut headers = HeaderMap::new();
    for (name, value) in basic.iter().chain(&remote.headers).chain(helped.iter().flatten()) {
        let name = HeaderName::try_from(name)
            .map_err(|_| Failure::other("one of its headers has a name that HTTP forbids"))?;
        let value = HeaderValue::try_from(value.trim()).map_err(|_| {
            Failure::other(format!("its header {name} has a line break or control character"))
        })?;
        headers.try_insert(name, value).map_err(|_| Failure::other("it has too many headers"))?;
    }
    Ok(headers)
}

/// What a helper prints is never quoted, since it holds secrets that we could not recognise.
fn run(
    helper: &HeadersHelper,
    env: &Env,
    deadline: Instant,
) -> Result<Vec<(String, String)>, Failure> {
    let failed = |how: &str| Failure::other(format!("its headersHelper {how}; run it to see why"));
    let mut command = shell(&helper.script);
    command.env_clear().envs(&env.variables).envs(&helper.env).current_dir(&helper.cwd);
    let mut process = Process::start(&mut command, MAX_HELPER_BYTES)
        .map_err(|error| failed(&format!("cannot start: {error}")))?;
    let printed = process.output(MAX_HELPER_BYTES, deadline).map_err(|why| match why {
        Unfinished::TooLong => failed("prints too much"),
        Unfinished::Late => Failure { cause: Cause::Timeout, ..failed("hangs") },
    })?;
    if let Some(status) = process.ending().filter(|status| !status.success()) {
        return Err(failed(&format!("failed ({status})")));
    }
    let headers: Map<String, Value> =
        serde_json::from_slice(&printed).map_err(|_| failed("prints no JSON object"))?;
    Ok(headers.into_iter().map(|(name, value)| (name, js::to_string(&value))).collect())
}
