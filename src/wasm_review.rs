//! The exports of the review module, which a host loads only to show a request or check a signature. It
//! has no state and no keys. `js/core/modules.ts` is the other side.

use wasm_bindgen::prelude::*;

/// JSON text.
#[wasm_bindgen]
pub fn review(dossier: &[u8], reveal: bool) -> Option<String> {
    serde_json::to_string(&crate::review::review(dossier, reveal)?).ok()
}

/// JSON text.
#[wasm_bindgen]
pub fn summarize(dossier: &[u8]) -> Option<String> {
    serde_json::to_string(&crate::review::summarize(dossier)?).ok()
}

/// Gives the problem, if there is one.
#[wasm_bindgen]
pub fn verify(key: &str, message: &[u8], signature: &[u8]) -> Option<String> {
    crate::approver::verify(key, message, signature).err()
}
