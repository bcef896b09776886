//! An approver's public key, as a policy spells it.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use url::Url;

/// How the SubjectPublicKeyInfo of each kind of key begins.
const ED25519_INFO: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";
const P256_INFO: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";

#[derive(Clone, PartialEq)]
pub enum Point {
    Ed25519([u8; 32]),
    P256([u8; 65]),
}

pub struct Passkey<'a> {
    /// The credential's id, in base64url.
    pub credential: &'a str,
    pub relying_party: &'a str,
    pub origin: &'a str,
}

pub struct PublicKey<'a> {
    pub point: Point,
    pub passkey: Option<Passkey<'a>>,
}

impl Point {
    /// From either base64 alphabet, since key services differ.
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim_end_matches('=').replace('+', "-").replace('/', "_");
        let bytes = URL_SAFE_NO_PAD.decode(text).ok()?;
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
    pub fn parse(text: &'a str) -> Result<Self, &'static str> {
        match *text.splitn(5, ':').collect::<Vec<_>>() {
            ["ed25519", key] => match Point::parse(key) {
                Some(point @ Point::Ed25519(_)) => Ok(Self { point, passkey: None }),
                _ => Err("expected an Ed25519 public key in base64, bare or as SubjectPublicKeyInfo"),
            },
            ["passkey", credential, key, relying_party, origin] => {
                let point = Point::parse(key).ok_or("expected a passkey's P-256 or Ed25519 public key")?;
                let passkey = Some(Passkey { credential, relying_party, origin }).filter(Passkey::is_sound);
                let unsound =
                    "expected a credential id, and an origin whose host is within the relying party";
                Ok(Self { point, passkey: Some(passkey.ok_or(unsound)?) })
            }
            _ => Err("expected ed25519:KEY or passkey:CREDENTIAL:KEY:RELYING_PARTY:ORIGIN"),
        }
    }
}
