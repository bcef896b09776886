//! Approvers whom a policy names by public key, and what a request demands of them.

mod key;
mod requirements;
mod verify;

use std::rc::Rc;

pub(crate) use key::PublicKey;
pub(crate) use requirements::{Quorum, Requirement, Requirements, is_same_person};
pub use verify::{Signature, verify};

/// [`verify`], which a host loads only when a signature has to be checked, because the curves are large.
pub type SignatureCheck = Rc<dyn Fn(&str, &[u8], &[u8]) -> Result<(), String>>;
