//! The kinds of finding that this crate reports.

subsoil_syntax::codes! {
    /// A module call's `source` or `version` is not a literal string.
    ///
    /// A literal lets every tool see what a configuration depends on without evaluating it. If the
    /// expression is constant, the error offers the literal, and `-constant-sources` admits it as
    /// it stands. Resources, module outputs, `each`, `count`, impure functions and sensitive values
    /// are refused always.
    DYNAMIC_SOURCE = "dynamic-source";

    /// A module call's `source` or `version` is malformed, or its directory does not exist.
    INVALID_SOURCE = "invalid-source";

    /// Objects depend on each other in a circle, or a module calls itself.
    CYCLE = "cycle";

    /// `required_version` is malformed, or admits no 1.x release of Terraform or OpenTofu.
    REQUIRED_VERSION = "required-version";

    /// An expression refers to a variable, local value, resource or module call that its module
    /// does not declare.
    ///
    /// References are resolved before anything is evaluated, so `try` does not hide this.
    UNDECLARED_REFERENCE = "undeclared-reference";

    /// A reference is malformed, or names something that is not available where it stands, such as
    /// `each.key` in a block without `for_each`.
    INVALID_REFERENCE = "invalid-reference";

    /// A call names a function that does not exist.
    UNKNOWN_FUNCTION = "unknown-function";

    /// A call has too many arguments or too few.
    ARGUMENT_COUNT = "argument-count";

    /// A value cannot be converted to the type that its use requires.
    ///
    /// It is a warning where the types prove the mistake but the expression may never run.
    TYPE_MISMATCH = "type-mismatch";

    /// An expression reads an attribute that the object does not have.
    ///
    /// It is a warning where the mistake is hidden by `try`, `can` or `lookup`, or lies in a branch
    /// or a loop that may never run.
    MISSING_ATTRIBUTE = "missing-attribute";

    /// A key or an index names no element of the collection.
    INVALID_INDEX = "invalid-index";

    /// A value is null where one is needed.
    NULL_VALUE = "null-value";

    /// A value has the right type but cannot be used, such as a malformed CIDR prefix.
    INVALID_VALUE = "invalid-value";

    /// A function reads a file that does not exist.
    MISSING_FILE = "missing-file";

    /// A place that takes only literal values holds a reference or a function call.
    ///
    /// A variable's `default` is one such place. Compute the value in `locals` instead.
    NOT_CONSTANT = "not-constant";

    /// A type constraint is malformed.
    INVALID_TYPE = "invalid-type";

    /// `count` or `for_each` depends on a value that exists only after apply, so plan cannot tell
    /// which instances to make.
    ///
    /// Key the instances by something written in the configuration, and keep the computed part in
    /// the values.
    UNKNOWN_UNTIL_APPLY = "unknown-until-apply";

    /// A sensitive value would be shown: in a root output that is not marked `sensitive`, or as an
    /// instance key.
    SENSITIVE_VALUE = "sensitive-value";

    /// An ephemeral value would be stored in a plan or in state.
    EPHEMERAL_VALUE = "ephemeral-value";

    /// A validation, precondition or postcondition cannot hold for the values that it gets.
    FAILED_CONDITION = "failed-condition";

    /// A condition refers to nothing, or a variable's validation does not refer to the variable.
    INVALID_CONDITION = "invalid-condition";

    /// The provider has no resource, data source or other object of this type.
    UNKNOWN_TYPE = "unknown-type";

    /// A block sets an attribute that only the provider may set.
    READ_ONLY_ARGUMENT = "read-only-argument";

    /// There are more or fewer nested blocks of one type than the provider allows.
    BLOCK_COUNT = "block-count";

    /// The configuration uses something that its provider or module has deprecated.
    DEPRECATED = "deprecated";

    /// A provider configuration is used but not declared, or is passed to a module wrongly.
    PROVIDER_CONFIGURATION = "provider-configuration";

    /// The address in a `moved`, `removed` or `import` block contradicts the configuration.
    CONTRADICTED_ADDRESS = "contradicted-address";

    /// `moved.to` names nothing that is declared, so the object would be destroyed, not moved.
    MOVED_TO_NOTHING = "moved-to-nothing";

    /// Conversion silently drops a key that is a near miss for an `optional()` attribute, which then
    /// takes its default.
    DROPPED_KEY = "dropped-key";

    /// The two sides of `==` or `!=` can never have the same type, and comparison does not convert.
    ///
    /// `var.list == []` is always false, since `[]` is a tuple. Write `length(var.list) == 0`.
    CONSTANT_COMPARISON = "constant-comparison";

    /// The address given to `graph -target` names no resource or module call.
    UNKNOWN_ADDRESS = "unknown-address";

    /// The `condition` of a `policy` block in `subsoil.hcl` is false.
    POLICY = "policy";

    /// The `condition` of a `policy` block in `subsoil.hcl` depends on a value that is not known
    /// before plan, such as a variable. It has not passed.
    UNDECIDED_POLICY = "undecided-policy";
}
