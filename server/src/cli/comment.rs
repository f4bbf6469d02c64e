use profboard_api::{self as api, format, link};

use super::Outcome;
use super::output::{self, Format};
use super::target::{DataFolder, TargetArgs};
use crate::operations::comments;
use crate::operations::runs::Purpose;

/// Add a comment to a run, a saved view or a regression, and list its comments
#[derive(clap::Args)]
pub struct Args {
    /// A run's id or name, or view:ID, or regression:ID
    about: String,
    /// Without it, the comments are only listed
    text: Option<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

impl Args {
    pub fn run(self, data: &DataFolder) -> Outcome {
        let target = self.target.open(data)?;
        let about = match self.about.split_once(':') {
            Some(("run" | "view" | "regression", _)) => self.about,
            _ => format!("run:{}", target.resolve(&self.about, Purpose::Change)?),
        };
        if let Some(text) = self.text {
            let comment = api::NewComment { about: about.clone(), text };
            let add = |store: &_, comment: &_| comments::add(store, comment, comments::own_user().as_deref());
            target.send(("POST", "comments"), &comment, add)?;
        }
        let query = api::CommentQuery { about };
        let all =
            target.call("GET", &format!("comments?{}", link::query(&query)), |store| comments::list(store, &query))?;
        let entry = |comment: &api::Comment| {
            let lines = comment.text.lines().map(|line| format!("\n  {}", output::clean(line)));
            let author = output::clean(comment.author.as_deref().unwrap_or_default());
            format!("{} {author}{}", format::date(&comment.created_at), String::from_iter(lines))
        };
        self.format.print(&all.items, |all| match &all[..] {
            [] => "There are no comments.".to_owned(),
            all => Vec::from_iter(all.iter().map(entry)).join("\n"),
        })
    }
}
