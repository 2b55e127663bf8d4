//! What the five filters share: the records of the stream, reading and writing them, the flag
//! table and the exit codes. `man/context-tare-stream.5` specifies the format.

pub mod exit;
pub mod files;
pub mod flags;
mod framing;
#[cfg(feature = "jq")]
pub mod jq;
pub mod js;
pub mod json;
mod kinds;
pub mod os;
mod read;
mod record;
pub mod text;
mod unit;
mod values;
mod write;

pub use exit::Exit;
pub use framing::FORMAT;
pub use kinds::*;
pub use read::{Input, Reader};
pub use record::{Place, Record};
pub use unit::Unit;
pub use values::Values;
pub use write::Writer;
