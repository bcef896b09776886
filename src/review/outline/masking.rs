//! What a field shows until its secrets are revealed.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;

use super::{Kind, Outline, json};
use crate::args::Value;
use crate::review::secrets::names::{is_secret, is_secret_pair, names_effect};
use crate::review::secrets::{KnownSecrets, MASK, mask_credentials, runs_code};

/// `gate.fetch` has already replaced a credential header with its hash.
fn is_concealed(text: &str) -> bool {
    text.len() == 41 && text.starts_with("[hidden ")
}

/// A field that is one URL goes to no shell, unless its name says that it is code.
fn is_lone_url(path: &str, text: &str) -> bool {
    let scheme =
        text.bytes().take(24).take_while(|byte| byte.is_ascii_alphanumeric() || b"+:".contains(byte));
    let path = path.to_ascii_lowercase();
    text.get(scheme.count()..).is_some_and(|rest| rest.starts_with("//"))
        && !text.contains(char::is_whitespace)
        && !["command", "cmd", "script", "code", "shell"].iter().any(|word| path.contains(word))
}

/// Whether the member `key` is secret, in an object that is so as a whole if `is_within_secret`.
pub fn is_secret_member(key: &str, member: Value<'_>, object: Value<'_>, is_within_secret: bool) -> bool {
    (is_within_secret && !names_effect(key)) || is_secret(key, member, object.as_object().unwrap_or_default())
}

/// Writes `value` as JSON, with a mask for each secret in it. Gives whether there was one.
fn write_masked(out: &mut String, value: Value<'_>, is_secret: bool, known: &KnownSecrets) -> bool {
    let mut has_secret = false;
    let write_text = |out: &mut String, text: &str| out.push_str(&json(Value::String(text.as_bytes())));
    match value {
        Value::List(items) => {
            let is_pair = is_secret_pair(items);
            out.push('[');
            for (index, item) in items.enumerate() {
                out.push_str(if index == 0 { "" } else { "," });
                has_secret |= write_masked(out, item, is_secret || (is_pair && index == 1), known);
            }
            out.push(']');
        }
        Value::Object(members) => {
            out.push('{');
            for (index, (key, member)) in members.enumerate() {
                let key = String::from_utf8_lossy(key);
                out.push_str(if index == 0 { "" } else { "," });
                write_text(out, &key);
                out.push(':');
                has_secret |=
                    write_masked(out, member, is_secret_member(&key, member, value, is_secret), known);
            }
            out.push('}');
        }
        _ => {
            // A known secret goes first, or a mask over a part of it would leave the rest.
            let without_known = value.as_str().and_then(|text| known.mask(text));
            let rest = without_known.as_ref().map_or(value, |text| Value::String(text.as_bytes()));
            let masked = mask_value(rest, is_secret).or(without_known);
            has_secret = masked.is_some();
            match masked {
                Some(masked) => write_text(out, &masked),
                None => out.push_str(&json(value)),
            }
        }
    }
    has_secret
}

fn mask_whole(text: &str) -> Option<String> {
    (!text.is_empty() && !is_concealed(text) && !runs_code(text)).then(|| MASK.into())
}

fn mask_value(value: Value<'_>, is_secret: bool) -> Option<String> {
    match value.as_str() {
        Some(text) if is_secret => mask_whole(text),
        Some(text) => mask_credentials(text, is_lone_url("", text)),
        None => (is_secret && matches!(value, Value::Number(_))).then(|| MASK.into()),
    }
}

/// Whether there is anything in `value` to mask. It spares most values from being written twice.
fn holds_secret(value: Value<'_>) -> bool {
    match value {
        Value::List(mut items) => is_secret_pair(items) || items.any(holds_secret),
        Value::Object(object) => object.clone().any(|(key, member)| {
            is_secret(&String::from_utf8_lossy(key), member, object) || holds_secret(member)
        }),
        _ => mask_value(value, false).is_some(),
    }
}

impl Outline {
    /// For a string. `is_secret`: its name says that all of it is one.
    pub(super) fn mask_text(&self, path: &str, text: &str, is_secret: bool) -> Option<String> {
        if let Some(masked) = is_secret.then(|| mask_whole(text)).flatten() {
            return Some(masked);
        }
        let is_method = path == "method" && text.len() <= 7 && text.bytes().all(|b| b.is_ascii_alphabetic());
        let without_known = match path {
            _ if is_method => None,
            "url" => self.known.mask_url(text),
            _ => self.known.mask(text),
        };
        mask_credentials(without_known.as_deref().unwrap_or(text), is_lone_url(path, text)).or(without_known)
    }

    /// For a value that is shown as the JSON `text`.
    pub(super) fn mask_json(&self, value: Value<'_>, text: &str, is_secret: bool) -> Option<String> {
        let by_name = match value {
            Value::List(_) | Value::Object(_) if is_secret || holds_secret(value) => {
                let mut masked = String::new();
                write_masked(&mut masked, value, is_secret, &self.known).then_some(masked)
            }
            Value::Number(_) => mask_value(value, is_secret),
            _ => None,
        };
        self.known.mask(by_name.as_deref().unwrap_or(text)).or(by_name)
    }

    /// For a body whose bytes are shown as they are sent, or in base64.
    pub(super) fn mask_bytes(&self, text: &str, kind: Kind) -> Option<String> {
        let is_encoded = kind == Kind::Binary && !self.known.is_empty();
        let holds_known = self.known.occur_in(text.as_bytes())
            || (is_encoded && STANDARD.decode(text).is_ok_and(|bytes| self.known.occur_in(&bytes)));
        holds_known.then(|| MASK.into())
    }
}
