//! The fields inside an HTTP message: a URL's query, and a form, multipart or JSON body.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use memchr::memmem;
use url::form_urlencoded;

use super::{Kind, MOST_TOP_FIELDS, Outline, child_path};
use crate::args::{Object, Value};
use crate::inspect::http::content_types;
use crate::review::secrets::{MASK, mask_credentials, names};
use crate::{Args, Limits};

/// The value of `name` in a header such as `form-data; name="a"`.
fn parameter<'h>(header: &'h str, name: &str) -> Option<&'h str> {
    header.split([';', '\r', '\n']).find_map(|part| {
        let (key, value) = part.trim().split_once('=')?;
        key.eq_ignore_ascii_case(name).then(|| value.trim_matches('"'))
    })
}

fn looks_like_form(text: &str) -> bool {
    let is_name = |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-.%[]+$".contains(&b));
    !text.contains(char::is_whitespace) && text.split_once('=').is_some_and(|(name, _)| is_name(name))
}

/// Each part's headers and content, if the body is nothing but well-formed parts.
fn parts<'b>(body: &'b [u8], boundary: &str) -> Option<Vec<(&'b str, &'b [u8])>> {
    let delimiter = format!("\r\n--{boundary}");
    let mut rest = body.strip_prefix(delimiter.trim_start().as_bytes())?;
    let mut parts = Vec::new();
    while !matches!(rest, b"--" | b"--\r\n") {
        let (part, after) = rest.split_at_checked(memmem::find(rest, delimiter.as_bytes())?)?;
        let (headers, content) = part.split_at_checked(memmem::find(part, b"\r\n\r\n")?)?;
        parts.push((str::from_utf8(headers).ok()?, content.get(4..)?));
        rest = after.get(delimiter.len()..).filter(|_| parts.len() <= MOST_TOP_FIELDS)?;
    }
    Some(parts)
}

impl Outline {
    /// Adds a top-level argument together with the fields inside it, if it has any.
    pub(super) fn message_part(&mut self, key: &str, value: Value<'_>, args: Object<'_>) -> bool {
        if key == "url"
            && let Some(url) = value.as_str()
        {
            self.text(key.into(), url.into(), false);
            let query = url.split('#').next().and_then(|url| url.split_once('?'));
            self.form("url.query", query.map_or("", |(_, query)| query));
            return true;
        }
        matches!(key, "body" | "data") && self.body(key, value, args)
    }

    fn body(&mut self, path: &str, value: Value<'_>, args: Object<'_>) -> bool {
        let base64 =
            value.as_object().filter(|body| body.count() == 1).and_then(|b| b.get("base64")?.as_str());
        let Some(raw) = value.as_str().or(base64) else { return false };
        let first = self.fields.len();
        let is_http = args.get("url").is_some();
        let mut is_cut_short = false;
        let content_type = content_types(args).first().copied();
        let is = |name: &str| content_type.is_some_and(|given| given.to_ascii_lowercase().starts_with(name));
        let decoded = base64.and_then(|text| STANDARD.decode(text).ok());

        if let Some(boundary) =
            content_type.filter(|_| is("multipart/")).and_then(|t| parameter(t, "boundary"))
        {
            self.multipart(path, decoded.as_deref().unwrap_or(raw.as_bytes()), boundary);
        } else if base64.is_some() {
        } else if is("application/x-www-form-urlencoded")
            || (is_http && content_type.is_none() && looks_like_form(raw))
        {
            self.form(path, raw);
            is_cut_short = self.fields.len() - first == MOST_TOP_FIELDS;
        } else if raw.trim_start().starts_with(['{', '[']) {
            self.json_body(path, raw);
        }

        let inside = self.fields.get(first..).unwrap_or_default();
        if inside.is_empty() && !is_http {
            return false;
        }
        // Fields are a reading of the body, which could differ from the server's. So the body is there too.
        let repeats_secret = inside.iter().any(|field| field.masked.is_some() || field.masked_path.is_some());
        let (path, kind) = match (inside.is_empty(), base64) {
            (true, None) => (path.into(), Kind::Text),
            (true, Some(_)) => (format!("{path}.base64"), Kind::Binary),
            (false, None) => (format!("{path} (as sent)"), Kind::Raw),
            (false, Some(_)) => (format!("{path} (as sent, in base64)"), Kind::Raw),
        };
        let masked = match kind {
            Kind::Text => self.mask_text(&path, raw, false),
            // The rest of a long form is shown nowhere else.
            _ if is_cut_short => self.mask_form(raw),
            _ if repeats_secret => Some(MASK.into()),
            _ => self.mask_bytes(raw, kind),
        };
        self.push(path, kind, raw.into(), masked);
        true
    }

    fn mask_form(&self, raw: &str) -> Option<String> {
        let without_known = self.known.mask(raw);
        let query = ["?", without_known.as_deref().unwrap_or(raw)].concat();
        mask_credentials(&query, true).and_then(|masked| masked.get(1..).map(String::from)).or(without_known)
    }

    fn json_body(&mut self, path: &str, raw: &str) {
        let Ok(json) = Args::from_json(raw, &Limits::default()) else { return };
        match json.value() {
            Ok(Value::Object(object)) => self.top_level(path, object),
            Ok(list) => self.argument(path.into(), list, false),
            Err(_) => {}
        }
    }

    fn form(&mut self, parent: &str, text: &str) {
        let first = self.fields.len();
        for (name, value) in form_urlencoded::parse(text.as_bytes()).take(MOST_TOP_FIELDS) {
            let is_secret = names::names_secret(&name, value.as_bytes());
            self.text(child_path(parent, &name), value.into(), is_secret);
        }
        self.number_repeats(first);
    }

    fn multipart(&mut self, parent: &str, body: &[u8], boundary: &str) {
        let first = self.fields.len();
        for (headers, content) in parts(body, boundary).unwrap_or_default() {
            let name = parameter(headers, "name").unwrap_or_default();
            let mut path = child_path(parent, name);
            if let Some(file) = parameter(headers, "filename") {
                self.text(format!("{path}.filename"), file.into(), false);
                path.push_str(".content");
            }
            match crate::http_message::binary_body(content) {
                Some(text) => {
                    let masked = self.mask_bytes(&text, Kind::Binary);
                    self.push(path, Kind::Binary, text, masked);
                }
                None => {
                    let text = String::from_utf8_lossy(content);
                    let is_secret = names::names_secret(name, content);
                    self.text(path, text.into(), is_secret);
                }
            }
        }
        self.number_repeats(first);
    }
}
