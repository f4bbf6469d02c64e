//! The HTTP client, for another profboard server and for a webhook.

use std::time::Duration;

use anyhow::{Context, Result};
use ureq::Agent;
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use url::Url;

/// It follows no redirect, so that nothing is sent anywhere but to `url`.
pub fn agent(url: &Url) -> Result<Agent> {
    let mut config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(Duration::from_secs(20)))
        .tls_config(TlsConfig::builder().root_certs(root_certificates()?).build());
    if url.host_str().is_some_and(crate::http::is_loopback) {
        config = config.proxy(None);
    }
    Ok(config.build().into())
}

/// A site's own certificate authority is given as curl and OpenSSL take it.
fn root_certificates() -> Result<RootCerts> {
    let Some(pem) = std::env::var_os("SSL_CERT_FILE").and_then(|path| std::fs::read(path).ok()) else {
        return Ok(RootCerts::WebPki);
    };
    let mut certificates = Vec::new();
    for item in ureq::tls::parse_pem(&pem) {
        if let PemItem::Certificate(certificate) = item.context("SSL_CERT_FILE cannot be read")? {
            certificates.push(certificate);
        }
    }
    Ok(RootCerts::new_with_certs(&certificates))
}
