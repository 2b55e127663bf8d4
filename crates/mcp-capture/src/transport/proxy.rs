//! Whether a request goes through a proxy, and through which.

use tare_setup::Network;
use ureq::{Proxy, ProxyProtocol};
use url::Url;

use crate::address::is_loopback;
use crate::failure::Failure;

/// The proxy for an address. One that we cannot use is a failure, and is never bypassed.
pub fn for_address(url: &Url, network: &Network) -> Result<Option<Proxy>, Failure> {
    let Some((variable, address)) = &network.proxy else { return Ok(None) };
    if is_loopback(url) || is_exempt(url, &network.no_proxy) {
        return Ok(None);
    }
    let is_address = |proxy: &Proxy| Url::parse(&proxy.uri().to_string()).is_ok();
    let fault = match Proxy::new(address).ok().filter(is_address) {
        Some(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            return Ok(Some(proxy));
        }
        Some(_) => "names a SOCKS proxy, which is not supported",
        None => "is not the address of an HTTP proxy",
    };
    Err(Failure::other(format!(
        "{variable} {fault}, so the server was not asked; set HTTPS_PROXY to http://HOST:PORT, \
         or list the server's host in NO_PROXY"
    )))
}

/// Whether the value of `NO_PROXY` lists the address.
fn is_exempt(url: &Url, no_proxy: &str) -> bool {
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    let with_port = format!("{host}:{}", url.port_or_known_default().unwrap_or_default());
    let spellings = [host, host.trim_matches(['[', ']']), &with_port];
    let no_proxy = no_proxy.to_ascii_lowercase();
    let mut listed = no_proxy.split(|c: char| c == ',' || c.is_whitespace());
    listed.any(|pattern| spellings.iter().any(|host| fits(host, pattern)))
}

fn fits(host: &str, pattern: &str) -> bool {
    if let Some(start) = pattern.strip_suffix('*') {
        return host.starts_with(start);
    }
    let domain = pattern.trim_start_matches(['*', '.']);
    let before = host.strip_suffix(domain).filter(|_| !domain.is_empty());
    before.is_some_and(|before| before.is_empty() || before.ends_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_lists_hosts_domains_and_ports() {
        for (address, no_proxy, expected) in [
            ("https://mcp.corp.example", "*", true),
            ("https://mcp.corp.example", "a.example mcp.corp.example", true),
            ("https://mcp.corp.example", "a.example, .CORP.example", true),
            ("https://mcp.corp.example", "*.corp.example", true),
            ("https://mcp.corp.example", "corp.example", true),
            ("https://mcp.corp.example", "mcp.corp.example:443", true),
            ("https://mcp.corp.example", "mcp.corp.example:8443", false),
            ("https://mcp.notcorp.example", "corp.example", false),
            ("https://mcp.corp.example", ", . ,", false),
            ("http://192.0.2.7", "192.0.*", true),
            ("http://[2001:db8::1]", "2001:db8::1", true),
        ] {
            assert_eq!(is_exempt(&Url::parse(address).unwrap(), no_proxy), expected, "{no_proxy}");
        }
    }
}
