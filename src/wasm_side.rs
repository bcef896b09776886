//! The exports of the modules that a host loads on demand. They hold no keys.
//!
//! An input is a letter that names the operation, and sized fields. An answer is its length in four bytes, and then
//! 1 and the result, or 0 and the problem.
#![allow(unsafe_code)]

use std::cell::RefCell;

use crate::fields::FieldReader;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
}

#[cfg(feature = "shell-module")]
fn walk(recipe: &[u8], args: &[u8]) -> Option<Result<Vec<u8>, String>> {
    use std::collections::BTreeMap;

    use crate::Shell;
    thread_local! {
        static SHELLS: RefCell<BTreeMap<Vec<u8>, Shell>> = RefCell::default();
    }
    SHELLS.with_borrow_mut(|shells| {
        if !shells.contains_key(recipe) {
            shells.insert(recipe.into(), Shell::from_recipe(recipe)?);
        }
        let walked = shells.get(recipe)?.walk(args);
        Some(walked.map(|added| added.map_or(Vec::new(), |index| (index as u32).to_le_bytes().into())))
    })
}

fn perform(mut fields: FieldReader<'_>) -> Option<Result<Vec<u8>, String>> {
    match fields.byte()? {
        #[cfg(feature = "review-module")]
        letter @ (b'm' | b'r') => {
            serde_json::to_vec(&crate::review::review(fields.0, letter == b'r')?).ok().map(Ok)
        }
        #[cfg(feature = "review-module")]
        b's' => serde_json::to_vec(&crate::review::summarize(fields.0)?).ok().map(Ok),
        #[cfg(feature = "review-module")]
        b'v' => Some(
            crate::approver::verify(fields.text()?, fields.sized()?, fields.sized()?).map(|()| Vec::new()),
        ),
        #[cfg(feature = "shell-module")]
        b'c' => walk(fields.sized()?, fields.sized()?),
        #[cfg(feature = "sql-module")]
        b'q' => Some(confirmgate_sql::inspect(fields.text()?, fields.text()?).map_or(Ok(Vec::new()), Err)),
        _ => None,
    }
}

/// Gives the address at which to write an input of this length.
#[unsafe(no_mangle)]
extern "C" fn input(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.clear();
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Gives the address of the answer to that input.
#[unsafe(no_mangle)]
extern "C" fn answer() -> *const u8 {
    BUFFER.with_borrow_mut(|buffer| {
        let (verdict, rest) = match perform(FieldReader(buffer)) {
            Some(Ok(result)) => (1, result),
            Some(Err(problem)) => (0, problem.into()),
            None => (0, "the input is malformed".into()),
        };
        *buffer = [&(rest.len() as u32 + 1).to_le_bytes()[..], &[verdict], &rest].concat();
        buffer.as_ptr()
    })
}
