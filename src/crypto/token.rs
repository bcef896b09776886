//! What an approver signs, and the bearer token that carries the result.

use std::fmt;

use hmac::Mac as _;

use crate::crypto::bits::Bits;
use crate::crypto::keys::{Key, KeyId};
use crate::fields::FieldWriter;
use crate::{Digest, RequestId};

const PREFIX: &str = "cg1";

/// Everything that a decision vouches for. Any signature scheme signs these same bytes.
pub struct Statement<'a> {
    pub request: RequestId,
    pub digest: Digest,
    pub scope: Option<&'a str>,
    pub approved: bool,
    pub by: &'a str,
    pub expires_at: u64,
}

impl Statement<'_> {
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(192);
        let mut out = FieldWriter(&mut bytes);
        out.bytes(*b"confirmgate decision v1\0").bytes(self.request.0).bytes(self.digest.0);
        out.bytes([self.approved.into()]).number(self.expires_at).text(self.scope).text(Some(self.by));
        bytes
    }

    pub fn sign(&self, key: &Key) -> Proof {
        let mac = key.approval.clone().chain_update(self.bytes()).finalize();
        Proof { key: key.id, mac: Bits(mac.into_bytes().into()) }
    }
}

/// An HMAC-SHA-256 of a [`Statement`].
#[derive(Clone, Copy)]
pub struct Proof {
    pub key: KeyId,
    pub mac: Bits<32>,
}

impl Proof {
    pub fn verifies(&self, other: &Self) -> bool {
        self.mac.verifies(&other.mac) && self.key == other.key
    }
}

/// Parsing one proves nothing: its proof has to match the stored request.
#[derive(Clone, Copy)]
pub struct Token {
    pub(crate) request: RequestId,
    pub(crate) proof: Proof,
}

impl Token {
    pub(crate) fn parse(token: &[u8]) -> Option<Self> {
        fn part<const BYTES: usize>(rest: &[u8]) -> Option<(Bits<BYTES>, &[u8])> {
            let (hex, rest) = rest.strip_prefix(b".")?.split_at_checked(2 * BYTES)?;
            Some((Bits::parse(hex)?, rest))
        }
        let (request, rest) = part(token.strip_prefix(PREFIX.as_bytes())?)?;
        let (key, rest) = part(rest)?;
        let (mac, rest) = part(rest)?;
        rest.is_empty().then_some(Self { request, proof: Proof { key, mac } })
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}.{}.{}.{}", self.request, self.proof.key, self.proof.mac)
    }
}
