//! Each test writes its own files.

mod damage;
mod gpu;
mod json;
mod profiles;
mod runs;
mod traces;

use std::collections::HashMap;
use std::fmt::Write;

use profboard_model::Region;

use crate::testing::{Folder, Imported};

const INLINE: u32 = 1;
const HIDDEN: u32 = 128;
const NESTED: u32 = 256;
const UINT: u64 = 2;
const STRING: u64 = 3;
const DOUBLE: u64 = 5;

/// Writes a .cali stream as Caliper does: each node once, just before its first use.
#[derive(Default)]
struct Cali {
    text: String,
    nodes: HashMap<(Option<u64>, u64, String), u64>,
    attributes: HashMap<String, (u64, u32)>,
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace(',', "\\,").replace('=', "\\=").replace('\n', "\\n")
}

impl Cali {
    fn node(&mut self, parent: Option<u64>, attribute: u64, data: &str) -> u64 {
        // Ids have gaps and run backwards.
        let next = 100_000 - 3 * self.nodes.len() as u64;
        *self.nodes.entry((parent, attribute, data.to_owned())).or_insert_with(|| {
            let parent = parent.map(|parent| format!(",parent={parent}")).unwrap_or_default();
            writeln!(self.text, "__rec=node,id={next},attr={attribute},data={}{parent}", escape(data)).unwrap();
            next
        })
    }

    fn declare(&mut self, name: &str, kind: u64, properties: u32, about: &[(&str, &str)]) -> &mut Self {
        let mut parent = kind;
        for (key, value) in about {
            let (key, _) = self.attribute(key, "text");
            parent = self.node(Some(parent), key, value);
        }
        let parent = self.node(Some(parent), 10, &properties.to_string());
        let id = self.node(Some(parent), 8, name);
        self.attributes.insert(name.to_owned(), (id, properties));
        self
    }

    fn seconds(&mut self, name: &str) -> &mut Self {
        self.declare(name, DOUBLE, INLINE, &[("attribute.unit", "sec")])
    }

    /// An undeclared attribute gets the type and properties that Caliper would give it.
    fn attribute(&mut self, name: &str, value: &str) -> (u64, u32) {
        if !self.attributes.contains_key(name) {
            let is_hidden = ["scsum#", "avg.count#"].iter().any(|prefix| name.starts_with(prefix));
            match name {
                "region" | "loop" | "rocm.api" | "mpi.function" => self.declare(name, STRING, NESTED, &[]),
                _ if is_hidden => self.declare(name, DOUBLE, INLINE | HIDDEN, &[]),
                _ if value.parse::<f64>().is_ok() => self.declare(name, DOUBLE, INLINE, &[]),
                _ => self.declare(name, STRING, 0, &[]),
            };
        }
        self.attributes[name]
    }

    fn line(&mut self, kind: &str, entries: &[(&str, &str)]) -> &mut Self {
        let (mut path, mut other, mut ids, mut data) = (None, None, String::new(), String::new());
        for (name, value) in entries {
            match self.attribute(name, value) {
                (id, properties) if properties & INLINE != 0 => {
                    write!(ids, "={id}").unwrap();
                    write!(data, "={}", escape(value)).unwrap();
                }
                (id, NESTED) => path = Some(self.node(path, id, value)),
                (id, _) => other = Some(self.node(other, id, value)),
            }
        }
        // The path need not be in the first reference.
        let refs: String = [other, path].into_iter().flatten().map(|id| format!("={id}")).collect();
        let refs = if refs.is_empty() { refs } else { format!(",ref{refs}") };
        let values = if ids.is_empty() { ids } else { format!(",attr{ids},data{data}") };
        writeln!(self.text, "__rec={kind}{refs}{values}").unwrap();
        self
    }

    /// `path` is regions joined with `/`, and `entries` is `name=value` joined with spaces.
    fn record(&mut self, path: &str, entries: &str) -> &mut Self {
        let regions = path.split('/').filter(|name| !name.is_empty()).map(|name| ("region", name));
        let entries = entries.split_whitespace().map(|entry| entry.split_once('=').unwrap());
        self.line("ctx", &regions.chain(entries).collect::<Vec<_>>())
    }

    fn finish(&mut self, channel: &str, globals: &[(&str, &str)]) -> String {
        let own = [("cali.caliper.version", "2.12.0"), ("cali.channel", channel)];
        self.line("globals", &[&own, globals].concat()).text.clone()
    }
}

fn import(text: impl AsRef<[u8]>) -> Imported {
    Folder::new().file("app.cali", text).only_run()
}

fn region<'a>(imported: &'a Imported, path: &str, rank: Option<u32>) -> &'a Region {
    let regions = &imported.run.regions;
    let mut found = regions.iter().filter(|region| region.path.join("/") == path && region.rank == rank);
    let region = found.next().unwrap_or_else(|| panic!("no {path} in {regions:?}"));
    assert_eq!(found.next(), None);
    region
}

/// Inclusive and exclusive host time.
fn host(imported: &Imported, path: &str) -> (Option<i64>, Option<i64>) {
    let time = region(imported, path, None).host;
    (time.inclusive_ns, time.exclusive_ns)
}

fn paths(imported: &Imported) -> Vec<String> {
    imported.run.regions.iter().map(|region| region.path.join("/")).collect()
}

#[track_caller]
fn assert_warns(imported: &Imported, words: &str) {
    let warnings = &imported.run.warnings();
    assert!(warnings.iter().any(|warning| warning.contains(words)), "no '{words}' in {warnings:?}");
}

#[track_caller]
fn assert_clean(imported: &Imported) {
    assert_eq!(imported.run.warnings(), [""; 0]);
}

const MS: i64 = 1_000_000;
