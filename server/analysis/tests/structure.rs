//! The crate stays easy to enter: what is shared lives below its users.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// The code outside tests and comments, of a file or of all the files in a folder.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let name = path.file_name().unwrap().to_str().unwrap();
    if !name.ends_with(".rs") || ["tests.rs", "testing.rs"].contains(&name) {
        return String::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    lines.filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

/// Each top-level module with its code.
fn modules() -> BTreeMap<String, String> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.map(|path| (path.file_stem().unwrap().to_str().unwrap().to_owned(), code(&path))).collect()
}

/// The modules that some code names after `crate::`. `root` is `lib.rs`, which tells whose a re-exported name is.
fn imports(code: &str, root: &str) -> BTreeSet<String> {
    let paths = Regex::new(r"crate::(\w+|\{[^;]*)").unwrap();
    let first_words = Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap();
    let owner = |name: &str| {
        let export = Regex::new(&format!(r"pub use (\w+)::[^;]*\b{name}\b")).unwrap();
        export.captures(root).map_or(name, |found| found.get(1).unwrap().as_str()).to_owned()
    };
    let lists = paths.captures_iter(code).map(|path| path.get(1).unwrap().as_str());
    let names: BTreeSet<&str> =
        lists.flat_map(|list| first_words.captures_iter(list)).map(|word| word.get(1).unwrap().as_str()).collect();
    names.into_iter().map(owner).collect()
}

/// The modules that are in a ring, or that import one. Those that import none of the rest are taken away in turn.
fn tangled(modules: &BTreeMap<String, String>) -> Vec<String> {
    let mut rest: BTreeMap<_, _> = modules.iter().map(|(name, code)| (name, imports(code, &modules["lib"]))).collect();
    while let Some((&leaf, _)) =
        rest.iter().find(|(name, used)| used.iter().all(|other| other == **name || !rest.contains_key(other)))
    {
        rest.remove(leaf);
    }
    rest.into_keys().cloned().collect()
}

#[test]
fn no_modules_import_each_other_in_a_ring() {
    assert_eq!(tangled(&modules()), [""; 0]);
}

#[test]
fn a_ring_through_a_list_and_a_re_export_is_found() {
    let modules = [("lib", "pub use a::Thing;"), ("a", "use crate::{c, b::f};"), ("b", "use crate::Thing;"), ("c", "")];
    assert_eq!(tangled(&modules.map(|(name, code)| (name.to_owned(), code.to_owned())).into()), ["a", "b"]);
}

#[test]
fn no_two_types_have_one_name() {
    let definition = Regex::new(r"(?m)^(?:pub(?:\(\w+\))? )?(?:struct|enum|trait|type) (\w+)").unwrap();
    let code: String = modules().into_values().collect();
    let names = definition.captures_iter(&code).map(|found| found.get(1).unwrap().as_str());
    let mut seen = BTreeSet::new();
    // Each module's `Error` is used with the module's name, as is the custom.
    let twice = Vec::from_iter(names.filter(|name| !seen.insert(*name) && *name != "Error"));
    assert!(twice.is_empty() && seen.contains("Profile"), "{twice:?}");
}
