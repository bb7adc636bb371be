//! What an operation takes from the system: the time, randomness and new ids.

use stillgreen_protocol::{Id, Time};

pub fn now() -> Time {
    Time(jiff::Timestamp::now())
}

pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

pub fn new_id<T: Id>() -> T {
    unique_name(T::PREFIX).parse().expect("hex digits suit an id")
}

/// The time comes first, so that names sort by age and an index grows at one end.
pub fn unique_name(prefix: &str) -> String {
    let random = const_hex::encode(random_bytes::<4>());
    format!("{prefix}-{:011x}{random}", now().0.as_millisecond())
}
