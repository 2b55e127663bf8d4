//! How strictly a client reads its configuration files.

/// What a client does with something that people write and a strict reader refuses.
#[derive(Clone, Copy, PartialEq)]
pub enum Stance {
    /// It is known to take it.
    Accepts,
    /// It is said to refuse it, or nothing is known: we measure, and warn.
    MayRefuse,
    /// It was seen to refuse it: so do we.
    Refuses,
}

/// A client's stance on each such thing.
#[derive(Clone, Copy)]
pub struct Syntax {
    /// Whether its files are TOML rather than JSON.
    pub toml: bool,
    /// A UTF-8 mark at the start.
    pub byte_order_mark: Stance,
    /// A file saved as UTF-16.
    pub utf16: Stance,
    /// Comments in JSON.
    pub comments: Stance,
    /// A comma before a closing bracket.
    pub trailing_commas: Stance,
    /// A number or a boolean where a string belongs, as in `env`.
    pub numbers: Stance,
}

impl Syntax {
    /// JSON, and nothing known beyond that.
    pub const JSON: Self = Self {
        toml: false,
        byte_order_mark: Stance::MayRefuse,
        utf16: Stance::MayRefuse,
        comments: Stance::MayRefuse,
        trailing_commas: Stance::MayRefuse,
        numbers: Stance::MayRefuse,
    };

    /// JSON, of a client that was seen to refuse all else.
    pub const STRICT_JSON: Self = Self {
        toml: false,
        byte_order_mark: Stance::Refuses,
        utf16: Stance::Refuses,
        comments: Stance::Refuses,
        trailing_commas: Stance::Refuses,
        numbers: Stance::Refuses,
    };

    /// JSON with comments, trailing commas and a byte order mark, of a client that refuses all else.
    pub const STRICT_JSONC: Self = Self {
        byte_order_mark: Stance::Accepts,
        utf16: Stance::Refuses,
        numbers: Stance::Refuses,
        ..Self::JSONC
    };

    /// TOML, and nothing known beyond that.
    pub const TOML: Self = Self { toml: true, ..Self::JSONC };

    /// JSON with comments and trailing commas.
    pub const JSONC: Self =
        Self { comments: Stance::Accepts, trailing_commas: Stance::Accepts, ..Self::JSON };
}
