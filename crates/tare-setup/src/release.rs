//! Releases of a client: their numbers, and what is claimed of each.

use tare_stream::Basis;

use crate::Context;

/// A release number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// From the first three numbers of a text.
    pub fn parse(text: &str) -> Option<Self> {
        let [major, minor, patch, ..] = numbers(text)[..] else { return None };
        Some(Self(major, minor, patch))
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// One claim: from this release on, the value is this. It is `Inferred` where the value, or the
/// release in which it began, is only approximate.
pub struct Claim<T>(pub Version, pub T, pub Basis);

/// The history of one claim about a client, oldest first.
pub struct Dated<T: 'static>(pub &'static [Claim<T>]);

impl<T> Dated<T> {
    /// The newest row that is not newer than `version`, or else the oldest.
    pub fn row(&self, version: Version) -> &'static Claim<T> {
        self.0.iter().rfind(|row| row.0 <= version).unwrap_or(&self.0[0])
    }

    /// The value in a release.
    pub fn at(&self, version: Version) -> &'static T {
        &self.row(version).1
    }

    /// The row for the context's release; the newest if that is not known.
    fn row_for(&self, cx: &Context) -> &'static Claim<T> {
        self.row(cx.version.as_deref().and_then(Version::parse).unwrap_or(Version(u32::MAX, 0, 0)))
    }

    /// The value in the context's release.
    pub fn here(&self, cx: &Context) -> &'static T {
        &self.row_for(cx).1
    }

    /// For a table with a row for each release that was observed: the row's basis if it is of this
    /// very release. For another it is `inferred`, and a warning says so.
    pub fn basis_here(&self, cx: &Context) -> Basis {
        let Claim(observed, _, basis) = self.row_for(cx);
        let Some(version) = cx.version.as_ref().filter(|it| **it != observed.to_string()) else {
            return *basis;
        };
        cx.remark(format!(
            "{} {version} was not observed, so the rules of {observed} are used",
            cx.client.title
        ));
        Basis::Inferred
    }
}

/// The leading numbers of a version.
pub fn numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-', '+', ' ']).map_while(|part| part.parse().ok()).collect()
}
