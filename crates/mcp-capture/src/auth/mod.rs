//! OAuth, for remote servers that want a sign-in.
//!
//! - `discovery` finds the `Authority` that issues a server's tokens.
//! - An `App` is the OAuth client that we appear as: a configured one, or one that we register.
//! - `code_flow` gets the user's consent, through a `browser` and a `callback` on loopback. Only
//!   `--login` runs it.
//! - `tokens` trades that consent, a refresh token or an app's own credentials for `Tokens`.
//! - The `store` keeps each server's `Login`, in a file that only the user can read.
//! - `Access` is what an ordinary run does: it uses what the `Keyring` holds, and never asks.

mod access;
mod app;
mod assertion;
mod browser;
mod callback;
mod code_flow;
mod discovery;
mod http;
mod keyring;
mod store;
mod tokens;

pub use access::Access;
pub use code_flow::{Check, CodeFlow, User};
pub use keyring::Keyring;
pub use store::{Login, Slot, Store};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;

use crate::failure::Failure;

/// The secrets that have passed through our hands, to be kept out of every output.
#[derive(Default)]
pub struct Handled(pub Vec<(String, String)>);

impl Handled {
    fn add<'a>(&mut self, secrets: impl IntoIterator<Item = &'a String>) {
        self.0.extend(secrets.into_iter().map(|secret| ("token".to_owned(), secret.clone())));
    }
}

/// 256 bits that nobody can guess, fit to stand in an address.
fn random_text() -> Result<String, Failure> {
    let random = ring::rand::generate::<[u8; 32]>(&SystemRandom::new());
    let random = random.map_err(|_| Failure::other("the system gives no random numbers"))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random.expose()))
}

/// Seconds since 1970.
fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
