//! Which certificate authorities to trust.

use std::env;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// The system's authorities, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, and those that
/// clients built on Node are given in `NODE_EXTRA_CA_CERTS`. A system with none gets Mozilla's.
pub fn config() -> TlsConfig {
    static CONFIG: LazyLock<TlsConfig> = LazyLock::new(|| {
        let mut found = load_native_certs().certs;
        if let Some(extra) = env::var_os("NODE_EXTRA_CA_CERTS") {
            found.extend(load_certs_from_paths(Some(Path::new(&extra)), None).certs);
        }
        let is_chosen = ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| env::var(name).is_ok());
        let roots = if found.is_empty() && !is_chosen {
            RootCerts::WebPki
        } else {
            found.iter().map(|der| Certificate::from_der(der).to_owned()).into()
        };
        #[allow(deprecated, reason = "the post-quantum provider is a large C build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider).build()
    });
    CONFIG.clone()
}
