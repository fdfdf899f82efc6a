//! Prints rows of the Markdown table in docs/performance.md.

use std::fmt::Display;
use std::time::Duration;

pub fn row(measure: &str, figure: impl Display) {
    println!("| {measure} | {figure} | | |");
}

pub fn judged(measure: &str, figure: impl Display, goal: &str, is_met: bool) {
    let verdict = if is_met { "met" } else { "**missed**" };
    println!("| {measure} | {figure} | {goal} | {verdict} |");
}

pub fn millis(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}

pub fn percentile(times: &mut [Duration], percent: usize) -> Duration {
    times.sort();
    times[times.len() * percent / 100]
}
