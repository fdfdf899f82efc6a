//! Waits for the thread that ran the host's callbacks to be gone.
//!
//! A library that a callback used, such as OpenSSL, frees its state for the thread as the thread
//! exits. A host that closes and then returns from `main` must not tear that library down first.

use std::thread::JoinHandle;

use parking_lot::Mutex;

pub(super) struct CallbackThread(Mutex<Option<JoinHandle<()>>>);

impl CallbackThread {
    pub(super) fn new(thread: Option<JoinHandle<()>>) -> Self {
        Self(Mutex::new(thread))
    }

    /// Gives up after a second, since a destructor of the host may want a lock of the caller's.
    pub(super) fn await_exit(&self) {
        let thread = self.0.lock().take();
        thread.into_iter().for_each(join_for_a_second);
    }
}

#[cfg(target_os = "linux")]
fn join_for_a_second(thread: JoinHandle<()>) {
    use std::os::unix::thread::JoinHandleExt;
    use std::{mem, ptr};

    use nix::libc;

    let thread = thread.into_pthread_t() as libc::pthread_t;
    unsafe {
        let mut deadline: libc::timespec = mem::zeroed();
        libc::clock_gettime(libc::CLOCK_REALTIME, &raw mut deadline);
        deadline.tv_sec += 1;
        if libc::pthread_timedjoin_np(thread, ptr::null_mut(), &raw const deadline) != 0 {
            libc::pthread_detach(thread);
        }
    }
}

/// Other systems have no join with a deadline, so one more thread does the waiting.
#[cfg(not(target_os = "linux"))]
fn join_for_a_second(thread: JoinHandle<()>) {
    let (joined, wait) = std::sync::mpsc::channel();
    let join = move || _ = joined.send(thread.join().is_ok());
    let _ = crate::sys::thread::spawn("storewatch-join", join);
    let _ = wait.recv_timeout(std::time::Duration::from_secs(1));
}
