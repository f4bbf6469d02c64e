//! Sends result folders to a server, and follows their import.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use profboard_api as api;
use profboard_import::{Inputs, Limits};
use ureq::SendBody;

use super::Remote;
use crate::cli::progress;
use crate::operations::tokens::random_secret;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A stretch of a multipart body: some text, and then perhaps so many bytes of a file.
#[derive(Clone)]
struct Piece {
    text: String,
    file: Option<(PathBuf, u64)>,
}

impl Remote {
    /// Returns the report, and what links to the server's pages start with.
    pub fn import(
        &self,
        paths: &[PathBuf],
        options: &api::ImportOptions,
        limits: &Limits,
    ) -> Result<(api::ImportReport, String)> {
        let session: api::Session = self.call("GET", "session")?;
        ensure!(session.can_edit, "this token can only view; importing needs an editor's");
        let (files, unreadable) = Inputs::list(paths, limits);
        let mut failed: Vec<_> =
            unreadable.into_iter().map(|note| api::Failed { path: note.path, error: note.text }).collect();
        let boundary = &random_secret()[..40];
        let mut pieces = Vec::new();
        for (path, location) in files {
            match File::open(&location).and_then(|file| file.metadata()) {
                Ok(file) => {
                    pieces.push(Piece { text: part_head(boundary, &path), file: Some((location, file.len())) });
                    pieces.push(Piece { text: "\r\n".to_owned(), file: None });
                }
                Err(error) => failed.push(api::Failed { path, error: format!("cannot be read: {error}") }),
            }
        }
        let mut report = api::ImportReport::default();
        if !pieces.is_empty() || failed.is_empty() {
            pieces.push(Piece { text: format!("--{boundary}--\r\n"), file: None });
            let bar = progress::bar("Uploading");
            report = self.follow(self.upload(&pieces, boundary, options, &bar)?, &bar)?;
        }
        report.failed.extend(failed);
        Ok((report, session.public_url.unwrap_or_else(|| self.base.to_string())))
    }

    fn upload(
        &self,
        pieces: &[Piece],
        boundary: &str,
        options: &api::ImportOptions,
        bar: &ProgressBar,
    ) -> Result<api::Job> {
        let size = |piece: &Piece| piece.text.len() as u64 + piece.file.as_ref().map_or(0, |(_, size)| *size);
        let length: u64 = pieces.iter().map(size).sum();
        self.exchange(|| {
            progress::show(bar, 0, length);
            let body = Body { pieces: pieces.iter().rev().cloned().collect(), text: Cursor::default(), file: None };
            self.request("POST", &format!("imports?{}", api::link::query(options)))
                .header("content-type", format!("multipart/form-data; boundary={boundary}"))
                .header("content-length", length)
                // An upload that is too large is then refused before it is sent.
                .header("expect", "100-continue")
                .body(SendBody::from_owned_reader(bar.wrap_read(body)))
        })
    }

    fn follow(&self, mut job: api::Job, bar: &ProgressBar) -> Result<api::ImportReport> {
        bar.set_message("Importing");
        loop {
            if let Some(report) = job.report {
                return Ok(report);
            }
            progress::show(bar, job.done_bytes, job.total_bytes.unwrap_or(0));
            std::thread::sleep(POLL_INTERVAL);
            job = self
                .call("GET", &format!("imports/{}", job.id))
                .context("lost track of the import; it is safe to run it again")?;
        }
    }
}

/// Escapes the name as browsers do.
fn part_head(boundary: &str, path: &str) -> String {
    let name = path.replace('\\', "/").replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    format!("--{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{name}\"\r\n\r\n")
}

/// Opens one file at a time, since a folder can hold more than a process may have open.
struct Body {
    /// Those still to come, last first.
    pieces: Vec<Piece>,
    text: Cursor<String>,
    file: Option<io::Take<File>>,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            if let count @ 1.. = self.text.read(buffer)? {
                return Ok(count);
            }
            if let Some(file) = self.file.as_mut().filter(|file| file.limit() > 0) {
                return match file.read(buffer)? {
                    0 => Err(io::Error::other("a file shrank while it was being sent")),
                    count => Ok(count),
                };
            }
            let Some(Piece { text, file }) = self.pieces.pop() else { break };
            self.text = Cursor::new(text);
            self.file = file.map(|(location, size)| File::open(location).map(|file| file.take(size))).transpose()?;
        }
        Ok(0)
    }
}
