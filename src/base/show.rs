//! Users' bytes and numbers, as they appear in messages.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// `bytes` on one line: control characters and invalid UTF-8 become escapes.
pub fn printable(bytes: &[u8]) -> String {
    let mut shown = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                _ if !character.is_control() => shown.push(character),
                '\0'..='\x7f' => shown.extend((character as u8).escape_ascii().map(char::from)),
                _ => shown.extend(character.escape_unicode()),
            }
        }
        let _ = write!(shown, "{}", chunk.invalid().escape_ascii());
    }
    shown
}

/// [`printable`] for a path.
pub fn printable_path(path: &Path) -> String {
    printable(path.as_os_str().as_bytes())
}

/// The start of `bytes`, printable and in backquotes.
pub fn excerpt(bytes: &[u8]) -> String {
    const LONGEST: usize = 80;
    match bytes.get(..LONGEST) {
        Some(start) if bytes.len() > LONGEST => format!("`{}...`", printable(start)),
        _ => format!("`{}`", printable(bytes)),
    }
}

/// A count and its noun, as in `1 row` and `2 rows`.
pub fn plural(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// A size in binary units, as in `256 MiB` and `1.5 GiB`.
pub fn byte_size(bytes: u64) -> String {
    let units = [("TiB", 1u64 << 40), ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
    match units.into_iter().find(|&(_, size)| bytes >= size) {
        Some((unit, size)) if bytes.is_multiple_of(size) => format!("{} {unit}", bytes / size),
        Some((unit, size)) => format!("{:.1} {unit}", bytes as f64 / size as f64),
        None => plural(bytes, "byte"),
    }
}

/// A count with commas between the thousands, as in `1,234,567`.
pub fn grouped(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), count % 1000),
    }
}
