//! What Caliper's two JSON layouts share.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;

use super::attribute::{AttributeId, Role};
use super::record::{Names, Record, Value};
use super::{Layout, pattern};
use crate::Error;
use crate::error::Result;
use crate::input::InputFile;
use crate::read::json;

pub(super) fn recognise(file: &InputFile) -> Option<Layout> {
    // The rows come first, and can fill the whole head.
    static SPLIT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\{\s*"data"\s*:\s*\[\s*\[|"column_metadata"\s*:"#));
    static LIST: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\[\s*\{|^\{(?s:.*)"records"\s*:\s*\[\s*\{"#));
    static OWN_KEY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r#"[{,]\s*"(([a-z]+#)+[^"]+|time\.(duration|offset|inclusive)[.a-z]*|(cali|cupti|rocm)\.[.a-z_]+"#,
            r#"|Node order|mpi\.rank|Avg time/rank|time \((gpu|exc)\))"\s*:"#
        ))
    });
    static PATH_AND_TIME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"\{\s*("path"\s*:\s*"[^"]*"\s*,\s*"time"\s*:\s*\d|"time"\s*:\s*[\d.e+-]+\s*,\s*"path"\s*:)"#)
    });
    let head = json::head(file);
    if head.starts_with('{') && SPLIT.is_match(head) {
        return Some(Layout::Split);
    }
    // Trace events, which other tools write, can carry Caliper's names as arguments.
    let is_flat =
        LIST.is_match(head) && !head.contains("\"ph\"") && (OWN_KEY.is_match(head) || PATH_AND_TIME.is_match(head));
    is_flat.then_some(Layout::Flat)
}

/// Streams the rows of a file: a list, alone or under `key`. `other` gets every other member of the object.
pub(super) fn read_rows<Row: DeserializeOwned>(
    file: &InputFile,
    key: &str,
    mut row: impl FnMut(Row) -> Result<()>,
    mut other: Option<&mut dyn FnMut(String, Json)>,
) -> Result<()> {
    let mut failure = None;
    let mut row = |value| row(value).map_err(|error| failure = Some(error));
    let other = other.as_mut().map(|other| &mut **other as &mut dyn FnMut(String, Json));
    let outcome = json::read(file, Rows { key: Some(key), row: &mut row, other });
    failure.map_or(outcome, Err::<(), Error>)
}

struct Rows<'a, Row> {
    /// None once inside the object.
    key: Option<&'a str>,
    row: &'a mut dyn FnMut(Row) -> Result<(), ()>,
    other: Option<&'a mut dyn FnMut(String, Json)>,
}

impl<'de, Row: DeserializeOwned> DeserializeSeed<'de> for Rows<'_, Row> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.key.is_some() { deserializer.deserialize_any(self) } else { deserializer.deserialize_seq(self) }
    }
}

impl<'de, Row: DeserializeOwned> Visitor<'de> for Rows<'_, Row> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of Caliper records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while let Some(row) = rows.next_element()? {
            (self.row)(row).map_err(|()| de::Error::custom("stopped"))?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        let mut has_rows = false;
        while let Some(name) = members.next_key::<String>()? {
            if Some(name.as_str()) == self.key {
                if std::mem::replace(&mut has_rows, true) {
                    return Err(de::Error::custom(format!("'{name}' appears twice")));
                }
                members.next_value_seed(Rows { key: None, row: &mut *self.row, other: None })?;
            } else if let Some(other) = &mut self.other {
                other(name, members.next_value()?);
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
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
