//! The attributes of one file, and the part that each plays in a record.

use std::ops::Index;

use indexmap::IndexMap;
use profboard_model::SpanKind;
use rustc_hash::FxBuildHasher;

use super::metric::{Metric, Quantity, Statistic};

pub(super) type AttributeId = u32;

pub(super) const CALL_STACK: &str = "source.function#callpath.address";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Edge {
    Begin,
    /// Ends the attribute's open range, if there is one, and begins another.
    Set,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// A level of the region path: a marked range, or a call into a runtime.
    Path(SpanKind),
    CallStack,
    Edge(Edge),
    Kernel,
    Activity,
    CopyDirection,
    SpotChannel,
    Field(Field),
    Metric,
    Ignored,
}

/// Numbers that place a record and measure nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Rank,
    Thread,
    Device,
    Queue,
    DispatchId,
    Start,
    End,
    /// The host's time on the clock that device events use.
    Timestamp,
    /// Time since the process started.
    Offset,
    /// The first iteration that a record of spot's time series covers.
    Block,
    /// The same, as the loop monitor writes it.
    StartIteration,
    Order,
}

impl Field {
    pub const COUNT: usize = Self::Order as usize + 1;
}

/// What a file says of an attribute.
#[derive(Default)]
pub(super) struct Declaration<'a> {
    pub name: &'a str,
    pub alias: Option<&'a str>,
    pub unit: Option<&'a str>,
    pub numeric: bool,
    pub nested: bool,
    pub hidden: bool,
}

pub(super) struct Attribute {
    pub name: String,
    pub alias: Option<String>,
    pub unit: Option<String>,
    pub hidden: bool,
    pub role: Role,
    pub metric: Metric,
    /// The hidden attribute that holds the count behind this average, or the exact sum behind this scaled one.
    pub working_state: Option<AttributeId>,
}

#[derive(Default)]
pub(super) struct Attributes(IndexMap<String, Attribute, FxBuildHasher>);

/// Prefixes of results, each with that of its working state.
const WORKING_STATES: [(&str, &str); 3] = [("avg#", "avg.count#"), ("scale#", "scsum#"), ("iscale#", "iscsum#")];
const HIDDEN_PREFIXES: [&str; 7] =
    ["avg.count#", "avg.sum#", "scsum#", "iscsum#", "var.sum#", "var.count#", "var.sqsum#"];

impl Attributes {
    pub fn declare(&mut self, declaration: &Declaration) -> AttributeId {
        let &Declaration { name, alias, unit, .. } = declaration;
        if let Some(id) = self.find(name) {
            return id;
        }
        let hidden = declaration.hidden || HIDDEN_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let mut metric = Metric::named(name, alias);
        if hidden {
            metric.quantity = Quantity::Other;
            metric.statistic = if name.starts_with("avg.count#") { Statistic::Max } else { Statistic::Total };
        }
        let attribute = Attribute {
            name: name.to_owned(),
            alias: alias.map(str::to_owned),
            unit: unit.map(str::to_owned),
            hidden,
            role: role(declaration, &metric),
            metric,
            working_state: None,
        };
        let id = self.0.insert_full(name.to_owned(), attribute).0 as AttributeId;
        self.relate(name);
        id
    }

    /// Either of two related attributes can be declared first.
    fn relate(&mut self, name: &str) {
        for (result, state) in WORKING_STATES {
            if let Some(rest) = name.strip_prefix(result).or_else(|| name.strip_prefix(state))
                && let Some(state) = self.find(&format!("{state}{rest}"))
                && let Some(result) = self.0.get_mut(&format!("{result}{rest}"))
            {
                result.working_state = Some(state);
            }
        }
        if self.0.contains_key("time (exc)")
            && let Some(time) = self.0.get_mut("time")
        {
            time.metric.inclusive = true;
        }
    }

    pub fn find(&self, name: &str) -> Option<AttributeId> {
        self.0.get_index_of(name).map(|index| index as AttributeId)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (AttributeId, &Attribute)> {
        (0..).zip(self.0.values())
    }

    pub fn with_role(&self, role: Role) -> Option<&Attribute> {
        self.0.values().find(|attribute| attribute.role == role)
    }

    /// Whether records are single events, not aggregates.
    pub fn describe_a_trace(&self) -> bool {
        let marks_events = |role| matches!(role, Role::Edge(_) | Role::Field(Field::Start | Field::Offset));
        self.0.values().any(|attribute| marks_events(attribute.role))
    }
}

impl Index<AttributeId> for Attributes {
    type Output = Attribute;

    fn index(&self, id: AttributeId) -> &Attribute {
        &self.0[id as usize]
    }
}

pub(super) fn span_kind(attribute: &str) -> SpanKind {
    match attribute {
        "rocm.api" | "cupti.runtimeAPI" | "cupti.driverAPI" | "mpi.function" => SpanKind::HostCall,
        _ => SpanKind::Marker,
    }
}

fn role(declaration: &Declaration, metric: &Metric) -> Role {
    let name = declaration.name;
    match name {
        "rocm.kernel.name" | "cupti.kernel.name" => Role::Kernel,
        "rocm.activity" | "cupti.activity.kind" => Role::Activity,
        "cupti.memcpy.kind" | "cupti.uvm.kind" => Role::CopyDirection,
        "spot.channel" => Role::SpotChannel,
        CALL_STACK => Role::CallStack,
        "mpi.rank" => Role::Field(Field::Rank),
        "cali.thread_id" | "pthread.id" => Role::Field(Field::Thread),
        "rocm.agent" | "rocm.activity.device" => Role::Field(Field::Device),
        "rocm.activity.queue" => Role::Field(Field::Queue),
        "rocm.dispatch_id" => Role::Field(Field::DispatchId),
        "rocm.starttime" | "cupti.activity.start" => Role::Field(Field::Start),
        "rocm.endtime" | "cupti.activity.end" => Role::Field(Field::End),
        "rocm.host.timestamp" | "cupti.timestamp" => Role::Field(Field::Timestamp),
        "time.offset" | "time.offset.ns" => Role::Field(Field::Offset),
        "block" if declaration.numeric => Role::Field(Field::Block),
        "loop.start_iteration" => Role::Field(Field::StartIteration),
        _ if name == "Node order" || metric.base == "aggregate.slot" => Role::Field(Field::Order),
        _ if declaration.nested => Role::Path(span_kind(name)),
        _ => match (name.split_once('#'), declaration.numeric) {
            (Some(("event.begin", _)), false) => Role::Edge(Edge::Begin),
            (Some(("event.set", _)), false) => Role::Edge(Edge::Set),
            (Some(("event.end", _)), false) => Role::Edge(Edge::End),
            (_, true) if !is_position(name) => Role::Metric,
            _ => Role::Ignored,
        },
    }
}

/// Ids, indices and instants: numbers that tell records apart.
fn is_position(name: &str) -> bool {
    const PREFIXES: [&str; 7] = ["cali.", "event.", "iteration#", "rocm.dim.", "opts:", "spot:", "mpi.world."];
    const ENDINGS: [&str; 9] =
        [".agent", ".id", "_id", "starttime", "timestamp", ".snapshot", ".start_iteration", ".address", ".pc"];
    PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || ENDINGS.iter().any(|ending| name.ends_with(ending))
}
