//! File formats, from bytes to rows or records and back.

pub mod seqfile;
pub mod text;
