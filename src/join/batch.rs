//! Cuts a side's blocks into keys and fragments.

use anyhow::Result;

use super::fields::Fields;
use super::{Context, Count, Counts, Emit, Side, Spec};
use crate::text::{Block, Cells, Column, KeyRules, Layout, Projection, RowIndex, RowRules, Rows};

/// A block with a key and a fragment for each of its rows.
#[derive(Debug, Default)]
pub struct Batch {
    pub block: Block,
    index: RowIndex,
    keys: Column,
    fragments: Column,
}

impl Batch {
    #[inline(always)]
    pub fn keys(&self) -> Cells<'_> {
        self.keys.cells(&self.block.text)
    }

    #[inline(always)]
    pub fn fragments(&self) -> Cells<'_> {
        self.fragments.cells(&self.block.text)
    }

    pub fn rows(&self) -> Rows<'_> {
        self.index.rows(&self.block)
    }
}

#[derive(Clone, Debug)]
pub struct Cutter {
    layout: Layout,
    key_fields: Vec<usize>,
    pub keys: KeyRules,
    rules: RowRules,
    projection: Projection,
    /// Whether a row without a key can reach the output.
    keeps_keyless: bool,
}

impl Cutter {
    /// The fields that the join uses of each side, and the writer of its rows.
    pub fn plan(
        spec: &Spec,
        layouts: [&Layout; 2],
        context: &Context,
    ) -> Result<([Fields; 2], Emit)> {
        let sides = [
            Fields::find(spec, Side::Left, layouts[0])?,
            Fields::find(spec, Side::Right, layouts[1])?,
        ];
        let emit = Emit::new(spec, &sides, context.task.is_some())?;
        Ok((sides, emit))
    }

    /// For rows that hold only the `kept` fields of `layout`, and whose keys are known.
    pub(super) fn of_excerpts(
        layout: &Layout,
        kept: &[usize],
        whole: &Projection,
        context: &Context,
    ) -> Self {
        let position = |field: usize| kept.binary_search(&field).ok();
        let mut projection =
            Projection { rest_field: whole.rest_field.and_then(position), ..whole.clone() };
        projection
            .segments
            .iter_mut()
            .flatten()
            .for_each(|field| *field = position(*field).expect("kept"));
        let width = kept.len().max(1);
        let layout = Layout {
            rest: projection.rest_field.is_some(),
            verbatim: true,
            ..Layout::new(layout.side, "", layout.dialect, width)
        };
        let rules = RowRules {
            least_fields: width,
            skip_bad_rows: true,
            scanner: context.scanner,
            ..RowRules::default()
        };
        Self {
            layout,
            key_fields: Vec::new(),
            keys: KeyRules::default(),
            rules,
            projection,
            keeps_keyless: false,
        }
    }

    fn new(spec: &Spec, fields: &Fields, projection: Projection, context: &Context) -> Self {
        let rules = RowRules {
            least_fields: fields.key.iter().max().map_or(0, |last| last + 1),
            skip_bad_rows: spec.skip_bad_rows,
            skip_empty_rows: spec.sides[fields.side].format.skip_empty_rows,
            cut_at_newlines: false,
            scanner: context.scanner,
        };
        Self {
            layout: fields.layout.clone(),
            key_fields: fields.key.clone(),
            keys: spec.keys.clone(),
            rules,
            projection,
            keeps_keyless: spec.keys.match_nulls || spec.kind.keeps_unmatched(fields.side),
        }
    }

    /// Each side's, for the rows that `emit` writes.
    pub fn both(spec: &Spec, sides: &[Fields; 2], emit: &Emit, context: &Context) -> [Self; 2] {
        Side::BOTH
            .map(|side| Self::new(spec, &sides[side], emit.projections[side].clone(), context))
    }

    /// One whose fragments are `kept`, as they were written.
    pub fn keeping(spec: &Spec, fields: &Fields, kept: Vec<usize>, context: &Context) -> Self {
        Self::new(spec, fields, Projection::as_written(kept, fields.layout.dialect), context)
    }

    /// For a caller that needs only the keys.
    pub fn of_keys(spec: &Spec, side: Side, layout: &Layout, context: &Context) -> Result<Self> {
        Ok(Self::keeping(spec, &Fields::find(spec, side, layout)?, Vec::new(), context))
    }

    pub fn key_fields(&self) -> &[usize] {
        &self.key_fields
    }

    pub fn with_keys(self, key_fields: Vec<usize>, rules: &KeyRules) -> Self {
        Self { key_fields, keys: rules.clone(), ..self }
    }

    /// For a caller that has no use for the keys.
    pub fn without_keys(self) -> Self {
        Self { key_fields: Vec::new(), ..self }
    }

    /// For the side that comes on stdin, which Hadoop feeds line by line.
    pub fn fed_by(mut self, context: &Context) -> Self {
        self.rules.cut_at_newlines = context.task.is_some();
        self
    }

    /// Moves `block` into `batch` and cuts it. `block` gets a used buffer back.
    pub fn cut(&self, block: &mut Block, batch: &mut Batch) -> Result<Counts> {
        std::mem::swap(block, &mut batch.block);
        batch.index.build(&mut batch.block, &self.layout, &self.rules)?;
        let rows = batch.index.rows(&batch.block);
        let mut counts = Counts::default();
        if !self.key_fields.is_empty() {
            counts[Count::NullKeys] =
                self.keys.extract(&rows, &self.key_fields, self.layout.dialect, &mut batch.keys);
        }
        if self.keeps_keyless && counts[Count::NullKeys] > 0 && !self.layout.verbatim {
            counts[Count::EmptyRows] = rows.count_empty();
        }
        counts[Count::ShortRows] = batch.index.short_rows;
        counts[Count::BadRows] = batch.index.bad_rows;
        self.projection.apply(&rows, &mut batch.fragments)?;
        Ok(counts)
    }
}
