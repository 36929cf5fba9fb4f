//! The console on a terminal, with line editing, history and completion.
//!
//! The history stays in memory, since what is typed may hold secrets.

use std::path::Path;

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::DefaultHistory;
use rustyline::validate::Validator;
use rustyline::{CompletionType, Config, Editor, Helper};
use subsoil_analysis::Console;
use subsoil_config::settings::unreadable;

use super::{Entry, Next, answer};
use crate::project::{Context, Failure};

pub fn converse(context: &Context, console: &mut Console) -> Result<(), Failure> {
    let broken = |error| unreadable(Path::new("the terminal"), &std::io::Error::other(error));
    let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List);
    let mut editor = Editor::<_, DefaultHistory>::with_config(config.build()).map_err(broken)?;
    editor.set_helper(Some(Completion(console)));
    let mut entry = Entry::default();
    loop {
        let lines = match editor.readline(if entry.is_open() { ". " } else { "> " }) {
            Ok(lines) => lines,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(ReadlineError::Interrupted) => {
                entry = Entry::default();
                continue;
            }
            Err(error) => return Err(broken(error).into()),
        };
        let Completion(console) = editor.helper_mut().expect("it was set above");
        // Pasted text arrives all at once.
        for text in lines.lines().filter_map(|line| entry.add(line)) {
            match answer(console, &text) {
                Ok(Next::Ask) => {}
                Ok(Next::Leave) => return Ok(()),
                Err(diagnostics) => context.report(&diagnostics),
            }
        }
    }
}

struct Completion<'a, 'b>(&'a mut Console<'b>);

impl Completer for Completion<'_, '_> {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.');
        let start = line[..cursor].trim_end_matches(in_name).len();
        Ok((start, self.0.completions(&line[start..cursor])))
    }
}

impl Hinter for Completion<'_, '_> {
    type Hint = String;
}

impl Highlighter for Completion<'_, '_> {}
impl Validator for Completion<'_, '_> {}
impl Helper for Completion<'_, '_> {}
