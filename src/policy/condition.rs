//! Tests on one value. An answer is yes, no, or `None` when the test cannot be evaluated.

use url::Host;
use wildmatch::WildMatch;

use super::source::OneOrMany;
use super::source::{self, Scalar};
use super::{invalid, parse_each};
use crate::Error;
use crate::address::{email, host::HostPattern, path::Directory, web::WebUrl};
use crate::args::Value;

enum Test {
    OneOf(Vec<Scalar>),
    Between(f64, f64),
    Glob(Vec<WildMatch>),
    Length(u32, u32),
    EmailDomain(Vec<HostPattern>),
    UrlHost(Vec<HostPattern>),
    PathUnder(Vec<Directory>),
    Not(Condition),
}

pub struct Condition(Vec<Test>);

/// Three-valued "or": one yes settles it.
fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut so_far = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => so_far = None,
        }
    }
    so_far
}

fn patterns<T>(
    path: &str,
    key: &str,
    texts: &OneOrMany,
    parse: fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, Error> {
    let path = format!("{path}.{key}");
    match texts.as_slice() {
        [] => Err(invalid(&path, "the list is empty")),
        texts => parse_each(&path, texts, parse),
    }
}

fn mail_domain(text: &str) -> Result<HostPattern, String> {
    let pattern = HostPattern::parse(text).ok().filter(|pattern| !pattern.has_port());
    pattern.ok_or_else(|| format!("{text:?} is not a domain; write example.test or *.example.test"))
}

impl Condition {
    pub fn compile(path: &str, source: &source::Condition) -> Result<Self, Error> {
        let mut tests = Vec::new();
        tests.extend(source.equals.clone().map(|value| Test::OneOf(vec![value])));
        tests.extend(source.one_of.clone().map(Test::OneOf));
        if source.min.is_some() || source.max.is_some() {
            tests.push(Test::Between(source.min.unwrap_or(f64::MIN), source.max.unwrap_or(f64::MAX)));
        }
        if let Some(length) = &source.length {
            length.min.or(length.max).ok_or_else(|| invalid(path, "length needs min or max"))?;
            tests.push(Test::Length(length.min.unwrap_or(0), length.max.unwrap_or(u32::MAX)));
        }
        if let Some(globs) = &source.glob {
            tests.push(Test::Glob(patterns(path, "glob", globs, |glob| Ok(WildMatch::new(glob)))?));
        }
        if let Some(domains) = &source.email_domain {
            tests.push(Test::EmailDomain(patterns(path, "emailDomain", domains, mail_domain)?));
        }
        if let Some(hosts) = &source.url_host {
            tests.push(Test::UrlHost(patterns(path, "urlHost", hosts, HostPattern::parse)?));
        }
        if let Some(directories) = &source.path_under {
            tests.push(Test::PathUnder(patterns(path, "pathUnder", directories, Directory::parse)?));
        }
        if let Some(negated) = &source.not {
            tests.push(Test::Not(Self::compile(&format!("{path}.not"), negated)?));
        }
        let problem = tests.iter().find_map(|test| match test {
            Test::OneOf(values) if values.is_empty() => Some("oneOf is empty"),
            Test::Between(min, max) if min > max => Some("min is above max"),
            Test::Length(min, max) if min > max => Some("length.min is above length.max"),
            _ => None,
        });
        match problem
            .or(tests.is_empty().then_some("the condition is empty; write \"any\" to accept anything"))
        {
            Some(problem) => Err(invalid(path, problem)),
            None => Ok(Self(tests)),
        }
    }

    fn has(&self, wanted: fn(&Test) -> bool) -> bool {
        self.0.iter().any(|test| if let Test::Not(inner) = test { inner.has(wanted) } else { wanted(test) })
    }

    pub fn tests_length(&self) -> bool {
        self.has(|test| matches!(test, Test::Length(..)))
    }

    pub fn tests_items(&self) -> bool {
        self.has(|test| !matches!(test, Test::Length(..)))
    }

    /// `list_length` is given when `value` is an item of a list, and is then what `length` tests.
    pub fn test(&self, value: Value<'_>, list_length: Option<usize>) -> Option<bool> {
        let fails = self.0.iter().map(|test| test.test(value, list_length).map(|passes| !passes));
        any(fails).map(|fails| !fails)
    }
}

impl Test {
    fn test(&self, value: Value<'_>, list_length: Option<usize>) -> Option<bool> {
        match self {
            Self::OneOf(values) => {
                let comparable = values.iter().filter_map(|wanted| match (wanted, value) {
                    (Scalar::Bool(wanted), Value::Bool(given)) => Some(*wanted == given),
                    (Scalar::Number(wanted), Value::Number(given)) => Some(*wanted == given),
                    (Scalar::String(wanted), Value::String(given)) => Some(wanted.as_bytes() == given),
                    _ => None,
                });
                comparable.reduce(|a, b| a || b)
            }
            Self::Between(min, max) => match value {
                Value::Number(number) => Some((*min..=*max).contains(&number)),
                _ => None,
            },
            Self::Glob(globs) => value.as_str().map(|text| globs.iter().any(|glob| glob.matches(text))),
            Self::Length(min, max) => {
                let length = list_length.or_else(|| Some(value.as_str()?.chars().count()))?;
                Some((*min as usize..=*max as usize).contains(&length))
            }
            Self::EmailDomain(domains) => {
                let domain = email::domain(value.as_str()?)?;
                Some(domains.iter().any(|pattern| pattern.matches(&Host::Domain(&domain), None)))
            }
            Self::UrlHost(hosts) => {
                let url = WebUrl::parse(value.as_str()?).filter(|url| !url.ambiguous)?;
                Some(hosts.iter().any(|pattern| url.is_at(pattern)))
            }
            Self::PathUnder(directories) => {
                let path = value.as_str()?;
                any(directories.iter().map(|directory| directory.contains(path)))
            }
            Self::Not(condition) => condition.test(value, list_length).map(|passes| !passes),
        }
    }
}
