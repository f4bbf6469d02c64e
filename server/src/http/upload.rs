//! Streams a multipart body to files, in bounded memory.

use std::convert::Infallible;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use futures_channel::mpsc::{UnboundedSender, unbounded};
use futures_util::{FutureExt, StreamExt};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::Config;
use super::error::Refusal;
use crate::operations::import::Import;

/// The parser holds a part's head whole. Real ones are a few hundred bytes, and reads are under half a megabyte.
const MAX_HEAD_BYTES: u64 = 2 << 20;
const MAX_NAME_BYTES: usize = 4096;
const MAX_SILENCE: Duration = Duration::from_secs(120);
/// How long a refused body is still read. Browsers report a closed connection, not the answer, while they send.
const LINGER: Duration = Duration::from_secs(10);

/// Returns each file's relative path and its place on this machine.
pub async fn receive(
    headers: &HeaderMap,
    body: Body,
    config: &Config,
    import: &Import,
) -> Result<Vec<(String, PathBuf)>, Refusal> {
    let (parser_input, chunks) = unbounded();
    let mut feed = Feed { body: body.into_data_stream(), parser_input, received: 0, limit: config.max_upload };
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let files = async {
        feed.check_size(header(CONTENT_LENGTH).parse().unwrap_or(0))?;
        let boundary = multer::parse_boundary(header(CONTENT_TYPE))
            .map_err(|_| Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "send the files as multipart/form-data"))?;
        save_parts(multer::Multipart::new(chunks, boundary), &mut feed, config.limits.files, import).await
    };
    let files = files.await;
    if files.is_err() && (feed.received > 0 || !headers.contains_key("expect")) {
        tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = feed.body.next().await {} }));
    }
    files
}

async fn save_parts(
    mut parts: multer::Multipart<'static>,
    feed: &mut Feed,
    max_files: usize,
    import: &Import,
) -> Result<Vec<(String, PathBuf)>, Refusal> {
    let mut files = Vec::new();
    while let Some(mut part) = feed.drive(parts.next_field()).await? {
        let name = part.file_name().filter(|name| name.len() <= MAX_NAME_BYTES).ok_or_else(|| {
            Refusal::bad_request(format!(
                "every part needs a file name of at most {MAX_NAME_BYTES} bytes; options go in the query"
            ))
        })?;
        // This is how browsers escape a file name.
        let path = name.replace("%22", "\"").replace("%0D", "\r").replace("%0A", "\n");
        if files.len() >= max_files {
            let cause = format!("the upload has more than {max_files} files, which is the limit (--max-files)");
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, cause));
        }
        let place = import.place_for(files.len());
        let mut file = tokio::fs::File::create(&place).await?;
        while let Some(chunk) = feed.drive(part.chunk()).await? {
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        files.push((path, place));
    }
    Ok(files)
}

/// Hands the parser bytes only when it is stuck. Left to itself it takes all that has arrived, however far the disk
/// lags behind, and keeps it.
struct Feed {
    body: BodyDataStream,
    parser_input: UnboundedSender<Result<Bytes, Infallible>>,
    received: u64,
    limit: u64,
}

impl Feed {
    async fn drive<T>(&mut self, step: impl Future<Output = multer::Result<T>>) -> Result<T, Refusal> {
        let malformed = |error| Refusal::bad_request(format!("the upload is cut off or malformed: {error}"));
        let (mut step, before) = (pin!(step), self.received);
        loop {
            if let Some(outcome) = step.as_mut().now_or_never() {
                return outcome.map_err(malformed);
            }
            if self.received - before > MAX_HEAD_BYTES {
                return Err(Refusal::bad_request("the upload is malformed: a part's head does not end"));
            }
            let silent = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the upload has stalled");
            let Some(chunk) = timeout(MAX_SILENCE, self.body.next()).await.map_err(silent)? else {
                self.parser_input.close_channel();
                return step.await.map_err(malformed);
            };
            let chunk = chunk.map_err(|_| Refusal::bad_request("the upload was broken off"))?;
            self.received += chunk.len() as u64;
            self.check_size(self.received)?;
            // The parser owns the other end for as long as it can be driven.
            let _ = self.parser_input.unbounded_send(Ok(chunk));
        }
    }

    fn check_size(&self, bytes: u64) -> Result<(), Refusal> {
        if bytes <= self.limit {
            return Ok(());
        }
        let cause = format!("the upload is larger than {} bytes, which is the limit (--max-upload)", self.limit);
        Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, cause))
    }
}
