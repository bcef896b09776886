//! The stable codes of everything that the gate refuses.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($variant:ident = $name:literal,)*) => {
        /// Why a call was blocked or refused. The names are part of the public API.
        #[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[allow(missing_docs, reason = "docs/api.md describes each code")]
        pub enum Code { $(#[serde(rename = $name)] $variant,)* }

        impl Code {
            /// Its public name.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

codes! {
    UnknownTool = "unknown_tool",
    Denied = "denied",
    InvalidAction = "invalid_action",
    TooLarge = "too_large",
    MalformedToken = "malformed_token",
    BadSignature = "bad_signature",
    UnknownToken = "unknown_token",
    ActionMismatch = "action_mismatch",
    Expired = "expired",
    AlreadyUsed = "already_used",
    Rejected = "rejected",
    InvalidPolicy = "invalid_policy",
    InvalidOption = "invalid_option",
    WeakSecret = "weak_secret",
    WrongSecret = "wrong_secret",
    UnknownRequest = "unknown_request",
    NotPending = "not_pending",
    DigestMismatch = "digest_mismatch",
    SignatureRequired = "signature_required",
    NotAnApprover = "not_an_approver",
    TypedMismatch = "typed_mismatch",
    NotEditable = "not_editable",
    NotUnknown = "not_unknown",
    StoreFailed = "store_failed",
    StoreCorrupt = "store_corrupt",
    CoreFailed = "core_failed",
}

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct Error {
    /// The kind of failure.
    pub code: Code,
    /// Its cause, for a person.
    pub message: String,
}

impl Error {
    /// An error with this code and message.
    #[cold]
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.as_str(), self.message)
    }
}

impl std::error::Error for Error {}
