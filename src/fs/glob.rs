//! Hadoop's globs: `* ? [] [^] {a,b}`, with a backslash to escape.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::location::Location;
use super::system::Entry;
use crate::base::excerpt;

const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

const MAX_ALTERNATIVES: usize = 100_000;

impl Location {
    /// A glob that matches just this path.
    pub fn as_pattern(&self) -> Self {
        let escaped =
            |character| SPECIAL.contains(&character).then_some('\\').into_iter().chain([character]);
        let pattern: String = self.path().to_string_lossy().chars().flat_map(escaped).collect();
        self.with_path(Path::new(&pattern))
    }
}

/// Whether Hadoop passes over a file of this name.
pub fn is_hidden(name: &[u8]) -> bool {
    matches!(name, [b'_' | b'.', ..])
}

/// The entries that match `pattern` and are not hidden, sorted by path.
///
/// A folder that cannot be read is an error, since it may hold matches.
pub fn expand(pattern: &Location) -> Result<Vec<Entry>> {
    let Some(text) = pattern.path().to_str() else { return Ok(Vec::new()) };
    let mut matches = Vec::new();
    for plain in translate(text)? {
        let root = pattern.with_path(Path::new(if plain.starts_with('/') { "/" } else { "." }));
        let mut found = Vec::from_iter(root.status()?);
        let mut names = plain.split('/').filter(|name| !name.is_empty()).peekable();
        while let Some(name) = names.next() {
            let is_last = names.peek().is_none();
            let glob = glob::Pattern::new(name)
                .with_context(|| format!("{} is not a valid glob", excerpt(text.as_bytes())))?;
            let fits = |own: &[u8]| {
                !(is_last && is_hidden(own)) && glob.matches(&String::from_utf8_lossy(own))
            };
            for folder in std::mem::take(&mut found).iter().filter(|entry| entry.is_folder()) {
                if name.contains(['*', '?', '[']) {
                    found.extend(folder.location.children(fits)?);
                } else if fits(name.as_bytes()) {
                    found.extend(folder.location.join(name).status()?);
                }
            }
        }
        matches.extend(found);
    }
    matches.sort_by(|a, b| a.location.path().cmp(b.location.path()));
    matches.dedup();
    Ok(matches)
}

/// Whether `path` fits `pattern`. With `at_any_depth`, any folders may come before it.
pub fn matches_glob(pattern: &str, at_any_depth: bool, path: &Path) -> bool {
    let options =
        glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    translate(pattern).into_iter().flatten().any(|plain| {
        let plain = if at_any_depth { format!("**/{plain}") } else { plain };
        glob::Pattern::new(&plain).is_ok_and(|plain| plain.matches_path_with(path, options))
    })
}

/// Translates `pattern` into the glob crate's syntax. That has no braces, so the result has one
/// pattern for each combination of alternatives.
fn translate(pattern: &str) -> Result<Vec<String>> {
    // For each open brace: what stands before it, and its finished alternatives.
    let mut open: Vec<(Vec<String>, Vec<String>)> = Vec::new();
    let mut current = vec![String::new()];
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        let mut append = |text: &str| current.iter_mut().for_each(|plain| plain.push_str(text));
        match (character, open.last_mut()) {
            ('\\', _) => {
                append(&glob::Pattern::escape(&characters.next().unwrap_or('\\').to_string()))
            }
            ('[', _) if characters.next_if_eq(&'^').is_some() => append("[!"),
            // In Hadoop, two stars mean the same as one.
            ('*', _) if characters.peek() == Some(&'*') => {}
            ('{', _) => {
                open.push((std::mem::replace(&mut current, vec![String::new()]), Vec::new()))
            }
            (',', Some((_, finished))) => {
                finished.extend(std::mem::replace(&mut current, vec![String::new()]))
            }
            ('}', Some((before, finished))) => {
                finished.append(&mut current);
                ensure!(
                    before.len() * finished.len() <= MAX_ALTERNATIVES,
                    "the braces of {} stand for more than {MAX_ALTERNATIVES} paths",
                    excerpt(pattern.as_bytes())
                );
                let endings = || finished.iter();
                current = before
                    .iter()
                    .flat_map(|start| endings().map(move |end| format!("{start}{end}")))
                    .collect();
                open.pop();
            }
            _ => append(&character.to_string()),
        }
    }
    ensure!(
        open.is_empty(),
        "the glob {} has a brace that is not closed",
        excerpt(pattern.as_bytes())
    );
    Ok(current)
}
