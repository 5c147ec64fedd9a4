//! From a query to a physical plan, and from that to a Streaming job.
//!
//! A [`Query`] is what the user asked. [`Tables`] are its inputs, listed and sampled. [`choose()`]
//! turns the next joins into a [`Stage`], which is one pass over the left side and has a
//! [`PhysicalPlan`]. An engine runs that on threads, or as the job that [`job()`] makes of it.

mod choose;
mod cost;
mod explain;
mod job;
mod physical;
mod query;
mod sample;
mod table;

pub use choose::{Stage, choose};
pub use explain::{Explanation, PrintedJob, Shell, StageExplanation, TableExplanation, explain};
pub use job::{JobPlaces, job, job_path};
pub use physical::{PhysicalPlan, Strategy};
pub use query::{Destination, PlanOptions, Query};
pub use table::{Step, Table, Tables};
