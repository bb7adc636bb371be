//! DSSE envelopes, and the Ed25519 keys that sign them.

use std::path::Path;

use aws_lc_rs::{
    encoding::AsDer,
    signature::{ED25519, Ed25519KeyPair, KeyPair, ParsedPublicKey},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::json;
use stillgreen_ledger::{
    Home, Kind, Result,
    files::{read_private, unreadable},
};
use stillgreen_protocol::{Digest, Invalid, publication::object_digest};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    #[serde(default)]
    keyid: String,
    sig: String,
}

pub struct SigningKey(Ed25519KeyPair);

pub struct PublicKey(ParsedPublicKey);

impl SigningKey {
    /// Loads the key from a PKCS #8 file, or the home's own key if no file is given.
    pub fn load(home: &Home, file: Option<&Path>) -> Result<Self> {
        let pair = match file {
            Some(path) => pem::parse(read_private(path)?)
                .ok()
                .and_then(|it| Ed25519KeyPair::from_pkcs8_maybe_unchecked(it.contents()).ok()),
            None => Ed25519KeyPair::from_seed_unchecked(&home.secret("attestation-key")?.0).ok(),
        };
        pair.map(Self).ok_or_else(|| {
            Kind::Invalid
                .because("the key is not an unencrypted Ed25519 key in PEM")
                .hint("`openssl genpkey -algorithm ed25519` makes one")
        })
    }

    pub fn public_pem(&self) -> String {
        let der = self.0.public_key().as_der().expect("a valid key has an encoding");
        pem::encode_config(
            &pem::Pem::new("PUBLIC KEY", der.as_ref()),
            pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF),
        )
    }

    pub fn sign(&self, payload: &[u8]) -> Envelope {
        // The id that securesystemslib gives the same key.
        let public = Digest(self.0.public_key().as_ref().try_into().expect("it has 32 bytes"));
        let keyid = object_digest(
            &json!({"keytype": "ed25519", "keyval": {"public": public}, "scheme": "ed25519"}),
        )
        .hex();
        let sig = BASE64_STANDARD.encode(self.0.sign(&signed_bytes(payload)));
        Envelope {
            payload_type: PAYLOAD_TYPE.into(),
            payload: BASE64_STANDARD.encode(payload),
            signatures: vec![Signature { keyid, sig }],
        }
    }
}

impl PublicKey {
    pub fn load(path: &Path) -> Result<Self> {
        let pem = pem::parse(std::fs::read(path).map_err(|error| unreadable(path, error))?)
            .ok()
            .filter(|it| it.tag() == "PUBLIC KEY");
        pem.and_then(|it| ParsedPublicKey::new(&ED25519, it.contents()).ok()).map(Self).ok_or_else(
            || {
                Kind::Invalid
                    .because(format!("{} is not an Ed25519 public key in PEM", path.display()))
                    .hint("`stillgreen attest key` prints the signer's")
            },
        )
    }
}

impl Envelope {
    /// The payload, if this key has signed it.
    pub fn open(&self, key: &PublicKey) -> Result<Vec<u8>, Invalid> {
        let payload = BASE64_STANDARD.decode(&self.payload).unwrap_or_default();
        let message = signed_bytes(&payload);
        let holds = |signature: &Signature| {
            BASE64_STANDARD
                .decode(&signature.sig)
                .is_ok_and(|bytes| key.0.verify_sig(&message, &bytes).is_ok())
        };
        match self.payload_type == PAYLOAD_TYPE && self.signatures.iter().any(holds) {
            true => Ok(payload),
            false => Err(Invalid("this key has not signed this attestation".into())),
        }
    }
}

fn signed_bytes(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload]
        .concat()
}
