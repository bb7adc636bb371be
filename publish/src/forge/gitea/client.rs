//! Gitea's HTTP API: one try for each request, and lists that are proved complete.

use std::{cell::RefCell, error::Error as _, io::Read};

use reqwest::{Method, StatusCode, blocking::Client as Http};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stillgreen_ledger::{Error, Kind, Result, environment_secrets};
use stillgreen_protocol::{parse_json, printable};

use crate::forge::Settings;

const LARGEST_ANSWER: u64 = 64 << 20;
const LONGEST_LIST: usize = 100_000;

pub(super) struct Client {
    http: Http,
    pub settings: Settings,
    pub reads: RefCell<Vec<Value>>,
}

struct Answer {
    body: Value,
    total: Option<usize>,
}

impl Client {
    pub(super) fn new(settings: &Settings) -> Result<Self> {
        let mut builder = Http::builder()
            .user_agent(concat!("stillgreen/", env!("CARGO_PKG_VERSION")))
            .timeout(settings.timeout)
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never());
        if settings.is_loopback() {
            builder = builder.no_proxy();
        }
        if settings.origin().starts_with("http:") {
            builder = builder.tls_certs_only([]);
        }
        let http = builder
            .build()
            .map_err(|error| Kind::Unavailable.because(format!("cannot set up TLS: {error}")))?;
        Ok(Self { http, settings: settings.clone(), reads: RefCell::default() })
    }

    pub(super) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        typed(path, self.request(Method::GET, path, None)?.body)
    }

    pub(super) fn write(&self, method: Method, path: &str, body: Value) -> Result<()> {
        self.request(method, path, Some(body)).map(drop)
    }

    /// A list that comes in one answer. Gitea writes an empty one as `null`.
    pub(super) fn whole_list(&self, path: &str) -> Result<Vec<Value>> {
        let Answer { body, total } = self.request(Method::GET, path, None)?;
        let items = typed::<Option<Vec<Value>>>(path, body)?.unwrap_or_default();
        if total == Some(items.len()) { Ok(items) } else { Err(incomplete(path)) }
    }

    /// Reads pages until it has as many different items as each of them says there are.
    pub(super) fn paged_list<T: DeserializeOwned>(&self, path: &str, key: &str) -> Result<Vec<T>> {
        let (mut items, mut keys, mut expected) =
            (Vec::new(), std::collections::HashSet::new(), None);
        for number in 1.. {
            let Answer { body, total } =
                self.request(Method::GET, &format!("{path}&limit=50&page={number}"), None)?;
            let page = typed::<Option<Vec<Value>>>(path, body)?.unwrap_or_default();
            let total =
                total.filter(|it| *it == *expected.get_or_insert(*it) && *it <= LONGEST_LIST);
            let total =
                total.filter(|it| *it == 0 || !page.is_empty()).ok_or_else(|| incomplete(path))?;
            keys.extend(page.iter().map(|it| it[key].to_string()));
            items.extend(page);
            if keys.len() != items.len() || items.len() > total {
                return Err(incomplete(path));
            } else if items.len() == total {
                break;
            }
        }
        typed(path, items.into())
    }

    fn request(&self, method: Method, path: &str, body: Option<Value>) -> Result<Answer> {
        let what = format!("{method} {}", path.split('?').next().unwrap_or(path));
        let lost = |why: String| {
            Kind::Unavailable.because(format!("the forge did not answer {what}: {why}"))
        };
        let request =
            self.http.request(method.clone(), format!("{}/api/v1/{path}", self.settings.origin()));
        let request = request.header("authorization", format!("token {}", self.settings.token));
        let request = body.iter().fold(request, |request, body| request.json(body));
        let response = request.send().map_err(|error| {
            let root_cause =
                std::iter::successors(error.source(), |cause| (*cause).source()).last();
            lost(root_cause.map_or(error.to_string(), ToString::to_string)).caused_by(error)
        })?;
        let status = response.status();
        tracing::debug!("the forge answered {what} with {status}");
        let total =
            response.headers().get("x-total-count").and_then(|it| it.to_str().ok()?.parse().ok());
        let mut bytes = Vec::new();
        response
            .take(LARGEST_ANSWER)
            .read_to_end(&mut bytes)
            .map_err(|error| lost(error.to_string()))?;
        let body = parse_json::<Value>(
            self.settings.without_token(&String::from_utf8_lossy(&bytes)).as_bytes(),
        );
        if !status.is_success() {
            let message = body.ok().and_then(|it| {
                // The cut could leave too little of a secret to recognise it by.
                let message = environment_secrets().redact(it["message"].as_str()?);
                Some(printable(&message.chars().take(300).collect::<String>()))
            });
            return Err(refusal(
                status,
                format!("the forge answered {what} with {status}: {}", message.unwrap_or_default()),
            ));
        }
        let body = body.map_err(|broken| lost(broken.0))?;
        self.reads
            .borrow_mut()
            .push(json!({"request": format!("{method} {path}"), "total": total, "answer": body}));
        Ok(Answer { body, total })
    }
}

fn refusal(status: StatusCode, message: String) -> Error {
    match status.as_u16() {
        401 | 403 => Kind::Precondition
            .because(message)
            .hint("the forge's token needs read:user, write:repository and write:issue"),
        404 => Kind::NotFound
            .because(message)
            .hint("check the name or the number, and that the token's user can see it"),
        300..=399 => Kind::Precondition
            .because(message)
            .hint("it has moved: correct the remote or the forge's URL, and plan again"),
        500.. => Kind::Unavailable.because(message),
        _ => Kind::Precondition.because(message),
    }
}

pub(super) fn typed<T: DeserializeOwned>(path: &str, answer: Value) -> Result<T> {
    serde_json::from_value(answer).map_err(|error| {
        Kind::Unavailable.because(format!("the forge's answer to {path} is malformed: {error}"))
    })
}

fn incomplete(path: &str) -> Error {
    Kind::Unavailable.because(format!(
        "the forge's list {} came incomplete",
        path.split('?').next().unwrap_or(path)
    ))
}
