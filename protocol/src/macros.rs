//! The macros that this crate's modules share.

/// Returns [`Invalid`](crate::Invalid) with the message unless the condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Invalid(format!($($message)+)));
        }
    };
}

/// Reads a type from a JSON string through `FromStr`, so that parsing is the only way in.
#[macro_export]
macro_rules! deserialize_from_str {
    ($name:ty) => {
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                struct Parser;
                impl serde::de::Visitor<'_> for Parser {
                    type Value = $name;
                    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                        f.write_str("a string")
                    }
                    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<$name, E> {
                        text.parse().map_err(E::custom)
                    }
                }
                input.deserialize_str(Parser)
            }
        }
    };
}

/// Defines a string that can be made only by parsing, which applies `$check`.
macro_rules! checked_text {
    ($(#[$meta:meta])* $name:ident, $check:expr) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, utoipa::ToSchema)]
        $(#[$meta])*
        pub struct $name(String);

        impl std::str::FromStr for $name {
            type Err = $crate::Invalid;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $check(text).map(|()| Self(text.to_owned()))
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }

        deserialize_from_str!($name);
    };
}

/// Defines a closed set of words, spelt the same in JSON, in SQL and on the command line.
#[macro_export]
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:tt,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, utoipa::ToSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[strum(parse_err_ty = $crate::Invalid, parse_err_fn = $crate::Invalid::unknown_word::<$name>)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] #[strum(serialize = $word)] $variant,)+
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                self.into()
            }
        }

        $crate::deserialize_from_str!($name);
        $crate::value_enum!($name);
    };
}

/// Makes a closed set of words a value for clap, which then lists it in help and completions.
#[cfg(feature = "clap")]
#[doc(hidden)]
#[macro_export]
macro_rules! value_enum {
    ($name:ident) => {
        impl $crate::clap::ValueEnum for $name {
            fn value_variants<'a>() -> &'a [Self] {
                strum::VariantArray::VARIANTS
            }

            fn to_possible_value(&self) -> Option<$crate::clap::builder::PossibleValue> {
                Some(self.as_str().into())
            }
        }
    };
}

#[cfg(not(feature = "clap"))]
#[doc(hidden)]
#[macro_export]
macro_rules! value_enum {
    ($name:ident) => {};
}
