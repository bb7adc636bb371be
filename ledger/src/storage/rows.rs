//! Lets serde read a row.

use serde::{
    Deserializer,
    de::{
        DeserializeOwned, Error as _, IntoDeserializer, Visitor,
        value::{Error, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};
use stillgreen_sql::Value;

use crate::{Kind, Names, NextStep, Result};

pub(crate) fn read<T: DeserializeOwned>(names: Names, values: &[Value]) -> Result<T> {
    let row = match values {
        [only] => T::deserialize(Cell(only)),
        _ => T::deserialize(Row { names, values }),
    };
    row.map_err(|error| {
        Kind::Internal
            .because(format!("a row of the ledger is malformed: {error}"))
            .hint(NextStep::Audit)
    })
}

struct Row<'a, 'n> {
    names: Names<'n>,
    values: &'a [Value<'a>],
}

impl<'de> Deserializer<'de> for Row<'de, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let cells = (0..self.values.len()).map(self.names).zip(self.values.iter().map(Cell));
        visitor.visit_map(MapDeserializer::new(cells))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(self.values.iter().map(Cell)))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple_struct map struct enum identifier ignored_any
    }
}

/// A flag is an integer, and a list or a struct is JSON text.
struct Cell<'a>(&'a Value<'a>);

impl<'a> Cell<'a> {
    fn json<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut json = serde_json::Deserializer::from_slice(self.0.bytes().map_err(Error::custom)?);
        json.deserialize_any(visitor).map_err(Error::custom)
    }
}

impl<'de> Deserializer<'de> for Cell<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Integer(number) => visitor.visit_i64(*number),
            Value::Real(number) => visitor.visit_f64(*number),
            Value::Text(_) => visitor.visit_str(self.0.text().map_err(Error::custom)?),
            Value::Blob(bytes) => visitor.visit_bytes(bytes),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.0.integer().map_err(Error::custom)? != 0)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if *self.0 == Value::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.json(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.json(visitor)
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Error> for Cell<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
