//! Coarse pictures of a row, and the tree that holds them.

use profboard_model::timeline::{Event, Head, NameId, Node, NodeId, Slice};

/// How a row's tree is proportioned.
#[derive(Clone, Copy)]
pub(super) struct Proportions {
    pub leaf_events: usize,
    pub children: usize,
    /// A node's picture has at most this many steps, so a window looks below it only if it is as many pixels wide.
    pub steps: i64,
}

impl Default for Proportions {
    fn default() -> Self {
        Self { leaf_events: 4096, children: 4, steps: 128 }
    }
}

/// Joins the short events that start in the same step of 2 to the power `scale` nanoseconds. Steps of different
/// scales nest, so the outcome is the same from the events as from any finer picture of them.
pub(super) struct Coarsener {
    scale: u32,
    first_rare: NameId,
    pub slices: Vec<Slice>,
}

impl Coarsener {
    pub fn new(scale: u32, first_rare: NameId) -> Self {
        Self { scale, first_rare, slices: Vec::new() }
    }

    pub fn extend(&mut self, slices: impl IntoIterator<Item = Slice>) {
        let (scale, first_rare) = (self.scale, self.first_rare);
        let prominence = |slice: &Slice| (slice.name >= first_rare, slice.named_ns);
        for slice in slices {
            let is_short = slice.named_ns >> scale == 0;
            // A long event reaches into the next step, so nothing starts after it in its own.
            match self.slices.last_mut().filter(|last| is_short && last.start_ns >> scale == slice.start_ns >> scale) {
                Some(last) => {
                    if prominence(&slice) > prominence(last) {
                        (last.name, last.named_ns) = (slice.name, slice.named_ns);
                    }
                    last.end_ns = slice.end_ns;
                    last.count += slice.count;
                    last.busy_ns += slice.busy_ns;
                }
                None => self.slices.push(slice),
            }
        }
    }
}

/// Numbers finished nodes and hands them on.
pub(super) struct NodeOutput<'a, E> {
    pub proportions: Proportions,
    pub first_rare: NameId,
    pub next_id: NodeId,
    pub write: &'a mut dyn FnMut(NodeId, &Node) -> Result<(), E>,
}

impl<E> NodeOutput<'_, E> {
    fn put(&mut self, mut node: Node, below: impl IntoIterator<Item = Slice>) -> Result<(NodeId, Node), E> {
        let step = (node.head.end_ns - node.head.start_ns) / self.proportions.steps;
        node.head.scale = i64::BITS - step.leading_zeros();
        let mut coarse = Coarsener::new(node.head.scale, self.first_rare);
        coarse.extend(node.events.iter().map(|&event| event.into()));
        coarse.extend(below);
        node.slices = coarse.slices;
        let id = self.next_id;
        self.next_id += 1;
        (self.write)(id, &node)?;
        Ok((id, Node { events: Vec::new(), ..node }))
    }

    fn leaf(&mut self, events: Vec<Event>) -> Result<(NodeId, Node), E> {
        let (start_ns, end_ns) = events.first().zip(events.last()).map_or((0, 0), |(a, z)| (a.start_ns, z.end_ns));
        let names = distinct(events.iter().map(|event| event.name));
        self.put(Node { head: Head { start_ns, end_ns, ..Head::default() }, names, events, slices: Vec::new() }, [])
    }

    fn parent(&mut self, children: &[(NodeId, Node)]) -> Result<(NodeId, Node), E> {
        let ends = children.first().zip(children.last());
        let (start_ns, end_ns) = ends.map_or((0, 0), |((_, a), (_, z))| (a.head.start_ns, z.head.end_ns));
        let head = Head { start_ns, end_ns, scale: 0, children: children.iter().map(|(id, _)| *id).collect() };
        let names = distinct(children.iter().flat_map(|(_, child)| child.names.iter().copied()));
        let below = children.iter().flat_map(|(_, child)| child.slices.iter().copied());
        self.put(Node { head, names, ..Node::default() }, below)
    }
}

/// In ascending order. Most events bear the first few names, which a table takes care of without sorting.
fn distinct(names: impl Iterator<Item = NameId>) -> Vec<NameId> {
    let (mut is_seen, mut others) = ([false; 1024], Vec::new());
    for name in names {
        match is_seen.get_mut(name as usize) {
            Some(is_seen) => *is_seen = true,
            None => others.push(name),
        }
    }
    others.sort_unstable();
    others.dedup();
    (0..).zip(is_seen).filter_map(|(name, is_seen)| is_seen.then_some(name)).chain(others).collect()
}

/// Grows one row's tree from the left, and keeps only the nodes that have no parent yet.
#[derive(Default)]
pub(super) struct RowBuilder {
    /// The end of the latest event.
    pub end_ns: i64,
    events: Vec<Event>,
    /// By height.
    orphans: Vec<Vec<(NodeId, Node)>>,
}

impl RowBuilder {
    pub fn push<E>(&mut self, event: Event, output: &mut NodeOutput<E>) -> Result<(), E> {
        if self.events.len() == output.proportions.leaf_events {
            let next = Vec::with_capacity(self.events.len());
            let leaf = output.leaf(std::mem::replace(&mut self.events, next))?;
            self.adopt(leaf, output)?;
        }
        self.events.push(event);
        self.end_ns = event.end_ns;
        Ok(())
    }

    fn adopt<E>(&mut self, mut node: (NodeId, Node), output: &mut NodeOutput<E>) -> Result<(), E> {
        for siblings in &mut self.orphans {
            siblings.push(node);
            if siblings.len() < output.proportions.children {
                return Ok(());
            }
            node = output.parent(&std::mem::take(siblings))?;
        }
        self.orphans.push(vec![node]);
        Ok(())
    }

    /// Returns the root.
    pub fn finish<E>(self, output: &mut NodeOutput<E>) -> Result<NodeId, E> {
        let mut last = output.leaf(self.events)?;
        for mut siblings in self.orphans.into_iter().filter(|siblings| !siblings.is_empty()) {
            siblings.push(last);
            last = output.parent(&siblings)?;
        }
        Ok(last.0)
    }
}
