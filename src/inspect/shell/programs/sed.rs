//! sed scripts. `w`, `W` and `e`, as commands or as flags of `s`, are all that can have an effect.

use std::str::Chars;

use crate::inspect::shell::arg::Arg;
use crate::inspect::shell::argv::Call;
use crate::inspect::shell::script::Walk;
use crate::inspect::shell::{Checked, doubt};

enum Stop {
    /// sed itself would stop here, before it reads any input.
    Invalid,
    Doubt(&'static str),
}

const WRITES: Stop = Stop::Doubt("`w` in a sed script writes a file");
const RUNS: Stop = Stop::Doubt("`e` in a sed script runs a command");
const UNCLEAR: Stop = Stop::Doubt("the sed script is not understood");

pub fn check(walk: &Walk<'_>, call: &Call<'_>) -> Checked {
    let given: Vec<_> = call.values(&["-e", "--expression"]).collect();
    // BSD sed takes the first operand as the script unless `-e` comes before it.
    if !given.is_empty() && call.flag_after_operand {
        return doubt("`sed -e` after an operand is not understood");
    }
    let scripts = if given.is_empty() { call.operands.iter().take(1).collect() } else { given };
    let script = scripts
        .into_iter()
        .map(Arg::literal)
        .collect::<Option<Vec<_>>>()
        .ok_or("the sed script is not known")?
        .join("\n");
    let mut files = Vec::new();
    let mut read = |knows_brackets| Script { rest: script.chars(), knows_brackets }.commands(&mut files);
    // Versions differ on whether a delimiter inside `[…]` ends a regular expression.
    match (read(true), script.contains('[').then(|| read(false))) {
        (Err(Stop::Doubt(why)), _) | (_, Some(Err(Stop::Doubt(why)))) => doubt(why),
        (Err(Stop::Invalid), _) => doubt("the sed script is not valid"),
        (Ok(()), _) => files.iter().try_for_each(|file| walk.check_path(file)),
    }
}

struct Script<'s> {
    rest: Chars<'s>,
    knows_brackets: bool,
}

impl Script<'_> {
    fn skip(&mut self, skipped: impl Fn(char) -> bool) {
        self.rest = self.rest.as_str().trim_start_matches(skipped).chars();
    }

    fn next_in_line(&mut self) -> Result<char, Stop> {
        self.rest.next().filter(|c| *c != '\n').ok_or(Stop::Invalid)
    }

    /// Adds the files that the script reads to `files`.
    fn commands(&mut self, files: &mut Vec<Arg>) -> Result<(), Stop> {
        loop {
            // Addresses by number, negation, blocks and separators all have no effect.
            self.skip(|c| c.is_ascii_whitespace() || c.is_ascii_digit() || ";$,~+!{}IM".contains(c));
            match self.rest.next() {
                None => return Ok(()),
                Some('/') => self.delimited('/', true)?,
                Some('\\') => self.delimiter().and_then(|delimiter| self.delimited(delimiter, true))?,
                Some(
                    'p' | 'P' | 'd' | 'D' | 'n' | 'N' | 'g' | 'G' | 'h' | 'H' | 'x' | 'z' | 'l' | 'q' | 'Q'
                    | 'F' | '=',
                ) => {}
                Some('#') => self.skip(|c| c != '\n'),
                Some('r' | 'R') => {
                    files.push(Arg::known(&self.rest.by_ref().take_while(|c| *c != '\n').collect::<String>()))
                }
                Some('a' | 'i' | 'c') => self.text(),
                Some(':' | 'b' | 't' | 'T') => self.label()?,
                Some(command @ ('s' | 'y')) => self.substitution(command == 's')?,
                Some('w' | 'W') => return Err(WRITES),
                Some('e') => return Err(RUNS),
                Some(_) => return Err(UNCLEAR),
            }
        }
    }

    /// Not `-`, which a number from the shell could hold.
    fn delimiter(&mut self) -> Result<char, Stop> {
        self.rest.next().filter(|c| c.is_ascii_punctuation() && !"\\[]-".contains(*c)).ok_or(UNCLEAR)
    }

    fn delimited(&mut self, delimiter: char, is_regex: bool) -> Result<(), Stop> {
        loop {
            match self.rest.next().ok_or(Stop::Invalid)? {
                c if c == delimiter => return Ok(()),
                '\n' => return Err(UNCLEAR),
                '\\' => drop(self.rest.next()),
                '[' if is_regex && self.knows_brackets => self.brackets()?,
                _ => {}
            }
        }
    }

    fn brackets(&mut self) -> Result<(), Stop> {
        for leading in ['^', ']'] {
            self.rest = self.rest.as_str().strip_prefix(leading).unwrap_or(self.rest.as_str()).chars();
        }
        loop {
            match self.next_in_line()? {
                ']' => return Ok(()),
                '[' if self.rest.as_str().starts_with(['.', '=']) => return Err(UNCLEAR),
                '[' if self.rest.as_str().starts_with(':') => {
                    self.rest.next();
                    self.skip(|c| c.is_ascii_alphabetic());
                    self.rest = self.rest.as_str().strip_prefix(":]").ok_or(UNCLEAR)?.chars();
                }
                _ => {}
            }
        }
    }

    fn substitution(&mut self, has_regex: bool) -> Result<(), Stop> {
        let delimiter = self.delimiter()?;
        self.delimited(delimiter, has_regex)?;
        self.delimited(delimiter, false)?;
        self.skip(|c| c.is_ascii_digit() || "gpiImM \t".contains(c));
        match self.rest.clone().next() {
            None | Some(';' | '\n' | '}' | '#') => Ok(()),
            Some('w') => Err(WRITES),
            Some('e') => Err(RUNS),
            Some(_) => Err(Stop::Invalid),
        }
    }

    fn text(&mut self) {
        while let Ok(c) = self.next_in_line() {
            if c == '\\' {
                self.rest.next();
            }
        }
    }

    /// GNU sed ends a label at a semicolon, and BSD sed at the end of the line.
    fn label(&mut self) -> Result<(), Stop> {
        self.skip(|c| c == ' ');
        self.skip(|c| c.is_ascii_alphanumeric() || c == '_');
        let line = self.rest.as_str().split('\n').next().unwrap_or_default();
        let plain = line.is_empty()
            || (line.starts_with([';', ' ', '}']) && !line.ends_with('\\') && !line.starts_with("}#"));
        if plain && !(line.starts_with('}') && line.contains(char::is_alphabetic) && !line.starts_with("};"))
        {
            Ok(())
        } else {
            Err(UNCLEAR)
        }
    }
}
