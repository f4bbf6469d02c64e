//! A parsed formula.

use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Formula {
    pub(super) text: String,
    pub(super) expr: Expr,
}

#[derive(Clone, Debug)]
pub(super) enum Expr {
    Number(f64),
    Fact(&'static str),
    Launch(&'static str),
    Counter(CounterRef),
    Term(&'static str, Arc<Formula>),
    Call(Function, Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct CounterRef {
    pub name: String,
    pub instances: Instances,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Instances {
    /// `NAME`: the total over the whole GPU.
    Total,
    /// `NAME[*]`: the sum of those that were recorded.
    Recorded,
    /// `NAME[]`: the formula has a value for each.
    Each,
    /// `NAME[3]`.
    One(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    Mod,
    Floor,
    Round,
    /// Over the selected dispatches.
    Mean,
    /// The first argument that is known.
    First,
    /// 0 where its argument is 0, and else unknown.
    Zero,
}

impl Formula {
    /// Whether it has a value for each L2 channel, rather than one.
    pub fn is_by_channel(&self) -> bool {
        self.counters().iter().any(|counter| counter.instances == Instances::Each)
    }

    pub(super) fn counters(&self) -> Vec<&CounterRef> {
        let counters = self.expr.inputs().into_iter();
        counters.filter_map(|input| if let Expr::Counter(counter) = input { Some(counter) } else { None }).collect()
    }

    pub(super) fn uses_term(&self, term: &str) -> bool {
        self.expr.inputs().iter().any(|input| matches!(input, Expr::Term(name, _) if *name == term))
    }
}

impl CounterRef {
    pub fn with(&self, instances: Instances) -> Self {
        Self { name: self.name.clone(), instances }
    }

    pub fn label(&self) -> String {
        match self.instances {
            Instances::Total => self.name.clone(),
            Instances::Recorded | Instances::Each => format!("{}[]", self.name),
            Instances::One(index) => format!("{}[{index}]", self.name),
        }
    }
}

impl Expr {
    /// The terms, counters, facts and launch properties in it, with those inside its terms. Some may repeat.
    pub fn inputs(&self) -> Vec<&Self> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Call(_, arguments) => arguments.iter().flat_map(Self::inputs).collect(),
            Self::Term(_, formula) => [self].into_iter().chain(formula.expr.inputs()).collect(),
            _ => vec![self],
        }
    }

    pub fn label(&self) -> Option<String> {
        match self {
            Self::Fact(name) | Self::Launch(name) | Self::Term(name, _) => Some((*name).to_owned()),
            Self::Counter(counter) => Some(counter.label()),
            Self::Number(_) | Self::Call(..) => None,
        }
    }

    /// The power of n by which it grows when given the sums of n like dispatches: 1 for a count, 0 for a ratio.
    pub fn growth(&self) -> i32 {
        match self {
            Self::Counter(_) | Self::Launch("duration") => 1,
            Self::Number(_) | Self::Fact(_) | Self::Launch(_) => 0,
            Self::Term(_, formula) => formula.expr.growth(),
            Self::Call(function, arguments) => {
                let each = arguments.iter().map(Self::growth);
                match function {
                    Function::Multiply => each.sum(),
                    Function::Divide => each.reduce(|a, b| a - b).unwrap_or(0),
                    _ => each.max_by_key(|growth| growth.abs()).unwrap_or(0),
                }
            }
        }
    }
}
