//! The addresses that the server goes by.

use std::net::{IpAddr, SocketAddr};

use axum::extract::{Request, State};
use url::Url;

use super::App;

/// An `http` or `https` address that paths can be appended to: it ends in `/`.
pub fn parse_base_url(text: &str) -> Result<Url, &'static str> {
    let is_plain = |url: &Url| {
        ["http", "https"].contains(&url.scheme())
            && (url.query(), url.fragment(), url.username(), url.password()) == (None, None, "", None)
            && !url.path().contains(';')
    };
    let mut url = Url::parse(text).ok().filter(is_plain).ok_or("write it like https://example.org/profboard")?;
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

fn ip_address(host: &str) -> Option<IpAddr> {
    host.trim_start_matches('[').trim_end_matches(']').parse().ok()
}

pub fn is_loopback(host: &str) -> bool {
    host == "localhost" || ip_address(host).is_some_and(|ip| ip.is_loopback())
}

pub struct Address {
    bound: SocketAddr,
    public: Option<Url>,
    /// Known only where the server can be reached from other machines.
    machine: Option<String>,
}

impl Address {
    pub fn new(bound: SocketAddr, public: Option<Url>) -> Self {
        let machine = std::fs::read_to_string("/proc/sys/kernel/hostname").ok().filter(|_| !bound.ip().is_loopback());
        Self { bound, public, machine: machine.map(|name| name.trim().to_ascii_lowercase()) }
    }

    pub fn public(&self) -> Option<&Url> {
        self.public.as_ref()
    }

    /// Such as `/profboard`; empty where there is none.
    pub fn prefix(&self) -> &str {
        self.public.as_ref().map_or("", |url| url.path().trim_end_matches('/'))
    }

    pub fn local_url(&self) -> String {
        format!("http://{}{}/", self.bound, self.prefix())
    }

    /// The best address to give to other people.
    pub fn shared_url(&self) -> String {
        match (&self.public, &self.machine) {
            (Some(url), _) => url.to_string(),
            (None, Some(machine)) if self.bound.ip().is_unspecified() => {
                format!("http://{machine}:{}/", self.bound.port())
            }
            _ => self.local_url(),
        }
    }

    /// Keeps out the names that an attacker could point at this server (DNS rebinding).
    pub fn goes_by(&self, host: &str) -> bool {
        let host = host.to_ascii_lowercase();
        let is_machine = |machine: &String| *machine == host || machine.split('.').next() == Some(&host);
        is_loopback(&host)
            || self.public.as_ref().is_some_and(|url| url.host_str() == Some(&host))
            || !self.bound.ip().is_loopback() && ip_address(&host).is_some()
            || self.machine.as_ref().is_some_and(is_machine)
    }
}

/// Some proxies take the prefix off and some leave it on, so it is optional.
pub(super) async fn strip_prefix(State(app): State<App>, mut request: Request) -> Request {
    let target = request.uri().path_and_query().map_or("/", |target| target.as_str());
    let stripped = match target.strip_prefix(app.config.address.prefix()) {
        Some(rest) if rest.starts_with('/') => rest.parse().ok(),
        Some(rest) if rest.is_empty() || rest.starts_with('?') => format!("/{rest}").parse().ok(),
        _ => None,
    };
    if let Some(uri) = stripped {
        *request.uri_mut() = uri;
    }
    request
}
