//! Commands whose operands are a command or a program of their own. The table names each reader in a
//! `then` line.

mod awk;
mod builtins;
mod find;
mod jq;
mod sed;
mod wrappers;

use std::borrow::Cow;

use super::arg::Arg;
use super::argv::Call;
use super::script::Walk;
use super::{Checked, doubt, unlisted};
use crate::inspect::code;

pub fn read(walk: &mut Walk<'_>, reader: &str, call: &Call<'_>) -> Checked {
    match reader {
        "subcommand" => wrappers::subcommand(walk, call),
        "command" => wrappers::command(walk, &call.operands),
        "timeout" => wrappers::timeout(walk, call),
        "env" => wrappers::env(walk, call),
        "xargs" => wrappers::xargs(walk, call),
        "shell" => wrappers::shell(walk, call),
        "cd" => builtins::cd(walk, call),
        "set" => builtins::check_options(walk, call),
        "export" => builtins::export(call),
        "read" => builtins::read(walk, call),
        "printf" => builtins::printf(call),
        "test" => builtins::test(call),
        "find" => find::check(walk, call),
        "sed" => sed::check(walk, call),
        "awk" => awk::check(walk, call),
        "jq" => jq::check(walk, call),
        "numbers" => builtins::numbers(call.operands.iter()),
        "no-response-file" if call.operands.iter().all(|file| !file.could_start("@")) => Ok(()),
        "no-response-file" => doubt("a word that begins with `@` names a file of more flags"),
        "discard"
            if call
                .operands
                .iter()
                .all(|file| matches!(file.literal(), Some("/dev/null" | "/dev/stderr"))) =>
        {
            Ok(())
        }
        "discard" => doubt(format!("{} writes a file", code(call.name))),
        "paged" if call.operands.iter().all(|file| !file.could_start("+")) => Ok(()),
        "paged" => doubt("a pager runs a word that begins with `+` as a command"),
        "local"
            if call
                .values(&["-f", "--file"])
                .all(|file| file.literal().is_some_and(|name| !name.contains(':'))) =>
        {
            Ok(())
        }
        "local" => doubt("an archive with `:` in its name is on another host"),
        _ => Err(unlisted(call.name)),
    }
}

/// How many of the first operands the reader itself checks for protected paths.
pub fn own_operands(reader: &str, call: &Call<'_>) -> usize {
    match reader {
        "subcommand" | "command" | "timeout" | "env" | "xargs" | "find" => call.operands.len(),
        "shell" => 1,
        _ => 0,
    }
}

/// `tar tzf x` is another spelling of `tar -tzf x`, and `git config get` of `git config --get`.
pub fn respell<'a>(name: &str, args: &'a [Arg]) -> Cow<'a, [Arg]> {
    let Some((word, rest)) = args.split_first().and_then(|(first, rest)| Some((first.literal()?, rest)))
    else {
        return args.into();
    };
    let dashes = match (name, word) {
        ("tar" | "bsdtar", _) if !word.starts_with('-') => "-",
        ("git config", "get" | "list") => "--",
        _ => return args.into(),
    };
    [&[Arg::known(&[dashes, word].concat())], rest].concat().into()
}
