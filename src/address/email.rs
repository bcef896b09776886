//! The domain of exactly one mailbox.
//!
//! This accepts less than RFC 5322 on purpose: quoted local parts, comments, groups and the `%` and
//! `!` routes all let one string reach a domain other than its last.

use url::Host;

/// The domain of `ana@example.test` or `Ana Silva <ana@example.test>`.
pub fn domain(mailbox: &str) -> Option<String> {
    let address = match mailbox.strip_suffix('>').and_then(|rest| rest.split_once('<')) {
        Some((name, address)) if name.chars().all(|c| c.is_alphanumeric() || " .-'".contains(c)) => address,
        _ => mailbox,
    };
    let (local, domain) = address.split_once('@')?;
    let made_of = |text: &str, signs: &str| {
        text.split('.')
            .all(|part| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || signs.contains(c)))
    };
    // No `?`: some mailers decode `=?…?=` into further addresses. No leading `-`: sendmail takes it as a flag.
    if !made_of(local, "#$&'*+-=^_~") || local.starts_with('-') || !made_of(domain, "-") {
        return None;
    }
    match Host::parse(domain).ok()? {
        // A look-alike letter that IDNA folds to ASCII may not be folded by the mailer.
        Host::Domain(parsed) if domain.is_ascii() || parsed.contains("xn--") => Some(parsed),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::domain;

    #[test]
    fn only_one_plain_mailbox_has_a_domain() {
        assert_eq!(domain("Ana Silva <ana@EXAMPLE.test>").as_deref(), Some("example.test"));
        for text in ["a@b.test, c@d.test", "a%b.test@c.test", "\"a@b.test\"@c.test", "-f@b.test"] {
            assert_eq!(domain(text), None, "{text}");
        }
    }
}
