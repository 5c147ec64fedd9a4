//! The reduce-side join: mappers tag rows with their key and side, a sort brings each key's
//! rows together, and reducers join them.

mod reduce;
mod route;
mod shape;
mod tag;
mod wire;

pub use reduce::reduce;
pub use route::Routing;
pub use shape::{Shape, Shapes, failure_record};
pub use tag::{sides_of_split, tag};
pub use wire::{spelled, unspelled};
