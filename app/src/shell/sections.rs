//! The main navigation.

/// Titles and links.
pub const SECTIONS: &[(&str, &str)] = &[
    ("Runs", "./"),
    ("Compare", "compare"),
    ("Architectures", "architectures"),
    ("Trends", "trends"),
    ("Ensembles", "ensembles"),
    ("Benchmarks", "benchmarks"),
    ("SQL", "sql"),
    ("Saved", "saved"),
];
