//! The key ring. Each secret yields an id and one derived key for each purpose.

use hmac::{Hmac, KeyInit};
use sha2::Sha256;

use crate::crypto::bits::Bits;
use crate::{Code, Error};

pub(crate) type KeyId = Bits<4>;
pub(crate) type Tag = Bits<16>;

const SHORTEST_SECRET: usize = 32;
/// Catches a zeroed buffer and `"x".repeat(32)`. No random secret comes near it.
const FEWEST_DISTINCT_BYTES: usize = 5;

/// A key for keyed BLAKE3.
pub(crate) struct TagKey([u8; 32]);

impl TagKey {
    pub fn tag(&self, message: &[u8]) -> Tag {
        Bits::of(blake3::keyed_hash(&self.0, message).into())
    }
}

pub(crate) struct Key {
    pub id: KeyId,
    pub approval: Hmac<Sha256>,
    pub seal: [u8; 32],
    pub entry: TagKey,
    pub head: TagKey,
    pub cut: TagKey,
    pub settings: TagKey,
    pub fingerprint: TagKey,
    pub index: TagKey,
    pub credential: TagKey,
}

impl Key {
    fn derive(secret: &[u8]) -> Result<Self, Error> {
        let weak = |cause: String| {
            Error::new(Code::WeakSecret, format!("{cause}; make one with `openssl rand -hex 32`"))
        };
        if secret.len() < SHORTEST_SECRET {
            return Err(weak(format!("a secret has {} bytes and needs {SHORTEST_SECRET}", secret.len())));
        }
        if (0..=u8::MAX).filter(|byte| secret.contains(byte)).count() < FEWEST_DISTINCT_BYTES {
            return Err(weak("a secret only repeats a few bytes".into()));
        }
        let key = |purpose: &str| blake3::derive_key(&format!("confirmgate v1 {purpose}"), secret);
        Ok(Self {
            id: Bits::of(key("id")),
            approval: Hmac::new_from_slice(&key("approval")).map_err(|cause| weak(cause.to_string()))?,
            seal: key("seal"),
            entry: TagKey(key("entry")),
            head: TagKey(key("head")),
            // Stored marks were made under this name.
            cut: TagKey(key("checkpoint")),
            settings: TagKey(key("settings")),
            fingerprint: TagKey(key("fingerprint")),
            index: TagKey(key("index")),
            credential: TagKey(key("credential")),
        })
    }
}

/// The first key signs and seals. All of them verify and open.
pub struct KeyRing {
    pub(crate) current: Key,
    others: Vec<Key>,
}

impl KeyRing {
    /// Derives the keys of these secrets, newest first.
    pub fn new<S: AsRef<[u8]>>(secrets: impl IntoIterator<Item = S>) -> Result<Self, Error> {
        let mut keys = secrets.into_iter().map(|secret| Key::derive(secret.as_ref()));
        let current = keys.next().ok_or_else(|| Error::new(Code::WeakSecret, "the key ring is empty"))??;
        Ok(Self { current, others: keys.collect::<Result<_, _>>()? })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Key> {
        std::iter::once(&self.current).chain(&self.others)
    }

    pub(crate) fn find(&self, id: KeyId) -> Option<&Key> {
        self.iter().find(|key| key.id == id)
    }

    pub(crate) fn oldest(&self) -> &Key {
        self.others.last().unwrap_or(&self.current)
    }
}
