//! Text for the terminal. Names come from files, so nothing that could drive a terminal gets through.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use comfy_table::{CellAlignment, presets};
use profboard_api::Diagnostic;
use serde::Serialize;

use super::Outcome;

const MAX_CELL_CHARS: usize = 90;

fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, without control characters.
pub fn clean(text: &str) -> String {
    let replace = |c: char| if c.is_whitespace() { ' ' } else { char::REPLACEMENT_CHARACTER };
    text.chars().map(|c| if is_unsafe(c) { replace(c) } else { c }).collect()
}

/// A line for each, which starts with its severity.
pub fn diagnostics(all: &[Diagnostic]) -> Vec<String> {
    Diagnostic::gravest_first(all).into_iter().map(|diagnostic| clean(&diagnostic.to_string())).collect()
}

fn clean_lines(text: &str) -> String {
    text.split('\n').map(|line| clean(line) + "\n").collect()
}

/// Text for a file or a pipe, as it is.
pub fn write_stdout(text: &str) -> anyhow::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader has seen enough, as `head` does.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to stdout"),
    }
}

/// Lines of the answer, on stdout.
pub fn print(text: &str) -> anyhow::Result<()> {
    write_stdout(&clean_lines(text))
}

/// Lines beside the answer, on stderr.
pub fn note(text: &str) {
    let _ = io::stderr().write_all(clean_lines(text).as_bytes());
}

#[derive(Clone, Copy, clap::Args)]
pub struct Format {
    /// Print one JSON value on stdout, and nothing else
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Prints the value as JSON, or as the text that `readable` makes of it.
    pub fn print<T: Serialize>(self, value: &T, readable: impl FnOnce(&T) -> String) -> Outcome {
        if self.json { write_stdout(&json(value)?) } else { print(&readable(value)) }?;
        Ok(ExitCode::SUCCESS)
    }
}

/// serde_json escapes only the control characters that JSON forbids.
fn json(value: &impl Serialize) -> serde_json::Result<String> {
    let mut text = String::new();
    for character in serde_json::to_string_pretty(value)?.chars().chain(['\n']) {
        match character {
            c if c != '\n' && is_unsafe(c) => text.push_str(&format!("\\u{:04x}", u32::from(c))),
            c => text.push(c),
        }
    }
    Ok(text)
}

/// A column whose heading starts with `>` holds numbers, and is aligned to the right. Long cells are cut.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table
        .load_preset(presets::NOTHING)
        .set_header(headings.iter().map(|heading| cell(heading.trim_start_matches('>'))));
    table.add_rows(rows.into_iter().map(|row| row.iter().map(|text| cell(text)).collect::<Vec<_>>()));
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, 2));
        column.set_cell_alignment(if heading.starts_with('>') { CellAlignment::Right } else { CellAlignment::Left });
    }
    table.trim_fmt()
}

fn cell(text: &str) -> String {
    match text.char_indices().nth(MAX_CELL_CHARS) {
        Some((end, _)) => clean(&text[..end]) + "…",
        None => clean(text),
    }
}
