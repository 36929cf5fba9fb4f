//! The kinds of finding that reading schemas and running providers can give.

subsoil_syntax::codes! {
    /// A provider could not be started, crashed, gave no answer in time or gave a senseless one.
    ///
    /// Its resources go unchecked. `SUBSOIL_PROVIDER_TIMEOUT` sets how many seconds to wait.
    PROVIDER_FAILED = "provider-failed";

    /// The file given to `-schema` is not the output of `providers schema -json`.
    INVALID_SCHEMA_FILE = "invalid-schema-file";

    /// A provider's own validator objects to a block, with `validate -with-providers`.
    ///
    /// These are rules that a schema cannot express, such as a choice of values or two arguments
    /// that exclude each other. The wording is the provider's.
    PROVIDER_VALIDATION = "provider-validation";
}
