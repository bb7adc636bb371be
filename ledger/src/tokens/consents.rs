//! Who gave each approval. It cannot be worked out afterwards, so it is noted at the time.

use stillgreen_protocol::TokenId;

use crate::{Result, Tokens};

impl Tokens<'_> {
    /// `token` is the approver's, or `None` for `yes` typed at this process's terminal.
    pub(crate) fn note_consent(&self, subject: &str, token: Option<&TokenId>) -> Result<()> {
        let account = token.is_none().then(|| {
            let [user, host] = [whoami::username(), whoami::hostname()];
            format!("{}@{}", user.unwrap_or_default(), host.unwrap_or_default())
        });
        insert!(self.db, "consents", subject_id = subject, account = account, token_id = token)
    }
}
