//! The parts that pages are made of.

mod branch;
mod card;
mod chart;
mod controls;
mod dialog;
mod icon;
mod part;
mod run_edit;
mod run_labels;
mod run_picker;
mod runs_edit;
mod share;
mod states;
pub mod table;
mod tabs;
mod text;

pub use branch::{branch, zoom_link};
pub use card::{Card, Facts, Tile};
pub use chart::{ChartCard, height_of, width_of};
pub use controls::{Choice, CopyButton, Menu, Pager, SearchBox, Segments, Switch, icon_button, subject_options};
pub use dialog::Dialog;
pub use icon::Icon;
pub use part::{chosen_part, follow_part, narrowed, never_narrowed, part_picker};
pub use run_edit::{EditRun, delete_runs, parse_tags};
pub use run_labels::{DeviceChips, RunLink, TagChips, synthetic_chip};
pub use run_picker::RunPicker;
pub use runs_edit::EditRuns;
pub use share::CopyLink;
pub use states::{Empty, Failed, Warnings, loaded, redrawn};
pub use tabs::{Tab, tabbed};
pub use text::{Command, Headline, Notes, Sentence, hover_text};
