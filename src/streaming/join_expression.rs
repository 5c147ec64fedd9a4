//! `mapreduce.join.expr`, which tells CompositeInputFormat what to merge.

use anyhow::{Context, Result};

use super::conf::Conf;
use crate::base::excerpt;

/// How CompositeInputFormat combines the tables' records for one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinOperation {
    /// Tuples for the keys that every table has.
    Inner,
    /// Tuples for all keys, with empty places for the tables that lack the key.
    Outer,
    /// Only the values of the rightmost table that has the key.
    Override,
}

/// One operation over a list of tables. Nested expressions are not supported.
#[derive(Clone, Debug)]
pub struct JoinExpression {
    /// The operation that encloses the tables.
    pub operation: JoinOperation,
    /// The tables' paths. Each is read with KeyValueTextInputFormat.
    pub paths: Vec<String>,
}

impl JoinExpression {
    /// Parses the expression in `conf`. Fails if it is missing or not supported.
    pub fn of(conf: &dyn Conf) -> Result<Self> {
        let text = conf.setting("mapreduce.join.expr").unwrap_or_default();
        Self::parse(&text).with_context(|| {
            format!(
                "mapreduce.join.expr is {}, but only inner, outer or override of tables is supported, \
                 each written tbl(org.apache.hadoop.mapred.KeyValueTextInputFormat,\"PATH\")",
                excerpt(text.as_bytes())
            )
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let pieces: Vec<_> = text.split('"').collect();
        let paths: Vec<String> =
            pieces.iter().skip(1).step_by(2).map(|&path| path.into()).collect();
        let skeleton: String =
            pieces.iter().step_by(2).flat_map(|piece| piece.split_whitespace()).collect();
        let (operation, tables) = skeleton.strip_suffix(')')?.split_once('(')?;
        let operation = match operation {
            "inner" => JoinOperation::Inner,
            "outer" => JoinOperation::Outer,
            "override" => JoinOperation::Override,
            _ => return None,
        };
        let expected =
            vec!["tbl(org.apache.hadoop.mapred.KeyValueTextInputFormat,)"; paths.len()].join(",");
        (!paths.is_empty() && tables == expected).then_some(Self { operation, paths })
    }
}
