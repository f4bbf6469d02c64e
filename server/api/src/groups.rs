//! Kernels taken together: by the framework operator that launched them, or by their kind.

use serde::{Deserialize, Serialize};

/// The name of the group of kernels that no operator is known for.
pub const UNATTRIBUTED: &str = "(unattributed)";

/// `GET /runs/{id}/operators` and `GET /runs/{id}/kinds`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct KernelGroups {
    pub headline: String,
    /// The share of kernel time that has no operator. Null for kinds.
    pub unattributed_share: Option<f64>,
    /// Largest total first.
    pub items: Vec<KernelGroup>,
    pub total: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct KernelGroup {
    pub key: String,
    pub name: String,
    /// The kind that has most of its time.
    pub kind: String,
    /// Kernel launches.
    pub calls: Option<u64>,
    /// Calls of the operator that launched any.
    pub operator_calls: Option<u64>,
    pub total_ns: Option<i64>,
    /// Of the run's kernel time.
    pub share: Option<f64>,
    /// Largest total first.
    pub kernels: Vec<GroupedKernel>,
}

/// A kernel's part in a group, at one set of the operator's input shapes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct GroupedKernel {
    pub key: String,
    pub short_name: String,
    /// The sizes of the input tensors, such as `141×512, 512×512`.
    pub inputs: Option<String>,
    pub calls: Option<u64>,
    pub total_ns: Option<i64>,
}

/// Within a compared operator, one set of input shapes. A kind has one part.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct RowPart {
    pub inputs: Option<String>,
    /// One for each side; null where it lacks these shapes.
    pub sides: Vec<Option<PartSide>>,
    /// Of total time, for each candidate.
    pub ratios: Vec<Option<f64>>,
}

/// For one run: the mean over repeats.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct PartSide {
    /// Of the operator.
    pub calls: Option<f64>,
    pub total_ns: Option<i64>,
    /// The kernels that did the work, largest total first.
    pub kernels: Vec<crate::Cell>,
}
