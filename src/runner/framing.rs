//! How records look on a command's stdin and stdout.

use std::io::Read;

use anyhow::{Result, bail, ensure};
use memchr::memmem::Finder;

use super::collect::Collect;
use super::settings::number;
use crate::format::seqfile::{Kinds, Writable};
use crate::streaming::{Conf, Lines, MAX_LINE_BYTES, java_string};

/// One of Streaming's `-io` encodings: text, keyonlytext, rawbytes or typedbytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Protocol {
    Text,
    KeyOnly,
    Raw,
    Typed,
}

impl Protocol {
    fn of(conf: &dyn Conf, setting: &str) -> Self {
        match conf.setting(setting).unwrap_or_default().to_ascii_lowercase().as_str() {
            "keyonlytext" => Self::KeyOnly,
            "rawbytes" => Self::Raw,
            "typedbytes" => Self::Typed,
            _ => Self::Text,
        }
    }
}

/// The encodings and separators of one command's stdin and stdout.
#[derive(Clone, Debug)]
pub struct Framing {
    input: Protocol,
    input_kinds: Kinds,
    ignores_key: bool,
    input_separator: Vec<u8>,
    output: Protocol,
    output_separator: Vec<u8>,
    key_fields: usize,
}

impl Framing {
    /// The framing of a mapper, or else of a reducer or combiner, that gets records of
    /// `input_kinds`. With `keys_are_offsets`, a mapper by default gets only the values.
    pub fn new(
        conf: &dyn Conf,
        is_mapper: bool,
        input_kinds: Kinds,
        keys_are_offsets: bool,
    ) -> Result<Self> {
        let step = if is_mapper { "map" } else { "reduce" };
        let separator = |end: &str| {
            let name = format!("stream.{step}.{end}.field.separator");
            let separator = conf.setting(&name).unwrap_or("\t".into());
            ensure!(end == "input" || !separator.is_empty(), "{name} is empty");
            Ok(separator.into_bytes())
        };
        let input = Protocol::of(conf, &format!("stream.{step}.input"));
        ensure!(
            input != Protocol::Typed || !input_kinds.contains(&Writable::Null),
            "stream.{step}.input=typedbytes is not supported for records without a value"
        );
        Ok(Self {
            input,
            input_kinds,
            ignores_key: is_mapper
                && conf.flag("stream.map.input.ignoreKey").unwrap_or(keys_are_offsets),
            input_separator: separator("input")?,
            output: Protocol::of(conf, &format!("stream.{step}.output")),
            output_separator: separator("output")?,
            key_fields: number(conf, &format!("stream.num.{step}.output.key.fields"))?
                .unwrap_or(1)
                .max(1),
        })
    }

    /// The classes of what a command writes. `step` is `map` or `reduce`.
    pub fn kinds_of(conf: &dyn Conf, step: &str) -> Kinds {
        match Protocol::of(conf, &format!("stream.{step}.output")) {
            Protocol::Text => [Writable::Text; 2],
            Protocol::KeyOnly => [Writable::Text, Writable::Null],
            Protocol::Raw => [Writable::Bytes; 2],
            Protocol::Typed => [Writable::Typed; 2],
        }
    }

    /// Appends a record for the command's stdin.
    #[inline]
    pub fn write(&self, key: &[u8], value: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let [key_kind, value_kind] = self.input_kinds;
        match self.input {
            Protocol::Text => {
                if !self.ignores_key {
                    key_kind.display_raw(key, out)?;
                    out.extend_from_slice(&self.input_separator);
                }
                value_kind.display_raw(value, out)?;
                out.push(b'\n');
            }
            Protocol::KeyOnly => {
                key_kind.display_raw(key, out)?;
                out.push(b'\n');
            }
            Protocol::Raw => [(key_kind, key), (value_kind, value)]
                .into_iter()
                .for_each(|(kind, content)| write_raw(kind, content, out)),
            Protocol::Typed => [(key_kind, key), (value_kind, value)]
                .into_iter()
                .try_for_each(|(kind, content)| write_typed(kind, content, out))?,
        }
        Ok(())
    }

    /// Parses the command's stdout to its end, and gives each record to `collect`.
    pub fn read(&self, stdout: impl Read, collect: &mut Collect) -> Result<()> {
        let mut stream = Lines::new(stdout, None);
        let separator = Finder::new(&self.output_separator);
        match self.output {
            Protocol::Text => {
                while let Some((line, _)) = stream.next_line()? {
                    // Hadoop resumes its search behind a whole separator.
                    match separator.find_iter(line).nth(self.key_fields - 1) {
                        Some(at) => collect(&line[..at], &line[at + separator.needle().len()..])?,
                        None => collect(line, b"")?,
                    }
                }
            }
            Protocol::KeyOnly => {
                while let Some((line, _)) = stream.next_line()? {
                    collect(line, b"")?;
                }
            }
            Protocol::Raw | Protocol::Typed => {
                let is_raw = self.output == Protocol::Raw;
                while !stream.peek(1)?.is_empty() {
                    let end_of = |stream: &mut _, at| {
                        if is_raw { sized_end(stream, at) } else { typed_end(stream, at, 0) }
                    };
                    let key_end = end_of(&mut stream, 0)?;
                    let value_end = end_of(&mut stream, key_end)?;
                    let (key, value) = stream.take(value_end).split_at(key_end);
                    let prefix = if is_raw { 4 } else { 0 };
                    collect(&key[prefix..], &value[prefix..])?;
                }
            }
        }
        Ok(())
    }
}

fn write_raw(kind: Writable, content: &[u8], out: &mut Vec<u8>) {
    if !matches!(kind, Writable::Bytes | Writable::Typed) {
        out.extend((kind.serialised_len(content) as u32).to_be_bytes());
    }
    kind.serialise(content, out);
}

fn write_typed(kind: Writable, content: &[u8], out: &mut Vec<u8>) -> Result<()> {
    match kind {
        Writable::Typed => out.extend(content),
        Writable::Text => {
            out.push(7);
            Writable::Bytes.serialise(java_string(content).as_bytes(), out);
        }
        Writable::Bytes | Writable::Int | Writable::VInt | Writable::Long | Writable::VLong => {
            let (code, fixed) = match kind {
                Writable::Bytes => (0, kind),
                Writable::Int | Writable::VInt => (3, Writable::Int),
                _ => (4, Writable::Long),
            };
            out.push(code);
            fixed.serialise(content, out);
        }
        _ => bail!("typedbytes input is not supported for {}", kind.name()),
    }
    Ok(())
}

/// Buffers the stream up to offset `end`, and returns `end`. Fails if the stream is shorter.
fn require_bytes(stream: &mut Lines<impl Read>, end: usize) -> Result<usize> {
    ensure!(
        end <= MAX_LINE_BYTES && stream.peek(end)?.len() == end,
        "the command's output ends inside a record or has a length past the limit; does it write the rawbytes or typedbytes that the job expects?"
    );
    Ok(end)
}

fn count_at(stream: &mut Lines<impl Read>, at: usize) -> Result<usize> {
    require_bytes(stream, at + 4)?;
    Ok(u32::from_be_bytes(stream.peek(at + 4)?[at..].try_into()?) as usize)
}

/// The end of the bytes whose 32-bit length is at `at`.
fn sized_end(stream: &mut Lines<impl Read>, at: usize) -> Result<usize> {
    let len = count_at(stream, at)?;
    require_bytes(stream, at + 4 + len)
}

/// The end of the typed-bytes object at `at`.
fn typed_end(stream: &mut Lines<impl Read>, at: usize, depth: usize) -> Result<usize> {
    const MAX_DEPTH: usize = 200;
    const LIST_END: u8 = 255;
    let mut end = require_bytes(stream, at + 1)?;
    ensure!(depth < MAX_DEPTH, "typedbytes: objects are nested more than {MAX_DEPTH} deep");
    match stream.peek(end)?[at] {
        0 | 7 | 50..=200 => sized_end(stream, end),
        1 | 2 => require_bytes(stream, end + 1),
        3 | 5 => require_bytes(stream, end + 4),
        4 | 6 => require_bytes(stream, end + 8),
        code @ (8 | 10) => {
            let items = count_at(stream, end)? * if code == 10 { 2 } else { 1 };
            (0..items).try_fold(end + 4, |at, _| typed_end(stream, at, depth + 1))
        }
        9 => {
            while stream.peek(end + 1)?.get(end) != Some(&LIST_END) {
                end = typed_end(stream, end, depth + 1)?;
            }
            Ok(end + 1)
        }
        code => bail!("typedbytes: the command wrote the unknown type code {code}"),
    }
}
