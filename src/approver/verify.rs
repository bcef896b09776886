//! Checks an Ed25519 signature, or a WebAuthn assertion, of a decision.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use p256::ecdsa::signature::Verifier as _;
use sha2::{Digest as _, Sha256};

use super::key::{Material, Passkey, PublicKey};
use crate::args::Value;
use crate::fields::{FieldReader, FieldWriter};
use crate::{Args, Limits};

const USER_PRESENT: u8 = 1;
const USER_VERIFIED: u8 = 4;

/// What an approver's key gave. The last two are empty unless it is a passkey.
#[derive(Clone, Copy, Default)]
pub struct Signature<'a> {
    /// Ed25519 and RSA as they are, and ECDSA in DER.
    pub signature: &'a [u8],
    /// The `authenticatorData` of an assertion.
    pub authenticator_data: &'a [u8],
    /// Its `clientDataJSON`.
    pub client_data: &'a [u8],
}

impl<'a> Signature<'a> {
    /// The form in which it is stored and verified.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        FieldWriter(&mut bytes).sized(self.signature).sized(self.authenticator_data).sized(self.client_data);
        bytes
    }

    fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut fields = FieldReader(bytes);
        Some(Self {
            signature: fields.sized()?,
            authenticator_data: fields.sized()?,
            client_data: fields.sized()?,
        })
    }
}

fn is_signed(material: &Material, message: &[u8], signature: &[u8]) -> Option<()> {
    match material {
        // Strict, since one signature can pass for every message under a key of small order.
        Material::Ed25519(key) => ed25519_dalek::VerifyingKey::from_bytes(key)
            .ok()?
            .verify_strict(message, &ed25519_dalek::Signature::from_slice(signature).ok()?)
            .ok(),
        Material::P256(key) => p256::ecdsa::VerifyingKey::from_sec1_bytes(key)
            .ok()?
            .verify(message, &p256::ecdsa::Signature::from_der(signature).ok()?)
            .ok(),
        Material::Rsa(modulus, exponent) => {
            let [modulus, exponent] =
                [modulus, exponent].map(|bytes| rsa::BoxedUint::from_be_slice_vartime(bytes));
            rsa::PublicKey::new(modulus, exponent).ok()?.pkcs1v15_verify::<Sha256>(message, signature).ok()
        }
    }
}

/// The counter is not checked: synced passkeys leave it at zero, and a challenge is used only once.
fn check_ceremony(passkey: &Passkey<'_>, message: &[u8], signed: &Signature<'_>) -> Result<(), &'static str> {
    let text = str::from_utf8(signed.client_data).ok();
    let json = text.and_then(|text| Args::from_json(text, &Limits::default()).ok());
    let client = json.as_ref().and_then(|json| json.value().ok()?.as_object());
    let client = client.ok_or("the passkey's client data is not a JSON object")?;
    let says = |name: &str, expected: &str| client.get(name).and_then(Value::as_str) == Some(expected);
    let Some((party, [flags, _, _, _, _, ..])) = signed.authenticator_data.split_at_checked(32) else {
        return Err("the passkey's authenticator data is cut short");
    };
    let is_top_level = matches!(client.get("crossOrigin"), None | Some(Value::Bool(false)));
    let checks = [
        (says("type", "webauthn.get"), "the passkey's answer is not an assertion"),
        (says("challenge", &URL_SAFE_NO_PAD.encode(message)), "the passkey signed another decision"),
        (says("origin", passkey.origin), "the passkey was used at another origin"),
        (is_top_level && client.get("topOrigin").is_none(), "the passkey was used in another site's frame"),
        (*party == *Sha256::digest(passkey.relying_party), "the passkey is for another relying party"),
        (flags & USER_PRESENT != 0, "the passkey did not check that its user is present"),
        (flags & USER_VERIFIED != 0, "the passkey did not verify its user"),
    ];
    checks.iter().find(|(passed, _)| !passed).map_or(Ok(()), |(_, problem)| Err(problem))
}

/// Checks the bytes of a [`Signature`] of `message`, under a key as a policy spells it. The error is
/// empty if that key did not sign, and otherwise says what is wrong with a passkey's ceremony.
pub fn verify(key: &str, message: &[u8], signature: &[u8]) -> Result<(), String> {
    let (key, signed) = PublicKey::parse(key).ok().zip(Signature::read(signature)).ok_or("")?;
    let Some(passkey) = &key.passkey else {
        return is_signed(&key.material, message, signed.signature).ok_or_else(String::new);
    };
    let ceremony = [signed.authenticator_data, &Sha256::digest(signed.client_data)].concat();
    is_signed(&key.material, &ceremony, signed.signature).ok_or("")?;
    Ok(check_ceremony(passkey, message, &signed)?)
}
