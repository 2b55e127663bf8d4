//! What each release of Claude Code does, as dated rows. A new release that changes something is
//! a new row here.
//!
//! Every row was seen in the requests of the npm build for Linux, in `-p` mode with an API key and
//! no remote feature flags. A row's release was found by bisection, which would miss a change that
//! was undone before the next release that was tried.

use tare_setup::release::{Claim, Dated, Version};
use tare_stream::Basis::{self, Inferred, Observed};

/// The oldest release that was observed.
pub const OLDEST: Version = Version(2, 1, 240);
/// The newest. Its rules apply when the version is not known.
pub const NEWEST: Version = Version(2, 1, 358);

/// How well a claim is known for a release.
pub fn basis<T>(claim: &Dated<T>, version: Version) -> Basis {
    if (OLDEST..=NEWEST).contains(&version) { claim.row(version).2 } else { Inferred }
}

const fn at_first<T>(value: T) -> Claim<T> {
    Claim(OLDEST, value, Observed)
}

const fn from<T>(patch: u32, value: T) -> Claim<T> {
    Claim(Version(2, 1, patch), value, Observed)
}

const fn about<T>(patch: u32, value: T) -> Claim<T> {
    Claim(Version(2, 1, patch), value, Inferred)
}

/// Whether tools are deferred by default when ANTHROPIC_BASE_URL names another host.
pub const DEFERS_BEHIND_GATEWAY: Dated<bool> = Dated(&[at_first(false), from(304, true)]);
/// Whether every Claude 3 model goes without tool search, rather than its Haiku alone.
pub const NO_SEARCH_ON_CLAUDE_3: Dated<bool> = Dated(&[at_first(false), from(295, true)]);
/// Whether `alwaysLoad: false` on a server defers tools that pin themselves.
pub const SERVER_CAN_UNPIN: Dated<bool> = Dated(&[at_first(false), from(287, true)]);
/// Whether a plugin's tool can unpin itself although its server has `alwaysLoad: true`.
pub const PLUGIN_TOOL_CAN_UNPIN: Dated<bool> = Dated(&[at_first(false), about(287, true)]);

/// The length at which a tool's description and a server's instructions are cut, in UTF-16 units.
pub const TEXT_CAP: Dated<usize> = Dated(&[at_first(2048), from(296, 4096)]);
/// Whether CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH moves that length.
pub const TAKES_TEXT_CAP: Dated<bool> = Dated(&[at_first(false), about(280, true)]);
/// Whether a schema with `anyOf`, `oneOf` or `allOf` at its root is flattened, rather than dropped.
pub const FLATTENS_ROOT: Dated<bool> = Dated(&[at_first(false), from(328, true)]);
/// Whether a tool is dropped when the API would refuse its schema.
pub const CHECKS_SCHEMAS: Dated<bool> = Dated(&[at_first(false), from(328, true)]);
/// Whether a tool is dropped when the API would refuse its name as too long.
pub const DROPS_LONG_NAMES: Dated<bool> = Dated(&[at_first(false), about(328, true)]);
/// Whether a malformed tool is dropped alone, rather than with its server's whole list.
pub const FORGIVES_BAD_TOOLS: Dated<bool> = Dated(&[at_first(false), from(349, true)]);
/// Whether a tool that is visible only to an app is dropped.
pub const DROPS_APP_TOOLS: Dated<bool> = Dated(&[at_first(false), from(280, true)]);
/// Whether a server's instructions, and the description of a plugin's agent, lose hidden characters
/// and have their tags escaped.
pub const ESCAPES_INSTRUCTIONS: Dated<bool> = Dated(&[at_first(false), from(339, true)]);

/// Whether front matter that is not YAML is repaired in a file with CRLF line endings too.
pub const REPAIRS_CRLF: Dated<bool> = Dated(&[at_first(false), from(333, true)]);
/// Whether an agent from above a trusted folder gives way to the user's of the same name.
pub const RANKS_AGENTS_BY_TRUST: Dated<bool> = Dated(&[at_first(false), about(358, true)]);
/// Whether agents below a `node_modules` folder are skipped.
pub const SKIPS_NODE_MODULES: Dated<bool> = Dated(&[at_first(false), from(353, true)]);
/// Whether an agent is skipped when its `hooks` are malformed.
pub const CHECKS_AGENT_HOOKS: Dated<bool> = Dated(&[at_first(false), from(257, true)]);
/// Whether a skill's `name` is listed beside its folder's.
pub const LISTS_SKILL_ALIAS: Dated<bool> = Dated(&[at_first(false), from(290, true)]);
/// Whether a skill's description is put on one line and has `<` and `>` escaped.
pub const ESCAPES_SKILLS: Dated<bool> = Dated(&[at_first(false), from(300, true)]);
/// What the built-in skills take of the listing's budget, in characters, before any other skill.
pub const BUILT_IN_SKILL_CHARS: Dated<usize> = Dated(&[
    at_first(4277),
    about(246, 4732),
    about(251, 5316),
    about(286, 6094),
    about(289, 6243),
    about(302, 5773),
    about(314, 5969),
    about(321, 6070),
    about(353, 6317),
]);

/// The built-in skills that have a line feed in their entry, and where. It takes none of the budget.
pub const SKILL_LINE_FEEDS: Dated<&[(&str, usize)]> =
    Dated(&[at_first(&[]), about(353, &[("claude-api", 118), ("claude-api", 831)])]);

/// Whether auto mode quotes the user's rules to the model.
pub const QUOTES_RULES: Dated<bool> = Dated(&[at_first(false), from(353, true)]);

/// Whether CLAUDE_CODE_PLUGIN_DIRS loads plugins.
pub const TAKES_PLUGIN_FOLDERS: Dated<bool> = Dated(&[at_first(false), about(280, true)]);

/// Whether AGENTS.md is loaded where there is no CLAUDE.md.
pub const READS_AGENTS_MD: Dated<bool> = Dated(&[at_first(false), from(281, true)]);
/// Whether a deny rule on Read keeps a project's instruction files from loading.
pub const READ_RULES_HIDE_INSTRUCTIONS: Dated<bool> = Dated(&[at_first(false), about(358, true)]);
/// Whether `@file.md,` imports `file.md`.
pub const IMPORTS_BEFORE_PUNCTUATION: Dated<bool> = Dated(&[at_first(false), from(339, true)]);
/// Whether each line of the auto memory is sent as a quotation. From 2.1.337 to 2.1.341 the note
/// above it had other words than those that we count.
pub const QUOTES_AUTO_MEMORY: Dated<bool> =
    Dated(&[at_first(false), about(337, true), from(345, false), from(348, true)]);
/// Whether the note on an auto memory that is too long says where it was cut.
pub const LOCATES_MEMORY_CUT: Dated<bool> = Dated(&[at_first(false), from(268, true)]);

/// The model that `opus` stands for, which is also the default.
pub const OPUS: Dated<&str> =
    Dated(&[at_first("claude-opus-5"), from(280, "claude-opus-5-5"), from(354, "claude-opus-5-6")]);
pub const SONNET: Dated<&str> = Dated(&[
    at_first("claude-sonnet-5"),
    from(284, "claude-sonnet-5-5"),
    from(354, "claude-sonnet-5-6"),
]);
pub const HAIKU: Dated<&str> =
    Dated(&[at_first("claude-haiku-4-5-20251001"), from(293, "claude-haiku-5-5")]);
pub const FABLE: Dated<&str> = Dated(&[
    at_first("claude-fable-5"),
    from(257, "claude-fable-5-1"),
    from(321, "claude-fable-5-2"),
]);
/// Whether `[1m]` is kept for a model that has that window anyway.
pub const KEEPS_1M_SUFFIX: Dated<bool> = Dated(&[at_first(true), from(283, false)]);
/// Whether such a model keeps its window behind a gateway without the suffix.
pub const WIDE_BEHIND_GATEWAY: Dated<bool> = Dated(&[at_first(false), from(285, true)]);
/// Whether Haiku 5 has the window of a million tokens.
pub const WIDE_HAIKU: Dated<bool> = Dated(&[at_first(false), from(293, true)]);
/// The window that is assumed for a model that the client does not know.
pub const UNKNOWN_MODEL_WINDOW: Dated<u64> = Dated(&[at_first(200_000), from(323, 1_000_000)]);
/// The default auto-compact window of a model that has a million tokens without `[1m]`.
pub const WIDE_COMPACT_WINDOW: Dated<u64> = Dated(&[at_first(1_000_000), from(334, 400_000)]);
/// The same for Sonnet.
pub const SONNET_COMPACT_WINDOW: Dated<u64> =
    Dated(&[at_first(967_000), from(247, 1_000_000), from(334, 400_000)]);
/// Whether CLAUDE_CODE_AUTO_COMPACT_WINDOW understands `k` and `m`.
pub const READS_SIZE_SUFFIX: Dated<bool> = Dated(&[at_first(false), from(304, true)]);
