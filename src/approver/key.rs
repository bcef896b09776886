//! An approver's public key, as a policy spells it.

use std::ops::RangeInclusive;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use url::Url;

/// How the SubjectPublicKeyInfo of each kind of key begins.
const ED25519_INFO: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";
const P256_INFO: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";
const RSA_ALGORITHM: &[u8] = b"\x30\x0d\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01\x05\x00";
/// From 2048 to 4096 bits.
const MODULUS_BYTES: RangeInclusive<usize> = 256..=512;

/// The numbers of a public key.
#[derive(Clone, PartialEq)]
pub enum Material {
    /// A compressed point.
    Ed25519([u8; 32]),
    /// An uncompressed point.
    P256([u8; 65]),
    /// The modulus and the exponent, both big-endian.
    Rsa(Vec<u8>, Vec<u8>),
}

/// Where a passkey may be used.
pub struct Passkey<'a> {
    /// The credential's id, in base64url.
    pub credential: &'a str,
    /// The domain that it was made for.
    pub relying_party: &'a str,
    /// The one origin at which it counts.
    pub origin: &'a str,
}

/// One key of an approver.
pub struct PublicKey<'a> {
    /// What checks a signature.
    pub material: Material,
    /// `None` for a key that signs the decision directly.
    pub passkey: Option<Passkey<'a>>,
}

/// The content of a DER value with this tag and a length in two bytes, and what follows it.
fn long_value(tag: u8, bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.strip_prefix(&[tag, 0x82])?.split_first_chunk()?;
    rest.split_at_checked(u16::from_be_bytes(*length).into())
}

impl Material {
    /// Keys of these sizes have one layout. Reading it here keeps the arithmetic out of the core's module.
    fn parse_rsa(bytes: &[u8]) -> Option<Self> {
        let whole =
            |tag, bytes| long_value(tag, bytes).filter(|(_, rest)| rest.is_empty()).map(|value| value.0);
        let bits = whole(0x03, whole(0x30, bytes)?.strip_prefix(RSA_ALGORITHM)?)?;
        let (modulus, exponent) = long_value(0x02, whole(0x30, bits.strip_prefix(&[0])?)?)?;
        let ([0, modulus @ ..], [0x02, length @ 1..=4, exponent @ ..]) = (modulus, exponent) else {
            return None;
        };
        let is_odd = |number: &[u8]| number.last().is_some_and(|last| last % 2 == 1);
        let is_sound = MODULUS_BYTES.contains(&modulus.len())
            && modulus.first() >= Some(&0x80)
            && exponent.len() == usize::from(*length)
            && exponent.first() > Some(&0)
            && exponent != [1]
            && is_odd(modulus)
            && is_odd(exponent);
        is_sound.then(|| Self::Rsa(modulus.into(), exponent.into()))
    }

    /// From either base64 alphabet, since key services differ.
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim_end_matches('=').replace('+', "-").replace('/', "_");
        let bytes = URL_SAFE_NO_PAD.decode(text).ok()?;
        if let Some(rsa) = Self::parse_rsa(&bytes) {
            return Some(rsa);
        }
        match bytes.strip_prefix(P256_INFO) {
            Some(point) => point.try_into().ok().map(Self::P256),
            None => bytes.strip_prefix(ED25519_INFO).unwrap_or(&bytes).try_into().ok().map(Self::Ed25519),
        }
    }
}

impl Passkey<'_> {
    fn is_sound(&self) -> bool {
        let Ok(url) = Url::parse(self.origin) else { return false };
        let below = url.domain().and_then(|host| host.strip_suffix(self.relying_party));
        url.origin().ascii_serialization() == self.origin
            && below.is_some_and(|below| below.is_empty() || below.ends_with('.'))
            && !self.relying_party.is_empty()
            && URL_SAFE_NO_PAD.decode(self.credential).is_ok_and(|id| !id.is_empty())
    }
}

impl<'a> PublicKey<'a> {
    /// Reads `ed25519:KEY` or `passkey:CREDENTIAL:KEY:RELYING_PARTY:ORIGIN`.
    pub fn parse(text: &'a str) -> Result<Self, &'static str> {
        match *text.splitn(5, ':').collect::<Vec<_>>() {
            ["ed25519", key] => match Material::parse(key) {
                Some(material @ Material::Ed25519(_)) => Ok(Self { material, passkey: None }),
                _ => Err("expected an Ed25519 public key in base64, bare or as SubjectPublicKeyInfo"),
            },
            ["passkey", credential, key, relying_party, origin] => {
                let material = Material::parse(key)
                    .ok_or("expected a passkey's public key: P-256, Ed25519, or RSA of 2048 to 4096 bits")?;
                let passkey = Some(Passkey { credential, relying_party, origin }).filter(Passkey::is_sound);
                let unsound =
                    "expected a credential id, and an origin whose host is within the relying party";
                Ok(Self { material, passkey: Some(passkey.ok_or(unsound)?) })
            }
            _ => Err("expected ed25519:KEY or passkey:CREDENTIAL:KEY:RELYING_PARTY:ORIGIN"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passkey_needs_an_origin_within_its_relying_party() {
        let key = URL_SAFE_NO_PAD.encode([7; 32]);
        let parses = |place: &str| PublicKey::parse(&format!("passkey:AQID:{key}:{place}")).is_ok();
        assert!(parses("example.test:https://app.example.test:8443"));
        assert!(!parses("example.test:https://notexample.test"));
        assert!(!parses("example.test:https://example.test/inbox"));
    }
}
