//! `libstillgreen.so`: hands the catalog of SQL functions to a SQLite host, and adds the functions
//! and the tables that read the file system. This is the project's only FFI.

#![allow(unsafe_code)]

mod descriptors;
mod host;
mod live_tables;
mod operations;
mod virtual_table;

use std::ffi::{c_char, c_uint};

use sqlite_loadable::{FunctionFlags, define_scalar_function, define_table_function, prelude::*};
use stillgreen_ledger::{Result, Value};

use crate::{host::HostConnection, virtual_table::Table};

/// SQLite derives this name from the library's.
///
/// # Safety
///
/// Only SQLite may call it, with a live connection and its table of routines.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sqlite3_stillgreen_init(
    db: *mut sqlite3,
    message: *mut *mut c_char,
    routines: *mut sqlite3_api_routines,
) -> c_uint {
    host::attach(routines);
    stillgreen_worktree::become_guest(descriptors::leave_descriptor_table);
    register_entrypoint(db, message, routines, |db| {
        host::guarded(|| Ok(register(db))).map_err(|error| error.to_string())?
    })
}

fn register(db: *mut sqlite3) -> sqlite_loadable::Result<()> {
    let pure = FunctionFlags::DETERMINISTIC | FunctionFlags::INNOCUOUS;
    for function in stillgreen_sql::FUNCTIONS {
        define(db, function.name, function.arity, pure, |arguments| {
            Ok((function.call)(arguments)?)
        })?;
    }
    // No trigger or view of a database that someone else made can reach these.
    for operation in operations::OPERATIONS {
        define(db, operation.name, operation.arity, FunctionFlags::DIRECTONLY, move |arguments| {
            operation.run(HostConnection::ledger(db)?, arguments)
        })?;
    }
    for source in live_tables::SOURCES {
        define_table_function::<Table>(db, source.name, Some(source))?;
    }
    Ok(())
}

fn define(
    db: *mut sqlite3,
    name: &str,
    arity: i32,
    flags: FunctionFlags,
    call: impl Fn(&[Value]) -> Result<Value<'static>> + 'static,
) -> sqlite_loadable::Result<()> {
    let callback = move |context, arguments: &[*mut sqlite3_value]| {
        // SAFETY: SQLite keeps a function's arguments alive until it returns.
        let arguments: Vec<Value> =
            arguments.iter().map(|it| unsafe { host::read_value(*it) }).collect();
        let answer = host::guarded(|| call(&arguments)).map_err(|error| host::message(&error))?;
        // SAFETY: the context is the one of this call.
        unsafe { host::set_result(context, &answer) };
        Ok(())
    };
    define_scalar_function(db, name, arity, callback, flags | FunctionFlags::UTF8)
}
