//! json-split: a table whose text cells are indices into a tree of nodes.

use profboard_model::SpanKind;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value as Json;

use super::attribute::{AttributeId, Declaration, Role, span_kind};
use super::json::{read_rows, scalar_text, set};
use super::record::{Consumer, Contents, Names, PathId, Record, TextId, Value};
use crate::error::Result;
use crate::input::InputFile;

#[derive(Deserialize)]
struct SplitColumn {
    is_value: bool,
    #[serde(rename = "attribute.alias")]
    alias: Option<String>,
    #[serde(rename = "attribute.unit", alias = "time.unit")]
    unit: Option<String>,
}

#[derive(Deserialize)]
struct SplitNode {
    label: Json,
    column: Option<String>,
    parent: Option<Json>,
}

struct SplitTable {
    /// Each column's attribute, and whether its cells are values and not indices.
    columns: Vec<(AttributeId, bool)>,
    nodes: Vec<(TextId, PathId)>,
}

pub(super) fn read(file: &InputFile, consumer: &mut dyn Consumer) -> Result<Contents> {
    // The rows come before the columns that explain them, hence two passes.
    let (mut columns, mut descriptions, mut nodes) = (None, None, None);
    let (mut records, mut globals) = (0, Vec::new());
    let mut member = |name: String, value| match name.as_str() {
        "columns" => columns = Some(value),
        "column_metadata" => descriptions = Some(value),
        "nodes" => nodes = Some(value),
        _ => globals.extend(scalar_text(value).map(|text| (name, text))),
    };
    let count = |_: IgnoredAny| {
        records += 1;
        Ok(())
    };
    read_rows(file, "data", count, Some(&mut member))?;
    let mut names = Names::new(file.context().limits.nesting);
    if descriptions.is_none() && nodes.is_none() {
        // Some other program's table.
        return Ok(Contents { names, globals, records: 0, doubts: Vec::new() });
    }
    let table = SplitTable::new(&mut names, columns, descriptions, nodes).map_err(|cause| file.error(cause))?;
    if consumer.wants(&names.attributes) {
        let mut record = Record::default();
        let row = |cells: Vec<Json>| {
            let expanded = table.expand(&mut names, &cells, &mut record);
            consumer.record(&names, expanded.map(|()| &mut record))
        };
        read_rows(file, "data", row, None)?;
    }
    Ok(Contents { names, globals, records, doubts: Vec::new() })
}

fn list<T: DeserializeOwned>(name: &str, value: Option<Json>) -> Result<Vec<T>, String> {
    let value = value.ok_or_else(|| format!("'{name}' is missing"))?;
    serde_json::from_value(value).map_err(|error| format!("'{name}' is malformed: {error}"))
}

impl SplitTable {
    fn new(
        names: &mut Names,
        columns: Option<Json>,
        descriptions: Option<Json>,
        nodes: Option<Json>,
    ) -> Result<Self, String> {
        let titles: Vec<String> = list("columns", columns)?;
        let descriptions: Vec<SplitColumn> = list("column_metadata", descriptions)?;
        if titles.len() != descriptions.len() {
            return Err(format!("'columns' has {} entries and 'column_metadata' {}", titles.len(), descriptions.len()));
        }
        let mut table = Self { columns: Vec::new(), nodes: Vec::new() };
        for (name, column) in titles.iter().zip(&descriptions) {
            if names.attributes.find(name).is_some() {
                return Err(format!("two columns are named {}", crate::error::excerpt(name)));
            }
            let attribute = names.attributes.declare(&Declaration {
                name,
                alias: column.alias.as_deref(),
                unit: column.unit.as_deref(),
                numeric: column.is_value,
                nested: name == "path",
                hidden: false,
            });
            table.columns.push((attribute, column.is_value));
        }
        for (index, node) in list::<SplitNode>("nodes", nodes)?.into_iter().enumerate() {
            let above = match node.parent.map(|parent| table.node(&parent)) {
                None => PathId::OUTSIDE,
                Some(Some((_, path))) => path,
                Some(None) => return Err(format!("node {index} has a parent that does not come before it")),
            };
            let label = scalar_text(node.label).ok_or_else(|| format!("node {index} has no label"))?;
            let label = names.intern(&label);
            let kind = node.column.as_deref().map_or(SpanKind::Marker, span_kind);
            table.nodes.push((label, names.child(above, label, kind)?));
        }
        Ok(table)
    }

    /// A tool that saved the file again may have turned an index into `3.0` or `"3"`.
    fn node(&self, index: &Json) -> Option<(TextId, PathId)> {
        let index = index.as_f64().or_else(|| index.as_str()?.parse().ok())?;
        self.nodes.get(index as usize).copied().filter(|_| index >= 0.0 && index.fract() == 0.0)
    }

    fn expand(&self, names: &mut Names, cells: &[Json], record: &mut Record) -> Result<(), String> {
        if cells.len() != self.columns.len() {
            return Err("cells and columns differ in number".to_owned());
        }
        record.clear();
        for (&(attribute, is_value), cell) in self.columns.iter().zip(cells) {
            if is_value || cell.is_null() {
                set(names, record, attribute, cell)?;
                continue;
            }
            let (label, path) = self.node(cell).ok_or("it refers to a node that is not defined")?;
            match names.attributes[attribute].role {
                Role::Path(_) => record.path = path,
                Role::CallStack => record.call_stack = path,
                Role::Field(_) => set(names, record, attribute, &Json::from(names.text(label)))?,
                role => record.set(attribute, role, Value::Text(label)),
            }
        }
        Ok(())
    }
}
