//! The approval state machine. It decides one call from the rows that have been loaded.
//!
//! ```text
//! pending → approved → started → done | failed, as it ends or as an operator says
//!    ├→ rejected   │      └→ suspended → started | expired
//!    ├→ expired    ├→ expired
//!    │             └→ pending, if the policy now demands more
//!    └→ replaced by an edit, which is pending
//! ```

mod block;
mod decide;
mod edit;
mod find;
mod finish;
mod job;
pub(crate) mod labels;
mod open;
mod record;
mod rejection;
mod request;
mod rows;
mod run;
mod scope;
mod spend;
mod tally;
mod transaction;
mod view;

pub(crate) use self::job::Job;
pub use self::request::RequestId;
pub(crate) use self::request::{Request, Subject};
pub use self::rows::RowKey;
pub(crate) use self::rows::{FORMAT, Row, Rows, Write};
pub(crate) use self::transaction::{Context, Halt};
