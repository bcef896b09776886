//! Arguments as a flat list of named fields, which is how an approver reads, compares and retypes them.

mod body;
mod secrets;
mod summary;

use std::collections::BTreeMap;

pub use self::secrets::MASK;
pub use self::summary::{Change, FieldSummary, PastDecision};
use crate::Limits;
use crate::args::canonical::{self, Order};
use crate::args::{Object, Value};

/// Past these, the rest of a list or object is one field of JSON text, so that the size stays linear.
const MOST_TOP_FIELDS: usize = 500;
const MOST_NESTED_FIELDS: usize = 200;
const MOST_FIELDS: usize = 2000;
const LONGEST_PARENT_PATH: usize = 200;
const LONGEST_TYPED: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    /// A number, a boolean, null, or an empty list or object.
    Literal,
    /// JSON text of values that have no fields of their own.
    Json,
    /// A body as it is sent, beside its fields.
    Raw,
    /// Bytes in base64.
    Binary,
}

pub struct Field {
    pub path: String,
    pub kind: Kind,
    pub text: String,
    /// What stands for `text` until secrets are revealed.
    pub masked: Option<String>,
    /// An earlier field has the same name, as a form or a query allows.
    pub is_repeat: bool,
}

impl Field {
    pub fn shown(&self) -> &str {
        self.masked.as_deref().unwrap_or(&self.text)
    }

    fn is_within(&self, list: &str) -> bool {
        let index = self.path.strip_prefix(list).and_then(|rest| rest.strip_prefix('[')?.strip_suffix(']'));
        index.is_some_and(|index| index.parse::<u32>().is_ok())
    }
}

#[derive(Default)]
pub struct Outline {
    pub fields: Vec<Field>,
    /// How many more fields the current top-level argument may have.
    allowance: usize,
}

/// A key that is not a plain word is quoted, so that `{"a.b": 1}` cannot pass for `{"a": {"b": 1}}`.
fn child_path(parent: &str, key: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-$@".contains(c);
    match (!key.is_empty() && key.chars().all(is_plain), parent) {
        (true, "") => key.into(),
        (true, _) => [parent, ".", key].concat(),
        (false, _) => [parent, "[\"", &key.replace('\\', "\\\\").replace('"', "\\\""), "\"]"].concat(),
    }
}

fn json(value: Value<'_>) -> String {
    // A value that has been digested is within these limits.
    canonical::to_string(value, Order::Proposed, &Limits::HIGHEST).unwrap_or_default()
}

impl Outline {
    /// `known`: values that are secret wherever they occur.
    pub fn of(args: Value<'_>, known: &[&str]) -> Self {
        let mut outline = Self::default();
        match args {
            Value::Object(object) => outline.top_level("", object),
            value => outline.argument("args".into(), value, false),
        }
        if !known.is_empty() {
            secrets::mask_known(&mut outline.fields, known);
        }
        outline
    }

    fn top_level(&mut self, parent: &str, object: Object<'_>) {
        let mut rest = object;
        for (key, value) in rest.by_ref().take(MOST_TOP_FIELDS) {
            let key = String::from_utf8_lossy(key);
            let is_secret = secrets::is_secret(&key, value, object);
            if !parent.is_empty() || is_secret || !self.message_part(&key, value, object) {
                self.argument(child_path(parent, &key), value, is_secret);
            }
        }
        self.remainder(parent, Value::Object(rest), rest.count(), false);
    }

    fn argument(&mut self, path: String, value: Value<'_>, is_secret: bool) {
        self.allowance = MOST_NESTED_FIELDS.min(MOST_FIELDS.saturating_sub(self.fields.len()));
        self.value(path, value, is_secret);
    }

    fn value(&mut self, path: String, value: Value<'_>, is_secret: bool) {
        let opens = self.allowance > 0 && path.len() <= LONGEST_PARENT_PATH;
        match value {
            Value::String(text) => self.text(path, String::from_utf8_lossy(text).into(), is_secret),
            Value::List(mut items) if opens && items.clone().next().is_some() => {
                let (is_secret_pair, mut index) = (secrets::is_secret_pair(items), 0);
                while self.allowance > 0
                    && let Some(item) = items.next()
                {
                    self.value(format!("{path}[{index}]"), item, is_secret || (is_secret_pair && index == 1));
                    index += 1;
                }
                self.remainder(&path, Value::List(items), items.count(), is_secret || is_secret_pair);
            }
            Value::Object(object) if opens && object.clone().next().is_some() => {
                let mut rest = object;
                while self.allowance > 0
                    && let Some((key, member)) = rest.next()
                {
                    let key = String::from_utf8_lossy(key);
                    let is_secret = is_secret || secrets::is_secret(&key, member, object);
                    self.value(child_path(&path, &key), member, is_secret);
                }
                self.remainder(&path, Value::Object(rest), rest.count(), is_secret);
            }
            _ => self.as_json(path, value, is_secret),
        }
    }

    fn remainder(&mut self, parent: &str, rest: Value<'_>, count: usize, is_secret: bool) {
        if count > 0 {
            self.as_json(format!("{parent} ({count} more)").trim_start().into(), rest, is_secret);
        }
    }

    fn as_json(&mut self, path: String, value: Value<'_>, is_secret: bool) {
        let text = json(value);
        let is_whole = text.len() > 2 && matches!(value, Value::List(_) | Value::Object(_));
        let can_be_secret = is_whole || matches!(value, Value::Number(_));
        let masked = (can_be_secret && (is_secret || secrets::holds_secret(value))).then(|| MASK.into());
        let kind = if is_whole { Kind::Json } else { Kind::Literal };
        self.push(Field { path, kind, text, masked, is_repeat: false });
    }

    fn text(&mut self, path: String, text: String, is_secret: bool) {
        let masked = secrets::mask(&text, is_secret);
        self.push(Field { path, kind: Kind::Text, text, masked, is_repeat: false });
    }

    fn push(&mut self, field: Field) {
        self.allowance = self.allowance.saturating_sub(1);
        self.fields.push(field);
    }

    /// Numbers the repeats among the fields from `first` on, so that every path is unique.
    fn number_repeats(&mut self, first: usize) {
        let mut seen = BTreeMap::<String, usize>::new();
        for field in self.fields.iter_mut().skip(first) {
            let count = seen.entry(field.path.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                // `ids[]` is how a form spells a list.
                field.is_repeat = !field.path.ends_with("[]\"]");
                field.path = format!("{} ({count})", field.path);
            }
        }
    }

    /// What an approver types for the field at `path`, which may be a list of plain values. `None`: it is
    /// missing, secret, repeated or too long, and so the tool's name is typed instead.
    pub fn typable(&self, path: &str) -> Option<(String, Kind)> {
        let named: Vec<_> = self.fields.iter().filter(|f| f.path == path || f.is_within(path)).collect();
        let text = named.iter().map(|field| field.text.trim()).collect::<Vec<_>>().join(", ");
        let is_partial =
            self.fields.iter().any(|f| f.path.strip_prefix(path).is_some_and(|r| r.starts_with(" (")));
        let fits = (1..=LONGEST_TYPED).contains(&text.len()) && !text.contains('\n') && !is_partial;
        let kind = named.first()?.kind;
        (fits && named.iter().all(|field| field.masked.is_none())).then_some((text, kind))
    }

    pub fn is_typed(&self, path: &str, tool: &str, typed: &str) -> bool {
        let (expected, kind) = self.typable(path).unwrap_or((tool.into(), Kind::Text));
        // The standard library's parser would add a second table of powers to the module.
        let number = |text: &str| serde_json::from_str::<f64>(text).ok().filter(|_| kind == Kind::Literal);
        typed.trim() == expected || number(&expected).is_some_and(|n| number(typed.trim()) == Some(n))
    }
}
