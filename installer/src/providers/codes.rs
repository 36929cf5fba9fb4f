//! The kinds of finding that installing providers can give.

subsoil_syntax::codes! {
    /// A CLI configuration file, such as `~/.terraformrc`, cannot be read or understood.
    INVALID_CLI_CONFIGURATION = "invalid-cli-configuration";

    /// `.terraform.lock.hcl` cannot be read or understood.
    ///
    /// After a merge conflict, keep either side and run `subsoil init`.
    INVALID_LOCK_FILE = "invalid-lock-file";

    /// A provider's package differs from its checksum, or its release has no valid signature.
    ///
    /// Such a package is never installed or run.
    UNTRUSTED_PROVIDER = "untrusted-provider";
}
