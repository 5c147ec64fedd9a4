//! Strict readers of job settings, which fail on a value that they cannot use.

use std::str::FromStr;

use anyhow::{Context, Result};

use crate::base::{excerpt, parse_size, printable};
use crate::streaming::Conf;

/// A numeric setting, if it is set. Like Hadoop, this fails on one that it cannot parse.
pub fn number<T: FromStr>(conf: &dyn Conf, name: &str) -> Result<Option<T>> {
    let parse = |text: String| {
        text.trim().parse().ok().with_context(|| {
            format!("{name} is {}, which is no valid number for it", excerpt(text.as_bytes()))
        })
    };
    conf.setting(name).map(parse).transpose()
}

/// A setting in bytes that may have a unit, such as `128m`, if it is set.
pub fn size(conf: &dyn Conf, name: &str) -> Result<Option<u64>> {
    conf.setting(name).map(|text| parse_size(text.as_bytes()).context(name.to_owned())).transpose()
}

/// Finds `class` among `known`, which are relative to `org.apache.hadoop.mapred`. The error names
/// `option` and lists the known classes.
pub fn known_class<'a>(option: &str, class: &str, known: &[&'a str]) -> Result<&'a str> {
    let found =
        known.iter().find(|known| class.strip_prefix("org.apache.hadoop.mapred.") == Some(known));
    found.copied().with_context(|| {
        let class = printable(class.as_bytes());
        format!(
            "{option} {class} is not supported. Known are, in org.apache.hadoop.mapred: {}",
            known.join(", ")
        )
    })
}
