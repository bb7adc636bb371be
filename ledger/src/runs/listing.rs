//! Lists Runs, a page at a time.

use stillgreen_protocol::{RunId, WorkspaceId};

use crate::{Filter, Result, Run, Runs};

impl Runs<'_> {
    /// The numbers and ids of the next Runs after number `after` that the filter's ids allow.
    pub(crate) fn ids_matching(
        &self,
        filter: &Filter,
        after: i64,
        limit: i64,
    ) -> Result<Vec<(i64, RunId)>> {
        let query =
            if filter.run_id.is_some() { query!("id_matching") } else { query!("ids_matching") };
        self.db
            .all(query, values![filter.run_id.as_ref(), filter.workspace_id.as_ref(), after, limit])
    }

    pub fn matching(&self, filter: &Filter, after: i64, limit: i64) -> Result<Vec<Run>> {
        self.ids_matching(filter, after, limit)?.iter().map(|(_, id)| self.get(id)).collect()
    }

    /// The Runs of one Workspace, or of all, oldest first.
    pub fn of_workspace(&self, workspace_id: Option<WorkspaceId>) -> Result<Vec<Run>> {
        self.matching(&Filter { workspace_id, ..Filter::default() }, 0, i64::MAX)
    }

    /// The Runs before number `before`, newest first.
    pub fn newest(&self, only: Option<&RunId>, before: i64, limit: i64) -> Result<Vec<Run>> {
        match only {
            Some(id) => Ok(Vec::from_iter(Some(self.get(id)?).filter(|it| it.run_number < before))),
            None => self.db.all(query!("newest"), values![before, limit]),
        }
    }
}
