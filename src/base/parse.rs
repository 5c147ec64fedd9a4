//! Counts, sizes and escapes, as users write them in options.

use anyhow::{Context, Result};

/// Parses a decimal integer from `least` to `most`, both included.
pub fn parse_count(text: &[u8], least: usize, most: usize) -> Result<usize> {
    let count = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
    count
        .filter(|count| (least..=most).contains(count))
        .with_context(|| format!("give a number from {least} to {most}"))
}

/// Parses a size such as `64k` or `1.5GiB` into bytes. Units are powers of 1024, as in Hadoop.
pub fn parse_size(text: &[u8]) -> Result<u64> {
    let text = String::from_utf8_lossy(text).to_ascii_lowercase();
    let (number, unit) =
        text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let unit = unit.trim_end_matches("ib").trim_end_matches('b');
    let power = ["", "k", "m", "g", "t"].iter().position(|&known| known == unit);
    let bytes = number
        .trim()
        .parse::<f64>()
        .ok()
        .zip(power)
        .map(|(number, power)| number * 1024f64.powi(power as i32));
    Ok(bytes.filter(|bytes| *bytes >= 1.0).context("give a size such as 64k, 512m or 2g")? as u64)
}

/// Replaces each `%XX` with its byte. Fails on any other `%`.
pub fn percent_decoded(text: &[u8]) -> Result<Vec<u8>> {
    let mut pieces = text.split(|&byte| byte == b'%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let byte = piece
            .get(..2)
            .and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
        bytes.push(byte.context("write a % as %25")?);
        bytes.extend(&piece[2..]);
    }
    Ok(bytes)
}
