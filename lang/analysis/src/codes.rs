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
}
