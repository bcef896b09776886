#![no_main]

use confirmgate::approver::{Signature, verify};

/// Its point is the generator of P-256.
const KEY: &str = "passkey:AQID:MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEaxfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpZP40Li_hp_m47n60p8D54WK84zV2sxXs7LtkBoN79R9Q:a.test:https://a.test";

libfuzzer_sys::fuzz_target!(|input: (&str, &[u8], &[u8], &[u8])| {
    let (key, signature, authenticator_data, client_data) = input;
    let stored = Signature { signature, authenticator_data, client_data }.to_bytes();
    for (key, stored) in [(KEY, &*stored), (key, &*stored), (KEY, client_data)] {
        assert!(verify(key, b"a decision", stored).is_err());
    }
});
