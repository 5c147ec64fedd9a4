//! Hadoop's file systems, reached through Hadoop's own client.

mod session;
mod system;

pub use session::{ClientError, client_options, is_available};
pub use system::HadoopFs;
