//! Lists every simple command of a script, whether or not it would run, with its words as far as they are known.

use std::collections::BTreeMap;

use brush_parser::ast::{
    self, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList, IoFileRedirectKind,
    IoFileRedirectTarget, IoRedirect,
};
use brush_parser::word::{WordPiece, WordPieceWithSource};

use crate::inspect::shell::environment::leading_name;
use crate::inspect::shell::parse;
use crate::inspect::shell::variables::is_name;

/// Values can double with each assignment, and scripts inside scripts are parsed again, so all of that is counted.
const MOST_WORK: usize = 1 << 20;
const DEEPEST: usize = 16;

/// One command. A part of a word that is not known stays as it was written, as in `$name`.
#[derive(Default)]
pub struct Simple {
    pub words: Vec<String>,
    /// Heredocs and here-strings.
    pub input: Vec<String>,
    /// Its output becomes words of another command.
    pub is_substituted: bool,
}

#[derive(Default)]
pub struct Script {
    pub commands: Vec<Simple>,
    /// The files of `<` and of `>`.
    pub read: Vec<String>,
    pub written: Vec<String>,
    /// The variables that it sets or expands.
    pub variables: Vec<String>,
    /// Text that may run, and whose syntax is not known.
    pub opaque: Vec<String>,
    values: BTreeMap<String, Vec<String>>,
    /// By the variable that stands for each, the heredocs that have not been met in the syntax tree yet.
    lifted: BTreeMap<String, String>,
    substitutions: usize,
    depth: usize,
    work: usize,
}

impl Script {
    /// Adds the commands of `text`.
    pub fn add(&mut self, text: &str) {
        self.work += text.len();
        self.depth += 1;
        let is_affordable = self.depth <= DEEPEST && self.work <= MOST_WORK;
        match is_affordable.then(|| parse::script(&self.lift_heredocs(text))) {
            Some(Ok(program)) => program.complete_commands.iter().for_each(|list| self.list(list)),
            _ => self.opaque.push(text.into()),
        }
        self.depth -= 1;
        if self.depth == 0 {
            self.opaque.extend(std::mem::take(&mut self.lifted).into_values());
        }
    }

    /// Agents write a long message as `"$(cat <<'END' … END\n)"`, which the parser cannot read. Each becomes a variable.
    fn lift_heredocs(&mut self, text: &str) -> String {
        let mut out = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("$(cat <<") {
            let heredoc = after.split_once('\n').and_then(|(quoted, lines)| {
                let end = quoted.trim().trim_matches(['\'', '"']);
                let (body, following) = lines.split_once(&format!("\n{end}\n"))?;
                let is_literal = quoted.contains(['\'', '"']) || !body.contains(['$', '`', '\\']);
                (is_name(end) && is_literal && body.lines().next() != Some(end))
                    .then_some((body, following.trim_start().strip_prefix(')')?))
            });
            let Some((body, following)) = heredoc else { break };
            let name = format!("heredoc_{}_{}", self.work, out.len());
            out.extend([before, "${", &name, "}"]);
            self.lifted.insert(name, body.into());
            rest = following;
        }
        out + rest
    }

    fn list(&mut self, list: &CompoundList) {
        for ast::CompoundListItem(chain, _) in &list.0 {
            let others = chain
                .additional
                .iter()
                .map(|(ast::AndOr::And(pipeline) | ast::AndOr::Or(pipeline))| pipeline);
            for command in [&chain.first].into_iter().chain(others).flat_map(|pipeline| &pipeline.seq) {
                self.command(command);
            }
        }
    }

    fn command(&mut self, command: &Command) {
        let redirects = match command {
            Command::Simple(simple) => return self.simple(simple),
            Command::Function(function) => {
                self.compound(&function.body.0);
                &function.body.1
            }
            Command::Compound(compound, redirects) => {
                self.compound(compound);
                redirects
            }
            Command::ExtendedTest(test, redirects) => {
                self.test(&test.expr, 0);
                redirects
            }
        };
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            let input = self.redirect(redirect);
            self.opaque.extend(input);
        }
    }

    fn test(&mut self, test: &ast::ExtendedTestExpr, depth: usize) {
        use ast::ExtendedTestExpr as Test;
        match test {
            _ if depth > parse::MOST_TOKENS => {}
            Test::And(a, b) | Test::Or(a, b) => {
                [a, b].into_iter().for_each(|inner| self.test(inner, depth + 1))
            }
            Test::Not(inner) | Test::Parenthesized(inner) => self.test(inner, depth + 1),
            Test::UnaryTest(_, word) => drop(self.word(&word.value)),
            Test::BinaryTest(_, a, b) => [a, b].into_iter().for_each(|word| drop(self.word(&word.value))),
        }
    }

    fn compound(&mut self, compound: &CompoundCommand) {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(subshell) => self.list(&subshell.list),
            CompoundCommand::Arithmetic(command) => self.opaque.push(command.expr.value.clone()),
            CompoundCommand::ArithmeticForClause(clause) => {
                let parts = [&clause.initializer, &clause.condition, &clause.updater];
                self.opaque.extend(parts.into_iter().flatten().map(|part| part.value.clone()));
                self.list(&clause.body.list);
            }
            CompoundCommand::ForClause(clause) => {
                for word in clause.values.iter().flatten() {
                    let value = self.word(&word.value);
                    self.assign(&clause.variable_name, value);
                }
                self.list(&clause.body.list);
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.list(&clause.0);
                self.list(&clause.1.list);
            }
            CompoundCommand::IfClause(clause) => {
                let elses = clause
                    .elses
                    .iter()
                    .flatten()
                    .flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then].into_iter().chain(elses).for_each(|list| self.list(list));
            }
            CompoundCommand::CaseClause(clause) => {
                self.word(&clause.value.value);
                for case in &clause.cases {
                    case.patterns.iter().for_each(|pattern| drop(self.word(&pattern.value)));
                    case.cmd.iter().for_each(|list| self.list(list));
                }
            }
            CompoundCommand::Coprocess(coprocess) => self.command(&coprocess.body),
        }
    }

    fn assign(&mut self, name: &str, value: String) {
        self.variables.push(name.into());
        self.values.entry(name.into()).or_default().push(value);
    }

    fn simple(&mut self, command: &ast::SimpleCommand) {
        let mut simple = Simple { is_substituted: self.substitutions > 0, ..Simple::default() };
        let name = command.word_or_name.clone().map(Item::Word);
        let prefix = command.prefix.iter().flat_map(|items| &items.0);
        for item in prefix.chain(&name).chain(command.suffix.iter().flat_map(|items| &items.0)) {
            match item {
                Item::AssignmentWord(_, word) => {
                    let text = self.word(&word.value);
                    let (variable, value) = text.split_once('=').unwrap_or_default();
                    let is_prefix = simple.words.is_empty();
                    let is_declared = matches!(
                        simple.words.first().map(String::as_str),
                        Some("export" | "declare" | "local")
                    );
                    if is_prefix || is_declared {
                        self.assign(leading_name(variable), value.into());
                    }
                    // A program may run what it finds in its environment, as git does with its editor.
                    if is_prefix && (name.is_some() || value.starts_with('(') || !is_name(variable)) {
                        self.opaque.push(text);
                    } else if !is_prefix {
                        simple.words.push(text);
                    }
                }
                Item::Word(word) => simple.words.push(self.word(&word.value)),
                Item::ProcessSubstitution(_, process) => {
                    self.list(&process.list);
                    simple.words.push("/dev/stdin".into());
                }
                Item::IoRedirect(redirect) => simple.input.extend(self.redirect(redirect)),
            }
        }
        self.commands.push(simple);
    }

    /// Gives the text of a heredoc or a here-string.
    fn redirect(&mut self, redirect: &IoRedirect) -> Option<String> {
        let (word, is_read) = match redirect {
            IoRedirect::HereString(_, word) => return Some(self.word(&word.value)),
            IoRedirect::HereDocument(_, heredoc) if heredoc.requires_expansion => {
                return Some(self.expand(&heredoc.doc.value, true));
            }
            IoRedirect::HereDocument(_, heredoc) => return Some(heredoc.doc.value.clone()),
            IoRedirect::OutputAndError(word, _) => (word, false),
            IoRedirect::File(
                _,
                kind,
                IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word),
            ) => (word, matches!(kind, IoFileRedirectKind::Read)),
            IoRedirect::File(_, _, IoFileRedirectTarget::ProcessSubstitution(_, process)) => {
                self.list(&process.list);
                return None;
            }
            IoRedirect::File(_, _, IoFileRedirectTarget::Fd(_)) => return None,
        };
        let file = self.word(&word.value);
        if is_read { &mut self.read } else { &mut self.written }.push(file);
        None
    }

    fn word(&mut self, raw: &str) -> String {
        self.expand(raw, false)
    }

    fn expand(&mut self, raw: &str, is_heredoc: bool) -> String {
        match parse::word(raw, is_heredoc) {
            Ok(pieces) => self.pieces(raw, &pieces),
            Err(_) => {
                self.opaque.push(raw.into());
                raw.into()
            }
        }
    }

    fn pieces(&mut self, raw: &str, pieces: &[WordPieceWithSource]) -> String {
        let mut out = String::new();
        for WordPieceWithSource { piece, start_index, end_index } in pieces {
            let source = raw.get(*start_index..*end_index).unwrap_or_default();
            match piece {
                // The parser hands back as text a substitution that it cannot read.
                WordPiece::Text(text) if text.contains("$(") || text.contains('`') => {
                    self.opaque.push(raw.into());
                    out.push_str(text);
                }
                WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => out.push_str(text),
                WordPiece::AnsiCQuotedText(text) => out.push_str(&unescape(text)),
                WordPiece::EscapeSequence(text) => out.extend(text.chars().skip(1).filter(|c| *c != '\n')),
                WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    out.push_str(&self.pieces(raw, inner));
                }
                WordPiece::TildeExpansion(_) => out.push_str(source),
                WordPiece::ParameterExpansion(_) => out.push_str(&self.parameter(source)),
                WordPiece::CommandSubstitution(script) | WordPiece::BackquotedCommandSubstitution(script) => {
                    self.substitutions += 1;
                    self.add(script);
                    self.substitutions -= 1;
                    out.extend(if script == "pwd" { ["", ".", ""] } else { ["$(", script, ")"] });
                }
                WordPiece::ArithmeticExpression(_) => self.opaque.push(source.into()),
            }
        }
        out
    }

    /// A variable that is given several values stands for each of them, as braces do.
    fn parameter(&mut self, source: &str) -> String {
        let inner = source.trim_start_matches(['$', '{']).trim_end_matches('}');
        let name = leading_name(inner.trim_start_matches(['!', '#']));
        self.variables.push(name.into());
        if name != inner {
            self.opaque.push(inner.into());
        }
        let value = match (self.lifted.remove(name), self.values.get(name).map(Vec::as_slice), name) {
            (Some(body), ..) => return body,
            _ if self.work > MOST_WORK => source.into(),
            (_, Some([value]), _) => value.clone(),
            (_, Some(values), _) => format!("{{{}}}", values.join(",")),
            (_, None, "HOME") => "~".into(),
            (_, None, "PWD") => ".".into(),
            _ => source.into(),
        };
        self.work += value.len();
        value
    }
}

/// Decodes the escapes of `$'…'` that can spell a letter or separate words.
fn unescape(text: &str) -> String {
    let mut parts = text.split('\\');
    let mut out = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let (digits, radix, most) = match part.strip_prefix(['x', 'u']) {
            Some(digits) => (digits, 16, if part.starts_with('x') { 2 } else { 4 }),
            None => (part, 8, 3),
        };
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let (number, rest) = digits.split_at_checked(length).unwrap_or_default();
        match u32::from_str_radix(number, radix).ok().and_then(char::from_u32) {
            Some(letter) => out.extend([letter].into_iter().chain(rest.chars())),
            None => out.extend([" ", part.strip_prefix(['n', 't', 'r']).unwrap_or(part)]),
        }
    }
    out
}
