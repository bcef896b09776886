//! Commands that run another command.

use super::builtins::check_options;
use crate::inspect::code;
use crate::inspect::shell::arg::{Arg, Count};
use crate::inspect::shell::argv::Call;
use crate::inspect::shell::environment::SHOWS_ENVIRONMENT;
use crate::inspect::shell::script::Walk;
use crate::inspect::shell::variables::check_exported;
use crate::inspect::shell::{Checked, doubt, unlisted};

/// What dash, which is often `sh`, reads in another way than bash.
const ONLY_BASH: [&str; 5] = ["&>", "$'", "[[", "((", "$["];

/// Not in a subshell, since `command cd` moves this one.
pub fn command(walk: &mut Walk<'_>, args: &[Arg]) -> Checked {
    walk.nested(|walk| walk.run(args))
}

pub fn subcommand(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    let Some((name, args)) = call.operands.split_first() else {
        return Err(unlisted(call.name));
    };
    let Some(name) = name.literal().filter(|name| !name.contains(' ')) else { return call.unknown() };
    walk.subshell(|walk| {
        for directory in call.values(&["-C"]) {
            walk.move_to(directory);
        }
        walk.run_named(&[call.name, name].join(" "), args)
    })
}

pub fn timeout(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    match call.operands.split_first() {
        Some((duration, args)) if duration.count == Count::One => command(walk, args),
        _ => call.unknown(),
    }
}

pub fn env(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    let mut args = call.operands.as_slice();
    while let [first, rest @ ..] = args
        && let Some((name, value)) = first.literal().and_then(|word| word.split_once('='))
    {
        check_exported(name, &Arg::known(value))?;
        args = rest;
    }
    if args.is_empty() { doubt(SHOWS_ENVIRONMENT) } else { command(walk, args) }
}

pub fn xargs(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    let mut args = if call.operands.is_empty() { vec![Arg::known("echo")] } else { call.operands.clone() };
    let replacing: Vec<_> =
        call.flags.iter().filter(|(flag, _)| ["-I", "-i", "--replace"].contains(flag)).collect();
    for (_, marker) in &replacing {
        let marker = marker.as_ref().map_or(Some("{}"), Arg::literal).filter(|marker| !marker.is_empty());
        // A word that is not known could hold the marker anywhere.
        let Some(marker) =
            marker.filter(|_| args.iter().all(|arg| arg.literal().is_some() || marker == Some("{}")))
        else {
            return call.unknown();
        };
        for arg in &mut args {
            arg.text = arg.text.replace(marker, "\0");
        }
    }
    // Other flags can cancel the replacing, and then the input is appended after all.
    if replacing.is_empty() || call.has(&["-n", "-L", "-l", "--max-args"]) {
        args.push(Arg { count: Count::Arbitrary, ..Arg::starting("") });
    }
    command(walk, &args)
}

pub fn shell(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    check_options(walk, call)?;
    // `+x` is a flag too, and then the script is a later word.
    let Some(script) =
        call.operands.first().and_then(Arg::literal).filter(|script| !script.starts_with(['+', '-']))
    else {
        return doubt(format!("the script of {} is not known", code(call.name)));
    };
    if call.name == "sh" && ONLY_BASH.iter().any(|syntax| script.contains(syntax)) {
        return doubt("`sh` may read this script in another way than bash");
    }
    walk.subshell(|walk| {
        walk.state.values.clear();
        walk.script(script)
    })
}
