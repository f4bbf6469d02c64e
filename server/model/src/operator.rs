//! The framework operators that launched a run's kernels.

use serde::{Deserialize, Serialize};

use crate::{KernelId, OperatorId};

/// An operator at one set of input shapes, within one chain of enclosing operators.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Operator {
    pub name: String,
    /// Such as `512, 141×512`. Unknown unless the profiler recorded shapes.
    pub inputs: Option<String>,
    /// It comes earlier in the run's list.
    pub parent: Option<OperatorId>,
}

/// The innermost operator around a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    pub operator: OperatorId,
    /// One call of an operator can launch several kernels. Counting the first ones counts the calls.
    pub is_first: bool,
}

/// The dispatches of one kernel that one operator launched, or that none did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OperatorSummary {
    pub operator: Option<OperatorId>,
    pub kernel: KernelId,
    pub dispatches: u64,
    /// How many of them began a call of the operator.
    pub operator_calls: u64,
    pub total_ns: Option<i64>,
}
