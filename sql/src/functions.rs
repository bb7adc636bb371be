//! The catalog. Each function depends on its arguments alone, so triggers may call it.

use stillgreen_protocol::{
    Binding, Digest, Invalid, Receipt, ReceiptDraft, RevisionParts, parse_json,
    publication::{Intent, Proposal},
};

use crate::{Arguments, FACTS, Value, facts, json, objects, receipts};

type Answer = Result<Value<'static>, Invalid>;

pub struct Function {
    pub name: &'static str,
    /// The number of arguments, or -1 if the function takes any number.
    pub arity: i32,
    pub call: fn(Arguments) -> Answer,
}

const fn function(name: &'static str, arity: i32, call: fn(Arguments) -> Answer) -> Function {
    Function { name, arity, call }
}

pub const FUNCTIONS: &[Function] = &[
    function("stillgreen_version", 0, |_| Ok(env!("CARGO_PKG_VERSION").into())),
    function("stillgreen_sha256", 1, |it| unless_null(it, |bytes| Ok(Digest::of(bytes).into()))),
    function("stillgreen_receipt_digest", 1, |it| {
        unless_null(it, |json| Ok(Receipt::digest_of(json)?.into()))
    }),
    function("stillgreen_receipt_check", 1, receipt_check),
    function("stillgreen_intent_digest", 1, |it| {
        unless_null(it, |json| Ok(Intent::parse(json)?.digest().into()))
    }),
    function("stillgreen_revision", 7, revision),
    function("stillgreen_pack", 1, |it| unless_null(it, |bytes| Ok(objects::pack(bytes).into()))),
    function("stillgreen_unpack", 1, |it| {
        unless_null(it, |bytes| Ok(objects::unpack(bytes)?.into()))
    }),
    // The rest are the triggers' own.
    function("stillgreen_json", -1, json::object),
    function("stillgreen_require", 3, |it| {
        if it[1] == it[2] { Ok(Value::Null) } else { refuse(it, &it[1]) }
    }),
    function("stillgreen_refuse", 3, |it| refuse(it, &it[1].text()?)),
    function("stillgreen_seal", 5, seal),
    function("stillgreen_align", 2, |it| {
        let (receipt, evidence) = (receipt(&it[0])?, receipts::parsed_evidence(&it[1])?);
        evidence.check_alignment(&receipt).and_then(|()| evidence.check_wording(&receipt))?;
        Ok(Value::Null)
    }),
    function("stillgreen_receipt_column", 2, receipt_column),
    function("stillgreen_drift", 2, drift),
    function("stillgreen_fact_digest", -1, fact_digest),
    function("stillgreen_chain", 3, chain),
    function("stillgreen_check_object", 3, check_object),
    function("stillgreen_check_intent", 8, check_intent),
];

/// NULL gives NULL, as with SQLite's own functions.
fn unless_null(arguments: Arguments, call: fn(&[u8]) -> Answer) -> Answer {
    match &arguments[0] {
        Value::Null => Ok(Value::Null),
        value => call(value.bytes()?),
    }
}

fn receipt(json: &Value) -> Result<std::rc::Rc<Receipt>, Invalid> {
    let parsed = json.bytes().and_then(receipts::parsed_receipt);
    parsed.map_err(|broken| Invalid(format!("not a valid receipt: {broken}")))
}

fn receipt_check(arguments: Arguments) -> Answer {
    let parsed = arguments[0].bytes().and_then(Receipt::parse);
    Ok(parsed.err().map(|broken| broken.0).into())
}

fn revision(arguments: Arguments) -> Answer {
    let parts = RevisionParts {
        manifest_sha256: arguments[1].parse()?,
        index_sha256: arguments[2].parse()?,
        root_fingerprint: arguments[3].parse()?,
        root_path_sha256: arguments[4].parse()?,
        head_commit: arguments[5].parse()?,
        branch_sha256: arguments[6].parse()?,
    };
    Ok(parts.revision(arguments[0].parse()?).into())
}

fn refuse(arguments: Arguments, expected: &dyn std::fmt::Display) -> Answer {
    Err(Invalid::mismatch(arguments[0].text()?, expected, &arguments[2]))
}

fn seal(arguments: Arguments) -> Answer {
    let named = |name| move |broken| Invalid(format!("{name}: {broken}"));
    let receipt = receipts::seal(&arguments[0], || {
        Ok(ReceiptDraft {
            request: parse_json(arguments[1].bytes()?)
                .map_err(named("the request that the draft's columns make"))?,
            diff: arguments[2].bytes().and_then(parse_json).map_err(named("diff_json"))?,
            event_sequence: arguments[3].integer()?,
            created_at: arguments[4].parse().map_err(named("created_at"))?,
        })
    })?;
    Ok(receipt.json().to_owned().into())
}

fn receipt_column(arguments: Arguments) -> Answer {
    let receipt = receipt(&arguments[0])?;
    receipts::receipt_column(&receipt, arguments[1].text()?).map(Value::into_owned)
}

fn drift(arguments: Arguments) -> Answer {
    let now: Binding = parse_json(arguments[1].bytes()?)?;
    Ok(receipt(&arguments[0])?.binding.drift(&now).map(|reason| reason.as_str()).into())
}

fn fact_digest(arguments: Arguments) -> Answer {
    let (table, row) = arguments.split_first().unwrap_or((&Value::Null, &[]));
    let name = table.text()?;
    let fact = FACTS.iter().find(|fact| fact.table == name);
    Ok(fact.ok_or_else(|| Invalid(format!("{table} is not a table of facts")))?.digest(row)?.into())
}

fn chain(arguments: Arguments) -> Answer {
    let previous = (arguments[0] != Value::Null).then(|| arguments[0].parse()).transpose()?;
    Ok(facts::chain(previous, arguments[1].text()?, arguments[2].parse()?).into())
}

fn check_object(arguments: Arguments) -> Answer {
    objects::check(arguments[0].parse()?, arguments[1].integer()?, arguments[2].bytes()?)?;
    Ok(Value::Null)
}

fn check_intent(arguments: Arguments) -> Answer {
    let Proposal { intent, scope, .. } =
        Proposal::parse(arguments[0].bytes()?, arguments[1].bytes()?, arguments[2].bytes()?)?;
    let columns: [(&str, Value); 5] = [
        ("intent_sha256", intent.digest().into()),
        ("operation", intent.operation.as_str().into()),
        ("forge_repository", scope.forge_repository().into()),
        ("branch", (&scope.branch).into()),
        ("issue", (scope.issue as i64).into()),
    ];
    match columns.iter().zip(&arguments[3..]).find(|((_, expected), actual)| expected != *actual) {
        Some(((column, expected), actual)) => {
            Err(Invalid::mismatch(format!("intents.{column}"), expected, actual))
        }
        None => Ok(Value::Null),
    }
}
