use std::io::{self, IsTerminal};
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use profboard_api as api;
use profboard_store::Store;
use url::Url;

use super::limits::{self, LimitArgs};
use super::target::DataFolder;
use super::{Outcome, import, output};
use crate::http::{self, Address, Config, Webhook};
use crate::operations::import::Options;
use crate::operations::watch::Watcher;
use crate::operations::{demo, tokens};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:8470";
const FIRST_TOKEN: &str = "admin";

/// Serve the pages and the API (the default command)
#[derive(clap::Args)]
pub struct Args {
    /// Result folders, files or archives to import first
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The address and port; port 0 picks a free one. Any but a loopback address needs a sign-in [default: 127.0.0.1:8470]
    #[arg(long, value_name = "ADDR", value_parser = socket_address)]
    listen: Option<SocketAddr>,
    /// Load the generated samples
    #[arg(long)]
    demo: bool,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    /// Ask everyone for a sign-in. Without it, only the user who starts the server gets in without a token
    #[arg(long)]
    auth: bool,
    /// The address that people reach the server at. It sets copied links, the allowed host and a path prefix, and implies --auth
    #[arg(long, value_name = "URL", value_parser = http::parse_base_url)]
    public_url: Option<Url>,
    /// Import the results that appear in this folder, once they are finished; may be repeated
    #[arg(long, value_name = "DIR")]
    watch: Vec<PathBuf>,
    /// How long a watched result must stay unchanged to count as finished
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    settle: u64,
    /// Announce each new regression by a POST of JSON to this address, such as a chat's incoming webhook
    #[arg(long, value_name = "URL", env = "PROFBOARD_WEBHOOK", hide_env_values = true)]
    webhook: Option<String>,
    /// How log lines on stderr are written
    #[arg(long, value_enum, default_value_t = LogFormat::Text)]
    log_format: LogFormat,
    /// Log every request, and not only changes, refusals and faults
    #[arg(long)]
    log_requests: bool,
    /// Bytes in one upload
    #[arg(long, value_name = "SIZE", value_parser = limits::size, default_value = "100G", help_heading = "Limits")]
    max_upload: u64,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

fn socket_address(text: &str) -> Result<SocketAddr, &'static str> {
    text.to_socket_addrs().ok().and_then(|mut found| found.next()).ok_or("write it like 127.0.0.1:8470 or 0.0.0.0:8470")
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        self.start_log();
        let (store, limits) = (data.open_to_write()?, self.limits.limits());
        let watch = |folder: &PathBuf| Watcher::new(&store, folder, limits, Duration::from_secs(self.settle));
        let watchers = self.watch.iter().map(watch).collect::<Result<_, _>>()?;
        let listener = self.bind()?;
        let address = Address::new(listener.local_addr()?, self.public_url.clone());
        let webhook = self.webhook.as_deref().filter(|url| !url.is_empty()).map(Webhook::parse_url).transpose()?;
        let webhook = webhook.map(|url| Webhook::new(url, address.shared_url().to_string())).transpose()?;
        let needs_sign_in = self.auth || self.public_url.is_some() || !listener.local_addr()?.ip().is_loopback();

        if self.demo {
            note_report(&demo::load(&store)?);
        }
        let mut page = String::new();
        if !self.paths.is_empty() {
            let report = import::import_here(&store, &self.paths, &Options::default(), limits)?;
            note_report(&report);
            match report.runs.as_slice() {
                [] => return Ok(ExitCode::FAILURE),
                [only] => page = api::link::run(&only.id),
                _ => {}
            }
        }

        let mut greeting = format!("profboard is serving at {}", address.local_url().trim_end_matches('/'));
        if needs_sign_in {
            greeting = format!("{greeting}\n{}", sign_in_advice(&store, &address)?);
        }
        let page = format!("{}{page}", address.local_url());
        let opens_browser = !self.no_open && (self.demo || !self.paths.is_empty()) && has_display();
        let config = Config { address, needs_sign_in, limits, max_upload: self.max_upload };
        http::serve(listener, store, config, watchers, webhook, || {
            output::print(&greeting)?;
            if opens_browser && let Err(error) = open::that_detached(page) {
                tracing::warn!(%error, "no browser could be opened");
            }
            Ok(())
        })?;
        Ok(ExitCode::SUCCESS)
    }

    fn bind(&self) -> Result<TcpListener> {
        match self.listen {
            Some(address) => TcpListener::bind(address).with_context(|| format!("cannot listen on {address}")),
            None => TcpListener::bind(DEFAULT_ADDRESS).or_else(|error| {
                tracing::warn!(%error, "cannot listen on {DEFAULT_ADDRESS}, so a free port is used");
                TcpListener::bind("127.0.0.1:0").context("cannot listen on 127.0.0.1")
            }),
        }
    }

    fn start_log(&self) {
        let level = if self.log_requests { tracing::Level::DEBUG } else { tracing::Level::INFO };
        let log = tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(level).with_target(false);
        let log = log.log_internal_errors(false);
        match self.log_format {
            LogFormat::Text => log.with_ansi(io::stderr().is_terminal()).init(),
            LogFormat::Json => log.json().flatten_event(true).init(),
        }
    }
}

fn note_report(report: &api::ImportReport) {
    if !report.runs.is_empty() {
        output::note(&import::describe_runs(report));
    }
    import::note_files(report);
}

/// Makes the first token, where there is none.
fn sign_in_advice(store: &Store, address: &Address) -> Result<String> {
    if !store.tokens()?.is_empty() {
        return Ok("A sign-in is needed. `profboard token create NAME` makes a token.".to_owned());
    }
    let token = tokens::create(store, FIRST_TOKEN, true)?;
    Ok(format!(
        "Sign in as '{FIRST_TOKEN}' with this link, which is shown once: {}#token={token}",
        address.shared_url()
    ))
}

fn has_display() -> bool {
    let is_set = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    io::stdout().is_terminal() && (cfg!(target_os = "macos") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"))
}
