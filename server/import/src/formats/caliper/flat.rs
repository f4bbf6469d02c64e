//! Flat JSON: a list of objects, whose paths are joined with `/`.

use indexmap::{IndexMap, IndexSet};
use profboard_model::{Cause, SpanKind};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value as Json};

use super::attribute::{CALL_STACK, Declaration, span_kind};
use super::json::{read_rows, scalar_text, set};
use super::record::{Consumer, Contents, Names, PathId, Record, too_deep};
use crate::error::Result;
use crate::input::InputFile;

/// Older files have no `path`, but a key for each nested attribute. Usually the later ones here lie deeper.
const NESTED: [&str; 11] = [
    "path",
    "phase",
    "annotation",
    "region",
    "function",
    "loop",
    "comm.region",
    "rocm.marker",
    "mpi.function",
    "rocm.api",
    "cupti.runtimeAPI",
];

type FlatRow = Map<String, Json>;
/// The joined value of each of [`NESTED`].
type JoinedPath = [Option<String>; NESTED.len()];

fn place(row: &FlatRow) -> JoinedPath {
    let keys = if row.contains_key("path") { &NESTED[..1] } else { &NESTED[..] };
    std::array::from_fn(|index| row.get(*keys.get(index)?)?.as_str().filter(|text| !text.is_empty()).map(Into::into))
}

pub(super) fn read(file: &InputFile, consumer: &mut dyn Consumer) -> Result<Contents> {
    let mut places = IndexSet::from([JoinedPath::default()]);
    let mut is_numeric: IndexMap<String, bool> = IndexMap::new();
    let (mut records, mut globals, mut descriptions) = (0, Vec::new(), Json::Null);
    let mut member = |name: String, value| match (name.as_str(), value) {
        ("globals", Json::Object(values)) => {
            globals.extend(values.into_iter().filter_map(|(name, value)| Some((name, scalar_text(value)?))));
        }
        ("attributes", value) => descriptions = value,
        _ => {}
    };
    let survey = |row: FlatRow| {
        records += 1;
        places.insert(place(&row));
        for (name, value) in row {
            // The `quote-all` option writes numbers as text.
            let is_number = value.is_number() || value.as_str().is_some_and(|text| text.parse::<f64>().is_ok());
            *is_numeric.entry(name).or_default() |= is_number;
        }
        Ok(())
    };
    read_rows(file, "records", survey, Some(&mut member))?;

    let mut names = Names::new(file.context().limits.nesting);
    for (name, &numeric) in &is_numeric {
        let about = |key: &str| descriptions.get(name)?.get(key)?.as_str();
        let (alias, unit) = (about("attribute.alias"), about("attribute.unit").or_else(|| about("time.unit")));
        let nested = NESTED.contains(&name.as_str());
        names.attributes.declare(&Declaration { name, alias, unit, numeric, nested, hidden: false });
    }
    let mut doubts = Vec::new();
    let paths = resolve(&places, &mut names, file.context().limits.nesting, &mut doubts).map_err(|e| file.error(e))?;
    if consumer.wants(&names.attributes) {
        let mut record = Record::default();
        let row = |row: FlatRow| {
            let expanded = expand(&mut names, &paths, &row, &mut record);
            consumer.record(&names, expanded.map(|()| &mut record))
        };
        read_rows(file, "records", row, None)?;
    }
    Ok(Contents { names, globals, records, doubts })
}

/// Finds each place's path: its parent is the recorded place that lacks just one innermost name.
fn resolve(
    places: &IndexSet<JoinedPath>,
    names: &mut Names,
    max_depth: usize,
    doubts: &mut Vec<Cause>,
) -> Result<FxHashMap<JoinedPath, PathId>, String> {
    let mut paths = FxHashMap::from_iter([(JoinedPath::default(), PathId::OUTSIDE)]);
    let mut lacks_parents = false;
    for place in places {
        let (mut steps, mut current) = (Vec::new(), place.clone());
        while !paths.contains_key(&current) {
            let parents: Vec<_> = (0..NESTED.len()).rev().filter_map(|key| without_innermost(&current, key)).collect();
            let recorded = parents.iter().position(|(parent, ..)| places.contains(parent));
            lacks_parents |= recorded.is_none();
            let Some((parent, name, kind)) = parents.into_iter().nth(recorded.unwrap_or(0)) else { break };
            steps.push((names.intern(&name), kind));
            if steps.len() > max_depth {
                return Err(format!("regions are {}", too_deep(max_depth)));
            }
            current = parent;
        }
        let above = paths.get(&current).copied().unwrap_or_default();
        let path = steps.into_iter().rev().try_fold(above, |path, (name, kind)| names.child(path, name, kind))?;
        paths.insert(place.clone(), path);
    }
    if places.iter().any(|place| place.iter().flatten().count() > 1) {
        doubts.push(Cause::InferredNesting);
    }
    if lacks_parents {
        doubts.push(Cause::SplitPaths);
    }
    Ok(paths)
}

fn without_innermost(place: &JoinedPath, key: usize) -> Option<(JoinedPath, String, SpanKind)> {
    let joined = place[key].as_deref()?;
    let (above, name) = joined.rsplit_once('/').map_or((None, joined), |(above, name)| (Some(above), name));
    let mut parent = place.clone();
    parent[key] = above.map(str::to_owned);
    Some((parent, name.to_owned(), span_kind(NESTED[key])))
}

fn expand(
    names: &mut Names,
    paths: &FxHashMap<JoinedPath, PathId>,
    row: &FlatRow,
    record: &mut Record,
) -> Result<(), String> {
    const CHANGED: &str = "the file changed while it was read";
    record.clear();
    if row.get("path").is_some_and(|path| !path.is_string() && !path.is_null()) {
        return Err("its path is not text".to_owned());
    }
    record.path = *paths.get(&place(row)).ok_or(CHANGED)?;
    for (name, cell) in row.iter().filter(|(name, _)| !NESTED.contains(&name.as_str())) {
        match cell {
            Json::String(joined) if name == CALL_STACK => {
                for function in joined.split('/') {
                    let function = names.intern(function);
                    record.call_stack = names.child(record.call_stack, function, SpanKind::Marker)?;
                }
            }
            _ => set(names, record, names.attributes.find(name).ok_or(CHANGED)?, cell)?,
        }
    }
    Ok(())
}
