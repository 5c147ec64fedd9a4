//! The reduce-side join: mappers tag rows with their key and side, a sort brings each key's
//! rows together, and reducers join them.

mod record;
mod reduce;
mod route;
mod tag;
mod wire;

pub use record::{JoinOf, Mappers, SchemaRecord, failure_record};
pub use reduce::reduce;
pub use route::Routing;
pub use tag::{Mapper, tag};
