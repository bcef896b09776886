//! What a host knows of the tools that its gate guards.

use serde::Deserialize;

use super::KnownTools;
use crate::{FileSystem, PathResolver, StartDirectories, Surroundings};

/// The part of [`Surroundings`] that a host sends as data.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ToolContext {
    /// The tools' names.
    pub known: Option<KnownTools>,
    /// The tools work on the host's file system, whose symbolic links it follows when it is asked.
    pub follows_links: bool,
    /// Where relative paths start, if the host is sure of that.
    pub directories: Option<StartDirectories>,
}

impl ToolContext {
    /// Adds this to `surroundings`. `resolve` asks the host.
    pub fn add_to(self, surroundings: &mut Surroundings, resolve: PathResolver) {
        surroundings.known_tools = self.known;
        surroundings.file_system =
            self.follows_links.then_some(FileSystem { resolve, directories: self.directories });
    }
}
