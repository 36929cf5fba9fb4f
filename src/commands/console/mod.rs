//! `subsoil console`

mod terminal;

use std::io::{self, BufRead, IsTerminal};
use std::path::Path;
use std::process::ExitCode;

use subsoil_analysis::{CheckOptions, Checker, Console, Options, Tree};
use subsoil_config::schema::NoSchemas;
use subsoil_config::settings::unreadable;
use subsoil_installer::Installed;
use subsoil_syntax::{Diagnostic, Sources, TokenKind, lexer};

use crate::arguments::BrevityFlags;
use crate::project::{Context, Failure, TreeFlags};
use crate::report::Stream;

const HELP: &str = "\
Type an expression to see its value. It can use the module's variables and local values.
Resources are unknown. type(EXPRESSION) shows a type.

An open bracket or a final \\ continues on the next line. Tab completes names.
Leave with exit or Control-D.";

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    brevity: BrevityFlags,

    #[command(flatten)]
    tree: TreeFlags,
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    let dir = Path::new(".");
    let options = context.tree_options(dir, &context.settings(dir)?, &flags.tree)?;
    let options = Options { skip_tests: true, ..options };
    let tree = Tree::load(&context.workspace, dir, options, &mut Installed::read(dir))?;
    let options = CheckOptions { with_inputs: true, ..CheckOptions::default() };
    let mut checker = Checker::new(&context.workspace, &tree, &NoSchemas, options);
    checker.environment.console = true;
    let mut console = Console::open(&checker)?;
    if io::stdin().is_terminal() {
        terminal::converse(context, &mut console)?;
    } else {
        answer_pipe(&mut console)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Stops at the first error, as OpenTofu does.
fn answer_pipe(console: &mut Console) -> Result<(), Failure> {
    let mut entry = Entry::default();
    for line in io::stdin().lock().lines() {
        let line = line.map_err(|error| unreadable(Path::new("standard input"), &error))?;
        if let Some(text) = entry.add(&line)
            && answer(console, &text)? == Next::Leave
        {
            return Ok(());
        }
    }
    if entry.is_open() {
        answer(console, &entry.text)?;
    }
    Ok(())
}

#[derive(PartialEq)]
enum Next {
    Ask,
    Leave,
}

fn answer(console: &mut Console, text: &str) -> Result<Next, Vec<Diagnostic>> {
    let reply = match text.trim() {
        "exit" => return Ok(Next::Leave),
        "help" => HELP.to_owned(),
        "" => String::new(),
        _ => console.answer(text)?,
    };
    Stream::Stdout.write(reply + "\n");
    Ok(Next::Ask)
}

/// The lines of an expression that is being typed.
#[derive(Default)]
struct Entry {
    text: String,
    open_brackets: isize,
}

impl Entry {
    /// Adds a line, and gives the whole text if that ends it.
    fn add(&mut self, line: &str) -> Option<String> {
        let line = line.trim_start_matches('\u{feff}').trim();
        let continued = line.strip_suffix('\\');
        let line = continued.unwrap_or(line);
        for token in lexer::lex(&Sources::default().add("", line)).tokens {
            use TokenKind::{
                CloseBrace, CloseBracket, CloseParen, OpenBrace, OpenBracket, OpenParen,
            };
            match token.kind {
                OpenBrace | OpenBracket | OpenParen => self.open_brackets += 1,
                CloseBrace | CloseBracket | CloseParen => self.open_brackets -= 1,
                _ => {}
            }
        }
        self.text.extend([if self.is_open() { "\n" } else { "" }, line]);
        (continued.is_none() && self.open_brackets <= 0).then(|| std::mem::take(self).text)
    }

    fn is_open(&self) -> bool {
        !self.text.is_empty()
    }
}
