//! Arguments as a flat list of named fields, which is how an approver reads, compares and retypes them.

mod body;
mod masking;
mod summary;

use std::collections::BTreeMap;

use self::masking::is_secret_member;
pub use self::summary::{Change, FieldSummary, PastDecision};
use crate::Limits;
use crate::args::canonical::{self, Order};
use crate::args::{List, Object, Value};
use crate::review::secrets::{KnownSecrets, MASK, mask_argument, mask_credentials, names};

/// Past these, the rest of a list or object is one field of JSON text, so that the size stays linear.
const MOST_TOP_FIELDS: usize = 500;
const MOST_NESTED_FIELDS: usize = 200;
const MOST_FIELDS: usize = 2000;
const LONGEST_PARENT_PATH: usize = 200;
const LONGEST_TYPED: usize = 200;

/// What the text of a field is.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A string.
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

/// One value of the arguments.
pub struct Field {
    /// Such as `order.lines[0].sku`.
    pub path: String,
    /// What stands for `path` until secrets are revealed.
    pub masked_path: Option<String>,
    /// How to read `text`.
    pub kind: Kind,
    /// The whole value.
    pub text: String,
    /// What stands for `text` until secrets are revealed.
    pub masked: Option<String>,
    /// An earlier field has the same name, as a form or a query allows.
    pub is_repeat: bool,
}

impl Field {
    /// The path without its secrets.
    pub fn shown_path(&self) -> &str {
        self.masked_path.as_deref().unwrap_or(&self.path)
    }

    /// The value without its secrets.
    pub fn shown(&self) -> &str {
        self.masked.as_deref().unwrap_or(&self.text)
    }

    fn is_within(&self, list: &str) -> bool {
        let index = self.path.strip_prefix(list).and_then(|rest| rest.strip_prefix('[')?.strip_suffix(']'));
        index.is_some_and(|index| index.parse::<u32>().is_ok())
    }
}

/// The fields of one call.
#[derive(Default)]
pub struct Outline {
    /// In the order in which they were proposed.
    pub fields: Vec<Field>,
    known: KnownSecrets,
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
        let mut outline = Self { known: KnownSecrets::new(known), ..Self::default() };
        match args {
            Value::Object(object) => outline.top_level("", object),
            value => outline.argument("args".into(), value, false),
        }
        outline
    }

    /// Other text about the call, such as its purpose, without the secrets that it holds.
    pub fn mask(&self, text: &str) -> String {
        let text = self.known.mask(text).unwrap_or_else(|| text.into());
        mask_credentials(&text, false).unwrap_or(text)
    }

    fn top_level(&mut self, parent: &str, object: Object<'_>) {
        let mut rest = object;
        for (key, value) in rest.by_ref().take(MOST_TOP_FIELDS) {
            let key = String::from_utf8_lossy(key);
            let is_secret = names::is_secret(&key, value, object);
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
            Value::List(items) if opens && items.clone().next().is_some() => {
                self.list(&path, items, is_secret)
            }
            Value::Object(object) if opens && object.clone().next().is_some() => {
                let mut rest = object;
                while self.allowance > 0
                    && let Some((key, member)) = rest.next()
                {
                    let key = String::from_utf8_lossy(key);
                    let is_secret = is_secret_member(&key, member, value, is_secret);
                    self.value(child_path(&path, &key), member, is_secret);
                }
                self.remainder(&path, Value::Object(rest), rest.count(), is_secret);
            }
            _ => self.as_json(path, value, is_secret),
        }
    }

    fn list(&mut self, path: &str, mut items: List<'_>, is_secret: bool) {
        let is_pair = names::is_secret_pair(items);
        let program = items.clone().next().and_then(Value::as_str).unwrap_or_default();
        let mut previous = "";
        let mut index = 0;
        while self.allowance > 0
            && let Some(item) = items.next()
        {
            self.value(format!("{path}[{index}]"), item, is_secret || (is_pair && index == 1));
            if let (Some(field), Value::String(_)) = (self.fields.last_mut(), item)
                && field.shown() != MASK
            {
                field.masked = mask_argument(program, previous, field.shown()).or(field.masked.take());
            }
            previous = item.as_str().unwrap_or_default();
            index += 1;
        }
        self.remainder(path, Value::List(items), items.count(), is_secret || is_pair);
    }

    fn remainder(&mut self, parent: &str, rest: Value<'_>, count: usize, is_secret: bool) {
        if count > 0 {
            self.as_json(format!("{parent} ({count} more)").trim_start().into(), rest, is_secret);
        }
    }

    fn as_json(&mut self, path: String, value: Value<'_>, is_secret: bool) {
        let text = json(value);
        let is_whole = text.len() > 2 && matches!(value, Value::List(_) | Value::Object(_));
        let masked = self.mask_json(value, &text, is_secret);
        let kind = if is_whole { Kind::Json } else { Kind::Literal };
        self.push(path, kind, text, masked);
    }

    fn text(&mut self, path: String, text: String, is_secret: bool) {
        let masked = self.mask_text(&path, &text, is_secret);
        self.push(path, Kind::Text, text, masked);
    }

    fn push(&mut self, path: String, kind: Kind, text: String, masked: Option<String>) {
        self.allowance = self.allowance.saturating_sub(1);
        let masked_path = self.known.mask(&path);
        self.fields.push(Field { path, masked_path, kind, text, masked, is_repeat: false });
    }

    /// Numbers the repeats among the fields from `first` on, so that every path is unique.
    fn number_repeats(&mut self, first: usize) {
        let mut seen = BTreeMap::<String, usize>::new();
        for field in self.fields.iter_mut().skip(first) {
            let count = seen.entry(field.path.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count > 1 {
                // `ids[]` is how a form spells a list.
                field.is_repeat = !field.path.ends_with("[]\"]");
                for path in field.masked_path.iter_mut().chain([&mut field.path]) {
                    *path = format!("{path} ({count})");
                }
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

    /// Whether `typed` is what the approver had to type for the field at `path`.
    pub fn is_typed(&self, path: &str, tool: &str, typed: &str) -> bool {
        let (expected, kind) = self.typable(path).unwrap_or((tool.into(), Kind::Text));
        // The standard library's parser would add a second table of powers to the module.
        let number = |text: &str| serde_json::from_str::<f64>(text).ok().filter(|_| kind == Kind::Literal);
        typed.trim() == expected || number(&expected).is_some_and(|n| number(typed.trim()) == Some(n))
    }
}
