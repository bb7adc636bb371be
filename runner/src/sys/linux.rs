//! The process control that is particular to Linux.

use std::{fs, io};

use rustix::process::{self, Pid};

/// Leads to this process's binary, even if its file has been replaced.
pub(crate) const OWN_PROGRAM: &str = "/proc/self/exe";

/// Makes this process the parent of each descendant whose own parent ends.
pub(crate) fn adopt_orphans() -> io::Result<()> {
    Ok(process::set_child_subreaper(Some(process::getpid()))?)
}

pub(crate) struct Child {
    pub pid: Pid,
    pub name: String,
    pub has_ended: bool,
}

pub(crate) fn children() -> impl Iterator<Item = Child> {
    let us = process::getpid().as_raw_pid();
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name in brackets may hold anything. After it come the state and the parent.
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
        let mut fields = rest.split_whitespace();
        let child = Child { pid, name: name.into(), has_ended: fields.next()? == "Z" };
        (fields.next()?.parse() == Ok(us)).then_some(child)
    })
}
