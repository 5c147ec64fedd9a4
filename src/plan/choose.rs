//! What each strategy would cost, and which to take.

use anyhow::{Result, bail};

use super::input::Input;
use super::sample::Sample;
use super::{Join, PlanOptions, Strategy};
use crate::base::{Side, byte_size};
use crate::join::fields::Fields;
use crate::join::{BatchDecoder, Context, JoinSpec, Usage};
use crate::schema::Schema;
use crate::strategy::merge::{Partitioning, Parts};
use crate::strategy::partitioned::{Bloom, PartitionPlan, Routes};
use crate::strategy::{build_left, chain, lookup};
use crate::streaming::resources;

/// A mapper passes this in about the time that it takes to start one.
pub const SPLIT_BYTES: u64 = 256 << 20;
const REDUCER_BYTES: u64 = 1 << 30;
/// What a table takes for each row, beside its key and fields.
const ROW_OVERHEAD: f64 = 32.0;
/// Up to this size a table is as quick as a merge.
const SMALL_TABLE: u64 = 32 << 20;
/// Beyond this size, building one table on one thread loses to building many small ones.
const LARGE_TABLE: u64 = 256 << 20;
const STREAMING_MEMORY: u64 = 32 << 20;
/// The client reads the right side once to make a Bloom filter.
const MOST_FILTERED_BYTES: u64 = 8 << 30;
const MOST_HOT_KEYS: usize = 100;

#[derive(Clone, Debug)]
pub struct Cost {
    pub strategy: Strategy,
    /// Why it cannot be used.
    pub obstacle: Option<String>,
    pub memory: u64,
    /// What the distributed cache copies to the nodes.
    pub cache_bytes: u64,
    /// What tasks fetch or shuffle over the network.
    pub moved_bytes: u64,
}

pub struct Stage {
    pub strategy: Strategy,
    pub reason: String,
    pub costs: [Cost; 4],
    /// How many joins of the chain it does.
    pub joins: usize,
    /// For a replicated join.
    pub held: Side,
    /// For a merge.
    pub partitioning: Partitioning,
    /// For a reduce-side join.
    pub division: PartitionPlan,
    pub match_rate: Option<f64>,
    pub mappers: u64,
    /// Of a task, or locally of the process.
    pub budget: u64,
    pub output: Schema,
    /// With its newline, if the output has names.
    pub header: Option<Vec<u8>>,
}

fn table_bytes(sample: &Sample) -> u64 {
    (sample.rows as f64 * (sample.key_bytes + sample.field_bytes + ROW_OVERHEAD)) as u64
}

/// The first stage of joining `left` with `joins`. With `is_cautious`, it relies on no estimate.
pub fn choose(
    left: &Input,
    joins: &[Join],
    options: &PlanOptions,
    is_cautious: bool,
    context: &Context,
) -> Result<Stage> {
    let Join { spec, right, .. } = &joins[0];
    let is_sorted = joins.len() == 1 && spec.sorted;
    let (sides, emitter) = BatchDecoder::plan(spec, [&left.schema, &right.schema], context)?;
    let budget = joins.iter().find_map(|join| join.spec.memory).unwrap_or(if options.on_hadoop {
        resources::default_task_memory()
    } else {
        context.memory
    });
    let mappers = |input: &Input| {
        options.tasks.unwrap_or(
            input.sample.bytes.div_ceil(SPLIT_BYTES).max(input.listing.files.len() as u64).max(1),
        )
    };
    let copies = |input: &Input, streamed: &Input| {
        input.listing.bytes().max(u64::from(input.is_stream) * input.sample.bytes)
            * options.nodes.min(mappers(streamed))
    };
    let match_rate = left.sample.match_rate(&right.sample);
    let division = divide(left, right, spec, match_rate, is_sorted, options);

    let can_swap = !spec.unique
        && !left.is_stream
        && !right.is_records
        && (!options.on_hadoop || build_left::is_splittable(spec.kind));
    let right_table = table_bytes(&right.sample);
    let prefers_left =
        right_table > SMALL_TABLE.min(budget) && table_bytes(&left.sample) < right_table / 2;
    let held = if can_swap
        && (prefers_left
            || table_obstacle(spec, right, budget, options).is_some()
                && table_bytes(&left.sample) <= budget)
    {
        Side::Left
    } else {
        Side::Right
    };
    let (held_input, streamed) = [(left, right), (right, left)][held];
    let table = table_bytes(&held_input.sample);
    let merging = merge_partitioning([left, right], &sides, spec, options);
    let kept_left = if division.bloom_keys.is_some() { match_rate.unwrap_or(1.0) } else { 1.0 };
    let shuffled = |sample: &Sample| sample.rows as f64 * (sample.field_bytes + 1.0);
    let unless_sorted = |obstacle: Option<String>| {
        obstacle.or(is_sorted.then(|| "it does not sort, as --sorted asks".into()))
    };
    let costs = [
        Cost {
            strategy: Strategy::Replicated,
            obstacle: unless_sorted(if held == Side::Left {
                over_budget(table, budget)
            } else {
                table_obstacle(spec, right, budget, options)
            }),
            memory: table,
            cache_bytes: copies(held_input, streamed),
            moved_bytes: 0,
        },
        Cost {
            strategy: Strategy::Lookup,
            obstacle: unless_sorted(lookup_obstacle(spec, right, &sides[Side::Right])),
            memory: 4 * STREAMING_MEMORY,
            cache_bytes: copies(right, left),
            moved_bytes: 0,
        },
        Cost {
            strategy: Strategy::Merge,
            obstacle: match &merging {
                Ok(Partitioning::Ranges) if !options.on_hadoop => None,
                result => unless_sorted(result.as_ref().err().cloned()),
            },
            memory: STREAMING_MEMORY,
            cache_bytes: 0,
            moved_bytes: right.sample.bytes,
        },
        Cost {
            strategy: Strategy::Reduce,
            obstacle: (options.on_hadoop && right.is_records)
                .then(|| "a job cannot read text and SequenceFiles together".into()),
            memory: (right_table / (64 * division.reducers as u64) + STREAMING_MEMORY).min(budget),
            cache_bytes: division
                .bloom_keys
                .map_or(0, |keys| Bloom::bytes_for(keys) * options.nodes.min(mappers(left))),
            moved_bytes: (shuffled(&left.sample) * kept_left
                + shuffled(&right.sample)
                + right.sample.rows as f64 * right.sample.key_bytes)
                as u64,
        },
    ];

    let can = |strategy: Strategy| costs[strategy as usize].obstacle.is_none();
    let fits = format!(
        "the {held} side fits in memory, as a table of about {} in a budget of {}",
        byte_size(table),
        byte_size(budget)
    );
    let (strategy, reason) = match options.strategy {
        Some(asked)
            if asked == Strategy::Replicated
                && !is_sorted
                && spread_obstacle(spec, held, options).is_none() =>
        {
            (asked, "it was asked for".into())
        }
        // Only a run can show whether the rows are in order.
        Some(Strategy::Merge)
            if can(Strategy::Merge)
                || !is_sorted && merging.as_ref().is_err_and(|why| why == UNSORTED) =>
        {
            (Strategy::Merge, "it was asked for".into())
        }
        Some(asked) => match &costs[asked as usize].obstacle {
            Some(obstacle) => {
                bail!(Usage(format!("--strategy {} is not possible: {obstacle}", asked.name())))
            }
            None => (asked, "it was asked for".into()),
        },
        None if can(Strategy::Lookup) => (
            Strategy::Lookup,
            "the right side is a MapFile, so only the rows that match are read".into(),
        ),
        None if is_cautious => (Strategy::Reduce, "it works for any input".into()),
        None if !options.on_hadoop && options.reducers.is_some() => {
            (Strategy::Reduce, "--reducers asks for that many parts".into())
        }
        None if can(Strategy::Replicated) && table <= SMALL_TABLE => (Strategy::Replicated, fits),
        None if can(Strategy::Merge) => (
            Strategy::Merge,
            "both sides are sorted by the key and divided alike, so nothing is held or shuffled"
                .into(),
        ),
        None if can(Strategy::Replicated)
            && (options.on_hadoop || table <= LARGE_TABLE || streamed.sample.bytes > 8 * table) =>
        {
            (Strategy::Replicated, fits)
        }
        None if can(Strategy::Replicated) => (
            Strategy::Reduce,
            "both sides are large, and many small tables are quicker than one".into(),
        ),
        None if is_sorted => {
            (Strategy::Reduce, "--sorted asks for the rows in the order of their keys".into())
        }
        None => (
            Strategy::Reduce,
            "no side can be held in memory, and they are not prepared for a merge".into(),
        ),
    };
    if let Some(obstacle) =
        costs[strategy as usize].obstacle.as_ref().filter(|_| strategy == Strategy::Reduce)
    {
        bail!(
            "no strategy is possible: {obstacle}, and the right side does not fit in memory. Turn it into text with `mrjoin mapfile cat`."
        );
    }

    let (mut count, mut last, mut held_bytes) =
        (1, emitter, table * u64::from(strategy == Strategy::Replicated));
    let streams_left =
        strategy == Strategy::Lookup || (strategy == Strategy::Replicated && held == Side::Right);
    for next in joins[1..].iter().take_while(|_| streams_left && !is_cautious) {
        let (sides, emitter) = BatchDecoder::plan(
            &next.spec,
            [&chain::passed_on(&last.schema, &next.spec)?, &next.right.schema],
            context,
        )?;
        let is_lookup = lookup_obstacle(&next.spec, &next.right, &sides[Side::Right]).is_none();
        let is_table = next.right.map_keys.is_none()
            && table_obstacle(&next.spec, &next.right, budget.saturating_sub(held_bytes), options)
                .is_none();
        if next.spec.sorted || !(is_lookup || is_table) {
            break;
        }
        (count, last, held_bytes) = (
            count + 1,
            emitter,
            held_bytes + table_bytes(&next.right.sample) * u64::from(is_table),
        );
    }
    let mappers = match strategy {
        Strategy::Replicated => mappers(streamed),
        Strategy::Reduce => mappers(left) + options.tasks.map_or(mappers(right), |_| 0),
        _ => mappers(left),
    };
    Ok(Stage {
        strategy,
        reason,
        costs,
        joins: count,
        held,
        partitioning: merging.unwrap_or_default(),
        division,
        match_rate,
        mappers,
        budget,
        output: last.schema,
        header: last.header,
    })
}

fn over_budget(table: u64, budget: u64) -> Option<String> {
    (table > budget).then(|| {
        format!("a table of about {} does not fit in {}", byte_size(table), byte_size(budget))
    })
}

fn spread_obstacle(spec: &JoinSpec, held: Side, options: &PlanOptions) -> Option<String> {
    (options.on_hadoop && held == Side::Right && spec.kind.keeps_unmatched(Side::Right))
        .then(|| "every mapper would repeat the unmatched right rows".into())
}

fn table_obstacle(
    spec: &JoinSpec,
    right: &Input,
    budget: u64,
    options: &PlanOptions,
) -> Option<String> {
    let once = (right.is_stream && !right.sample.is_whole)
        .then(|| "the right side can be read only once, and may not fit".into());
    spread_obstacle(spec, Side::Right, options)
        .or(once)
        .or(over_budget(table_bytes(&right.sample), budget))
}

fn lookup_obstacle(spec: &JoinSpec, right: &Input, fields: &Fields) -> Option<String> {
    match right.map_keys {
        None => Some("the right side is not a MapFile".into()),
        Some(kind) => lookup::unserved(spec, fields, kind)
            .map(|option| format!("the MapFile's order cannot serve {option}")),
    }
}

const UNSORTED: &str =
    "the sides are not both sorted by the key and divided alike; `mrjoin prepare` does that";

fn merge_partitioning(
    inputs: [&Input; 2],
    sides: &[Fields; 2],
    spec: &JoinSpec,
    options: &PlanOptions,
) -> Result<Partitioning, String> {
    let parts = inputs.map(|input| input.listing.files.len());
    let paired = Parts::pair(inputs.map(|input| input.listing.files.clone()))
        .map_err(|error| error.to_string());
    if let Some(prepared) =
        Partitioning::of_manifests(inputs.map(|input| input.manifest.as_ref()), sides, parts, spec)
            .map_err(|error| error.to_string())?
    {
        return paired.map(|_| prepared);
    }
    if inputs.iter().any(|input| input.is_stream) && options.strategy != Some(Strategy::Merge) {
        return Err("a stream's order cannot be known before it is used up".into());
    }
    let [left, right] = inputs.map(|input| &input.sample.partitionings);
    // Here, ranges are read as one input. On Hadoop, every task would read a single right file.
    let is_usable = |by: &&Partitioning| {
        paired.is_ok() || (**by == Partitioning::Ranges && (!options.on_hadoop || parts == [1, 1]))
    };
    left.iter().filter(|by| right.contains(by)).find(is_usable).copied().ok_or(UNSORTED.into())
}

fn divide(
    left: &Input,
    right: &Input,
    spec: &JoinSpec,
    match_rate: Option<f64>,
    sorted: bool,
    options: &PlanOptions,
) -> PartitionPlan {
    let by_size = if options.on_hadoop && !sorted {
        (left.sample.bytes + right.sample.bytes).div_ceil(REDUCER_BYTES).clamp(1, 1000)
    } else {
        1
    };
    let reducers = options.reducers.unwrap_or(by_size as usize);
    let is_worth_filtering = match_rate.is_some_and(|rate| rate < 0.25)
        && right.sample.bytes < left.sample.bytes.min(MOST_FILTERED_BYTES);
    let filters = Routes::can_filter(spec.kind) && options.bloom.unwrap_or(is_worth_filtering);
    let hot_keys = Side::BOTH.map(|side| {
        let (own, total) =
            (&[left, right][side].sample, (left.sample.rows + right.sample.rows).max(1) as f64);
        // A key is hot if it alone would add a quarter to a reducer's fair share.
        let is_hot =
            |share: f64| reducers > 1 && share * own.rows as f64 / total > 0.25 / reducers as f64;
        let hot = own.frequent.iter().filter(|(key, share)| {
            !sorted
                && Routes::can_spread(spec, side)
                && key.len() <= 256
                && options.skew.unwrap_or(is_hot(*share))
        });
        hot.take(MOST_HOT_KEYS).map(|(key, _)| key.clone()).collect()
    });
    let samples = [left, right].into_iter().filter(|_| sorted);
    let mut sampled_keys: Vec<_> =
        samples.flat_map(|input| input.sample.some_keys.clone()).collect();
    sampled_keys.sort_unstable();
    sampled_keys.dedup();
    PartitionPlan {
        reducers,
        sorted,
        hot_keys,
        bloom_keys: filters.then_some(right.sample.distinct_keys),
        held_bytes: right.sample.bytes + left.sample.bytes * u64::from(sorted),
        sampled_keys,
    }
}
