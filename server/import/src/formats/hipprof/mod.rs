use crate::plan::Planner;

pub(super) fn plan(_planner: &mut Planner) {}
