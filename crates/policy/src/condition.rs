//! The conditions of a rule.

use serde::Deserialize;

use crate::shorthand::{OneOrMany, present};

/// Any value, or none.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum Any {
    /// The word `any`.
    Any,
}

/// Tests on one argument, all of which must hold. On a list they test its items.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a condition such as { equals: 1 }")]
pub struct Condition {
    /// This very string, number or boolean.
    #[serde(default, deserialize_with = "present")]
    pub equals: Option<Scalar>,
    /// One of these.
    #[serde(default, deserialize_with = "present")]
    pub one_of: Option<Vec<Scalar>>,
    /// The lowest number that passes.
    #[serde(default, deserialize_with = "present")]
    pub min: Option<f64>,
    /// The highest number that passes.
    #[serde(default, deserialize_with = "present")]
    pub max: Option<f64>,
    /// `*` is any text and `?` is one character. One of the patterns must match the whole string.
    #[serde(default, deserialize_with = "present")]
    pub glob: Option<OneOrMany>,
    /// Characters of a string, or items of a list.
    #[serde(default, deserialize_with = "present")]
    pub length: Option<Length>,
    /// One e-mail address at one of these domains. `*.example.test` stands for subdomains.
    #[serde(default, deserialize_with = "present")]
    pub email_domain: Option<OneOrMany>,
    /// An http or https URL at one of these hosts.
    #[serde(default, deserialize_with = "present")]
    pub url_host: Option<OneOrMany>,
    /// A path that stays inside one of these directories.
    #[serde(default, deserialize_with = "present")]
    pub path_under: Option<OneOrMany>,
    /// A value that fails this condition.
    #[serde(default, deserialize_with = "present")]
    pub not: Option<Box<Condition>>,
}

/// A range of lengths, ends included.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(deny_unknown_fields, expecting = "{ min, max }")]
pub struct Length {
    /// The shortest that passes.
    #[serde(default, deserialize_with = "present")]
    pub min: Option<u32>,
    /// The longest that passes.
    #[serde(default, deserialize_with = "present")]
    pub max: Option<u32>,
}

/// A value that an argument is compared with.
#[derive(Clone, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "expected a string, a number or a boolean")]
pub enum Scalar {
    /// True or false.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A string.
    String(String),
}
