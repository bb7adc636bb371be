use std::{
    process::{Command, Stdio},
    time::Instant,
};

pub(crate) fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

/// How long a command takes, which must succeed.
pub(crate) fn time(command: &mut Command) -> f64 {
    seconds(|| {
        assert!(
            command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success(),
            "{command:?}"
        )
    })
}

/// The median of each measure. They take turns, so that a noisy moment hits them all.
pub(crate) fn medians<const N: usize>(
    rounds: usize,
    mut measures: [&mut dyn FnMut() -> f64; N],
) -> [f64; N] {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..rounds {
        samples.iter_mut().zip(&mut measures).for_each(|(all, measure)| all.push(measure()));
    }
    samples.map(|mut all| {
        all.sort_by(f64::total_cmp);
        all[rounds / 2]
    })
}

#[derive(Clone, Copy)]
pub(crate) enum Figure {
    PerSecond(f64),
    Seconds(f64),
    Mebibytes(f64),
}

pub(crate) enum Target {
    AtLeast(f64),
    AtMost(f64),
    Unset,
}

impl Figure {
    fn value(self) -> f64 {
        let (Self::PerSecond(value) | Self::Seconds(value) | Self::Mebibytes(value)) = self;
        value
    }
}

impl std::fmt::Display for Figure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::PerSecond(rate) => write!(f, "{rate:.0}/s"),
            Self::Seconds(time) if time < 1.0 => write!(f, "{:.1} ms", time * 1e3),
            Self::Seconds(time) => write!(f, "{time:.2} s"),
            Self::Mebibytes(size) => write!(f, "{size:.0} MiB"),
        }
    }
}

pub(crate) fn row(
    number: u8,
    (work, ours): (&str, Figure),
    (baseline, theirs): (&str, Figure),
    target: Target,
) {
    let ratio = ours.value() / theirs.value();
    let verdict = |is_met| if is_met { "yes" } else { "**no**" };
    let (target, verdict) = match target {
        Target::AtLeast(bound) => (format!("≥ {bound}"), verdict(ratio >= bound)),
        Target::AtMost(bound) => (format!("≤ {bound}"), verdict(ratio <= bound)),
        Target::Unset => ("none".into(), ""),
    };
    println!(
        "| {number} | {work} | {ours} | {baseline} | {theirs} | {ratio:.3} | {target} | {verdict} |"
    );
}
