//! The exports of the core's module. Each gate has an instance of its own, so state is global here.
//!
//! Every host runs these same bytes. Building a host's values from wasm is slow, so a call crosses the boundary
//! once, as bytes (see [`frame`]). `js/core/` and `python/confirmgate/_core/` are the other side.
#![allow(unsafe_code)]

mod frame;
mod host;
mod operations;
mod steps;

use std::cell::RefCell;

use self::frame::{Input, Output};
use self::operations::Session;
use crate::{Core, Error, KeyRing, Policy};

/// Smaller and faster than the standard allocator.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

#[derive(Default)]
struct State {
    input: Vec<u8>,
    output: Output,
    session: Option<Session>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

fn configure(mut input: Input<'_>) -> Result<Session, Error> {
    let (policy, least_bytes) = (input.text()?, input.number()? as usize);
    let surroundings = host::surroundings(input.optional_text()?, input.optional_text()?);
    let sha256 = (least_bytes > 0).then_some(host::Sha256 { least_bytes });
    let mut secrets = Vec::new();
    while !input.is_done() {
        secrets.push(input.bytes()?);
    }
    let keys = KeyRing::new(secrets)?;
    let policy = Policy::from_json(policy, &surroundings)?;
    Ok(Session::new(Core::new(policy, keys, Box::new(host::batched_random())), sha256))
}

/// Takes the `length` bytes that the host has written into the buffer's spare room.
fn take_written(input: &mut Vec<u8>, length: usize) {
    // SAFETY: the length is within the allocation, and every byte of wasm memory is initialised.
    // Zeroing it instead would make the system back pages that the host may never write.
    unsafe { input.set_len(length.min(input.capacity())) }
}

/// Makes room for an input of `capacity` bytes, keeping the first `written`. Gives its address.
#[unsafe(no_mangle)]
extern "C" fn reserve(capacity: usize, written: usize) -> usize {
    STATE.with_borrow_mut(|State { input, .. }| {
        take_written(input, written);
        input.shrink_to_fit();
        input.reserve_exact(capacity.saturating_sub(written));
        input.as_mut_ptr().expose_provenance()
    })
}

/// Runs an operation on what the host has written from `start` to `length`, and gives the address of the answer.
/// Until one has succeeded, any operation compiles the policy and derives the keys.
#[unsafe(no_mangle)]
extern "C" fn call(operation: usize, start: usize, length: usize) -> usize {
    STATE.with_borrow_mut(|State { input, output, session }| {
        take_written(input, length);
        let input = Input::new(input.get_mut(start..).unwrap_or_default());
        output.answer(|out| match session {
            Some(session) => session.call(operation, input, out),
            None => configure(input).map(|started| session.insert(started).describe(out)),
        })
    })
}
