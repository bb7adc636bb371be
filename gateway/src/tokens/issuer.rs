//! Signs JWTs, and checks that this home has signed one.

use jiff::SignedDuration;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};
use stillgreen_ledger::{Error, Kind, Ledger, Result, insert, new_id, now};
use stillgreen_protocol::{Id, Time, redact};

use super::{Scope, refused};
use crate::Home;

const ALGORITHM: Algorithm = Algorithm::HS256;

#[derive(Serialize, Deserialize)]
struct Claims {
    jti: Id,
    scope: Scope,
    exp: i64,
}

pub(crate) struct Issuer {
    encoding: EncodingKey,
    decoding: DecodingKey,
    validation: Validation,
}

impl Issuer {
    pub(crate) fn of(home: &Home) -> Result<Self> {
        let key = home.keyed_digest("tokens", b"")?.0;
        let mut validation = Validation::new(ALGORITHM);
        validation.leeway = 0;
        Ok(Self {
            encoding: EncodingKey::from_secret(&key).map_err(unusable)?,
            decoding: DecodingKey::from_secret(&key).map_err(unusable)?,
            validation,
        })
    }

    pub(crate) fn create(
        &self,
        ledger: &Ledger,
        scope: Scope,
        lifetime: SignedDuration,
        only_run: Option<&Id>,
        label: Option<&str>,
    ) -> Result<String> {
        only_run.map(|run| ledger.run(run)).transpose()?;
        let expiry = now().0.checked_add(lifetime).ok().filter(|_| lifetime.is_positive());
        let expiry = expiry.ok_or_else(|| {
            Kind::Invalid.because("a token's lifetime must be positive, such as 12h or 30d")
        })?;
        // A JWT counts whole seconds.
        let claims = Claims { jti: new_id("token"), scope, exp: expiry.as_second() + 1 };
        ledger.write(|| {
            insert!(
                ledger,
                "tokens",
                id = &claims.jti,
                scope = scope.as_str(),
                only_run_id = only_run,
                label = label.map(|text| redact::summary(text).to_string()),
                expires_at = Time(expiry),
            )?;
            // Only a person at a terminal can make one, and what it approves is on their account.
            if scope == Scope::Approve { ledger.note_consent(&claims.jti, None) } else { Ok(()) }
        })?;
        jsonwebtoken::encode(&Header::new(ALGORITHM), &claims, &self.encoding).map_err(unusable)
    }

    /// The id in a token that was just created, even if it has expired since.
    pub(crate) fn id_in(&self, token: &str) -> Result<Id> {
        let mut validation = self.validation.clone();
        validation.validate_exp = false;
        let decoded = jsonwebtoken::decode::<Claims>(token, &self.decoding, &validation);
        decoded.map(|it| it.claims.jti).map_err(unusable)
    }

    /// The id in a token that this home signed and that has not expired.
    pub(crate) fn authenticate(&self, token: &[u8]) -> Result<Id> {
        let decoded = jsonwebtoken::decode::<Claims>(token, &self.decoding, &self.validation);
        decoded.map(|it| it.claims.jti).map_err(|error| match error.kind() {
            jsonwebtoken::errors::ErrorKind::ExpiredSignature => refused("has expired"),
            _ => refused("was not issued by this stillgreen"),
        })
    }
}

fn unusable(error: jsonwebtoken::errors::Error) -> Error {
    Kind::Internal.because(format!("cannot sign tokens: {error}"))
}
