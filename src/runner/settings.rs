//! Strict readers of job settings, which fail on a value that they cannot use.

use std::str::FromStr;

use anyhow::{Context, Result};

use crate::base::{excerpt, parse_size, printable};
use crate::streaming::Conf;

/// A numeric setting. Hadoop fails on one that it cannot read.
pub fn number<T: FromStr>(conf: &dyn Conf, name: &str) -> Result<Option<T>> {
    let parse = |text: String| {
        text.trim().parse().ok().with_context(|| {
            format!("{name} is {}, which is no valid number for it", excerpt(text.as_bytes()))
        })
    };
    conf.setting(name).map(parse).transpose()
}

pub fn size(conf: &dyn Conf, name: &str) -> Result<Option<u64>> {
    conf.setting(name).map(|text| parse_size(text.as_bytes()).context(name.to_owned())).transpose()
}

/// The class that `option` names, if it is one of `known` in Hadoop's `mapred` packages.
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
