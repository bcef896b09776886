//! Inspectors look inside the call of a generic tool. A call is a read only when shown to be one.

pub mod credentials;
mod graphql;
pub mod guard;
pub mod http;
pub mod shell;
mod words;

use std::rc::Rc;
use std::sync::Arc;

use self::words::code;
use crate::Error;
use crate::address::file_system::FileSystem;
use crate::approver::{self, SignatureCheck};
use crate::args::escape::excerpt;
use crate::args::{Object, Value};
use crate::policy::source::{Dialect, Inspect, Tool};
use crate::policy::{KnownTools, Lane, Ruling, invalid};

/// Given a dialect and a text, gives why it is not a read. It is `confirmgate_sql::inspect`, which a host loads only when a
/// policy needs it because it is larger than the rest of the core.
pub type SqlInspector = Rc<dyn Fn(&str, &str) -> Option<String>>;

/// [`Shell::walk`](shell::Shell::walk), which a host likewise loads on demand.
pub type ShellWalker = Rc<dyn Fn(&shell::Shell, &[u8]) -> shell::Walked>;

/// [`Survey::of`](shell::Survey::of), which is in the same module. It gives nothing if that module fails.
pub type ShellSurveyor = Rc<dyn Fn(&[String]) -> Option<shell::Survey>>;

/// What a host tells and lends to a policy.
pub struct Surroundings {
    /// The gate's own directory, which is a protected path.
    pub home: Option<String>,
    /// The variables of the environment that hold the gate's secrets.
    pub secret_variables: Vec<String>,
    /// Inspects a shell command.
    pub shell: ShellWalker,
    /// Lists what a shell command runs and touches, for the hook's guard.
    pub survey: ShellSurveyor,
    /// Inspects SQL, if the host has the module.
    pub sql: Option<SqlInspector>,
    /// Checks an approver's signature.
    pub verify: SignatureCheck,
    /// Lets `pathUnder` follow symbolic links.
    pub file_system: Option<FileSystem>,
    /// Makes a tool's name that can never match an error.
    pub known_tools: Option<KnownTools>,
}

impl Default for Surroundings {
    fn default() -> Self {
        #[cfg(feature = "sql")]
        let sql: Option<SqlInspector> = Some(Rc::new(confirmgate_sql::inspect));
        #[cfg(not(feature = "sql"))]
        let sql = None;
        Self {
            home: None,
            secret_variables: Vec::new(),
            shell: Rc::new(shell::Shell::walk),
            survey: Rc::new(|command| Some(shell::Survey::of(command))),
            sql,
            verify: Rc::new(approver::verify),
            file_system: None,
            known_tools: None,
        }
    }
}

/// Values for a statement's placeholders.
const SQL_DATA_ARGS: [&str; 3] = ["params", "parameters", "values"];

pub enum Inspector {
    Http(http::Http),
    Shell(Common, Box<shell::Shell>, ShellWalker),
    Sql(Common, Dialect, SqlInspector),
    GraphQl(Common),
}

fn check_options(path: &str, source: &Tool) -> Result<(), Error> {
    use Inspect::{GraphQl, Http, Shell, Sql};
    let options: [(_, _, &[Inspect]); _] = [
        ("ignoreArgs", source.ignore_args.is_some(), &[Http, Shell, Sql, GraphQl]),
        ("arg", source.arg.is_some(), &[Shell, Sql, GraphQl]),
        ("hosts", source.hosts.is_some(), &[Http]),
        ("privateHosts", source.private_hosts.is_some(), &[Http]),
        ("endpoints", source.endpoints.is_some(), &[Http]),
        ("graphql", source.graphql.is_some(), &[Http]),
        ("webSockets", source.web_sockets.is_some(), &[Http]),
        ("commands", source.commands.is_some(), &[Shell]),
        ("trustedDirectories", source.trusted_directories.is_some(), &[Shell]),
        ("protectedPaths", source.protected_paths.is_some(), &[Shell]),
        ("sandbox", source.sandbox.is_some(), &[Shell]),
        ("dialect", source.dialect.is_some(), &[Sql]),
    ];
    match options
        .iter()
        .find(|(_, given, kinds)| *given && !source.inspect.is_some_and(|kind| kinds.contains(&kind)))
    {
        Some((key, _, kinds)) => {
            let kinds: Vec<_> =
                kinds.iter().map(|kind| format!("\"{kind:?}\"").to_ascii_lowercase()).collect();
            Err(invalid(&format!("{path}.{key}"), format!("needs inspect: {}", kinds.join(" or "))))
        }
        None => Ok(()),
    }
}

impl Inspector {
    pub fn compile(path: &str, source: &Tool, surroundings: &Surroundings) -> Result<Option<Self>, Error> {
        check_options(path, source)?;
        let Some(kind) = source.inspect else { return Ok(None) };
        let common = |usual_arg: &str| Common {
            rule: format!("{path}.inspect").into(),
            arg: source.arg.clone().unwrap_or_else(|| usual_arg.into()),
            ignored_args: source.ignore_args.clone().unwrap_or_default(),
        };
        Ok(Some(match kind {
            Inspect::Http => Self::Http(http::Http::compile(path, source, common("url"))?),
            Inspect::Shell => Self::Shell(
                common("command"),
                shell::Shell::compile(path, source, surroundings)?.into(),
                surroundings.shell.clone(),
            ),
            Inspect::GraphQl => Self::GraphQl(common("query")),
            Inspect::Sql => Self::Sql(
                common("sql"),
                source.dialect.ok_or_else(|| {
                    invalid(path, "the sql inspector needs a dialect: postgres, mysql or sqlite")
                })?,
                surroundings.sql.clone().ok_or_else(|| invalid(path, "this host has no sql inspector"))?,
            ),
        }))
    }

    /// The loosest lane that the call may take, and where it goes.
    pub fn inspect(&self, args: Value<'_>) -> (Ruling, Option<String>) {
        let object = args.as_object().unwrap_or_default();
        let ruling = match self {
            Self::Http(http) => return http.inspect(args),
            Self::Shell(common, shell, walk) => shell.inspect(common, object, walk),
            Self::GraphQl(common) => {
                let checked = graphql::check_field(object, &common.arg).map_err(String::from);
                common.settle(
                    checked.and_then(|()| common.check_args(object, &[&graphql::REQUEST_FIELDS])),
                    graphql::ONLY_QUERIES,
                )
            }
            Self::Sql(common, dialect, inspect) => {
                let text = object
                    .get(&common.arg)
                    .and_then(Value::as_str)
                    .ok_or_else(|| format!("`{}` is missing or not a string", common.arg));
                let checked = text.and_then(|text| inspect(dialect.as_str(), text).map_or(Ok(()), Err));
                common.settle(
                    checked.and_then(|()| common.check_args(object, &[&SQL_DATA_ARGS])),
                    "every statement only reads",
                )
            }
        };
        (ruling, None)
    }
}

/// What every inspector has.
pub struct Common {
    rule: Arc<str>,
    /// The argument that holds the text to inspect.
    arg: String,
    ignored_args: Vec<String>,
}

impl Common {
    fn rule(&self, lane: Lane, reason: &str) -> Ruling {
        Ruling { lane, rule: self.rule.clone(), reason: reason.into() }
    }

    fn ask(&self, reason: &str) -> Ruling {
        self.rule(Lane::Confirm, reason)
    }

    fn settle(&self, checked: Result<(), String>, why_read: &str) -> Ruling {
        checked.map_or_else(|why| self.ask(&why), |()| self.rule(Lane::Read, why_read))
    }

    /// An argument that the inspector does not read could change what the call does.
    fn check_args(&self, mut args: Object<'_>, known: &[&[&str]]) -> Result<(), String> {
        let given = self.ignored_args.iter().chain([&self.arg]).map(String::as_str);
        let expected = given.chain(known.iter().copied().flatten().copied());
        match args.find(|(key, value)| {
            !expected.clone().any(|name| name.as_bytes() == *key) && !matches!(value, Value::Null)
        }) {
            Some((key, _)) => {
                Err(format!("the argument {} is not inspected", excerpt(&String::from_utf8_lossy(key))))
            }
            None => Ok(()),
        }
    }
}
