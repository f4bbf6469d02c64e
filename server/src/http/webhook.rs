//! Announces new regressions to an address that the operator gave.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use profboard_api::{self as api, format, link};
use profboard_store::Store;
use ureq::Agent;
use url::Url;

use crate::operations::regressions;

const TIMEOUT: Duration = Duration::from_secs(10);
/// The wait after a failure doubles from the first of these to the second.
const WAITS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10 * 60)];
/// What was found longer ago is no news, as when a webhook is first set.
const NEWS_SECONDS: i64 = 24 * 60 * 60;

pub struct Webhook {
    agent: Agent,
    /// It often holds a secret, so it is never logged.
    url: Url,
    /// What links start with.
    root: String,
    failure: Option<(Instant, Duration)>,
}

impl Webhook {
    pub fn new(url: Url, root: String) -> Result<Self> {
        Ok(Self { agent: crate::outbound::agent(&url)?, url, root, failure: None })
    }

    pub fn parse_url(text: &str) -> Result<Url> {
        let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        url.ok_or_else(|| anyhow::anyhow!("the webhook is not an http:// or https:// address"))
    }

    /// Each regression is announced once. One that could not be delivered is tried again by a later call.
    pub fn announce(&mut self, store: &Store) -> Result<()> {
        if self.failure.is_some_and(|(at, wait)| at.elapsed() < wait) {
            return Ok(());
        }
        for stored in store.unannounced_regressions(profboard_store::now() - NEWS_SECONDS)?.into_iter().rev() {
            let regression = regressions::describe(stored);
            if let Err(cause) = self.send(&regression) {
                let wait = self.failure.map_or(WAITS[0], |(_, wait)| WAITS[1].min(2 * wait));
                self.failure = Some((Instant::now(), wait));
                tracing::warn!(%cause, regression = regression.id, "the webhook failed, and will be tried again");
                break;
            }
            self.failure = None;
            store.set_announced(regression.id)?;
        }
        Ok(())
    }

    fn send(&self, regression: &api::Regression) -> Result<()> {
        let link = format!("{}{}", self.root, link::regression(regression.id));
        let place = format::quoted(regression.project.as_ref().unwrap_or(&regression.finding.workload));
        // Chats take `<…>` for a mention or a link.
        let text =
            html_escape::encode_text(&format!("Regression in {place}: {}", regression.finding.headline)).into_owned();
        let body = serde_json::json!({"text": format!("{text} {link}"), "link": link, "regression": regression});
        let request = self.agent.post(self.url.as_str()).config().timeout_global(Some(TIMEOUT)).build();
        let status = request.content_type("application/json").send(body.to_string())?.status();
        ensure!(status.is_success(), "it answered {status}");
        Ok(())
    }
}
