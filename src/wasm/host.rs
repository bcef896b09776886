//! What the core imports. `docs/hosts.md` describes each function for a host.
#![allow(unsafe_code)]

use std::rc::Rc;

use crate::fields::FieldWriter;
use crate::inspect::shell::Walked;
use crate::{Bits, Code, Digest, Error, HostSha256, Surroundings};

// SAFETY of every call: a host touches only the bytes that it is told of.
#[link(wasm_import_module = "host")]
unsafe extern "C" {
    fn random(out: *mut u8, length: usize);
    /// With `digest`, it also finishes, writes 32 bytes there, and starts over.
    fn sha256(bytes: *const u8, length: usize, digest: *mut u8);
    /// Gives the length of the answer, or a negative number if there is none.
    fn consult(module: u32, input: *const u8, length: usize, out: *mut u8, capacity: usize) -> isize;
}

pub struct Sha256 {
    pub least_bytes: usize,
}

impl HostSha256 for Sha256 {
    fn least_bytes(&self) -> usize {
        self.least_bytes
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

/// Draws random bytes in batches, since each call to the host costs as much as a whole step.
pub fn batched_random() -> impl FnMut(&mut [u8]) -> Result<(), Error> {
    let mut pool = Vec::new();
    move |out| {
        if pool.len() < out.len() {
            pool = vec![0; out.len().max(4096)];
            unsafe { random(pool.as_mut_ptr(), pool.len()) };
            if pool.ends_with(&[0; 16]) {
                pool.clear();
                return Err(Error::new(Code::CoreFailed, "the host gave no random bytes"));
            }
        }
        let start = pool.len() - out.len();
        out.iter_mut().zip(pool.drain(start..)).for_each(|(slot, byte)| *slot = byte);
        Ok(())
    }
}

/// The modules that a host loads on demand, by their numbers. Each reads the fields in `src/wasm_side.rs`.
#[derive(Clone, Copy)]
enum Side {
    Review,
    Shell,
    Sql,
}

const LONGEST_ANSWER: usize = 1024;

/// `Ok`: what follows a first byte of 1. `Err`: the text after any other, or `failure` if the module trapped.
fn ask(side: Side, operation: u8, fields: &[&[u8]], failure: &str) -> Result<Vec<u8>, String> {
    let (mut input, mut out) = (vec![operation], [0; LONGEST_ANSWER]);
    fields.iter().fold(&mut FieldWriter(&mut input), |input, field| input.sized(field));
    let length = unsafe { consult(side as u32, input.as_ptr(), input.len(), out.as_mut_ptr(), out.len()) };
    match usize::try_from(length).ok().and_then(|length| out.get(..length)) {
        Some([1, rest @ ..]) => Ok(rest.into()),
        Some([_, problem @ ..]) => Err(String::from_utf8_lossy(problem).into()),
        _ => Err(failure.into()),
    }
}

/// `secret_variables`: their names, joined by `=`, which no name holds.
pub fn surroundings(home: Option<&str>, secret_variables: Option<&str>) -> Surroundings {
    let walk = |recipe: &[u8], args: &[u8]| -> Walked {
        let answer = ask(Side::Shell, b'c', &[recipe, args], "the command could not be inspected")?;
        Ok(answer.first_chunk().map(|index| u32::from_le_bytes(*index) as usize))
    };
    Surroundings {
        home: home.map(String::from),
        secret_variables: secret_variables
            .iter()
            .flat_map(|names| names.split_terminator('='))
            .map(String::from)
            .collect(),
        shell: Rc::new(move |shell, args| walk(shell.recipe(), args)),
        sql: Some(Rc::new(|dialect, text| {
            ask(Side::Sql, b'q', &[dialect.as_bytes(), text.as_bytes()], "the SQL could not be inspected")
                .err()
        })),
        verify: Rc::new(|key, message, signature| {
            let fields = [key.as_bytes(), message, signature];
            ask(Side::Review, b'v', &fields, "the signature could not be checked").map(drop)
        }),
        file_system: None,
        known_tools: None,
    }
}
