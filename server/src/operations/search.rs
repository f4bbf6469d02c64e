//! Lists of runs.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use profboard_analysis::views;
use profboard_api::{self as api, RunOrder};
use profboard_model::Arch;
use profboard_store::{RunRecord, Store};

use super::{Result, run_groups, runs};

pub fn list(store: &Store, query: &api::RunQuery) -> Result<api::Page<api::Run>> {
    let records = find(store, query)?;
    let listed: Vec<_> = match query.group {
        Some(by) => {
            run_groups::grouped(store, records, by)?.into_iter().map(|(run, group)| (run, Some(group))).collect()
        }
        None => records.into_iter().map(|record| (record, None)).collect(),
    };
    let page = api::Paging { limit: query.limit, offset: query.offset }.page(listed);
    let describe = |(record, group): (Arc<RunRecord>, Option<Arc<api::RunGroup>>)| api::Run {
        group: group.map(Arc::unwrap_or_clone),
        meta: query.meta.iter().filter_map(|key| Some((key.clone(), record.metadata.get(key)?.clone()))).collect(),
        ..runs::describe(&record)
    };
    Ok(api::Page { items: page.items.into_iter().map(describe).collect(), total: page.total })
}

/// Every run that the query keeps, in its order.
pub fn find(store: &Store, query: &api::RunQuery) -> Result<Vec<Arc<RunRecord>>> {
    let given =
        |text: &Option<String>| text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_lowercase);
    let (words, arch, format) = (given(&query.q), given(&query.arch), given(&query.format));
    let (all, ids) = (store.runs()?, query.runs.as_ref().map(|ids| BTreeSet::from_iter(ids.split(','))));
    let kept = all.iter().filter(|record| {
        record.deleted_at.is_some() == query.deleted
            && ids.as_ref().is_none_or(|ids| ids.contains(record.id.as_str()))
            && query.project.as_ref().is_none_or(|name| api::project_of(&record.tags).unwrap_or_default() == name)
            && query.upload.as_ref().is_none_or(|upload| record.upload.id.as_ref() == Some(upload))
            && format.as_ref().is_none_or(|format| record.format == *format)
            && arch
                .as_ref()
                .is_none_or(|wanted| archs(record).any(|arch| [arch.base(), arch.as_str()].contains(&wanted.as_str())))
            && query.tag.iter().all(|tag| has_tag(record, tag))
            && words.as_ref().is_none_or(|words| has_words(record, words))
    });
    let mut records = kept.cloned().collect();
    sort(&mut records, query);
    Ok(records)
}

fn archs(record: &RunRecord) -> impl Iterator<Item = &Arch> {
    record.devices.iter().filter_map(|device| device.arch.as_ref())
}

fn has_tag(record: &RunRecord, tag: &str) -> bool {
    match tag.split_once('=') {
        Some((key, value)) => record.tags.get(key).is_some_and(|own| own == value),
        None => record.tags.contains_key(tag),
    }
}

fn has_words(record: &RunRecord, lowercase_words: &str) -> bool {
    let mut text = String::new();
    let own = [&record.id, &record.name, &record.notes, &record.format].into_iter();
    let devices = record.devices.iter().flat_map(|device| [&device.product, &device.host]).flatten();
    let fields = own.chain(&record.other_names).chain(&record.origins).chain(devices).map(String::as_str);
    for field in fields.chain(archs(record).map(Arch::as_str)) {
        text.extend([field, "\n"]);
    }
    for (key, value) in record.tags.iter().chain(&record.metadata) {
        text.extend([key, "=", value, "\n"]);
    }
    let text = text.to_lowercase();
    lowercase_words.split_whitespace().all(|word| text.contains(word))
}

enum SortKey {
    Number(f64),
    /// In lower case.
    Text(String),
}

impl SortKey {
    fn text(text: &str) -> Self {
        Self::Text(text.to_lowercase())
    }

    /// Numbers come before words.
    fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            (Self::Text(a), Self::Text(b)) => api::format::natural_order(a, b),
            _ => matches!(self, Self::Text(_)).cmp(&matches!(other, Self::Text(_))),
        }
    }
}

fn field_key(record: &RunRecord, field: &str) -> Option<SortKey> {
    let text = match field.split_once(':')? {
        ("tag", key) => record.tags.get(key)?,
        ("meta", key) => record.metadata.get(key)?,
        ("measure", name) => {
            return record.measures.iter().find(|own| own.name == name).map(|own| SortKey::Number(own.value));
        }
        _ => return None,
    };
    Some(profboard_analysis::profile::number(text).map_or_else(|| SortKey::text(text), SortKey::Number))
}

/// `records` come with the latest import first. Unknown values end up last either way.
fn sort(records: &mut Vec<Arc<RunRecord>>, query: &api::RunQuery) {
    let (ascending, number) = (query.ascending, |value: Option<i64>| value.map(|value| SortKey::Number(value as f64)));
    let key = |record: &RunRecord| match (&query.sort_by, query.sort) {
        (Some(field), _) => field_key(record, field),
        (_, RunOrder::Imported) => number(Some(record.imported_at)),
        (_, RunOrder::ImportedBy) => record.upload.by.as_deref().map(SortKey::text),
        (_, RunOrder::Name) => Some(SortKey::text(&record.name)),
        (_, RunOrder::Date) => number(record.date),
        (_, RunOrder::Format) => Some(SortKey::text(&record.format)),
        (_, RunOrder::Arch) => archs(record).map(Arch::base).min().map(SortKey::text),
        (_, RunOrder::Kernels) => record.kernels.map(|count| SortKey::Number(count as f64)),
        (_, RunOrder::Dispatches) => record.dispatches.map(|count| SortKey::Number(count as f64)),
        (_, RunOrder::Elapsed) => number(record.elapsed_ns),
        (_, RunOrder::Step) => number(record.main_steps.map(|steps| steps.median_ns)),
        (_, RunOrder::KernelTime) => number(record.kernel_time_ns),
    };
    if ascending {
        records.reverse();
    }
    let mut keyed: Vec<_> = records.drain(..).map(|record| (key(&record), record)).collect();
    keyed.sort_by(|(a, _), (b, _)| match (a, b) {
        (Some(a), Some(b)) if ascending => a.order(b),
        (Some(a), Some(b)) => b.order(a),
        _ => a.is_none().cmp(&b.is_none()),
    });
    records.extend(keyed.into_iter().map(|(_, record)| record));
}

pub fn facets(store: &Store) -> Result<api::Facets> {
    let all = store.runs()?;
    let tags = current(&all).flat_map(|record| &record.tags).map(|(key, value)| [key, "=", value].concat());
    let devices = current(&all)
        .flat_map(|record| &record.devices)
        .filter(|device| device.arch.is_some() || device.product.is_some());
    let gpus: BTreeSet<_> = devices.map(|device| (device.arch.as_ref().map(Arch::base), &device.product)).collect();
    Ok(api::Facets {
        runs: current(&all).count() as u64,
        arch: counted(current(&all).flat_map(|record| views::architectures(&record.devices))),
        format: counted(current(&all).map(|record| record.format.as_str())),
        tag: counted(tags),
        gpus: gpus.len() as u64,
        views: store.views()?.len() as u64,
    })
}

/// What a list of these runs could have a column for, as its `sort_by` names them.
pub fn fields(store: &Store, query: &api::RunQuery) -> Result<api::Page<api::Facet>> {
    let records = find(store, query)?;
    let of_kind = |kind: &str, facets: Vec<api::Facet>| {
        Vec::from_iter(facets.into_iter().map(|facet| api::Facet { value: format!("{kind}:{}", facet.value), ..facet }))
    };
    let fields = [
        of_kind("measure", counted(records.iter().flat_map(|run| &run.measures).map(|measure| &measure.name))),
        of_kind("tag", counted(records.iter().flat_map(|run| run.tags.keys()))),
        of_kind("meta", counted(records.iter().flat_map(|run| run.metadata.keys()))),
    ];
    Ok(api::Paging::default().page(fields.concat()))
}

pub fn projects(store: &Store) -> Result<Vec<api::Facet>> {
    Ok(counted(current(&store.runs()?).filter_map(|record| api::project_of(&record.tags))))
}

fn current(all: &[Arc<RunRecord>]) -> impl Iterator<Item = &Arc<RunRecord>> {
    all.iter().filter(|record| record.deleted_at.is_none())
}

fn counted<T: Ord + Into<String>>(values: impl Iterator<Item = T>) -> Vec<api::Facet> {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().map(|(value, runs)| api::Facet { value: value.into(), runs }).collect()
}
