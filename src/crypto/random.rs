//! Random bytes for ids and nonces.

use crate::Error;

/// Fills a buffer with secure random bytes.
pub type Entropy = Box<dyn FnMut(&mut [u8]) -> Result<(), Error>>;

/// Stretches one draw from the host over one visit to the core, since a commit may need hundreds of nonces.
pub struct Random {
    entropy: Entropy,
    stream: Option<blake3::OutputReader>,
}

impl Random {
    pub fn new(entropy: Entropy) -> Self {
        Self { entropy, stream: None }
    }

    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => {
                let mut seed = [0; 32];
                (self.entropy)(&mut seed)?;
                self.stream.insert(blake3::Hasher::new_keyed(&seed).finalize_xof())
            }
        };
        let mut bytes = [0; N];
        stream.fill(&mut bytes);
        Ok(bytes)
    }

    /// Nothing may be left over when the host gets control back, or a forked child would draw its parent's bytes.
    pub fn discard(&mut self) {
        self.stream = None;
    }
}
