//! Prints 1 or 0 for each NUL-separated command: the verdict of `safe-chains --level reader`, without
//! a process for each. Nothing is executed.

fn main() -> std::io::Result<()> {
    let (threshold, level) = safe_chains::level_ceiling("reader").ok_or(std::io::ErrorKind::NotFound)?;
    for command in std::io::read_to_string(std::io::stdin())?.split('\0') {
        let verdict = safe_chains::explain_with_coverage_at_level(command, level).overall;
        let passes =
            matches!(verdict, safe_chains::verdict::Verdict::Allowed(reached) if reached <= threshold);
        print!("{}", u8::from(passes));
    }
    Ok(())
}
