//! Which certificate authorities to trust, and which certificate to show.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use tare_cli::files;
use tare_setup::{Network, Variable};
use tare_stream::text;
use ureq::tls::{Certificate, ClientCert, PrivateKey, TlsConfig};

use crate::failure::Failure;

/// Reading the system's authorities is slow, so it is done once for each network.
pub fn config(network: &Network) -> Result<TlsConfig, Failure> {
    type Built = HashMap<Network, Result<TlsConfig, Failure>>;
    static BUILT: LazyLock<Mutex<Built>> = LazyLock::new(Mutex::default);
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    built.entry(network.clone()).or_insert_with(|| build(network)).clone()
}

/// What to do about a TLS error, to follow it in a reason. It is empty for any other error.
pub fn advice(error: &str, network: &Network) -> String {
    if error.contains("UnknownIssuer") {
        match network.extra_authorities.as_ref().map(certificates) {
            Some(Err(fault)) => format!("; its certificate is not trusted, and {fault}"),
            _ => "; to trust a private certificate authority, name its PEM file in \
                  NODE_EXTRA_CA_CERTS or SSL_CERT_FILE"
                .to_owned(),
        }
    } else if error.contains("CaUsedAsEndEntity") {
        "; its certificate is marked as an authority's, which is not supported; make it again with \
         openssl's -addext basicConstraints=critical,CA:FALSE"
            .to_owned()
    } else if error.contains("CertificateRequired") {
        "; it wants a client certificate, so name PEM files in CLAUDE_CODE_CLIENT_CERT and \
         CLAUDE_CODE_CLIENT_KEY"
            .to_owned()
    } else {
        String::new()
    }
}

fn build(network: &Network) -> Result<TlsConfig, Failure> {
    #[allow(deprecated, reason = "the post-quantum provider is a large C build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    Ok(TlsConfig::builder()
        .root_certs(authorities(network).iter().map(owned).into())
        .client_cert(client_certificate(network, &provider).map_err(Failure::other)?)
        .unversioned_rustls_crypto_provider(provider)
        .build())
}

/// Mozilla's, the system's and the user's own, all together. As in the clients, a file that cannot
/// be read matters only when a server is then not trusted.
fn authorities(network: &Network) -> Vec<CertificateDer<'static>> {
    let mut all = webpki_root_certs::TLS_SERVER_ROOT_CERTS.to_vec();
    if network.authorities_file.is_none() && network.authorities_folders.is_none() {
        all.extend(load_native_certs().certs);
    }
    let folders = network.authorities_folders.iter().flat_map(|it| std::env::split_paths(&it.1));
    all.extend(folders.flat_map(|folder| load_certs_from_paths(None, Some(&folder)).certs));
    let files = network.authorities_file.iter().chain(&network.extra_authorities);
    all.extend(files.flat_map(certificates).flatten());
    all
}

fn client_certificate(
    network: &Network,
    provider: &CryptoProvider,
) -> Result<Option<ClientCert>, String> {
    let (certificate, key) = match (&network.client_certificate, &network.client_key) {
        (None, None) => return Ok(None),
        // One file may hold both.
        (Some(both), None) | (None, Some(both)) => (both, both),
        (Some(certificate), Some(key)) => (certificate, key),
    };
    let chain = certificates(certificate)?;
    let (pem, variable) = (read(key)?, key.0);
    let no_key = || {
        if pem.contains("ENCRYPTED") {
            format!(
                "the key that {variable} names is encrypted, which is not supported; name a copy \
                 made with: openssl pkey -in KEY -out COPY"
            )
        } else {
            format!(
                "the file that {variable} names holds no private key in PEM; a client certificate \
                 needs its key in CLAUDE_CODE_CLIENT_KEY"
            )
        }
    };
    // The HTTP library would panic on a pair that does not belong together.
    let checked = PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| no_key())?;
    CertifiedKey::from_der(chain.clone(), checked, provider).map_err(|_| {
        format!("the key that {variable} names does not fit the certificate in {}", certificate.0)
    })?;
    let key = PrivateKey::from_pem(pem.as_bytes()).map_err(|_| no_key())?;
    Ok(Some(ClientCert::new_with_certs(&chain.iter().map(owned).collect::<Vec<_>>(), key)))
}

fn certificates(file: &Variable) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(read(file)?.as_bytes()).flatten().collect();
    if found.is_empty() {
        return Err(format!("the file that {} names holds no certificate in PEM", file.0));
    }
    Ok(found)
}

/// The path is never shown, since people put the key itself in its place.
fn read((variable, path): &Variable) -> Result<String, String> {
    let bytes = files::read_named(Path::new(path))
        .map_err(|error| format!("the file that {variable} names cannot be read: {error}"))?;
    Ok(text::decode(&bytes).0)
}

fn owned(der: &CertificateDer) -> Certificate<'static> {
    Certificate::from_der(der).to_owned()
}
