//! The blocks of a test file.

use super::Form::{Flag, Static, Text, Value};
use super::blocks::{VARIABLE, rule};
use super::{Argument as Arg, Rest, Shape};

pub static TEST_FILE: Shape = Shape {
    blocks: &[
        RUN,
        VARIABLES,
        VARIABLE,
        open("test", "Settings for the whole file."),
        Shape { labels: &["name"], ..open("provider", "The configuration of a provider.") },
        Shape { labels: &["name"], ..open("mock_provider", "A provider that makes up its data.") },
        OVERRIDE_RESOURCE,
        OVERRIDE_DATA,
        OVERRIDE_MODULE,
    ],
    ..Shape::new("", "")
};

const fn open(kind: &'static str, doc: &'static str) -> Shape {
    Shape { rest: Rest::Anything, ..Shape::new(kind, doc) }
}

const OVERRIDE_RESOURCE: Shape = open("override_resource", "Fixed values for a resource.");
const OVERRIDE_DATA: Shape = open("override_data", "Fixed values for a data source.");
const OVERRIDE_MODULE: Shape = open("override_module", "Fixed outputs for a module call.");

const VARIABLES: Shape = Shape {
    rest: Rest::Arguments(Value),
    single: true,
    ..Shape::new("variables", "Values for the module's variables.")
};

const RUN: Shape = Shape {
    labels: &["name"],
    arguments: &[
        Arg::new("command", Static, "`plan` or `apply`."),
        Arg::new("providers", Static, "The provider configurations to use."),
        Arg::new("expect_failures", Static, "Objects whose conditions should fail."),
        Arg::new("state_key", Text, "Which state the run uses."),
        Arg::new("parallel", Flag, "Whether it may run beside its neighbours."),
        Arg::new("skip_cleanup", Flag, "Whether to leave what it created."),
    ],
    blocks: &[
        VARIABLES,
        rule("assert", "A condition that the run must meet."),
        Shape {
            arguments: &[
                Arg::new("source", Value, "Where the module comes from.").required(),
                Arg::new("version", Value, "Which versions of a registry module will do."),
            ],
            single: true,
            ..Shape::new("module", "A module to run in place of the one under test.")
        },
        Shape { single: true, ..open("plan_options", "Options for the plan.") },
        Shape { labels: &["type"], ..open("backend", "Where the run's state is kept.") },
        OVERRIDE_RESOURCE,
        OVERRIDE_DATA,
        OVERRIDE_MODULE,
    ],
    ..Shape::new("run", "One plan or apply, with assertions.")
};
