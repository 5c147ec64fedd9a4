//! Which right part belongs to a task's left file.

use anyhow::{Context as _, Result, bail, ensure};

use super::feed::Checker;
use super::rule::{ALIKE, Bound, Partitioning, Rule};
use crate::base::{Side, plural, printable};
use crate::codec::Codec;
use crate::fs::{Location, job_files, job_inputs, list};
use crate::join::fields::Fields;
use crate::join::{Batch, BatchDecoder, Context, JoinSpec};
use crate::schema::Schema;
use crate::source::{FileSource, Manifest, open_split};
use crate::streaming::TaskEnv;

/// What a merge has of the whole join.
#[derive(Clone, Debug)]
pub struct Share {
    pub rule: Rule,
    /// Whether a right row that finds no left row here has none anywhere.
    pub has_all_left_rows: bool,
    /// Whether this is the one task that counts the right rows that it reads.
    pub counts_right_rows: bool,
}

impl Share {
    pub const WHOLE: Self =
        Self { rule: Rule::Any, has_all_left_rows: true, counts_right_rows: true };
}

/// Opens stdin and what it is to be merged with.
pub fn open_task(
    spec: &JoinSpec,
    right: &Location,
    stated: Option<Partitioning>,
    context: &Context,
) -> Result<([FileSource; 2], Share)> {
    let tables = spec.sides.each_ref().map(|side| &side.table);
    let rights = list(right, spec.recursive)?.files;
    let is_one_file = matches!(&rights[..], [only] if only.path() == right.path());
    let own = context.task.and_then(|task| Some((task, Location::parse(task.input_file()?))));
    let Some((task, own)) = own.filter(|_| !is_one_file && !rights.is_empty()) else {
        // Every task reads the whole right side, so how the left is divided does not matter.
        let left = open_split(context.task, job_files, tables[0])?;
        let share = Share {
            has_all_left_rows: context.is_alone(),
            counts_right_rows: context.is_first(),
            ..Share::WHOLE
        };
        return Ok((
            [left, FileSource::open(&right.to_string(), &rights, tables[1], context.block_bytes)?],
            share,
        ));
    };

    let parts = Parts::pair([left_parts(task, &own)?, rights])?;
    let number = parts.0[0].iter().position(|part| part.file_name() == own.file_name());
    let number = number
        .with_context(|| format!("the task's file {own} is not among the job's input files"))?;
    let left = open_split(Some(task), |_, _| Ok(parts.0[0].clone()), tables[0])?;
    let right_schema = FileSource::schema_of_side(&parts.0[1], tables[1])?;
    let right =
        FileSource::part(&parts.0[1][number], &right_schema, tables[1], context.block_bytes)?;
    let partitioning = match stated {
        Some(stated) => stated,
        None => {
            let sides = [
                Fields::find(spec, Side::Left, &left.schema)?,
                Fields::find(spec, Side::Right, &right_schema)?,
            ];
            let manifests = [Manifest::beside(&own)?, Manifest::beside(&parts.0[1][number])?];
            Partitioning::of_manifests(
                manifests.each_ref().map(Option::as_ref),
                &sides,
                [parts.0[0].len(); 2],
                spec,
            )?
            .unwrap_or_default()
        }
    };
    let is_first_split = task.split_start() == 0;
    let share = Share {
        rule: parts.rule(
            number,
            partitioning,
            !is_first_split,
            [&left.schema, &right_schema],
            spec,
            context,
        )?,
        has_all_left_rows: is_first_split && task.mappers() <= parts.0[0].len(),
        counts_right_rows: is_first_split,
    };
    Ok(([left, right], share))
}

fn left_parts(task: TaskEnv, own: &Location) -> Result<Vec<Location>> {
    match own.path().parent() {
        Some(folder) if job_inputs(task).is_empty() => {
            Ok(list(&own.with_path(folder), false)?.files)
        }
        _ => job_files(task, own),
    }
}

/// Both sides' parts, so that those at one position are a pair.
pub struct Parts(pub [Vec<Location>; 2]);

/// A part's name without what differs between the jobs that write parts.
fn plain_name(part: &Location) -> String {
    let suffix = Codec::of_file(part.file_name()).map_or(0, |codec| codec.suffix().len());
    let name = printable(&part.file_name()[..part.file_name().len() - suffix]);
    name.replacen("part-r-", "part-", 1).replacen("part-m-", "part-", 1)
}

impl Parts {
    pub fn pair(mut sides: [Vec<Location>; 2]) -> Result<Self> {
        let [left, right] = sides.each_ref().map(Vec::len);
        ensure!(
            left == right,
            "the left side has {} and the right side {right}. {ALIKE}",
            plural(left, "part")
        );
        sides.iter_mut().for_each(|parts| parts.sort_by_cached_key(plain_name));
        for (left, right) in sides[0].iter().zip(&sides[1]) {
            ensure!(
                plain_name(left) == plain_name(right),
                "parts pair by name, but {left} stands where the right side has {right}. {ALIKE}"
            );
        }
        if let Some(twins) =
            sides[0].windows(2).find(|pair| plain_name(&pair[0]) == plain_name(&pair[1]))
        {
            bail!(
                "parts pair by name, and {} has the name of {}. Join one folder at a time.",
                twins[0],
                twins[1]
            );
        }
        Ok(Self(sides))
    }

    /// The rule for pair `number`. A task that `misses_start` of its left part must look it up.
    pub fn rule(
        &self,
        number: usize,
        partitioning: Partitioning,
        misses_start: bool,
        schemas: [&Schema; 2],
        spec: &JoinSpec,
        context: &Context,
    ) -> Result<Rule> {
        let count = self.0[0].len();
        let start_of = |number: usize| -> Result<Bound> {
            let starts = Side::BOTH
                .map(|side| first_key(&self.0[side][number], side, schemas[side], spec, context));
            Ok(starts.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().min())
        };
        Ok(match partitioning {
            Partitioning::Ranges => Rule::Between {
                least: if misses_start && number > 0 { start_of(number)? } else { None },
                next: (number + 1..count)
                    .find_map(|later| start_of(later).transpose())
                    .transpose()?,
            },
            by => by.rule(number, count, schemas[0]),
        })
    }
}

fn first_key(
    part: &Location,
    side: Side,
    schema: &Schema,
    spec: &JoinSpec,
    context: &Context,
) -> Result<Bound> {
    let source = FileSource::part(part, schema, &spec.sides[side].table, context.block_bytes)?;
    let decoder = BatchDecoder::of_keys(spec, side, schema, context)?;
    let (mut checker, mut batch) = (Checker::new(source, &decoder, &Rule::Any), Batch::default());
    while checker.next(&mut batch)?.is_some() {
        if let Some(key) = batch.keys().iter().find(|key| !key.is_empty()) {
            return Ok(Some((key.bytes().to_vec(), part.to_string())));
        }
    }
    Ok(None)
}
