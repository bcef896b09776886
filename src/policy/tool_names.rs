//! Refuses a key of `tools` that can never match a tool.

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::args::escape::excerpt;

/// In a shorter name, one other letter is as likely another word as a typo.
const SHORTEST_TYPO: usize = 4;

/// The tools that a host knows its agent to have.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct KnownTools {
    /// Their names.
    pub names: Vec<String>,
    /// There are no others. Without this, only a near miss of a known name is refused.
    pub is_complete: bool,
    /// Those whose entries the host has added to the policy. A pattern of the policy's author can tighten them.
    pub built_in: Vec<String>,
    /// For a coding agent: what it puts between `mcp`, a server and a tool.
    pub mcp_separator: Option<String>,
    /// Tools of other agents that may share the policy.
    pub foreign: Vec<String>,
    /// Those of them that this agent has under another name.
    pub counterparts: Vec<Counterpart>,
}

/// One tool under two agents' names.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Counterpart {
    /// Another agent's name for it.
    pub foreign: String,
    /// This agent's.
    pub own: String,
}

/// Whether a key of `tools` is a glob.
pub fn is_pattern(name: &str) -> bool {
    name.contains(['*', '?'])
}

/// Equal for names that differ only in letter case or in what joins their words.
pub fn fold(name: &str) -> String {
    name.chars().filter(|c| !"_-. ".contains(*c)).flat_map(char::to_lowercase).collect()
}

/// Whether `name` is one slip of the fingers from `meant`. `get_user` and `set_user` are two tools.
pub fn is_typo(name: &str, meant: &str) -> bool {
    let is_other_verb = name.get(1..) == meant.get(1..);
    !is_pattern(name)
        && !is_other_verb
        && meant.len() >= SHORTEST_TYPO
        && name.len().abs_diff(meant.len()) <= 1
        && strsim::osa_distance(meant, name) == 1
}

/// What is wrong with a key of `tools`, whatever tools there are.
pub fn check_spelling(name: &str) -> Result<(), &'static str> {
    if name.is_empty() {
        Err("a tool's name cannot be empty")
    } else if name.starts_with(['"', '\'', '`']) {
        Err("the quotes are taken as part of the name; leave them out")
    } else if name.contains(['|', ',', '{']) || name.starts_with('^') {
        Err("a key is one name, or a glob with * and ?; give each tool an entry of its own")
    } else if name.contains('(') && name.ends_with(')') {
        Err("a tool's name holds no arguments; test them with rules, or for a shell with commands")
    } else {
        Ok(())
    }
}

fn use_instead(meant: &str) -> String {
    format!("no tool has this name, so the entry would do nothing; write {}", excerpt(meant))
}

impl KnownTools {
    /// Says why the key `name` cannot match a tool. `restricts`: its entry can hold or deny a call.
    /// `is_covered` says whether the policy also deals with a tool under this agent's name for it.
    pub(super) fn check(
        &self,
        name: &str,
        restricts: bool,
        is_covered: impl Fn(&str) -> bool,
    ) -> Result<(), String> {
        let pattern = WildMatch::new(name);
        if self.names.iter().any(|known| pattern.matches(known)) {
            return Ok(());
        }
        if self.is_complete {
            let names = self.names.join(", ");
            return Err(format!(
                "no tool has this name, so the entry would do nothing; there is only {names}"
            ));
        }
        let counterparts = self.counterparts.iter().filter(|tool| tool.foreign == name);
        let mut meant: Vec<String> = counterparts.map(|tool| tool.own.clone()).collect();
        if let Some(separator) = &self.mcp_separator {
            meant.extend(check_agent_name(name, separator)?);
        }
        // The entry may be there for another agent, but it must not pass for a restriction on this one.
        if let Some(own) = meant.first().filter(|_| restricts && !meant.iter().any(|own| is_covered(own))) {
            return Err(format!(
                "this agent calls that tool {}; give it an entry under that name",
                excerpt(own)
            ));
        }
        if !meant.is_empty() || self.foreign.iter().any(|foreign| foreign == name) {
            return Ok(());
        }
        self.near_miss(name).map_or(Ok(()), |known| Err(use_instead(known)))
    }

    fn near_miss(&self, name: &str) -> Option<&String> {
        if name.starts_with(['*', '?']) {
            // It can match tools that are not known.
            return None;
        }
        let any_case = WildMatch::new_case_insensitive(&name.replace(".*", "*"));
        let folded = fold(name);
        let respelt = self.names.iter().find(|known| any_case.matches(known) || fold(known) == folded);
        respelt.or_else(|| self.names.iter().find(|known| is_typo(name, known)))
    }
}

/// Checks a name against the shape that coding agents give theirs. For an MCP tool as another agent names
/// it, gives this agent's name.
fn check_agent_name(name: &str, separator: &str) -> Result<Option<String>, String> {
    if name.contains(|c: char| !c.is_ascii_alphanumeric() && !"_-.:*?".contains(c)) || name.starts_with(".*")
    {
        return Err(
            "an agent's tools are named with letters, digits, _ and -, and a glob adds * and ?".into()
        );
    }
    if !name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("mcp_")) {
        return Ok(None);
    }
    let given = if name.get(4..5) == Some("_") { "__" } else { "_" };
    let rest = name.get(3 + given.len()..).unwrap_or_default();
    let (server, tool) = rest.split_once(given).unwrap_or((rest, ""));
    let tool = if tool.is_empty() { "*".into() } else { tool.replace(".*", "*") };
    let spelt = |separator: &str| match server.replace(".*", "*") {
        server if is_pattern(&server) && !rest.contains(given) => format!("mcp{separator}{server}"),
        server => format!("mcp{separator}{server}{separator}{tool}"),
    };
    match name {
        "mcp_*" => Ok(None),
        _ if spelt(given) != name => Err(use_instead(&spelt(separator))),
        _ => Ok((given != separator).then(|| spelt(separator))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(name: &str, listed: &[&str]) -> Result<(), String> {
        let known = KnownTools {
            names: vec!["Bash".into(), "Read".into(), "WebFetch".into()],
            mcp_separator: Some("__".into()),
            foreign: vec!["web_fetch".into(), "run_shell_command".into()],
            counterparts: vec![Counterpart { foreign: "run_shell_command".into(), own: "Bash".into() }],
            ..KnownTools::default()
        };
        known.check(name, true, |name| listed.contains(&name))
    }

    #[test]
    fn a_near_miss_names_what_was_meant() {
        for (name, meant) in [
            ("read", "Read"),
            ("Raed", "Read"),
            ("web*", "WebFetch"),
            ("Web.*", "WebFetch"),
            ("mcp__pay", "mcp__pay__*"),
            ("mcp__pay__.*", "mcp__pay__*"),
            ("MCP__pay__charge", "mcp__pay__charge"),
            ("mcp_pay_charge", "mcp__pay__charge"),
            ("run_shell_command", "Bash"),
        ] {
            let problem = check(name, &[]).err().unwrap_or_default();
            assert!(problem.contains(&format!("\"{meant}\"")), "{name}: {problem}");
        }
    }

    #[test]
    fn tools_that_may_exist_pass() {
        for name in
            ["Read", "*", "*delete*", "Skill", "send_email", "web_fetch", "mcp__*", "mcp__pay*", "mcp__a__b"]
        {
            assert_eq!(check(name, &[]), Ok(()), "{name}");
        }
        assert_eq!(check("run_shell_command", &["Bash"]), Ok(()));
    }
}
