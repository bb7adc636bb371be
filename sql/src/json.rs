//! `stillgreen_json`. Triggers cannot use SQLite's own `json_object`, which version 3.40 refuses
//! under `trusted_schema=OFF`.

use stillgreen_protocol::Invalid;

use crate::Value;

/// Builds an object from keys and values. A key may end in `:bool`, in `:json` for a value that
/// is JSON already, or in `:list` for JSON values joined by commas.
pub(crate) fn object(arguments: &[Value]) -> Result<Value<'static>, Invalid> {
    let (pairs, []) = arguments.as_chunks() else {
        return Err(Invalid("expected keys and values in pairs".into()));
    };
    let size: usize = arguments.iter().map(|it| it.length() + 8).sum();
    let mut json = Vec::with_capacity(size);
    json.push(b'{');
    for (at, [key, value]) in pairs.iter().enumerate() {
        let key = key.bytes()?;
        let (name, kind) = match key.split_last_chunk::<5>() {
            Some((name, [b':', kind @ ..])) => (name, &kind[..]),
            _ => (key, &[][..]),
        };
        json.extend_from_slice(if at > 0 { b",\"" } else { b"\"" });
        // The keys are the schema's own, and need no escaping.
        json.extend_from_slice(name);
        json.extend_from_slice(b"\":");
        write_value(&mut json, kind, value)
            .map_err(|broken| Invalid(format!("{}: {broken}", Value::Text(name.into()))))?;
    }
    json.push(b'}');
    Ok(Value::Text(json.into()))
}

fn write_value(json: &mut Vec<u8>, kind: &[u8], value: &Value) -> Result<(), Invalid> {
    match (kind, value) {
        (b"list", Value::Null) => json.extend(b"[]"),
        (_, Value::Null) => json.extend(b"null"),
        (b"list", _) => [b"[", value.bytes()?, b"]"].iter().for_each(|it| json.extend(*it)),
        (b"json", _) => json.extend(value.bytes()?),
        (b"bool", _) => write(json, &(value.integer()? != 0)),
        (_, Value::Integer(number)) => write(json, number),
        (_, Value::Text(text)) if needs_no_escape(text) => {
            [b"\"", &**text, b"\""].iter().for_each(|it| json.extend(*it))
        }
        (_, _) => write(json, &value.text()?),
    }
    Ok(())
}

/// True of every id, digest and time. A fold has no early exit, so it compiles to vector
/// instructions.
fn needs_no_escape(text: &[u8]) -> bool {
    text.iter()
        .fold(true, |all, byte| all & matches!(byte, b' '..=b'~') & !matches!(byte, b'"' | b'\\'))
}

fn write(json: &mut Vec<u8>, value: &impl serde::Serialize) {
    serde_json::to_writer(json, value).expect("a Vec takes every write");
}
