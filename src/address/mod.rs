//! URLs, hosts, e-mail addresses and file paths, parsed before they are compared.
//!
//! The tool that gets a value may parse it differently. A value with more than one plausible
//! reading has no reading here, which can only tighten a decision.

pub mod email;
pub mod file_system;
pub mod glob;
pub mod host;
pub mod path;
pub mod web;
