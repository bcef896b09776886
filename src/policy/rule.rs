//! A rule: conditions on named arguments, read in whichever way is the safer one for that rule.

use std::cmp::Ordering;

use super::condition::Condition;
use super::source::WordOr;
use super::{Lane, Ruling, Terms, invalid, source};
use crate::Error;
use crate::address::file_system::FileSystem;
use crate::args::Value;
use crate::args::escape::member_path;

const MOST_STEPS: usize = 128;

/// What a rule says about one argument and the arguments inside it.
#[derive(Default)]
struct Field {
    any: bool,
    condition: Option<Condition>,
    inside: Vec<(String, Field)>,
}

/// What a rule does to a call that it matches. This settles every doubt.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Loosens,
    /// It is in its tool's own lane.
    Neutral,
    /// It keeps a looser rule from applying.
    Excepts,
    Tightens,
}

impl Effect {
    fn loosens(self) -> bool {
        self == Self::Loosens
    }

    fn settle(self, answer: Option<bool>) -> bool {
        answer.unwrap_or(matches!(self, Self::Excepts | Self::Tightens))
    }

    /// An exception for one value of an optional argument is not meant for calls that leave it out.
    fn settle_absent(self) -> bool {
        self == Self::Tightens
    }

    fn over_list<'a>(
        self,
        mut items: impl Iterator<Item = Value<'a>> + Clone,
        test: impl Fn(Value<'a>) -> bool,
    ) -> bool {
        if self.loosens() { items.clone().next().is_some() && items.all(test) } else { items.any(test) }
    }
}

/// One of a tool's `rules`.
pub struct Rule {
    /// The answer when it matches.
    pub ruling: Ruling,
    /// The tool's terms, with the rule's own cap.
    pub terms: Terms,
    /// What it asks of approvers, encoded.
    pub requirements: Vec<u8>,
    args: Field,
    effect: Effect,
}

impl Rule {
    /// `path` is the rule's place in the policy.
    pub fn compile(
        path: &str,
        source: &source::Rule,
        tool_lane: Lane,
        terms: Terms,
        requirements: Vec<u8>,
        files: Option<&FileSystem>,
    ) -> Result<Self, Error> {
        if source.lane != Lane::Confirm && !requirements.is_empty() {
            return Err(invalid(path, "approvers, quorum and retype apply only to the confirm lane"));
        }
        if source.lane != Lane::Allow && (source.max_per_hour.is_some() || source.repeatable.is_some()) {
            return Err(invalid(path, "maxPerHour and repeatable apply only to the allow lane"));
        }
        let mut args = Field::default();
        for (name, condition) in &source.when {
            let at = member_path(&format!("{path}.when"), name);
            let steps =
                split_name(name).ok_or_else(|| invalid(&at, "expected a name such as amount or order.to"))?;
            let field = steps
                .into_iter()
                .try_fold(&mut args, Field::enter)
                .ok_or_else(|| invalid(&at, "not a name"))?;
            match condition {
                WordOr::Word(source::Any::Any) => field.any = true,
                WordOr::Full(condition) => field.condition = Some(Condition::compile(&at, condition, files)?),
            }
        }
        Ok(Self {
            ruling: Ruling::new(source.lane, path, source.reason.as_deref()),
            terms: Terms {
                max_per_hour: source.max_per_hour.unwrap_or(terms.max_per_hour),
                repeatable: source.repeatable.unwrap_or(terms.repeatable),
                ..terms
            },
            args,
            effect: match source.lane.cmp(&tool_lane).then(requirements.len().cmp(&0)) {
                Ordering::Less => Effect::Loosens,
                Ordering::Equal => Effect::Neutral,
                Ordering::Greater => Effect::Tightens,
            },
            requirements,
        })
    }

    /// Whether it matches, with every doubt settled against loosening.
    pub fn holds(&self, args: Value<'_>) -> bool {
        self.holds_with(args, self.effect)
    }

    /// A demand only tightens, so it applies in doubt, also where the rule's lane would loosen.
    pub fn may_hold(&self, args: Value<'_>) -> bool {
        self.holds_with(args, Effect::Tightens)
    }

    /// Whether it stands in the way of a looser rule that matches. A value in doubt does.
    pub fn excepts(&self, args: Value<'_>) -> bool {
        self.holds_with(args, Effect::Excepts)
    }

    #[inline]
    fn holds_with(&self, args: Value<'_>, effect: Effect) -> bool {
        match args {
            Value::Object(_) => self.args.holds_inside(Some(args), effect),
            _ => effect.settle(None),
        }
    }
}

/// Splits `order.to` at its dots. `\.` is a dot in a name.
fn split_name(name: &str) -> Option<Vec<String>> {
    let mut steps: Vec<String> = Vec::new();
    for part in name.split('.') {
        match steps.last_mut().filter(|step| step.ends_with('\\')) {
            Some(step) => {
                step.pop();
                step.extend([".", part]);
            }
            None => steps.push(part.into()),
        }
    }
    // `items[0]` and `items.*` would name an argument that never exists.
    let plain = |step: &String| !step.is_empty() && step != "*" && !step.ends_with(']');
    (steps.len() <= MOST_STEPS && steps.iter().all(plain)).then_some(steps)
}

impl Field {
    fn enter(&mut self, name: String) -> Option<&mut Self> {
        let index = self.inside.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
            self.inside.push((name, Self::default()));
            self.inside.len() - 1
        });
        self.inside.get_mut(index).map(|(_, field)| field)
    }

    fn holds(&self, value: Option<Value<'_>>, effect: Effect) -> bool {
        let own = self.condition.as_ref().is_none_or(|condition| match value {
            None | Some(Value::Null) => effect.settle_absent(),
            Some(Value::List(items)) => {
                let length = condition.tests_length().then(|| items.count());
                if condition.tests_items() {
                    effect.over_list(items, |item| effect.settle(condition.test(item, length)))
                } else {
                    // A length alone says nothing about the fields of the objects in the list.
                    let plain = |item| !matches!(item, Value::Object(_) | Value::List(_));
                    let named =
                        !effect.loosens() || !self.inside.is_empty() || effect.over_list(items, plain);
                    named && effect.settle(condition.test(Value::Null, length))
                }
            }
            Some(value) => effect.settle(condition.test(value, None)),
        });
        own && (self.inside.is_empty() || self.holds_inside(value, effect))
    }

    fn holds_inside(&self, value: Option<Value<'_>>, effect: Effect) -> bool {
        match value {
            Some(Value::Object(mut object)) => {
                let is_named = |key: &[u8]| self.inside.iter().any(|(name, _)| name.as_bytes() == key);
                self.inside.iter().all(|(name, field)| field.holds(object.get(name), effect))
                    && (!effect.loosens() || self.any || object.all(|(key, _)| is_named(key)))
            }
            Some(Value::List(items)) => effect.over_list(items, |item| self.holds_inside(Some(item), effect)),
            Some(Value::Null) => effect.settle_absent(),
            Some(_) => effect.settle(None),
            None => self.inside.iter().all(|(_, field)| field.holds(None, effect)),
        }
    }
}
