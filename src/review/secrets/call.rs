//! Keeps a call's `secrets` out of all that the audit and the store record about it.

use std::borrow::Cow;

use super::{KnownSecrets, mask_credentials};
use crate::protocol::{Fault, RunOptions};
use crate::{Code, Error, Verdict};

/// Every field is searched for each of them, and a pending request carries them.
const MOST_SECRETS: usize = 128;
const MOST_BYTES: usize = 1 << 20;
/// A shorter secret, such as a PIN, occurs in an id by chance.
const SHORTEST_WITHIN_NAME: usize = 6;

impl KnownSecrets {
    /// A sentence without the secrets, also where it quotes only the start of one.
    fn mask_sentence(&self, sentence: &str) -> String {
        let masked = self.mask(sentence).unwrap_or_else(|| sentence.into());
        let pieces = masked.split_inclusive('…').map(|piece| match piece.strip_suffix("\"…") {
            Some(cut) => self.mask_end(cut).map_or_else(|| piece.into(), |cut| cut + "\"…"),
            None => piece.into(),
        });
        pieces.collect()
    }

    /// A destination without the secrets, also where it ends within one.
    fn mask_destination(&self, destination: &str) -> String {
        let masked = self.mask_url(destination).unwrap_or_else(|| destination.into());
        let path_start = masked.match_indices('/').nth(2).map_or(masked.len(), |(at, _)| at);
        let (origin, path) = masked.split_at_checked(path_start).unwrap_or_default();
        [origin, self.mask_end(path).as_deref().unwrap_or(path)].concat()
    }
}

/// Masks the caller's secrets in its purpose, and in the verdict or the fault of its action.
///
/// The names that identify a call cannot be changed, so a secret in one of them is an error.
pub fn redact_call(
    tool: &str,
    options: &mut RunOptions,
    answer: Result<&mut Verdict, &mut Fault>,
) -> Result<(), Error> {
    let Some(secrets) = &mut options.secrets else { return Ok(()) };
    secrets.retain(|secret| !secret.is_empty());
    if secrets.is_empty() {
        return Ok(());
    }
    secrets.sort();
    secrets.dedup();
    if secrets.len() > MOST_SECRETS || secrets.iter().map(String::len).sum::<usize>() > MOST_BYTES {
        let message = format!("secrets can be at most {MOST_SECRETS} values, of {MOST_BYTES} bytes in all");
        return Err(Error::new(Code::InvalidOption, message));
    }
    let long: Vec<_> = secrets.iter().filter(|secret| secret.len() >= SHORTEST_WITHIN_NAME).collect();
    let long = KnownSecrets::new(&long);
    // A name that the policy lists is the application's own word, which a password may happen to be part of.
    let is_listed = answer.as_ref().is_ok_and(|verdict| !verdict.unlisted);
    for (option, name) in [
        ("tool", Some(tool).filter(|_| !is_listed)),
        ("scope", options.scope.as_deref()),
        ("callId", options.call_id.as_deref()),
        ("requester", options.requester.as_deref()),
    ] {
        let Some(name) = name else { continue };
        if long.occur_in(name.as_bytes()) || secrets.iter().any(|secret| secret == name) {
            let message = format!("{option} holds one of the secrets, and the audit would record it");
            return Err(Error::new(Code::InvalidOption, message));
        }
    }

    let known = KnownSecrets::new(secrets);
    options.purpose = options.purpose.take().map(|purpose| known.mask(&purpose).unwrap_or(purpose));
    match answer {
        Ok(verdict) => {
            verdict.ruling.reason = known.mask_sentence(&verdict.ruling.reason).into();
            verdict.destination = verdict.destination.as_deref().map(|place| known.mask_destination(place));
        }
        Err(fault) => {
            fault.redacted = Some(known.mask_sentence(fault.redacted.as_ref().unwrap_or(&fault.message)));
        }
    }
    Ok(())
}

/// The same for an approver's edit, which inherits the `secrets` of the agent's call. A destination that
/// holds one is left out.
pub fn redact_edit(secrets: &[&str], destination: &mut Option<&str>, reason: &mut Cow<'_, str>) {
    let known = KnownSecrets::new(secrets);
    *destination = destination.filter(|place| known.mask_destination(place) == *place);
    *reason = known.mask_sentence(reason).into();
}

/// What the audit keeps of someone's reason for ending a request with these `secrets`.
pub fn redact_note<'n>(secrets: &[&str], note: &'n str) -> Cow<'n, str> {
    // They are looked for first, since a mask over a part of one would hide the rest from the search.
    if KnownSecrets::new(secrets).occur_in(note.as_bytes()) {
        return "a reason that quoted a secret".into();
    }
    mask_credentials(note, true).map_or(note.into(), Cow::Owned)
}
