//! Queries to start from.

use profboard_api::SqlExample;

/// Each starts with a line that holds its title, and a blank line ends it.
const EXAMPLES: &str = include_str!("examples.sql");

pub(super) fn all() -> Vec<SqlExample> {
    let example = |text: &str| {
        let (title, sql) = text.strip_prefix("-- ")?.split_once('\n')?;
        Some(SqlExample { title: title.to_owned(), sql: sql.trim_end().trim_end_matches(';').to_owned() })
    };
    EXAMPLES.split("\n\n").filter_map(example).collect()
}
