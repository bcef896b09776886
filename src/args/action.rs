//! A proposed tool call and its digest.

use sha2::{Digest as _, Sha256};

use crate::args::canonical::{Order, Writer};
use crate::args::escape::push_quoted;
use crate::crypto::bits::Bits;
use crate::{Args, Code, Error, Limits};

/// SHA-256 of an action's canonical text.
pub type Digest = Bits<32>;

/// Stands for the order of the keys in the arguments, which the digest leaves out.
pub(crate) type KeyOrder = Bits<16>;

const LONGEST_TOOL_NAME: usize = 256;

/// A SHA-256 that the host lends because it is faster than ours.
pub trait HostSha256 {
    /// From this size of arguments, calling it costs less than it saves.
    fn least_bytes(&self) -> usize;
    /// Hashes the next bytes.
    fn update(&self, bytes: &[u8]);
    /// Hashes the last bytes, and starts over.
    fn finish(&self, bytes: &[u8]) -> Option<Digest>;
}

/// A proposed tool call.
#[derive(Clone, Debug)]
pub struct Action<'a> {
    /// The tool's name.
    pub tool: &'a str,
    /// Its arguments.
    pub args: Args<'a>,
}

pub(crate) fn check_tool_name(tool: &str) -> Result<(), Error> {
    if (1..=LONGEST_TOOL_NAME).contains(&tool.len()) {
        return Ok(());
    }
    Err(Error::new(Code::InvalidAction, format!("tool must be a name of 1 to {LONGEST_TOOL_NAME} bytes")))
}

/// The positions themselves where they fit, else their hash. Equal digests give equally many positions.
fn key_order(positions: &[u8]) -> KeyOrder {
    let mut order = KeyOrder::ZERO;
    if positions.len() > order.0.len() {
        return Bits::of(blake3::hash(positions).into());
    }
    order.0.iter_mut().zip(positions).for_each(|(slot, position)| *slot = *position);
    order
}

impl Action<'_> {
    /// SHA-256 of the RFC 8785 text of `{ args, tool, v: 1 }`.
    pub fn digest(&self, limits: &Limits, host: Option<&dyn HostSha256>) -> Result<Digest, Error> {
        self.identify(limits, host).map(|(digest, _)| digest)
    }

    pub(crate) fn identify(
        &self,
        limits: &Limits,
        host: Option<&dyn HostSha256>,
    ) -> Result<(Digest, KeyOrder), Error> {
        check_tool_name(self.tool)?;
        let value = self.args.value()?;
        let host = host.filter(|host| self.args.tape().len() >= host.least_bytes());
        let mut own = Sha256::new();
        let mut sink = |piece: &[u8]| match host {
            Some(host) => host.update(piece),
            None => own.update(piece),
        };
        let mut writer = Writer::new(Order::Sorted, limits, &mut sink);
        writer.text.extend_from_slice(br#"{"args":"#);
        let written = writer.args(value);
        let Writer { mut text, positions, .. } = writer;
        text.extend_from_slice(br#","tool":"#);
        push_quoted(&mut text, self.tool.as_bytes());
        text.extend_from_slice(br#","v":1}"#);
        // Finished even after an error, so that the host's hash is clean for the next action.
        let digest = match host {
            Some(host) => host.finish(&text),
            None => Some(Bits(own.chain_update(&text).finalize().into())),
        };
        written?;
        let digest =
            digest.ok_or_else(|| Error::new(Code::CoreFailed, "the host's SHA-256 gave no digest"))?;
        Ok((digest, key_order(&positions)))
    }
}
