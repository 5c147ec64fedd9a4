//! Users' bytes in the commands that mrjoin prints.

/// `bytes` as one word for any POSIX shell, on one line and in printable characters.
pub fn shell_word(bytes: &[u8]) -> String {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains(char::is_control));
    if let Some(word) = text.and_then(|text| shlex::try_quote(text).ok()) {
        return word.into();
    }
    let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() {
        true => char::from(byte).into(),
        false => format!("\\{byte:03o}"),
    };
    format!("\"$(printf '{}')\"", bytes.iter().map(escape).collect::<String>())
}
