//! Tests on one value. An answer is yes, no, or `None` when the test cannot be evaluated.

use url::Host;

use super::source::OneOrMany;
use super::source::{self, Scalar};
use super::{invalid, parse_each};
use crate::Error;
use crate::address::file_system::FileSystem;
use crate::address::{email, glob::Glob, host::HostPattern, path::Directory, web::WebUrl};
use crate::args::Value;

/// Doubles hold every integer below this.
const EXACT_INTEGERS: f64 = 9_007_199_254_740_992.0;

enum Test {
    OneOf(Vec<Scalar>),
    Between(f64, f64),
    Glob(Vec<Glob>),
    Length(u32, u32),
    EmailDomain(Vec<HostPattern>),
    UrlHost(Vec<HostPattern>),
    PathUnder(Vec<Directory>, Option<FileSystem>),
    Not(Condition),
}

/// Tests that must all hold.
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

fn is_rounded(value: &Scalar) -> bool {
    matches!(value, Scalar::Number(number) if number.abs() >= EXACT_INTEGERS)
}

/// Whether a tool that converts its input could take `text` for `value`.
fn spells(text: &str, value: &Scalar) -> bool {
    match value {
        Scalar::Bool(value) => text.eq_ignore_ascii_case(if *value { "true" } else { "false" }),
        Scalar::Number(value) => {
            let digits = text.trim().trim_start_matches(['+', '0']);
            let number =
                if digits.is_empty() || digits.starts_with('.') { &format!("0{digits}") } else { digits };
            !text.is_empty() && serde_json::from_str::<f64>(number).is_ok_and(|number| number == *value)
        }
        Scalar::String(_) => false,
    }
}

/// A value of another type than all the listed ones is in doubt, and so is `"123"` where 123 is listed.
fn is_one_of(listed: &[Scalar], value: Value<'_>) -> Option<bool> {
    let comparable = listed.iter().filter_map(|wanted| match (wanted, value) {
        (Scalar::Bool(wanted), Value::Bool(given)) => Some(*wanted == given),
        (Scalar::Number(wanted), Value::Number(given)) => Some(*wanted == given),
        (Scalar::String(wanted), Value::String(given)) => Some(wanted.as_bytes() == given),
        _ => None,
    });
    let is_respelt = |wanted: &Scalar| match (wanted, value) {
        (Scalar::String(text), Value::Bool(given)) => spells(text, &Scalar::Bool(given)),
        (Scalar::String(text), Value::Number(given)) => spells(text, &Scalar::Number(given)),
        (Scalar::String(_), _) => false,
        _ => value.as_str().is_some_and(|text| spells(text, wanted)),
    };
    comparable.reduce(|a, b| a || b).filter(|is_listed| *is_listed || !listed.iter().any(is_respelt))
}

impl Condition {
    /// `path` is the condition's place in the policy, for an error.
    pub fn compile(
        path: &str,
        source: &source::Condition,
        files: Option<&FileSystem>,
    ) -> Result<Self, Error> {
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
            tests.push(Test::Glob(patterns(path, "glob", globs, Glob::parse)?));
        }
        if let Some(domains) = &source.email_domain {
            tests.push(Test::EmailDomain(patterns(path, "emailDomain", domains, mail_domain)?));
        }
        if let Some(hosts) = &source.url_host {
            tests.push(Test::UrlHost(patterns(path, "urlHost", hosts, HostPattern::parse)?));
        }
        if let Some(directories) = &source.path_under {
            let directories = patterns(path, "pathUnder", directories, Directory::parse)?;
            tests.push(Test::PathUnder(directories, files.cloned()));
        }
        if let Some(negated) = &source.not {
            tests.push(Test::Not(Self::compile(&format!("{path}.not"), negated, files)?));
        }
        let problem = tests.iter().find_map(|test| match test {
            Test::OneOf(values) if values.is_empty() => Some("oneOf is empty"),
            Test::OneOf(values) if values.iter().any(is_rounded) => {
                Some("a number this large is rounded; write an id as a string")
            }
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

    /// Whether it has a `length`, which tests a list as a whole.
    pub fn tests_length(&self) -> bool {
        self.has(|test| matches!(test, Test::Length(..)))
    }

    /// Whether it has a test that applies to each item of a list.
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
            Self::OneOf(values) => is_one_of(values, value),
            Self::Between(min, max) => match value {
                Value::Number(number) => Some((*min..=*max).contains(&number)),
                _ => None,
            },
            Self::Glob(globs) => {
                let text = value.as_str()?;
                any(globs.iter().map(|glob| glob.matches(text)))
            }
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
            Self::PathUnder(directories, files) => {
                let path = value.as_str()?;
                any(directories.iter().map(|directory| match files {
                    Some(files) => files.contains(directory, path),
                    None => directory.contains(path),
                }))
            }
            Self::Not(condition) => condition.test(value, list_length).map(|passes| !passes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listed_value_in_another_type_is_in_doubt() {
        let listed = [Scalar::Number(123.0), Scalar::String("45".into())];
        assert_eq!(is_one_of(&listed, Value::Number(123.0)), Some(true));
        assert_eq!(is_one_of(&listed, Value::String(b"0123")), None);
        assert_eq!(is_one_of(&listed, Value::Number(45.0)), None);
        assert_eq!(is_one_of(&listed, Value::String(b"124")), Some(false));
    }
}
