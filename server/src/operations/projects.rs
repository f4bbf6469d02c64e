//! What the front page says of each project, and the rules that a project keeps.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use profboard_analysis::tuning;
use profboard_api::{self as api, RegressionState, link};
use profboard_store::{RunRecord, Store, Thread};

use super::{Error, Result, comments, edit, regressions, runs, sides};

const MAX_NEW_COMMENTS: usize = 5;
const EXCERPT_CHARS: usize = 200;

pub fn list(store: &Store, query: &api::ProjectQuery) -> Result<api::Projects> {
    let parse = |text: &String| {
        text.parse::<Timestamp>().map_err(|_| Error::Invalid(format!("'{text}' is not an RFC 3339 time")))
    };
    let since = query.since.as_ref().map(parse).transpose()?.map_or(i64::MAX, Timestamp::as_second);
    let now = runs::rfc3339(profboard_store::now()).unwrap_or_default();
    let (records, mut series) = (store.runs()?, store.project_series()?);
    let open =
        regressions::list(store, &api::RegressionQuery { project: None, state: Some(RegressionState::Open) })?.items;
    let mut remarks: BTreeMap<String, Vec<api::NewRemark>> = BTreeMap::new();
    for (project, thread, mut comment) in store.comments_since(since)? {
        let own = remarks.entry(project).or_default();
        if own.len() < MAX_NEW_COMMENTS {
            let (on, link) = match thread {
                Thread::Run(id) => (store.run(&id)?.map(|run| run.name).unwrap_or_default(), link::run_comments(&id)),
                Thread::View(id) => ("a saved view".to_owned(), link::saved_view(&id)),
                Thread::Regression(id) => (format!("regression {id}"), link::regression(id)),
            };
            comment.text = comment.text.chars().take(EXCERPT_CHARS).collect();
            own.push(api::NewRemark { comment: comments::describe(comment), on, link });
        }
    }

    let mut by_project: BTreeMap<Option<&str>, Vec<&RunRecord>> = BTreeMap::new();
    for record in records.iter().filter(|record| record.deleted_at.is_none()) {
        by_project.entry(api::project_of(&record.tags)).or_default().push(record);
    }
    let mut projects = Vec::from_iter(by_project);
    projects.sort_by_key(|(_, own)| Reverse(own[0].imported_at));
    let project = |(name, own): (Option<&str>, Vec<&RunRecord>)| {
        let latest = own.iter().rev().max_by_key(|run| (!api::is_left_out(&run.tags), sides::time(run)))?;
        Some(api::Project {
            name: name.map(str::to_owned),
            runs: own.len() as u64,
            new_runs: own.iter().filter(|run| run.imported_at > since).count() as u64,
            new_comments: remarks.remove(name.unwrap_or_default()).unwrap_or_default(),
            latest: runs::describe(latest),
            series: series.remove(name.unwrap_or_default()),
            regressions: open.iter().filter(|one| one.project.as_deref() == name).cloned().collect(),
        })
    };
    let mut items = Vec::from_iter(projects.into_iter().filter_map(project));
    items.sort_by_key(|project| project.regressions.is_empty());
    Ok(api::Projects { now, items })
}

pub fn pairing_rules(store: &Store) -> Result<Vec<api::PairingRule>> {
    let rule = |(project, pattern): (String, _)| api::PairingRule {
        project: Some(project).filter(|name| !name.is_empty()),
        pattern,
    };
    Ok(store.pairing_rules()?.into_iter().map(rule).collect())
}

pub fn add_pairing_rule(store: &Store, rule: &api::PairingRule) -> Result<api::PairingRule> {
    let pattern = edit::label("a rule's pattern", &rule.pattern)?;
    let compiled =
        tuning::compile(&pattern).map_err(|cause| Error::Invalid(format!("the pattern is not valid: {cause}")))?;
    if compiled.is_match("") {
        return Err(Error::invalid("the pattern must match at least one character of a name"));
    }
    let project = rule.project.as_deref().unwrap_or_default();
    if store.count_runs_of(project)? == 0 {
        return Err(Error::NotFound(format!("no run is in the project '{project}'")));
    }
    store.set_pairing_rule(project, &pattern, true)?;
    Ok(api::PairingRule { pattern, ..rule.clone() })
}

pub fn remove_pairing_rule(store: &Store, rule: &api::PairingRule) -> Result<api::PairingRule> {
    let is_removed = store.set_pairing_rule(rule.project.as_deref().unwrap_or_default(), &rule.pattern, false)?;
    is_removed
        .then(|| rule.clone())
        .ok_or_else(|| Error::NotFound(format!("the project has no rule '{}'", rule.pattern)))
}
