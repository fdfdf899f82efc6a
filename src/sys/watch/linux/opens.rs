//! Tells the close that ends a write from that of another program, such as `touch`.
//!
//! Events do not say whose they are. So opens and closes are counted, and a write has ended once
//! everybody who may have made it has closed the file.

use std::time::{Duration, Instant};

/// A count that has not been zero for this long may hold a reader that never closes, or a lost event.
const TRUSTED_FOR: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Opens {
    count: u32,
    /// When the count last rose from zero.
    since: Option<Instant>,
    phase: Phase,
    /// The count holds the writer, which no reader's close takes away.
    has_writer: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Finished,
    Writing,
    /// Somebody who could write has closed the file, but it is still open.
    Closing,
}

impl Opens {
    /// For a file that was just created, and whose creator's open comes next.
    pub fn of_new_file() -> Self {
        Self {
            phase: Phase::Writing,
            has_writer: true,
            ..Self::default()
        }
    }

    pub fn on_open(&mut self, now: Instant) {
        if self.count == 0 {
            self.since = Some(now);
        }
        self.count = self.count.saturating_add(1);
    }

    pub fn on_write(&mut self, now: Instant) {
        match self.phase {
            Phase::Writing => return,
            _ if self.is_doubtful(now) => self.count = 0,
            // One of them is the writer. The others only read, and may do so for ever.
            Phase::Finished => self.count = self.count.min(1),
            Phase::Closing => {}
        }
        self.phase = Phase::Writing;
        self.has_writer = self.count > 0;
    }

    /// Says whether this close ends a write.
    pub fn on_close(&mut self, could_write: bool, now: Instant) -> bool {
        self.count = self.count.saturating_sub(1);
        match (self.phase, could_write) {
            // A write through a memory map, or one from before the watch, shows only in its close.
            (Phase::Finished, _) => return could_write,
            (Phase::Writing, false) => {
                self.count = self.count.max(self.has_writer.into());
                return false;
            }
            (Phase::Closing, true) if self.is_doubtful(now) => self.count = 0,
            _ => {}
        }
        self.phase = match self.count {
            0 => Phase::Finished,
            _ => Phase::Closing,
        };
        self.phase == Phase::Finished
    }

    fn is_doubtful(&self, now: Instant) -> bool {
        self.since.is_some_and(|since| now > since + TRUSTED_FOR)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays `o`pens, `w`rites, closes by `r`eaders and by `W`riters, and long pauses (`.`).
    /// Gives them back with a `!` after each that ended a write.
    fn play(events: &str) -> String {
        let (mut opens, mut now) = (Opens::default(), Instant::now());
        let mut played = String::new();
        for event in events.chars().filter(|event| *event != '!') {
            played.push(event);
            match event {
                'o' => opens.on_open(now),
                'w' => opens.on_write(now),
                'r' | 'W' if opens.on_close(event == 'W', now) => played.push('!'),
                '.' => now += 2 * TRUSTED_FOR,
                _ => {}
            }
        }
        played
    }

    #[test]
    fn only_the_last_close_ends_a_write() {
        for (what, events) in [
            ("a plain write", "ow W!"),
            (
                "a truncation ahead of its open, as older kernels tell it",
                "wow W!",
            ),
            ("touch", "ow oW W!"),
            ("touch, on an older kernel", "wow oW W!"),
            ("touch -m, which looks like a write", "ow owW W!"),
            ("touch, overlapping with a reader", "ow oorW ooWr w W!"),
            ("touch, after a reader from before the write", "oow r oW W!"),
            ("touch, on a slow writer", "ow . w oW w W!"),
            ("a reader that outlasts the writer", "ow o W r!"),
        ] {
            assert_eq!(play(events), events, "{what}");
        }
    }

    #[test]
    fn nothing_but_a_writer_holds_writes_up_for_good() {
        for (what, events) in [
            ("a reader from before", "o owW! owW!"),
            (
                "a reader from before, on an older kernel",
                "o . wowW! wowW!",
            ),
            ("a write with no open, as from truncate", "w or owW!"),
            ("a writer from before the watch", "w or W!"),
            ("a close that was lost", "ow o W . owW! owW!"),
            (
                "a close that was lost, where writes are not reported",
                "wo o W . oW!",
            ),
        ] {
            assert_eq!(play(events), events, "{what}");
        }
    }
}
