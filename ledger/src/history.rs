//! Bulk reads. They go in short pages by key, so that a slow reader holds no transaction open.

use serde::Deserialize;
use stillgreen_protocol::{Id, LiveReport, Receipt, Status, Time, stored_digest_matches};
use stillgreen_sql::template;
use utoipa::IntoParams;

use crate::{Kind, Ledger, Result, Run, reports::damaged_receipt};

const PAGE_BYTES: usize = 224 << 10;

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    pub run_id: Option<Id>,
    pub workspace_id: Option<Id>,
    /// For receipts, the status when sealed; for reports, the status now. `failed` also takes
    /// a `partial` in which a check failed.
    pub status: Option<Status>,
    /// Sealed at this time or later.
    pub since: Option<Time>,
    /// Sealed before this time.
    pub until: Option<Time>,
    /// Resumes a read: the `id` of the last whole line that it gave.
    pub after: Option<Id>,
    /// The most lines to give.
    #[param(format = Int64, maximum = 4294967295u32)]
    pub limit: Option<u32>,
}

/// The receipts that match a filter, in the order of sealing, up to the last one when it began.
pub struct ReceiptPages {
    filter: Filter,
    position: i64,
    end: i64,
    remaining: i64,
}

impl Filter {
    /// Whether a live report of one of [`Ledger::runs_matching`] is wanted.
    pub fn admits(&self, report: &LiveReport) -> bool {
        let sealed = report.receipt.created_at;
        self.status
            .is_none_or(|it| it == report.status || (it == Status::Failed && report.has_failure()))
            && self.since.is_none_or(|it| it <= sealed)
            && self.until.is_none_or(|it| sealed < it)
    }
}

impl Ledger {
    pub fn receipt_pages(&self, filter: Filter) -> Result<ReceiptPages> {
        filter.run_id.as_ref().map(|run| self.run(run)).transpose()?;
        Ok(ReceiptPages {
            position: self.cursor(&filter)?.map_or(0, |(row, _)| row),
            end: self
                .first("SELECT coalesce(max(rowid), 0) FROM standard_code_deliveries", &[])?
                .unwrap_or(0),
            remaining: filter.limit.map_or(i64::MAX, i64::from),
            filter,
        })
    }

    /// The number of the Run after which a read of live reports begins.
    pub fn reports_start(&self, filter: &Filter) -> Result<i64> {
        filter.run_id.as_ref().map(|run| self.run(run)).transpose()?;
        self.cursor(filter)?.map_or(Ok(0), |(_, run)| Ok(self.run(&run)?.run_number))
    }

    /// The numbers and ids of the next Runs after number `after` that the filter's ids allow.
    pub fn run_ids_matching(
        &self,
        filter: &Filter,
        after: i64,
        limit: i64,
    ) -> Result<Vec<(i64, Id)>> {
        let by_id = if filter.run_id.is_some() { "AND id = ?1" } else { "" };
        self.all(
            &format!("SELECT rowid, id FROM runs WHERE rowid > ?3 AND workspace_id = coalesce(?2, workspace_id) {by_id} ORDER BY rowid LIMIT ?4"),
            values![filter.run_id.as_ref(), filter.workspace_id.as_ref(), after, limit],
        )
    }

    pub fn runs_matching(&self, filter: &Filter, after: i64, limit: i64) -> Result<Vec<Run>> {
        self.run_ids_matching(filter, after, limit)?.iter().map(|(_, id)| self.run(id)).collect()
    }

    /// The Runs of one Workspace, or of all, oldest first.
    pub fn runs_of(&self, workspace_id: Option<Id>) -> Result<Vec<Run>> {
        self.runs_matching(&Filter { workspace_id, ..Filter::default() }, 0, i64::MAX)
    }

    fn cursor(&self, filter: &Filter) -> Result<Option<(i64, Id)>> {
        let Some(id) = &filter.after else { return Ok(None) };
        let query = "SELECT rowid, run_id FROM standard_code_deliveries WHERE id = ?1 AND run_id = coalesce(?2, run_id)";
        let unknown = || {
            Kind::NotFound
                .because(format!("there is no receipt {id} to resume after"))
                .hint("give the id of the last whole line")
        };
        self.first(query, values![id, filter.run_id.as_ref()])?.ok_or_else(unknown).map(Some)
    }
}

impl ReceiptPages {
    /// Some receipts, one a line, each checked against its digest. `None` at the end.
    pub fn next(&mut self, ledger: &Ledger) -> Result<Option<Vec<u8>>> {
        let Filter { run_id, workspace_id, status, since, until, .. } = &self.filter;
        let in_order = match run_id {
            Some(_) => {
                "run_id = ?1 AND event_sequence > coalesce(
                    (SELECT event_sequence FROM standard_code_deliveries WHERE rowid = ?2), 0)
                ORDER BY event_sequence"
            }
            None => "rowid > ?2 ORDER BY rowid",
        };
        let query =
            template::fill(include_str!("../queries/receipt_page.sql"), &[("in_order", in_order)]);
        let wants_failures = *status == Some(Status::Failed);
        let status = status.map(Status::as_str);
        let parameters = values![
            run_id.as_ref(),
            self.position,
            self.end,
            workspace_id.as_ref(),
            status,
            *since,
            *until
        ];
        let mut page = Vec::with_capacity(PAGE_BYTES + (32 << 10));
        if self.remaining == 0 {
            return Ok(None);
        }
        let read = ledger.each(&query, parameters, |row| {
            let receipt = row[2].bytes()?;
            if !stored_digest_matches(receipt) {
                return Err(damaged_receipt(row[1].text()?, "it does not match its digest"));
            }
            if wants_failures && !Receipt::parse(receipt)?.has_failure() {
                return Ok(());
            }
            page.extend_from_slice(receipt);
            page.push(b'\n');
            (self.position, self.remaining) = (row[0].integer()?, self.remaining - 1);
            if page.len() < PAGE_BYTES && self.remaining > 0 {
                Ok(())
            } else {
                Err(Kind::TooLarge.because("the page is full"))
            }
        });
        // A real failure comes again at the start of the next page, once the sound rows are out.
        if page.is_empty() { read.map(|()| None) } else { Ok(Some(page)) }
    }
}
