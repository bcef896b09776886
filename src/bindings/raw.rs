//! The exports and imports of the modules that take and give plain bytes. `docs/hosts.md` describes them for a host.
#![allow(unsafe_code)]

use std::cell::RefCell;

thread_local! {
    static INPUT: RefCell<Vec<u8>> = RefCell::default();
    static ANSWER: RefCell<Vec<u8>> = RefCell::default();
}

/// Gives the address at which to write inputs of up to this length, until it is called again.
#[unsafe(no_mangle)]
extern "C" fn input(capacity: usize) -> *mut u8 {
    INPUT.with_borrow_mut(|input| {
        input.resize(capacity.max(input.len()), 0);
        input.as_mut_ptr()
    })
}

/// Answers an input of this length. Gives the answer's address in the upper 32 bits and its length in the lower.
#[unsafe(no_mangle)]
extern "C" fn answer(length: usize) -> u64 {
    drop(ANSWER.take());
    let answer = INPUT.with_borrow(|input| perform(input.get(..length).unwrap_or_default()));
    let place = (answer.as_ptr().expose_provenance() as u64) << 32 | answer.len() as u64;
    ANSWER.set(answer);
    place
}

#[cfg(feature = "side-module")]
fn perform(input: &[u8]) -> Vec<u8> {
    super::side::SideCall::perform(input).unwrap_or_default()
}

#[cfg(not(feature = "side-module"))]
use self::core::perform;

#[cfg(feature = "json-module")]
#[cfg_attr(feature = "side-module", allow(dead_code))]
mod core {
    use std::cell::RefCell;

    use crate::bindings::{json, side};
    use crate::protocol::{Config, SideModule};
    use crate::{Bits, Code, Digest, Engine, Error, HostSha256};

    // SAFETY of every call: a host touches only the bytes that it is told of.
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        fn random(out: *mut u8, length: usize);
        /// With `digest`, it also finishes, writes 32 bytes there, and starts over.
        fn sha256(bytes: *const u8, length: usize, digest: *mut u8);
        /// Gives the length of the named module's answer, or a negative number if it trapped.
        fn consult(name: *const u8, name_length: usize, input: *const u8, length: usize) -> isize;
        /// Writes the answer that `consult` got.
        fn read_answer(out: *mut u8);
    }

    struct Host {
        hash_from: usize,
    }

    impl side::Host for Host {
        fn consult(&self, module: SideModule, input: &[u8]) -> Option<Vec<u8>> {
            let name = module.as_str();
            let length = unsafe { consult(name.as_ptr(), name.len(), input.as_ptr(), input.len()) };
            let mut answer = vec![0; length.try_into().ok()?];
            unsafe { read_answer(answer.as_mut_ptr()) };
            Some(answer)
        }
    }

    impl HostSha256 for Host {
        fn least_bytes(&self) -> usize {
            self.hash_from
        }

        fn update(&self, bytes: &[u8]) {
            unsafe { sha256(bytes.as_ptr(), bytes.len(), std::ptr::null_mut()) }
        }

        fn finish(&self, bytes: &[u8]) -> Option<Digest> {
            let mut digest = [0; 32];
            unsafe { sha256(bytes.as_ptr(), bytes.len(), digest.as_mut_ptr()) };
            (digest != [0; 32]).then_some(Bits(digest))
        }
    }

    fn entropy(out: &mut [u8]) -> Result<(), Error> {
        out.fill(0);
        unsafe { random(out.as_mut_ptr(), out.len()) };
        let is_filled = out.iter().any(|byte| *byte != 0);
        if is_filled { Ok(()) } else { Err(Error::new(Code::CoreFailed, "the host gave no random bytes")) }
    }

    fn start(config: Config) -> Result<Engine, Error> {
        let hash_from = config.host_hash_from.unwrap_or(usize::MAX);
        side::engine(config, Host { hash_from }, Box::new(entropy), Some(Box::new(Host { hash_from })))
    }

    pub fn perform(input: &[u8]) -> Vec<u8> {
        thread_local! {
            static ENGINE: RefCell<Option<Engine>> = RefCell::default();
        }
        ENGINE.with_borrow_mut(|engine| json::answer(engine, input, start))
    }
}
