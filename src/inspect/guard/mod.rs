//! Keeps a coding agent from the gate's own files and commands, whatever the policy says.
//!
//! The core cannot follow a symbolic link. So a host asks twice: the first answer lists the paths to resolve.

mod paths;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use self::paths::{Place, absolute, tidy};
use super::shell::{Access, Protected, Shell, Survey};
use crate::args::{Object, Value};
use crate::{Action, Args, Error, Lane, Policy};

/// More paths than this are compared only as they are written, and the call needs confirmation.
const MOST_RESOLVED: usize = 4000;

const REFUSAL: &str = "an agent may not use or change the gate's own commands, key, policy or settings";

/// What a hook knows of its coding agent and of the machine. Paths are absolute.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GuardFacts {
    /// The agent's tool that runs commands.
    pub shell_tool: String,
    /// The agent's tool that fetches what its arguments name.
    pub fetch_tool: Option<String>,
    /// A tool of the policy that has the HTTP inspector.
    pub url_tool: String,
    /// Where the call runs.
    pub cwd: String,
    /// The user's home directory.
    pub user_home: String,
    /// What may be neither read nor changed.
    pub secrets: Vec<String>,
    /// What may be read, and not changed.
    pub own_files: Vec<String>,
    /// The last steps of the agent's settings, which may not be changed in any folder.
    pub settings: Vec<String>,
    /// The folders that hold those settings for this call, which may not be removed.
    pub settings_folders: Vec<String>,
    /// Where each path of [`GuardAnswer::Resolve`] leads, as far as it exists. Absent in the first question.
    pub resolved: Option<BTreeMap<String, String>>,
}

/// What the guard says of a call.
#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "verdict", rename_all = "camelCase")]
pub enum GuardAnswer {
    /// Ask again, with where these lead.
    Resolve {
        /// Absolute paths.
        paths: Vec<String>,
    },
    /// The policy alone decides.
    Pass,
    /// The call needs at least confirmation.
    Confirm {
        /// Why.
        reason: String,
    },
    /// The call is denied.
    Deny {
        /// Why.
        reason: String,
    },
}

/// A path that a call names, in its absolute form.
struct Named {
    path: String,
    access: Access,
}

fn command_of(args: Object<'_>) -> Vec<String> {
    let words = match args.get("command") {
        Some(Value::List(words)) => words.collect(),
        command => Vec::from_iter(command),
    };
    words.into_iter().filter_map(Value::as_str).map(String::from).collect()
}

fn named_paths(
    facts: &GuardFacts,
    tool: &str,
    args: Object<'_>,
    survey: &Survey,
    is_read: bool,
) -> Vec<Named> {
    let name = tool.to_ascii_lowercase();
    let searches = ["grep", "search_file", "read_many"].iter().any(|part| name.contains(part));
    let access = match (is_read, searches) {
        (true, true) => Access::Search,
        (true, false) => Access::Read,
        (false, _) if ["delete", "move", "remove"].iter().any(|part| name.contains(part)) => Access::Remove,
        (false, _) => Access::Change,
    };
    let mut given = Vec::new();
    paths::in_arguments(Value::Object(args), false, &mut given);
    if tool == "apply_patch" {
        given.extend(args.filter_map(|(_, patch)| patch.as_str()).flat_map(paths::in_patch));
    }
    // A search that names only a filter starts where the agent is.
    let starts_here = searches && given.iter().all(|path| path.contains('*'));
    let here = (".", if starts_here { Access::Search } else { Access::Read });
    let in_command = survey.paths.iter().map(|(path, access)| {
        (path.as_str(), if is_read && *access >= Access::Change { Access::Read } else { *access })
    });
    let all: Vec<_> = given.into_iter().map(|path| (path, access)).chain([here]).chain(in_command).collect();

    let moved = survey.directories.iter().map(|directory| absolute(&facts.cwd, &facts.user_home, directory));
    let mut named = BTreeSet::new();
    for directory in moved.chain([facts.cwd.clone()]) {
        for (path, access) in &all {
            let path = absolute(&directory, &facts.user_home, path);
            named.insert((tidy(&path), *access));
            if path.contains("..") {
                named.insert((path, *access));
            }
        }
    }
    named.into_iter().map(|(path, access)| Named { path, access }).collect()
}

/// The gate's own places, both as they were given and where they lead.
struct Guarded<'f> {
    resolved: &'f BTreeMap<String, String>,
    secrets: Vec<Place>,
    own_files: Vec<Place>,
    settings: Vec<Place>,
    settings_folders: Vec<Place>,
    user_home: Vec<Place>,
}

impl<'f> Guarded<'f> {
    fn new(facts: &GuardFacts, resolved: &'f BTreeMap<String, String>) -> Self {
        let places = |paths: &[String]| {
            paths
                .iter()
                .flat_map(|path| [Some(path), resolved.get(path)])
                .flatten()
                .map(|path| Place::new(path))
                .collect()
        };
        Self {
            resolved,
            secrets: places(&facts.secrets),
            own_files: places(&facts.own_files),
            settings: places(&facts.settings),
            settings_folders: places(&facts.settings_folders),
            user_home: places(std::slice::from_ref(&facts.user_home)),
        }
    }

    fn spellings<'n>(&'n self, named: &'n Named) -> impl Iterator<Item = &'n String> {
        [&named.path].into_iter().chain(self.resolved.get(&named.path))
    }

    fn is_own(&self, place: &Place) -> bool {
        self.own_files.iter().any(|own| place.is_within(own) && !place.is_sweeping())
            || self.settings.iter().any(|tail| place.ends_with(tail))
    }

    fn refuses(&self, named: &Named) -> bool {
        self.spellings(named).map(|path| Place::new(path)).any(|place| {
            let takes_own_folder = self.secrets.iter().any(|secret| place.holds(secret))
                || self.settings_folders.iter().any(|folder| place.holds(folder) && place.is_within(folder));
            self.secrets.iter().any(|secret| place.is_within(secret))
                || (named.access >= Access::Change && self.is_own(&place))
                || (named.access == Access::Remove && takes_own_folder)
        })
    }

    /// Why the call needs confirmation. `is_inspected`: the shell inspector has seen the path as it is written.
    fn doubt(&self, shell: &Shell, named: &Named, is_inspected: bool) -> Option<&'static str> {
        self.spellings(named).find_map(|path| {
            let place = Place::new(path);
            let is_unseen = !is_inspected || (*path != named.path && !shell.matches_protected(&named.path));
            // The policy of a hook protects the gate's own files from commands, though a tool may read them.
            let is_protected = || {
                if self.is_own(&place) {
                    Protected::by_default().covers(path)
                } else {
                    shell.matches_protected(path)
                }
            };
            let holds_secrets = || {
                self.secrets.iter().chain(&self.user_home).any(|secret| place.holds(secret))
                    || shell.holds_secrets(path)
            };
            match named.access {
                Access::Read | Access::Search if is_unseen && is_protected() => {
                    Some("it names a protected path")
                }
                Access::Search if holds_secrets() => {
                    Some("it searches a folder that holds the gate's key or other secrets")
                }
                _ => None,
            }
        })
    }
}

/// Why a tool that fetches would not only read.
fn fetch_doubt(policy: &Policy, facts: &GuardFacts, args: Object<'_>) -> Result<Option<String>, Error> {
    let text = |name| args.get(name).and_then(Value::as_str);
    let in_prompt = || {
        text("prompt").unwrap_or_default().split_whitespace().filter(|word| word.contains("://")).collect()
    };
    for url in text("url").map_or_else(in_prompt, |url| vec![url]) {
        let request = serde_json::json!({ "method": "GET", "url": url }).to_string();
        let action = Action { tool: &facts.url_tool, args: Args::from_json(&request, &policy.limits)? };
        let ruling = policy.classify(&action)?.ruling;
        if ruling.lane != Lane::Read {
            return Ok(Some(ruling.reason.to_string()));
        }
    }
    Ok(None)
}

/// Judges one call of a coding agent.
pub fn guard(policy: &Policy, action: &Action<'_>, facts: &GuardFacts) -> Result<GuardAnswer, Error> {
    let shell = policy.shell(&facts.shell_tool)?;
    let args = action.args.value()?.as_object().unwrap_or_default();
    let ruling = match policy.classify(action) {
        Ok(verdict) => verdict.ruling,
        Err(error) => return Ok(GuardAnswer::Deny { reason: error.to_string() }),
    };
    // A command that is a read only by the policy's word may still do anything.
    let is_read = ruling.lane == Lane::Read && !ruling.rule.contains(".commands");
    let is_shell = action.tool == facts.shell_tool;
    let command = if action.tool == "apply_patch" { Vec::new() } else { command_of(args) };
    let Some(survey) = (if command.is_empty() { Some(Survey::default()) } else { shell.survey(&command) })
    else {
        return Ok(GuardAnswer::Deny { reason: "the command could not be inspected".into() });
    };
    if survey.controls_gate && !(is_read && is_shell) {
        return Ok(GuardAnswer::Deny { reason: REFUSAL.into() });
    }
    let named = named_paths(facts, action.tool, args, &survey, is_read);
    let Some(resolved) = &facts.resolved else {
        let own = facts
            .secrets
            .iter()
            .chain(&facts.own_files)
            .chain(&facts.settings_folders)
            .chain([&facts.user_home]);
        let paths = own.chain(named.iter().take(MOST_RESOLVED).map(|named| &named.path));
        return Ok(GuardAnswer::Resolve { paths: paths.cloned().collect() });
    };
    let guarded = Guarded::new(facts, resolved);
    if named.iter().any(|named| guarded.refuses(named)) {
        return Ok(GuardAnswer::Deny { reason: REFUSAL.into() });
    }
    let doubt = (named.iter().find_map(|named| guarded.doubt(shell, named, is_shell)))
        .or((named.len() > MOST_RESOLVED).then_some("it names too many paths to check"))
        .or((is_read && args.get("isolation").is_some()).then_some("it starts an agent elsewhere"));
    let reason = match doubt {
        None if facts.fetch_tool.as_deref() == Some(action.tool) => fetch_doubt(policy, facts, args)?,
        doubt => doubt.map(String::from),
    };
    Ok(reason.map_or(GuardAnswer::Pass, |reason| GuardAnswer::Confirm { reason }))
}
