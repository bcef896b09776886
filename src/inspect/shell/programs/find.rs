//! The expression of `find`. Its primaries are the flags of the table's entry `@find`.

use super::wrappers;
use crate::inspect::code;
use crate::inspect::shell::arg::{Arg, Count};
use crate::inspect::shell::argv::Call;
use crate::inspect::shell::script::Walk;
use crate::inspect::shell::table::{self, Takes};
use crate::inspect::shell::{Checked, doubt};

/// What a word that is not known must not turn out to be.
const ACTIONS: &str = "-delete -exec -execdir -ok -okdir -fls -fprint -fprint0 -fprintf -files0-from ; +";

/// Checks where `find` starts, and notes whether it may find a protected path.
fn check_places(walk: &mut Walk<'_>, args: &[Arg]) -> Checked {
    let mut starts: Vec<_> =
        (args.iter().skip_while(|arg| matches!(arg.literal(), Some("-H" | "-L" | "-P" | "-E"))))
            .take_while(|arg| !arg.text.starts_with(['-', '(', '!']))
            .cloned()
            .collect();
    if starts.is_empty() {
        starts.push(Arg::known("."));
    }
    starts.iter().try_for_each(|start| walk.check_path(start))?;
    let mut may_find = starts.iter().any(|start| walk.holds_secrets(start));
    for (at, primary) in args.iter().enumerate() {
        let word = |at: Option<usize>| at.and_then(|at| args.get(at)).map(|arg| arg.text.as_str());
        let is_left_out =
            matches!(word(at.checked_sub(1)), Some("!" | "-not")) || word(Some(at + 2)) == Some("-prune");
        let is_filter = primary.text.starts_with('-')
            && ["name", "path", "regex"].iter().any(|end| primary.text.ends_with(end));
        may_find |=
            is_filter && !is_left_out && args.get(at + 1).is_some_and(|glob| walk.matches_protected(glob));
    }
    walk.exposure.lists_secret |= may_find;
    Ok(())
}

pub fn check(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    let [primaries] = table::forms("@find") else { return call.unknown() };
    let could_act =
        |arg: &Arg| arg.literal().is_none() && ACTIONS.split(' ').any(|action| arg.could_be(action));
    check_places(walk, &call.operands)?;
    let mut args = call.operands.iter();
    while let Some(arg) = args.next() {
        match arg.literal() {
            Some(exec @ ("-exec" | "-execdir")) => {
                let mut command = Vec::<Arg>::new();
                let mut ended = false;
                for arg in args.by_ref() {
                    let many = arg.text == "+" && command.last().is_some_and(|last| last.text == "{}");
                    ended = many || arg.text == ";";
                    if let (true, Some(last)) = (many, command.last_mut()) {
                        last.count = Count::Alike;
                    }
                    if ended {
                        break;
                    }
                    // Some versions end the command at any `+` that comes after a `{}`.
                    if could_act(arg) || arg.text == "+" {
                        return call.unknown();
                    }
                    command.push(arg.clone());
                }
                if !ended {
                    return doubt("`find -exec` has no end");
                }
                // A found path begins with a starting point, so it is no flag. It may be any other word, and has two
                // wildcards so that it is not taken for the glob `./*`.
                for arg in &mut command {
                    arg.text = arg.text.replace("{}", "./\0\0");
                }
                walk.subshell(|walk| {
                    if exec == "-execdir" {
                        walk.move_to(&Arg::starting("/"));
                    }
                    wrappers::command(walk, &command)
                })?;
            }
            Some(word) if word.starts_with('-') => match primaries.flag(word) {
                Some((_, Takes::Value)) => {
                    if args.next().is_some_and(|value| value.count != Count::One && could_act(value)) {
                        return call.unknown();
                    }
                }
                Some(_) => {}
                None => {
                    let name = if primaries.objects_to(word) {
                        code(&format!("find {word}"))
                    } else {
                        "a primary of `find`".into()
                    };
                    return doubt(format!("{name} {}", primaries.harm(word)));
                }
            },
            // It could be a primary that takes the next word, which would shift all that follows.
            None if could_act(arg) || arg.could_be("-name") => return call.unknown(),
            _ => {}
        }
    }
    Ok(())
}
