//! What the state machine gathers for a review. It travels as bytes, since a host may build the review in
//! a wasm module of its own.

use crate::Args;
use crate::approval::Request;
use crate::fields::{FieldReader, FieldWriter};
use crate::review::outline::PastDecision;

/// All that a review is built from.
pub struct ReviewInput<'a> {
    /// In Unix milliseconds.
    pub now: u64,
    /// It is pending.
    pub request: Box<Request<'a>>,
    /// The very bytes that gave the request's digest.
    pub args: Args<'a>,
    /// Newest first.
    pub past_decisions: Vec<PastDecision<'a>>,
}

impl<'a> ReviewInput<'a> {
    /// What [`Self::read`] reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut request = Vec::new();
        self.request.encode(&mut FieldWriter(&mut request));
        let mut out = FieldWriter(&mut bytes);
        out.number(self.now).bytes(self.request.id.0).sized(&request).sized(self.args.tape());
        self.past_decisions.iter().for_each(|decision| decision.encode(&mut out));
        bytes
    }

    /// `None` if the bytes are malformed.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut fields = FieldReader(bytes);
        Some(Self {
            now: fields.number()?,
            request: Request::decode(fields.bits()?, 0, FieldReader(fields.sized()?))?,
            args: Args::from_tape(fields.sized()?),
            past_decisions: PastDecision::decode_all(fields),
        })
    }
}
