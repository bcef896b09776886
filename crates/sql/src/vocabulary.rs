//! The names that may stand before a parenthesis. A name is listed only for the dialects in which it is
//! built in, since elsewhere it could be a stored function.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::Dialect;

pub fn has(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

/// Their argument only says what to report on.
pub const LISTING_PRAGMAS: &str = "table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list
    foreign_key_check integrity_check quick_check database_list collation_list function_list module_list pragma_list compile_options";

/// They report with no argument, and set with one.
pub const REPORTING_PRAGMAS: &str = "application_id auto_vacuum busy_timeout cache_size data_version encoding foreign_keys
    freelist_count journal_mode journal_size_limit locking_mode max_page_count mmap_size page_count page_size query_only
    recursive_triggers schema_version synchronous temp_store user_version wal_autocheckpoint";

/// SQLite offers some pragmas as tables, such as `pragma_table_info`.
pub fn pragma_of_table(name: &str) -> Option<String> {
    let (prefix, pragma) = name.split_at_checked("pragma_".len())?;
    prefix.eq_ignore_ascii_case("pragma_").then(|| pragma.to_ascii_lowercase())
}

const SYNTAX: &str =
    "all and as between by case cast char decimal distinct else except exists from group having in intersect
    join like limit not numeric on or over select then union using values varchar when where";

const POSTGRES_SYNTAX: &str =
    "any array bit character cube escape filter first float grouping ilike interval lateral materialized
    offset precision rollup row sets some to time timestamp timestamptz varying zone";
const MYSQL_SYNTAX: &str = "against any binary datetime div float index interval key lateral match partition regexp rlike row some xor";
const SQLITE_SYNTAX: &str = "escape filter is materialized offset";

const COMMON: &str = "abs acos asin atan atan2 avg ceil ceiling coalesce concat concat_ws cos count cume_dist current_time
    current_timestamp date degrees dense_rank exp first_value floor format json_array json_object lag last_value lead length ln log
    log10 lower ltrim max min mod nth_value ntile nullif octet_length percent_rank pi pow power radians rank replace round row_number
    rtrim sign sin sqrt substr substring sum tan trim upper";

const POSTGRES: &str = "age array_agg array_append array_cat array_dims array_length array_lower array_position array_positions
    array_prepend array_remove array_replace array_to_json array_to_string array_upper ascii bit_and bit_length bit_or bool_and bool_or
    btrim cardinality cbrt char_length character_length chr clock_timestamp col_description convert_from convert_to corr covar_pop
    covar_samp current_database current_schema current_schemas current_setting currval date_bin date_part date_trunc daterange decode div encode
    enum_range every extract format_type gcd gen_random_uuid generate_series generate_subscripts greatest has_column_privilege
    has_database_privilege has_schema_privilege has_table_privilege host inet_client_addr inet_server_addr inet_server_port initcap
    int4range int8range isempty isfinite json_agg json_array_elements json_array_elements_text json_array_length json_build_array
    json_build_object json_each json_each_text json_extract_path json_extract_path_text json_object_agg json_object_keys json_to_record
    json_to_recordset json_typeof jsonb_agg jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_build_array
    jsonb_build_object jsonb_each jsonb_each_text jsonb_exists jsonb_extract_path jsonb_extract_path_text jsonb_insert jsonb_object_agg
    jsonb_object_keys jsonb_path_exists jsonb_path_query jsonb_path_query_array jsonb_path_query_first jsonb_populate_record jsonb_pretty
    jsonb_set jsonb_strip_nulls jsonb_to_record jsonb_to_recordset jsonb_typeof justify_days justify_hours justify_interval lcm least left
    lpad make_date make_interval make_time make_timestamp make_timestamptz md5 mode now num_nonnulls num_nulls numrange obj_description
    overlaps overlay percentile_cont percentile_disc pg_backend_pid pg_blocking_pids pg_column_size pg_current_wal_lsn pg_database_size
    pg_encoding_to_char pg_get_constraintdef pg_get_expr pg_get_function_arguments pg_get_function_result pg_get_functiondef
    pg_get_indexdef pg_get_serial_sequence pg_get_triggerdef pg_get_userbyid pg_get_viewdef pg_has_role pg_indexes_size pg_is_in_recovery
    pg_last_xact_replay_timestamp pg_postmaster_start_time pg_relation_size pg_size_pretty pg_table_is_visible pg_table_size
    pg_total_relation_size pg_typeof pg_wal_lsn_diff phraseto_tsquery plainto_tsquery position quote_ident quote_literal quote_nullable
    random regexp_count regexp_like regexp_match regexp_matches regexp_replace regexp_split_to_array regexp_split_to_table regexp_substr
    regr_intercept regr_slope repeat reverse right row_to_json rpad setweight sha256 sha512 split_part starts_with statement_timestamp
    stddev stddev_pop stddev_samp string_agg string_to_array strpos timezone to_char to_date to_hex to_json to_jsonb to_number to_regclass
    to_timestamp to_tsquery to_tsvector transaction_timestamp translate trunc ts_headline ts_rank ts_rank_cd tsrange tstzrange unnest
    var_pop var_samp variance version websearch_to_tsquery width_bucket";

const MYSQL: &str = "adddate addtime any_value ascii bin bin_to_uuid bit_and bit_count bit_length bit_or bit_xor char_length
    character_length charset collation connection_id conv convert convert_tz crc32 curdate current_date current_user curtime database
    date_add date_format date_sub datediff day dayname dayofmonth dayofweek dayofyear elt extract field find_in_set found_rows from_base64
    from_days from_unixtime greatest group_concat grouping hex hour if ifnull inet_aton inet_ntoa insert instr isnull json_arrayagg
    json_contains json_contains_path json_extract json_keys json_length json_objectagg json_overlaps json_pretty json_quote json_remove
    json_search json_set json_type json_unquote json_valid json_value last_day lcase least left locate log2 lpad makedate maketime md5
    microsecond mid minute month monthname now position quarter quote rand regexp_instr regexp_like regexp_replace regexp_substr repeat
    reverse right rpad schema sec_to_time second sha1 sha2 soundex space std stddev stddev_pop stddev_samp str_to_date strcmp subdate
    substring_index subtime sysdate time time_format time_to_sec timediff timestamp timestampadd timestampdiff to_base64 to_days truncate
    ucase unhex unix_timestamp user utc_date utc_time utc_timestamp uuid uuid_to_bin var_pop var_samp variance version week weekday
    weekofyear year yearweek";

const SQLITE: &str = "bm25 changes datetime generate_series glob group_concat hex highlight if ifnull iif instr json
    json_array_length json_each json_extract json_group_array json_group_object json_insert json_patch json_pretty json_quote json_remove
    json_replace json_set json_tree json_type json_valid julianday last_insert_rowid likelihood likely log2 printf quote random randomblob
    snippet sqlite_version strftime string_agg time timediff total total_changes trunc typeof unhex unicode unixepoch unlikely zeroblob";

type Names = LazyLock<[BTreeSet<&'static str>; 3]>;

fn by_dialect(common: &'static str, own: [&'static str; 3]) -> [BTreeSet<&'static str>; 3] {
    own.map(|own| {
        let mut names = BTreeSet::new();
        for name in common.split_ascii_whitespace().chain(own.split_ascii_whitespace()) {
            names.insert(name);
        }
        names
    })
}

fn contains(names: &Names, dialect: Dialect, name: &str) -> bool {
    names.get(dialect as usize).is_some_and(|names| names.contains(name))
}

/// A keyword or a type, which a parenthesis can follow without being a call.
pub fn is_syntax(dialect: Dialect, name: &str) -> bool {
    static NAMES: Names =
        LazyLock::new(|| by_dialect(SYNTAX, [POSTGRES_SYNTAX, MYSQL_SYNTAX, SQLITE_SYNTAX]));
    contains(&NAMES, dialect, name)
}

pub fn is_pure(dialect: Dialect, name: &str) -> bool {
    static NAMES: Names = LazyLock::new(|| by_dialect(COMMON, [POSTGRES, MYSQL, SQLITE]));
    contains(&NAMES, dialect, name)
}

/// The functions of one argument, in PostgreSQL and the extensions that come with it, that are volatile or run a query.
/// A `*` stands for any ending.
const POSTGRES_UNARY: &str = "amvalidate autoprewarm_* binary_upgrade_* brin_* bt_index_* bt_metap bt_multi_page_stats
    bt_page_* crosstab* dblink* fsm_page_contents gen_random_bytes gen_salt gin_clean_pending_list gin_leafpage_items
    gin_metapage_info gin_page_* gist_page_* hash_metapage_info hash_page_* heap_page_* lo_close lo_creat lo_create
    lo_get lo_import lo_tell lo_tell64 lo_unlink nextval page_header pg_* pgrowlocks pgstat* plpgsql_* postgres_fdw_*
    random_normal set_limit setseed ssl_client_dn_field ssl_issuer_field ts_stat txid_status uuidv7 verify_heapam
    array_shuffle";

/// PostgreSQL reads `x.name` as `name(x)` when `x` has no such column.
pub fn may_be_impure_call(name: &str) -> bool {
    let fits =
        |listed: &str| listed.strip_suffix('*').map_or(listed == name, |start| name.starts_with(start));
    POSTGRES_UNARY.split_ascii_whitespace().any(fits) && !is_pure(Dialect::Postgres, name)
}
