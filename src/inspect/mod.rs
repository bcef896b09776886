//! Inspectors look inside the call of a generic tool. A call is a read only when shown to be one.

pub mod http;

use std::sync::Arc;

use crate::Error;
use crate::args::{Object, Value};
use crate::escape::excerpt;
use crate::policy::source::{Inspect, Tool};
use crate::policy::{Lane, Ruling, invalid};

pub enum Inspector {
    Http(http::Http),
}

impl Inspector {
    pub fn compile(path: &str, source: &Tool) -> Result<Option<Self>, Error> {
        let http = source.inspect == Some(Inspect::Http);
        let options = [
            ("ignoreArgs", source.ignore_args.is_some(), source.inspect.is_some(), "an inspector"),
            ("hosts", source.hosts.is_some(), http, "inspect: \"http\""),
            ("privateHosts", source.private_hosts.is_some(), http, "inspect: \"http\""),
            ("endpoints", source.endpoints.is_some(), http, "inspect: \"http\""),
        ];
        if let Some((key, .., needs)) = options.iter().find(|(_, given, applies, _)| *given && !applies) {
            return Err(invalid(&format!("{path}.{key}"), format!("needs {needs}")));
        }
        let Some(kind) = source.inspect else { return Ok(None) };
        let common = Common {
            rule: format!("{path}.inspect").into(),
            ignored_args: source.ignore_args.clone().unwrap_or_default(),
        };
        Ok(Some(match kind {
            Inspect::Http => Self::Http(http::Http::compile(path, source, common)?),
        }))
    }

    /// The loosest lane that the call may take, and where it goes.
    pub fn inspect(&self, args: Value<'_>) -> (Ruling, Option<String>) {
        match self {
            Self::Http(http) => http.inspect(args),
        }
    }
}

/// What every inspector has.
pub struct Common {
    rule: Arc<str>,
    ignored_args: Vec<String>,
}

impl Common {
    fn rule(&self, lane: Lane, reason: &str) -> Ruling {
        Ruling { lane, rule: self.rule.clone(), reason: reason.into() }
    }

    fn ask(&self, reason: &str) -> Ruling {
        self.rule(Lane::Confirm, reason)
    }

    /// An argument that the inspector does not read could change what the call does.
    fn check_args(&self, mut args: Object<'_>, known: &[&str]) -> Result<(), String> {
        let expected = |key: &[u8]| {
            known
                .iter()
                .copied()
                .chain(self.ignored_args.iter().map(String::as_str))
                .any(|name| name.as_bytes() == key)
        };
        match args.find(|(key, value)| !expected(key) && !matches!(value, Value::Null)) {
            Some((key, _)) => {
                Err(format!("the argument {} is not inspected", excerpt(&String::from_utf8_lossy(key))))
            }
            None => Ok(()),
        }
    }
}
