//! What the operations need of a SQLite binding, and the conveniences built on that.

use serde::de::DeserializeOwned;
use stillgreen_sql::Value;

use super::rows;
use crate::Result;

/// Gives the name of the column at a position.
pub type Names<'a> = &'a dyn Fn(usize) -> &'a str;

/// Takes a row's column names and values.
pub type EachRow<'a> = dyn for<'row> FnMut(Names<'row>, &[Value]) -> Result<()> + 'a;

/// A connection of some SQLite binding, with [`stillgreen_sql::FUNCTIONS`] registered on it.
pub trait Connection: Send {
    /// Runs one statement to its end.
    fn query(&self, sql: &str, parameters: &[Value], each: &mut EachRow) -> Result<()>;

    fn in_transaction(&self) -> bool;

    fn is_read_only(&self) -> bool {
        false
    }
}

/// The parameters of a statement.
macro_rules! values {
    ($($value:expr),* $(,)?) => { &[$($crate::Value::from($value)),*] };
}

/// Inserts one row: `insert!(db, "table", column = value, …)`.
macro_rules! insert {
    ($db:expr, $table:literal, $first:ident = $first_value:expr $(, $column:ident = $value:expr)* $(,)?) => {
        $db.execute(
            concat!(
                "INSERT INTO ", $table, " (", stringify!($first), $(", ", stringify!($column),)*
                ") VALUES (?", $(insert!(@ $column),)* ")"
            ),
            values![$first_value $(, $value)*],
        )
    };
    (@ $column:ident) => { ", ?" };
}

pub(crate) struct Db(Box<dyn Connection>);

impl Db {
    pub(crate) fn new(connection: impl Connection + 'static) -> Self {
        Self(Box::new(connection))
    }

    pub(crate) fn in_transaction(&self) -> bool {
        self.0.in_transaction()
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.0.is_read_only()
    }

    pub(crate) fn execute(&self, sql: &str, parameters: &[Value]) -> Result<()> {
        self.0.query(sql, parameters, &mut |_, _| Ok(()))
    }

    /// Lends each row's values, without copying them.
    pub(crate) fn each(
        &self,
        sql: &str,
        parameters: &[Value],
        mut each: impl FnMut(&[Value]) -> Result<()>,
    ) -> Result<()> {
        self.0.query(sql, parameters, &mut |_, row| each(row))
    }

    /// Reads each row as a struct by column name, as a tuple, or as its only value.
    pub(crate) fn all<T: DeserializeOwned>(
        &self,
        sql: &str,
        parameters: &[Value],
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.0.query(sql, parameters, &mut |names, row| {
            rows::read(names, row).map(|it| all.push(it))
        })?;
        Ok(all)
    }

    pub(crate) fn first<T: DeserializeOwned>(
        &self,
        sql: &str,
        parameters: &[Value],
    ) -> Result<Option<T>> {
        Ok(self.all(sql, parameters)?.into_iter().next())
    }

    pub(crate) fn exists(&self, query: &str, parameters: &[Value]) -> Result<bool> {
        Ok(self.first(&format!("SELECT EXISTS ({query})"), parameters)?.unwrap_or(false))
    }

    /// Does all of `work` or none of it. Other writers wait their turn.
    pub(crate) fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction("BEGIN IMMEDIATE", End::Commit, work)
    }

    /// Does `work`, and then takes back all that it wrote.
    pub(crate) fn rehearse<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.transaction("BEGIN IMMEDIATE", End::RollBack, work)
    }

    /// Lets `work` see the ledger as it is at one moment.
    pub(crate) fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.in_transaction() { work() } else { self.transaction("BEGIN", End::Commit, work) }
    }

    fn transaction<T>(&self, begin: &str, end: End, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (begin, commit, rollback): (_, _, &[&str]) = match self.in_transaction() {
            true => (
                "SAVEPOINT stillgreen",
                "RELEASE stillgreen",
                &["ROLLBACK TO stillgreen", "RELEASE stillgreen"],
            ),
            false => (begin, "COMMIT", &["ROLLBACK"]),
        };
        self.execute(begin, &[])?;
        let roll_back = || rollback.iter().try_for_each(|statement| self.execute(statement, &[]));
        let conclude = |done| {
            match end {
                End::Commit => self.execute(commit, &[]),
                End::RollBack => roll_back(),
            }
            .map(|()| done)
        };
        // After some failures SQLite has rolled back already.
        work().and_then(conclude).inspect_err(|_| _ = roll_back())
    }
}

/// What becomes of a transaction whose work succeeds.
enum End {
    Commit,
    RollBack,
}
