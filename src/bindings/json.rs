//! The binding for any other host, in `core-json.wasm`.
//!
//! An input is a [`Message`] as one line of JSON, perhaps followed by a line feed and the arguments as JSON text. The
//! answer is `{ "ok": … }` or `{ "error": { "code": …, "message": … } }`. Bytes are in base64.

use std::io;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;

use crate::protocol::{Config, Message};
use crate::{Blob, Code, Engine, Error};

struct WithBase64;

impl serde_json::ser::Formatter for WithBase64 {
    fn write_byte_array<W: ?Sized + io::Write>(&mut self, out: &mut W, bytes: &[u8]) -> io::Result<()> {
        write!(out, "\"{}\"", STANDARD.encode(bytes))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Reply<T> {
    Ok(T),
    Error(Error),
}

fn to_json(reply: &Reply<impl Serialize>) -> Vec<u8> {
    let mut text = Vec::with_capacity(1024);
    // None of the protocol's types can fail to be written to memory.
    _ = reply.serialize(&mut serde_json::Serializer::with_formatter(&mut text, WithBase64));
    text
}

/// Answers one input. `start` makes the engine from the first.
pub fn answer(
    engine: &mut Option<Engine>,
    input: &[u8],
    start: fn(Config) -> Result<Engine, Error>,
) -> Vec<u8> {
    let (line, args) = match memchr::memchr(b'\n', input).map(|end| input.split_at(end)) {
        Some((line, [_, args @ ..])) => (line, Blob::Json(args.into())),
        _ => (input, Blob::None),
    };
    let invalid = |cause: String| Error::new(Code::InvalidOption, format!("a value is not valid: {cause}"));
    let reply =
        || match (serde_json::from_slice(line).map_err(|cause| invalid(cause.to_string()))?, &mut *engine) {
            (Message::Configure(config), engine) => {
                *engine = Some(start(config)?);
                Ok(to_json(&Reply::Ok(())))
            }
            (_, None) => Err(invalid("the first message must be `configure`".into())),
            (Message::Call { id, call, now }, Some(engine)) => {
                Ok(to_json(&Reply::Ok(engine.call(id, *call, args, now))))
            }
            (Message::Reply { id, reply, now }, Some(engine)) => {
                Ok(to_json(&Reply::Ok(engine.reply(id, reply, now))))
            }
            (Message::Query(query), Some(engine)) => Ok(to_json(&Reply::Ok(engine.query(query, args)?))),
        };
    reply().unwrap_or_else(|error| to_json(&Reply::<()>::Error(error)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{KeyRing, Policy};

    fn start(config: Config) -> Result<Engine, Error> {
        let keys = KeyRing::new(config.secrets.iter().map(|secret| &secret.0))?;
        Engine::new(
            Policy::from_json(&config.policy, &Default::default())?,
            keys,
            config.store,
            Box::new(|_| Ok(())),
            None,
        )
    }

    #[test]
    fn messages_and_bytes_cross_as_json() {
        let mut engine = None;
        let mut send = |input: String| {
            serde_json::from_slice::<Value>(&answer(&mut engine, input.as_bytes(), start)).unwrap()
        };
        let classify = format!("{}\n{{\n}}", json!({ "query": { "classify": "look" } }));
        assert_eq!(send(classify.clone())["error"]["code"], "invalid_option");

        let secret = STANDARD.encode("a secret that is only used in tests");
        let config = json!({ "policy": r#"{"tools":{"look":"read"}}"#, "secrets": [secret], "store": {} });
        assert_eq!(send(json!({ "configure": config }).to_string()), json!({ "ok": null }));
        assert_eq!(send(classify)["ok"]["classify"]["lane"], "read");

        let query = json!({ "query": { "settleBoundary": { "body": "AP8=", "boundary": "x" } } });
        assert_eq!(send(query.to_string())["ok"]["settleBoundary"]["body"], "AP8=");
    }
}
