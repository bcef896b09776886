//! The JavaScript binding. Each gate has an instance of its own, so state is global here.
//!
//! Building JavaScript values from wasm is slow, so every call after [`configure`] crosses the
//! boundary once, as bytes (see [`frame`]). `js/core/` is the other side.

mod frame;
mod operations;
mod steps;

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use self::frame::{Input, Output};
use self::operations::Session;
use crate::{Code, Core, Digest, Error, HostSha256, KeyRing, Policy, Surroundings};

/// Smaller and faster than the standard allocator.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

#[wasm_bindgen]
extern "C" {
    /// The host's native SHA-256.
    pub type Sha256;
    #[wasm_bindgen(method, js_name = update)]
    fn update_js(this: &Sha256, bytes: &[u8]);
    #[wasm_bindgen(method, js_name = finish)]
    fn finish_js(this: &Sha256, bytes: &[u8]) -> String;

    /// The parts that are wasm modules of their own.
    #[derive(Clone)]
    pub type Modules;
    #[wasm_bindgen(method, js_name = inspectSql)]
    fn inspect_sql(this: &Modules, dialect: &str, text: &str) -> Option<String>;
    /// Gives `true`, or the problem.
    #[wasm_bindgen(method)]
    fn verify(this: &Modules, key: &str, message: &[u8], signature: &[u8]) -> JsValue;
}

impl HostSha256 for Sha256 {
    fn update(&self, bytes: &[u8]) {
        self.update_js(bytes);
    }

    fn finish(&self, bytes: &[u8]) -> Option<Digest> {
        Digest::parse(self.finish_js(bytes))
    }
}

#[derive(Default)]
struct State {
    input: Vec<u8>,
    output: Output,
    session: Option<Session>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

/// Draws random bytes in batches, since each call to the host costs as much as a whole step.
fn batched_random() -> impl FnMut(&mut [u8]) -> Result<(), Error> {
    let mut pool = Vec::new();
    move |out| {
        if pool.len() < out.len() {
            pool.resize(out.len().max(4096), 0);
            getrandom::fill(&mut pool).map_err(|_| {
                pool.clear();
                Error::new(Code::CoreFailed, "the host gave no random bytes")
            })?;
        }
        let start = pool.len() - out.len();
        out.iter_mut().zip(pool.drain(start..)).for_each(|(slot, byte)| *slot = byte);
        Ok(())
    }
}

fn start(
    policy: JsValue,
    secrets: &[Uint8Array],
    sha256: Option<Sha256>,
    surroundings: &Surroundings,
) -> Result<Session, Error> {
    // By way of a JSON value, since serde-wasm-bindgen does not show a struct the keys that it lacks.
    let policy: serde_json::Value = serde_wasm_bindgen::from_value(policy)
        .map_err(|cause| Error::new(Code::InvalidPolicy, format!("policy is not JSON data: {cause}")))?;
    let keys = KeyRing::new(secrets.iter().map(Uint8Array::to_vec))?;
    Ok(Session::new(Core::new(Policy::read(policy, surroundings)?, keys, Box::new(batched_random())), sha256))
}

/// Compiles the policy and derives the keys. Gives the address of the answer.
#[wasm_bindgen]
pub fn configure(
    policy: JsValue,
    secrets: Vec<Uint8Array>,
    sha256: Option<Sha256>,
    modules: Modules,
    home: Option<String>,
) -> usize {
    let sql = modules.clone();
    let surroundings = Surroundings {
        home,
        sql: Some(Rc::new(move |dialect, text| sql.inspect_sql(dialect, text))),
        verify: Rc::new(move |key, message, signature| match modules.verify(key, message, signature) {
            answer if answer.as_bool() == Some(true) => Ok(()),
            answer => Err(answer.as_string().unwrap_or_default()),
        }),
    };
    STATE.with_borrow_mut(|state| {
        state.output.answer(|out| {
            state.session.insert(start(policy, &secrets, sha256, &surroundings)?).describe(out);
            Ok(())
        })
    })
}

/// Takes the `length` bytes that the host has written into the buffer's spare room.
#[allow(unsafe_code)]
fn take_written(input: &mut Vec<u8>, length: usize) {
    // SAFETY: the length is within the allocation, and every byte of wasm memory is initialised.
    // Zeroing it instead would make the system back pages that the host may never write.
    unsafe { input.set_len(length.min(input.capacity())) }
}

/// Makes room for an input of `capacity` bytes, keeping the first `written`. Gives its address.
#[wasm_bindgen]
pub fn reserve(capacity: usize, written: usize) -> usize {
    STATE.with_borrow_mut(|State { input, .. }| {
        take_written(input, written);
        input.shrink_to_fit();
        input.reserve_exact(capacity.saturating_sub(written));
        input.as_mut_ptr().expose_provenance()
    })
}

/// Runs an operation on what the host has written from `start` to `length`.
/// Gives the address of the answer.
#[wasm_bindgen]
pub fn call(operation: u8, start: usize, length: usize) -> usize {
    STATE.with_borrow_mut(|State { input, output, session }| {
        take_written(input, length);
        output.answer(|out| match session {
            Some(session) => {
                session.call(operation, Input::new(input.get_mut(start..).unwrap_or_default()), out)
            }
            None => Err(Error::new(Code::CoreFailed, "the core is not configured")),
        })
    })
}
