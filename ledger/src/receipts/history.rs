//! Bulk reads. They go in short pages by key, so that a slow reader holds no transaction open.

use serde::Deserialize;
use stillgreen_protocol::{
    LiveReport, Receipt, ReceiptId, RunId, Status, Time, WorkspaceId, stored_digest_matches,
};
use stillgreen_sql::template;
use utoipa::IntoParams;

use crate::{Kind, Ledger, Receipts, Result, damaged_receipt};

const PAGE_BYTES: usize = 224 << 10;
const RUNS_PER_QUERY: i64 = 64;

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    pub run_id: Option<RunId>,
    pub workspace_id: Option<WorkspaceId>,
    /// For receipts, the status when sealed; for reports, the status now. `failed` also takes
    /// a `partial` in which a check failed.
    pub status: Option<Status>,
    /// Sealed at this time or later.
    pub since: Option<Time>,
    /// Sealed before this time.
    pub until: Option<Time>,
    /// Resumes a read: the `id` of the last whole line that it gave.
    pub after: Option<ReceiptId>,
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

/// The live reports that match a filter, oldest Run first.
pub struct ReportPages {
    filter: Filter,
    /// The number of the last Run that was looked at.
    position: i64,
    remaining: u32,
}

impl Filter {
    /// Whether a live report of a Run that the filter's ids allow is wanted.
    fn admits(&self, report: &LiveReport) -> bool {
        let sealed = report.receipt.created_at;
        self.status
            .is_none_or(|it| it == report.status || (it == Status::Failed && report.has_failure()))
            && self.since.is_none_or(|it| it <= sealed)
            && self.until.is_none_or(|it| sealed < it)
    }
}

impl Receipts<'_> {
    pub fn pages(&self, filter: Filter) -> Result<ReceiptPages> {
        filter.run_id.as_ref().map(|run| self.ledger.runs().get(run)).transpose()?;
        Ok(ReceiptPages {
            position: self.cursor(&filter)?.map_or(0, |(row, _)| row),
            end: self.db.first(query!("last_position"), &[])?.unwrap_or(0),
            remaining: filter.limit.map_or(i64::MAX, i64::from),
            filter,
        })
    }

    pub fn report_pages(&self, filter: Filter) -> Result<ReportPages> {
        filter.run_id.as_ref().map(|run| self.ledger.runs().get(run)).transpose()?;
        let last_run = self.cursor(&filter)?.map(|(_, run)| self.ledger.runs().get(&run));
        Ok(ReportPages {
            position: last_run.transpose()?.map_or(0, |run| run.run_number),
            remaining: filter.limit.unwrap_or(u32::MAX),
            filter,
        })
    }

    fn cursor(&self, filter: &Filter) -> Result<Option<(i64, RunId)>> {
        let Some(id) = &filter.after else { return Ok(None) };
        let unknown = || {
            Kind::NotFound
                .because(format!("there is no receipt {id} to resume after"))
                .hint("give the id of the last whole line")
        };
        self.db
            .first(query!("position"), values![id, filter.run_id.as_ref()])?
            .ok_or_else(unknown)
            .map(Some)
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
        let query = template::fill(query!("receipt_page"), &[("in_order", in_order)]);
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
        let read = ledger.db.each(&query, parameters, |row| {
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

impl ReportPages {
    /// Some reports, one a line. `None` at the end. `report_of` may keep what it has seen.
    pub fn next(
        &mut self,
        ledger: &Ledger,
        report_of: impl FnMut(&RunId) -> Result<Option<LiveReport>>,
    ) -> Result<Option<Vec<u8>>> {
        let mut page = Vec::with_capacity(PAGE_BYTES + (32 << 10));
        let read = self.fill(&mut page, ledger, report_of);
        // As with receipts, a failure comes again once the sound lines are out.
        if page.is_empty() { read.map(|()| None) } else { Ok(Some(page)) }
    }

    fn fill(
        &mut self,
        page: &mut Vec<u8>,
        ledger: &Ledger,
        mut report_of: impl FnMut(&RunId) -> Result<Option<LiveReport>>,
    ) -> Result<()> {
        let mut runs = Vec::new().into_iter();
        while self.remaining > 0 && page.len() < PAGE_BYTES {
            if runs.len() == 0 {
                runs = ledger
                    .runs()
                    .ids_matching(&self.filter, self.position, RUNS_PER_QUERY)?
                    .into_iter();
            }
            let Some((number, id)) = runs.next() else { break };
            if let Some(report) = report_of(&id)?.filter(|report| self.filter.admits(report)) {
                report.write_json(page);
                page.push(b'\n');
                self.remaining -= 1;
            }
            self.position = number;
        }
        Ok(())
    }
}
