//! The order in which Hadoop sorts keys, quirks included.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use anyhow::{Result, bail};

use super::conf::{Conf, class_name};
use super::key_fields::KeyFields;
use crate::base::printable;

const CLASS_SETTING: &str = "mapreduce.job.output.key.comparator.class";

/// A job's sort order for text keys.
#[derive(Clone, Debug)]
pub enum Comparator {
    /// Unsigned bytes, which is Hadoop's default.
    Bytes,
    /// KeyFieldBasedComparator, with at least one `-k` range.
    KeyFieldBased(KeyFields),
}

impl Comparator {
    /// The comparator that `conf` names. Fails on any other Java class.
    pub fn of(conf: &dyn Conf) -> Result<Self> {
        match conf.setting(CLASS_SETTING).as_deref().map(class_name) {
            None | Some("Text$Comparator") => Ok(Self::Bytes),
            Some("KeyFieldBasedComparator") => {
                let fields = KeyFields::of(conf, "mapreduce.partition.keycomparator.options")?;
                Ok(if fields.ranges.is_empty() { Self::Bytes } else { Self::KeyFieldBased(fields) })
            }
            Some(other) => bail!(
                "{CLASS_SETTING}={} is not supported; use KeyFieldBasedComparator",
                printable(other.as_bytes())
            ),
        }
    }

    /// Compares two keys as Hadoop does, with one exception: where both keys lack a field, Hadoop
    /// calls each less than the other, and here they are equal.
    #[inline]
    pub fn compare(&self, a: &[u8], b: &[u8]) -> Ordering {
        let Self::KeyFieldBased(fields) = self else { return a.cmp(b) };
        for range in &fields.ranges {
            let order = match (fields.locate(range, a), fields.locate(range, b)) {
                (None, None) => return Equal,
                (None, _) => Less,
                (_, None) => Greater,
                (Some(x), Some(y)) if range.numeric => {
                    compare_numbers((a[x.start], &a[x]), (b[y.start], &b[y]))
                }
                (Some(x), Some(y)) => a[x].cmp(&b[y]),
            };
            if order != Equal {
                return if range.reverse { order.reverse() } else { order };
            }
        }
        Equal
    }
}

/// Compares two fields under `-n`. Each comes with its first byte, which for an empty field is the
/// separator.
fn compare_numbers((a_first, a): (u8, &[u8]), (b_first, b): (u8, &[u8])) -> Ordering {
    let unsigned = |text: &'_ [u8]| text.len().min(1);
    match (a_first == b'-', b_first == b'-') {
        (true, true) => {
            compare_magnitudes((a_first, &a[unsigned(a)..]), (b_first, &b[unsigned(b)..])).reverse()
        }
        (false, false) => compare_magnitudes((a_first, a), (b_first, b)),
        (true, false) if is_zero(&a[unsigned(a)..]) && is_zero(b) => Equal,
        (false, true) if is_zero(a) && is_zero(&b[unsigned(b)..]) => Equal,
        (true, false) => Less,
        (false, true) => Greater,
    }
}

fn compare_magnitudes((a_first, a): (u8, &[u8]), (b_first, b): (u8, &[u8])) -> Ordering {
    let (a, b) = (after_zeros(a), after_zeros(b));
    let shared = a.iter().zip(b).take_while(|(x, y)| x == y && x.is_ascii_digit()).count();
    let (a, b) = (&a[shared..], &b[shared..]);
    // At the end of a number Hadoop reuses its first byte, which makes 007 less than 7.
    let (a_next, b_next) = (*a.first().unwrap_or(&a_first), *b.first().unwrap_or(&b_first));
    let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if (a_next == b'.' && digits(b) == 0) || (b_next == b'.' && digits(a) == 0) {
        return compare_fractions(a, b);
    }
    digits(a).cmp(&digits(b)).then((a_next as i8).cmp(&(b_next as i8)))
}

fn compare_fractions(a: &[u8], b: &[u8]) -> Ordering {
    match (a, b) {
        ([b'.', ..], [b'.', ..]) => {
            let shared = a.iter().zip(b).take_while(|(x, y)| x == y).count();
            let digit = |byte: &u8| byte.is_ascii_digit().then_some(*byte);
            match (&a[shared..], &b[shared..]) {
                ([x, ..], [y, ..]) => digit(x).cmp(&digit(y)),
                (a, b) => has_value(a).cmp(&has_value(b)),
            }
        }
        ([], [_, fraction @ ..]) => false.cmp(&has_value(fraction)),
        ([_, fraction @ ..], []) | ([b'.', fraction @ ..], _) => has_value(fraction).cmp(&false),
        (_, [b'.', fraction @ ..]) => false.cmp(&has_value(fraction)),
        _ => Equal,
    }
}

fn after_zeros(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| byte == b'0').count()..]
}

/// Whether the leading digits are not all zeros.
fn has_value(text: &[u8]) -> bool {
    after_zeros(text).first().is_some_and(u8::is_ascii_digit)
}

fn is_zero(text: &[u8]) -> bool {
    !has_value(text) && !after_zeros(text).strip_prefix(b".").is_some_and(has_value)
}
