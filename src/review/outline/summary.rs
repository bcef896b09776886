//! What is kept of a decided request, so that a later one can be compared with it: the start of each
//! value, and no secret. The arguments themselves are dropped when the request ends.

use std::borrow::Cow;
use std::iter;

use super::{Field, Kind, Outline};
use crate::crypto::bits::Bits;
use crate::fields::{FieldReader, FieldWriter};
use crate::{Digest, RequestId};

const MOST_BYTES: usize = 8 << 10;
const LONGEST_VALUE: usize = 160;

/// Equal for equal values. Of a secret it keeps so little that it cannot confirm a guess.
fn mark(field: &Field) -> Bits<16> {
    let mut mark = Bits::of(blake3::hash(field.text.as_bytes()).into());
    if field.masked.is_some() {
        mark.0[2..].fill(0);
    }
    mark.0[15] = (field.kind == Kind::Text).into();
    mark
}

fn start_of(text: &str) -> Cow<'_, str> {
    if text.len() <= LONGEST_VALUE {
        return text.into();
    }
    [(0..=LONGEST_VALUE).rev().find_map(|end| text.get(..end)).unwrap_or_default(), "…"].concat().into()
}

/// How a field differs from an earlier request.
pub enum Change<'a> {
    /// It had this value.
    Same,
    /// It lacked this field.
    Added,
    /// It had another value.
    Changed {
        /// The start of that value.
        before: &'a str,
    },
    /// The earlier request had more fields than were kept.
    Unknown,
}

/// A byte that says whether every field follows, then each field's path, mark and value.
#[derive(Clone, Copy)]
pub struct FieldSummary<'a>(pub &'a [u8]);

impl Outline {
    /// A body as sent would only repeat what its fields say.
    fn comparable(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.kind != Kind::Raw)
    }

    /// The bytes of a [`FieldSummary`].
    pub fn field_summary(&self) -> Vec<u8> {
        let mut field_summary = Vec::with_capacity(512);
        field_summary.push(1);
        for field in self.comparable() {
            if field_summary.len() + field.path.len() > MOST_BYTES {
                field_summary.iter_mut().take(1).for_each(|is_whole| *is_whole = 0);
                break;
            }
            FieldWriter(&mut field_summary)
                .text(Some(field.shown_path()))
                .bytes(mark(field).0)
                .text(Some(&start_of(field.shown())));
        }
        field_summary
    }
}

impl<'a> FieldSummary<'a> {
    /// Whether every field was kept.
    pub fn is_whole(self) -> bool {
        self.0.first() == Some(&1)
    }

    fn marked(self) -> impl Iterator<Item = (&'a str, Bits<16>, &'a str)> {
        let mut fields = FieldReader(self.0.get(1..).unwrap_or_default());
        iter::from_fn(move || Some((fields.text()?, fields.bits()?, fields.text()?)))
    }

    /// Each path with the start of its value.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.marked().map(|(path, _, value)| (path, value))
    }

    /// How `field` differs from the kept one of its path.
    pub fn compare(self, field: &Field) -> Change<'a> {
        match self.marked().find(|(path, ..)| *path == field.shown_path()) {
            Some((_, earlier, _)) if earlier == mark(field) => Change::Same,
            Some((.., before)) => Change::Changed { before },
            None if self.is_whole() && field.kind != Kind::Raw => Change::Added,
            None => Change::Unknown,
        }
    }

    /// The kept fields that `outline` lacks.
    pub fn removed(self, outline: &Outline) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.fields().filter(|(path, _)| !outline.fields.iter().any(|field| field.shown_path() == *path))
    }

    /// What differs in `outline`, for the model.
    pub fn describe_changes(self, outline: &Outline) -> String {
        const MOST: usize = 20;
        let changed = outline.comparable().filter(|field| !matches!(self.compare(field), Change::Same));
        let changes = changed.map(|field| match field.kind {
            Kind::Text => format!("{} is now \"{}\"", start_of(field.shown_path()), start_of(field.shown())),
            _ => format!("{} is now {}", start_of(field.shown_path()), start_of(field.shown())),
        });
        let removals = self.removed(outline).map(|(path, _)| format!("{} was removed", start_of(path)));
        let mut all = changes.chain(removals);
        let mut listed: Vec<_> = all.by_ref().take(MOST).collect();
        listed.extend(all.next().map(|_| "and more".into()));
        if listed.is_empty() { "nothing differs".into() } else { listed.join("; ") }
    }
}

/// A decision on an earlier request.
#[derive(Clone, Copy)]
pub struct PastDecision<'a> {
    /// Which request it was.
    pub request: RequestId,
    /// The digest of its action.
    pub digest: Digest,
    /// If not, it was rejected.
    pub approved: bool,
    /// When, in Unix milliseconds.
    pub at: u64,
    /// Who decided.
    pub by: &'a str,
    /// The start of the reason that they gave.
    pub note: &'a str,
    /// What they saw.
    pub field_summary: FieldSummary<'a>,
}

impl<'a> PastDecision<'a> {
    /// Appends it to a row.
    pub fn encode(&self, out: &mut FieldWriter<'_>) {
        out.bytes(self.request.0).bytes(self.digest.0).bytes([self.approved.into()]).number(self.at);
        out.text(Some(self.by)).text(Some(&start_of(self.note))).sized(self.field_summary.0);
    }

    /// Reads as many as there are.
    pub fn decode_all(mut fields: FieldReader<'a>) -> Vec<Self> {
        let next = || {
            Some(Self {
                request: fields.bits()?,
                digest: fields.bits()?,
                approved: fields.byte()? == 1,
                at: fields.number()?,
                by: fields.text()?,
                note: fields.text()?,
                field_summary: FieldSummary(fields.sized()?),
            })
        };
        iter::from_fn(next).collect()
    }
}
