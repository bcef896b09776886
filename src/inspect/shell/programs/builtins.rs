//! Builtins that change the shell, or that evaluate what they are given.

use crate::inspect::shell::arg::{Arg, Count};
use crate::inspect::shell::argv::Call;
use crate::inspect::shell::script::Walk;
use crate::inspect::shell::variables::check_exported;
use crate::inspect::shell::{Checked, doubt};

pub fn cd(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    // `pushd +1` and `cd -` go back to somewhere that we have not seen.
    let is_plain =
        |target: &&Arg| call.operands.len() == 1 && !target.could_start("-") && !target.could_start("+");
    let target = call.operands.first().filter(is_plain);
    walk.move_to(target.unwrap_or(&Arg::starting("/")));
    Ok(())
}

/// Other options change how later commands are read.
pub fn check_options(call: &Call<'_>) -> Checked {
    let harmless =
        |option: &Arg| matches!(option.literal(), Some("pipefail" | "errexit" | "nounset" | "xtrace"));
    if call.values(&["-o"]).all(harmless) { Ok(()) } else { doubt("`-o` changes how the shell behaves") }
}

pub fn export(call: &Call<'_>) -> Checked {
    call.operands.iter().try_for_each(|operand| {
        let (name, value) = operand
            .literal()
            .and_then(|word| word.split_once('='))
            .ok_or("`export` may change what a program runs")?;
        check_exported(name, &Arg::known(value))
    })
}

pub fn read(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    walk.assign("REPLY", None)?;
    call.operands
        .iter()
        .chain(call.values(&["-a"]))
        .try_for_each(|name| walk.assign(name.literal().unwrap_or_default(), None))
}

pub fn printf(call: &Call<'_>) -> Checked {
    let Some(format) = call.operands.first().map_or(Some(""), Arg::literal) else {
        return doubt("the format of `printf` is not known");
    };
    let conversion = |spec: &str| {
        spec.trim_start_matches(|c: char| !c.is_ascii_alphabetic() || "hjlLtz".contains(c)).starts_with('n')
    };
    let sets = format
        .replace("%%", "")
        .split('%')
        .skip(1)
        .any(|spec| conversion(spec.split('\\').next().unwrap_or_default()));
    if sets { doubt("`printf %n` sets a variable") } else { Ok(()) }
}

/// `test -v 'a[$(…)]'` runs the command in the subscript.
pub fn test(call: &Call<'_>) -> Checked {
    let args = &call.operands;
    let evaluates = |(operator, operand): (&Arg, &Arg)| {
        operator.could_be("-v") && operand.literal().is_none_or(|text| text.contains('['))
    };
    if args.iter().any(|arg| arg.count != Count::One && arg.could_be("-v"))
        || args.iter().zip(args.iter().skip(1)).any(evaluates)
    {
        return doubt("a word of `test` is not known, and `-v` can run commands");
    }
    Ok(())
}
