//! Says what an import did to a run that was stored already.

use profboard_analysis::views;
use profboard_api as api;
use profboard_store::{RunEdit, RunRecord};

use super::runs;

/// `asked` is what the import was told to set.
pub fn describe(before: &RunRecord, after: &RunRecord, asked: &RunEdit) -> api::KnownRun {
    let (old, new) = (runs::describe(before), runs::describe(after));
    let mut fields = vec![
        ("the name".to_owned(), asked.name.clone(), old.name.clone(), new.name.clone()),
        ("the model".to_owned(), asked.product.clone().flatten(), old.products.join(", "), new.products.join(", ")),
        (
            "the architecture".to_owned(),
            asked.arch.iter().flatten().map(|arch| arch.base().to_owned()).next(),
            old.arch.join(", "),
            new.arch.join(", "),
        ),
    ];
    let tag = |run: &api::Run, key: &String| run.tags.get(key).cloned().unwrap_or_default();
    fields.extend(
        asked.tags.iter().map(|(key, value)| (format!("the tag {key}"), value.clone(), tag(&old, key), tag(&new, key))),
    );
    let measure = |run: &api::Run, name: &String| {
        run.measures.iter().find(|own| own.name == *name).map(api::RunMeasure::written).unwrap_or_default()
    };
    let is_added = |name: &String| measure(&old, name).is_empty() && !measure(&new, name).is_empty();
    let added = asked.measures.keys().filter(|name| is_added(name)).count();
    fields.extend(asked.measures.iter().filter(|(name, _)| added == 1 || !is_added(name)).map(|(name, value)| {
        let wanted = value.as_ref().map(|value| views::measure(value).written());
        (format!("the measure {name}"), wanted, measure(&old, name), measure(&new, name))
    }));

    let mut sentences = vec!["It was stored already.".to_owned()];
    if before.deleted_at.is_some() {
        sentences.push("It had been deleted, and is back.".to_owned());
    }
    sentences.extend((added > 1).then(|| format!("It has {added} new measures.")));
    for (field, wanted, was, is) in fields {
        match wanted {
            Some(wanted) if wanted != is => sentences.push(format!("It keeps {field} '{is}', not '{wanted}'.")),
            Some(_) if was != is => sentences.push(format!("It now has {field} '{is}'.")),
            _ => {}
        }
    }
    api::KnownRun { id: new.id, name: new.name, note: sentences.join(" ") }
}
