//! Hadoop's globs: `* ? [] [^] {a,b}`, with a backslash to escape.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::excerpt;

const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

const MAX_ALTERNATIVES: usize = 100_000;

pub fn escape(path: &str) -> String {
    let escaped =
        |character| SPECIAL.contains(&character).then_some('\\').into_iter().chain([character]);
    path.chars().flat_map(escaped).collect()
}

/// The local paths that match `pattern`, sorted.
pub fn expand(pattern: &str) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for plain in translate(pattern)? {
        let matches = glob::glob(&plain)
            .with_context(|| format!("{} is not a valid glob", excerpt(pattern.as_bytes())))?;
        paths.extend(matches.collect::<Result<Vec<_>, _>>()?);
    }
    paths.sort();
    paths.dedup();
    Ok(paths)
}

/// Whether `path` fits `pattern`. With `at_any_depth`, any folders may come before it.
pub fn matches(pattern: &str, at_any_depth: bool, path: &Path) -> bool {
    let options =
        glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    translate(pattern).into_iter().flatten().any(|plain| {
        let plain = if at_any_depth { format!("**/{plain}") } else { plain };
        glob::Pattern::new(&plain).is_ok_and(|plain| plain.matches_path_with(path, options))
    })
}

/// `pattern` in the glob crate's syntax, which has no braces: one for each choice among them.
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
            // Two stars are no more than one in Hadoop.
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
