//! A plain writer and reader of each dialect, which share no code with the product.

pub type Cell = Option<String>;
pub type Table = Vec<Vec<Cell>>;

#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub dialect: &'static str,
    pub delimiter: &'static str,
}

impl Format {
    pub fn has_quotes(self) -> bool {
        matches!(self.dialect, "csv" | "spark")
    }

    pub fn options(self, prefix: &str) -> String {
        format!(" --{prefix}dialect {} --{prefix}delimiter '{}'", self.dialect, self.delimiter)
    }

    pub fn write(self, table: &[Vec<Cell>]) -> String {
        let row = |row: &Vec<Cell>| {
            Vec::from_iter(row.iter().map(|cell| self.field(cell))).join(self.delimiter) + "\n"
        };
        table.iter().map(row).collect()
    }

    fn field(self, cell: &Cell) -> String {
        let Some(value) = cell else { return if self.has_quotes() { "" } else { r"\N" }.into() };
        let separates = |character| self.delimiter.contains(character);
        if self.has_quotes() {
            let needs_quotes = ["", r"\N"].contains(&value.as_str())
                || value.contains(|character| separates(character) || "\"\r\n".contains(character));
            return match self.dialect {
                _ if !needs_quotes => value.clone(),
                "csv" => format!("\"{}\"", value.replace('"', "\"\"")),
                _ => format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"")),
            };
        }
        let escape = |character: char| match (self.dialect, character) {
            ("postgres" | "hive", '\n') => r"\n".into(),
            ("postgres" | "hive", '\r') => r"\r".into(),
            ("postgres", '\t') => r"\t".into(),
            _ if separates(character) || "\\\n".contains(character) => format!("\\{character}"),
            _ => character.to_string(),
        };
        value.chars().map(escape).collect()
    }

    pub fn read(self, mut text: &str) -> Table {
        let (mut table, mut row) = (Table::new(), Vec::new());
        while !text.is_empty() {
            row.push(self.take_field(&mut text));
            match text.strip_prefix('\n') {
                Some(rest) => {
                    table.push(std::mem::take(&mut row));
                    text = rest;
                }
                None => text = text.strip_prefix(self.delimiter).unwrap(),
            }
        }
        table
    }

    fn take_field(self, text: &mut &str) -> Cell {
        let next = |text: &mut &str| {
            let character = text.chars().next().unwrap();
            *text = &text[character.len_utf8()..];
            character
        };
        let (start, mut value) = (*text, String::new());
        if self.has_quotes() && text.starts_with('"') {
            next(text);
            loop {
                match next(text) {
                    '"' if !text.starts_with('"') => return Some(value),
                    '"' => value.push(next(text)),
                    '\\' if self.dialect == "spark" => value.push(next(text)),
                    character => value.push(character),
                }
            }
        }
        while !text.starts_with('\n') && !text.starts_with(self.delimiter) {
            value.push(match next(text) {
                '\\' if !self.has_quotes() => match next(text) {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'b' => '\x08',
                    'v' => '\x0b',
                    'f' => '\x0c',
                    '0' => '\0',
                    character => character,
                },
                character => character,
            });
        }
        (start[..start.len() - text.len()] != self.field(&None)).then_some(value)
    }

    /// `table` in order, without what this dialect does not keep apart.
    pub fn comparable(self, mut table: Table) -> Table {
        if self.dialect == "csv" {
            table
                .iter_mut()
                .flatten()
                .for_each(|cell| *cell = Some(cell.take().unwrap_or_default()));
        }
        table.sort();
        table
    }
}
