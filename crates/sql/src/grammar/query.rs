//! The syntax of a query's clauses.

use super::Parser;
use super::keywords::can_be_bare_alias;
use crate::lexer::Token;
use crate::{Checked, Dialect};

const MYSQL_SELECT_OPTIONS: [&str; 8] = [
    "distinctrow",
    "high_priority",
    "straight_join",
    "sql_small_result",
    "sql_big_result",
    "sql_buffer_result",
    "sql_no_cache",
    "sql_calc_found_rows",
];

impl<'t> Parser<'t> {
    pub(super) fn query(&mut self) -> Checked {
        self.fields.enter_query();
        if self.phrase("with") {
            self.phrase("recursive");
            self.list(Self::common_table)?;
        }
        self.term()?;
        while self.one_of(&["union", "intersect", "except"]) {
            self.one_of(&["all", "distinct"]);
            self.term()?;
        }
        self.order_by()?;
        self.limits()?;
        self.fields.leave_query()
    }

    fn common_table(&mut self) -> Checked {
        self.name()?;
        if *self.peek() == Token::Open {
            self.parenthesized(Self::names)?;
        }
        self.expect_one_of(&["as not materialized", "as materialized", "as"])?;
        self.parenthesized(Self::query)?;
        while self.one_of(&["search depth first by", "search breadth first by", "cycle"]) {
            self.names()?;
            self.expect_one_of(&["set"])?;
            self.name()?;
            while self.one_of(&["to", "default", "using"]) {
                self.expression()?;
            }
        }
        Ok(())
    }

    fn term(&mut self) -> Checked {
        if *self.peek() == Token::Open {
            self.parenthesized(Self::query)
        } else if self.phrase("values") {
            self.list(|parser| {
                parser.phrase("row");
                parser.parenthesized(Self::expressions)
            })
        } else if self.one_of(&["table only", "table"]) {
            self.qualified_name().map(drop)
        } else {
            self.select()
        }
    }

    fn select(&mut self) -> Checked {
        self.expect_one_of(&["select"])?;
        if self.phrase("distinct on") {
            self.parenthesized(Self::expressions)?;
        }
        self.one_of(&["all", "distinct"]);
        while self.dialect == Dialect::MySql && self.one_of(&MYSQL_SELECT_OPTIONS) {}
        // PostgreSQL can select no columns, as in `EXISTS (SELECT FROM t)`.
        if self.dialect != Dialect::Postgres || self.peek().word() != "from" {
            self.list(Self::column)?;
        }
        if self.phrase("from") {
            self.list(Self::joined_tables)?;
        }
        if self.phrase("where") {
            self.expression()?;
        }
        if self.one_of(&["group by distinct", "group by all", "group by"]) {
            self.list(Self::grouping)?;
            self.phrase("with rollup");
        }
        if self.phrase("having") {
            self.expression()?;
        }
        if self.phrase("window") {
            self.list(|parser| {
                parser.name()?;
                parser.expect_one_of(&["as"])?;
                parser.parenthesized(Self::window)
            })?;
        }
        Ok(())
    }

    fn column(&mut self) -> Checked {
        if self.take(&Token::Star) {
            return Ok(());
        }
        self.expression()?;
        self.alias().map(drop)
    }

    fn alias(&mut self) -> Checked<Option<&'t str>> {
        let is_bare = self.peek().name().is_some() && can_be_bare_alias(self.peek().word());
        if is_bare || self.phrase("as") { self.label().map(Some) } else { Ok(None) }
    }

    fn grouping(&mut self) -> Checked {
        if self.phrase("grouping sets") {
            self.parenthesized(|parser| parser.list(Self::grouping))
        } else if (self.peek(), self.ahead(1)) == (&Token::Open, &Token::Close) {
            self.at += 2;
            Ok(())
        } else {
            self.sort_key()
        }
    }

    fn joined_tables(&mut self) -> Checked {
        self.table()?;
        loop {
            let start = self.at;
            self.phrase("natural");
            self.one_of(&[
                "inner",
                "cross",
                "left outer",
                "right outer",
                "full outer",
                "left",
                "right",
                "full",
            ]);
            if self.one_of(&["join", "straight_join"]) {
                self.table()?;
            } else if self.at > start {
                return self.fail();
            } else if self.phrase("on") {
                self.expression()?;
            } else if self.phrase("using") {
                self.parenthesized(Self::names)?;
                self.alias()?;
            } else {
                return Ok(());
            }
        }
    }

    fn table(&mut self) -> Checked {
        self.one_of(&["lateral", "only"]);
        let mut function = None;
        if self.at_subquery() {
            self.parenthesized(Self::query)?;
        } else if *self.peek() == Token::Open {
            self.parenthesized(|parser| parser.list(Self::joined_tables))?;
        } else if self.phrase("rows from") {
            self.parenthesized(Self::expressions)?;
            function = Some("");
        } else {
            let name = self.qualified_name()?;
            if *self.peek() == Token::Open {
                self.parenthesized(Self::arguments)?;
                function = Some(name);
            }
        }
        self.phrase("with ordinality");
        if self.phrase("partition") {
            self.parenthesized(Self::names)?;
        }
        let alias = if (self.peek().word(), self.ahead(1)) == ("as", &Token::Open) {
            self.advance();
            None
        } else {
            self.alias()?
        };
        let start = self.at;
        if *self.peek() == Token::Open {
            self.parenthesized(|parser| parser.list(Self::column_definition))?;
        }
        if let Some(function) = function.filter(|_| self.dialect == Dialect::Postgres) {
            self.fields.add_function(function, alias, self.tokens.get(start..self.at).unwrap_or_default());
        }
        self.table_hints()
    }

    fn column_definition(&mut self) -> Checked {
        self.name()?;
        if matches!(self.peek(), Token::Comma | Token::Close) { Ok(()) } else { self.data_type() }
    }

    fn table_hints(&mut self) -> Checked {
        loop {
            if self.one_of(&[
                "use index",
                "use key",
                "force index",
                "force key",
                "ignore index",
                "ignore key",
            ]) {
                self.one_of(&["for join", "for order by", "for group by"]);
                self.parenthesized(Self::arguments)?;
            } else if self.one_of(&["tablesample system", "tablesample bernoulli", "repeatable"]) {
                self.parenthesized(Self::expressions)?;
            } else if self.phrase("indexed by") {
                self.name()?;
            } else if !self.phrase("not indexed") {
                return Ok(());
            }
        }
    }

    pub(super) fn order_by(&mut self) -> Checked {
        if self.phrase("order by") { self.list(Self::sort_key) } else { Ok(()) }
    }

    fn sort_key(&mut self) -> Checked {
        self.expression()?;
        if self.phrase("using") {
            self.expect(&Token::Operator)?;
        }
        self.one_of(&["asc", "desc"]);
        self.one_of(&["nulls first", "nulls last"]);
        Ok(())
    }

    fn limits(&mut self) -> Checked {
        loop {
            if self.one_of(&["fetch first", "fetch next"]) {
                if !self.one_of(&["row", "rows"]) {
                    self.expression()?;
                    self.expect_one_of(&["row", "rows"])?;
                }
                self.expect_one_of(&["only", "with ties"])?;
            } else if self.phrase("offset") {
                self.expression()?;
                self.one_of(&["row", "rows"]);
            } else if !self.phrase("limit") {
                return Ok(());
            } else if !self.phrase("all") {
                self.expressions()?;
            }
        }
    }

    /// What is inside `OVER (…)`.
    pub(super) fn window(&mut self) -> Checked {
        let word = self.peek().word();
        if self.peek().name().is_some()
            && !matches!(word, "partition" | "order" | "rows" | "range" | "groups")
        {
            self.name()?;
        }
        if self.phrase("partition by") {
            self.expressions()?;
        }
        self.order_by()?;
        if self.one_of(&["rows", "range", "groups"]) {
            if self.phrase("between") {
                self.frame_bound()?;
                self.expect_one_of(&["and"])?;
            }
            self.frame_bound()?;
            self.one_of(&["exclude current row", "exclude group", "exclude ties", "exclude no others"]);
        }
        Ok(())
    }

    fn frame_bound(&mut self) -> Checked {
        if self.phrase("current row") {
            return Ok(());
        }
        self.expression()?;
        self.expect_one_of(&["preceding", "following"])
    }
}
