//! Hadoop's `-reducer aggregate`, in which a key `TYPE:name` says how its values are combined.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};

use super::collect::Collect;
use crate::base::excerpt;
use crate::streaming::java_string;

/// A string as UTF-16 units, by which Java compares strings.
type JavaString = Vec<u16>;

/// The running result for one key.
enum Aggregator {
    Long(i64, fn(i64, i64) -> i64),
    Double(f64),
    Text(Option<JavaString>, fn(JavaString, JavaString) -> JavaString),
    Unique(BTreeMap<JavaString, i64>),
    Histogram(BTreeMap<JavaString, i64>),
}

impl Aggregator {
    fn new(kind: &str) -> Result<Self> {
        Ok(match kind {
            "LongValueSum" => Self::Long(0, i64::wrapping_add),
            "LongValueMax" => Self::Long(i64::MIN, i64::max),
            "LongValueMin" => Self::Long(i64::MAX, i64::min),
            "DoubleValueSum" => Self::Double(0.0),
            "StringValueMax" => Self::Text(None, Ord::max),
            "StringValueMin" => Self::Text(None, Ord::min),
            "UniqValueCount" => Self::Unique(BTreeMap::new()),
            "ValueHistogram" => Self::Histogram(BTreeMap::new()),
            _ => bail!("it must start with a type and a colon, as LongValueSum:"),
        })
    }

    fn add(&mut self, value: &str) -> Result<()> {
        let units = |text: &str| text.encode_utf16().collect();
        let bad =
            || format!("its value {} is not a number of that type", excerpt(value.as_bytes()));
        match self {
            Self::Long(total, combine) => {
                *total = combine(*total, value.parse().ok().with_context(bad)?)
            }
            Self::Double(total) => *total += parse_double(value).with_context(bad)?,
            Self::Text(best, pick) => {
                *best = best.take().into_iter().chain([units(value)]).reduce(*pick)
            }
            Self::Unique(seen) => drop(seen.insert(units(value), 1)),
            Self::Histogram(counts) => {
                let (item, count) = value.rsplit_once('\t').unwrap_or((value, "1"));
                let total = counts.entry(units(item)).or_default();
                *total = total.wrapping_add(count.parse().ok().with_context(bad)?);
            }
        }
        Ok(())
    }

    /// The output values. A combiner's can be aggregated again; a reducer's is the final result.
    fn values(self, is_combiner: bool) -> Vec<String> {
        let text = |units: &JavaString| String::from_utf16_lossy(units);
        match self {
            Self::Long(total, _) => vec![total.to_string()],
            Self::Double(total) => vec![show_double(total)],
            Self::Text(best, _) => Vec::from_iter(best.as_ref().map(text)),
            Self::Unique(seen) if is_combiner => seen.keys().map(text).collect(),
            Self::Unique(seen) => vec![seen.len().to_string()],
            Self::Histogram(counts) if is_combiner => {
                counts.iter().map(|(item, count)| format!("{}\t{count}", text(item))).collect()
            }
            Self::Histogram(counts) => {
                let mut counts: Vec<_> = counts.into_values().collect();
                counts.sort_unstable();
                let (len, sum) = (counts.len(), counts.iter().copied().fold(0, i64::wrapping_add));
                let mean = sum as f64 / len as f64;
                let deviation =
                    (counts.iter().map(|&count| (count as f64 - mean).powi(2)).sum::<f64>()
                        / len as f64)
                        .sqrt();
                let (least, median, most) = (counts[0], counts[len / 2], counts[len - 1]);
                vec![format!(
                    "{len}\t{least}\t{median}\t{most}\t{}\t{}",
                    show_double(mean),
                    show_double(deviation)
                )]
            }
        }
    }
}

/// Java's `Double.parseDouble`, for decimal numbers.
fn parse_double(text: &str) -> Option<f64> {
    let text = text.trim_matches(|character| character <= ' ');
    let is_named = matches!(text.trim_start_matches(['+', '-']), "NaN" | "Infinity");
    let digits = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    digits
        .parse()
        .ok()
        .filter(|_| is_named || digits.contains(|character: char| character.is_ascii_digit()))
}

/// Java's `Double.toString`.
fn show_double(number: f64) -> String {
    match number.abs() {
        f64::INFINITY => format!("{}Infinity", if number < 0.0 { "-" } else { "" }),
        size if size == 0.0 || size.is_nan() || (1e-3..1e7).contains(&size) => {
            format!("{number:?}")
        }
        _ => match format!("{number:E}") {
            text if text.contains('.') => text,
            text => text.replace('E', ".0E"),
        },
    }
}

/// Aggregates the sorted records that `feed` supplies, and gives each key's result to `collect`.
pub fn run(
    is_combiner: bool,
    feed: impl FnOnce(&mut Collect) -> Result<()>,
    collect: &mut Collect,
) -> Result<()> {
    let mut group: Option<(Vec<u8>, Aggregator)> = None;
    let mut finish = |group: Option<(Vec<u8>, Aggregator)>| {
        let Some((key, total)) = group else { return Ok(()) };
        let text = java_string(&key);
        let name =
            if is_combiner { &key } else { text.split_once(':').unwrap_or_default().1.as_bytes() };
        total.values(is_combiner).iter().try_for_each(|value| collect(name, value.as_bytes()))
    };
    feed(&mut |key, value| {
        let which = || format!("-reducer aggregate cannot take the key {}", excerpt(key));
        let (_, total) = match &mut group {
            Some(current) if current.0 == key => current,
            other => {
                finish(other.take())?;
                let total = Aggregator::new(java_string(key).split_once(':').unwrap_or_default().0)
                    .with_context(which)?;
                other.insert((key.into(), total))
            }
        };
        total.add(&java_string(value)).with_context(which)
    })?;
    finish(group)
}
