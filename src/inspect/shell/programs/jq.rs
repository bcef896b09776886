//! Filters of jq and yq, which can show the environment and open files of their own.

use crate::inspect::shell::Checked;
use crate::inspect::shell::argv::Call;
use crate::inspect::shell::script::Walk;

pub fn check(walk: &Walk<'_>, call: &Call<'_>) -> Checked {
    let Some(first) = call.operands.first() else { return Ok(()) };
    // yq may have a subcommand before its filter.
    let is_subcommand =
        call.name == "yq" && matches!(first.literal(), Some("e" | "eval" | "ea" | "eval-all"));
    let filter = call.operands.get(1).filter(|_| is_subcommand).unwrap_or(first);
    walk.check_program_environment(filter, &["env", "ENV", "strenv", "envsubst"])?;
    // yq takes its first operand as a file if there is one of that name.
    let may_be_file = call.name == "yq"
        && (!filter.text.starts_with('.') || filter.text.starts_with(".env") || filter.text.contains('/'));
    let opens_files = ["import", "include", "load"].iter().any(|word| filter.text.contains(word))
        && filter.text.contains('"');
    if may_be_file || opens_files { walk.check_path(filter) } else { Ok(()) }
}
