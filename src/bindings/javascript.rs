//! The binding for JavaScript, in `core.wasm`. Each gate has an instance of its own.

use js_sys::Uint8Array;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

use super::side;
use crate::protocol::{Config, SideModule, StoreReply};
use crate::{Blob, Code, Digest, Engine, Error, HostSha256};

#[wasm_bindgen]
extern "C" {
    /// What the host lends to the core. Its methods must not throw, nor keep the bytes that they are shown.
    #[derive(Clone)]
    pub type Host;

    #[wasm_bindgen(method)]
    fn consult(this: &Host, module: &str, input: &[u8]) -> Option<Uint8Array>;

    #[wasm_bindgen(method, js_name = followLinks)]
    fn follow_links(this: &Host, path: &str) -> Option<String>;

    #[wasm_bindgen(method, js_name = updateHash)]
    fn update_hash(this: &Host, bytes: &[u8]);

    /// Hashes the last bytes, gives the digest in hex, and starts over.
    #[wasm_bindgen(method, js_name = finishHash)]
    fn finish_hash(this: &Host, bytes: &[u8]) -> String;
}

impl side::Host for Host {
    fn consult(&self, module: SideModule, input: &[u8]) -> Option<Vec<u8>> {
        Host::consult(self, module.as_str(), input).map(|answer| answer.to_vec())
    }

    fn follow_links(&self, path: &str) -> Option<String> {
        Host::follow_links(self, path)
    }
}

struct Sha256 {
    host: Host,
    least_bytes: usize,
}

impl HostSha256 for Sha256 {
    fn least_bytes(&self) -> usize {
        self.least_bytes
    }

    fn update(&self, bytes: &[u8]) {
        self.host.update_hash(bytes);
    }

    fn finish(&self, bytes: &[u8]) -> Option<Digest> {
        Digest::parse(self.host.finish_hash(bytes))
    }
}

fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(serde_wasm_bindgen::to_value(value)?)
}

/// An error is thrown as a plain `{ code, message }`, which tells it from a trap.
impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        to_js(&error).unwrap_or_else(|thrown| thrown)
    }
}

fn from_js<T: DeserializeOwned>(value: JsValue) -> Result<T, Error> {
    serde_wasm_bindgen::from_value(value).map_err(|cause| {
        let message = JsValue::from(cause).unchecked_into::<js_sys::Error>().message();
        Error::new(Code::InvalidOption, format!("a value is not valid: {}", String::from(message)))
    })
}

fn blob(bytes: Option<Vec<u8>>, is_json: bool) -> Blob {
    bytes.map_or(Blob::None, if is_json { Blob::Json } else { Blob::Tape })
}

/// One gate. Its methods are those of [`Engine`].
#[wasm_bindgen]
pub struct Core(Engine);

#[wasm_bindgen]
impl Core {
    /// Takes a [`Config`].
    #[wasm_bindgen(constructor)]
    pub fn new(config: JsValue, host: Host) -> Result<Core, JsValue> {
        let config: Config = from_js(config)?;
        let entropy = |out: &mut [u8]| {
            getrandom::fill(out)
                .map_err(|cause| Error::new(Code::CoreFailed, format!("there are no random bytes: {cause}")))
        };
        let sha256 = config
            .host_hash_from
            .map(|least_bytes| Box::new(Sha256 { host: host.clone(), least_bytes }) as _);
        Ok(Self(side::engine(config, host, Box::new(entropy), sha256)?))
    }

    /// Takes a [`Call`](crate::protocol::Call) and the tape of its arguments, and gives effects.
    pub fn call(
        &mut self,
        id: u32,
        call: JsValue,
        tape: Option<Vec<u8>>,
        now: f64,
    ) -> Result<JsValue, JsValue> {
        to_js(&self.0.call(id, from_js(call)?, blob(tape, false), now as u64))
    }

    /// Takes a [`StoreReply`], and gives effects. A reply that cannot be read is a failure of the store.
    pub fn reply(&mut self, id: u32, reply: JsValue, now: f64) -> Result<JsValue, JsValue> {
        let reply = from_js(reply).unwrap_or_else(|error| StoreReply::Failed(error.message));
        to_js(&self.0.reply(id, reply, now as u64))
    }

    /// Takes a [`Query`](crate::protocol::Query), with arguments as a tape or as JSON text.
    pub fn query(
        &mut self,
        query: JsValue,
        args: Option<Vec<u8>>,
        is_json: bool,
    ) -> Result<JsValue, JsValue> {
        to_js(&self.0.query(from_js(query)?, blob(args, is_json))?)
    }
}
