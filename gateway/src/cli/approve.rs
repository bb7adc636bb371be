//! `stillgreen approve`, by which a person approves what is to be published.

use serde_json::json;
use stillgreen_ledger::{Result, Terms};
use stillgreen_protocol::publication::TimelineProfile;

use super::{Answer, Context, consent::Approver, publish::Intents, terminal::bold, words::one_of};

#[derive(clap::Args)]
pub(super) struct Approve {
    #[command(flatten)]
    intents: Intents,
    /// Allow a comment to be edited
    #[arg(long)]
    correction: bool,
    /// Accept that someone's edit of that comment in the same moment would be overwritten
    #[arg(long)]
    ordinary_patch: bool,
    /// How the Issue's timeline may change when a comment is edited
    #[arg(long, value_name = "PROFILE", default_value = "strict", value_parser = one_of::<TimelineProfile>())]
    timeline_profile: TimelineProfile,
    /// The forge's exact version, which the second profile needs
    #[arg(long, value_name = "VERSION")]
    provider_version: Option<String>,
}

impl Approve {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let Self { intents, correction, ordinary_patch, timeline_profile, provider_version } = self;
        let (ledger, terms) = (
            context.ledger()?,
            Terms { correction, ordinary_patch, timeline_profile, provider_version },
        );
        let (digests, Approver { token }) =
            intents.put_to_approver(context, &ledger, "Approve this?")?;
        let approved = ledger.publications().approve_all(&digests, &terms, token.as_ref())?;
        context.show(&json!({"intents": approved}), |_| {
            say!("approved\n{} run `stillgreen publish run`", bold("next:"))
        })
    }
}
