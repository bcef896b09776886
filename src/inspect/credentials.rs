//! Recognises credentials inside text by their shape, and knows which hosts issue them.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

/// Who can check a credential, and so may be sent it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Issuer {
    /// These domains, separated by spaces, and their subdomains.
    Domains(&'static str),
    /// The hosts that a JSON Web Token names in its own claims.
    Claims,
    /// A private key is sent to nobody.
    Nobody,
}

/// A credential that was found in a text.
#[derive(Clone, Debug, PartialEq)]
pub struct Credential {
    /// Its bytes in the text. It holds no quote or shell operator.
    pub span: Range<usize>,
    /// What to call it in a sentence, such as "a GitHub token".
    pub kind: &'static str,
    /// Where it may be sent.
    pub issuer: Issuer,
}

/// Tokens that begin with a fixed prefix.
struct Shape {
    prefixes: &'static [&'static str],
    /// The fewest characters after the prefix.
    shortest: usize,
    /// What it may hold besides letters and digits.
    punctuation: &'static [u8],
    kind: &'static str,
    domains: &'static str,
}

const fn shape(
    prefixes: &'static [&'static str],
    shortest: usize,
    punctuation: &'static [u8],
    kind: &'static str,
    domains: &'static str,
) -> Shape {
    Shape { prefixes, shortest, punctuation, kind, domains }
}

/// The kind of `AKIA…`, which a presigned URL shows by design.
pub const AWS_KEY_ID: &str = "an AWS access key";
/// The kind of `sk-…`, which many services besides OpenAI issue.
pub const API_KEY: &str = "an API key";

const GITHUB: &str = "github.com githubusercontent.com ghcr.io";

/// The first shape that fits is taken, so a longer prefix comes before a shorter one.
const SHAPES: &[Shape] = &[
    shape(&["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], 20, b"", "a GitHub token", GITHUB),
    shape(&["github_pat_"], 20, b"_", "a GitHub token", GITHUB),
    shape(&["glpat-", "gldt-", "glrt-", "glptt-"], 20, b"_-", "a GitLab token", "gitlab.com"),
    shape(&["sk-ant-"], 20, b"_-", "an Anthropic key", "anthropic.com"),
    shape(&["sk-or-"], 20, b"_-", "an OpenRouter key", "openrouter.ai"),
    shape(&["sk-"], 20, b"_-", API_KEY, "openai.com"),
    shape(&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], 16, b"", "a Stripe key", "stripe.com"),
    shape(
        &["xoxb-", "xoxp-", "xoxa-", "xoxc-", "xoxe-", "xoxr-", "xoxs-", "xapp-"],
        16,
        b"-",
        "a Slack token",
        "slack.com",
    ),
    shape(&["AKIA", "ASIA"], 16, b"", AWS_KEY_ID, "iam.amazonaws.com sts.amazonaws.com"),
    shape(&["AIza"], 30, b"_-", "a Google API key", "googleapis.com www.google.com maps.google.com"),
    shape(&["ya29.", "GOCSPX-"], 20, b"_-.", "a Google token", "googleapis.com accounts.google.com"),
    shape(&["npm_"], 30, b"", "an npm token", "npmjs.org npmjs.com"),
    shape(&["pypi-AgE"], 30, b"_-", "a PyPI token", "pypi.org"),
    shape(&["hf_"], 30, b"", "a Hugging Face token", "huggingface.co"),
    shape(&["gsk_"], 30, b"", "a Groq key", "groq.com"),
    shape(&["xai-"], 40, b"", "an xAI key", "x.ai"),
    shape(&["SG."], 40, b"_-.", "a SendGrid key", "sendgrid.com"),
    shape(&["dop_v1_", "doo_v1_"], 30, b"", "a DigitalOcean token", "digitalocean.com"),
    shape(&["dckr_pat_"], 20, b"_-", "a Docker token", "docker.com docker.io"),
    shape(&["shpat_", "shpss_", "shpca_"], 30, b"", "a Shopify token", "shopify.com"),
    shape(&["lin_api_"], 30, b"", "a Linear key", "linear.app"),
    shape(&["ntn_"], 30, b"", "a Notion token", "notion.com"),
    shape(&["ATATT"], 40, b"_-", "an Atlassian token", "atlassian.com atlassian.net"),
    shape(&["hvs."], 20, b"_-", "a Vault token", "hashicorp.cloud"),
    shape(&["AGE-SECRET-KEY-1"], 40, b"", "a private key", ""),
];

fn run_of<'t>(text: &'t [u8], punctuation: &[u8]) -> &'t [u8] {
    let end = text.iter().position(|byte| !byte.is_ascii_alphanumeric() && !punctuation.contains(byte));
    text.get(..end.unwrap_or(text.len())).unwrap_or_default()
}

/// Tells a token from a title such as `sk-hynix-reports-2024-results`.
fn is_random(tail: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| tail.iter().any(test);
    tail.split(|byte| !byte.is_ascii_alphanumeric()).any(|run| run.len() >= 16)
        || (has(u8::is_ascii_uppercase) && has(u8::is_ascii_digit))
}

/// What was read at one place: how many bytes, and the credential among them if there is one.
type Reading = (usize, Option<Credential>);

fn prefixed(text: &[u8]) -> Option<Reading> {
    let (shape, prefix) = SHAPES.iter().find_map(|shape| {
        Some((shape, shape.prefixes.iter().find(|prefix| text.starts_with(prefix.as_bytes()))?))
    })?;
    let tail = run_of(text.get(prefix.len()..)?, shape.punctuation);
    let length = prefix.len() + tail.len();
    let is_slack = prefix.starts_with("xox") && tail.first().is_some_and(u8::is_ascii_digit);
    let fits = tail.len() >= shape.shortest
        && (is_slack || is_random(tail))
        && (shape.kind != AWS_KEY_ID || !tail.iter().any(u8::is_ascii_lowercase));
    let issuer = if shape.domains.is_empty() { Issuer::Nobody } else { Issuer::Domains(shape.domains) };
    Some((length, fits.then_some(Credential { span: 0..length, kind: shape.kind, issuer })))
}

/// Three parts in base64url, of which the first two are JSON objects.
fn web_token(text: &[u8]) -> Option<Reading> {
    let header = run_of(text.starts_with(b"eyJ").then_some(text)?, b"_-");
    let length = text.get(header.len()..)?.strip_prefix(b".").and_then(|rest| {
        let claims = run_of(rest, b"_-");
        let signature = run_of(rest.get(claims.len()..)?.strip_prefix(b".")?, b"_-");
        (claims.starts_with(b"ey") && signature.len() >= 8)
            .then_some(header.len() + claims.len() + signature.len() + 2)
    });
    let token =
        length.map(|length| Credential { span: 0..length, kind: "a web token", issuer: Issuer::Claims });
    Some((length.unwrap_or(header.len()), token))
}

/// The first line of a PEM key, and the base64 after it.
fn private_key(text: &[u8]) -> Option<Reading> {
    let label = run_of(text.strip_prefix(b"-----BEGIN")?, b" +");
    let is_private = label.windows(7).any(|word| word == b"PRIVATE");
    let start = "-----BEGIN".len() + label.len();
    let after_label = text.get(start..)?.strip_prefix(b"-----").filter(|_| is_private)?;
    // A line with a space in it is no longer the key, and may be a command.
    let lines = run_of(after_label, b"+/=\r\n");
    let ends_line = !matches!(after_label.get(lines.len()), Some(b' ' | b'\t'));
    let body =
        if ends_line { lines.len() } else { lines.iter().rposition(|byte| *byte == b'\n').unwrap_or(0) };
    let length = start + "-----".len() + body;
    Some((length, Some(Credential { span: 0..length, kind: "a private key", issuer: Issuer::Nobody })))
}

/// The credentials in `text`, in order. The time is linear in its length.
pub fn find(text: &str) -> impl Iterator<Item = Credential> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        while let Some(rest) = bytes.get(at..).filter(|rest| !rest.is_empty()) {
            let start = at;
            let reading = rest
                .first()
                .filter(|byte| STARTS.get(usize::from(**byte)) == Some(&true))
                .and_then(|_| prefixed(rest).or_else(|| web_token(rest)).or_else(|| private_key(rest)));
            // A credential begins a word, so the rest of any other word is skipped.
            let (length, found) = reading.unwrap_or_else(|| (run_of(rest, b"").len().max(1), None));
            at += length;
            if let Some(credential) = found {
                return Some(Credential { span: start..at, ..credential });
            }
        }
        None
    })
}

/// The bytes with which a credential can begin.
static STARTS: std::sync::LazyLock<[bool; 128]> = std::sync::LazyLock::new(|| {
    let prefixes = SHAPES.iter().flat_map(|shape| shape.prefixes).chain(&["eyJ", "-----BEGIN"]);
    std::array::from_fn(|byte| prefixes.clone().any(|prefix| prefix.starts_with(char::from(byte as u8))))
});

/// Whether `host` is `domain` or a subdomain of it.
pub(crate) fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The hosts in a web token's `iss` and `aud`.
fn claimed_hosts(token: &str) -> Option<Vec<String>> {
    let claims = URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    let claims: serde_json::Value = serde_json::from_slice(&claims).ok()?;
    let values = ["iss", "aud"].into_iter().filter_map(|name| claims.get(name));
    let names = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let hosts = names.filter_map(|name| {
        let name = name.as_str()?;
        let host = name.split_once("://").map_or(name, |(_, rest)| rest).split(['/', ':']).next()?;
        host.contains('.').then(|| host.to_ascii_lowercase())
    });
    Some(hosts.collect())
}

impl Credential {
    /// Whether `host` issued this credential of `text`. `None` if the credential does not say who did.
    pub fn is_issued_by(&self, text: &str, host: &str) -> Option<bool> {
        let host = host.trim_end_matches('.');
        match self.issuer {
            Issuer::Nobody => Some(false),
            // Anyone can own a bucket there, and read its log of requests.
            Issuer::Domains(_) if is_within(host, "storage.googleapis.com") => Some(false),
            Issuer::Domains(domains) => Some(domains.split(' ').any(|domain| is_within(host, domain))),
            Issuer::Claims => {
                let hosts = claimed_hosts(text.get(self.span.clone())?).filter(|hosts| !hosts.is_empty())?;
                Some(hosts.iter().any(|domain| is_within(host, domain)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TAIL: &str = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8s9T0";

    fn found(text: &str) -> Vec<&str> {
        find(text).map(|credential| &text[credential.span]).collect()
    }

    #[test]
    fn it_finds_the_token_and_nothing_around_it() {
        for prefix in ["ghp_", "sk-", "sk-ant-api03-", "xoxb-12-", "AIza", "npm_"] {
            let token = format!("{prefix}{TAIL}");
            assert_eq!(found(&format!("é key={token}; rm x")), [&token]);
        }
    }

    #[test]
    fn words_are_not_credentials() {
        let text = format!("sk-hynix-reports-2024-results task-{TAIL} npm_config_registry ASIAN eyJhbGciOi");
        assert_eq!(found(&text), [""; 0]);
    }

    #[test]
    fn a_private_key_ends_before_a_command() {
        let key = "-----BEGIN EC PRIVATE KEY-----\nTUlJ\nRXZR";
        assert_eq!(found(&format!("{key}\nrm x")), [key]);
    }

    #[test]
    fn a_web_token_names_its_own_issuer() {
        let claims = URL_SAFE_NO_PAD.encode(r#"{"iss":"https://example.test/auth"}"#);
        let token = format!("eyJhbGciOiJIUzI1NiJ9.{claims}.{TAIL}");
        let credential = find(&token).next().unwrap();
        assert_eq!(credential.is_issued_by(&token, "api.example.test"), Some(true));
        assert_eq!(credential.is_issued_by(&token, "notexample.test"), Some(false));
    }
}
