//! Builtins that change the shell, or that evaluate what they are given.

use crate::inspect::shell::arg::{Arg, Count, HOME};
use crate::inspect::shell::argv::Call;
use crate::inspect::shell::script::Walk;
use crate::inspect::shell::variables::{NOT_A_NUMBER, check_exported};
use crate::inspect::shell::{Checked, doubt};

const COMPARISONS: [&str; 14] =
    ["=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];

pub fn cd(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    // `pushd +1` and `cd -` go back to somewhere that we have not seen.
    let is_plain =
        |target: &&Arg| call.operands.len() == 1 && !target.could_start("-") && !target.could_start("+");
    let target = call.operands.first().filter(is_plain);
    let elsewhere = if call.operands.is_empty() { Arg::known(HOME) } else { Arg::starting("/") };
    walk.move_to(target.unwrap_or(&elsewhere));
    Ok(())
}

/// Other options change how later commands are read.
pub fn check_options(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    walk.exposure.traces |= call.has(&["-x"]) || call.values(&["-o"]).any(|option| option.text == "xtrace");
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

/// zsh evaluates as arithmetic whatever a builtin takes as a number.
pub fn numbers<'a>(mut args: impl Iterator<Item = &'a Arg>) -> Checked {
    if args.all(Arg::is_numeric) { Ok(()) } else { doubt(NOT_A_NUMBER) }
}

pub fn read(walk: &mut Walk<'_>, call: &Call<'_>) -> Checked {
    numbers(call.values(&["-n", "-N", "-t", "-u"]))?;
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
    // zsh decodes escapes first, and one of them could be a `%`.
    if format.contains("\\u") || format.contains("\\U") {
        return doubt("an escape in the format of `printf` is not understood");
    }
    // For each argument that the format takes, whether it is a number.
    let mut numeric = Vec::new();
    let mut is_in_order = true;
    for spec in format.replace("%%", "").split('%').skip(1) {
        let end = spec.find(|c: char| c == '\\' || (c.is_ascii_alphabetic() && !"hjlLtz".contains(c)));
        let (modifiers, conversion) = spec.split_at_checked(end.unwrap_or(spec.len())).unwrap_or_default();
        if conversion.starts_with('n') {
            return doubt("`printf %n` sets a variable");
        }
        is_in_order &=
            !modifiers.contains(['$', '(']) && conversion.starts_with(|c: char| c.is_ascii_alphabetic());
        numeric.extend(modifiers.matches('*').map(|_| true));
        numeric.push(!conversion.starts_with(['s', 'b', 'q', 'c']));
    }
    let args = call.operands.get(1..).unwrap_or_default();
    // A word that may be several, or none, moves those after it to other conversions.
    let is_lined_up = is_in_order && args.iter().all(|arg| arg.count == Count::One);
    let evaluated =
        args.iter().zip(numeric.iter().cycle()).filter(|(_, is_number)| **is_number || !is_lined_up);
    if numeric.contains(&true) { numbers(evaluated.map(|(arg, _)| arg)) } else { Ok(()) }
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
    // zsh evaluates the operand of `-t`. A word is no operator if it follows one, or comes before a comparison.
    let mut is_operand = false;
    for (word, next) in args.iter().zip(args.iter().skip(1)) {
        let compares = next.literal().is_some_and(|next| COMPARISONS.contains(&next) || next == "]");
        if word.could_be("-t") && !is_operand && !compares {
            numbers([next].into_iter())?;
        }
        let is_operator = |word: &str| {
            COMPARISONS.contains(&word)
                || (word.len() == 2 && word.starts_with('-') && !"-a -o".contains(word))
        };
        is_operand = !is_operand && word.literal().is_some_and(is_operator);
    }
    Ok(())
}
