//! What Claude Code lists of the user's: agents, skills, instruction files and output styles.

pub mod agents;
pub mod auto_memory;
pub mod main_agent;
pub mod memory;
pub mod page;
pub mod read_rules;
pub mod skill_files;
pub mod skill_listing;
pub mod styles;
pub mod subagent;
pub mod unmeasured;
pub mod workflows;
