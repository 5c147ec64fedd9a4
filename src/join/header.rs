//! The names of the output's fields.

use std::collections::HashSet;

use super::fields::Fields;
use super::spec::JoinSpec;
use crate::base::Side;

/// A name for each of `columns`, none of them twice. `None` if the left has no names.
pub fn output_names(
    spec: &JoinSpec,
    sides: &[Fields; 2],
    columns: &[(Side, usize)],
) -> Option<Vec<Vec<u8>>> {
    sides[Side::Left].schema.names.as_ref()?;
    let own_name = |side: Side, field: usize| {
        sides[side]
            .schema
            .names
            .as_ref()
            .map(|names| names[field].clone())
            .filter(|name| !name.is_empty())
    };
    // A made-up name must not take one that a later field brings along.
    let brought: HashSet<_> =
        columns.iter().filter_map(|&(side, field)| own_name(side, field)).collect();
    let mut taken = HashSet::new();
    let name_of = |&(side, field): &(Side, usize)| {
        let own = own_name(side, field);
        if let Some(own) = own.clone().filter(|own| taken.insert(own.clone())) {
            return own;
        }
        let base = [
            spec.sides[side].name.as_bytes(),
            b"_",
            &own.unwrap_or((field + 1).to_string().into()),
        ]
        .concat();
        let numbered = (2..).map(|number| [&base[..], format!("_{number}").as_bytes()].concat());
        let mut candidates = std::iter::once(base.clone()).chain(numbered);
        candidates
            .find(|name| !brought.contains(name) && taken.insert(name.clone()))
            .expect("endless")
    };
    Some(columns.iter().map(name_of).collect())
}
