//! Keeps the files that the extension opens apart from the host's.

use std::{io, mem::MaybeUninit, ptr};

/// Gives the calling thread, and those that it starts, a descriptor table of their own. A POSIX
/// lock belongs to the table through which it was taken, so what they close drops none of the
/// host's.
///
/// The thread must be new, and must own no descriptor.
pub(crate) fn leave_descriptor_table() -> io::Result<()> {
    let mut signals = MaybeUninit::uninit();
    // SAFETY: the set is filled before it is read. No descriptor is closed in the host's table, and
    // nothing on this thread uses a copy of one.
    let has_left = unsafe {
        // A signal handler of the host's may write to a descriptor, which is not the same one here.
        libc::sigfillset(signals.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, signals.as_ptr(), ptr::null_mut());
        // Containers commonly forbid the second call, and Linux before 5.9 lacks the first.
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_UNSHARE) == 0
            || libc::unshare(libc::CLONE_FILES) == 0
    };
    has_left.then_some(()).ok_or_else(|| {
        io::Error::other(format!(
            "reading files could drop the host's locks, \
             since both close_range and unshare fail: {}",
            io::Error::last_os_error()
        ))
    })
}
