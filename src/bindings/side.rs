//! The calls from the core to the modules that a host loads on demand. A host carries them as bytes, unread.
//! The modules hold no keys.

use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::crypto::random::Entropy;
use crate::protocol::{Config, SideModule};
use crate::{Engine, Error, HostSha256, KeyRing, Policy, Surroundings};

/// Borrowed bytes, which serde would otherwise write one at a time.
fn as_bytes<S: serde::Serializer>(bytes: &&[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

#[derive(Deserialize, Serialize)]
pub enum SideCall<'a> {
    /// Gives a `Review` as JSON, for the host itself.
    Review {
        #[serde(serialize_with = "as_bytes")]
        input: &'a [u8],
        reveal: bool,
    },
    /// Gives a `RequestSummary` as JSON, for the host itself.
    Summarize(#[serde(serialize_with = "as_bytes")] &'a [u8]),
    Verify {
        key: &'a str,
        message: &'a [u8],
        signature: &'a [u8],
    },
    Walk {
        #[serde(serialize_with = "as_bytes")]
        recipe: &'a [u8],
        #[serde(serialize_with = "as_bytes")]
        args: &'a [u8],
    },
    Survey(Vec<String>),
    InspectSql {
        dialect: &'a str,
        text: &'a str,
    },
}

impl<'a> SideCall<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).unwrap_or_default()
    }

    /// Runs in a side module. Gives nothing if the call is malformed, or is for another module.
    #[cfg(all(target_arch = "wasm32", feature = "side-module"))]
    pub fn perform(bytes: &[u8]) -> Option<Vec<u8>> {
        match SideCall::parse(bytes)? {
            #[cfg(feature = "review-module")]
            SideCall::Review { input, reveal } => {
                serde_json::to_vec(&crate::review::review(input, reveal)?).ok()
            }
            #[cfg(feature = "review-module")]
            SideCall::Summarize(input) => serde_json::to_vec(&crate::review::summarize(input)?).ok(),
            #[cfg(feature = "review-module")]
            SideCall::Verify { key, message, signature } => {
                postcard::to_allocvec(&crate::approver::verify(key, message, signature)).ok()
            }
            #[cfg(feature = "shell-module")]
            SideCall::Walk { recipe, args } => {
                postcard::to_allocvec(&with_shell(recipe, |shell| shell.walk(args))?).ok()
            }
            #[cfg(feature = "shell-module")]
            SideCall::Survey(command) => postcard::to_allocvec(&crate::Survey::of(&command)).ok(),
            #[cfg(feature = "sql-module")]
            SideCall::InspectSql { dialect, text } => {
                postcard::to_allocvec(&confirmgate_sql::inspect(dialect, text)).ok()
            }
            #[allow(unreachable_patterns, reason = "each module has only its own calls")]
            _ => None,
        }
    }
}

/// Compiles each recipe once.
#[cfg(all(target_arch = "wasm32", feature = "shell-module"))]
fn with_shell<T>(recipe: &[u8], work: impl FnOnce(&crate::Shell) -> T) -> Option<T> {
    use std::cell::RefCell;
    use std::collections::BTreeMap;
    thread_local! {
        static SHELLS: RefCell<BTreeMap<Vec<u8>, crate::Shell>> = RefCell::default();
    }
    SHELLS.with_borrow_mut(|shells| {
        if !shells.contains_key(recipe) {
            shells.insert(recipe.into(), crate::Shell::from_recipe(recipe)?);
        }
        shells.get(recipe).map(work)
    })
}

/// What a binding gets from its host while it decides.
pub trait Host: 'static {
    /// Gives the module's answer, or nothing if it trapped.
    fn consult(&self, module: SideModule, input: &[u8]) -> Option<Vec<u8>>;

    /// As a [`PathResolver`](crate::PathResolver). It is called only if the host has said that it follows links.
    fn follow_links(&self, _path: &str) -> Option<String> {
        None
    }
}

fn ask<Reply: DeserializeOwned>(host: &impl Host, module: SideModule, call: &SideCall<'_>) -> Option<Reply> {
    postcard::from_bytes(&host.consult(module, &call.to_bytes())?).ok()
}

/// An engine whose inspectors and signature check are in side modules. One that fails never lets a call through.
pub fn engine(
    config: Config,
    host: impl Host,
    entropy: Entropy,
    sha256: Option<Box<dyn HostSha256>>,
) -> Result<Engine, Error> {
    let host = Rc::new(host);
    let [for_shell, for_survey, for_sql, for_review] = [(); 4].map(|()| host.clone());
    let mut surroundings = Surroundings {
        home: config.home,
        secret_variables: config.secret_variables,
        shell: Rc::new(move |shell, args| {
            ask(&*for_shell, SideModule::Shell, &SideCall::Walk { recipe: shell.recipe(), args })
                .unwrap_or_else(|| Err("the command could not be inspected".into()))
        }),
        survey: Rc::new(move |command| {
            ask(&*for_survey, SideModule::Shell, &SideCall::Survey(command.into()))
        }),
        sql: Some(Rc::new(move |dialect, text| {
            ask(&*for_sql, SideModule::Sql, &SideCall::InspectSql { dialect, text })
                .unwrap_or_else(|| Some("the SQL could not be inspected".into()))
        })),
        verify: Rc::new(move |key, message, signature| {
            ask(&*for_review, SideModule::Review, &SideCall::Verify { key, message, signature })
                .unwrap_or_else(|| Err("the signature could not be checked".into()))
        }),
        file_system: None,
        known_tools: None,
    };
    config.tools.unwrap_or_default().add_to(&mut surroundings, Rc::new(move |path| host.follow_links(path)));
    let keys = KeyRing::new(config.secrets.iter().map(|secret| &secret.0))?;
    Engine::new(Policy::from_json(&config.policy, &surroundings)?, keys, config.store, entropy, sha256)
}
