//! Compressed streams, chosen by a file's name as Hadoop chooses them.

mod decoder;
mod encoder;
mod framed;
mod kind;
mod limit;
mod packer;

pub use encoder::Encoder;
pub use kind::Codec;
pub use limit::MAX_UNPACKED_BYTES;
pub use packer::{Packer, Unpacker};
