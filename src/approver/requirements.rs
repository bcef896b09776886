//! What the policy asks of a request's approvers. A request carries these, so that a process which only
//! decides needs no policy. The process that executes holds the decision to its own policy again.

use std::iter;

use crate::fields::{FieldReader, FieldWriter};

/// A number of people who must sign, and who may.
#[derive(PartialEq)]
pub struct Quorum<'a> {
    /// How many people, however many keys each has.
    pub needed: u8,
    /// Each key with its approver's name. One person's keys are next to each other.
    pub keys: Vec<(&'a str, &'a str)>,
}

/// One thing that a request carries from the policy.
#[derive(PartialEq)]
pub enum Requirement<'a> {
    /// Enough of these people sign.
    Quorum(Quorum<'a>),
    /// The approver types the value of this field.
    Retype(&'a str),
    /// A host that the policy names, so that the review can tell it from its look-alikes.
    Familiar(&'a str),
}

/// `Lee` cannot approve what `lee ` asked for.
pub fn is_same_person(one: &str, other: Option<&str>) -> bool {
    other.is_some_and(|other| one.trim().to_lowercase() == other.trim().to_lowercase())
}

impl<'a> Quorum<'a> {
    /// Each person once.
    pub fn approvers(&self) -> impl Iterator<Item = &'a str> {
        self.keys.chunk_by(|a, b| a.0 == b.0).filter_map(|keys| Some(keys.first()?.0))
    }

    /// How many more of them must sign.
    pub fn remaining(&self, has_signed: impl Fn(&str) -> bool) -> usize {
        usize::from(self.needed).saturating_sub(self.approvers().filter(|name| has_signed(name)).count())
    }
}

impl<'a> Requirement<'a> {
    /// Appends it to the bytes of [`Requirements`].
    pub fn encode(&self, out: &mut Vec<u8>) {
        let mut out = FieldWriter(out);
        match self {
            Self::Quorum(Quorum { needed, keys }) => {
                out.bytes([0, *needed]).number(keys.len() as u64);
                keys.iter().fold(&mut out, |out, (name, key)| out.text(Some(name)).text(Some(key)))
            }
            Self::Retype(field) => out.bytes([1]).text(Some(field)),
            Self::Familiar(host) => out.bytes([2]).text(Some(host)),
        };
    }

    fn decode(fields: &mut FieldReader<'a>) -> Option<Self> {
        Some(match fields.byte()? {
            0 => Self::Quorum(Quorum {
                needed: fields.byte()?,
                keys: (0..fields.number()?)
                    .map(|_| fields.text().zip(fields.text()))
                    .collect::<Option<_>>()?,
            }),
            1 => Self::Retype(fields.text()?),
            _ => Self::Familiar(fields.text()?),
        })
    }
}

/// Encoded requirements, one after another. All of them must be met.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Requirements<'a>(pub &'a [u8]);

impl<'a> Requirements<'a> {
    fn iter(self) -> impl Iterator<Item = Requirement<'a>> {
        let mut fields = FieldReader(self.0);
        iter::from_fn(move || Requirement::decode(&mut fields))
    }

    /// Whether both ask the same of the approvers. A familiar host only informs the review.
    pub fn ask_the_same_as(self, other: Self) -> bool {
        let is_binding = |requirement: &Requirement<'_>| !matches!(requirement, Requirement::Familiar(_));
        let covers = |one: Self, other: Self| {
            other.iter().filter(is_binding).all(|wanted| one.iter().any(|own| own == wanted))
        };
        covers(self, other) && covers(other, self)
    }

    /// Each of them must be met.
    pub fn quorums(self) -> impl Iterator<Item = Quorum<'a>> {
        self.iter().filter_map(|requirement| {
            if let Requirement::Quorum(quorum) = requirement { Some(quorum) } else { None }
        })
    }

    /// Whether the gate's secret alone cannot approve.
    pub fn need_signatures(self) -> bool {
        !self.0.is_empty() && self.quorums().next().is_some()
    }

    /// The paths of the fields to type, each once.
    pub fn retyped(self) -> Vec<&'a str> {
        let mut fields = Vec::new();
        for requirement in self.iter() {
            match requirement {
                Requirement::Retype(field) if !fields.contains(&field) => fields.push(field),
                _ => {}
            }
        }
        fields
    }

    /// The hosts that the tool's policy names.
    pub fn familiar_hosts(self) -> impl Iterator<Item = &'a str> {
        self.iter().filter_map(
            |requirement| if let Requirement::Familiar(host) = requirement { Some(host) } else { None },
        )
    }

    /// That person's keys, if they may sign.
    pub fn keys_of(self, approver: &str) -> Vec<&'a str> {
        let mut keys = self.quorums().map(|quorum| {
            quorum.keys.iter().filter(|(name, _)| *name == approver).map(|(_, key)| *key).collect::<Vec<_>>()
        });
        keys.find(|keys| !keys.is_empty()).unwrap_or_default()
    }

    /// The fewest further approvers who could meet every quorum.
    pub fn remaining(self, has_signed: impl Fn(&str) -> bool) -> usize {
        self.quorums().map(|quorum| quorum.remaining(&has_signed)).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_are_counted_and_not_keys() {
        let mut bytes = Vec::new();
        let keys = vec![("lee", "phone"), ("lee", "laptop"), ("kim", "phone")];
        Requirement::Quorum(Quorum { needed: 2, keys }).encode(&mut bytes);
        Requirement::Retype("amount").encode(&mut bytes);
        let requirements = Requirements(&bytes);
        assert_eq!(requirements.remaining(|name| name == "lee"), 1);
        assert_eq!(requirements.keys_of("lee"), ["phone", "laptop"]);
        assert_eq!(requirements.retyped(), ["amount"]);
    }
}
