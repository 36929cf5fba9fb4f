//! The blocks of a configuration file, in Terraform 1.15 and OpenTofu 1.11.

use super::Form::{Flag, Literal, Static, Text, Value};
use super::{Argument as Arg, Rest, Shape};
use crate::Dialect::{OpenTofu, Terraform};

pub static CONFIGURATION: Shape = Shape {
    blocks: &[
        RESOURCE, DATA, VARIABLE, OUTPUT, LOCALS, MODULE, PROVIDER, TERRAFORM, EPHEMERAL, MOVED,
        REMOVED, IMPORT, CHECK, ACTION,
    ],
    ..Shape::new("", "")
};

pub static VARIABLES_FILE: Shape = Shape { rest: Rest::Arguments(Literal), ..Shape::new("", "") };

/// A nested block that only a provider knows.
pub(super) const FOREIGN: Shape = Shape { rest: Rest::Anything, ..Shape::new("", "") };

pub static DYNAMIC: Shape = Shape {
    labels: &["type"],
    arguments: &[
        Arg::new("for_each", Value, "A collection, with one block for each element.").required(),
        Arg::new(
            "iterator",
            Static,
            "The name of the current element. The block's type by default.",
        ),
        Arg::new("labels", Value, "The labels of each block."),
    ],
    blocks: &[Shape { kind: "content", doc: "The body of each block.", single: true, ..FOREIGN }],
    ..Shape::new("dynamic", "Makes nested blocks from a collection.")
};

const COUNT: Arg = Arg::new("count", Value, "How many instances to make.");
const FOR_EACH: Arg =
    Arg::new("for_each", Value, "A map or set of strings, with one instance for each key.");
const DEPENDS_ON: Arg =
    Arg::new("depends_on", Static, "Objects to wait for that no expression refers to.");
const USES_PROVIDER: Arg = Arg::new("provider", Static, "The provider configuration to use.");
const DESCRIPTION: Arg = Arg::new("description", Text, "What this is for.");
const SENSITIVE: Arg = Arg::new("sensitive", Flag, "Whether to hide the value in output.");
const IS_EPHEMERAL: Arg =
    Arg::new("ephemeral", Flag, "Whether to keep the value out of plans and state.");
const DEPRECATED: Arg = Arg::new("deprecated", Text, "A warning for callers that still use this.");
const ENABLED: Arg = Arg::new("enabled", Value, "Whether the object exists.").only(OpenTofu);

const ESCAPE: Shape = Shape {
    rest: Rest::Anything,
    single: true,
    ..Shape::new("_", "Arguments whose names the language would otherwise take for its own.")
};

pub(super) const fn rule(kind: &'static str, doc: &'static str) -> Shape {
    const ARGUMENTS: &[Arg] = &[
        Arg::new("condition", Value, "What must be true.").required(),
        Arg::new("error_message", Value, "What to say if it is not.").required(),
    ];
    Shape { arguments: ARGUMENTS, ..Shape::new(kind, doc) }
}

const PRECONDITION: Shape = rule("precondition", "A condition that is checked before the object.");
const POSTCONDITION: Shape = rule("postcondition", "A condition on the object itself, as `self`.");

const LIFECYCLE: Shape =
    Shape { single: true, ..Shape::new("lifecycle", "How the object is created and destroyed.") };

pub(super) const VARIABLE: Shape = Shape {
    labels: &["name"],
    arguments: &[
        Arg::new("type", Static, "The type that values are converted to."),
        Arg::new("default", Literal, "The value if none is given."),
        DESCRIPTION,
        SENSITIVE,
        Arg::new(
            "nullable",
            Flag,
            "Whether the value may be null. If not, null takes the default.",
        ),
        IS_EPHEMERAL,
        DEPRECATED,
        Arg::new("const", Flag, "Whether the value is known at init.").only(Terraform),
    ],
    blocks: &[rule("validation", "A condition that values must meet.")],
    ..Shape::new("variable", "An input of the module.")
};

const OUTPUT: Shape = Shape {
    labels: &["name"],
    arguments: &[
        Arg::new("value", Value, "What the module gives out.").required(),
        DESCRIPTION,
        SENSITIVE,
        IS_EPHEMERAL,
        DEPRECATED,
        DEPENDS_ON,
        Arg::new("type", Static, "The type that the value is converted to.").only(Terraform),
    ],
    blocks: &[PRECONDITION],
    ..Shape::new("output", "A result of the module.")
};

const LOCALS: Shape =
    Shape { rest: Rest::Arguments(Value), ..Shape::new("locals", "Names for expressions.") };

const MODULE: Shape = Shape {
    labels: &["name"],
    arguments: &[
        Arg::new("source", Value, "Where the module comes from.").required(),
        Arg::new("version", Value, "Which versions of a registry module will do."),
        COUNT,
        FOR_EACH,
        DEPENDS_ON,
        Arg::new("providers", Static, "The provider configurations to pass in."),
        Arg::new("ignore_nested_deprecations", Flag, "Whether to hide deprecations within.")
            .only(Terraform),
    ],
    blocks: &[
        Shape { arguments: &[ENABLED], only: Some(OpenTofu), ..LIFECYCLE },
        Shape { rest: Rest::Arguments(Value), ..ESCAPE },
    ],
    rest: Rest::Arguments(Value),
    ..Shape::new("module", "A call of another module.")
};

const CONNECTION: Shape = Shape {
    rest: Rest::Anything,
    single: true,
    ..Shape::new("connection", "How provisioners reach the machine.")
};

const PROVISIONER: Shape = Shape {
    labels: &["type"],
    arguments: &[
        Arg::new("when", Static, "`create` or `destroy`."),
        Arg::new("on_failure", Static, "`fail` or `continue`."),
    ],
    blocks: &[CONNECTION, ESCAPE],
    rest: Rest::Anything,
    ..Shape::new("provisioner", "A command to run when the resource is created or destroyed.")
};

const ACTION_TRIGGER: Shape = Shape {
    arguments: &[
        Arg::new("events", Static, "When to invoke them, such as `after_create`.").required(),
        Arg::new("actions", Static, "The actions to invoke.").required(),
        Arg::new("condition", Value, "Whether to invoke them."),
    ],
    only: Some(Terraform),
    ..Shape::new("action_trigger", "Actions to invoke when the resource changes.")
};

const DESTROY: Arg = Arg::new("destroy", Flag, "Whether to destroy the object, or only forget it.");

const RESOURCE: Shape = Shape {
    labels: &["type", "name"],
    arguments: &[COUNT, FOR_EACH, USES_PROVIDER, DEPENDS_ON],
    blocks: &[
        Shape {
            arguments: &[
                Arg::new("create_before_destroy", Flag, "Whether the replacement comes first."),
                Arg::new("prevent_destroy", Flag, "Whether a plan to destroy it is an error."),
                Arg::new("ignore_changes", Static, "Attributes whose drift to accept, or `all`."),
                Arg::new("replace_triggered_by", Static, "Resources whose change replaces it."),
                ENABLED,
            ],
            blocks: &[PRECONDITION, POSTCONDITION, ACTION_TRIGGER],
            ..LIFECYCLE
        },
        CONNECTION,
        PROVISIONER,
        ESCAPE,
    ],
    rest: Rest::Anything,
    ..Shape::new("resource", "An object that a provider manages.")
};

const DATA: Shape = Shape {
    kind: "data",
    doc: "Facts that a provider reads.",
    blocks: &[
        Shape { arguments: &[ENABLED], blocks: &[PRECONDITION, POSTCONDITION], ..LIFECYCLE },
        ESCAPE,
    ],
    ..RESOURCE
};

const EPHEMERAL: Shape =
    Shape { kind: "ephemeral", doc: "An object that is never stored in plans or state.", ..DATA };

const ACTION: Shape = Shape {
    labels: &["type", "name"],
    arguments: &[COUNT, FOR_EACH, USES_PROVIDER],
    blocks: &[Shape { kind: "config", doc: "The action's arguments.", ..ESCAPE }],
    only: Some(Terraform),
    ..Shape::new("action", "Something that a provider does when triggered.")
};

const PROVIDER: Shape = Shape {
    labels: &["name"],
    arguments: &[
        Arg::new("alias", Text, "The name of this further configuration."),
        Arg::new("version", Text, "Deprecated: use `required_providers`."),
        FOR_EACH.only(OpenTofu),
    ],
    blocks: &[ESCAPE],
    rest: Rest::Anything,
    ..Shape::new("provider", "The configuration of a provider.")
};

const fn foreign(kind: &'static str, labels: &'static [&'static str], doc: &'static str) -> Shape {
    Shape { labels, rest: Rest::Anything, ..Shape::new(kind, doc) }
}

const TERRAFORM: Shape = Shape {
    arguments: &[
        Arg::new("required_version", Text, "Which versions of Terraform or OpenTofu will do."),
        Arg::new("experiments", Static, "Experimental features to turn on."),
        Arg::new("language", Static, "The edition of the language."),
    ],
    blocks: &[
        Shape {
            rest: Rest::Arguments(Literal),
            ..Shape::new("required_providers", "The providers that the module uses.")
        },
        foreign("backend", &["type"], "Where state is kept."),
        foreign("cloud", &[], "The remote service that runs plans and keeps state."),
        foreign("provider_meta", &["provider"], "Facts about the module for a provider."),
        Shape { only: Some(OpenTofu), ..foreign("encryption", &[], "How state is encrypted.") },
    ],
    ..Shape::new("terraform", "What the module requires, and where its state is kept.")
};

const MOVED: Shape = Shape {
    arguments: &[
        Arg::new("from", Static, "The old address.").required(),
        Arg::new("to", Static, "The new address.").required(),
    ],
    ..Shape::new("moved", "Records that an object has a new address.")
};

const REMOVED: Shape = Shape {
    arguments: &[Arg::new("from", Static, "The address that is gone.").required()],
    blocks: &[Shape { arguments: &[DESTROY], ..LIFECYCLE }, CONNECTION, PROVISIONER],
    ..Shape::new("removed", "Records that an object has left the configuration.")
};

const IMPORT: Shape = Shape {
    arguments: &[
        Arg::new("to", Static, "The resource instance to import into.").required(),
        Arg::new("id", Value, "The provider's identifier of the object."),
        Arg::new("identity", Value, "The object's identity, in place of `id`.").only(Terraform),
        FOR_EACH,
        USES_PROVIDER,
    ],
    ..Shape::new("import", "Brings an existing object under management.")
};

const CHECK: Shape = Shape {
    labels: &["name"],
    blocks: &[
        Shape { single: true, ..DATA },
        rule("assert", "A condition whose failure is a warning."),
    ],
    ..Shape::new("check", "Conditions that are checked after every plan and apply.")
};
