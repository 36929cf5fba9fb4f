//! The kinds of finding that this crate reports.

subsoil_syntax::codes! {
    /// A file or directory could not be read.
    UNREADABLE = "unreadable";

    /// A file could not be rewritten. It is as it was.
    UNWRITABLE = "unwritable";

    /// A block sets an argument that it does not have.
    UNSUPPORTED_ARGUMENT = "unsupported-argument";

    /// A block stands where blocks of its type are not allowed.
    UNSUPPORTED_BLOCK = "unsupported-block";

    /// A block lacks an argument or a nested block that it needs.
    MISSING_ARGUMENT = "missing-argument";

    /// A block has too many labels or too few.
    WRONG_LABELS = "wrong-labels";

    /// A name is not an identifier, or is reserved.
    INVALID_NAME = "invalid-name";

    /// Something is declared twice in one module. All files of a directory form one module.
    DUPLICATE_DECLARATION = "duplicate-declaration";

    /// Two settings exclude each other, such as `count` and `for_each`.
    CONFLICTING_ARGUMENTS = "conflicting-arguments";

    /// An override file changes something that no other file declares, or that cannot be overridden.
    INVALID_OVERRIDE = "invalid-override";

    /// An argument that takes an address or a keyword, such as `depends_on` or `moved.from`, holds
    /// something else.
    ///
    /// These arguments are read before anything is evaluated, so they cannot be computed.
    INVALID_ADDRESS = "invalid-address";

    /// An entry of `required_providers` is malformed.
    INVALID_PROVIDER_REQUIREMENT = "invalid-provider-requirement";

    /// The construct belongs to the other dialect: Terraform has it and OpenTofu does not, or the
    /// reverse.
    ///
    /// The dialect comes from `-dialect`, `SUBSOIL_DIALECT`, `subsoil.hcl` or the project's own files.
    OTHER_DIALECT = "other-dialect";

    /// `subsoil.hcl` holds something that is not a setting.
    INVALID_SETTING = "invalid-setting";
}
