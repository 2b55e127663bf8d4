//! The stream that passes between the filters. `man/context-tare-stream.5` specifies the format.
//!
//! An [`Input`] is cut into JSON [`Values`]. A [`Reader`] turns each into a [`Record`], which keeps
//! every field as it was written, and checks that no stage was cut short. A filter looks at a
//! record through a typed view such as [`Item`], and passes it on through a [`Writer`].
//!
//! Beside these, [`json`] reads JSON as people save it, [`js`] writes it as JavaScript does, and
//! [`text`] decodes and measures strings.

pub mod amount;
mod clients;
mod evidence;
mod framing;
pub mod js;
pub mod json;
mod kinds;
mod read;
mod record;
mod stdin;
pub mod text;
mod unit;
mod values;
mod write;

pub use amount::Range;
pub use clients::{KnownClient, known_client};
pub use evidence::Evidence;
pub use framing::FORMAT;
pub use kinds::*;
pub use read::{Input, Reader};
pub use record::{Place, Record};
pub use stdin::Stdin;
pub use unit::Unit;
pub use values::Values;
pub use write::Writer;
