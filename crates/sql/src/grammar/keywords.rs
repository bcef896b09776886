//! The words that cannot be names.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::Dialect;

/// No dialect takes these as the name of a column or a table.
const RESERVED: &str =
    "all and as case create distinct else except from group having in intersect into is join limit not
    on or order select table then union using when where";

/// These go on with a query, so they are an alias only after `AS`.
const CLAUSE_WORDS: &str = "asc between by collate cross desc end escape fetch for force full ignore ilike indexed inner
    lateral left like natural null offset outer partition right straight_join tablesample use values window with";

/// These begin a statement. SQL Server would run `SELECT 1 SHUTDOWN` as two.
const STATEMENT_WORDS: &str = "alter backup begin break checkpoint close commit continue dbcc deallocate declare deny drop
    exec execute go goto grant kill merge open print raiserror reconfigure restore return revert revoke rollback save
    set setuser shutdown throw truncate waitfor";

type Words = LazyLock<BTreeSet<&'static str>>;

fn set_of(lists: &[&'static str]) -> BTreeSet<&'static str> {
    let mut words = BTreeSet::new();
    for word in lists.iter().flat_map(|list| list.split_ascii_whitespace()) {
        words.insert(word);
    }
    words
}

pub fn is_reserved(dialect: Dialect, word: &str) -> bool {
    static WORDS: Words = LazyLock::new(|| set_of(&[RESERVED]));
    WORDS.contains(word)
        || (dialect == Dialect::Postgres && matches!(word, "end" | "offset" | "fetch" | "with"))
}

/// Whether a word can be an alias with no `AS` before it.
pub fn can_be_bare_alias(word: &str) -> bool {
    static WORDS: Words = LazyLock::new(|| set_of(&[RESERVED, CLAUSE_WORDS, STATEMENT_WORDS]));
    !WORDS.contains(word)
}
