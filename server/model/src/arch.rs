//! GPU architecture ids.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An architecture id exactly as given, such as `gfx90a:xnack-` or `sm_100a`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Arch(String);

#[derive(Debug, thiserror::Error)]
#[error("'{0}' is not an architecture id; write it like gfx942, gfx90a:xnack-, sm_90 or sm_100a")]
pub struct MalformedArch(String);

impl Arch {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id that runs are grouped by: no AMD target features, no NVIDIA `a` or `f` suffix.
    pub fn base(&self) -> &str {
        match self.0.split_once(':') {
            Some((base, _)) => base,
            None if self.0.starts_with("sm_") => self.0.trim_end_matches(['a', 'f']),
            None => &self.0,
        }
    }

    /// From AMD's `gfx_target_version`, whose last two parts are hex digits in the id: 90010 is gfx90a.
    pub fn from_gfx_version(version: u64) -> Option<Self> {
        let (major, minor, step) = (version / 10_000, version / 100 % 100, version % 100);
        (minor < 16 && step < 16).then(|| format!("gfx{major}{minor:x}{step:x}").parse().ok()).flatten()
    }
}

fn is_amd(id: &str) -> bool {
    let mut parts = id.split(':');
    let is_feature = |part: &str| {
        part.strip_suffix(['+', '-'])
            .is_some_and(|name| !name.is_empty() && name.bytes().all(|b| b.is_ascii_lowercase()))
    };
    let is_target = |digits: &str| match digits.as_bytes() {
        [b'6'..=b'9', minor, step] => minor.is_ascii_hexdigit() && step.is_ascii_hexdigit(),
        [b'1'..=b'9', b'0'..=b'9', minor, step] => minor.is_ascii_hexdigit() && step.is_ascii_hexdigit(),
        _ => false,
    };
    parts.next().and_then(|base| base.strip_prefix("gfx")).is_some_and(is_target) && parts.all(is_feature)
}

fn is_nvidia(id: &str) -> bool {
    id.strip_prefix("sm_").is_some_and(|rest| {
        let digits = rest.strip_suffix(['a', 'f']).unwrap_or(rest);
        (2..=3).contains(&digits.len()) && !digits.starts_with('0') && digits.bytes().all(|b| b.is_ascii_digit())
    })
}

impl FromStr for Arch {
    type Err = MalformedArch;

    fn from_str(text: &str) -> Result<Self, MalformedArch> {
        let id = text.trim().to_ascii_lowercase();
        if is_amd(&id) || is_nvidia(&id) { Ok(Self(id)) } else { Err(MalformedArch(text.to_owned())) }
    }
}

impl TryFrom<String> for Arch {
    type Error = MalformedArch;

    fn try_from(text: String) -> Result<Self, MalformedArch> {
        text.parse()
    }
}

impl From<Arch> for String {
    fn from(arch: Arch) -> Self {
        arch.0
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_keep_their_variant_and_group_by_base() {
        for (id, base) in
            [("gfx90a", "gfx90a"), ("gfx90a:sramecc+:xnack-", "gfx90a"), ("sm_100a", "sm_100"), ("sm_100f", "sm_100")]
        {
            let arch: Arch = id.parse().unwrap();
            assert_eq!((arch.as_str(), arch.base()), (id, base));
        }
    }

    #[test]
    fn malformed_ids_are_refused_with_an_example() {
        for id in ["", "MI300X", "gfx", "gfx94", "gfx90a:", "gfx90a:xnack", "sm90", "sm_9", "sm_90aa", "sm_090"] {
            assert!(id.parse::<Arch>().unwrap_err().to_string().contains("gfx942"), "{id}");
        }
    }

    #[test]
    fn target_versions_end_in_hex() {
        assert_eq!(Arch::from_gfx_version(90010).unwrap().as_str(), "gfx90a");
        assert_eq!(Arch::from_gfx_version(110000).unwrap().as_str(), "gfx1100");
        assert_eq!(Arch::from_gfx_version(0), None);
    }
}
