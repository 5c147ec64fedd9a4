//! Shape records: what each mapper tells every reducer about its side and its options.

use anyhow::{Context, Result, bail, ensure};

use super::wire::{SHAPE, spelled, unspelled};
use crate::base::{Side, excerpt, plural};
use crate::dialect::{Delimiter, Dialect, MAX_FIELDS};
use crate::join::fields::Fields;
use crate::join::options::{JOIN_OPTIONS, sided};
use crate::join::{JoinSpec, Settings};
use crate::schema::Schema;
use crate::source::FileSource;

const FORMAT: &str = "mrjoin-tagged";
const VERSION: &str = "1";
const FAILED: &str = "failed";

/// Options that are each process's own affair.
const PRIVATE: [&str; 5] = ["memory", "threads", "recursive", "bad-rows", "skip-empty-rows"];
/// Options that only the reducer acts on, so that any one step may give them.
const OUTPUT_ONLY: [&str; 5] = ["fill", "glue", "output-delimiter", "no-output-header", "unique"];
const DEFAULTS: [(&str, &str); 6] = [
    ("type", "inner"),
    ("names", "left,right"),
    ("left-key", "1"),
    ("right-key", "1"),
    ("left-skip-rows", "0"),
    ("right-skip-rows", "0"),
];

#[derive(Clone, Debug)]
pub struct Shape {
    pub side: Side,
    pub schema: Schema,
    pub settings: Settings,
    /// The mapper's tagged rows, where one reducer is to get them all.
    pub rows: Option<u64>,
}

fn shared_options() -> impl Iterator<Item = &'static str> {
    let names =
        JOIN_OPTIONS.iter().flat_map(|option| option.sided.map_or(vec![option.name], Vec::from));
    names.filter(|name| !PRIVATE.contains(name))
}

/// The fields of a side that cross the shuffle, ascending.
pub fn shipped_fields(spec: &JoinSpec, side: Side, fields: &Fields) -> Vec<usize> {
    let mut shipped = fields.output.concat();
    if side == Side::Right && spec.kind.keeps_unmatched(Side::Right) {
        shipped.extend(&fields.key);
    }
    shipped.sort_unstable();
    shipped.dedup();
    shipped
}

/// The line by which a mapper in a pipe tells the reducer that it has failed.
pub fn failure_record() -> String {
    let shape = char::from(SHAPE);
    format!("{shape}\t{shape}\t{FORMAT}/{VERSION} {FAILED}\n")
}

impl Shape {
    pub fn encode(&self) -> String {
        let Schema { dialect, width, rest, is_unknown, .. } = self.schema;
        let mut words = vec![format!("{FORMAT}/{VERSION} side={} width={width}", self.side)];
        words.extend(self.rows.map(|rows| format!("rows={rows}")));
        let flags = [("quotes", dialect.quotes), ("rest", rest), ("empty", is_unknown)];
        words.extend(flags.iter().filter(|(_, set)| *set).map(|(name, _)| name.to_string()));
        let mut list = |name: &str, values: &[Vec<u8>]| {
            let letters = values.iter().map(|value| format!("={}", spelled(value).escape_ascii()));
            words.push(name.to_owned() + &letters.collect::<String>());
        };
        list("delimiter", &[dialect.delimiter.to_string().into()]);
        self.schema.names.iter().for_each(|names| list("names", names));
        self.schema.header().into_iter().for_each(|row| list("header", &[row.to_vec()]));
        for name in shared_options().filter(|name| self.settings.has(name)) {
            list(&format!("--{name}"), self.settings.all(name));
        }
        words.join(" ")
    }

    pub fn decode(payload: &[u8]) -> Result<Self> {
        let mut words = str::from_utf8(payload).unwrap_or_default().split(' ');
        match words.next().and_then(|word| word.split_once('/')) {
            Some((FORMAT, VERSION)) => {}
            Some((FORMAT, other)) => bail!(
                "the rows are tagged in version {} of the format, and this reducer reads version \
                 {VERSION}. Use join-tag and join-reduce of one release.",
                excerpt(other.as_bytes())
            ),
            _ => bail!("{} is not a shape record of join-tag", excerpt(payload)),
        }
        ensure!(
            words.clone().next() != Some(FAILED),
            "a join-tag has failed, so rows are missing. Look above for its error."
        );
        Self::from_words(words).context("a shape record is damaged; run join-tag again")
    }

    fn from_words<'a>(words: impl Iterator<Item = &'a str>) -> Option<Self> {
        let schema = Schema::new("", "", Dialect::new(Delimiter::Absent, false), 0);
        let mut shape =
            Self { side: Side::Left, schema, settings: Settings::default(), rows: None };
        let schema = &mut shape.schema;
        for word in words {
            let (name, value) = word.split_once('=').unwrap_or((word, ""));
            let mut values: Vec<_> =
                word.split('=').skip(1).map(|letters| unspelled(letters.as_bytes())).collect();
            match name {
                "side" => {
                    shape.side = Side::BOTH.into_iter().find(|side| side.name() == value)?;
                    (schema.side, schema.origin) = (shape.side.name(), format!("the {value} side"));
                }
                "width" => schema.width = value.parse().ok()?,
                "rows" => shape.rows = Some(value.parse().ok()?),
                "quotes" => schema.dialect.quotes = true,
                "rest" => schema.rest = true,
                "empty" => schema.is_unknown = true,
                "delimiter" => schema.dialect.delimiter = Delimiter::parse(values.first()?).ok()?,
                "names" => schema.names = Some(values),
                "header" => schema.header_row = values.pop(),
                _ => shape.settings.set(name.strip_prefix("--")?, values),
            }
        }
        let fits = schema.names.as_ref().is_none_or(|names| names.len() == schema.width);
        (fits && !schema.side.is_empty() && (1..=MAX_FIELDS).contains(&schema.width))
            .then_some(shape)
    }

    /// Takes in another mapper's record for the same side.
    pub fn absorb(&mut self, mut other: Self) -> Result<()> {
        let side = self.side;
        for name in shared_options().filter(|name| owner(name) != Some(side.other())) {
            agree(
                name,
                (&self.settings, &format!("one {side} mapper")),
                (&other.settings, "another"),
            )?;
        }
        if self.schema.is_unknown {
            std::mem::swap(&mut self.schema, &mut other.schema);
        }
        let (own, theirs) = (&self.schema, &other.schema);
        let describe = |schema: &Schema| {
            let names = schema
                .names
                .as_ref()
                .map_or("no names".into(), |names| excerpt(&names.join(&b',')));
            format!(
                "{} (delimiter: {}; {names})",
                plural(schema.width, "field"),
                schema.dialect.delimiter
            )
        };
        ensure!(
            theirs.is_unknown
                || (own.dialect, own.width, &own.names)
                    == (theirs.dialect, theirs.width, &theirs.names),
            "one {side} mapper read {}, and another {}. A side's files must agree; give \
             --{side}-delimiter and --{side}-columns if they only seem to differ.",
            describe(own),
            describe(theirs)
        );
        self.rows = self.rows.zip(other.rows).map(|(own, theirs)| own.saturating_add(theirs));
        Ok(())
    }
}

/// What a reducer has heard from the mappers of each side.
#[derive(Default)]
pub struct Shapes(pub [Option<Shape>; 2]);

impl Shapes {
    pub fn add(&mut self, shape: Shape) -> Result<()> {
        match &mut self.0[shape.side] {
            Some(known) => known.absorb(shape)?,
            unknown => *unknown = Some(shape),
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    /// Hadoop fails a job if a mapper fails, and starts none for an empty folder. So there, a
    /// side without a shape is empty.
    pub fn of_job(self) -> Result<[Shape; 2]> {
        let one = match self.0 {
            [Some(left), Some(right)] => return Ok([left, right]),
            [left, right] => left
                .or(right)
                .context("rows have come without a shape record; is the mapper join-tag?")?,
        };
        let side = one.side.other();
        let schema = FileSource::open(
            side.name(),
            &[],
            &JoinSpec::new(&one.settings)?.sides[side].table,
            0,
        )?
        .schema;
        let empty = Shape { side, schema, settings: one.settings.clone(), rows: Some(0) };
        Ok(if side == Side::Left { [empty, one] } else { [one, empty] })
    }

    pub fn spec(shapes: &[Shape; 2], reducer: &Settings) -> Result<JoinSpec> {
        JoinSpec::new(&joint_settings(shapes.each_ref().map(|shape| &shape.settings), reducer)?)
    }
}

/// The side whose mappers alone act on an option.
fn owner(name: &str) -> Option<Side> {
    let by_prefix = Side::BOTH.into_iter().find(|&side| name.starts_with(&sided(side, "")));
    // Both sides route by the hot keys of both.
    by_prefix.filter(|_| !name.ends_with("hot-keys")).or((name == "append").then_some(Side::Right))
}

/// An option's values, unless they only state its default.
fn effective<'a>(settings: &'a Settings, name: &str) -> Option<&'a [Vec<u8>]> {
    let is_default = DEFAULTS
        .iter()
        .any(|&(own, value)| own == name && settings.get(name) == Some(value.as_bytes()));
    (settings.has(name) && !is_default).then(|| settings.all(name))
}

fn agree(name: &str, first: (&Settings, &str), second: (&Settings, &str)) -> Result<()> {
    let describe = |(settings, who): (&Settings, &str)| match settings.all(name) {
        _ if !settings.has(name) => format!("{who} has no --{name}"),
        [] => format!("{who} has --{name}"),
        values => format!("{who} has --{name} {}", excerpt(&values.join(&b','))),
    };
    ensure!(
        effective(first.0, name) == effective(second.0, name),
        "the options differ: {}, but {}. Give join-tag and join-reduce the same options.",
        describe(first),
        describe(second)
    );
    Ok(())
}

/// The options of the whole join. The reducer need not repeat the mappers', but no step may
/// contradict another.
fn joint_settings(mappers: [&Settings; 2], reducer: &Settings) -> Result<Settings> {
    let mapper =
        |side: Side| (mappers[side], ["the left's join-tag", "the right's join-tag"][side]);
    let mut joint = Settings::default();
    for name in shared_options() {
        let mut steps = vec![mapper(Side::Left), mapper(Side::Right), (reducer, "join-reduce")];
        if let Some(side) = owner(name) {
            // Plain `--key 4` sets both sides' forms, and is meant for the mapper's own.
            let twin = sided(side.other(), name.split_once('-').map_or("", |(_, plain)| plain));
            let other = mappers[side.other()];
            let is_meant =
                other.has(name) && (!other.has(&twin) || other.all(&twin) != other.all(name));
            steps.swap(0, side as usize);
            if !is_meant {
                steps.remove(1);
            }
        }
        steps.retain(|(settings, who)| {
            settings.has(name) || !(OUTPUT_ONLY.contains(&name) || *who == "join-reduce")
        });
        steps.iter().try_for_each(|&step| agree(name, steps[0], step))?;
        if let Some((settings, _)) = steps.first().filter(|(settings, _)| settings.has(name)) {
            joint.set(name, settings.all(name).to_vec());
        }
    }
    Ok(joint)
}
