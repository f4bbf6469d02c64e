//! `agent_info.csv`, and the three ways in which other files refer to its rows.

use profboard_model::Device;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::formats::rocprof::agent;
use crate::formats::rocprof::rows::Sheet;
use crate::read::table::Table;

struct Agent {
    guid: String,
    node: Option<i64>,
    logical: Option<i64>,
    /// `None` for a CPU.
    gpu: Option<Device>,
}

/// A listed GPU's key is negative, and one that is not listed keeps its number.
#[derive(Default)]
pub(super) struct Agents(Vec<Agent>);

fn key(position: usize) -> i64 {
    -1 - position as i64
}

impl Agents {
    pub fn add(&mut self, Sheet { file, header }: &Sheet) -> Result<()> {
        let mut table = Table::open(file, header)?;
        while let Some(row) = table.next_row()? {
            let text = |name: &str| row.text(header.column(name));
            let node = row.integer(header.column("Node_Id"))?;
            let property = |name: &str| row.float(header.column(name)).ok().flatten();
            self.0.push(Agent {
                guid: text("Guid").to_owned(),
                node,
                logical: row.integer(header.column("Logical_Node_Id"))?,
                gpu: text("Agent_Type")
                    .eq_ignore_ascii_case("GPU")
                    .then(|| agent::gpu(node, text("Name"), text("Product_Name"), property)),
            });
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn gpus(&self) -> FxHashMap<i64, Device> {
        self.0.iter().enumerate().filter_map(|(at, agent)| Some((key(at), agent.gpu.clone()?))).collect()
    }

    /// The key of the listed GPU that a label such as `Agent 2`, `GPU 0` or `2` means.
    pub fn listed_gpu(&self, guid: &str, label: &str) -> Option<i64> {
        let number = number(label)?;
        let is_own_gpu = |agent: &Agent| agent.gpu.is_some() && (agent.guid == guid || agent.guid.is_empty());
        let gpus = || self.0.iter().enumerate().filter(|(_, agent)| is_own_gpu(agent));
        let found = match label.get(..3) {
            Some(kind) if kind.eq_ignore_ascii_case("CPU") => None,
            Some(kind) if kind.eq_ignore_ascii_case("GPU") => gpus().nth(usize::try_from(number).ok()?),
            _ => gpus()
                .find(|(_, agent)| agent.logical == Some(number))
                .or_else(|| gpus().find(|(_, agent)| agent.node == Some(number))),
        };
        found.map(|(at, _)| key(at))
    }
}

pub(super) fn number(label: &str) -> Option<i64> {
    label.trim_start_matches(|c: char| !c.is_ascii_digit()).parse().ok()
}
