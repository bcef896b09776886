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

pub fn check(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    let [primaries] = table::forms("@find") else { return call.unknown() };
    let could_act =
        |arg: &Arg| arg.literal().is_none() && ACTIONS.split(' ').any(|action| arg.could_be(action));
    let mut args = call.operands.iter();
    while let Some(arg) = args.next() {
        match arg.literal() {
            Some(exec @ ("-exec" | "-execdir")) => {
                let (mut command, mut ended) = (Vec::<Arg>::new(), false);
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
                // A found path begins with a starting point, so it is no flag. It may be any other word.
                for arg in &mut command {
                    arg.text = arg.text.replace("{}", "./\0");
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
                    let harm = primaries.harm(word);
                    return doubt(format!("{} {harm}", code(&format!("find {word}"))));
                }
            },
            // It could be a primary that takes the next word, which would shift all that follows.
            None if could_act(arg) || arg.could_be("-name") => return call.unknown(),
            _ => {}
        }
    }
    Ok(())
}
