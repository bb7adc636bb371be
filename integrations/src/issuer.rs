//! Signs JWTs, and checks that this home has signed one.

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::{Deserialize, Serialize};
use stillgreen_ledger::{Error, Grant, Home, Kind, Ledger, Result, TokenScope, refused_token};
use stillgreen_protocol::TokenId;

const ALGORITHM: Algorithm = Algorithm::HS256;

#[derive(Serialize, Deserialize)]
struct Claims {
    jti: TokenId,
    scope: TokenScope,
    exp: i64,
}

pub struct Issuer {
    encoding: EncodingKey,
    decoding: DecodingKey,
    validation: Validation,
}

impl Issuer {
    pub fn of(home: &Home) -> Result<Self> {
        let key = home.keyed_digest("tokens", b"")?.0;
        let mut validation = Validation::new(ALGORITHM);
        validation.leeway = 0;
        Ok(Self {
            encoding: EncodingKey::from_secret(&key).map_err(unusable)?,
            decoding: DecodingKey::from_secret(&key).map_err(unusable)?,
            validation,
        })
    }

    pub fn sign(&self, grant: &Grant) -> Result<String> {
        // A JWT counts whole seconds.
        let claims = Claims {
            jti: grant.id.clone(),
            scope: grant.scope,
            exp: grant.expires_at.0.as_second() + 1,
        };
        jsonwebtoken::encode(&Header::new(ALGORITHM), &claims, &self.encoding).map_err(unusable)
    }

    /// The id of a token that may approve, for any Run.
    pub fn approver(&self, ledger: &Ledger, token: &[u8]) -> Result<TokenId> {
        let grant = self.authenticate(ledger, token)?;
        grant.require(TokenScope::Approve)?;
        grant.require_run(None).map(|()| grant.id)
    }

    /// What a token allows, if this home signed it and it has not expired.
    pub fn authenticate(&self, ledger: &Ledger, token: &[u8]) -> Result<Grant> {
        let decoded = jsonwebtoken::decode::<Claims>(token, &self.decoding, &self.validation);
        let decoded = decoded.map_err(|error| match error.kind() {
            jsonwebtoken::errors::ErrorKind::ExpiredSignature => refused_token("has expired"),
            _ => refused_token("was not issued by this stillgreen"),
        })?;
        ledger.tokens().get(&decoded.claims.jti)
    }
}

fn unusable(error: jsonwebtoken::errors::Error) -> Error {
    Kind::Internal.because(format!("cannot sign tokens: {error}")).caused_by(error)
}
