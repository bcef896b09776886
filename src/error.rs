//! The stable codes of everything that the gate refuses.

use std::fmt;

macro_rules! codes {
    ($($variant:ident = $name:literal,)*) => {
        /// Why a call was blocked or refused. The names are part of the public API.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code { $($variant,)* }

        impl Code {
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
    UnknownRequest = "unknown_request",
    NotPending = "not_pending",
    DigestMismatch = "digest_mismatch",
    SignatureRequired = "signature_required",
    NotAnApprover = "not_an_approver",
    TypedMismatch = "typed_mismatch",
    NotEditable = "not_editable",
    NotUnknown = "not_unknown",
    StoreCorrupt = "store_corrupt",
    CoreFailed = "core_failed",
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Error {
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
