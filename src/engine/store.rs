//! The store as the engine's tasks see it: each method becomes an effect, and waits for the host's reply.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use futures_channel::oneshot;

use crate::protocol::{
    ChainEnd, Commit, Cut, Effect, OldEntry, OldestPage, Row, Search, StoreReply, StoreRequest,
};
use crate::{Code, Error, RowKey};

/// Each conflict means that another writer got ahead, so only a broken store comes near this.
pub const MOST_ATTEMPTS: usize = 10_000;

pub fn too_many_attempts() -> Error {
    Error::new(Code::StoreFailed, format!("the store refused {MOST_ATTEMPTS} commits in a row"))
}

pub enum Committed {
    Stored,
    Conflict,
    Moved(ChainEnd),
}

#[derive(Default)]
pub struct Store {
    effects: RefCell<Vec<Effect>>,
    awaited: RefCell<BTreeMap<u32, oneshot::Sender<StoreReply>>>,
    last_id: Cell<u32>,
}

fn unexpected(reply: StoreReply) -> Error {
    let cause = if let StoreReply::Failed(message) = &reply {
        message
    } else {
        "it gave an answer of the wrong kind"
    };
    Error::new(Code::StoreFailed, format!("the store failed: {cause}"))
}

impl Store {
    pub fn emit(&self, effect: Effect) {
        self.effects.borrow_mut().push(effect);
    }

    pub fn take_effects(&self) -> Vec<Effect> {
        self.effects.take()
    }

    pub fn deliver(&self, id: u32, reply: StoreReply) {
        if let Some(sender) = self.awaited.borrow_mut().remove(&id) {
            _ = sender.send(reply);
        }
    }

    async fn send(&self, request: StoreRequest) -> StoreReply {
        let id = self.last_id.get().wrapping_add(1);
        let (sender, receiver) = oneshot::channel();
        self.last_id.set(id);
        self.awaited.borrow_mut().insert(id, sender);
        self.emit(Effect::Store { id, request });
        receiver.await.unwrap_or_else(|_| StoreReply::Failed("it gave no answer".into()))
    }

    pub async fn load(&self, keys: Vec<RowKey>, with_args: bool) -> Result<Vec<Option<Row>>, Error> {
        let count = keys.len();
        match self.send(StoreRequest::Load { keys, with_args }).await {
            StoreReply::Rows(rows) if rows.len() == count => Ok(rows),
            reply => Err(unexpected(reply)),
        }
    }

    pub async fn commit(&self, commit: Commit) -> Result<Committed, Error> {
        match self.send(StoreRequest::Commit { commit }).await {
            StoreReply::Stored => Ok(Committed::Stored),
            StoreReply::Conflict => Ok(Committed::Conflict),
            StoreReply::Moved(end) => Ok(Committed::Moved(end)),
            reply => Err(unexpected(reply)),
        }
    }

    /// Up to `limit` of the last `scan` entries that hold this text, newest first.
    pub async fn recent(&self, contains: String, limit: u32, scan: u32) -> Result<Vec<String>, Error> {
        match self.send(StoreRequest::Recent { search: Search { contains, limit, scan, cursor: None } }).await
        {
            StoreReply::Found(entries) => Ok(entries),
            reply => Err(unexpected(reply)),
        }
    }

    /// Says whether more is due.
    pub async fn prune(&self, due_by: u64) -> Result<bool, Error> {
        match self.send(StoreRequest::Prune { due_by }).await {
            StoreReply::Pruned(has_more) => Ok(has_more),
            reply => Err(unexpected(reply)),
        }
    }

    pub async fn oldest(&self, page: OldestPage) -> Result<Vec<OldEntry>, Error> {
        match self.send(StoreRequest::Oldest { page }).await {
            StoreReply::Oldest(entries) => Ok(entries),
            reply => Err(unexpected(reply)),
        }
    }

    pub async fn cut(&self, shard: u8, cuts: Vec<Cut>) -> Result<(), Error> {
        match self.send(StoreRequest::Cut { shard, cuts }).await {
            StoreReply::Stored => Ok(()),
            reply => Err(unexpected(reply)),
        }
    }
}
