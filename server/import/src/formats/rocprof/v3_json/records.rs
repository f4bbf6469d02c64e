//! The parts of rocprofv3's JSON that are read, and a walk that streams them.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::Error;
use crate::error::Result;
use crate::input::InputFile;
use crate::read::json;

pub(super) const TOP_KEY: &str = "rocprofiler-sdk-tool";

#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Handle {
    handle: Option<u64>,
}

impl Handle {
    /// Handles are opaque, and may use all 64 bits.
    pub fn id(self) -> Option<i64> {
        self.handle.map(u64::cast_signed)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Metadata {
    pub node: Value,
    pub pid: Option<i64>,
    pub init_time: Option<i64>,
    pub fini_time: Option<i64>,
    pub command: Vec<String>,
    pub config: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Strings {
    /// By a record's `kind`.
    pub buffer_records: Vec<Operations>,
    pub marker_api: Vec<Message>,
    pub att_filenames: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Operations {
    pub kind: String,
    pub operations: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Message {
    /// The marker's correlation id.
    pub key: i64,
    pub value: String,
}

#[derive(Deserialize)]
pub(super) struct CounterName {
    pub id: Handle,
    pub name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Symbol {
    pub kernel_id: i64,
    pub kernel_name: String,
    pub formatted_kernel_name: String,
    pub arch_vgpr_count: Option<u32>,
    pub accum_vgpr_count: Option<u32>,
    pub sgpr_count: Option<u32>,
}

#[derive(Default, Deserialize)]
pub(super) struct Correlation {
    pub internal: Option<i64>,
}

#[derive(Clone, Copy, Deserialize)]
pub(super) struct Axes {
    pub x: u64,
    pub y: u64,
    pub z: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct DispatchInfo {
    pub agent_id: Handle,
    pub queue_id: Handle,
    pub kernel_id: Option<i64>,
    pub dispatch_id: Option<i64>,
    pub private_segment_size: Option<u32>,
    pub group_segment_size: Option<u32>,
    pub workgroup_size: Option<Axes>,
    pub grid_size: Option<Axes>,
}

/// A dispatch, a copy or a call: each has the fields that apply to it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Event {
    pub kind: usize,
    pub operation: usize,
    pub thread_id: Option<i64>,
    pub correlation_id: Correlation,
    pub start_timestamp: Option<u64>,
    pub end_timestamp: Option<u64>,
    pub stream_id: Handle,
    pub dispatch_info: DispatchInfo,
    pub src_agent_id: Handle,
    pub dst_agent_id: Handle,
    pub bytes: Option<i64>,
}

#[derive(Deserialize)]
pub(super) struct Collected {
    pub dispatch_data: Event,
    /// One for each hardware instance of each counter.
    pub records: Vec<Reading>,
}

#[derive(Deserialize)]
pub(super) struct Reading {
    pub counter_id: Handle,
    #[serde(alias = "record_counter")]
    pub value: Value,
}

pub(super) enum Item {
    Metadata(Metadata),
    Strings(Strings),
    Agent(Value),
    Counter(CounterName),
    Symbol(Symbol),
    Dispatch(Event),
    Collected(Collected),
    Copy(Event),
    Call(Event),
}

/// Hands each item to `visit` with the number of its process, in the file's order.
pub(super) fn walk(file: &InputFile, visit: &mut dyn FnMut(usize, Item) -> Result<()>) -> Result<()> {
    let mut state = State { visit, process: 0, failure: None };
    let outcome = json::read(file, Walk { state: &mut state, level: Level::Top });
    state.failure.map_or(outcome, Err)
}

struct State<'a> {
    visit: &'a mut dyn FnMut(usize, Item) -> Result<()>,
    process: usize,
    /// The visitor's own error, which serde cannot carry.
    failure: Option<Error>,
}

impl State<'_> {
    fn give<E: de::Error>(&mut self, item: Item) -> Result<(), E> {
        (self.visit)(self.process, item).map_err(|error| {
            self.failure = Some(error);
            E::custom("stopped")
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Top,
    Process,
    Records,
}

struct Walk<'s, 'a> {
    state: &'s mut State<'a>,
    level: Level,
}

impl<'de> DeserializeSeed<'de> for Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object of rocprofv3's results")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut processes: A) -> Result<(), A::Error> {
        while processes.next_element_seed(Walk { state: self.state, level: self.level })?.is_some() {
            self.state.process += usize::from(self.level == Level::Process);
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let state = self.state;
        while let Some(key) = map.next_key::<String>()? {
            match (self.level, key.as_str()) {
                (Level::Top, TOP_KEY) => map.next_value_seed(Walk { state, level: Level::Process }),
                (Level::Process, "buffer_records" | "callback_records") => {
                    map.next_value_seed(Walk { state, level: Level::Records })
                }
                (Level::Process, "metadata") => state.give(Item::Metadata(map.next_value()?)),
                (Level::Process, "strings") => state.give(Item::Strings(map.next_value()?)),
                (Level::Process, "agents") => map.next_value_seed(Each(state, Item::Agent)),
                (Level::Process, "counters") => map.next_value_seed(Each(state, Item::Counter)),
                (Level::Process, "kernel_symbols") => map.next_value_seed(Each(state, Item::Symbol)),
                (Level::Records, "kernel_dispatch") => map.next_value_seed(Each(state, Item::Dispatch)),
                (Level::Records, "counter_collection") => map.next_value_seed(Each(state, Item::Collected)),
                (Level::Records, "memory_copy") => map.next_value_seed(Each(state, Item::Copy)),
                (Level::Records, api) if api.ends_with("_api") => map.next_value_seed(Each(state, Item::Call)),
                _ => map.next_value::<IgnoredAny>().map(drop),
            }?;
        }
        Ok(())
    }
}

/// Streams an array.
struct Each<'s, 'a, T>(&'s mut State<'a>, fn(T) -> Item);

impl<'de, T: DeserializeOwned> DeserializeSeed<'de> for Each<'_, '_, T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: DeserializeOwned> Visitor<'de> for Each<'_, '_, T> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element()? {
            self.0.give(self.1(element))?;
        }
        Ok(())
    }
}
