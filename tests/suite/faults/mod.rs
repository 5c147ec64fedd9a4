//! Ways to lose data, to be wrong in silence or to hang, each tried wherever it could occur.

mod chains;
mod inputs;
mod jobs;
mod memory;
mod messages;
mod options;
mod outputs;
mod parts;
pub mod runs;
mod signals;
mod wide;
