//! Whether the user trusts the project, for the clients that ask.

use tare_stream::Warning;

use super::settings::Layer;
use crate::Context;

/// What a client that asks for trust has on record about the project.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Trust {
    /// The user trusts it, in the client or with `--trust`.
    Given,
    /// The user said no, so the client ignores its settings.
    Refused,
    /// The client would ask first.
    #[default]
    Undecided,
}

impl Trust {
    /// From the client's record, which `--trust` overrides.
    pub fn new(cx: &Context, recorded: Option<bool>) -> Self {
        match recorded {
            _ if cx.trust => Self::Given,
            Some(true) => Self::Given,
            Some(false) => Self::Refused,
            None => Self::Undecided,
        }
    }

    /// Says that these files of the project are left out. Until the user decides, that is a floor.
    pub fn warn_of(self, cx: &Context, ignored: &[Layer]) {
        let message = format!(
            "{} ignores this file unless the folder is trusted; pass --trust to count it",
            cx.client.title()
        );
        cx.warn_all(ignored.iter().map(|layer| Warning {
            floor: self == Self::Undecided,
            ..cx.file_warning(&layer.file.path, &message)
        }));
    }
}
