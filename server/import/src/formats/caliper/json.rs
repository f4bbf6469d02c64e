//! What Caliper's two JSON layouts share.

use regex::regex;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::Layout;
use super::attribute::{AttributeId, Role};
use super::record::{Names, Record, Value};

use crate::error::Result;
use crate::input::InputFile;
use crate::read::json;

pub(super) fn recognise(file: &InputFile) -> Option<Layout> {
    let head = Some(json::head(file)).filter(|head| head.starts_with(['{', '[']))?;
    // The rows come first, and can fill the whole head.
    let split = regex!(r#"^\{\s*"data"\s*:\s*\[\s*\[|"column_metadata"\s*:"#);
    let list = regex!(r#"^\[\s*\{|^\{(?s:.*)"records"\s*:\s*\[\s*\{"#);
    let own_key = regex!(
        r#"(?x) [{,]\s*"( ([a-z]+\#)+[^"]+ | time\.(duration|offset|inclusive)[.a-z]* | (cali|cupti|rocm)\.[.a-z_]+
        | Node\ order | mpi\.rank | Avg\ time/rank | time\ \((gpu|exc)\) )"\s*:"#
    );
    let path_and_time =
        regex!(r#"\{\s*("path"\s*:\s*"[^"]*"\s*,\s*"time"\s*:\s*\d|"time"\s*:\s*[\d.e+-]+\s*,\s*"path"\s*:)"#);

    if head.starts_with('{') && split.is_match(head) {
        return Some(Layout::Split);
    }
    // Trace events, which other tools write, can carry Caliper's names as arguments.
    let is_flat =
        list.is_match(head) && !head.contains("\"ph\"") && (own_key.is_match(head) || path_and_time.is_match(head));
    is_flat.then_some(Layout::Flat)
}

/// Streams the rows of a file: a list, alone or under `key`. `other` gets every other member of the object.
pub(super) fn read_rows<Row: DeserializeOwned>(
    file: &InputFile,
    key: &str,
    mut row: impl FnMut(Row) -> Result<()>,
    mut other: Option<&mut dyn FnMut(String, Json)>,
) -> Result<()> {
    json::read(file, |json| {
        if json.is_at_array()? {
            return json.each(&mut row);
        }
        let mut has_rows = false;
        json.object(|json, name| match &mut other {
            _ if name == key && has_rows => Err(file.error(format!("'{name}' appears twice"))),
            _ if name == key => {
                has_rows = true;
                json.each(&mut row)
            }
            Some(other) if json.is_at_array()? => json.list().map(|items| other(name.to_owned(), Json::Array(items))),
            Some(other) => json.value().map(|value| other(name.to_owned(), value)),
            None => json.skip(),
        })
    })
}

/// A global's value. Caliper writes strings, but a tool that saved the file again may not have.
pub(super) fn scalar_text(value: Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text),
        Json::Number(_) | Json::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Gives a record the value in a cell.
pub(super) fn set(names: &mut Names, record: &mut Record, attribute: AttributeId, cell: &Json) -> Result<(), String> {
    let role = names.attributes[attribute].role;
    let value = match (cell, role) {
        (Json::Null, _) | (_, Role::Ignored) => None,
        (Json::String(text), _) => names.value(attribute, text)?,
        (Json::Number(number), _) => number.as_i64().map(Value::Whole).or(number.as_f64().map(Value::Real)),
        _ => {
            let name = crate::error::excerpt(&names.attributes[attribute].name);
            return Err(format!("{name} is neither a number nor text"));
        }
    };
    if let Some(value) = value {
        record.set(attribute, role, value);
    }
    Ok(())
}
