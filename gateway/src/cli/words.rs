//! Options whose value is one of a closed set of words.

use std::{ffi::OsStr, marker::PhantomData, str::FromStr};

use clap::{
    Arg, Command, ValueEnum,
    builder::{PossibleValue, TypedValueParser},
};
use stillgreen_protocol::Invalid;

/// Lists the words in help and completions, and refuses another as HTTP and SQL do.
#[derive(Clone)]
pub(super) struct OneOf<T>(PhantomData<T>);

pub(super) fn one_of<T>() -> OneOf<T> {
    OneOf(PhantomData)
}

impl<T: ValueEnum + FromStr<Err = Invalid> + Send + Sync + 'static> TypedValueParser for OneOf<T> {
    type Value = T;

    fn parse_ref(
        &self,
        command: &Command,
        option: Option<&Arg>,
        word: &OsStr,
    ) -> Result<T, clap::Error> {
        <T as FromStr>::from_str.parse_ref(command, option, word)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(T::value_variants().iter().filter_map(T::to_possible_value)))
    }
}
