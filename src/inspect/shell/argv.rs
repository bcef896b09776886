//! Matching a command's words against the table.

use wildmatch::WildMatch;

use super::arg::{ANY, Arg, Count, ONE};
use super::script::Walk;
use super::secrets::is_unknown_file;
use super::table::{self, Form, Takes};
use super::{Checked, doubt, programs, unlisted};
use crate::inspect::code;

/// A command whose flags are all allowed.
pub struct Call<'a> {
    pub name: &'a str,
    pub flags: Vec<(&'static str, Option<Arg>)>,
    pub operands: Vec<Arg>,
    pub flag_after_operand: bool,
}

impl Call<'_> {
    pub fn has(&self, names: &[&str]) -> bool {
        self.flags.iter().any(|(flag, _)| names.contains(flag))
    }

    pub fn values(&self, names: &[&str]) -> impl Iterator<Item = &Arg> {
        self.flags.iter().filter(|(flag, _)| names.contains(flag)).filter_map(|(_, value)| value.as_ref())
    }

    pub fn unknown<T>(&self) -> Checked<T> {
        doubt(format!("a word of {} is not known, and could be any flag", code(self.name)))
    }

    fn refuse<T>(&self, form: &Form, flag: &str) -> Checked<T> {
        if flag.contains([ANY, ONE]) {
            return self.unknown();
        }
        // The audit keeps the reason, and all after a flag's letter may be its value, as in `-uSECRET`.
        let is_long_name =
            flag.starts_with("--") && flag.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
        let shown = if is_long_name || form.objects_to(flag) { flag } else { flag.get(..2).unwrap_or("-") };
        doubt(format!("{} {}", code(&format!("{} {shown}", self.name)), form.harm(flag)))
    }

    /// For a harmless command, whose entry lists only the flags that tell its patterns from its files.
    fn read_loosely(&mut self, form: &Form, args: &[Arg]) {
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let word = arg.text.as_str();
            let found = match word.strip_prefix('-') {
                Some("-") => {
                    self.operands.extend(args.by_ref().cloned());
                    None
                }
                None | Some("") => {
                    self.operands.push(arg.clone());
                    None
                }
                Some(long) if long.starts_with('-') => {
                    let (name, attached) =
                        word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
                    // A long flag may be cut short.
                    let whole = || form.words("flags").find(|flag| flag.starts_with(name));
                    let flag = form.flag(name).or_else(|| form.flag(whole()?.trim_end_matches('=')));
                    flag.map(|flag| (flag, attached))
                }
                Some(letters) => letters.char_indices().find_map(|(at, letter)| {
                    let (flag, takes) = form.flag(&format!("-{letter}"))?;
                    if takes == Takes::Nothing {
                        self.flags.push((flag, None));
                        return None;
                    }
                    Some(((flag, takes), letters.get(at + 1..).filter(|rest| !rest.is_empty())))
                }),
            };
            let Some(((flag, takes), attached)) = found else { continue };
            let value = match takes {
                Takes::Value if attached.is_none() => args.next().cloned(),
                Takes::Pair => args.nth(1).cloned(),
                _ => attached.map(Arg::known),
            };
            self.flags.push((flag, value));
        }
    }

    /// Reads one word of flags. Says whether the last of them takes the next word.
    fn read_flags(&mut self, form: &Form, word: &str) -> Checked<bool> {
        self.flag_after_operand |= !self.operands.is_empty();
        let is_long = word.starts_with("--");
        let (name, attached) = word
            .split_once('=')
            .filter(|_| is_long)
            .map_or((word, None), |(name, value)| (name, Some(value)));
        let digits = word.get(1..).is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()));
        match form.flag(if digits { "-#" } else { name }).or_else(|| form.flag(name)) {
            Some((_, Takes::Nothing)) if attached.is_some() => return self.refuse(form, name),
            Some((flag, takes)) => {
                self.flags.push((flag, attached.map(Arg::known)));
                return Ok(takes == Takes::Value && attached.is_none());
            }
            None if is_long || form.is("unclustered") => return self.refuse(form, name),
            None => {}
        }
        for (at, letter) in word.char_indices().skip(1) {
            let name = format!("-{letter}");
            let Some((flag, takes)) = form.flag(&name) else { return self.refuse(form, &name) };
            let rest =
                word.get(at + letter.len_utf8()..).filter(|rest| takes != Takes::Nothing && !rest.is_empty());
            // If an attached value were empty, the flag would take the next word instead.
            if rest.is_some_and(|rest| rest.starts_with(ANY) || form.is("detached")) {
                return self.refuse(form, word);
            }
            self.flags.push((flag, rest.map(Arg::known)));
            if takes != Takes::Nothing {
                return Ok(takes == Takes::Value && rest.is_none());
            }
        }
        Ok(false)
    }

    fn read(&mut self, form: &Form, args: &[Arg]) -> Checked {
        if form.is("harmless") && form.words("pattern").next().is_some() {
            self.read_loosely(form, args);
            return Ok(());
        }
        let most = form.words("operands").next().and_then(|most| most.parse::<usize>().ok());
        // BSD tools stop at the first operand, so a flag after it may be taken as an output file.
        let flags_first = form.is("flags-first") || most.is_some();
        let mut args = args.iter();
        let mut flags_ended = form.is("harmless");
        while let Some(arg) = args.next() {
            if flags_ended || !arg.could_be_flag() {
                self.operands.push(arg.clone());
                flags_ended |= form.is("ordered");
            } else if flags_first && !self.operands.is_empty() && arg.prefix().starts_with('-') {
                return doubt(format!("a flag after the operands of {} is not understood", code(self.name)));
            } else if !arg.prefix().starts_with('-')
                || (arg.count != Count::One && !arg.prefix().contains('='))
            {
                return self.unknown();
            } else if arg.text == "--" {
                flags_ended = true;
            } else if self.read_flags(form, &arg.text)? {
                let Some(value) = args.next() else {
                    return doubt(format!("a flag of {} lacks its value", code(self.name)));
                };
                // Were the table wrong about a flag, this would be a flag that nobody has looked at.
                let is_flag = value.prefix().starts_with('-')
                    && value.text.contains(char::is_alphabetic)
                    && arg.text != "-e";
                if is_flag
                    || (value.count != Count::One
                        && (value.could_be_flag()
                            || flags_first
                            || form.is("ordered")
                            || form.words("then").next().is_some()))
                {
                    return self.unknown();
                }
                if let Some((_, slot)) = self.flags.last_mut() {
                    *slot = Some(value.clone());
                }
            }
        }
        let shape = form.words("operands").nth(1).map(WildMatch::new);
        let fits = |operand: &Arg| {
            operand.count == Count::One
                && shape.as_ref().is_none_or(|shape| shape.matches(&operand.text) && !operand.could_be_flag())
        };
        if most.is_some_and(|most| self.operands.len() > most || !self.operands.iter().all(fits)) {
            let harm = form.harm("operands");
            return doubt(format!("with these operands, {} {harm}", code(self.name)));
        }
        let needed: Vec<_> = form.words("needs").collect();
        if !needed.is_empty() && !self.has(&needed) {
            return doubt(format!("{} {}", code(self.name), form.harm("needs")));
        }
        Ok(())
    }
}

impl Walk<'_> {
    /// Checks one command.
    pub(super) fn run(&mut self, args: &[Arg]) -> Checked {
        let [name, rest @ ..] = args else { return doubt("the command is empty") };
        self.spend(args.iter().map(|arg| 1 + arg.text.len()).sum())?;
        let Some(name) = name.literal() else { return doubt("the name of a command is not known") };
        if let Some(index) = self.shell.added.iter().position(|added| added.matches(args)) {
            for arg in args {
                self.check_path(arg)?;
                self.check_names_no_gate_secret(arg)?;
                self.exposure.opens_unknown |= is_unknown_file(arg);
            }
            self.check_trusted(&code(name))?;
            // The stricter commands come first.
            self.added = Some(self.added.map_or(index, |so_far| so_far.min(index)));
            return Ok(());
        }
        let name = name.strip_prefix("/usr/bin/").or(name.strip_prefix("/bin/")).unwrap_or(name);
        // The table also has subcommands and shared flags, which are not the names of programs.
        if name.contains([' ', '@']) {
            return doubt("a command is not known to only read");
        }
        self.run_named(name, rest)
    }

    /// The last form of a command is the one whose objection is reported.
    pub(super) fn run_named(&mut self, name: &str, args: &[Arg]) -> Checked {
        let args = &*programs::respell(name, args);
        self.check_environment(name, args)?;
        let mut objection = None;
        for form in table::forms(name) {
            let mut call = Call { name, flags: Vec::new(), operands: Vec::new(), flag_after_operand: false };
            if let Err(why) = call.read(form, args) {
                objection = Some(why);
                continue;
            }
            self.check_files(form, &call)?;
            if form.is("configured") {
                self.check_trusted(&code(name))?;
            }
            return form.words("then").try_for_each(|reader| programs::read(self, reader, &call));
        }
        doubt(objection.unwrap_or_else(|| unlisted(name)))
    }
}
