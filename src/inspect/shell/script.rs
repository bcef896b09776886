//! Walking a script's syntax tree.

use std::collections::BTreeSet;

use brush_parser::ast::{
    self, BinaryPredicate, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList,
    ExtendedTestExpr, SeparatorOperator, UnaryPredicate,
};

use super::arg::{Arg, Count, RELATIVE};
use super::expand::Place;
use super::secrets::Exposure;
use super::variables::{NOT_A_NUMBER, check_exported, is_name};
use super::{Checked, Shell, doubt, parse};

/// Scripts inside scripts are parsed again and loops are walked again, so all of that is counted.
const MOST_WORK: usize = 256 << 10;
const DEEPEST: usize = 32;

/// What is known at one point of a script.
#[derive(Clone)]
pub struct State {
    /// Every directory that it may be in. `.` is the one that the tool starts in.
    pub directories: Vec<String>,
    pub values: Vec<(String, Arg)>,
    /// The known variables that have been given another value, in the part that is being walked.
    pub changed: Vec<String>,
}

pub struct Walk<'s> {
    pub shell: &'s Shell,
    pub state: State,
    /// The strictest of the policy's own commands that the script uses.
    pub added: Option<usize>,
    pub exposure: Exposure,
    /// The counters of `for ((…))` loops, and the variables that are given anything but a number.
    pub counters: BTreeSet<String>,
    pub given_text: BTreeSet<String>,
    work: usize,
    depth: usize,
}

impl<'s> Walk<'s> {
    pub fn new(shell: &'s Shell) -> Self {
        Self {
            shell,
            state: State { directories: vec![".".into()], values: Vec::new(), changed: Vec::new() },
            added: None,
            exposure: Exposure::default(),
            counters: BTreeSet::new(),
            given_text: BTreeSet::new(),
            work: 0,
            depth: 0,
        }
    }

    pub fn spend(&mut self, work: usize) -> Checked {
        self.work += work;
        if self.work > MOST_WORK || self.depth > DEEPEST { doubt(parse::TOO_COMPLEX) } else { Ok(()) }
    }

    pub fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Checked) -> Checked {
        self.depth += 1;
        self.spend(1)?;
        walk(self)?;
        self.depth -= 1;
        Ok(())
    }

    /// Walks something whose changes do not outlast it.
    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self) -> Checked) -> Checked {
        let before = self.state.clone();
        self.nested(walk)?;
        self.state = before;
        Ok(())
    }

    /// Walks something that may run in part or not at all. Only values that it leaves alone stay known.
    fn perhaps(&mut self, walk: impl FnOnce(&mut Self) -> Checked) -> Checked {
        let before = self.state.values.clone();
        let assigned = std::mem::take(&mut self.state.changed);
        walk(self)?;
        let State { values, changed, .. } = &mut self.state;
        *values = before;
        values.retain(|(name, _)| !changed.contains(name));
        changed.extend(assigned);
        Ok(())
    }

    /// Walks a loop until a further round would start from nothing new.
    fn repeat(&mut self, walk: impl Fn(&mut Self) -> Checked) -> Checked {
        loop {
            let before = (self.state.directories.len(), self.state.values.len());
            self.perhaps(&walk)?;
            if before == (self.state.directories.len(), self.state.values.len()) {
                return Ok(());
            }
        }
    }

    pub fn script(&mut self, text: &str) -> Checked {
        self.spend(text.len())?;
        parse::script(text)?.complete_commands.iter().try_for_each(|list| self.list(list))
    }

    pub(super) fn list(&mut self, list: &CompoundList) -> Checked {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            if matches!(separator, SeparatorOperator::Async) {
                return doubt("`&` leaves a process running");
            }
            self.pipeline(&chain.first)?;
            for ast::AndOr::And(pipeline) | ast::AndOr::Or(pipeline) in &chain.additional {
                self.perhaps(|walk| walk.pipeline(pipeline))?;
            }
        }
        Ok(())
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> Checked {
        match pipeline.seq.as_slice() {
            [command] => self.command(command),
            commands => commands.iter().try_for_each(|command| self.perhaps(|walk| walk.command(command))),
        }
    }

    fn command(&mut self, command: &Command) -> Checked {
        let redirects = match command {
            Command::Simple(simple) => return self.simple(simple),
            Command::Function(_) => return doubt("a function can replace any command"),
            Command::Compound(_, redirects) | Command::ExtendedTest(_, redirects) => redirects,
        };
        redirects.iter().flat_map(|list| &list.0).try_for_each(|redirect| self.redirect(redirect))?;
        match command {
            Command::Compound(compound, _) => self.perhaps(|walk| walk.compound(compound)),
            Command::ExtendedTest(test, _) => self.test(&test.expr, 0),
            _ => Ok(()),
        }
    }

    fn compound(&mut self, compound: &CompoundCommand) -> Checked {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(subshell) => self.subshell(|walk| walk.list(&subshell.list)),
            CompoundCommand::Arithmetic(command) => self.arithmetic(&command.expr.value),
            CompoundCommand::ArithmeticForClause(clause) => {
                let counter = clause.initializer.as_ref().and_then(|start| start.value.split_once('='));
                if let Some((name, value)) =
                    counter.filter(|(name, value)| is_name(name.trim()) && !value.starts_with('='))
                {
                    self.arithmetic(value)?;
                    self.counters.insert(name.trim().into());
                    self.assign(name.trim(), Some(Arg::known("0")))?;
                }
                self.repeat(|walk| {
                    let expressions = [&clause.initializer, &clause.condition, &clause.updater];
                    expressions
                        .into_iter()
                        .flatten()
                        .try_for_each(|expression| walk.arithmetic(&expression.value))?;
                    walk.list(&clause.body.list)
                })
            }
            CompoundCommand::ForClause(clause) => {
                let items = clause.values.iter().flatten().map(|word| self.path(&word.value, Place::Word));
                let item = any_of(&items.collect::<Checked<Vec<_>>>()?).unwrap_or_else(|| Arg::starting(""));
                self.repeat(|walk| {
                    walk.assign(&clause.variable_name, Some(item.clone()))?;
                    walk.list(&clause.body.list)
                })
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.repeat(|walk| {
                    walk.list(&clause.0)?;
                    walk.list(&clause.1.list)
                })
            }
            CompoundCommand::IfClause(clause) => {
                let elses = clause
                    .elses
                    .iter()
                    .flatten()
                    .flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then]
                    .into_iter()
                    .chain(elses)
                    .try_for_each(|list| self.perhaps(|walk| walk.list(list)))
            }
            CompoundCommand::CaseClause(clause) => {
                self.expand(&clause.value.value, Place::Value)?;
                clause.cases.iter().try_for_each(|case| {
                    case.patterns
                        .iter()
                        .try_for_each(|pattern| self.expand(&pattern.value, Place::Value).map(drop))?;
                    case.cmd.iter().try_for_each(|list| self.perhaps(|walk| walk.list(list)))
                })
            }
            CompoundCommand::Coprocess(_) => doubt("`coproc` leaves a process running"),
        }
    }

    /// `[[ … ]]`
    fn test(&mut self, test: &ExtendedTestExpr, depth: usize) -> Checked {
        use BinaryPredicate as Is;
        match test {
            _ if depth > DEEPEST => doubt(parse::TOO_COMPLEX),
            ExtendedTestExpr::And(a, b) | ExtendedTestExpr::Or(a, b) => {
                self.test(a, depth + 1).and_then(|()| self.test(b, depth + 1))
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                self.test(inner, depth + 1)
            }
            ExtendedTestExpr::UnaryTest(
                UnaryPredicate::ShellVariableIsSetAndAssigned | UnaryPredicate::ShellVariableIsSetAndNameRef,
                word,
            ) if !is_name(&word.value) => doubt("`-v` evaluates a subscript, which can run commands"),
            ExtendedTestExpr::UnaryTest(UnaryPredicate::FdIsOpenTerminal, word) => {
                if self.expand(&word.value, Place::Value)?.is_numeric() {
                    Ok(())
                } else {
                    doubt(NOT_A_NUMBER)
                }
            }
            ExtendedTestExpr::UnaryTest(
                UnaryPredicate::StringHasZeroLength | UnaryPredicate::StringHasNonZeroLength,
                word,
            ) => self.expand_tested(&word.value, Place::Value).map(drop),
            ExtendedTestExpr::UnaryTest(_, word) => self.expand(&word.value, Place::Value).map(drop),
            ExtendedTestExpr::BinaryTest(predicate, a, b) => {
                [a, b].into_iter().try_for_each(|word| match predicate {
                    Is::ArithmeticEqualTo
                    | Is::ArithmeticNotEqualTo
                    | Is::ArithmeticLessThan
                    | Is::ArithmeticLessThanOrEqualTo
                    | Is::ArithmeticGreaterThan
                    | Is::ArithmeticGreaterThanOrEqualTo => {
                        self.expand(&word.value, Place::Value).and_then(|value| self.arithmetic(&value.text))
                    }
                    _ => self.expand(&word.value, Place::Value).map(drop),
                })
            }
        }
    }

    pub(super) fn path(&mut self, raw: &str, place: Place) -> Checked<Arg> {
        let arg = self.expand(raw, place)?;
        self.check_path(&arg).map(|()| arg)
    }

    fn simple(&mut self, command: &ast::SimpleCommand) -> Checked {
        let mut args = Vec::<Arg>::new();
        let mut assignments = Vec::new();
        let name = command.word_or_name.clone().map(Item::Word);
        let items = command
            .prefix
            .iter()
            .flat_map(|items| &items.0)
            .chain(&name)
            .chain(command.suffix.iter().flat_map(|items| &items.0));
        let mut last_word = "";
        for item in items {
            match item {
                Item::AssignmentWord(assignment, _) if args.is_empty() => assignments.push(assignment),
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    self.spend(word.value.len())?;
                    let is_tested = matches!(last_word, "-n" | "-z")
                        && matches!(args.first().and_then(Arg::literal), Some("test" | "["));
                    let expand = if is_tested { Self::expand_tested } else { Self::expand };
                    args.push(expand(self, &word.value, Place::Word)?);
                    last_word = &word.value;
                }
                Item::ProcessSubstitution(_, process) => {
                    self.subshell(|walk| walk.list(&process.list))?;
                    args.push(Arg::starting("/dev/fd/"));
                }
                Item::IoRedirect(_)
                    if last_word.starts_with('{')
                        && last_word.ends_with('}')
                        && last_word != "{}"
                        && !last_word.contains(',') =>
                {
                    return doubt("`{name}>` sets a variable");
                }
                Item::IoRedirect(redirect) => self.redirect(redirect)?,
            }
        }
        for assignment in assignments {
            let (ast::AssignmentName::VariableName(name), ast::AssignmentValue::Scalar(word)) =
                (&assignment.name, &assignment.value)
            else {
                return doubt("an array's subscripts can run commands");
            };
            let value = self.path(&word.value, Place::Value)?;
            match args.first().map(Arg::literal) {
                None => self.assign(
                    name,
                    Some(value).filter(|value| !assignment.append && value.count == Count::One),
                )?,
                Some(Some("read")) if name == "IFS" => {}
                Some(_) => check_exported(name, &value)?,
            }
        }
        if args.is_empty() { Ok(()) } else { self.run(&args) }
    }
}

/// What is known of a loop's variable.
fn any_of(items: &[Arg]) -> Option<Arg> {
    let all = |test: fn(&Arg) -> bool| !items.is_empty() && items.iter().all(test);
    match items {
        _ if all(Arg::is_number) => Some(Arg::known("0")),
        [only] if only.count != Count::Arbitrary => Some(Arg::known(&only.text)),
        _ if all(|item| item.prefix().starts_with(|c: char| c.is_alphanumeric() || c == '.' || c == '_')) => {
            Some(Arg::known(RELATIVE))
        }
        _ => None,
    }
}
