//! Approvers whom a policy names by public key, and what a request demands of them.

mod demands;
mod key;
mod verify;

use std::rc::Rc;

pub(crate) use demands::{Demand, Demands, Quorum, is_same_person};
pub(crate) use key::PublicKey;
pub use verify::{Signature, verify};

/// [`verify`], which a host loads only when a signature has to be checked, because the curves are large.
pub type SignatureCheck = Rc<dyn Fn(&str, &[u8], &[u8]) -> Result<(), String>>;
