//! The bundled SQLite, with the same catalog of functions that the extension gives other hosts.

use std::{path::Path, time::Duration};

use rusqlite::{
    Connection, OpenFlags,
    config::DbConfig,
    functions::FunctionFlags,
    types::{Assign, ValueRef},
};

use crate::{EachRow, Error, Kind, Result, Value};

/// How long a writer waits its turn.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Read,
    Write,
}

/// A connection on which the ledger's triggers can run.
fn connect(path: &Path, access: Access) -> rusqlite::Result<Connection> {
    let flags = match access {
        Access::Read => OpenFlags::SQLITE_OPEN_READ_ONLY,
        Access::Write => OpenFlags::SQLITE_OPEN_READ_WRITE,
    };
    let connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(128);
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    // With the WAL left in place, a process that may not write the folder can still read.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    let pure = FunctionFlags::SQLITE_UTF8
        | FunctionFlags::SQLITE_DETERMINISTIC
        | FunctionFlags::SQLITE_INNOCUOUS;
    for function in stillgreen_sql::FUNCTIONS {
        connection.create_scalar_function(function.name, function.arity, pure, |call| {
            let arguments: Vec<Value> = (0..call.len()).map(|at| lend(call.get_raw(at))).collect();
            let answer = (function.call)(&arguments);
            answer.map(Bound).map_err(|broken| rusqlite::Error::UserFunctionError(broken.into()))
        })?;
    }
    // The WAL is copied back at 32 MiB, and keeps its size: growing it again would slow each
    // commit.
    connection
        .execute_batch("PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864")?;
    connection.execute_batch("PRAGMA synchronous = FULL")?;
    connection.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32768")?;
    Ok(connection)
}

pub(crate) struct BundledSqlite(Connection);

impl BundledSqlite {
    pub(crate) fn open(path: &Path, access: Access) -> Result<Self> {
        connect(path, access).map(Self).map_err(failure)
    }
}

impl super::Connection for BundledSqlite {
    fn query(&self, sql: &str, parameters: &[Value], each: &mut EachRow) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql).map_err(failure)?;
        let columns = statement.column_count();
        let mut rows = statement
            .query(rusqlite::params_from_iter(parameters.iter().map(Bound)))
            .map_err(failure)?;
        while let Some(row) = rows.next().map_err(failure)? {
            let values: Vec<Value> = (0..columns).map(|at| lend(row.get_ref_unwrap(at))).collect();
            each(&|at| row.as_ref().column_name(at).unwrap_or_default(), &values)?;
        }
        Ok(())
    }

    fn in_transaction(&self) -> bool {
        !self.0.is_autocommit()
    }

    fn is_read_only(&self) -> bool {
        self.0.is_readonly(rusqlite::MAIN_DB).unwrap_or(true)
    }
}

impl Drop for BundledSqlite {
    /// Leaves `ledger.db` whole by itself, unless that would mean waiting for someone.
    fn drop(&mut self) {
        if self.0.total_changes() > 0 && self.0.busy_timeout(Duration::ZERO).is_ok() {
            let _ = self.0.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
        }
    }
}

fn lend(value: ValueRef<'_>) -> Value<'_> {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(bytes) => Value::Text(bytes.into()),
        ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
    }
}

struct Bound<V>(V);

impl<'a, V: std::borrow::Borrow<Value<'a>>> rusqlite::ToSql for Bound<V> {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        let value = match self.0.borrow() {
            Value::Null => ValueRef::Null,
            Value::Integer(number) => ValueRef::Integer(*number),
            Value::Real(number) => ValueRef::Real(*number),
            Value::Text(bytes) => ValueRef::Text(bytes),
            Value::Blob(bytes) => ValueRef::Blob(bytes),
        };
        value.to_sql(slot)
    }
}

fn failure(error: rusqlite::Error) -> Error {
    let failure = match (&error, error.sqlite_extended_error_code()) {
        (rusqlite::Error::SqlInputError { error, msg, .. }, _) => {
            Error::from_sqlite(error.extended_code.get(), msg)
        }
        (_, Some(code)) => Error::from_sqlite(code, &error.to_string()),
        (_, None) => Kind::Internal.because(format!("cannot use the ledger: {error}")),
    };
    failure.caused_by(error)
}
