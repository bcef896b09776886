//! Calls without parentheses. PostgreSQL reads `x.name` as `name(x)` when `x` has no such column.

use std::collections::{BTreeMap, BTreeSet};

use crate::lexer::Token;
use crate::vocabulary::{has, is_pure, may_be_impure_call};
use crate::{Checked, Dialect, code};

/// The columns of the pure functions that give rows.
const OUTPUT_COLUMNS: &str = "key value ordinality";

/// They give a row of a type that the caller names, whose columns cannot be seen here.
const ROW_FUNCTIONS: &str = "jsonb_populate_record";

fn objection(name: &str) -> Checked {
    Err(format!("{} may call a function that is not known to only read", code(&format!(".{name}"))))
}

/// Checks `(expression).name`. The expression may be of any type, so any function of one argument may fit it.
pub fn check_selection(name: &str) -> Checked {
    if has(OUTPUT_COLUMNS, name) || is_pure(Dialect::Postgres, name) { Ok(()) } else { objection(name) }
}

#[derive(Default)]
struct Scope<'t> {
    /// By alias, the columns of each function in `FROM`.
    functions: BTreeMap<&'t str, BTreeSet<&'t str>>,
    /// Each `alias.name` in the query, and in the queries inside it.
    uses: BTreeMap<&'t str, BTreeSet<&'t str>>,
}

/// The alias of a function in `FROM` stands for a plain value, so what is not its column is a call.
#[derive(Default)]
pub struct Fields<'t> {
    scopes: Vec<Scope<'t>>,
}

impl<'t> Fields<'t> {
    pub fn enter_query(&mut self) {
        self.scopes.push(Scope::default());
    }

    pub fn leave_query(&mut self) -> Checked {
        let Scope { functions, uses } = self.scopes.pop().unwrap_or_default();
        for (alias, names) in uses {
            if let Some(columns) = functions.get(alias) {
                names.difference(columns).try_for_each(|name| check_selection(name))?;
            }
            if let Some(outer) = self.scopes.last_mut() {
                outer.uses.entry(alias).or_default().extend(names);
            }
        }
        Ok(())
    }

    /// `definitions`: the list of columns after the alias, with its parentheses.
    pub fn add_function(&mut self, function: &'t str, alias: Option<&'t str>, definitions: &'t [Token]) {
        let Some(scope) = self.scopes.last_mut().filter(|_| !has(ROW_FUNCTIONS, function)) else { return };
        let alias = alias.unwrap_or(function);
        let named = definitions.windows(2).filter_map(|pair| match pair {
            [Token::Open | Token::Comma, name] => name.name(),
            _ => None,
        });
        let mut columns = BTreeSet::new();
        columns.extend(named.chain(definitions.is_empty().then_some(alias)));
        // Where two functions share an alias, only what both have is surely a column.
        let known = scope.functions.entry(alias).or_insert_with(|| columns.clone());
        known.retain(|column| columns.contains(column));
    }

    pub fn add_use(&mut self, alias: &'t str, name: &'t str) -> Checked {
        if may_be_impure_call(name) {
            return objection(name);
        }
        if let Some(scope) = self.scopes.last_mut() {
            scope.uses.entry(alias).or_default().insert(name);
        }
        Ok(())
    }
}
