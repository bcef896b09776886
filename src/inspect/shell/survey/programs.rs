//! What a program does with its words. One that is not known here may run or change any of them.

use super::Access;
use crate::inspect::words::is_listed;

/// They run the command that follows their own flags.
pub const LAUNCHERS: &str = "builtin bun bunx command dlx doas env exec nice nohup npm npx pnpm pnpx run setsid sudo time \
    timeout x xargs yarn";
pub const SHELLS: &str = "ash bash dash ksh sh zsh";
/// They run a program from their input when they are given none.
const INTERPRETERS: &str =
    ". at batch bun crontab deno fish node osascript perl php pwsh python python2 python3 ruby source";

const PRINTERS: &str = ": [ echo false printf test true";
const READERS: &str = "cat cmp diff file head jq ls nl stat tail wc";
const SEARCHERS: &str = "ag egrep fgrep grep rg";
const REMOVERS: &str = "mv rm rmdir shred trash unlink";
const COPIERS: &str = "cp ditto install ln rsync scp tar zip";
/// Like those above, they take their words as paths and run none.
const WRITERS: &str = "cd chmod chown mkdir pushd tee touch";

/// The subcommands of git that run nothing which their words name, and those of them that change no file.
const GIT_WRITERS: &str = "branch checkout merge notes push restore revert stash switch tag";
const GIT_READERS: &str = "add blame check-ignore commit diff log show status";

/// In many programs, the value of one of these is prose.
const MESSAGE_FLAGS: &str =
    "--body --comment --description --grep --message --notes --subject --summary --text --title";

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It is printed, stored or matched.
    Text,
    Path(Access),
    /// It may be a command, or a path to change.
    Code,
}

/// The name of a program, without its folder, version or ending.
pub fn program_name(word: &str) -> &str {
    let name = word.trim_matches(['{', '}']).rsplit(['/', '\\', ':']).next().unwrap_or_default();
    let name = name.split('@').next().unwrap_or_default();
    [".cmd", ".exe", ".ps1"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// Whether a word comes before the program, as `sudo`, `-n`, `5` and `A=b` do.
pub fn is_launching(word: &str) -> bool {
    is_listed(LAUNCHERS, program_name(word))
        || (word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.contains('='))
            && !word.contains(' ')
}

/// Whether a launcher's flag takes the next word, as in `env -u echo`, so that the program comes later.
pub fn takes_value(flag: &str) -> bool {
    flag.len() == 2 && flag.ends_with(|c| "CDEIadfgopuw".contains(c))
}

/// Whether the command may run text that the script has printed, into a pipe or into one of the files `written`.
pub fn runs_text(launchers: &[String], command: &[String], written: &[&str]) -> bool {
    let is_written = |word: &String| written.contains(&program_name(word));
    let [program, args @ ..] = command else { return launchers.iter().any(|word| word == "xargs") };
    let name = program_name(program);
    let mut operands = args.iter().filter(|word| !word.starts_with('-'));
    let takes_script = is_listed(SHELLS, name) || is_listed(INTERPRETERS, name);
    let has_no_script = operands
        .next()
        .is_none_or(|first| first.starts_with("/dev/") || first.starts_with('$') || is_written(first));
    let only_reads = [PRINTERS, READERS, SEARCHERS].iter().any(|list| is_listed(list, name));
    (launchers.iter().any(|word| word == "xargs") && !only_reads)
        || program.starts_with('$')
        || is_written(program)
        || is_listed("eval parallel", name)
        || (takes_script && (has_no_script || args.iter().any(|word| word == "-s" || word == "-")))
}

/// Whether the program treats its input as data.
pub fn only_passes_input(name: &str) -> bool {
    [READERS, SEARCHERS, WRITERS, "gh git"].iter().any(|list| is_listed(list, name))
}

pub fn is_copier(name: &str) -> bool {
    is_listed(COPIERS, name) || name == "mv"
}

/// Whether the program goes through the directory that it is in.
pub fn searches_here(name: &str, args: &[String]) -> bool {
    let recurses = |word: &String| word.starts_with('-') && word.contains(['r', 'R']);
    is_listed("ag rg", name) || (is_listed(SEARCHERS, name) && args.iter().any(recurses))
}

fn git_role(args: &[String]) -> Role {
    let mut words = args.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word {
            "-C" => drop(words.next()),
            "--no-pager" | "-P" => {}
            _ if args.iter().any(|word| {
                word.starts_with("--output") || word.starts_with("--exec") || word.contains("-pack")
            }) =>
            {
                break;
            }
            "mv" | "rm" => return Role::Path(Access::Remove),
            _ if is_listed(GIT_READERS, word) => return Role::Path(Access::Read),
            _ if is_listed(GIT_WRITERS, word) => return Role::Path(Access::Change),
            _ => break,
        }
    }
    Role::Code
}

/// A sed script that is one substitution or one address, and that writes and runs nothing.
fn is_plain_edit(word: &str) -> bool {
    let delimiter = word.trim_start_matches('s').chars().next().filter(|c| "/|#".contains(*c));
    let parts: Vec<_> = delimiter.iter().flat_map(|delimiter| word.split(*delimiter)).collect();
    matches!(parts.as_slice(), ["s", _, _, "" | "g" | "p"] | ["", _, "d" | "p"])
}

/// The role of each of a program's words.
pub fn roles(name: &str, args: &[String]) -> Vec<Role> {
    let has = |flags: &str| args.iter().any(|word| flags.split(' ').any(|flag| word == flag));
    let usual = match name {
        _ if is_listed(PRINTERS, name) => Role::Text,
        _ if is_listed(READERS, name) && name != "diff" => Role::Path(Access::Read),
        _ if args.iter().any(|word| word.starts_with("--pre") || word.starts_with("--pager"))
            && name != "git" =>
        {
            Role::Code
        }
        _ if is_listed(SEARCHERS, name) || name == "diff" => Role::Path(Access::Search),
        _ if is_listed(REMOVERS, name) => Role::Path(Access::Remove),
        "cp" | "ln" => Role::Path(Access::Change),
        "cd" | "pushd" => Role::Path(Access::Read),
        _ if is_listed(WRITERS, name) => Role::Path(Access::Change),
        "find" if !has("-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls") => {
            Role::Path(Access::Read)
        }
        "git" => git_role(args),
        _ => Role::Code,
    };
    let is_message_flag = |flag: &str| {
        let is_short = flag.starts_with('-') && !flag.starts_with("--");
        is_listed(MESSAGE_FLAGS, flag)
            || match name {
                "git" => {
                    usual != Role::Code && is_short && (flag.ends_with('m') || flag == "-S" || flag == "-G")
                }
                "gh" | "glab" => matches!(flag, "-t" | "-b" | "-d" | "-m" | "-n"),
                "hg" | "jj" | "svn" | "version" => flag == "-m",
                _ => is_listed(SEARCHERS, name) && flag == "-e",
            }
    };
    let mut lacks_pattern = is_listed(SEARCHERS, name)
        && !args.iter().any(|word| {
            let is_short = word.starts_with('-') && !word.starts_with("--");
            (is_short && word.contains(['e', 'f'])) || word.starts_with("--reg") || word.starts_with("--file")
        });
    let destination = (args.iter().position(|word| word == "-t").map(|at| at + 1))
        .or_else(|| args.iter().rposition(|word| !word.starts_with('-')));
    let mut before = "";
    let mut roles = Vec::new();
    for (at, word) in args.iter().enumerate() {
        let flag = word
            .split_once('=')
            .map_or_else(|| word.get(..2).filter(|_| word.len() > 2), |(flag, _)| Some(flag));
        let is_pattern = lacks_pattern && !word.starts_with('-');
        lacks_pattern &= !is_pattern;
        // A subscript runs its substitution wherever a shell takes the word as a number.
        roles.push(if word.contains("[$(") {
            Role::Code
        } else if is_message_flag(before)
            || flag.is_some_and(is_message_flag)
            || is_pattern
            || (name == "sed" && is_plain_edit(word))
        {
            Role::Text
        } else if name == "mv" && Some(at) == destination {
            Role::Path(Access::Change)
        } else {
            usual
        });
        before = word;
    }
    roles
}
