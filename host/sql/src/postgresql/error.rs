//! PostgreSQL's failures, in words for the operator.

use std::error::Error as _;
use std::io;

use tokio_postgres::error::SqlState;

use crate::{Error, ErrorKind};

/// Adds the cause, since `tokio-postgres` itself says only "db error" and the like.
pub fn explain(error: tokio_postgres::Error) -> Error {
    let cause = match (error.as_db_error(), error.source()) {
        (Some(cause), _) => cause.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    };
    Error::new(kind_of(&error), cause)
}

fn kind_of(error: &tokio_postgres::Error) -> ErrorKind {
    // A certificate that rustls refuses is `InvalidData`.
    let io = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    let is_broken = io.is_some_and(|cause| cause.kind() != io::ErrorKind::InvalidData);
    match error.code() {
        Some(
            &SqlState::QUERY_CANCELED
            | &SqlState::LOCK_NOT_AVAILABLE
            | &SqlState::TOO_MANY_CONNECTIONS
            | &SqlState::T_R_DEADLOCK_DETECTED
            | &SqlState::T_R_SERIALIZATION_FAILURE,
        ) => ErrorKind::Busy,
        Some(
            &SqlState::CONNECTION_FAILURE
            | &SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT
            | &SqlState::ADMIN_SHUTDOWN
            | &SqlState::CRASH_SHUTDOWN
            | &SqlState::CANNOT_CONNECT_NOW,
        ) => ErrorKind::Disconnected,
        None if error.is_closed() || is_broken => ErrorKind::Disconnected,
        _ => ErrorKind::Other,
    }
}
