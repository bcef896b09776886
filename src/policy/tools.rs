//! The entries of `tools`, and which of them apply to a tool's name.

use std::collections::BTreeMap;

use wildmatch::WildMatch;

use super::approvers::Approvers;
use super::source::{self, WordOr};
use super::tool::Tool;
use super::tool_names::{KnownTools, check_spelling, fold, is_pattern, is_typo};
use super::{Lane, Terms, invalid};
use crate::Error;
use crate::args::escape::{excerpt, member_path};
use crate::inspect::Surroundings;

struct Pattern {
    exact: WildMatch,
    any_case: WildMatch,
    tool: Tool,
}

/// All the entries of a policy.
#[derive(Default)]
pub struct Tools {
    named: BTreeMap<String, Tool>,
    patterns: Vec<Pattern>,
    /// By folded name, the names of entries that can hold or deny a call.
    restricting: BTreeMap<String, Vec<String>>,
    /// Names whose entries the host has added.
    built_in: Vec<String>,
}

impl Tools {
    /// Refuses an entry that can never match, as far as the host knows its tools.
    pub fn compile(
        source: BTreeMap<String, WordOr<Lane, source::Tool>>,
        terms: Terms,
        approvers: &Approvers<'_>,
        surroundings: &Surroundings,
    ) -> Result<Self, Error> {
        let mut tools = Self::default();
        for (name, entry) in source {
            let path = member_path("tools", &name);
            check_spelling(&name).map_err(|problem| invalid(&path, problem))?;
            let entry = match entry {
                WordOr::Word(lane) => source::Tool { lane: Some(lane), ..Default::default() },
                WordOr::Full(entry) => entry,
            };
            let tool = Tool::compile(&path, &entry, terms, approvers, surroundings)?;
            if !is_pattern(&name) {
                if tool.restricts() {
                    tools.restricting.entry(fold(&name)).or_default().push(name.clone());
                }
                tools.named.insert(name, tool);
            } else if entry.definition.is_some() {
                return Err(invalid(&path, "a pattern cannot have a definition"));
            } else {
                let any_case = WildMatch::new_case_insensitive(&name);
                tools.patterns.push(Pattern { exact: WildMatch::new(&name), any_case, tool });
            }
        }
        if let Some(known) = &surroundings.known_tools {
            tools.built_in.clone_from(&known.built_in);
            tools.check_names(known)?;
        }
        Ok(tools)
    }

    fn check_names(&self, known: &KnownTools) -> Result<(), Error> {
        let named = self.named.iter().map(|(name, tool)| (name.clone(), tool));
        let patterns = self.patterns.iter().map(|pattern| (pattern.exact.pattern(), &pattern.tool));
        named.chain(patterns).try_for_each(|(name, tool)| {
            let is_covered = |own: &str| {
                let is_unlisted = self.entries(own).next().is_none();
                self.is_named_by_author(own)
                    || (is_unlisted && tool.strictest_lane() <= Lane::Confirm)
                    || self
                        .patterns
                        .iter()
                        .any(|pattern| pattern.exact.matches(own) && pattern.tool.restricts())
            };
            let checked = known.check(&name, tool.restricts(), is_covered);
            checked.map_err(|problem| invalid(&member_path("tools", &name), problem))
        })
    }

    /// A gate may serve other tools than `names` too, so an entry for none of them is not wrong by itself.
    pub fn check_misspellings(&self, names: &[String]) -> Result<(), Error> {
        let runs_by_pattern = |name: &&String| {
            !self.named.contains_key(*name) && self.entries(name).map(Tool::restricts).max() == Some(false)
        };
        for meant in names.iter().filter(runs_by_pattern) {
            let folded = fold(meant);
            let near = self.restricting.iter().filter(|(key, _)| **key == folded || is_typo(key, &folded));
            if let Some(entry) = near.flat_map(|(_, entries)| entries).find(|entry| !names.contains(entry)) {
                let problem = format!(
                    "no tool has this name, and a pattern lets {} run; correct the name, or give that tool an entry too",
                    excerpt(meant)
                );
                return Err(invalid(&member_path("tools", entry), problem));
            }
        }
        Ok(())
    }

    fn is_named_by_author(&self, name: &str) -> bool {
        self.named.contains_key(name) && !self.built_in.iter().any(|built_in| built_in == name)
    }

    /// The entry with exactly this name.
    pub fn named(&self, name: &str) -> Option<&Tool> {
        self.named.get(name)
    }

    /// Every entry.
    pub fn all(&self) -> impl Iterator<Item = &Tool> {
        self.named.values().chain(self.patterns.iter().map(|pattern| &pattern.tool))
    }

    /// The entry with this name, or else every pattern that matches it.
    pub fn entries<'t>(&'t self, name: &'t str) -> impl Iterator<Item = &'t Tool> {
        let exact = self.named.get(name);
        let patterns =
            self.patterns.iter().filter(move |pattern| exact.is_none() && pattern.exact.matches(name));
        exact.into_iter().chain(patterns.map(|pattern| &pattern.tool))
    }

    /// Entries that count only where they hold or deny a call: a pattern over an entry that the host added,
    /// and a name that is spelt nearly like this one, which `"*": allow` would otherwise leave without effect.
    pub fn tighteners<'t>(&'t self, name: &'t str) -> impl Iterator<Item = &'t Tool> {
        let applies = !self.is_named_by_author(name);
        let is_built_in = applies && self.named.contains_key(name);
        let respelt = (applies && !is_built_in).then(|| self.restricting.get(&fold(name))).flatten();
        let patterns = self.patterns.iter().filter(move |pattern| {
            applies
                && pattern.tool.restricts()
                && if is_built_in {
                    pattern.exact.matches(name)
                } else {
                    pattern.any_case.matches(name) && !pattern.exact.matches(name)
                }
        });
        let respelt = respelt.into_iter().flatten().filter_map(|name| self.named.get(name));
        respelt.chain(patterns.map(|pattern| &pattern.tool))
    }
}
