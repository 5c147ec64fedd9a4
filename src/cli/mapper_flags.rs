//! How a hand-written reduce-side join agrees on its options.
//!
//! Each mapper passes its flags to the reducers, so these need not repeat them. No step may
//! contradict another.

use anyhow::{Result, ensure};

use super::flags::{Flag, Given};
use super::options::shared_flags;
use crate::base::{FlagValues, Side, excerpt};

/// Options that only the reducer acts on, so that any one step may give them.
const OUTPUT_ONLY: [&str; 6] =
    ["fill", "glue", "output-dialect", "output-delimiter", "no-output-header", "unique"];
/// Values that mean the same as no flag.
const DEFAULTS: [(&str, &str); 6] = [
    ("type", "inner"),
    ("names", "left,right"),
    ("left-key", "1"),
    ("right-key", "1"),
    ("left-skip-rows", "0"),
    ("right-skip-rows", "0"),
];

/// Some flags, and who was given them.
type GivenTo<'a> = (&'a FlagValues, &'a str);

fn shared_names() -> Vec<String> {
    shared_flags().iter().flat_map(Flag::stored_names).collect()
}

/// The flags that a mapper passes on.
pub fn flags_for_reducer(given: &Given) -> FlagValues {
    let names = shared_names();
    given.0.clone().into_iter().filter(|(name, _)| names.contains(name)).collect()
}

/// The flags of the whole join, from those of each side's mappers and the reducer's own.
pub fn joint_flags(mappers: &[Vec<FlagValues>; 2], reducer: &Given) -> Result<Given> {
    // A side without a mapper is empty, and takes the other's flags.
    let first = Side::BOTH.map(|side| {
        mappers[side].iter().chain(&mappers[side.other()]).next().unwrap_or(&reducer.0)
    });
    let mut joint = Given::default();
    for name in &shared_names() {
        for side in Side::BOTH.into_iter().filter(|side| owner(name) != Some(side.other())) {
            let one = format!("one {side} mapper");
            mappers[side]
                .iter()
                .try_for_each(|other| agree(name, (first[side], &one), (other, "another")))?;
        }
        let mut steps = vec![(first[0], "the left's join-tag"), (first[1], "the right's join-tag")];
        if let Some(side) = owner(name) {
            // Plain `--key 4` sets both sides' forms, and is meant for the mapper's own.
            let twin =
                format!("{}-{}", side.other(), name.split_once('-').map_or("", |(_, plain)| plain));
            let other = first[side.other()];
            steps.swap(0, side as usize);
            if !other.contains_key(name) || other.get(&twin) == other.get(name) {
                steps.pop();
            }
        }
        steps
            .retain(|(flags, _)| flags.contains_key(name) || !OUTPUT_ONLY.contains(&name.as_str()));
        steps.extend(reducer.has(name).then_some((&reducer.0, "join-reduce")));
        steps.iter().try_for_each(|&step| agree(name, steps[0], step))?;
        if let Some(values) = steps.first().and_then(|(flags, _)| flags.get(name)) {
            joint.0.insert(name.clone(), values.clone());
        }
    }
    Ok(joint)
}

/// The side whose mappers alone act on an option.
fn owner(name: &str) -> Option<Side> {
    let by_prefix = Side::BOTH.into_iter().find(|side| name.starts_with(&format!("{side}-")));
    by_prefix.or((name == "append").then_some(Side::Right))
}

/// Fails unless the two mean the same for the option `name`.
fn agree(name: &str, first: GivenTo, second: GivenTo) -> Result<()> {
    let default =
        DEFAULTS.iter().find(|(own, _)| *own == name).map(|(_, value)| vec![Vec::from(*value)]);
    let meaning = |(flags, _): GivenTo| flags.get(name).cloned().or(default.clone());
    let describe = |(flags, who): GivenTo| match flags.get(name).map(Vec::as_slice) {
        None => format!("{who} has no --{name}"),
        Some([]) => format!("{who} has --{name}"),
        Some(values) => format!("{who} has --{name} {}", excerpt(&values.join(&b','))),
    };
    ensure!(
        meaning(first) == meaning(second),
        "the options differ: {}, but {}. Give join-tag and join-reduce the same options.",
        describe(first),
        describe(second)
    );
    Ok(())
}
