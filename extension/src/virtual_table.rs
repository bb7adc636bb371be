//! Presents a [`Source`] to SQLite as a read-only virtual table.

use std::{ffi::c_int, mem};

use sqlite_loadable::{
    BestIndexError, Error, Result,
    prelude::*,
    table::{ConstraintOperator, IndexInfo, VTab, VTabArguments, VTabCursor},
};
use stillgreen_ledger::Value;

use crate::{
    host::{self, HostConnection},
    live_tables::{Rows, Source},
};

#[repr(C)]
pub(crate) struct Table {
    base: sqlite3_vtab,
    db: *mut sqlite3,
    source: &'static Source,
}

#[repr(C)]
pub(crate) struct Cursor {
    base: sqlite3_vtab_cursor,
    db: *mut sqlite3,
    source: &'static Source,
    rows: Option<Rows>,
    row: Option<Vec<Value<'static>>>,
    rowid: i64,
}

/// sqlite-loadable passes a table's error to `printf` as the format.
fn guarded<T>(work: impl FnOnce() -> stillgreen_ledger::Result<T>) -> Result<T> {
    host::guarded(work)
        .map_err(|error| Error::new_message(host::message(&error).replace('%', "%%")))
}

impl<'vtab> VTab<'vtab> for Table {
    type Aux = &'static Source;
    type Cursor = Cursor;

    fn connect(
        db: *mut sqlite3,
        source: Option<&Self::Aux>,
        _: VTabArguments,
    ) -> Result<(String, Self)> {
        let source = *source.ok_or("the table has no source")?;
        host::restrict_to_direct_use(db);
        // SAFETY: it is a C struct that SQLite fills in.
        let base = unsafe { mem::zeroed() };
        Ok((format!("CREATE TABLE x({})", source.columns), Self { base, db, source }))
    }

    fn best_index(&self, mut plan: IndexInfo) -> std::result::Result<(), BestIndexError> {
        let key = plan.constraints().into_iter().find(|it| {
            it.usable() && it.column_idx() == 0 && it.op() == Some(ConstraintOperator::EQ)
        });
        plan.set_estimated_cost(if key.is_some() { 1e3 } else { 1e9 });
        if let Some(mut key) = key {
            key.set_argv_index(1);
        }
        Ok(())
    }

    fn open(&mut self) -> Result<Cursor> {
        // SAFETY: it is a C struct that SQLite fills in.
        let base = unsafe { mem::zeroed() };
        Ok(Cursor { base, db: self.db, source: self.source, rows: None, row: None, rowid: 0 })
    }
}

impl VTabCursor for Cursor {
    fn filter(&mut self, _: c_int, _: Option<&str>, keys: &[*mut sqlite3_value]) -> Result<()> {
        // SAFETY: SQLite keeps the keys alive until this call returns.
        let key = keys.first().map(|key| unsafe { host::read_value(*key) });
        self.rows = Some(guarded(|| (self.source.rows)(HostConnection::ledger(self.db)?, key))?);
        self.next()
    }

    fn next(&mut self) -> Result<()> {
        self.row = guarded(|| self.rows.as_mut().and_then(Iterator::next).transpose())?;
        self.rowid += 1;
        Ok(())
    }

    fn eof(&self) -> bool {
        self.row.is_none()
    }

    fn column(&self, context: *mut sqlite3_context, at: c_int) -> Result<()> {
        let value = self.row.as_ref().and_then(|row| row.get(at as usize));
        // SAFETY: the context is the one of this call.
        unsafe { host::set_result(context, value.unwrap_or(&Value::Null)) };
        Ok(())
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.rowid)
    }
}
