//! The tree of nodes that the records of a .cali stream refer to.

use std::ops::Range;

use profboard_model::SpanKind;

use super::attribute::{AttributeId, Declaration, Role};
use super::by_id::ById;
use super::line::Fields;
use super::metric::Quantity;
use super::record::{Names, PathId, Record, Value, too_deep};
use crate::read::number::Simple;

const NAME: u64 = 8;
const TYPE: u64 = 9;
const PROPERTIES: u64 = 10;
const HIDDEN_BIT: u32 = 128;
const NESTED_BIT: u32 = 256;
const TYPES: [(u64, &str); 9] = [
    (0, "usr"),
    (1, "int"),
    (2, "uint"),
    (3, "string"),
    (4, "addr"),
    (5, "double"),
    (6, "bool"),
    (7, "type"),
    (11, "ptr"),
];

type NodeIndex = u32;

/// Resolved when it is defined, so that a record costs the same at any depth.
struct StreamNode {
    /// None in a description of an attribute that uses one defined further down, as version 1 wrote them.
    attribute: Option<AttributeId>,
    text: Range<usize>,
    parent: Option<NodeIndex>,
    path: PathId,
    call_stack: PathId,
    /// The innermost value at or above this node that records use besides the path.
    detail: Option<u32>,
}

struct Detail {
    attribute: AttributeId,
    value: Value,
    above: Option<u32>,
    depth: usize,
}

#[derive(Default)]
pub(super) struct Nodes {
    pub names: Names,
    nodes: Vec<StreamNode>,
    details: Vec<Detail>,
    texts: String,
    by_id: ById,
    attributes_by_id: ById,
    /// Nodes below this index were not written in the file.
    bootstrapped: NodeIndex,
    max_depth: usize,
    /// Nodes that were written a second time, unchanged.
    pub repeats: u64,
}

impl Nodes {
    pub fn new(max_depth: usize) -> Self {
        let bootstrapped = TYPES.len() as NodeIndex;
        let mut nodes = Self { names: Names::new(max_depth), bootstrapped, max_depth, ..Self::default() };
        for (id, name) in
            [(NAME, "cali.attribute.name"), (TYPE, "cali.attribute.type"), (PROPERTIES, "cali.attribute.prop")]
        {
            let attribute = nodes.names.attributes.declare(&Declaration { name, ..Declaration::default() });
            nodes.attributes_by_id.insert(id, attribute);
        }
        for (id, name) in TYPES {
            let node = nodes.below(None, nodes.attributes_by_id.get(TYPE), name);
            nodes.insert(id, node);
        }
        nodes
    }

    fn below(&mut self, parent: Option<NodeIndex>, attribute: Option<AttributeId>, text: &str) -> StreamNode {
        let above = parent.map(|parent| &self.nodes[parent as usize]);
        let (path, call_stack, detail) =
            above.map(|node| (node.path, node.call_stack, node.detail)).unwrap_or_default();
        let start = self.texts.len();
        self.texts.push_str(text);
        StreamNode { attribute, text: start..self.texts.len(), parent, path, call_stack, detail }
    }

    fn insert(&mut self, id: u64, node: StreamNode) {
        self.by_id.insert(id, self.nodes.len() as NodeIndex);
        self.nodes.push(node);
    }

    fn index(&self, id: u64) -> Result<NodeIndex, &'static str> {
        self.by_id.get(id).ok_or("it refers to a node that is not defined")
    }

    fn attribute(&self, id: u64) -> Result<AttributeId, &'static str> {
        self.attributes_by_id.get(id).ok_or("it refers to an attribute that is not defined")
    }

    /// Attribute and text of a node and its ancestors, innermost first.
    fn lineage(&self, node: Option<NodeIndex>) -> impl Iterator<Item = (Option<AttributeId>, &str)> {
        let at = |index: Option<NodeIndex>| Some(&self.nodes[index? as usize]);
        std::iter::successors(at(node), move |node| at(node.parent))
            .map(|node| (node.attribute, &self.texts[node.text.clone()]))
    }

    pub fn define(&mut self, fields: &Fields) -> Result<(), String> {
        let (Some(id), &[attribute_id], [data]) = (fields.id, fields.attributes, fields.data) else {
            return Err("a node needs one id, one attribute and one value".to_owned());
        };
        let text = fields.text(data);
        let parent = fields.parent.map(|parent| self.index(parent)).transpose()?;
        let attribute = match self.attribute(attribute_id) {
            Err(_) if self.describes_an_attribute(parent) => None,
            known => Some(known?),
        };
        if let Some(known) = self.index(id).ok().filter(|index| *index >= self.bootstrapped) {
            let known = &self.nodes[known as usize];
            if (known.attribute, known.parent, &self.texts[known.text.clone()]) != (attribute, parent, &*text) {
                return Err(format!("node {id} is defined twice, so the file mixes the output of two processes"));
            }
            self.repeats += 1;
            return Ok(());
        }
        let mut node = self.below(parent, attribute, &text);
        if attribute_id == NAME {
            let declared = self.declare(&text, parent);
            self.attributes_by_id.insert(id, declared);
        }
        if let Some(attribute) = attribute {
            self.resolve(&mut node, attribute, &text)?;
        }
        self.insert(id, node);
        Ok(())
    }

    fn describes_an_attribute(&self, node: Option<NodeIndex>) -> bool {
        let type_attribute = self.attribute(TYPE).ok();
        self.lineage(node).take(self.max_depth).any(|(attribute, _)| attribute == type_attribute)
    }

    fn declare(&mut self, name: &str, parent: Option<NodeIndex>) -> AttributeId {
        let described_by = |wanted: Option<AttributeId>| {
            let mut ancestors = self.lineage(parent).take(self.max_depth);
            ancestors.find(|(attribute, _)| *attribute == wanted).map(|(_, text)| text.to_owned())
        };
        let about = |wanted: &str| described_by(Some(self.names.attributes.find(wanted)?));
        let properties: u32 = about("cali.attribute.prop").and_then(|bits| bits.parse().ok()).unwrap_or(0);
        let numeric = matches!(about("cali.attribute.type").as_deref(), Some("int" | "uint" | "double"));
        let alias = about("attribute.alias");
        let early_time_unit = || described_by(None).filter(|text| text.ends_with("sec"));
        let unit = about("attribute.unit").or_else(|| about("time.unit")).or_else(early_time_unit);
        self.names.attributes.declare(&Declaration {
            name,
            alias: alias.as_deref(),
            unit: unit.as_deref(),
            numeric,
            nested: properties & NESTED_BIT != 0,
            hidden: properties & HIDDEN_BIT != 0,
        })
    }

    fn resolve(&mut self, node: &mut StreamNode, id: AttributeId, text: &str) -> Result<(), String> {
        let attribute = &self.names.attributes[id];
        let role = attribute.role;
        // A plain number in the tree, such as a problem size, is a setting and not a measurement.
        if role == Role::Metric && attribute.metric.steps == 0 && attribute.metric.quantity == Quantity::Other {
            return Ok(());
        }
        match (role, self.names.value(id, text)?) {
            (_, None) => {}
            (Role::Path(kind), Some(Value::Text(name))) => node.path = self.names.child(node.path, name, kind)?,
            (Role::CallStack, Some(Value::Text(name))) => {
                node.call_stack = self.names.child(node.call_stack, name, SpanKind::Marker)?;
            }
            (_, Some(value)) => {
                let depth = node.detail.map_or(1, |above| self.details[above as usize].depth + 1);
                if depth > self.max_depth {
                    return Err(format!("values are {}", too_deep(self.max_depth)));
                }
                self.details.push(Detail { attribute: id, value, above: node.detail, depth });
                node.detail = Some(self.details.len() as u32 - 1);
            }
        }
        Ok(())
    }

    #[inline]
    pub fn expand(&mut self, fields: &Fields, record: &mut Record) -> Result<(), String> {
        record.clear();
        for &id in fields.refs {
            let node = &self.nodes[self.index(id)? as usize];
            record.path = self.names.join(record.path, node.path)?;
            record.call_stack = self.names.join(record.call_stack, node.call_stack)?;
            let mut next = node.detail;
            while let Some(detail) = next.map(|index| &self.details[index as usize]) {
                record.set(detail.attribute, self.names.attributes[detail.attribute].role, detail.value);
                next = detail.above;
            }
        }
        for (&id, data) in fields.attributes.iter().zip(fields.data) {
            let attribute = self.attribute(id)?;
            let role = self.names.attributes[attribute].role;
            let value = match (role, data.number) {
                (Role::Metric | Role::Field(_), Some(Simple::Whole(whole))) => Some(Value::Whole(whole)),
                (Role::Metric, Some(Simple::Real(real))) => Some(Value::Real(real)),
                _ => self.names.value(attribute, &fields.text(data))?,
            };
            match (role, value) {
                (_, None) => {}
                (Role::Path(kind), Some(Value::Text(name))) => {
                    record.path = self.names.child(record.path, name, kind)?
                }
                (role, Some(value)) => record.set(attribute, role, value),
            }
        }
        Ok(())
    }

    /// Names and values of a globals line. Where a name repeats, its current value comes last.
    pub fn globals(&self, fields: &Fields) -> Result<Vec<(String, String)>, String> {
        let mut values = Vec::new();
        for &id in fields.refs {
            let start = values.len();
            let lineage = self.lineage(Some(self.index(id)?));
            values.extend(lineage.filter_map(|(attribute, text)| Some((attribute?, text.to_owned()))));
            values[start..].reverse();
            if values.len() > self.nodes.len().saturating_mul(4) {
                return Err("the globals repeat the same nodes over and over".to_owned());
            }
        }
        for (&id, data) in fields.attributes.iter().zip(fields.data) {
            values.push((self.attribute(id)?, fields.text(data).into_owned()));
        }
        let named = values.into_iter().map(|(attribute, text)| (&self.names.attributes[attribute], text));
        Ok(named
            .filter(|(attribute, _)| !attribute.hidden)
            .map(|(attribute, text)| (attribute.name.clone(), text))
            .collect())
    }

    /// The first value that any node gives this attribute.
    pub fn first_value(&self, name: &str) -> Option<&str> {
        let attribute = self.names.attributes.find(name)?;
        self.nodes.iter().find(|node| node.attribute == Some(attribute)).map(|node| &self.texts[node.text.clone()])
    }
}
