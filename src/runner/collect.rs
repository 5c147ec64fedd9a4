//! The callback through which records pass from one stage of a task to the next.

use anyhow::Result;

/// Takes a key and a value, as the contents of their Writables. It is Hadoop's OutputCollector.
pub type Collect<'a> = dyn FnMut(&[u8], &[u8]) -> Result<()> + Send + 'a;
