//! `-var`, `-var-file` and `TF_VAR_*`.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use subsoil_analysis::Given;

/// The two flags in the order given, since a later value wins. clap's derive would lose that.
#[derive(Default)]
pub struct VariableFlags(Vec<Given>);

impl VariableFlags {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The flags, after the environment's variables.
    pub fn with_environment(&self) -> Vec<Given> {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            let name = name.to_str()?.strip_prefix("TF_VAR_")?.to_owned();
            Some(Given::Environment(name, value.to_string_lossy().into_owned()))
        });
        variables.chain(self.0.iter().cloned()).collect()
    }
}

impl clap::Args for VariableFlags {
    fn augment_args(command: Command) -> Command {
        let flag =
            |name, value| Arg::new(name).long(name).value_name(value).action(ArgAction::Append);
        command.arg(flag("var", "NAME=VALUE").help("Set a variable of the root module")).arg(
            flag("var-file", "FILE")
                .value_parser(value_parser!(PathBuf))
                .help("Set variables from a file"),
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for VariableFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let positions = |name| matches.indices_of(name).into_iter().flatten();
        let mut given = Vec::new();
        for (position, assignment) in
            positions("var").zip(matches.get_many::<String>("var").into_iter().flatten())
        {
            // The text is not echoed, as it may be a secret.
            let malformed = || {
                clap::Error::raw(clap::error::ErrorKind::InvalidValue, "-var takes NAME=VALUE\n")
            };
            let (name, value) = assignment.split_once('=').ok_or_else(malformed)?;
            given.push((position, Given::Flag(name.to_owned(), value.to_owned())));
        }
        let files = matches.get_many::<PathBuf>("var-file").into_iter().flatten();
        given.extend(positions("var-file").zip(files.cloned().map(Given::File)));
        given.sort_by_key(|(position, _)| *position);
        Ok(Self(given.into_iter().map(|(_, given)| given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
