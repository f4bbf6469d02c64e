//! Colours by role. A chart is drawn in the light theme, and a page swaps each colour for its CSS variable.

use plotters::style::RGBColor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Surface,
    Grid,
    Text,
    Muted,
    Neutral,
    Worse,
    Better,
    Series(usize),
}

const SERIES: [u32; 8] = [0x2478c8, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0x6b55b5, 0x8a8530];
/// Colours of the same hue are easily taken for one another: the blues and the purple, and the two oranges.
const HUES: [u8; SERIES.len()] = [0, 1, 2, 3, 0, 1, 0, 4];

impl Ink {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let roles = [Self::Surface, Self::Grid, Self::Text, Self::Muted, Self::Neutral, Self::Worse, Self::Better];
        roles.into_iter().chain((0..SERIES.len()).map(Self::Series))
    }

    /// The colour that a run or an architecture has wherever it appears.
    pub fn of(id: &str) -> Self {
        Self::distinct([id])[0]
    }

    /// Each id's own colour, or the next where an earlier id has taken its hue. With no hue left, the next free colour.
    pub fn distinct<'a>(ids: impl IntoIterator<Item = &'a str>) -> Vec<Self> {
        let mut taken: Vec<usize> = Vec::new();
        for id in ids {
            let own = id.bytes().fold(0, |hash, byte| (hash * 31 + usize::from(byte)) % 65_521);
            let choices = (0..SERIES.len()).map(|step| (own + step) % SERIES.len());
            let clash = |&at: &usize| (taken.contains(&at), taken.iter().any(|&other| HUES[other] == HUES[at]));
            let best = choices.min_by_key(clash);
            taken.extend(best);
        }
        taken.into_iter().map(Self::Series).collect()
    }

    /// The name of its CSS variable, without the dashes.
    pub fn name(self) -> String {
        match self {
            Self::Series(index) => format!("series-{}", index % SERIES.len()),
            role => format!("{role:?}").to_lowercase(),
        }
    }

    pub(crate) fn hex(self) -> u32 {
        match self {
            Self::Surface => 0xffffff,
            Self::Grid => 0xe9ecf0,
            Self::Text => 0x1b212c,
            Self::Muted => 0x5b6575,
            Self::Neutral => 0x98a2b1,
            Self::Worse => 0xbf4510,
            Self::Better => 0x00735e,
            Self::Series(index) => SERIES[index % SERIES.len()],
        }
    }

    pub(crate) fn color(self) -> RGBColor {
        let [_, red, green, blue] = self.hex().to_be_bytes();
        RGBColor(red, green, blue)
    }
}

/// One of the things that a chart sets side by side.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub name: String,
    pub ink: Ink,
    /// A letter that is written beside its marks, so that colour never stands alone.
    pub letter: Option<char>,
}

impl Series {
    pub fn new(name: impl Into<String>, ink: Ink) -> Self {
        Self { name: name.into(), ink, letter: None }
    }

    /// Goes before a value, and is empty without a letter.
    pub(crate) fn prefix(&self) -> String {
        self.letter.map(|letter| format!("{letter}  ")).unwrap_or_default()
    }

    pub(crate) fn label(&self) -> String {
        self.letter.map_or_else(|| self.name.clone(), |letter| format!("{letter}: {}", self.name))
    }
}
