//! The parts that pages are made of.

mod branch;
mod card;
mod chart;
mod comments;
mod controls;
mod dialog;
mod download;
mod draft;
mod icon;
mod run_delete;
mod run_edit;
mod run_labels;
mod run_picker;
mod runs_edit;
mod saving;
mod selection;
mod share;
mod states;
pub mod table;
mod tabs;
mod text;
mod toasts;

pub use branch::{branch, branch_scope, zoom_link};
pub use card::{Card, Facts, PageHead, Tile};
pub use chart::{ChartCard, height_of, width_of};
pub use comments::{CommentButton, CommentPanel, Comments};
pub use controls::{
    Choice, CopyButton, Menu, Pager, SearchBox, Segments, Switch, after_default, by_subject, icon_button,
    stay_on_a_page, subject_options, tick_box, time_options, toggle_in,
};
pub use dialog::Dialog;
pub use download::Scope;
pub use draft::{Draft, Fields, fields};
pub use icon::Icon;
pub use run_delete::{delete_runs, restore_runs};
pub use run_edit::{EditRun, Editing, ProjectField, parse_measures, parse_tags};
pub use run_labels::{DeviceChips, MeasureChips, RunLink, TagChips, synthetic_chip};
pub use run_picker::RunPicker;
pub use runs_edit::EditRuns;
pub use saving::{Form, Saving};
pub use selection::{
    SelectionNotice, chosen_selection, follow_selection, narrowed, narrowed_by, narrowed_only_by, narrowed_to_side,
    part_picker, part_scope, place_choice, selection_scope, step_choice,
};
pub use share::CopyLink;
pub use states::{Diagnostics, Empty, Failed, Warnings, loaded, not_recorded, redrawn};
pub use tabs::{Tab, tabbed};
pub use text::{Command, Headline, Notes, Sentence, code_name, second_headline};
pub use toasts::{ToastList, Toasts};
