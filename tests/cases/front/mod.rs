//! The `context-tare` program.

mod advice;
mod against;
mod apply;
mod blind_spots;
mod changes;
mod command_line;
mod first_screen;
mod heavy;
pub mod page;
mod plan;
mod signals;
mod two_sides;
