//! The proxy and the certificates that Claude Code's settings choose.

use tare_setup::Network;
use tare_stream::js;

use super::ClaudeCode;

/// A proxy or an authority could read every token, so an untrusted project chooses neither.
pub fn of(setup: &ClaudeCode) -> Network {
    let cx = &setup.cx;
    Network::read(|name| {
        let mut layers =
            setup.env_layers().filter(|it| setup.is_trusted() || !it.is_in_repository());
        let in_settings = layers.find_map(|layer| layer.value["env"].get(name)).map(js::to_string);
        let is_one_path = !name.to_lowercase().ends_with("_proxy") && name != "SSL_CERT_DIR";
        match in_settings.filter(|_| !cx.set.contains_key(name)) {
            // The client runs in the project, and we may not.
            Some(path) if is_one_path && !path.is_empty() => {
                Some(cx.project.join(path).to_string_lossy().into_owned())
            }
            value => value.or_else(|| cx.variable(name).map(str::to_owned)),
        }
    })
}
