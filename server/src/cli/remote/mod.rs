//! A client of another profboard's HTTP API.

mod upload;

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use profboard_api as api;
use serde::de::DeserializeOwned;
use ureq::http::{Request, request};
use ureq::{Agent, AsSendBody};
use url::Url;

/// Waits before each further try of a request that never got an answer. Every request of ours is safe to repeat.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];

pub struct Remote {
    agent: Agent,
    /// Ends in `/`.
    base: Url,
    token: Option<String>,
}

impl Remote {
    pub fn new(base: Url, token: Option<String>) -> Result<Self> {
        Ok(Self { agent: crate::outbound::agent(&base)?, base, token: token.map(|token| token.trim().to_owned()) })
    }

    /// `route` lies below `/api/v1/`.
    pub fn call<T: DeserializeOwned>(&self, method: &str, route: &str) -> Result<T> {
        self.exchange(|| self.request(method, route).body(&[][..]))
    }

    /// Like [`Self::call`], with a JSON body.
    pub fn send<T: DeserializeOwned>(&self, method: &str, route: &str, body: &impl serde::Serialize) -> Result<T> {
        let body = serde_json::to_vec(body)?;
        self.exchange(|| self.request(method, route).header("content-type", "application/json").body(&body[..]))
    }

    /// What links to the server's pages start with.
    pub fn link_base(&self) -> Result<String> {
        Ok(self.call::<api::Session>("GET", "session")?.public_url.unwrap_or_else(|| self.base.to_string()))
    }

    /// Copies an answer of any size to `out`.
    pub fn download(&self, route: &str, out: &mut dyn std::io::Write) -> Result<()> {
        let request = self.request("GET", route).body(()).context("the address or the token cannot be sent")?;
        let response = self.agent.run(request).with_context(|| format!("the request to {} failed", self.base))?;
        ensure!(response.status().is_success(), "{} answered {}", self.base, response.status());
        std::io::copy(&mut response.into_body().into_reader(), out).context("the download failed")?;
        Ok(out.flush()?)
    }

    fn request(&self, method: &str, route: &str) -> request::Builder {
        let request = Request::builder().method(method).uri(format!("{}api/v1/{route}", self.base));
        match &self.token {
            Some(token) => request.header("authorization", format!("Bearer {token}")),
            None => request,
        }
    }

    fn exchange<T: DeserializeOwned, B: AsSendBody>(
        &self,
        mut request: impl FnMut() -> Result<Request<B>, ureq::http::Error>,
    ) -> Result<T> {
        let mut pauses = RETRY_PAUSES.into_iter();
        let (status, body) = loop {
            let answer = self.agent.run(request().context("the address or the token cannot be sent")?).and_then(
                |mut response| {
                    Ok((response.status(), response.body_mut().with_config().limit(u64::MAX).read_to_vec()?))
                },
            );
            match (answer, pauses.next()) {
                (Err(error), Some(pause)) if may_pass(&error) => std::thread::sleep(pause),
                (answer, _) => break answer.with_context(|| format!("the request to {} failed", self.base))?,
            }
        };
        if status.is_success() {
            return serde_json::from_slice(&body).with_context(|| format!("{} is not a profboard server", self.base));
        }
        match serde_json::from_slice::<api::ApiError>(&body) {
            Ok(_) if status == 401 && self.token.is_none() => {
                bail!("{} needs a token; set PROFBOARD_TOKEN or give --token", self.base)
            }
            Ok(refusal) => bail!("{}", refusal.error),
            Err(_) => bail!("{} answered {status}", self.base),
        }
    }
}

/// Trying again mends no bad certificate, and TLS reports one as invalid data.
fn may_pass(error: &ureq::Error) -> bool {
    match error {
        ureq::Error::Io(cause) => cause.kind() != std::io::ErrorKind::InvalidData,
        other => matches!(other, ureq::Error::Timeout(_)),
    }
}
