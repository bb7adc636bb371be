//! The host's SQLite, called through its table of routines. sqlite-loadable's own accessors
//! misread NULL, empty and NUL-holding values, and its `exec` hides errors.

use std::{
    cell::RefCell,
    collections::HashMap,
    ffi::{CStr, OsStr, c_int, c_void},
    os::unix::ffi::OsStrExt,
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    ptr, slice,
    sync::atomic::{AtomicPtr, Ordering},
};

use sqlite3ext_sys::{
    SQLITE_BLOB, SQLITE_DONE, SQLITE_FLOAT, SQLITE_INTEGER, SQLITE_OK, SQLITE_ROW, SQLITE_TEXT,
    SQLITE_UTF8, SQLITE_VTAB_DIRECTONLY, sqlite3, sqlite3_api_routines, sqlite3_context,
    sqlite3_stmt, sqlite3_value,
};
use stillgreen_ledger::{Connection, EachRow, Error, Ledger, Result, Surface, Value};

static ROUTINES: AtomicPtr<sqlite3_api_routines> = AtomicPtr::new(ptr::null_mut());

/// Calls one of the host's routines. Every one that is used here is in SQLite 3.40.
macro_rules! sqlite {
    ($routine:ident($($argument:expr),*)) => {
        ((*ROUTINES.load(Ordering::Relaxed)).$routine.expect("the host has this routine"))(
            $($argument),*
        )
    };
}

pub(crate) fn attach(routines: *mut sqlite3_api_routines) {
    ROUTINES.store(routines, Ordering::Relaxed);
}

/// A panic that reached SQLite would abort the host.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::bug()))
}

/// Fit to be a C string.
pub(crate) fn message(error: &Error) -> String {
    error.worded_for(Surface::Sql).replace('\0', " ")
}

/// `SQLITE_TRANSIENT`: SQLite copies the bytes before it returns.
fn copied() -> Option<unsafe extern "C" fn(*mut c_void)> {
    // SAFETY: SQLite compares this pointer with -1 and never calls it.
    unsafe { std::mem::transmute(-1_isize) }
}

/// # Safety
///
/// `value` must stay alive and unchanged for `'a`.
pub(crate) unsafe fn read_value<'a>(value: *mut sqlite3_value) -> Value<'a> {
    // SAFETY: the length is asked for after the pointer, as SQLite requires, and an empty value's
    // null pointer is never read.
    unsafe {
        let bytes = |start: *const u8| match start.is_null() {
            true => &[][..],
            false => slice::from_raw_parts(start, sqlite!(value_bytes(value)) as usize),
        };
        match sqlite!(value_type(value)) as u32 {
            SQLITE_INTEGER => Value::Integer(sqlite!(value_int64(value))),
            SQLITE_FLOAT => Value::Real(sqlite!(value_double(value))),
            SQLITE_TEXT => Value::Text(bytes(sqlite!(value_text(value))).into()),
            SQLITE_BLOB => Value::Blob(bytes(sqlite!(value_blob(value)).cast()).into()),
            _ => Value::Null,
        }
    }
}

/// # Safety
///
/// `context` must belong to a call that is under way.
pub(crate) unsafe fn set_result(context: *mut sqlite3_context, value: &Value) {
    // SAFETY: each pointer comes with its slice's length, and SQLite copies the bytes.
    unsafe {
        match value {
            Value::Null => sqlite!(result_null(context)),
            Value::Integer(number) => sqlite!(result_int64(context, *number)),
            Value::Real(number) => sqlite!(result_double(context, *number)),
            Value::Text(it) => {
                sqlite!(result_text64(
                    context,
                    it.as_ptr().cast(),
                    it.len() as u64,
                    copied(),
                    SQLITE_UTF8 as u8
                ));
            }
            Value::Blob(it) => {
                sqlite!(result_blob64(context, it.as_ptr().cast(), it.len() as u64, copied()))
            }
        }
    }
}

/// Keeps the virtual table that is being connected out of the reach of stored triggers and views.
pub(crate) fn restrict_to_direct_use(db: *mut sqlite3) {
    // SAFETY: it is called from xConnect, with that call's connection.
    unsafe { sqlite!(vtab_config(db, SQLITE_VTAB_DIRECTONLY as c_int)) };
}

/// The host's connection, borrowed for one call or one cursor.
pub(crate) struct HostConnection {
    db: *mut sqlite3,
    idle: RefCell<HashMap<String, Statement>>,
}

// SAFETY: it is used only inside the host's own calls on this connection, which never overlap.
unsafe impl Send for HostConnection {}

struct Statement {
    raw: *mut sqlite3_stmt,
    columns: Vec<String>,
}

impl HostConnection {
    pub(crate) fn ledger(db: *mut sqlite3) -> Result<Ledger> {
        let connection = Self { db, idle: RefCell::default() };
        let mut file = None;
        connection.query("PRAGMA database_list", &[], &mut |_, row| {
            if row[1] == "main".into() {
                let name = OsStr::from_bytes(row[2].bytes()?);
                file = (!name.is_empty()).then(|| PathBuf::from(name));
            }
            Ok(())
        })?;
        // Only the command line makes this folder, so a ledger kept elsewhere gets no litter.
        let in_a_home = file.as_ref().filter(|file| file.ends_with("ledger.db"));
        let cache = in_a_home.map(|file| file.with_file_name("cache")).filter(|it| it.is_dir());
        Ok(Ledger::new(connection, file, cache))
    }

    fn check(&self, code: c_int) -> Result<()> {
        if code == SQLITE_OK as c_int {
            return Ok(());
        }
        // SAFETY: the message is a C string that lasts until the connection's next call.
        let message = unsafe { CStr::from_ptr(sqlite!(errmsg(self.db))) };
        Err(Error::from_sqlite(code, &message.to_string_lossy()))
    }

    fn prepare(&self, sql: &str) -> Result<Statement> {
        let mut statement = Statement { raw: ptr::null_mut(), columns: Vec::new() };
        // SAFETY: the text comes with its length, and each name is copied at once.
        unsafe {
            let (text, length) = (sql.as_ptr().cast(), sql.len() as c_int);
            self.check(sqlite!(prepare_v2(
                self.db,
                text,
                length,
                &mut statement.raw,
                ptr::null_mut()
            )))?;
            for at in 0..sqlite!(column_count(statement.raw)) {
                let name =
                    sqlite!(column_name(statement.raw, at)).as_ref().map(|it| CStr::from_ptr(it));
                statement.columns.push(name.unwrap_or_default().to_string_lossy().into_owned());
            }
        }
        Ok(statement)
    }

    fn run(&self, statement: &Statement, parameters: &[Value], each: &mut EachRow) -> Result<()> {
        let raw = statement.raw;
        // SAFETY: the statement is prepared and in use by no one else. SQLite copies the
        // parameters, and a row's values are lent only until the next step.
        unsafe {
            for (at, value) in (1..).zip(parameters) {
                self.check(match value {
                    Value::Null => sqlite!(bind_null(raw, at)),
                    Value::Integer(number) => sqlite!(bind_int64(raw, at, *number)),
                    Value::Real(number) => sqlite!(bind_double(raw, at, *number)),
                    Value::Text(it) => {
                        sqlite!(bind_text64(
                            raw,
                            at,
                            it.as_ptr().cast(),
                            it.len() as u64,
                            copied(),
                            SQLITE_UTF8 as u8
                        ))
                    }
                    Value::Blob(it) => {
                        sqlite!(bind_blob64(raw, at, it.as_ptr().cast(), it.len() as u64, copied()))
                    }
                })?;
            }
            loop {
                match sqlite!(step(raw)) {
                    code if code == SQLITE_DONE as c_int => return Ok(()),
                    code if code != SQLITE_ROW as c_int => return self.check(code),
                    _ => {}
                }
                let columns = 0..statement.columns.len() as c_int;
                let row: Vec<Value> =
                    columns.map(|at| read_value(sqlite!(column_value(raw, at)))).collect();
                each(&|at| &statement.columns[at], &row)?;
            }
        }
    }
}

impl Connection for HostConnection {
    fn query(&self, sql: &str, parameters: &[Value], each: &mut EachRow) -> Result<()> {
        let cached = self.idle.borrow_mut().remove_entry(sql);
        let (sql, statement) = match cached {
            Some(cached) => cached,
            None => (sql.to_owned(), self.prepare(sql)?),
        };
        let outcome = self.run(&statement, parameters, each);
        // SAFETY: the statement is prepared.
        unsafe { sqlite!(reset(statement.raw)) };
        self.idle.borrow_mut().insert(sql, statement);
        outcome
    }

    fn in_transaction(&self) -> bool {
        // SAFETY: the connection outlives the call or the cursor that borrowed it.
        unsafe { sqlite!(get_autocommit(self.db)) == 0 }
    }
}

impl Drop for Statement {
    fn drop(&mut self) {
        // SAFETY: it is finalized once, and SQLite accepts a null pointer here.
        unsafe { sqlite!(finalize(self.raw)) };
    }
}
