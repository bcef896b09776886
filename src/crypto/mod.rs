//! Keys, and what is made with them: tags, tokens and encrypted rows.

pub(crate) mod bits;
pub(crate) mod keys;
pub(crate) mod random;
pub(crate) mod seal;
pub(crate) mod token;
