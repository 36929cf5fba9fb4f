//! The command line, in the peers' style: `-json` and `--json` are the same flag.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser};
use subsoil_config::Dialect;
use subsoil_registry::HostOverride;

use crate::commands::Command;

/// Everything that happens to a Terraform or OpenTofu configuration before `plan`.
#[derive(Parser)]
#[command(version, args_override_self = true, after_help = "Flags take one dash or two.")]
pub struct Arguments {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Run in this directory
    #[arg(long, global = true, value_name = "DIR")]
    pub chdir: Option<PathBuf>,

    /// Accept only this language: terraform or opentofu
    #[arg(long, global = true, env = "SUBSOIL_DIALECT")]
    pub dialect: Option<Dialect>,

    /// Send a registry's requests to another site, or to a directory; may be repeated
    #[arg(long = "host", global = true, value_name = "NAME=URL")]
    pub hosts: Vec<HostOverride>,

    /// Print no colours
    #[arg(long, global = true)]
    pub no_color: bool,
}

/// The peers' kind of flag, which may be given as `-name`, `-name=true` or `-name=false`.
pub trait Switch {
    fn switch(self, default: bool) -> Self;
}

impl Switch for clap::Arg {
    fn switch(self, default: bool) -> Self {
        self.action(clap::ArgAction::Set)
            .value_parser(clap::builder::BoolishValueParser::new())
            .value_name("BOOL")
            .required(false)
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .default_value(if default { "true" } else { "false" })
    }
}

#[derive(clap::Args)]
pub struct BrevityFlags {
    /// The peers' ways to shorten their output, which change nothing here.
    #[arg(long, hide = true, switch = false)]
    #[arg(aliases = ["consolidate-warnings", "consolidate-errors"])]
    compact_warnings: bool,
}

impl Arguments {
    /// Reads this process's arguments, or exits with a message. As in the peers, the status is 1.
    pub fn read() -> Self {
        let command = Self::command();
        let given = with_variables(&command, std::env::args_os().collect());
        let matches = command.try_get_matches_from(with_double_dashes(given));
        matches.and_then(|matches| Self::from_arg_matches(&matches)).unwrap_or_else(|error| {
            _ = error.print();
            std::process::exit(error.use_stderr().into())
        })
    }
}

/// Puts the words of `TF_CLI_ARGS` and `TF_CLI_ARGS_name` after the command's name.
fn with_variables(program: &clap::Command, mut given: Vec<OsString>) -> Vec<OsString> {
    let mut commands = given.iter().enumerate().skip(1);
    let Some((at, command)) =
        commands.find_map(|(at, word)| Some((at, program.find_subcommand(word)?)))
    else {
        return given;
    };
    let variables = ["TF_CLI_ARGS".to_owned(), format!("TF_CLI_ARGS_{}", command.get_name())];
    let mut words = variables.map(|name| {
        std::env::var(name).ok().and_then(|text| shlex::split(&text)).unwrap_or_default()
    });
    // The variable for all commands is set with the peers' in mind. Not all of ours take its flags.
    words[0].retain(|word| {
        let name = word.trim_start_matches('-').split('=').next();
        !word.starts_with('-')
            || command
                .get_arguments()
                .chain(program.get_arguments())
                .any(|flag| flag.get_long() == name)
    });
    given.splice(at + 1..at + 1, words.concat().into_iter().map(OsString::from));
    given
}

fn with_double_dashes(given: Vec<OsString>) -> Vec<OsString> {
    let mut flags_ended = false;
    let respell = |word: OsString| {
        flags_ended |= word == "--";
        match word.as_encoded_bytes() {
            [b'-', b'a'..=b'z', b'a'..=b'z' | b'-', ..] if !flags_ended => {
                [OsString::from("-"), word].into_iter().collect()
            }
            _ => word,
        }
    };
    given.into_iter().map(respell).collect()
}
