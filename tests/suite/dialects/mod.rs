//! Text as Spark, Hive, Postgres and MySQL write it.

mod cases;
mod exports;
mod model;
mod oracle;
