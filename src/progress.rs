//! Shows transfers on standard error: a bar on a terminal, and a line for each anywhere else.

use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};
use subsoil_installer::Progress;

use crate::report::Stream;

/// The transfers under way, and the bar that counts them.
#[derive(Default)]
pub struct Transfers(Mutex<Option<(Vec<String>, ProgressBar)>>);

impl Transfers {
    /// The bar is drawn only when something changes, so that a question from ssh stays readable.
    pub fn show(&self, progress: Progress) {
        if !std::io::stderr().is_terminal() {
            if let Progress::Began(address) = progress {
                Stream::Stderr.write(format!("Fetching {address}\n"));
            }
            return;
        }
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (active, bar) = state.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("Fetching [{bar:20}] {pos}/{len} {wide_msg}");
            let style = style.expect("the template is valid").progress_chars("=> ");
            (Vec::new(), ProgressBar::new(0).with_style(style))
        });
        match progress {
            Progress::Began(address) => {
                active.push(address.to_owned());
                bar.inc_length(1);
            }
            Progress::Ended(address) => {
                active.iter().position(|other| other == address).map(|at| active.remove(at));
                bar.inc(1);
            }
        }
        if active.is_empty() {
            bar.finish_and_clear();
            *state = None;
        } else {
            bar.set_message(active.join(", "));
        }
    }
}
